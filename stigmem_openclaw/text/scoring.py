"""BM25 and what is added to it, for the rows of a term index, whichever database keeps it."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from datetime import datetime
from itertools import chain
from typing import NamedTuple, Protocol

from .languages import marked_stems
from .terms import index_terms, is_unspaced, literal_counts, word_counts

# Further repeats add almost nothing to a score, and would make long texts slow to search.
MOST_REPEATS = 6
# Longer texts are not read to see whether they have a query's exact words.
PHRASE_BYTES = 20_000
_SATURATION = 0.5
_LENGTH_WEIGHT = 0.5
VERBATIM = 4.0
_JOINED_BEFORE = re.compile(r"[a-z0-9_/\\]|(?<=[a-z0-9])[-.]")
_JOINED_AFTER = re.compile(r"[a-z0-9_]|[-./\\][a-z0-9]")
# Hits with the same words are near-equal while the weaker has this share of the other's score.
_NEAR_EQUAL = 0.7
_MOST_OF_QUERY = 0.5
# The share of the best score that a row gets for its date alone, before that doubles it.
_DATE_ALONE = 0.02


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

    def known(self, terms: Collection[str]) -> set[str]:
        """Return those of some hundreds of terms, all letters, that rows have or lately had."""


def term_counts(text: str, tags: Iterable[str] = ()) -> Counter[str]:
    """Count the terms of a text for the index, and `tags`, which no text can spell."""
    counts, found = Counter(tags), word_counts(text)
    for word, times in found.items():
        for term in index_terms(word):
            counts[term] = counts.get(term, 0) + times
    for term, times in chain(literal_counts(text), marked_stems(found, are_ascii=text.isascii())):
        counts[term] = counts.get(term, 0) + times
    return counts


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
            return VERBATIM
    return 1


def usual_length(lengths: Iterable[int]) -> int:
    """Return the median, which one huge text does not move, even if it is one of two."""
    ordered = sorted(lengths) or [1]
    return max(min(ordered[len(ordered) // 2], 10 * ordered[(len(ordered) - 1) // 2]), 1)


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


def with_dates(
    scores: Mapping[int, float], dates: Mapping[int, float], added: int, alone: float = _DATE_ALONE
) -> dict[int, float]:
    """Double scores for each step of closeness in `dates`, and add so many rows for that alone."""
    unit, dated = alone * (max(scores.values(), default=0) or 1), dict(scores)
    for row in {*(top(dates, added) if added else ()), *(scores.keys() & dates.keys())}:
        dated[row] = (scores.get(row, 0) + unit * dates[row]) * 2 ** dates[row]
    return dated


def newer_first(
    scores: Mapping[int, float],
    matched: Collection[Match],
    time_of: Callable[[int], str | datetime],
    kind_of: Callable[[int], Hashable] = lambda row: None,
    needed: int | None = None,
    near: float = _NEAR_EQUAL,
) -> dict[int, float]:
    """Let near-equal rows trade scores, so that the newest has the best.

    They match the same terms in the same way, are of one kind, and differ only a little in score,
    by their length or by repeats. So a correction comes before the shorter note that it corrects.
    Rows that cannot be among the `needed` best may be left out.
    """
    if needed and len(scores) > needed:
        least = near * sorted(scores.values())[-needed]
        scores = {row: score for row, score in scores.items() if score >= least}
    held: dict[int, list[object]] = {row: [kind_of(row)] for row in scores}
    covered, whole = dict.fromkeys(scores, 0.0), sum(match.weight for match in matched)
    for number, (weight, counts) in enumerate(matched):
        for row in scores.keys() & counts.keys():
            held[row].append((number, min(counts[row], 1)))
            covered[row] += weight
    runs: dict[Hashable, list[list[int]]] = defaultdict(list)
    for row in top(scores, len(scores)):
        alike = runs[tuple(held[row])]
        # Rows that share only a word or two of a long query are about different things.
        share = near if covered[row] >= _MOST_OF_QUERY * whole else 1
        if alike and scores[row] >= share * scores[alike[-1][0]]:
            alike[-1].append(row)
        else:
            alike.append([row])
    traded = dict(scores)
    for run in (run for alike in runs.values() for run in alike if len(run) > 1):
        score = math.inf
        for row, other in zip(
            sorted(run, key=lambda r: (time_of(r), r), reverse=True), run, strict=True
        ):
            # Equal scores would fall back on the order of storing.
            traded[row] = score = min(scores[other], math.nextafter(score, 0))
    return traded


def top(scores: Mapping[int, float], count: int) -> list[int]:
    """Return the best rows, best first; of equals, the later row."""
    rows: Iterable[int] = scores
    if len(scores) > 10 * count:
        least = heapq.nlargest(count, scores.values())[-1]
        rows = [row for row, score in scores.items() if score >= least]
    return sorted(sorted(rows, reverse=True), key=scores.__getitem__, reverse=True)[:count]
