"""One score from a hit's words and its meaning, for every kind of item that stands alone.

Meaning leads, unless a hit has nearly all of the query's words: so a name, a path or an id that is
typed exactly still wins, and one stray word in common counts for little.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from .scoring import VERBATIM, Match, newer_first, rarity
from .terms import query_weights

# A hit by meaning alone needs this cosine. The best hit needs more, or the query has no answer.
FLOOR = 0.2
_BEST_FLOOR = 0.26
# It also needs this share of the best hit's cosine.
_OF_THE_BEST = 0.45
# Less of the query than this is a stray word, which does not make a hit of a distant text.
_STRAY = 0.3
_CROWDING = 0.35
_WORDS = 0.1
_VERBATIM = 0.5
_DATE = 0.15
# As in `newer_first`: for hits with every word, and for the others.
_NEAR_EQUAL_WHOLE, _NEAR_EQUAL = 0.88, 0.98


class Nearness(NamedTuple):
    """A text's `cosine` with the query. `crowding` is high if other hits look much like it.

    Routine lines come in dozens that are all alike, and would bury the one note that answers.
    """

    cosine: float
    crowding: float = 0


class Blend:
    """Blends for one query, whose `matched` terms come from a shelf of `size` rows."""

    def __init__(self, query: str, matched: Sequence[Match], size: int) -> None:
        self._matched = matched
        absent = max(len(query_weights(query)) - len(matched), 0)
        self._whole = sum(match.weight for match in matched) + absent * rarity(1, size) or 1

    def _coverage(self, rows: Collection[int]) -> dict[int, float]:
        """Return the share of the query's words that each row has, counting rare ones most."""
        shares = dict.fromkeys(rows, 0.0)
        for weight, counts in self._matched:
            for row in shares.keys() & counts.keys():
                shares[row] += weight * min(counts[row], 1) / self._whole
        return shares

    def scores(
        self,
        words: Mapping[int, float],
        near: Mapping[int, Nearness],
        *,
        gains: Mapping[int, float] = {},
        dates: Mapping[int, float] = {},
        is_whole_list: bool = True,
    ) -> dict[int, float]:
        """Score the hits by `words`, and those of the `near` rows that are near enough.

        `gains` tell the rows with the query as typed, and `dates` fit the one in it.
        Unless this `is_whole_list`, the best rows may be dropped later, and so set no standard.
        """
        best_words = max(words.values(), default=0) or 1
        least = least_cosine(max((n.cosine for n in near.values()), default=0), is_whole_list)
        scores = {}
        hits = words.keys() | {row for row, n in near.items() if n.cosine >= least}
        for row, coverage in self._coverage(hits).items():
            # A row that is not embedded yet is taken to be about as near as its words suggest.
            cosine, crowding = near.get(row) or Nearness(coverage / 2)
            if (
                coverage < _STRAY
                and cosine < min(least, _BEST_FLOOR)
                and row in near
                and not dates.get(row)
            ):
                continue
            scores[row] = (
                max(cosine, 0)
                + _CROWDING * (1 - crowding)
                + coverage**4
                + _WORDS * coverage * words.get(row, 0) / best_words
                + _VERBATIM * (gains.get(row, 1) >= VERBATIM)
            ) * (1 + _DATE) ** dates.get(row, 0) ** 2
        return scores

    def newer_first(
        self,
        scores: Mapping[int, float],
        time_of: Callable[[int], str | datetime],
        kind_of: Callable[[int], Hashable] = lambda row: None,
        needed: int | None = None,
    ) -> dict[int, float]:
        """Let the newest of near-equal rows have their best score. Only the `needed` best count."""
        whole: dict[int, float] = {}
        rest: dict[int, float] = {}
        for row, coverage in self._coverage(scores).items():
            (whole if coverage > 0.99 else rest)[row] = scores[row]
        trade = partial(
            newer_first, matched=self._matched, time_of=time_of, kind_of=kind_of, needed=needed
        )
        return trade(whole, near=_NEAR_EQUAL_WHOLE) | trade(rest, near=_NEAR_EQUAL)


def least_cosine(best: float, is_whole_list: bool = True) -> float:
    """Return what a hit by meaning alone needs, given the best cosine among the hits."""
    if best < _BEST_FLOOR:
        return _BEST_FLOOR
    return max(FLOOR, _OF_THE_BEST * best * is_whole_list)
