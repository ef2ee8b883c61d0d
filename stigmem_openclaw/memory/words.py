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

    def remove(self, db: sqlite3.Connection, space: str, row: int) -> None:
        """Hide a row. Its terms stay in the file until `compact`."""
        db.execute(f"DELETE FROM {self.table} WHERE rowid = ?", (row,))
        db.execute(f"UPDATE spaces SET {self.table} = {self.table} - 1 WHERE name = ?", (space,))

    def compact(self, db: sqlite3.Connection) -> None:
        db.execute(f"INSERT INTO {self.table} ({self.table}) VALUES ('optimize')")

    def shelf(self, db: sqlite3.Connection, space: str) -> Shelf:
        query = f"SELECT number, {self.table} FROM spaces WHERE name = ?"
        number, size = db.execute(query, (space,)).fetchone() or (0, 0)
        return Shelf(db, self.table, f"{number}x", size)
