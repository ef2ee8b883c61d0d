"""BM25: its parts, and the ranking of texts that are already in memory."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from .terms import is_prefix, phrase_of, query_weights, terms

T = TypeVar("T")

# What a longer word that starts with a query term counts for, where one occurrence counts 1.
PARTIAL = 0.2
# The gain of a text that holds the whole query as it was typed.
VERBATIM = 4.0

_SATURATION = 0.5
_LENGTH_WEIGHT = 0.5


def rarity(holders: int, total: int) -> float:
    """Weigh a term that `holders` of `total` texts have. It stays positive in a tiny store."""
    return math.log(1 + max(total, holders) / holders)


def strength(count: float, length: float = 1) -> float:
    """Weigh `count` occurrences in a text of `length` times the usual length. One weighs 1."""
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length)
    return count * (1 + _SATURATION) / (count + damping)


def usual_length(lengths: Iterable[int]) -> int:
    """Return the median, which one huge text does not move."""
    ordered = sorted(lengths) or [1]
    return max(ordered[len(ordered) // 2], 1)


def rank(query: str, items: Iterable[T], text_of: Callable[[T], str]) -> list[tuple[float, T]]:
    """Return (score, item) for the items that match, best first. Ties keep their order."""
    wanted = query_weights(query)
    prefixes, phrase = tuple(filter(is_prefix, wanted)), (phrase_of(query) or "").lower()
    counted = []
    for item in items:
        found = terms(text := text_of(item))
        gain = VERBATIM if phrase and phrase in text.lower() else 1
        counted.append((item, gain, len(found), _counts(found, wanted, prefixes)))
    spread = Counter(term for *_, counts in counted for term in counts)
    weights = {term: wanted[term] * rarity(n, len(counted)) for term, n in spread.items()}
    usual = usual_length(length for _, _, length, counts in counted if counts)

    def score(length: int, counts: Mapping[str, float]) -> float:
        return sum(weights[term] * strength(n, length / usual) for term, n in counts.items())

    scored = [(gain * score(size, counts), item) for item, gain, size, counts in counted if counts]
    return sorted(scored, key=lambda pair: -pair[0])


def _counts(
    found: list[str], wanted: Mapping[str, float], prefixes: tuple[str, ...]
) -> dict[str, float]:
    near = Counter(term for term in found if term in wanted or term.startswith(prefixes))
    partial = {start: PARTIAL for term in near for start in prefixes if term.startswith(start)}
    return partial | {term: n for term, n in near.items() if term in wanted}
