"""Recall for one prompt: the few remembered things that really bear on it, and mostly none."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from ..memory.api import space_of
from ..memory.kinds import group_of
from ..memory.model import Artifact, Turn, is_ingested
from ..text import relevance
from ..text.passages import best_passage
from ..text.relevance import NOTED, SAID, SAVED, Bar, Subject
from ..text.summary import BYTES_PER_TOKEN, summarize
from . import finding
from .capture import own_words
from .finding import Hit
from .tools.tool import Context

MOST_CHARACTERS, _MOST_HITS = 1_500, 5
_CANDIDATES = 30
# Answers are long, so only the best few are read.
_SAID_READ = 8
_PASSAGE, _QUERY, _READ = 220, 1_000, 12_000
_SAME_SUBJECT = 0.8
_TITLE = "Recalled for this prompt"


class Reminder(NamedTuple):
    """Fenced `text`, or none. `ids` are of what it shows, and of the answers quoted in that.

    `fault` says why the shared facts could not be searched.
    """

    text: str = ""
    ids: tuple[str, ...] = ()
    fault: str | None = None


class _Judged(NamedTuple):
    hit: Hit
    bar: Bar
    terms: frozenset[str]
    strength: float


def remind(context: Context, prompt: str, told: Container[str]) -> Reminder:
    """Recall for a prompt, without the items whose ids this conversation has been `told`."""
    query = relevance.request_in(own_words(prompt))[:_QUERY]
    if not relevance.subject_of(query):
        return Reminder()
    found, _, fault = finding.find(context, query, _CANDIDATES, everywhere=False)
    rare = relevance.rare_names(Subject.of(query), [hit.text for hit in found])
    new = [hit for hit in found if _is_news(hit, context, told)]
    passed = [one for one in _judged(context, query, new, rare) if one.strength >= 1]
    passed.sort(key=lambda one: (one.bar.overlap, -one.strength))
    return _within_limit(_distinct(passed), relevance.keywords(query))._replace(fault=fault)


def _judged(context: Context, query: str, hits: list[Hit], rare: set[str]) -> Iterator[_Judged]:
    """Judge each hit by the passage that would be shown of it."""
    said = [hit for hit in hits if _bar(hit) == SAID][:_SAID_READ]
    hits = [hit for hit in hits if _bar(hit) != SAID] + said
    question = space_of(context.memory).meaning.ask(query) if hits else None
    near = question.measure(hits, lambda hit: hit.text) if question else lambda _: None
    asked, keywords = Subject.of(query), relevance.keywords(query)
    for hit in hits:
        bar, nearness = _bar(hit), near(hit)
        text = relevance.statements_in(hit.text[:_READ]) if bar == SAID else hit.text
        passage = Subject.of(best_passage(keywords, text, _PASSAGE))
        strength = relevance.strength(asked, passage, nearness and nearness.cosine, bar, rare)
        yield _Judged(hit._replace(text=text, earlier=()), bar, passage.terms, strength)


def _bar(hit: Hit) -> Bar:
    """The less choice went into keeping an item, the more it has to bear on the prompt."""
    item = hit.item
    if not isinstance(item, Artifact):
        return SAID if isinstance(item, Turn) else SAVED
    group = group_of(item)
    if group == "saved":
        return SAVED
    return NOTED if group or is_ingested(item) else SAID


def _distinct(passed: list[_Judged]) -> list[Hit]:
    """Take the first few that each add something. An answer or a turn is only shown alone."""
    chosen: list[_Judged] = []
    for one in passed:
        is_repeat = any(
            _ids(one.hit) & _ids(other.hit)
            or len(one.terms & other.terms) >= _SAME_SUBJECT * len(one.terms)
            for other in chosen
        )
        if not is_repeat and len(chosen) < (1 if one.bar == SAID else _MOST_HITS):
            chosen.append(one)
    return [one.hit for one in chosen]


def _is_news(hit: Hit, context: Context, told: Container[str]) -> bool:
    """What this conversation said is in its history. What is confidential takes a search."""
    item, conversation = hit.item, context.conversation
    if isinstance(item, Artifact):
        is_withheld = item.sensitivity == "confidential" or conversation in item.conversations
    else:
        is_withheld = isinstance(item, Turn) and item.session_id == conversation
    return not is_withheld and not any(id_ in told for id_ in _ids(hit))


def _ids(hit: Hit) -> set[str]:
    return {hit.id, *(hit.item.quotes if isinstance(hit.item, Artifact) else ())}


def _within_limit(hits: list[Hit], query: str) -> Reminder:
    for count in range(len(hits), 0, -1):
        items = finding.shown("Best first", hits[:count], query, _PASSAGE)
        text, omitted = summarize(_TITLE, items, [], MOST_CHARACTERS // BYTES_PER_TOKEN)
        if count == 1 or not (omitted or "[cut]" in text):
            return Reminder(text, tuple(id_ for hit in hits[:count] for id_ in _ids(hit)))
    return Reminder()
