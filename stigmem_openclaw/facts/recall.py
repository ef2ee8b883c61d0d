"""Recall: the current facts that answer a question, best first."""

from collections.abc import Sequence

from ..text.ranking import rank
from ..text.redaction import redact
from . import presentation, relations
from .clusters import clusters
from .context import BootContext
from .model import Fact, searchable_text
from .store import FactStore


def recall(
    store: FactStore, agent: str, query: str, scope: str, limit: int, token_budget: int
) -> BootContext:
    """Return the agent's best `limit` answers in a scope, with a summary of those that fit."""
    query = redact(query)
    reading = store.search(query, scope, agent, limit)
    facts = answers(query, reading.facts, scope, agent)[:limit]
    items = presentation.fact_items("Best matches first", facts)
    return presentation.context(query, facts, items, reading.warnings, token_budget)


def answers(query: str, held: Sequence[Fact], scope: str, agent: str) -> list[Fact]:
    """Rank those of the current facts, given oldest first, that the agent may be told.

    The text of a handoff or escalation is for its sender and its recipient, while it is pending.
    """
    own_work = {
        fact.id
        for cluster in clusters(held)
        if cluster.is_whole and agent in {cluster.head.source, *cluster.recipients}
        for fact in cluster.parts
        if fact.relation in relations.PROSE
    }
    visible = [
        fact
        for fact in reversed(held)
        if fact.scope == scope and (relations.is_for_everyone(fact.relation) or fact.id in own_work)
    ]
    return [fact for _, fact in rank(query, visible, searchable_text)]
