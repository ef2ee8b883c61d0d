"""Recall: the current facts that answer a question, best first."""

from collections.abc import Sequence

from .. import clock
from ..text.ranking import rank
from ..text.redaction import redact
from . import presentation, relations
from .clusters import clusters, needed_relations
from .context import BootContext
from .current import current
from .model import Fact, searchable_text
from .store import FactStore, Query, Reading

# The relations that hold a cluster's text, and the relation of that cluster's head.
_PROSE = {
    relations.SUMMARY: relations.HANDOFF_TO,
    relations.CONTINUATION: relations.HANDOFF_TO,
    relations.GOAL: relations.ESCALATION,
}
_WIDER = 10
_CROWDED = "most matches no longer hold or are not for this agent; weaker ones may be missing"


def recall(
    store: FactStore, session: str, agent: str, query: str, scope: str, limit: int, budget: int
) -> BootContext:
    query = redact(query)
    # A store ranks ended and private facts with the rest, and they can fill its shortlist.
    for width in (limit, _WIDER * max(limit, _WIDER)):
        found = _answers(store, session, agent, query, scope, width)
        if len(found.facts) >= limit or not found.more:
            break
    else:
        found.warnings.append(_CROWDED)
    facts = found.facts[:limit]
    items = presentation.fact_items("Best matches first", facts)
    return presentation.context(query, facts, items, found.warnings, budget)


def _answers(
    store: FactStore, session: str, agent: str, query: str, scope: str, width: int
) -> Reading:
    reading = store.search(session, query, scope, width)
    candidates = [
        fact
        for fact in reversed(current(reading.facts, clock.stamp()))
        if fact.scope == scope
        and not relations.is_bookkeeping(fact.relation)
        and (fact.relation in _PROSE or fact.relation not in relations.CLUSTER)
    ]
    ranked = [fact for _, fact in rank(query, candidates, searchable_text)]
    messages = _messages(store, session, agent, [f for f in ranked if f.relation in _PROSE])
    visible = {fact.id for fact in messages.facts}
    facts = [fact for fact in ranked if fact.relation not in _PROSE or fact.id in visible]
    return Reading(facts, reading.warnings + messages.warnings, reading.more)


def _messages(store: FactStore, session: str, agent: str, prose: Sequence[Fact]) -> Reading:
    """The text of a cluster is for its sender and its recipient, and only while it is pending."""
    sent = {
        Query(fact.entity, relation, fact.scope)
        for fact in prose
        if fact.source == agent
        for relation in (fact.relation, *needed_relations(_PROSE[fact.relation]))
    }
    outbox = store.read(session, list(sent))
    received = any(fact.source != agent for fact in prose)
    inbox = store.briefing(session, [], agent) if received else Reading()
    parts = [
        fact
        for cluster in clusters(current(outbox.facts + inbox.facts, clock.stamp()))
        if cluster.is_whole and agent in {cluster.head.source, *cluster.recipients}
        for fact in cluster.parts
    ]
    return Reading(parts, outbox.warnings + inbox.warnings)
