"""Recall: the current facts that answer a question, best first."""

from .. import clock
from ..text.ranking import rank
from . import presentation, relations
from .clusters import clusters
from .context import BootContext
from .current import current
from .model import searchable_text
from .store import FactStore, Query

_PROSE = (relations.SUMMARY, relations.CONTINUATION, relations.GOAL)


def recall(
    store: FactStore, session: str, agent: str, query: str, scope: str, limit: int, budget: int
) -> BootContext:
    reading = store.search(session, query, scope, limit)
    now = clock.stamp()
    candidates = [
        fact
        for fact in reversed(current(reading.facts, now))
        if fact.scope == scope
        and not relations.is_bookkeeping(fact.relation)
        and (fact.relation in _PROSE or fact.relation not in relations.CLUSTER)
    ]
    ranked = [fact for _, fact in rank(query, candidates, searchable_text)]

    # The text of a cluster is for its sender and its recipient, and only while it is pending.
    entities = list(dict.fromkeys(f.entity for f in ranked if f.relation in _PROSE))[:limit]
    messages = store.read(session, [Query(entity, scope=scope) for entity in entities])
    visible = {
        fact.id
        for cluster in clusters(current(messages.facts, now))
        if cluster.is_whole and agent in {cluster.head.source, *cluster.recipients}
        for fact in cluster.parts
    }
    facts = [fact for fact in ranked if fact.relation not in _PROSE or fact.id in visible][:limit]
    items = presentation.fact_items("Best matches first", facts)
    return presentation.context(query, facts, items, reading.warnings, budget)
