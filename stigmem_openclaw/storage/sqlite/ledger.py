"""A host's short notes about runs and sessions, in a file of their own that all its workers see."""

import hashlib
import json
import sqlite3
import threading
import time
from pathlib import Path
from typing import Any

from .connections import is_busy, lock_attempts

_KEEP_SECONDS = 90 * 24 * 3600
_BUSY_SECONDS = 5


class Ledger:
    """Keys are stored hashed, so the file names no session."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        _enter_wal_mode(self._db)
        self._db.executescript(
            "PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS notes (key BLOB PRIMARY KEY, value, at) WITHOUT ROWID"
        )
        self._db.execute("DELETE FROM notes WHERE at < ?", (time.time() - _KEEP_SECONDS,))

    @classmethod
    def or_in_memory(cls, path: Path) -> "Ledger":
        """Open notes that can be done without, as they must be in a home that is read-only."""
        try:
            return cls(path)
        except (OSError, sqlite3.Error):
            return cls(Path(":memory:"))

    def get(self, *key: str) -> Any:
        with self._lock:
            row = self._db.execute("SELECT value FROM notes WHERE key = ?", [_hash(key)]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, *key: str, value: object) -> None:
        self._write(key, value, value)

    def put_or_dispute(self, *key: str, value: object, disputed: object) -> None:
        """Store `value`, or `disputed` if the key already holds something else."""
        self._write(key, value, disputed)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _write(self, key: tuple[str, ...], value: object, otherwise: object) -> None:
        with self._lock:
            self._db.execute(
                "INSERT INTO notes VALUES (?1, ?2, ?4) ON CONFLICT DO UPDATE"
                " SET value = iif(value = ?2, ?2, ?3), at = ?4",
                (_hash(key), json.dumps(value), json.dumps(otherwise), time.time()),
            )


def _enter_wal_mode(db: sqlite3.Connection) -> None:
    """SQLite does not wait for other processes here, as it does for ordinary statements."""
    for _ in lock_attempts(_BUSY_SECONDS):
        try:
            db.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
    db.execute("PRAGMA journal_mode=WAL")


def _hash(key: tuple[str, ...]) -> bytes:
    return hashlib.sha256(json.dumps(key).encode()).digest()[:16]
