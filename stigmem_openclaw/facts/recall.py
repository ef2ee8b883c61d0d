"""Recall: the current facts that answer a question, best first."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from .. import clock
from ..meaning import Meaning
from ..text.ranking import rank
from ..text.redaction import redact
from . import presentation, relations
from .clusters import clusters
from .context import BootContext
from .model import Fact, meant_text, searchable_text
from .personal import Reader
from .revisions import is_answer, latest
from .store import FactStore

if TYPE_CHECKING:
    from ..meaning.question import Question

# Beneath an answer come the earlier decisions that match, and this many of the newest in any case.
_EARLIER = 3


def recall(
    store: FactStore,
    meaning: Meaning,
    reader: Reader,
    query: str,
    scopes: Sequence[str],
    limit: int,
    token_budget: int,
    as_of: str | None = None,
) -> BootContext:
    """Return the reader's best `limit` answers, with a summary of those that fit."""
    query = redact(query)
    question = meaning.ask(query)
    reading = store.search(query, scopes, reader, limit, as_of, question)
    hits = answers(
        query, reading.facts, scopes, reader, lambda: clock.parse(as_of or store.stamp()), question
    )
    groups = _by_question(hits, reading.facts, limit)
    return presentation.context(
        presentation.titled(query, as_of),
        [fact for group in groups for fact in group],
        presentation.answer_items("Best matches first", groups),
        [*reading.warnings, *(question.warnings if question else ())],
        token_budget,
        earlier=[fact for group in groups for fact in group[1:]],
    )


def _by_question(hits: Sequence[Fact], held: Sequence[Fact], limit: int) -> list[list[Fact]]:
    """Put each question's answer where its best hit was, and earlier decisions after it.

    If projects answer it differently, each answer is given, the newest first. Of `limit` facts, the
    answers are served first.
    """
    matched, questions = {hit.id for hit in hits}, dict[tuple[str, str, str], list[Fact]]()
    for fact in filter(is_answer, reversed(held)):
        questions.setdefault(fact.triple, []).append(fact)
    groups: dict[str, list[Fact]] = {}
    for hit in hits:
        if not is_answer(hit) or hit.is_instruction:
            groups[hit.id] = [hit]
            continue
        said = [fact for fact in questions.pop(hit.triple, ()) if not fact.is_instruction]
        newest = list({fact.project: fact for fact in reversed(said)}.values())
        for fact in said:
            group = groups.setdefault(latest(fact, newest).id, [])
            if fact.id in matched or len(group) <= _EARLIER:
                group.append(fact)
    kept = list(groups.values())[:limit]
    room, ordered = limit - len(kept), []
    for answer, *earlier in kept:
        ordered.append([answer, *earlier[:room]])
        room -= len(earlier[:room])
    return ordered


def answers(
    query: str,
    held: Sequence[Fact],
    scopes: Sequence[str],
    reader: Reader,
    now: Callable[[], datetime] = clock.now,
    question: "Question | None" = None,
) -> list[Fact]:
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
    near = question.measure(visible, meant_text) if question else None
    ranked = rank(
        query, visible, searchable_text, time_of=lambda f: f.timestamp, now=now, near=near
    )
    return [fact for _, fact in ranked]
