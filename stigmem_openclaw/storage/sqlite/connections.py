"""This process's connections to its database files, kept right through forks and replaced files.

SQLite tracks its locks for the whole process, by inode. So:

- A child that inherits an open connection believes that it holds locks which it does not, even on
  connections that it opens later. Every connection is therefore closed before a fork.
- All connections to one file have to be dropped together when the file is replaced. Every adapter
  in a process therefore borrows from the same pool.

Before each transaction the pool looks at what is at its path:

    unchanged                     go on
    changed, and the log fits     a checkpoint: drop cached pages
    changed, and it does not      copied over: abandon the connections, and remove the log
    another file, or none         deleted, moved or restored: the same

What cannot be done yet raises `Busy`, to be tried again. Only closing waits, for a second at most.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from ...files import try_lock
from ...forks import PerProcess
from ...retries import Attempt, attempts
from .log_marks import has_foreign_log, remove_log

if TYPE_CHECKING:
    from .locking import FileTransaction

WAIT_SECONDS = 60
_CLOSE_SECONDS = 1
# Without `fullfsync`, a commit on macOS only reaches the drive's cache.
_SETTINGS = (
    "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA checkpoint_fullfsync=ON;"
    "PRAGMA secure_delete=ON"
)


class Busy(Exception):
    """Another thread or process is in the way for now."""


def is_busy(error: BaseException) -> bool:
    """Whether an error only says to try again."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Busy) or code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)


def lock_attempts(seconds: float) -> Iterator[Attempt]:
    """The retry loop, at the pace for a lock that is usually held for about a millisecond."""
    return attempts(seconds, first_pause=0.0002, longest_pause=0.003)


class _Files(NamedTuple):
    """Which files a path leads to, and a stamp that changes whenever the database file does."""

    database: tuple[int, int] | None
    log: int | None
    stamp: tuple[int, int] | None


class Pool:
    """The connections to one file. `writers` take their turns in order, in place of polling."""

    def __init__(self, process: "_Process", path: Path) -> None:
        self.path = path
        self.writers: list[FileTransaction] = []
        self.lent: dict[FileTransaction, sqlite3.Connection] = {}
        self._process = process
        self._names = str(path), f"{path}-wal", f"{path}-shm"
        self._idle: list[sqlite3.Connection] = []
        self._users: set[object] = set()
        # What the open connections have open, or None if there are none.
        self._opened: _Files | None = None

    def borrow(
        self, borrower: "FileTransaction", user: object, vet: Callable[[sqlite3.Connection], object]
    ) -> sqlite3.Connection:
        """Lend a connection to whatever file is at the path now. `vet` can refuse a new one."""
        with self._process.lock:
            if self._process.forks_waiting:
                raise Busy
            self._users.add(user)
            self._follow_changes()
            self.lent[borrower] = self._idle.pop() if self._idle else self._connect(vet)
            return self.lent[borrower]

    def give_back(self, borrower: "FileTransaction") -> None:
        """Take a connection back, if one is lent, and end whatever transaction is open on it."""
        if db := self.lent.get(borrower):
            with suppress(sqlite3.Error):
                db.rollback()
            with self._process.lock:
                self._idle.append(self.lent.pop(borrower))
                self._close_if_unused()

    def leave(self, user: object) -> None:
        """Close the file, unless another adapter still uses it."""
        with self._process.lock:
            self._users.discard(user)
            self._close_if_unused()

    def is_replaced(self) -> bool:
        """Whether the path no longer leads to the files that are open."""
        return self._opened is not None and self._look()[:2] != self._opened[:2]

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Keep other processes from opening or closing the file."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with try_lock(Path(f"{self.path}-lock")) as held:
            if not held:
                raise Busy
            yield

    def close(self) -> None:
        """Close the idle connections. The last to close anywhere empties the log into the file."""
        for _ in lock_attempts(_CLOSE_SECONDS):
            if not self._idle or self._is_moved():
                break
            with suppress(Busy, OSError), self.undisturbed():
                if self._is_overwritten():
                    break
                self._close_idle()
        self.abandon()

    def abandon(self) -> None:
        """Close the idle connections, and leave the file and its log exactly as they are.

        SQLite empties the log into the file, and deletes it, when a process closes its last
        connection. So a read-only connection, which cannot do that, is opened to be the last.
        """
        if self._idle:
            uri = f"{self.path.as_uri()}?mode=ro"
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(uri, timeout=0, uri=True)) as last,
            ):
                with suppress(sqlite3.Error):
                    if not self._is_moved():
                        last.executescript("BEGIN; PRAGMA user_version")
                self._close_idle()
        self._close_idle()

    def _is_moved(self) -> bool:
        return self._opened is None or self._look().database != self._opened.database

    def _close_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if not self.lent:
            self._opened = None

    def _close_if_unused(self) -> None:
        if not self._users and not self.lent:
            self.close()

    def _follow_changes(self) -> None:
        if self._opened is None or (now := self._look()) == self._opened:
            return
        if self.is_replaced() or has_foreign_log(self.path):
            if self.lent:
                raise Busy
            self.close()
            return
        # Mostly a checkpoint. But an older copy can fit the log too, and cached pages would not.
        self._opened = now
        for db in self._idle:
            db.execute("PRAGMA shrink_memory")

    def _is_overwritten(self) -> bool:
        """Whether emptying our log into the file would damage what somebody else has put there."""
        now, opened = self._look(), self._opened
        if opened is None or (now.stamp == opened.stamp and now.log in (opened.log, None)):
            return False
        return now.log != opened.log or has_foreign_log(self.path)

    def _connect(self, vet: Callable[[sqlite3.Connection], object]) -> sqlite3.Connection:
        if self.path in _INHERITED_IN_USE:
            raise OSError("this process was forked in the middle of a transaction on it")
        with self.undisturbed():
            if self.is_replaced():
                raise Busy
            if not self._opened and has_foreign_log(self.path):
                remove_log(self.path)
            # Closing any descriptor of a file drops this process's SQLite locks on it,
            # so an existing file is never opened here.
            if not self.path.exists():
                remove_log(self.path)
                self.path.touch(mode=0o600)
            before = self._look().database
            db = sqlite3.connect(
                self.path, timeout=0, isolation_level=None, check_same_thread=False
            )
            try:
                vet(db)
                if db.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    self.path.chmod(0o600)
                    db.execute("PRAGMA journal_mode=WAL")
                db.executescript(f"{_SETTINGS}; PRAGMA user_version")
            except BaseException:
                db.close()
                raise
            # If the file was swapped just now, the next look will show that.
            self._opened = self._opened or self._look()._replace(database=before)
            return db

    def _look(self) -> _Files:
        file, index = _stat(self._names[0]), _stat(self._names[2])
        # The log comes and goes with its -shm file, whose inode stands for both: on Linux, a stat
        # of the log itself makes the next commit slower.
        has_log = index and os.access(self._names[1], os.F_OK)
        return _Files(
            file and (file.st_dev, file.st_ino),
            index.st_ino if index and has_log else None,
            file and (file.st_size, file.st_mtime_ns),
        )


class _Process:
    """Every pool of one process, and the one lock that guards them all."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.pools: WeakValueDictionary[Path, Pool] = WeakValueDictionary()
        self.forks_waiting = 0

    def before_fork(self) -> None:
        """Wait for other threads' transactions, close everything, and keep it closed."""
        with self.lock:
            self.forks_waiting += 1
            pools = list(self.pools.values())
        me = threading.get_ident()
        try:
            for _ in lock_attempts(WAIT_SECONDS):
                if all(borrower.thread == me for pool in pools for borrower in list(pool.lent)):
                    break
        finally:
            self.lock.acquire()
        for pool in pools:
            pool.close()

    def after_fork(self) -> None:
        self.forks_waiting -= 1
        self.lock.release()

    def let_go(self) -> None:
        """Run in a child. A fork made from C, as uWSGI's is, has not closed anything."""
        for pool in self.pools.values():
            pool.abandon()
            if pool.lent:
                _INHERITED_IN_USE.add(pool.path)


def pool_of(path: Path) -> Pool:
    """Return this process's pool for a file, given by its real path. The caller keeps it alive."""
    process = _PROCESS.get()
    with process.lock:
        pool = process.pools.get(path)
        if pool is None:
            pool = process.pools[path] = Pool(process, path)
        return pool


def _stat(name: str) -> os.stat_result | None:
    try:
        return os.stat(name)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return None


_INHERITED_IN_USE: set[Path] = set()
_PROCESS = PerProcess(_Process, _Process.let_go)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _PROCESS.get().before_fork(),
        after_in_parent=lambda: _PROCESS.get().after_fork(),
    )
