"""The full-text indexes. Each term carries its space's number, so no match crosses a space."""

import sqlite3

from attrs import frozen

from ..text.terms import terms


@frozen
class WordIndex:
    table: str

    def add(self, db: sqlite3.Connection, space: str, row: int, text: str) -> None:
        db.execute("INSERT OR IGNORE INTO spaces (name) VALUES (?)", (space,))
        db.execute(
            f"INSERT INTO {self.table} (rowid, terms) VALUES (?, ?)", (row, _entry(db, space, text))
        )

    def remove(self, db: sqlite3.Connection, space: str, row: int, text: str) -> None:
        """Hide a row, given the text it was added with. Its terms stay until `compact`."""
        db.execute(
            f"INSERT INTO {self.table} ({self.table}, rowid, terms) VALUES ('delete', ?, ?)",
            (row, _entry(db, space, text)),
        )

    def compact(self, db: sqlite3.Connection) -> None:
        db.execute(f"INSERT INTO {self.table} ({self.table}) VALUES ('optimize')")


def any_of(db: sqlite3.Connection, space: str, wanted: list[str]) -> str:
    """Return a MATCH expression. Terms hold letters and digits only, so none is syntax."""
    prefix = _prefix(db, space)
    return " OR ".join(f'"{prefix}{term}"' for term in wanted)


def _entry(db: sqlite3.Connection, space: str, text: str) -> str:
    prefix = _prefix(db, space)
    return prefix + f" {prefix}".join(terms(text))


def _prefix(db: sqlite3.Connection, space: str) -> str:
    row = db.execute("SELECT number FROM spaces WHERE name = ?", (space,)).fetchone()
    return f"{row[0] if row else 0}x"
