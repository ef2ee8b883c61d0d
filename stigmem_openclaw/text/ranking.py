"""BM25: its parts, and the ranking of texts that are already in memory."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from .terms import is_prefix, is_unspaced, literals, phrase_of, query_weights, word_terms, words

T = TypeVar("T")

# What a longer word that starts with a query term counts for, where one occurrence counts 1.
PARTIAL = 0.2

_SATURATION = 0.5
_LENGTH_WEIGHT = 0.5
_VERBATIM = 4.0
_JOINED_BEFORE = re.compile(r"[a-z0-9_/\\]|(?<=[a-z0-9])[-.]")
_JOINED_AFTER = re.compile(r"[a-z0-9_]|[-./\\][a-z0-9]")


def rarity(holders: int, total: int) -> float:
    """Weigh a term that `holders` of `total` texts have. It stays positive in a tiny store."""
    return math.log(1 + max(total, holders) / holders)


def strength(count: float, length: float = 1) -> float:
    """Weigh `count` occurrences in a text of `length` times the usual length. One weighs 1."""
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length)
    return count * (1 + _SATURATION) / (count + damping)


def verbatim_gain(phrase: str | None, text: str | None) -> float:
    """Reward a text that has the phrase as typed, unless as part of a longer name or path."""
    if not phrase or not text:
        return 1
    phrase, text, at = phrase.lower(), f" {text.lower()}", 0
    unspaced = is_unspaced(phrase)
    while (at := text.find(phrase, at + 1)) > 0:
        joined = _JOINED_BEFORE.match(text, at - 1) or _JOINED_AFTER.match(text, at + len(phrase))
        if unspaced or not joined:
            return _VERBATIM
    return 1


def usual_length(lengths: Iterable[int]) -> int:
    """Return the median, which one huge text does not move."""
    ordered = sorted(lengths) or [1]
    return max(ordered[len(ordered) // 2], 1)


def rank(query: str, items: Iterable[T], text_of: Callable[[T], str]) -> list[tuple[float, T]]:
    """Return (score, item) for the items that match, best first. Ties keep their order."""
    wanted = query_weights(query)
    count, phrase = _Counter(wanted, literals(query)), phrase_of(query)
    counted = []
    for item in items:
        length, counts = count(text := text_of(item))
        counted.append((item, verbatim_gain(phrase, text) if counts else 1, length, counts))
    spread = Counter(term for *_, counts in counted for term in counts)
    weights = {term: wanted[term] * rarity(n, len(counted)) for term, n in spread.items()}
    usual = usual_length(length for _, _, length, counts in counted if counts)

    def score(length: int, counts: Mapping[str, float]) -> float:
        return sum(weights[term] * strength(n, length / usual) for term, n in counts.items())

    scored = [(gain * score(size, counts), item) for item, gain, size, counts in counted if counts]
    return sorted(scored, key=lambda pair: -pair[0])


class _Counter:
    """Counts a query's terms in one text after another, and looks at each distinct word once."""

    def __init__(self, wanted: Mapping[str, float], spelled: list[str]) -> None:
        self._wanted = wanted
        self._spelled = [literal[1:].rpartition("/")[2] for literal in spelled]
        self._prefixes = tuple(filter(is_prefix, wanted))
        self._seen: set[str] = set()
        self._near: dict[str, list[str]] = {}

    def __call__(self, text: str) -> tuple[int, dict[str, float]]:
        """Return the text's length and its counts."""
        found = words(text)
        for word in set(found) - self._seen:
            self._seen.add(word)
            if near := [term for term in word_terms(word) if self._is_near(term)]:
                self._near[word] = near
        hits = [
            term for word in filter(self._near.__contains__, found) for term in self._near[word]
        ]
        lower = text.lower() if self._spelled and hits else ""
        counts = Counter(hits + (literals(text) if any(s in lower for s in self._spelled) else []))
        partial = {
            start: PARTIAL for t in counts for start in self._prefixes if t.startswith(start)
        }
        return len(text), partial | {t: n for t, n in counts.items() if t in self._wanted}

    def _is_near(self, term: str) -> bool:
        return term in self._wanted or term.startswith(self._prefixes)
