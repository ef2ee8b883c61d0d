"""Transactions on the embedded database: waiting for a turn, committing, and scrubbing the log."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from ... import files, variables
from ...errors import OpenClawConfigError, OpenClawStoreError
from . import connections
from .connections import Busy, Pool, is_busy, pool_of, turns
from .log_marks import mark_commit
from .schema import APPLICATION_ID, FORMAT
from .statements import SqliteSql

_SCRUB_SECONDS = 0.15
_MIGRATION_SECONDS = 3_600
_SIDE_FILES = ("", "-wal", "-shm", "-lock", "-dkg-lock")


def default_path() -> Path:
    """Return the file that STIGMEM_OPENCLAW_DB names, or else the one in the user's data folder."""
    if chosen := variables.DATABASE.read():
        return Path(chosen)
    import platformdirs

    return platformdirs.user_data_path("stigmem-openclaw", appauthor=False) / "memory.db"


def path_of(url: str) -> str:
    """Return the path in a `sqlite:` URL; empty if it has none.

    After `sqlite:///`, a bare file name and anything that starts with `.` or `~` is relative.
    """
    path = url.strip()[len("sqlite:") :].removeprefix("//")
    rest = path.removeprefix("/")
    return rest if rest.startswith((".", "~", "/")) or "/" not in rest or ":" in rest[:2] else path


class Unusable(Exception):
    """The file is sound, and not for this release to read or change."""


def format_of(db: sqlite3.Connection) -> int:
    """Return a database's format, 0 for an empty one. Raises `Unusable` if it is not ours."""
    version, owner, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise Unusable("it belongs to another program")
    if version > FORMAT:
        raise Unusable(
            f"it has format {version}, from a newer version; this one reads up to {FORMAT}"
        )
    return int(version)


class SqliteDatabase:
    """A `Dialect` on one file, which is opened, created or migrated when it is first needed."""

    def __init__(self, path: files.AnyPath) -> None:
        if str(path) == ":memory:":
            raise OpenClawConfigError("the database cannot be :memory:; name a temporary file")
        self.path = files.expanded(path).absolute()
        self._real = Path(os.path.realpath(self.path))
        self._has_link = self._real != self.path
        self._used = _Used()
        weakref.finalize(self, self._used.leave)
        self._closed = False

    @contextmanager
    def transaction(self, lock: str | None) -> Iterator[SqliteSql]:
        """Any `lock` locks the whole file."""
        with self.failing_clearly():
            if lock is None:
                with self._begun("BEGIN", connections.WAIT_SECONDS) as (_, sql):
                    yield sql
                return
            with self._begun("BEGIN IMMEDIATE", connections.WAIT_SECONDS) as (pool, sql):
                changes = sql.db.total_changes
                yield sql
                is_overdue = not sql.erases and bool(_owed_scrubs(sql.db))
                if sql.db.total_changes != changes:
                    _commit(pool, sql)
        if is_overdue:
            self.scrub(0)

    def scrub(self, seconds: float = _SCRUB_SECONDS) -> list[str]:
        """Empty the log, which has earlier versions of pages. A reader elsewhere can prevent it."""
        # The erasure itself is committed, so no failure here may look as if it were not.
        with suppress(OpenClawStoreError), self.failing_clearly():
            for _ in turns(seconds):
                with suppress(Busy):
                    if self._empty_log():
                        return []
        return [
            f"the files of {self.path}, until the next write after another process ends its read"
        ]

    def try_lock(self, name: str) -> AbstractContextManager[bool]:
        return files.try_lock(Path(f"{self.real_path()}-{name}-lock"))

    def describe(self) -> dict[str, Any]:
        with self.transaction(None):
            permissions = ["read", "write"] if os.access(self.path, os.W_OK) else ["read"]
        return {"kind": "embedded", "location": str(self.path), "permissions": permissions}

    def close(self) -> None:
        self._closed = True
        self._used.leave()

    def real_path(self) -> Path:
        """Return the file itself. A link can be pointed elsewhere, or replaced, at any time."""
        return Path(os.path.realpath(self.path)) if self._has_link else self._real

    def owns(self, path: Path) -> bool:
        """Whether a real path is the database, or one of the files that go with it."""
        return str(path) in (f"{self.real_path()}{suffix}" for suffix in _SIDE_FILES)

    def pool(self) -> Pool:
        if self._closed:
            raise OpenClawStoreError("the adapter is closed")
        real = self.real_path()
        pool = self._used.pools[real] = pool_of(real)
        return pool

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        """Turn every failure of SQLite or the file system into an error that names the file."""
        try:
            yield
        except (Busy, Unusable, sqlite3.Error, OSError) as error:
            raise OpenClawStoreError(f"cannot use the database {self.path}: {error}") from error

    @contextmanager
    def locked(self, begin: str, seconds: float) -> Iterator[tuple[Pool, sqlite3.Connection]]:
        """Begin a transaction on the file in whatever format it has, waiting up to `seconds`."""
        deadline, pool = time.monotonic() + seconds, self.pool()
        with _in_turn(pool, seconds) if begin != "BEGIN" else nullcontext():
            for _ in turns(deadline - time.monotonic()):
                if db := self._try_to_begin(pool, begin):
                    break
            else:
                raise Busy(f"it is locked, and was not released within {seconds:g} seconds")
            try:
                yield pool, db
            finally:
                pool.give_back(db)

    @contextmanager
    def _begun(self, begin: str, seconds: float) -> Iterator[tuple[Pool, SqliteSql]]:
        """As `locked`, on the current format. A restore can change the format at any time."""
        while True:
            with self.locked(begin, seconds) as (pool, db):
                if db.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
                    sql = SqliteSql(db)
                    try:
                        yield pool, sql
                    finally:
                        sql.close()
                    return
            self._migrate()

    def _try_to_begin(self, pool: Pool, begin: str) -> sqlite3.Connection | None:
        db = None
        try:
            db = pool.borrow(self._used, format_of)
            db.execute(begin)
            if begin == "BEGIN":
                db.execute("PRAGMA schema_version")  # Takes the snapshot, which can be refused.
            elif pool.is_replaced():
                raise Busy
        except BaseException as error:
            if db:
                pool.give_back(db)
            if not is_busy(error):
                raise
            return None
        return db

    def _migrate(self) -> None:
        """One transaction, so an interrupted migration leaves the old format as it was."""
        from .migrations import migrate

        with self.locked("BEGIN IMMEDIATE", _MIGRATION_SECONDS) as (pool, db):
            old = format_of(db)
            if old == FORMAT:
                return
            sql = SqliteSql(db)
            migrate(sql, old)
            # Until the file itself has a mark, the log would fit any other unmarked file.
            sql.owe_scrub()
            _commit(pool, sql)
        self.scrub()

    def _empty_log(self) -> bool:
        with self._begun("BEGIN", 0) as (_, sql):
            tokens = _owed_scrubs(sql.db)
            sql.db.rollback()
            if tokens and sql.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return False
        if tokens:
            # If another writer is in the way, it will find the note and scrub once more.
            with suppress(Busy), self._begun("BEGIN IMMEDIATE", 0) as (pool, sql):
                sql.db.executemany("DELETE FROM owed_scrubs WHERE token = ?", tokens)
                _commit(pool, sql)
        return True


class _Used:
    """The files that one `SqliteDatabase` has used. It is that object's name in their pools."""

    def __init__(self) -> None:
        self.pools: dict[Path, Pool] = {}

    def leave(self) -> None:
        for path in list(self.pools):
            pool_of(path).leave(self)


@contextmanager
def _in_turn(pool: Pool, seconds: float) -> Iterator[None]:
    """Wait for this process's other writers."""
    me = threading.get_ident()
    if pool.writer == me:
        raise Busy("a signal handler cannot write while the code that it interrupted is writing")
    if not pool.writing.acquire(timeout=seconds):
        raise Busy(f"it is locked, and was not released within {seconds:g} seconds")
    try:
        pool.writer = me
        yield
    finally:
        pool.writer = None
        pool.writing.release()


def _commit(pool: Pool, sql: SqliteSql) -> None:
    sql.close()
    mark_commit(sql.db)
    sql.db.commit()
    if pool.is_replaced():
        raise OSError("it was deleted or replaced during this write, which is not stored")


def _owed_scrubs(db: sqlite3.Connection) -> list[tuple[int]]:
    return db.execute("SELECT token FROM owed_scrubs").fetchall()
