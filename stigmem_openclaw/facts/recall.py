"""Recall: the current facts that answer a question, best first."""

from collections.abc import Sequence

from ..text.ranking import rank
from ..text.redaction import redact
from . import presentation, relations
from .clusters import clusters
from .context import BootContext
from .model import Fact, searchable_text
from .personal import Reader
from .store import FactStore


def recall(
    store: FactStore,
    reader: Reader,
    query: str,
    scopes: Sequence[str],
    limit: int,
    token_budget: int,
) -> BootContext:
    """Return the reader's best `limit` answers, with a summary of those that fit."""
    query = redact(query)
    reading = store.search(query, scopes, reader, limit)
    facts = answers(query, reading.facts, scopes, reader)[:limit]
    items = presentation.fact_items("Best matches first", facts)
    return presentation.context(query, facts, items, reading.warnings, token_budget)


def answers(query: str, held: Sequence[Fact], scopes: Sequence[str], reader: Reader) -> list[Fact]:
    """Rank those of the current facts, given oldest first, that the reader may be told.

    The text of a handoff or escalation is for its sender and its recipient, while it is pending.
    """
    own_work = {
        fact.id
        for cluster in clusters(held)
        if cluster.is_whole and reader.agent in {cluster.head.source, *cluster.recipients}
        for fact in cluster.parts
        if fact.relation in relations.PROSE
    }
    visible = [
        fact
        for fact in reversed(held)
        if fact.scope in scopes
        and reader.may_see(fact)
        and (relations.is_for_everyone(fact.relation) or fact.id in own_work)
    ]
    return [fact for _, fact in rank(query, visible, searchable_text)]
