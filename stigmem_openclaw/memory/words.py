"""The full-text indexes. Each space has a shelf of its own, so no match or count crosses one."""

import sqlite3
from collections.abc import Iterable

from attrs import frozen

from ..database.postings import Shelf
from ..text.terms import terms


@frozen
class WordIndex:
    """`table` also names the column of `spaces` that counts its rows."""

    table: str

    def add(
        self, db: sqlite3.Connection, space: str, row: int, text: str, marks: Iterable[str] = ()
    ) -> None:
        """Index a row under the terms of `text`, and under `marks`, which no text can spell."""
        db.execute(
            f"INSERT INTO spaces (name, {self.table}) VALUES (?, 1)"
            f" ON CONFLICT DO UPDATE SET {self.table} = {self.table} + 1",
            (space,),
        )
        self.shelf(db, space).add(row, [*terms(text), *marks])

    def remove(self, db: sqlite3.Connection, space: str, row: int, text: str = "") -> None:
        """Hide a row, whatever its text. Its terms stay in the file until `compact`."""
        db.execute(f"DELETE FROM {self.table} WHERE rowid = ?", (row,))
        db.execute(f"UPDATE spaces SET {self.table} = {self.table} - 1 WHERE name = ?", (space,))

    def compact(self, db: sqlite3.Connection) -> None:
        db.execute(f"INSERT INTO {self.table} ({self.table}) VALUES ('optimize')")

    def shelf(self, db: sqlite3.Connection, space: str) -> Shelf:
        return Shelf(db, self.table, *_prefix_and_size(db, space, self.table))


def any_of(db: sqlite3.Connection, space: str, wanted: list[str]) -> str:
    """Return a MATCH expression. No term holds a quotation mark, so none is syntax."""
    prefix, _ = _prefix_and_size(db, space)
    return " OR ".join(f'"{prefix}{term}"' for term in wanted)


def _prefix_and_size(db: sqlite3.Connection, space: str, column: str = "0") -> tuple[str, int]:
    row = db.execute(f"SELECT number, {column} FROM spaces WHERE name = ?", (space,)).fetchone()
    return (f"{row[0]}x", row[1]) if row else ("0x", 0)
