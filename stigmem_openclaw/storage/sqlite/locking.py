"""Waiting for one transaction's locks, and ending it.

SQLite's own waiting is off, since it can be neither interrupted nor shared with a fork. A waiting
writer holds no connection, so it keeps no reader, checkpoint or fork waiting in turn.
"""

import sqlite3
import threading
import time
from typing import Self

from .connections import Busy, Pool, is_busy, lock_attempts
from .log_marks import mark_commit
from .schema import format_of
from .statements import SqliteSql


class Begun:
    """A transaction that has begun, on a file in the given `format`. Raises `Busy` if it cannot."""

    def __init__(self, pool: Pool, user: object, *, writes: bool, seconds: float) -> None:
        self.writes = writes
        self._pool, self._user = pool, user
        self._db: sqlite3.Connection | None = None
        self._is_writer = False
        deadline = time.monotonic() + seconds
        try:
            if (not writes or self._queue(seconds)) and (
                self._try_to_begin()
                or any(self._try_to_begin() for _ in lock_attempts(deadline - time.monotonic()))
            ):
                return
            raise Busy(f"it is locked, and was not released within {seconds:g} seconds")
        except BaseException:
            self.end()
            raise

    def commit(self) -> None:
        """Make the changes durable, if there are any."""
        db = self.sql.db
        if db.total_changes != self._changes_before:
            self.sql.close()
            mark_commit(db)
            if self._pool.is_replaced():
                raise OSError("it was deleted or replaced during this write, which is not stored")
            db.commit()

    def end(self) -> None:
        """Undo what was not committed, and let others in."""
        try:
            self._give_back()
        finally:
            if self._is_writer:
                self._is_writer, self._pool.writer = False, None
                self._pool.writing.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def _queue(self, seconds: float) -> bool:
        """Wait for this process's other writers."""
        if self._pool.writer == threading.get_ident():
            raise Busy("a signal handler cannot write while the code it interrupted is writing")
        self._is_writer = self._pool.writing.acquire(timeout=seconds)
        if self._is_writer:
            self._pool.writer = threading.get_ident()
        return self._is_writer

    def _try_to_begin(self) -> bool:
        try:
            db = self._db = self._pool.borrow(self._user, format_of)
            self.sql, self._changes_before = SqliteSql(db), db.total_changes
            db.execute("BEGIN IMMEDIATE" if self.writes else "BEGIN")
            # For a reader, this is what takes the snapshot, which can be refused too.
            self.format: int = db.execute("PRAGMA user_version").fetchone()[0]
            if self.writes and self._pool.is_replaced():
                raise Busy
        except (Busy, sqlite3.OperationalError) as error:
            if not is_busy(error):
                raise
            self._give_back()
            return False
        return True

    def _give_back(self) -> None:
        db, self._db = self._db, None
        if db:
            try:
                self.sql.close()
            finally:
                self._pool.give_back(db)
