"""One lazily opened connection that threads share and that other processes may write beside."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from .. import files, variables
from ..errors import OpenClawConfigError, OpenClawStoreError
from .schema import APPLICATION_ID, FORMAT, MIGRATIONS

_BUSY_SECONDS = 60


def default_path() -> Path:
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


class Database:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if str(path) == ":memory:":
            raise OpenClawConfigError("the database cannot be :memory:; name a temporary file")
        self.path = files.expanded(path).absolute()
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._pid = os.getpid()
        self._closed = False

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """A consistent snapshot."""
        return self._use("BEGIN")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """A transaction, durable on exit. Nested in another, it is part of the outer one."""
        return self._use("BEGIN IMMEDIATE")

    def purge_log(self) -> None:
        """Empty the write-ahead log, where earlier versions of pages linger."""
        with self._use(None) as db:
            deadline = time.monotonic() + _BUSY_SECONDS
            while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise OpenClawStoreError(
                        f"another process keeps {self.path} open in a transaction, so erased "
                        "text may remain in its write-ahead log until that process lets go"
                    )
                time.sleep(0.02)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection:
                self._connection.close()

    @contextmanager
    def _use(self, begin: str | None) -> Iterator[sqlite3.Connection]:
        if self._pid != os.getpid():
            # Neither a lock nor a connection survives a fork. Closing the inherited connection
            # could disturb the parent's log, so it is kept and never used.
            self._inherited = self._connection
            self._lock, self._connection, self._pid = threading.RLock(), None, os.getpid()
        with self._lock:
            if self._closed:
                raise OpenClawStoreError("the adapter is closed")
            try:
                db = self._connection = self._connection or self._open()
                if db.in_transaction or not begin:
                    yield db
                else:
                    db.execute(begin)
                    with db:
                        yield db
            except sqlite3.Error as error:
                raise self._failure(error) from error

    def _failure(self, cause: object) -> OpenClawStoreError:
        return OpenClawStoreError(f"cannot use the database {self.path}: {cause}")

    def _open(self) -> sqlite3.Connection:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing any descriptor of a file drops this process's SQLite locks on it,
            # so an existing file is never opened here.
            if not self.path.exists():
                self.path.touch(mode=0o600)
        except OSError as error:
            raise self._failure(error) from error
        db = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            db.executescript(
                "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA foreign_keys=ON"
            )
            if self._format(db) < FORMAT:
                self._migrate(db)
        except BaseException:
            db.close()
            raise
        return db

    def _format(self, db: sqlite3.Connection) -> int:
        version, owner, tables = db.execute(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > FORMAT:
            raise self._failure(
                f"it has format {version}, from a newer version; this one reads up to {FORMAT}"
            )
        if tables and owner != APPLICATION_ID:
            raise self._failure("it belongs to another program")
        return int(version)

    def _migrate(self, db: sqlite3.Connection) -> None:
        self.path.chmod(0o600)
        enter_wal_mode(db)
        db.execute("BEGIN IMMEDIATE")
        with db:
            for script in MIGRATIONS[self._format(db) :]:
                for statement in script.split(";"):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id={APPLICATION_ID}")
            db.execute(f"PRAGMA user_version={FORMAT}")


def enter_wal_mode(db: sqlite3.Connection) -> None:
    """SQLite does not wait for other processes here, as it does for ordinary statements."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
