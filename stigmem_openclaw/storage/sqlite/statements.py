"""Running the tables' statements on an SQLite connection."""

import json
import re
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache

from ... import clock
from ..segmented_index import SegmentedIndex
from ..vector_table import SearchIndex
from .text_slots import TextSlots, text_of


class SqliteSql:
    """An `Sql`, for one transaction."""

    # A file trusts whoever can open it.
    agent = None
    has_own_clock = False

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.texts = TextSlots(db)
        self.erases = False
        self.indexed = Counter[str]()
        self._cursors: list[weakref.ref[sqlite3.Cursor]] = []

    @property
    def terms(self) -> SearchIndex:
        return SearchIndex(self, SegmentedIndex(self))

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        cursor = self.db.execute(_rewritten(statement), values)
        if cursor.description:
            self._cursors.append(weakref.ref(cursor))
        return cursor

    scan = run

    def insert(self, statement: str, *values: object) -> int | None:
        cursor = self.db.execute(statement, values)
        return cursor.lastrowid if cursor.rowcount else None

    def insert_all(self, statement: str, rows: Iterable[Sequence[object]]) -> list[int | None]:
        return [self.insert(statement, *values) for values in rows]

    def lock(self, name: str) -> None:
        """A write has locked the whole file."""

    def announce(self, topic: str) -> None:
        """Watchers notice every commit."""

    def now(self, *, after_lock: bool = True) -> datetime:
        return clock.now()

    def listing(self, values: Iterable[int] | Iterable[str]) -> str:
        return json.dumps(list(values))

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
    statement = re.sub(" FOR UPDATE( SKIP LOCKED)?", "", statement)
    return statement.replace("= ANY(?)", "IN (SELECT value FROM json_each(?))")
