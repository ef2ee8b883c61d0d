"""A lock between processes that ends with its holder, however the holder ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import OpenClawStoreError


@contextmanager
def attempt(path: Path, seconds: float) -> Iterator[bool]:
    """Yield whether the lock was won in time. The file is an SQLite database that stays empty."""
    try:
        with closing(sqlite3.connect(path, timeout=seconds, isolation_level=None)) as db:
            yield _take(db)
    except sqlite3.Error as error:
        raise OpenClawStoreError(f"cannot lock {path}: {error}") from error


def _take(db: sqlite3.Connection) -> bool:
    try:
        db.execute("PRAGMA journal_mode=OFF")
        db.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
