"""Waiting for one transaction's locks, and ending it.

SQLite's own waiting is off, since Ctrl-C cannot end it. A waiting writer holds no connection, so
it keeps no reader, checkpoint or fork waiting in turn.

Ctrl-C can also land between any two lines here. So what a transaction holds is recorded only in its
pool, by the step that takes it, and `end` can always be called, and called again.
"""

import sqlite3
import threading
import time

from .connections import Busy, Pool, is_busy, lock_attempts
from .log_marks import mark_commit
from .schema import format_of
from .statements import SqliteSql

# A waiting writer is woken by the one before it, and looks this often in case that was interrupted.
_LOOK_SECONDS = 0.1


class FileTransaction:
    """One transaction on a file. Once it has begun, it has `sql` and the file's `format`."""

    sql: SqliteSql
    format: int

    def __init__(self, pool: Pool, user: object, *, writes: bool) -> None:
        self.writes = writes
        self.thread = threading.get_ident()
        self.woken: threading.Event | None = None
        self._pool, self._user = pool, user
        self._changes_before = 0

    def begin(self, seconds: float) -> None:
        """Raise `Busy` if others are still in the way after this long."""
        deadline = time.monotonic() + seconds
        if not self.writes or self._await_turn(deadline):
            for _ in lock_attempts(deadline - time.monotonic()):
                if self._try_to_begin():
                    return
        raise Busy(f"it is locked, and was not released within {seconds:g} seconds")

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
        self._give_back()
        queue = self._pool.writers
        if self in queue:
            queue.remove(self)
            for following in queue[:1]:
                if following.woken:
                    following.woken.set()

    def _await_turn(self, deadline: float) -> bool:
        """Queue behind this process's other writers."""
        queue = self._pool.writers
        queue.append(self)
        if queue[0] is self:
            return True
        if any(other.thread == self.thread and other is not self for other in queue[:]):
            raise Busy("a signal handler cannot write while the code it interrupted is writing")
        self.woken = threading.Event()
        while queue[0] is not self and time.monotonic() < deadline:
            self.woken.wait(_LOOK_SECONDS)
        return queue[0] is self

    def _try_to_begin(self) -> bool:
        try:
            db = self._pool.borrow(self, self._user, format_of)
            self.sql, self._changes_before = SqliteSql(db), db.total_changes
            db.execute("BEGIN IMMEDIATE" if self.writes else "BEGIN")
            # For a reader, this is what takes the snapshot, which can be refused too.
            self.format = db.execute("PRAGMA user_version").fetchone()[0]
            if self.writes and self._pool.is_replaced():
                raise Busy
        except (Busy, sqlite3.OperationalError) as error:
            if not is_busy(error):
                raise
            self._give_back()
            return False
        return True

    def _give_back(self) -> None:
        if hasattr(self, "sql"):
            self.sql.close()
        self._pool.give_back(self)
