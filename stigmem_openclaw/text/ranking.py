"""BM25 ranking of texts that are already in memory."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from .terms import query_terms, terms

T = TypeVar("T")

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5


def rank(query: str, items: Iterable[T], text_of: Callable[[T], str]) -> list[tuple[float, T]]:
    """Return (score, item) for the items that match, best first. Ties keep their order."""
    wanted = set(query_terms(query))
    counted = []
    for item in items:
        found = terms(text_of(item))
        counted.append((item, len(found), Counter(term for term in found if term in wanted)))
    spread = Counter(term for _, _, counts in counted for term in counts)
    rarity = {term: math.log(1 + len(counted) / n) for term, n in spread.items()}
    mean = sum(length for _, length, _ in counted) / (len(counted) or 1)

    def score(length: int, counts: Counter[str]) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / mean)
        return sum(rarity[term] * n / (n + damping) for term, n in counts.items())

    scored = [(score(length, counts), item) for item, length, counts in counted if counts]
    return sorted(scored, key=lambda pair: -pair[0])
