"""One score from a hit's words and its meaning, for every kind of item that stands alone.

Meaning leads, unless a hit has nearly all of the query's words: so a name, a path or an id that is
typed exactly still wins, and one stray word in common counts for little.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from .scoring import VERBATIM, Match, Shelf, newer_first, rarity
from .terms import LITERAL, query_weights

# A hit by meaning alone needs this cosine. The best hit needs more, or the query has no answer.
FLOOR = 0.2
_BEST_FLOOR = 0.26
# It also needs this share of the best hit's cosine.
_OF_THE_BEST = 0.45
# A smaller share of the query's terms is a stray word, which makes no hit of a distant text.
_STRAY = 0.4
_CROWDING = 0.35
_WORDS = 0.1
_VERBATIM = 0.5
_NAMES = 0.6
_DATE = 0.15
# As in `newer_first`: for hits with most of the query's terms, and for the others.
_NEAR_EQUAL_BY_WORDS, _NEAR_EQUAL = 0.72, 0.98


class Nearness(NamedTuple):
    """A text's `cosine` with the query. `crowding` is high if other hits look much like it.

    Routine lines come in dozens that are all alike, and would bury the one note that answers.
    """

    cosine: float
    crowding: float = 0


class Blend:
    """Blends for one query, whose `matched` terms come from a shelf."""

    def __init__(self, query: str, matched: Sequence[Match], shelf: Shelf) -> None:
        terms = query_weights(query)
        self._matched, self._terms = matched, max(len(terms), len(matched), 1)
        absent = (self._terms - len(matched)) * rarity(1, shelf.size)
        self._whole = sum(match.weight for match in matched) + absent
        names = set(filter(_is_name, terms))
        self._named = Counter[int]()
        for rows in shelf.look_up(names).values() if names else ():
            self._named.update(set(rows))
        self._names = len(names) or 1

    def scores(
        self,
        words: Mapping[int, float],
        near: Mapping[int, Nearness],
        least: float,
        gains: Mapping[int, float] = {},
        dates: Mapping[int, float] = {},
    ) -> dict[int, float]:
        """Score the hits by `words`, and those of the `near` rows that have the `least` cosine.

        `gains` tell the rows with the query as typed, and `dates` fit the one in it.
        """
        best_words, scores = max(words.values(), default=0) or 1, {}
        hits = words.keys() | {row for row, n in near.items() if n.cosine >= least}
        for row, (held, coverage) in self._coverage(hits).items():
            # A row without a vector is taken to be about as near as its words suggest.
            cosine, crowding = near.get(row) or Nearness(coverage / 2)
            is_distant = row in near and cosine < min(least, _BEST_FLOOR)
            if (
                is_distant
                and held < _STRAY * self._terms
                and not (self._named[row] or row in dates)
            ):
                continue
            scores[row] = (
                max(cosine, 0)
                + _CROWDING * (1 - crowding)
                + coverage**4
                + _WORDS * coverage * words.get(row, 0) / best_words
                + _VERBATIM * (gains.get(row, 1) >= VERBATIM)
                + _NAMES * self._named[row] / self._names
            ) * (1 + _DATE) ** dates.get(row, 0) ** 2
        return scores

    def newer_first(
        self,
        scores: Mapping[int, float],
        time_of: Callable[[int], str | datetime],
        kind_of: Callable[[int], Hashable] = lambda row: None,
        needed: int | None = None,
    ) -> dict[int, float]:
        """Let the newest of near-equal rows have their best score. Only the `needed` best count.

        A correction is longer than what it corrects, and so further from the query in meaning.
        """
        enough = min(max(2, self._terms / 2), self._terms)
        worded: dict[int, float] = {}
        rest: dict[int, float] = {}
        for row, (held, _) in self._coverage(scores).items():
            (worded if held >= enough else rest)[row] = scores[row]
        trade = partial(
            newer_first, matched=self._matched, time_of=time_of, kind_of=kind_of, needed=needed
        )
        return trade(worded, near=_NEAR_EQUAL_BY_WORDS) | trade(rest, near=_NEAR_EQUAL)

    def _coverage(self, rows: Collection[int]) -> dict[int, tuple[int, float]]:
        """Return how many of the query's terms each row has, and their share of its weight."""
        found = dict.fromkeys(rows, (0, 0.0))
        for weight, counts in self._matched:
            for row in found.keys() & counts.keys():
                held, share = found[row]
                found[row] = held + 1, share + weight * min(counts[row], 1) / self._whole
        return found


def least_cosine(cosines: Iterable[float]) -> float:
    """Return what a hit by meaning alone needs, among candidates with these cosines."""
    best = max(cosines, default=0)
    return _BEST_FLOOR if best < _BEST_FLOOR else max(FLOOR, _OF_THE_BEST * best)


def _is_name(term: str) -> bool:
    """Whether a term is an id, a path or a version, which a model cannot tell from its like."""
    if len(term) >= 4 and any(map(str.isdigit, term)):
        return True
    return term.startswith(LITERAL) and "-" not in term
