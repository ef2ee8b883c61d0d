"""A row's entry, which spells out its terms: " cat  cat  dog ". Every term index keeps these."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

from ..text.scoring import MOST_REPEATS
from .dialect import Row, Sql


def spelled(counts: Mapping[str, int]) -> bytes:
    """Return the entry for terms, each with how often it occurs."""
    terms = [t if n == 1 else "  ".join([t] * min(n, MOST_REPEATS)) for t, n in counts.items()]
    return b" %b " % "  ".join(terms).encode() if terms else b""


def entries_among(sql: Sql, shelf: str, rows: Collection[int]) -> "Entries":
    """Open some rows of a shelf."""
    if not rows:
        return Entries([])
    select = "SELECT row, TEXT_OF(terms) FROM term_entries WHERE shelf = ? AND row = ANY(?)"
    return Entries(sql.run(select, shelf, sql.listing(rows)).fetchall())


class Entries:
    """A `Shelf` that reads each row's own entry."""

    def __init__(self, entries: Sequence[Row]) -> None:
        self.size = len(entries)
        self._rows = [row for row, _ in entries]
        self._text = b"".join([entry for _, entry in entries])
        self._ends = list(accumulate([len(entry) for _, entry in entries]))

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        found: dict[bytes, list[int]] = defaultdict(list)
        text = self._text
        for needle in needles(exact, starts, b" "):
            # A search skips ahead by its last byte, which is slow if that is as common as a space.
            start = b" " + (needle.rstrip() if len(needle) > 3 else needle)
            at = text.find(start)
            while at >= 0:
                end = text.find(b" ", at + 1)
                if text.startswith(needle, at + 1):
                    found[text[at + 1 : end]].append(self._rows[bisect(self._ends, at)])
                at = text.find(start, end)
        return {term.decode(): rows for term, rows in found.items()}

    def known(self, terms: Collection[str]) -> set[str]:
        return set(terms).intersection(self._text.decode().split())


def needles(exact: Collection[str], starts: Collection[str], end: bytes) -> list[bytes]:
    """Spell what to look for, so that no term is found twice. `end` follows a whole term."""
    widest: tuple[str, ...] = ()
    for start in sorted(starts):
        widest += () if start.startswith(widest) else (start,)
    whole = [term.encode() + end for term in exact if not term.startswith(widest)]
    return whole + [start.encode() for start in widest]
