r"""A term index for one writer at a time, from which a row is erased at a cost that does not grow.

SQLite's FTS5 cannot do that: it keeps a deleted row's terms until the whole index is rewritten, and
it has terms in rows that SQLite moves. Here all terms are in `Texts`.

A new row is found by reading its entry. When a shelf has enough new rows they are sealed into a
segment, which lists the rows of each term: "\ncat\t 7, 7, 9,". Those lines are spread over blocks
by the first four bytes of the term, so a term or a prefix is in one block of each segment. Small
segments are merged, up to a size that keeps both merging and erasing quick.
A segment also lists its words without their rows, by first letter, so that the many spellings that
a typo may stand for are tried at once. Those blocks have negative buckets.
A retired row is passed over until its segment is next sealed.
"""

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import filterfalse, product
from zlib import crc32

from ..text.terms import is_unspaced
from .dialect import Handle, Row, Sql
from .term_entries import Entries, entries_among, needles, spelled

# In place of a segment's number, for an entry that waits to be sealed.
_NEW = 0
_NEW_ROWS, _NEW_BYTES = 64, 100_000
_BLOCK_BYTES = 1_500
# Segments are merged with others of their tier, and those past the last tier are left alone.
_TIER_BYTES = (40_000, 140_000, 400_000)
_MERGED_AT_ONCE = 4
# When this many rows of a segment go at once, sealing the rest afresh is quicker than editing.
_MANY_ROWS = 64

_BY_SEGMENT = "term_entries INDEXED BY term_entries_by_segment WHERE shelf = ? AND segment"
_RETIRED = "term_entries INDEXED BY term_entries_retired WHERE retired AND shelf = ?"
_NEW_TOTALS = f"SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT) FROM {_BY_SEGMENT} = {_NEW}"
_ONE = "WHERE shelf = ? AND row = ?"
_BLOCKS = (
    "SELECT (SELECT TEXT_OF(lines) FROM term_blocks"
    " WHERE segment = number AND bucket = ? % buckets) FROM term_segments WHERE shelf = ?"
)
_WORD_LISTS = (
    "SELECT bucket, TEXT_OF(lines) FROM term_blocks"
    " WHERE segment IN (SELECT number FROM term_segments WHERE shelf = ?) AND bucket = ANY(?)"
)
_EMPTY_LINE = rb"\n([^\t]+)\t(?! )"
# For up to this many words, searching a list is quicker than splitting it.
_FEW_WORDS = 10


class SegmentedIndex:
    """A `TermIndex` whose writers hold a lock that covers the shelf."""

    is_live = "NOT retired"

    def __init__(self, sql: Sql) -> None:
        self._sql, self._texts = sql, sql.texts

    def add(self, shelf: str, row: int, counts: Mapping[str, int]) -> None:
        entry = spelled(counts)
        self._sql.run(
            "INSERT INTO term_entries (shelf, row, segment, size, terms, retired)"
            f" VALUES (?, ?, {_NEW}, ?, ?, FALSE)",
            *(shelf, row, len(entry), self._texts.keep(entry)),
        )
        ((rows, size),) = self._sql.run(_NEW_TOTALS, shelf).fetchall()
        if rows >= _NEW_ROWS or size >= _NEW_BYTES:
            self._seal(shelf, [_NEW, *self._due_for_merging(shelf, size)])

    def remove(self, shelf: str, rows: Collection[int]) -> None:
        sealed: dict[int, dict[int, bytes]] = defaultdict(dict)
        select = f"SELECT segment, terms, TEXT_OF(terms) FROM term_entries {_ONE}"
        for row, found in {row: self._sql.run(select, shelf, row) for row in rows}.items():
            for segment, handle, entry in found.fetchall():
                self._texts.wipe(handle)
                self._sql.run(f"DELETE FROM term_entries {_ONE}", shelf, row)
                if segment != _NEW:
                    sealed[segment][row] = entry
        for segment, gone in sealed.items():
            self._take_out(shelf, segment, gone)

    def retire(self, shelf: str, row: int) -> None:
        found = self._sql.run(f"SELECT segment FROM term_entries {_ONE}", shelf, row).fetchall()
        if not found or (segment := found[0][0]) == _NEW:
            self.remove(shelf, [row])
            return
        self._sql.run(f"UPDATE term_entries SET retired = TRUE {_ONE}", shelf, row)
        ((retired, rows),) = self._sql.run(
            f"SELECT (SELECT count(*) FROM {_RETIRED} AND segment = number), rows"
            " FROM term_segments WHERE number = ?",
            *(shelf, segment),
        ).fetchall()
        if retired >= min(rows, _MANY_ROWS):
            self._seal(shelf, [segment])

    def whole(self, shelf: str) -> "WholeShelf":
        return WholeShelf(self._sql, shelf)

    def among(self, shelf: str, rows: Collection[int]) -> Entries:
        return entries_among(self._sql, shelf, rows)

    def _due_for_merging(self, shelf: str, size: int) -> list[int]:
        """Return the segments that a new one of this size would fill a tier with, tier by tier."""
        tiers: dict[int, dict[int, int]] = defaultdict(dict)
        small = "SELECT number, size FROM term_segments WHERE shelf = ? AND size < ?"
        for number, other in self._sql.run(small, shelf, _TIER_BYTES[-1]):
            tiers[bisect(_TIER_BYTES, other)][number] = other
        merged: list[int] = []
        while len(peers := tiers.pop(bisect(_TIER_BYTES, size), {})) >= _MERGED_AT_ONCE - 1:
            chosen = sorted(peers, key=peers.__getitem__)[: _MERGED_AT_ONCE - 1]
            merged += chosen
            size += sum(map(peers.__getitem__, chosen))
        return merged

    def _seal(self, shelf: str, segments: list[int]) -> None:
        """Make one segment of the entries of these, which are dropped."""
        run, entries = self._sql.run, list[Row]()
        for old in segments:
            retired = run(f"SELECT terms FROM {_RETIRED} AND segment = ?", shelf, old)
            blocks = run("SELECT lines FROM term_blocks WHERE segment = ?", old)
            self._texts.wipe(*(handle for (handle,) in retired.fetchall() + blocks.fetchall()))
            run(f"DELETE FROM {_RETIRED} AND segment = ?", shelf, old)
            run("DELETE FROM term_blocks WHERE segment = ?", old)
            run("DELETE FROM term_segments WHERE number = ?", old)
            entries += run(f"SELECT row, TEXT_OF(terms) FROM {_BY_SEGMENT} = ?", shelf, old)
        if not entries:
            return
        new, word_lists = _blocks(entries)
        number = self._sql.insert(
            "INSERT INTO term_segments (shelf, rows, size, buckets) VALUES (?, ?, ?, ?)",
            *(shelf, len(entries), sum(len(entry) for _, entry in entries), len(new)),
        )
        for bucket, lines in (*enumerate(new), *word_lists.items()):
            run("INSERT INTO term_blocks VALUES (?, ?, ?)", number, bucket, self._texts.keep(lines))
        move = "UPDATE term_entries INDEXED BY term_entries_by_segment SET segment = ?"
        for old in segments:
            run(f"{move} WHERE shelf = ? AND segment = ?", number, shelf, old)

    def _take_out(self, shelf: str, segment: int, gone: Mapping[int, bytes]) -> None:
        """Take rows, whose entries were `gone`, out of the blocks of their segment."""
        shape = "SELECT rows, buckets FROM term_segments WHERE number = ?"
        ((rows, buckets),) = self._sql.run(shape, segment).fetchall()
        if len(gone) >= min(rows, _MANY_ROWS):
            self._seal(shelf, [segment])
            return
        touched: dict[int, set[int]] = defaultdict(set)
        for row, entry in gone.items():
            for term in set(entry.split()):
                touched[_hashed(term) % buckets].add(row)
        self._edit(segment, touched)
        self._sql.run(
            "UPDATE term_segments SET rows = rows - ?, size = size - ? WHERE number = ?",
            *(len(gone), sum(map(len, gone.values())), segment),
        )

    def _edit(self, segment: int, leaving: Mapping[int, Iterable[int]]) -> None:
        """Take rows out of blocks. `leaving` has the rows for each bucket."""
        unused: list[bytes] = []
        for bucket, handle, lines in self._read(segment, leaving):
            for row in leaving[bucket]:
                lines = lines.replace(b" %d," % row, b"")
            pieces = re.split(_EMPTY_LINE, lines)
            unused += pieces[1::2]
            self._rewrite(segment, bucket, handle, b"".join(pieces[::2]))
        gone = _by_letter(unused)
        for bucket, handle, words in self._read(segment, gone) if gone else ():
            for word in gone[bucket]:
                words = words.replace(b" %b " % word, b"")
            self._rewrite(segment, bucket, handle, words)

    def _read(self, segment: int, buckets: Iterable[int]) -> list[Row]:
        select = "SELECT bucket, lines, TEXT_OF(lines) FROM term_blocks"
        where = "WHERE segment = ? AND bucket = ANY(?)"
        return self._sql.run(f"{select} {where}", segment, self._sql.listing(buckets)).fetchall()

    def _rewrite(self, segment: int, bucket: int, old: Handle, lines: bytes) -> None:
        self._texts.wipe(old)
        self._sql.run(
            "UPDATE term_blocks SET lines = ? WHERE segment = ? AND bucket = ?",
            *(self._texts.keep(lines), segment, bucket),
        )


class WholeShelf:
    """A `Shelf` of segments, and of the new entries that are in none yet."""

    def __init__(self, sql: Sql, name: str) -> None:
        self._sql, self._name = sql, name
        sealed = sql.run(
            "SELECT CAST(coalesce(sum(rows), 0) AS BIGINT) FROM term_segments WHERE shelf = ?", name
        )
        retired, new = sql.run(f"SELECT row FROM {_RETIRED}", name), sql.run(_NEW_TOTALS, name)
        self._sealed, self._retired = sealed.fetchall()[0][0], {row for (row,) in retired}
        self.size: int = self._sealed + new.fetchall()[0][0] - len(self._retired)

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        together: dict[int, list[bytes]] = defaultdict(list)
        for needle in needles(exact, starts, b"\t") if self._sealed else ():
            together[_hashed(needle.rstrip(b"\t"))].append(b"\n" + needle)
        asked = {hashed: self._sql.run(_BLOCKS, hashed, self._name) for hashed in together}
        found = self._new.look_up(exact, starts)
        listed: dict[bytes, list[bytes]] = defaultdict(list)
        for hashed, blocks in asked.items():
            for (lines,), needle in product(blocks, together[hashed]):
                for term, rows in _lines_starting(lines, needle):
                    listed[term].append(rows)
        for term, parts in listed.items():
            numbers = json.loads(f"[{b''.join(parts).decode()[:-1]}]")
            if self._retired:
                numbers = list(filterfalse(self._retired.__contains__, numbers))
            if numbers:
                found.setdefault(term.decode(), []).extend(numbers)
        return found

    def known(self, terms: Collection[str]) -> set[str]:
        if not self._sealed:
            return self._new.known(terms)
        wanted, lists = _by_letter(map(str.encode, terms)), defaultdict(list)
        for bucket, words in self._sql.run(_WORD_LISTS, self._name, self._sql.listing(wanted)):
            lists[bucket].append(words)
        found: set[bytes] = set()
        for bucket, parts in lists.items():
            words, asked = b"".join(parts), wanted[bucket]
            if len(asked) <= _FEW_WORDS:
                found.update(word for word in asked if b" %b " % word in words)
            else:
                found |= set(asked).intersection(words.split())
        return self._new.known(terms).union(map(bytes.decode, found))

    @cached_property
    def _new(self) -> Entries:
        select = f"SELECT row, TEXT_OF(terms) FROM {_BY_SEGMENT} = {_NEW}"
        return Entries(self._sql.run(select, self._name).fetchall())


def _blocks(entries: list[Row]) -> tuple[list[bytes], dict[int, bytes]]:
    """Turn entries into the blocks of a segment, and its lists of words."""
    # Most terms of a huge entry occur once. Those share one mention, and need no list each.
    first: dict[bytes, bytes] = {}
    later: dict[bytes, bytearray] = defaultdict(bytearray)
    size = 0
    for row, entry in entries:
        mention, terms = b" %d," % row, entry.split()
        size += len(mention) * len(terms)
        for term in terms:
            if term in first:
                later[term] += mention
            else:
                first[term] = mention
    size += sum(map(len, first)) + len(b"\n\t") * len(first)
    blocks = [bytearray() for _ in range(1 + size // _BLOCK_BYTES)]
    for term, mention in first.items():
        block = blocks[_hashed(term) % len(blocks)]
        block += b"\n%b\t%b" % (term, mention)
        block += later.get(term, b"")
    word_lists = {at: b" %b " % b"  ".join(words) for at, words in _by_letter(first).items()}
    return list(map(bytes, blocks)), word_lists


def _by_letter(terms: Iterable[bytes]) -> dict[int, list[bytes]]:
    """Sort the terms that are words into the buckets of their lists."""
    buckets: dict[int, list[bytes]] = defaultdict(list)
    for term in terms:
        if (
            len(term) >= 4
            and (word := term.decode()).isalpha()
            and (word.isascii() or not is_unspaced(word))
        ):
            buckets[-1 - ord(word[0]) % 32].append(term)
    return buckets


def _hashed(term: bytes) -> int:
    return crc32(term[:4])


def _lines_starting(block: bytes, needle: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = block.find(needle)
    while at >= 0:
        end = block.find(b"\n", at + 1)
        term, _, rows = block[at + 1 : end if end >= 0 else None].partition(b"\t")
        yield term, rows
        at = block.find(needle, at + 1 + len(term) + len(rows))
