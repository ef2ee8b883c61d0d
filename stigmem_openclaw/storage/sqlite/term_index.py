r"""The term index, from which one row can be erased at a cost that does not depend on the others.

FTS5 cannot do that: it keeps a deleted row's terms until the whole index is rewritten, and it has
terms in rows that SQLite moves. Here all terms are in `TextSlots`.

Each row has an entry that spells out its terms: " cat  cat  dog ". A new row is found by reading
that. When a shelf has enough new rows they are sealed into a segment, which lists the rows of each
term: "\ncat\t 7, 7, 9,". Those lines are spread over blocks by the first four bytes of the term, so
a term or a prefix is in one block of each segment. Small segments are merged, up to a size that
keeps both merging and erasing quick. A retired row is passed over until its segment is next sealed.
"""

import json
import re
import sqlite3
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate, filterfalse
from zlib import crc32

from ...text.scoring import MOST_REPEATS
from .text_slots import LENGTH_MASK, TextSlots, text_of

# In place of a segment's number: an entry that waits to be sealed, and one that never is.
_NEW, _BRIEF = 0, -1
_NEW_ROWS, _NEW_BYTES = 64, 100_000
_BLOCK_BYTES = 1_500
# Segments are merged with others of their tier, and those past the last tier are left alone.
_TIER_BYTES = (40_000, 140_000, 400_000)
_MERGED_AT_ONCE = 4
# When this many rows of a segment go at once, sealing the rest afresh is quicker than editing.
_MANY_ROWS = 64

_ENTRIES = f"SELECT row, {text_of('terms')} FROM term_entries WHERE shelf = ?"
_BY_SEGMENT = _ENTRIES.replace("WHERE shelf", "INDEXED BY term_entries_by_segment WHERE shelf")
_RETIRED = "term_entries INDEXED BY term_entries_retired WHERE retired AND shelf = ?"
_AMONG = "IN (SELECT value FROM json_each(?))"
_BLOCKS = (
    f"SELECT {text_of('lines')} FROM term_segments CROSS JOIN term_blocks"
    " ON segment = number AND bucket = ? % buckets WHERE shelf = ?"
)
_EMPTY_LINE = rb"\n[^\t]+\t(?! )"


class SegmentedIndex:
    """A `TermIndex` on SQLite."""

    def __init__(self, db: sqlite3.Connection, texts: TextSlots) -> None:
        self._db, self._texts = db, texts

    def add(self, shelf: str, row: int, counts: Mapping[str, int], *, brief: bool = False) -> None:
        spelled = [
            f" {t} " if n == 1 else f" {t} " * min(n, MOST_REPEATS) for t, n in counts.items()
        ]
        entry = shelf, row, _BRIEF if brief else _NEW, self._texts.keep("".join(spelled).encode())
        self._db.execute("INSERT INTO term_entries VALUES (?, ?, ?, ?, FALSE)", entry)
        rows, size = (0, 0) if brief else _new_entries(self._db, shelf)
        if rows >= _NEW_ROWS or size >= _NEW_BYTES:
            self._seal(shelf, [_NEW, *self._due_for_merging(shelf, size)])

    def remove(self, shelf: str, rows: Collection[int]) -> None:
        sealed: dict[int, dict[int, bytes]] = defaultdict(dict)
        select = f"SELECT segment, terms, {text_of('terms')} FROM term_entries"
        for row in rows:
            found = self._db.execute(f"{select} WHERE shelf = ? AND row = ?", (shelf, row))
            for segment, handle, entry in found.fetchall():
                self._texts.wipe(handle)
                self._db.execute(
                    "DELETE FROM term_entries WHERE shelf = ? AND row = ?", (shelf, row)
                )
                if segment not in (_NEW, _BRIEF):
                    sealed[segment][row] = entry
        for segment, gone in sealed.items():
            self._take_out(shelf, segment, gone)

    def retire(self, shelf: str, row: int) -> None:
        one = "WHERE shelf = ? AND row = ?"
        found = self._db.execute(f"SELECT segment FROM term_entries {one}", (shelf, row)).fetchone()
        if found is None or found[0] in (_NEW, _BRIEF):
            self.remove(shelf, [row])
            return
        self._db.execute(f"UPDATE term_entries SET retired = TRUE {one}", (shelf, row))
        retired, rows = self._db.execute(
            f"SELECT (SELECT count(*) FROM {_RETIRED} AND segment = number), rows"
            " FROM term_segments WHERE number = ?",
            (shelf, *found),
        ).fetchone()
        if retired >= min(rows, _MANY_ROWS):
            self._seal(shelf, [*found])

    def whole(self, shelf: str) -> "WholeShelf":
        return WholeShelf(self._db, shelf)

    def among(self, shelf: str, rows: Collection[int]) -> "Entries":
        if not rows:
            return Entries([])
        chosen = self._db.execute(f"{_ENTRIES} AND row {_AMONG}", (shelf, json.dumps(list(rows))))
        return Entries(chosen.fetchall())

    def _due_for_merging(self, shelf: str, size: int) -> list[int]:
        """Return the segments that a new one of this size would fill a tier with, tier by tier."""
        tiers: dict[int, dict[int, int]] = defaultdict(dict)
        small = "SELECT number, size FROM term_segments WHERE shelf = ? AND size < ?"
        for number, other in self._db.execute(small, (shelf, _TIER_BYTES[-1])):
            tiers[bisect(_TIER_BYTES, other)][number] = other
        merged: list[int] = []
        while len(peers := tiers.pop(bisect(_TIER_BYTES, size), {})) >= _MERGED_AT_ONCE - 1:
            chosen = sorted(peers, key=peers.__getitem__)[: _MERGED_AT_ONCE - 1]
            merged += chosen
            size += sum(map(peers.__getitem__, chosen))
        return merged

    def _seal(self, shelf: str, segments: list[int]) -> None:
        """Make one segment of the entries of these, which are dropped."""
        chosen = shelf, json.dumps(segments)
        retired = self._db.execute(f"SELECT terms FROM {_RETIRED} AND segment {_AMONG}", chosen)
        self._texts.wipe(*(handle for (handle,) in retired.fetchall()))
        self._db.execute(f"DELETE FROM {_RETIRED} AND segment {_AMONG}", chosen)
        entries = self._db.execute(f"{_BY_SEGMENT} AND segment {_AMONG}", chosen).fetchall()
        for old in segments:
            blocks = self._db.execute("SELECT lines FROM term_blocks WHERE segment = ?", (old,))
            self._texts.wipe(*(handle for (handle,) in blocks.fetchall()))
            self._db.execute("DELETE FROM term_blocks WHERE segment = ?", (old,))
            self._db.execute("DELETE FROM term_segments WHERE number = ?", (old,))
        if not entries:
            return
        blocks_of_new = _blocks(entries)
        size = sum(len(entry) for _, entry in entries)
        number = self._db.execute(
            "INSERT INTO term_segments (shelf, rows, size, buckets) VALUES (?, ?, ?, ?)",
            (shelf, len(entries), size, len(blocks_of_new)),
        ).lastrowid
        self._db.executemany(
            "INSERT INTO term_blocks VALUES (?, ?, ?)",
            [(number, at, self._texts.keep(lines)) for at, lines in enumerate(blocks_of_new)],
        )
        self._db.execute(
            "UPDATE term_entries INDEXED BY term_entries_by_segment SET segment = ?"
            f" WHERE shelf = ? AND segment {_AMONG}",
            (number, *chosen),
        )

    def _take_out(self, shelf: str, segment: int, gone: Mapping[int, bytes]) -> None:
        """Take rows, whose entries were `gone`, out of the blocks of their segment."""
        shape = "SELECT rows, buckets FROM term_segments WHERE number = ?"
        rows, buckets = self._db.execute(shape, (segment,)).fetchone()
        if len(gone) >= min(rows, _MANY_ROWS):
            self._seal(shelf, [segment])
            return
        touched: dict[int, set[int]] = defaultdict(set)
        for row, entry in gone.items():
            for term in set(entry.split()):
                touched[_hashed(term) % buckets].add(row)
        for bucket, leaving in touched.items():
            self._edit(segment, bucket, leaving)
        self._db.execute(
            "UPDATE term_segments SET rows = rows - ?, size = size - ? WHERE number = ?",
            (len(gone), sum(map(len, gone.values())), segment),
        )

    def _edit(self, segment: int, bucket: int, leaving: Iterable[int]) -> None:
        where = "WHERE segment = ? AND bucket = ?"
        select = f"SELECT lines, {text_of('lines')} FROM term_blocks {where}"
        handle, lines = self._db.execute(select, (segment, bucket)).fetchone()
        for row in leaving:
            lines = lines.replace(b" %d," % row, b"")
        self._texts.wipe(handle)
        kept = self._texts.keep(re.sub(_EMPTY_LINE, b"", lines))
        self._db.execute(f"UPDATE term_blocks SET lines = ? {where}", (kept, segment, bucket))


class Entries:
    """A `Shelf` that reads each row's own entry."""

    def __init__(self, entries: list[tuple[int, bytes]]) -> None:
        self.size = len(entries)
        self._rows = [row for row, _ in entries]
        self._text = b"".join([entry for _, entry in entries])
        self._ends = list(accumulate([len(entry) for _, entry in entries]))

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        found: dict[bytes, list[int]] = defaultdict(list)
        text = self._text
        for needle in _needles(exact, starts, b" "):
            # A search skips ahead by its last byte, which is slow if that is as common as a space.
            start = b" " + (needle.rstrip() if len(needle) > 3 else needle)
            at = text.find(start)
            while at >= 0:
                end = text.find(b" ", at + 1)
                if text.startswith(needle, at + 1):
                    found[text[at + 1 : end]].append(self._rows[bisect(self._ends, at)])
                at = text.find(start, end)
        return {term.decode(): rows for term, rows in found.items()}


class WholeShelf:
    """A `Shelf` of segments, and of the new entries that are in none yet."""

    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self._db, self._name = db, name
        sealed = "SELECT coalesce(sum(rows), 0) FROM term_segments WHERE shelf = ?"
        (self._sealed,) = db.execute(sealed, (name,)).fetchone()
        self._retired = {row for (row,) in db.execute(f"SELECT row FROM {_RETIRED}", (name,))}
        self.size: int = self._sealed + _new_entries(db, name)[0] - len(self._retired)

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        found = self._new.look_up(exact, starts)
        listed: dict[bytes, list[bytes]] = defaultdict(list)
        for needle in _needles(exact, starts, b"\t") if self._sealed else ():
            blocks = self._db.execute(_BLOCKS, (_hashed(needle.rstrip(b"\t")), self._name))
            for (lines,) in blocks:
                for term, rows in _lines_starting(lines, b"\n" + needle):
                    listed[term].append(rows)
        for term, parts in listed.items():
            numbers = json.loads(f"[{b''.join(parts).decode()[:-1]}]")
            if self._retired:
                numbers = list(filterfalse(self._retired.__contains__, numbers))
            if numbers:
                found.setdefault(term.decode(), []).extend(numbers)
        return found

    @cached_property
    def _new(self) -> Entries:
        new = self._db.execute(f"{_BY_SEGMENT} AND segment = {_NEW}", (self._name,))
        return Entries(new.fetchall())


def _new_entries(db: sqlite3.Connection, shelf: str) -> tuple[int, int]:
    """Count the entries that wait to be sealed, and their bytes."""
    totals = f"SELECT count(*), coalesce(sum(terms & {LENGTH_MASK}), 0) FROM term_entries"
    rows, size = db.execute(f"{totals} WHERE shelf = ? AND segment = {_NEW}", (shelf,)).fetchone()
    return rows, size


def _blocks(entries: list[tuple[int, bytes]]) -> list[bytes]:
    """Turn entries into the blocks of a segment."""
    listed: dict[bytes, list[bytes]] = defaultdict(list)
    for row, entry in entries:
        spelled = b" %d," % row
        for term in entry.split():
            listed[term].append(spelled)
    lines = {term: b"\n%b\t%b" % (term, b"".join(rows)) for term, rows in listed.items()}
    blocks: list[list[bytes]] = [
        [] for _ in range(1 + sum(map(len, lines.values())) // _BLOCK_BYTES)
    ]
    for term, line in lines.items():
        blocks[_hashed(term) % len(blocks)].append(line)
    return list(map(b"".join, blocks))


def _hashed(term: bytes) -> int:
    return crc32(term[:4])


def _needles(exact: Collection[str], starts: Collection[str], end: bytes) -> list[bytes]:
    """Spell what to look for, so that no term is found twice. `end` follows a whole term."""
    widest: tuple[str, ...] = ()
    for start in sorted(starts):
        widest += () if start.startswith(widest) else (start,)
    whole = [term.encode() + end for term in exact if not term.startswith(widest)]
    return whole + [start.encode() for start in widest]


def _lines_starting(block: bytes, needle: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = block.find(needle)
    while at >= 0:
        end = block.find(b"\n", at + 1)
        term, _, rows = block[at + 1 : end if end >= 0 else None].partition(b"\t")
        yield term, rows
        at = block.find(needle, at + 1 + len(term) + len(rows))
