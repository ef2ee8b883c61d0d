"""Candidates for a question, from a recall route that cannot be asked one as it stands."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

from ... import clock
from ...facts import relations
from ...facts.clusters import needed_relations
from ...facts.current import current
from ...facts.model import Fact, Triple
from ...facts.personal import Reader, owner_of
from ...facts.recall import answers
from ...facts.store import Query, Reading, Wanted, joined
from ...text.ranking import rank
from ...text.terms import QUERY_TERMS, is_unspaced, query_words, word_terms
from .briefing import briefing
from .channels import card_facts, with_channels
from .client import PAGE_ROWS, Client, Filter, Page
from .lookup import read
from .triples import read_triples
from .views import with_notes

_SUBSTRINGS = 5
_SUBSTRING_REQUESTS = 3
_WIDER = 10
_CROWDED = "most matches no longer hold or are not for this agent; weaker ones may be missing"

# An entity, a relation and a value.
_Lead = tuple[str, str, str]


def recallable(
    client: Client, query: str, scope: str, reader: Reader, limit: int, as_of: str | None
) -> Reading:
    """As `FactStore.search`, in one scope."""
    now = as_of or clock.stamp()

    def holding(facts: list[Fact]) -> list[Fact]:
        return current((fact for fact in facts if fact.timestamp <= (as_of or "~")), now)

    # The node ranks ended facts and other agents' work too, and they can fill a shortlist.
    for width in (limit, _WIDER * max(limit, _WIDER)):
        found, has_more = candidates(client, query, scope, width, users=reader.entities)
        work = _clusters_of(client, holding(found.facts), reader.agent, as_of)
        held = holding(found.facts + work.facts)
        if is_enough := not has_more or len(answers(query, held, [scope], reader)) >= limit:
            break
    if as_of or any(fact.relation == relations.DECISION for fact in held):
        held = with_notes(client, held)
    return Reading(held, [*found.warnings, *work.warnings, *([] if is_enough else [_CROWDED])])


def _clusters_of(client: Client, found: Sequence[Fact], agent: str, as_of: str | None) -> Reading:
    """Read enough to tell which of the texts belong to the agent's own pending work."""
    prose = [fact for fact in found if fact.relation in relations.PROSE]
    sent = {
        Query(fact.entity, relation, fact.scope)
        for fact in prose
        if fact.source == agent
        for relation in (fact.relation, *needed_relations(relations.PROSE[fact.relation]))
    }
    outbox = read(client, list(sent))
    if all(fact.source == agent for fact in prose):
        return outbox
    told = briefing(client, Wanted([agent], as_of=as_of), with_refs=False)
    inbox = [fact for job in told.jobs if job.is_pending(told.now) for fact in job.cluster.facts]
    return Reading(inbox + outbox.facts, outbox.warnings + told.warnings)


def candidates(
    client: Client,
    query: str,
    scope: str,
    limit: int,
    relation: str | None = None,
    users: Sequence[str] = (),
) -> tuple[Reading, bool]:
    """Return likely answers, with what could have ended them, and whether there are more.

    Of the facts that belong to one user, only those on `users` are among them.
    """
    client, notes = client.reading_once(), Page(Filter())
    ask = partial(_leads, client, scope, notes)

    def allowed(leads: Iterable[_Lead]) -> list[_Lead]:
        return [lead for lead in dict.fromkeys(leads) if owner_of(*lead[:2]) in (None, *users)]

    def best_of(leads: Iterable[_Lead]) -> list[_Lead]:
        wanted = [
            lead
            for lead in allowed(leads)
            if (lead[1] == relation if relation else not relations.is_bookkeeping(lead[1]))
        ]
        return [lead for _, lead in rank(query, wanted, " ".join)]

    def read_at(leads: Sequence[_Lead]) -> Reading:
        triples: dict[Triple, set[str]] = defaultdict(set)
        for entity, name, value in leads:
            triples[entity, name, scope].add(value)
        return read_triples(client, triples)

    whole, partly = _rewrites(query)
    # Alone: on SQLite the node can fail a search for substrings that another request overlaps.
    leads = [lead for text in partly for lead in ask(text)]
    # The search for whole words seldom adds a place to read, so reading starts beside it.
    with client.meanwhile(ask, whole) as more:
        if len(leads) < PAGE_ROWS and len(likely := best_of(leads)) <= 2 * limit:
            read_at(likely)
        leads = [*chain(*more()), *leads]
    best = best_of(leads)
    reading = read_at(best[: 2 * limit])
    if users and len(allowed(leads)) < len(set(leads)):
        # Other users' facts may have kept this one's out of the node's answer.
        own = read(client, [Query(user, scope=scope) for user in users])
        reading = joined([reading, own])
    reading = with_channels(client, reading)
    return Reading(reading.facts, reading.warnings + notes.unreadable), len(best) > 2 * limit


def _leads(client: Client, scope: str, notes: Page, text: str) -> list[_Lead]:
    """Ask the recall route, and note on `notes` what may be missing from its answer.

    A hit may be a card, which merges an entity's facts, retracted ones too; and no hit comes with
    what could have ended it. So hits only say where to read.
    """
    body = {"query": text, "scope": scope, "limit": PAGE_ROWS, "token_budget": 200_000}
    reply = client.call("POST", "/v1/recall", body=body | {"include_neighbors": False})
    if reply.object().get("truncated"):
        notes.unreadable.append("the node cut its answer short; some matches may be missing")
    rows = [r.get("fact") if isinstance(r, dict) else r for r in client.listed(reply, "facts")]
    leads: list[_Lead] = []
    for fact in client.decode(rows, notes):
        if fact.id.startswith("card:"):
            leads += [(fact.entity, *line) for line in card_facts(str(fact.value))]
        else:
            leads.append((fact.entity, fact.relation, str(fact.value)))
    return leads


def _rewrites(query: str) -> tuple[list[str], list[str]]:
    """Ask for any of the words, and again for their stems as substrings.

    The node's index wants every word, has no stemming and cannot see into Chinese or Japanese.
    A query that the index cannot parse, and any query on PostgreSQL, matches five substrings.
    """
    words = query_words(query)[:QUERY_TERMS]
    spaced = [word.lower() for word in words if not is_unspaced(word)]
    pieces = list(dict.fromkeys(piece for word in words for piece in _substrings(word)))
    pieces = sorted(pieces, key=len, reverse=True)[: _SUBSTRINGS * _SUBSTRING_REQUESTS]
    groups = [pieces[at : at + _SUBSTRINGS] for at in range(0, len(pieces), _SUBSTRINGS)]
    return [" OR ".join(spaced)] * bool(spaced), [" ".join(group) + " ?" for group in groups]


def _substrings(word: str) -> list[str]:
    if is_unspaced(word):
        return [term for term in word_terms(word) if len(term) == 2]
    stem = os.path.commonprefix([word.lower(), word_terms(word)[0]])  # noqa: RUF071
    stem = stem if len(stem) > 2 else word.lower()
    # PostgreSQL minds case, and the first letter is the one most likely to differ.
    forms = [stem[1:]] if len(stem) > 4 else [stem, stem.capitalize()]
    return [*forms, word] if word.isupper() else forms
