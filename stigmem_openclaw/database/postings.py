"""Writing and reading an FTS5 table as plain lists of rows.

FTS5's own ranking pools the statistics of all rows and ignores terms that half of them have.
Here each term carries the prefix of its shelf, and a shelf is ranked as if it were alone.
"""

import heapq
import json
import sqlite3
from collections import Counter
from collections.abc import Container, Iterable, Mapping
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

    def among(self, rows: Container[int]) -> "Match":
        return Match(self.weight, {row: n for row, n in self.counts.items() if row in rows})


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


def totals(matches: Iterable[Match]) -> dict[int, float]:
    """Score every row that matches, leaving its length aside."""
    scores: dict[int, float] = {}
    for weight, counts in matches:
        worth = {n: weight * strength(n) for n in set(counts.values())}
        for row, n in counts.items():
            scores[row] = scores.get(row, 0) + worth[n]
    return scores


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
