"""The embedded database: where it is, when it is migrated, and scrubbing its log."""

import os
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ... import clock, files
from ...errors import OpenClawConfigError, OpenClawStoreError
from ..dialect import BRIEF_WAIT, LONGEST_PAUSE
from ..tables import FORMAT
from .connections import WAIT_SECONDS, Busy, Pool, lock_attempts, pool_of
from .locking import FileTransaction
from .log_marks import latest_mark, log_of
from .schema import Unusable, format_of
from .statements import SqliteSql

_SCRUB_SECONDS = 0.15
_LOOK_SECONDS = 0.04
_MIGRATION_SECONDS = 3_600
_SIDE_FILES = ("", "-wal", "-shm", "-lock", "-dkg-lock", "-ingest-lock")

FAILURES = (Busy, Unusable, sqlite3.Error, OSError)
# The files that this process is migrating, or waiting for another to migrate.
MIGRATING: set[Path] = set()


def default_path() -> Path:
    """Return the file in the user's data folder."""
    import platformdirs

    return platformdirs.user_data_path("stigmem-openclaw", appauthor=False) / "memory.db"


def path_of(url: str) -> str:
    """Return the path in a `sqlite:` URL; empty if it has none.

    After `sqlite:///`, a bare file name and anything that starts with `.` or `~` is relative.
    """
    path = url.strip()[len("sqlite:") :].removeprefix("//")
    rest = path.removeprefix("/")
    return rest if rest.startswith((".", "~", "/")) or "/" not in rest or ":" in rest[:2] else path


class SqliteDatabase:
    """A `Dialect` on one file, which is opened, created or migrated when it is first needed."""

    holds_facts = True

    def __init__(self, path: files.AnyPath) -> None:
        if str(path) == ":memory:":
            raise OpenClawConfigError("the database cannot be :memory:; name a temporary file")
        self.path = files.expanded(path).absolute()
        self.location = str(self.path)
        self._real = Path(os.path.realpath(self.path))
        self._has_link = self._real != self.path
        self._used = _Used()
        weakref.finalize(self, self._used.leave)
        self._closed = False

    @contextmanager
    def transaction(self, lock: str | None, *, waits: bool = True) -> Iterator[SqliteSql]:
        """Any `lock` locks the whole file."""
        with self._begun(
            writes=lock is not None, seconds=WAIT_SECONDS if waits else BRIEF_WAIT
        ) as begun:
            sql = begun.sql
            yield sql
            is_overdue = begun.writes and not sql.erases and _owed_scrubs(sql.db)
            begun.commit()
        if is_overdue:
            self.scrub(0)

    def glance(self) -> AbstractContextManager[SqliteSql]:
        """A snapshot costs nothing here."""
        return self.transaction(None)

    def now(self) -> datetime:
        return clock.now()

    @contextmanager
    def watch(self, topic: str) -> Iterator[Callable[[float], None]]:
        """Any commit counts as news, and is known by the mark that it leaves.

        Each look follows a sleep, or other writers would keep a waiting worker busy. The mark is
        read only if the log was written lately, which is much cheaper to find out. A commit shows
        a little after that write, once it is synced.
        """
        seen, log, written, stirred = None, log_of(self.real_path()), 0, time.monotonic()

        def may_have_changed() -> bool:
            nonlocal written, stirred
            with suppress(OSError):
                if written != (written := log.stat().st_mtime_ns):
                    stirred = time.monotonic()
            return time.monotonic() < stirred + LONGEST_PAUSE

        def pause(seconds: float) -> None:
            nonlocal seen
            before, end = seen, time.monotonic() + min(seconds, LONGEST_PAUSE)
            if before is None:
                seen = self._latest_mark()
            while seen == before and (left := end - time.monotonic()) > 0:
                time.sleep(min(left, _LOOK_SECONDS))
                if may_have_changed():
                    seen = self._latest_mark()

        yield pause

    def scrub(self, seconds: float = _SCRUB_SECONDS) -> list[str]:
        """Empty the log, which has earlier versions of pages. A reader elsewhere can prevent it."""
        # The erasure itself is committed, so no failure here may look as if it were not.
        for _ in lock_attempts(seconds):
            with suppress(OpenClawStoreError):
                if self._empty_log():
                    return []
        return [
            f"the files of {self.path}, until the next write after another process ends its read"
        ]

    def try_lock(self, name: str) -> AbstractContextManager[bool]:
        return files.try_lock(Path(f"{self.real_path()}-{name}-lock"))

    def size(self) -> int:
        with self.transaction(None) as sql:
            pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(sql.run(pages).fetchall()[0][0])

    def describe(self, agent: str) -> dict[str, Any]:
        with self.transaction(None):
            permissions = ["read", "write"] if os.access(self.path, os.W_OK) else ["read"]
        return {
            "kind": "embedded",
            "location": self.location,
            "identity": agent,
            "permissions": permissions,
        }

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

    def failure(self, cause: object) -> OpenClawStoreError:
        return OpenClawStoreError(
            f"cannot use the database {self.path}: {cause}", is_passing=isinstance(cause, Busy)
        )

    def begun_in_any_format(
        self, *, writes: bool, seconds: float
    ) -> AbstractContextManager[FileTransaction]:
        """Begin a transaction without migrating the file, waiting up to `seconds` for others."""
        return self._begun(writes=writes, seconds=seconds, migrates=False)

    @contextmanager
    def _begun(
        self, *, writes: bool, seconds: float, migrates: bool = True
    ) -> Iterator[FileTransaction]:
        """The format is checked each time, since a restore can change it."""
        begun = FileTransaction(self.pool(), self._used, writes=writes)
        try:
            begun.begin(seconds)
            while migrates and begun.format != FORMAT:
                begun.end()
                self._migrate()
                begun.begin(seconds)
            yield begun
        except FAILURES as error:
            raise self.failure(error) from error
        finally:
            try:
                begun.end()
            except BaseException:
                begun.end()  # Ctrl-C landed in the first call.
                raise

    def _latest_mark(self) -> bytes:
        """Empty if the file cannot be read, which the caller's own next read will report."""
        with suppress(OpenClawStoreError), self._begun(writes=False, seconds=0) as begun:
            return latest_mark(begun.sql.db)
        return b""

    def _migrate(self) -> None:
        """One transaction, so an interrupted migration leaves the old format as it was."""
        from .migrations import migrate

        MIGRATING.add(self.path)
        with self.begun_in_any_format(writes=True, seconds=_MIGRATION_SECONDS) as begun:
            old = format_of(begun.sql.db)
            if old != FORMAT:
                migrate(begun.sql, old)
                # Until the file itself has a mark, the log would fit any other unmarked file.
                begun.sql.owe_scrub()
                begun.commit()
        MIGRATING.discard(self.path)
        self.scrub()

    def _empty_log(self) -> bool:
        with self._begun(writes=False, seconds=0) as begun:
            db = begun.sql.db
            tokens = _owed_scrubs(db)
            db.rollback()
            if tokens and db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return False
        if tokens:
            # If another writer is in the way, it will find the note and scrub once more.
            with suppress(OpenClawStoreError), self._begun(writes=True, seconds=0) as begun:
                begun.sql.db.executemany("DELETE FROM owed_scrubs WHERE token = ?", tokens)
                begun.commit()
        return True


class _Used:
    """Stands for one `SqliteDatabase` in the pools that it has used, and keeps those alive."""

    def __init__(self) -> None:
        self.pools: dict[Path, Pool] = {}

    def leave(self) -> None:
        for path in list(self.pools):
            pool_of(path).leave(self)


def _owed_scrubs(db: sqlite3.Connection) -> list[tuple[int]]:
    return db.execute("SELECT token FROM owed_scrubs").fetchall()
