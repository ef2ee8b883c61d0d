"""Recall for one prompt: the few remembered things that really bear on it, and mostly none."""

from collections.abc import Container
from typing import NamedTuple

from ..memory.api import space_of
from ..memory.model import Artifact, Turn
from ..text.passages import best_passage
from ..text.relevance import bears_on, subject_of
from ..text.summary import BYTES_PER_TOKEN, summarize
from . import finding
from .capture import own_words
from .finding import Hit
from .tools.tool import Context

MOST_CHARACTERS, _MOST_HITS = 1_500, 5
_CANDIDATES = 20
_PASSAGE, _QUERY = 220, 1_000
_SAME_SUBJECT = 0.7
_TITLE = "Recalled for this prompt"


class Reminder(NamedTuple):
    """Fenced `text`, or none. `ids` are of what it shows, and of the answers quoted in that."""

    text: str = ""
    ids: tuple[str, ...] = ()


def remind(context: Context, prompt: str, told: Container[str]) -> Reminder:
    """Recall for a prompt, without the items whose ids this conversation has been `told`."""
    query = own_words(prompt)[:_QUERY]
    if not subject_of(query):
        return Reminder()
    found = finding.find(context, query, _CANDIDATES, everywhere=False).hits
    new = [hit for hit in found if _is_news(hit, context, told)]
    question = space_of(context.memory).meaning.ask(query) if new else None
    near = question.measure(new, lambda hit: hit.text) if question else lambda _: None
    chosen: list[Hit] = []
    subjects: list[set[str]] = []
    for hit in new:
        passage, nearness = best_passage(query, hit.text, _PASSAGE), near(hit)
        subject = subject_of(passage)
        is_repeat = any(_ids(hit) & _ids(other) for other in chosen) or any(
            len(subject & other) >= _SAME_SUBJECT * len(subject | other) for other in subjects
        )
        if not is_repeat and bears_on(query, passage, nearness and nearness.cosine):
            chosen.append(hit._replace(earlier=()))
            subjects.append(subject)
        if len(chosen) == _MOST_HITS:
            break
    return _within_limit(chosen, query)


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
