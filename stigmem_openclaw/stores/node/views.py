"""A node's rows as the facts they stand for: labelled, not erased, and with their recipients."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from ...facts import relations
from ...facts.current import current, in_order
from ...facts.model import Fact, Value
from ...facts.revisions import Cited, gathered
from ...facts.store import Reading
from ...formats.own_relations import NOTE, SENT, STEP
from . import inbox_edges, steps, wire
from .channels import with_channels
from .client import Client, Filter, Page
from .intents import with_intent_refs
from .lookup import lookup
from .notes import annotated

NOTES = Filter(relation=NOTE)
# Other adapters write no inbox edges, and each look for one costs a request.
_MOST_MISSES = 50


def entity_pages(client: Client, entities: Iterable[str]) -> list[Page]:
    """Read entities. If an item's steps fill a page, its own facts are read apart."""
    pages = client.pages(Filter(entity=entity) for entity in entities)
    crowded = [
        page
        for page in pages
        if not page.complete and any(fact.relation.startswith(STEP) for fact in page.facts)
    ]
    for page in crowded:
        parts = client.pages(evolve(page.filter, relation=r) for r in (*relations.WORK, NOTE))
        page.facts = in_order(fact for found in (page, *parts) for fact in found.facts)[::-1]
        page.complete = all(part.complete for part in parts)
    return pages


def whole_entities(client: Client, entities: Iterable[str]) -> Reading:
    """Return all that was ever on entities."""
    pages = entity_pages(client, entities)
    rows = Reading(
        [f for page in pages for f in page.facts], [w for p in pages for w in p.warnings]
    )
    return understood(client, with_intent_refs(client, rows), any_sender=True)


def understood(
    client: Client, rows: Reading, *, sender: str | None = None, any_sender: bool = False
) -> Reading:
    """Make sense of rows that come with their notes and steps.

    The recipients of `sender`'s work, or of anybody's, are found even if the node blanks them.
    """
    facts = steps.settled(client, annotated(rows.facts, rows.facts))
    facts = _with_recipients(client, facts, [f for f in facts if any_sender or f.source == sender])
    return with_channels(client, Reading(in_order(facts), rows.warnings))


def with_notes(client: Client, facts: Sequence[Fact], known: Page | None = None) -> list[Fact]:
    """Label facts that were read without their notes, and leave out the erased."""
    pages = [known or client.page(NOTES)]
    unreached = {fact.entity for fact in facts if not pages[0].complete}
    pages += client.pages(evolve(NOTES, entity=entity) for entity in sorted(unreached))
    return annotated(facts, (note for page in pages for note in page.facts))


def cited(
    client: Client,
    ids: Iterable[str],
    now: str,
    warnings: list[str],
    *,
    is_past: bool = False,
    known: Sequence[Page] = (),
) -> Cited:
    """Look up facts with what they have become. What could not be read is added to `warnings`."""

    def look_up(names: list[str]) -> Cited:
        found = with_channels(client, lookup(client, names, history=True, known=known))
        warnings.extend(found.warnings)
        facts = in_order(fact for fact in found.facts if not is_past or fact.timestamp <= now)
        decisions = [fact.triple for fact in facts if fact.relation == relations.DECISION]
        # Labels matter only between decisions that follow one another.
        if is_past or len(set(decisions)) < len(decisions):
            facts = with_notes(client, facts)
        return Cited(current(facts, now), facts)

    return gathered(look_up, ids)


def _with_recipients(client: Client, facts: list[Fact], among: Iterable[Fact]) -> list[Fact]:
    """A content id confirms a right guess. The inbox edge of an item names its recipient."""
    blank = [f for f in among if f.relation in relations.RECIPIENTS and f.value.v is None and f.cid]
    guesses = {fact.source for fact in facts} if blank else set()
    named: dict[str, Fact] = {}
    misses = 0

    def guess(fact: Fact) -> bool:
        for name in guesses:
            if channel := wire.proven_channel(fact, name):
                named[fact.id] = evolve(fact, value=Value("ref", name, channel))
        return fact.id in named

    for fact in blank:
        if not guess(fact) and misses < _MOST_MISSES:
            edges = client.page(Filter(relation=inbox_edges.relation_of(SENT, fact.entity))).facts
            guesses.update(inbox_edges.recipient_of(edge) for edge in edges)
            misses += not guess(fact)
    return [named.get(fact.id, fact) for fact in facts]
