"""How times, values and search hits read on a page. These are the templates' filters.

All of them return plain text, which the templates escape.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from ... import clock
from ...facts import relations
from ...facts.model import Fact
from ...facts.presentation import is_withheld
from ...memory.classify import excerpt
from ...memory.kinds import is_rule
from ...text.passages import best_passage
from ...text.terms import is_prefix, is_unspaced, query_weights, word_terms

_SNIPPET = 260
_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))
_WEEK = 7 * 86_400


def local_time(moment: str | datetime) -> str:
    """Spell a time in this machine's zone, if that can be done so far from the present."""
    try:
        return f"{clock.parse(moment).astimezone():%Y-%m-%d %H:%M}"
    except (OSError, OverflowError, ValueError):
        return str(moment)


def from_now(moment: str | datetime) -> str:
    """Say "5 min ago" or "in 2 h", and beyond a week give the date."""
    seconds = (clock.now() - clock.parse(moment)).total_seconds()
    if abs(seconds) >= _WEEK:
        return local_time(moment)[:10]
    for unit, size in _UNITS:
        if count := int(abs(seconds) // size):
            return f"{count} {unit} ago" if seconds > 0 else f"in {count} {unit}"
    return "just now" if seconds > -1 else "within a minute"


def value_of(fact: Fact) -> str:
    if is_withheld(fact):
        return "(the store withholds this value)"
    return str(fact.value).removesuffix(".0" if fact.value.type == "number" else "")


def subject_of(fact: Fact) -> str:
    """Return a preference's name, and for any other fact its entity."""
    is_preference = relations.kind_of(fact.relation) == "preference"
    return fact.relation.removeprefix(relations.PREFERENCE) if is_preference else fact.entity


def snippet(text: str, query: str | None) -> list[tuple[bool, str]]:
    """Return the passage that bears on a query in pieces, each with whether it is a match."""
    passage = best_passage(query, text, _SNIPPET) if query else excerpt(text, _SNIPPET)
    pieces = _pieces(passage, set(query_weights(query or "")))
    return [(hit, "".join(p for _, p in run)) for hit, run in groupby(pieces, itemgetter(0))]


def _pieces(passage: str, wanted: set[str]) -> Iterator[tuple[bool, str]]:
    prefixes = tuple(filter(is_prefix, wanted))
    for place, piece in enumerate(re.split(r"([^\W_]+)", passage)):
        if not (wanted and place % 2):
            yield False, piece
        elif any(map(is_unspaced, piece)):
            # These scripts have no spaces between words, so a match is a pair of characters.
            for at, char in enumerate(piece):
                yield (
                    not wanted.isdisjoint((piece[max(at - 1, 0) : at + 1], piece[at : at + 2])),
                    char,
                )
        else:
            yield any(t in wanted or t.startswith(prefixes) for t in word_terms(piece)), piece


FILTERS: dict[str, Callable[..., Any]] = {
    **{call.__name__: call for call in (local_time, from_now, value_of, subject_of, snippet)},
    "excerpt": excerpt,
    "is_rule": is_rule,
    "kind": lambda fact: relations.kind_of(fact.relation) or "fact",
    "spaced": lambda word: word.replace("_", " "),
}
