"""The vectors by which rows are found by meaning, on the same shelves as their terms.

Vectors are packed into blocks, so that a search reads a few large values and can keep them until
their `stamp` changes. Each record of a block is one chunk of a row's text, and starts with the
row's number. An entry says which block has a row. Each model has blocks of its own.

Erasing a row takes it out of every model's blocks, and needs no model.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from ..text.scoring import Shelf
from .dialect import Sql, TermIndex

if TYPE_CHECKING:
    from .transactions import Transaction

ROW_BYTES = 8
_BLOCK_RECORDS = 256
_OF_MODEL = "FROM vector_blocks WHERE shelf = ? AND model = ?"


class Block(NamedTuple):
    """`stamp` is random, and new whenever the records change. They are for so many `items`."""

    seq: int
    stamp: int
    items: int


class Passage(NamedTuple):
    """What a row means: the `text` to embed. `id` is that of its item, if that has one."""

    id: str
    text: str


def lock_of(shelf: str) -> str:
    """Name the lock that whoever changes a shelf's vectors holds."""
    return f"the vectors of {shelf}"


class VectorTable:
    def __init__(self, tx: "Transaction") -> None:
        self._tx, self._sql = tx, tx.sql

    def shelves(self) -> list[str]:
        """Return the name of every shelf that has a row."""
        return [name for (name,) in self._sql.run("SELECT DISTINCT shelf FROM term_entries")]

    def passages(self, shelf: str, rows: Collection[int]) -> dict[int, Passage]:
        """Return what those of the rows say that are still on the shelf."""
        listed = f"SELECT row FROM term_entries WHERE {self._live} AND row = ANY(?)"
        there = [row for (row,) in self._sql.run(listed, shelf, self._sql.listing(rows))]
        # A shelf is named after the table of its rows.
        found: dict[int, Passage] = getattr(self._tx, shelf.partition(":")[0]).passages(there)
        return found

    def blocks(self, shelf: str, model: str) -> list[Block]:
        select = self._sql.run(f"SELECT seq, stamp, items {_OF_MODEL}", shelf, model)
        return list(map(Block._make, select))

    def records(self, blocks: Collection[int]) -> Iterator[tuple[int, bytes]]:
        """Yield the stamp and the records of each block."""
        select = "SELECT stamp, TEXT_OF(records) FROM vector_blocks WHERE seq = ANY(?)"
        return iter(self._sql.scan(select, self._sql.listing(blocks)) if blocks else ())

    def count_missing(self, shelf: str, model: str) -> int:
        """Count the rows of a shelf that have no vectors yet."""
        counts = self._sql.run(f"SELECT items {_OF_MODEL}", shelf, model)
        return max(self._sql.terms.whole(shelf).size - sum(items for (items,) in counts), 0)

    def missing(self, shelf: str, model: str, limit: int, before: int = 2**62) -> list[int]:
        """Return such rows, the last first. Finding fewer than `limit` reads the whole shelf."""
        select = (
            f"SELECT row FROM term_entries WHERE {self._live} AND row < ? AND NOT EXISTS (SELECT 1"
            " FROM vector_entries WHERE shelf = ? AND row = term_entries.row AND model = ?)"
            " ORDER BY row DESC LIMIT ?"
        )
        return [row for (row,) in self._sql.run(select, shelf, before, shelf, model, limit)]

    def add(self, shelf: str, model: str, width: int, records: Mapping[int, bytes]) -> None:
        """Store each row's records, of `width` bytes each, unless another process just has."""
        run, last = self._sql.run, "ORDER BY seq DESC LIMIT 1"
        known = "SELECT row FROM vector_entries WHERE shelf = ? AND row = ANY(?) AND model = ?"
        new = records.keys() - {r for (r,) in run(known, shelf, self._sql.listing(records), model)}
        if not new:
            return
        data = b"".join(records[row] for row in new)
        newest = run(f"SELECT seq, records, TEXT_OF(records) {_OF_MODEL} {last}", shelf, model)
        seq, handle, old = newest.fetchone() or (None, None, b"")
        if seq and len(old) + len(data) <= _BLOCK_RECORDS * width:
            _rewrite(self._sql, seq, handle, old + data, len(new))
        else:
            seq = self._sql.insert(
                "INSERT INTO vector_blocks (shelf, model, width, stamp, items, records)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                *(shelf, model, width, _new_stamp(), len(new), self._sql.texts.keep(data)),
            )
        for row in new:
            run("INSERT INTO vector_entries VALUES (?, ?, ?, ?)", shelf, row, model, seq)

    @property
    def _live(self) -> str:
        return f"shelf = ? AND {self._sql.terms.is_live}"


class SearchIndex:
    """A `TermIndex` whose rows lose their vectors with their terms. New rows get theirs later."""

    def __init__(self, sql: Sql, terms: TermIndex) -> None:
        self._sql, self._terms = sql, terms
        self.is_live = terms.is_live

    def add(self, shelf: str, row: int, counts: Mapping[str, int]) -> None:
        self._terms.add(shelf, row, counts)
        self._sql.indexed[shelf] += 1

    def remove(self, shelf: str, rows: Collection[int]) -> None:
        if rows:
            self._drop_vectors(shelf, rows)
            self._terms.remove(shelf, rows)

    def retire(self, shelf: str, row: int) -> None:
        self._drop_vectors(shelf, [row])
        self._terms.retire(shelf, row)

    def whole(self, shelf: str) -> Shelf:
        return self._terms.whole(shelf)

    def among(self, shelf: str, rows: Collection[int]) -> Shelf:
        return self._terms.among(shelf, rows)

    def _drop_vectors(self, shelf: str, rows: Collection[int]) -> None:
        sql, by_block = self._sql, defaultdict[int, set[bytes]](set)
        # Whoever is storing vectors either finishes first, or finds that the text has gone.
        sql.lock(lock_of(shelf))
        entries, listed = "FROM vector_entries WHERE shelf = ? AND row = ANY(?)", sql.listing(rows)
        for block, row in sql.run(f"SELECT block, row {entries}", shelf, listed).fetchall():
            by_block[block].add(row.to_bytes(ROW_BYTES, "little"))
        for seq, gone in by_block.items():
            select = "SELECT width, records, TEXT_OF(records) FROM vector_blocks WHERE seq = ?"
            for width, handle, old in sql.run(select, seq).fetchall():
                records = (old[at : at + width] for at in range(0, len(old), width))
                kept = b"".join(record for record in records if record[:ROW_BYTES] not in gone)
                _rewrite(sql, seq, handle, kept, -len(gone))
        if by_block:
            sql.run(f"DELETE {entries}", shelf, listed)


def _rewrite(sql: Sql, seq: int, old_handle: object, records: bytes, more_items: int) -> None:
    sql.texts.wipe(old_handle)
    if records:
        change = "UPDATE vector_blocks SET stamp = ?, items = items + ?, records = ? WHERE seq = ?"
        sql.run(change, _new_stamp(), more_items, sql.texts.keep(records), seq)
    else:
        sql.run("DELETE FROM vector_blocks WHERE seq = ?", seq)


def _new_stamp() -> int:
    return int.from_bytes(os.urandom(7))
