"""Running the tables' statements on an SQLite connection."""

import json
import re
import sqlite3
import weakref
from collections.abc import Iterable
from functools import lru_cache

from .term_index import SegmentedIndex
from .text_slots import TextSlots, text_of


class SqliteSql:
    """An `Sql`, for one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.texts = TextSlots(db)
        self.terms = SegmentedIndex(db, self.texts)
        self.erases = False
        self._cursors: list[weakref.ref[sqlite3.Cursor]] = []

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        cursor = self.db.execute(_rewritten(statement), values)
        self._cursors.append(weakref.ref(cursor))
        return cursor

    def insert(self, statement: str, *values: object) -> int | None:
        cursor = self.db.execute(statement, values)
        return cursor.lastrowid if cursor.rowcount else None

    def numbers(self, numbers: Iterable[int]) -> str:
        return json.dumps(list(numbers))

    def owe_scrub(self) -> None:
        if not self.erases:
            self.db.execute("INSERT OR IGNORE INTO owed_scrubs VALUES (random())")
            self.erases = True

    def close(self) -> None:
        """Close the cursors that were not read to their end. Each would hold its snapshot open."""
        for reference in self._cursors:
            if cursor := reference():
                cursor.close()
        self._cursors.clear()


@lru_cache(maxsize=500)
def _rewritten(statement: str) -> str:
    statement = re.sub(r"TEXT_OF\((\w+)\)", lambda found: text_of(found[1]), statement)
    return statement.replace("= ANY(?)", "IN (SELECT value FROM json_each(?))")
