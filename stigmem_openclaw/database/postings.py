"""Writing and reading an FTS5 table as plain lists of rows.

FTS5's own ranking pools the statistics of all rows and ignores terms that half of them have.
Here each term carries the prefix of its shelf, and a shelf is ranked as if it were alone.
"""

import heapq
import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ..text.ranking import PARTIAL, rarity, strength, usual_length
from ..text.terms import is_prefix

# Further repeats add almost nothing to a score, and would make long texts slow to search.
_REPEATS = 6
_PHRASE_BYTES = 20_000
_LAST = "\U0010ffff"


class Match(NamedTuple):
    """One term of a query: its weight, and how often each row has it."""

    weight: float
    counts: Mapping[int, float]

    def among(self, rows: Collection[int]) -> "Match":
        few, many = (rows, self.counts) if len(rows) < len(self.counts) else (self.counts, rows)
        return Match(self.weight, {row: self.counts[row] for row in few if row in many})


class Shelf(NamedTuple):
    """The `size` rows of `table` whose terms start with `prefix`."""

    db: sqlite3.Connection
    table: str
    prefix: str
    size: int = 0

    def add(self, row: int | None, terms: Iterable[str]) -> None:
        counted = Counter(terms).items()
        entry = "".join([f"{self.prefix}{term} " * min(n, _REPEATS) for term, n in counted])
        self.db.execute(f"INSERT INTO {self.table} (rowid, terms) VALUES (?, ?)", (row, entry))

    def matches(self, weights: Mapping[str, float]) -> list[Match]:
        """Return a match for each term that some row has."""
        found = ((weight, self._counts(term)) for term, weight in weights.items())
        return [Match(w * rarity(len(counts), self.size), counts) for w, counts in found if counts]

    def has(self, term: str) -> bool:
        sql = f"SELECT 1 FROM {self.table}_seen WHERE term = ?"
        return self.db.execute(f"{sql} LIMIT 1", (self.prefix + term,)).fetchone() is not None

    def starting(self, start: str) -> dict[str, list[int]]:
        """Return the terms that begin with `start`, each with its rows."""
        rows = self.db.execute(
            f"SELECT term, json_group_array(doc) FROM {self.table}_seen"
            " WHERE term >= ? AND term <= ? GROUP BY term",
            (self.prefix + start, self.prefix + start + _LAST),
        )
        return {term.removeprefix(self.prefix): json.loads(found) for term, found in rows}

    def _counts(self, term: str) -> Mapping[int, float]:
        exact = Counter(self._rows(term, term))
        longer = self._rows(term + "0", term + _LAST) if is_prefix(term) else []
        return {**dict.fromkeys(longer, PARTIAL), **exact} if longer else exact

    def _rows(self, first: str, last: str) -> list[int]:
        # One JSON array crosses into Python several times faster than a row per occurrence.
        (found,) = self.db.execute(
            f"SELECT json_group_array(doc) FROM {self.table}_seen WHERE term >= ? AND term <= ?",
            (self.prefix + first, self.prefix + last),
        ).fetchone()
        return list(json.loads(found))


def totals(matches: Iterable[Match], needed: int | None = None) -> dict[int, float]:
    """Score the rows that match, leaving their length aside.

    Rows that cannot be among the `needed` best may be left out, which spares most of the work for
    a common word.
    """
    scores: dict[int, float] = {}
    ordered = sorted(matches, key=lambda match: -match.weight)
    for at, (weight, counts) in enumerate(ordered):
        worth = {n: weight * strength(n) for n in set(counts.values())}
        for row in (known := scores.keys() & counts.keys()):
            scores[row] += worth[counts[row]]
        if not (needed and _out_of_reach(scores, needed, ordered[at:])):
            scores |= {row: worth[n] for row, n in counts.items() if row not in known}
    return scores


def _out_of_reach(scores: Mapping[int, float], needed: int, rest: list[Match]) -> bool:
    """Whether enough rows already score more than all the remaining terms can give."""
    most = strength(_REPEATS) * sum(match.weight for match in rest)
    return sum(map(most.__lt__, scores.values())) >= needed


def bm25(matches: Iterable[Match], sizes: Mapping[int, int]) -> dict[int, float]:
    """Score the rows whose sizes are given."""
    scores, usual = dict.fromkeys(sizes, 0.0), usual_length(sizes.values())
    for weight, counts in matches:
        for row in sizes.keys() & counts.keys():
            scores[row] += weight * strength(counts[row], sizes[row] / usual)
    return scores


def if_it_has_phrase(column: str) -> str:
    """Return SQL for the text in `column` if it has the parameter. Huge rows are not read."""
    has = f"size <= {_PHRASE_BYTES} AND instr(lower({column}), lower(?))"
    return f"CASE WHEN {has} THEN {column} END"


def top(scores: Mapping[int, float], count: int) -> list[int]:
    """Return the best rows, best first; of equals, the later row."""
    rows: Iterable[int] = scores
    if len(scores) > 10 * count:
        least = heapq.nlargest(count, scores.values())[-1]
        rows = [row for row, score in scores.items() if score >= least]
    return sorted(sorted(rows, reverse=True), key=scores.__getitem__, reverse=True)[:count]
