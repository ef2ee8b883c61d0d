"""What kind of thing a message says, and what kind a question asks for."""

import re

from .terms import query_words, words

ASKS = 1
TELLS_TIME = 2
NAMES = 4

_TIMES = """ago last next recently since today tomorrow tonight yesterday week weeks weekend month
    months year years monday tuesday wednesday thursday friday saturday sunday"""
_TIME_WORDS = frozenset(_TIMES.split())
_OPENERS = """what when where which who whom whose why how am are is was were do does did has have
    had can could will would should"""
_QUESTION_WORDS = frozenset(_OPENERS.split())
# A capital after a comma is usually the person addressed.
_NAME = re.compile(r'[a-z] "?[A-Z][a-z]')
_YEAR = re.compile(r"(?:19|20)\d\d\b")
_SENTENCE_WORDS = 6
_READ = 2_000


def cues_of(text: str) -> int:
    """Return the flags that hold for a message. Of a long one, the two ends speak for it."""
    start = text[:_READ]
    timed = not _TIME_WORDS.isdisjoint(words(start.lower())) or _YEAR.search(start)
    return (
        ASKS * _has_question_mark(text[-_READ:])
        | TELLS_TIME * bool(timed)
        | NAMES * bool(_NAME.search(start))
    )


def cues_wanted(question: str) -> int:
    """Return the flags that an answer is likely to have."""
    text = question[:_READ].lower()
    when = re.search(r"^when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date)\b", text)
    name = re.search(r"\b(?:where|which|who|names?)\b", text)
    return TELLS_TIME * bool(when) | NAMES * bool(name)


def is_question(query: str) -> bool:
    """Tell a question or a request in prose from a few keywords."""
    found = words(query[:_READ])
    asks = _has_question_mark(query) or (len(found) > 2 and found[0].lower() in _QUESTION_WORDS)
    prose = len(found) >= _SENTENCE_WORDS and len(query_words(query[:_READ])) < len(found) - 1
    return asks or prose


def _has_question_mark(text: str) -> bool:
    return "?" in text or "？" in text
