"""Recall: the current facts that answer a question, best first."""

from collections.abc import Sequence

from ..text.ranking import rank
from ..text.redaction import redact
from . import presentation, relations
from .clusters import clusters
from .context import BootContext
from .current import age
from .model import Fact, searchable_text
from .personal import Reader
from .revisions import is_answer, latest
from .store import FactStore

# Beneath an answer come the earlier decisions that match, and this many of the newest in any case.
_EARLIER = 3


def recall(
    store: FactStore,
    reader: Reader,
    query: str,
    scopes: Sequence[str],
    limit: int,
    token_budget: int,
    as_of: str | None = None,
) -> BootContext:
    """Return the reader's best `limit` answers, with a summary of those that fit."""
    query = redact(query)
    reading = store.search(query, scopes, reader, limit, as_of)
    groups = _by_question(answers(query, reading.facts, scopes, reader), reading.facts, limit)
    return presentation.context(
        presentation.titled(query, as_of),
        [fact for group in groups for fact in group],
        presentation.answer_items("Best matches first", groups),
        reading.warnings,
        token_budget,
        earlier=[fact for group in groups for fact in group[1:]],
    )


def _by_question(hits: Sequence[Fact], held: Sequence[Fact], limit: int) -> list[list[Fact]]:
    """Put each question's answer where its best hit was, and earlier decisions after it.

    Of `limit` facts, the answers are served first.
    """
    on_triple: dict[tuple[str, str, str], list[Fact]] = {}
    for fact in filter(is_answer, held):
        on_triple.setdefault(fact.triple, []).append(fact)
    answer_to: dict[str, Fact] = {}
    groups: dict[str, dict[str, Fact]] = {}
    for hit in hits:
        rivals = on_triple.get(hit.triple, [])
        answer = hit
        while (newer := answer_to.get(answer.id) or latest(answer, rivals)) != answer:
            answer = answer_to[hit.id] = newer
        if answer.id not in groups and len(groups) < limit:
            before = [f for f in rivals[-_EARLIER - 1 :] if latest(f, [answer]) == answer]
            groups[answer.id] = {fact.id: fact for fact in (answer, *before)}
        groups.get(answer.id, {})[hit.id] = hit
    room, shown = limit - len(groups), set(groups)
    ordered = []
    for answer, *earlier in (group.values() for group in groups.values()):
        earlier = sorted((f for f in earlier if f.id not in shown), key=age, reverse=True)[:room]
        room -= len(earlier)
        shown.update(fact.id for fact in earlier)
        ordered.append([answer, *earlier])
    return ordered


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
