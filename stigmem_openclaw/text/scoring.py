"""Scoring the rows of a term index, whichever database keeps it."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple, Protocol

from .ranking import PARTIAL, rarity, strength, usual_length, verbatim_gain
from .terms import is_prefix, literals, terms, word_terms, words

# Further repeats add almost nothing to a score, and would make long texts slow to search.
MOST_REPEATS = 6
# Longer texts are not read to see whether they have a query's exact words.
PHRASE_BYTES = 20_000
# From this length on, it pays to look at each distinct word only once.
_LONG_TEXT = 5_000


class Match(NamedTuple):
    """One term of a query: its weight, and how often each row has it."""

    weight: float
    counts: Mapping[int, float]

    def among(self, rows: Collection[int]) -> "Match":
        few, many = (rows, self.counts) if len(rows) < len(self.counts) else (self.counts, rows)
        return Match(self.weight, {row: self.counts[row] for row in few if row in many})


class Shelf(Protocol):
    """Rows that are searched together, such as the turns of one space."""

    @property
    def size(self) -> int:
        """How many rows there are."""

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        """Find the `exact` terms, and all that begin with one of `starts`, of four bytes or more.

        Each comes with its rows, and a row is listed once for each time that it has the term.
        """


def term_counts(text: str, tags: Iterable[str] = ()) -> Counter[str]:
    """Count the terms of a text for the index, and `tags`, which no text can spell."""
    if len(text) < _LONG_TEXT:
        return Counter([*terms(text), *tags])
    counts = Counter([*literals(text), *tags])
    for word, times in Counter(words(text)).items():
        for term in word_terms(word):
            counts[term] = counts.get(term, 0) + times
    return counts


def matches(shelf: Shelf, weights: Mapping[str, float]) -> list[Match]:
    """Return a match for each term of a query that some row has."""
    starts = [term for term in weights if is_prefix(term)]
    found = shelf.look_up(weights.keys() - starts, starts)
    matched = []
    for term, weight in weights.items():
        counts: Mapping[int, float] = Counter(found.get(term, ()))
        if term in starts:
            longer = (
                rows for other, rows in found.items() if other != term and other.startswith(term)
            )
            partial = dict.fromkeys(chain.from_iterable(longer), PARTIAL)
            counts = {**partial, **counts} if partial else counts
        if counts:
            matched.append(Match(weight * rarity(len(counts), shelf.size), counts))
    return matched


def totals(matched: Iterable[Match], needed: int | None = None) -> dict[int, float]:
    """Score the rows that match, leaving their length aside.

    Rows that cannot be among the `needed` best may be left out, which spares most of the work for
    a common word.
    """
    scores: dict[int, float] = {}
    ordered = sorted(matched, key=lambda match: -match.weight)
    for at, (weight, counts) in enumerate(ordered):
        worth = {n: weight * strength(n) for n in set(counts.values())}
        for row in (known := scores.keys() & counts.keys()):
            scores[row] += worth[counts[row]]
        if not (needed and _out_of_reach(scores, needed, ordered[at:])):
            scores |= {row: worth[n] for row, n in counts.items() if row not in known}
    return scores


def _out_of_reach(scores: Mapping[int, float], needed: int, rest: list[Match]) -> bool:
    """Whether enough rows already score more than all the remaining terms can give."""
    most = strength(MOST_REPEATS) * sum(match.weight for match in rest)
    return sum(map(most.__lt__, scores.values())) >= needed


def bm25(matched: Iterable[Match], sizes: Mapping[int, int]) -> dict[int, float]:
    """Score the rows whose sizes are given."""
    scores, usual = dict.fromkeys(sizes, 0.0), usual_length(sizes.values())
    for weight, counts in matched:
        for row in sizes.keys() & counts.keys():
            scores[row] += weight * strength(counts[row], sizes[row] / usual)
    return scores


def phrase_gain(phrase: str | None, text: bytes | None) -> float:
    """As `verbatim_gain` for stored text, most of which a look at the bytes can rule out."""
    if phrase and text and phrase.encode().lower() in text.lower():
        return verbatim_gain(phrase, text.decode())
    return 1


def top(scores: Mapping[int, float], count: int) -> list[int]:
    """Return the best rows, best first; of equals, the later row."""
    rows: Iterable[int] = scores
    if len(scores) > 10 * count:
        least = heapq.nlargest(count, scores.values())[-1]
        rows = [row for row, score in scores.items() if score >= least]
    return sorted(sorted(rows, reverse=True), key=scores.__getitem__, reverse=True)[:count]
