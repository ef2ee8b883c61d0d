"""Copying the whole database out to a file and back in, while other processes use it."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO

from ...errors import OpenClawInputError, OpenClawStoreError
from ...files import AnyPath, Replacement, expanded
from .connections import WAIT_SECONDS, Busy, lock_attempts
from .database import FAILURES, SqliteDatabase
from .log_marks import fresh_marks, log_of, open_without_log, remove_log
from .schema import APPLICATION_ID, Unusable, format_of

# Ctrl-C is noticed between steps.
_PAGES_IN_A_STEP = 2_000


def backup(database: SqliteDatabase, target: AnyPath) -> None:
    """Write the database as it is at one moment. Only an earlier backup is overwritten."""
    path = _other_file(database, target)
    if path.exists() and not (path.is_file() and _is_ours_or_empty(path)):
        raise OpenClawInputError(f"{path} exists and is not a backup; choose another file")
    if path.exists() and (log_of(path).exists() or Path(f"{path}-lock").exists()):
        raise OpenClawInputError(f"{path} is a database that is in use; choose another file")
    if path.exists() and not database.path.exists():
        raise OpenClawInputError(f"there is no database {database.path}, so {path} is kept")
    if not database.path.exists():
        _open_once(database)
    try:
        with Replacement(path) as new:
            # An older format is copied as it is, so that a backup is a way back from an upgrade.
            with database.begun_in_any_format(writes=False, seconds=WAIT_SECONDS) as begun:
                _copy(begun.sql.db, new.file, path.parent)
            new.commit()
    except OSError as error:
        raise OpenClawStoreError(f"cannot write the backup {path}: {error}") from error


def restore(database: SqliteDatabase, source: AnyPath) -> None:
    """Put a checked copy of a backup in the database's place, even that of a corrupt one.

    Other processes notice the new file before their next transaction.
    """
    path, pool = _other_file(database, source), database.pool()
    with closing(_open_backup(path)) as checked:
        try:
            pool.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with Replacement(pool.path) as new:
                _copy(checked, new.file, pool.path.parent)
                new.sync()
                _swap(database, new)
        except FAILURES as error:
            raise database.failure(error) from error
    _open_once(database)


def _open_once(database: SqliteDatabase) -> None:
    """Create the tables, or migrate an older backup's, now and not in some agent's turn."""
    with database.transaction(None):
        pass


def _swap(database: SqliteDatabase, new: Replacement) -> None:
    pool = database.pool()
    with ExitStack() as stack:
        try:
            # A write that is under way finishes first, so that it does not fail.
            stack.enter_context(database.begun_in_any_format(writes=True, seconds=WAIT_SECONDS))
        except OpenClawStoreError as error:
            if not isinstance(error.__cause__, sqlite3.DatabaseError):
                raise  # Otherwise the file is corrupt, and nobody is writing to it.
        for _ in lock_attempts(WAIT_SECONDS):
            with suppress(Busy), pool.undisturbed():
                new.commit()
                remove_log(pool.path)
                return
    raise Busy("another process keeps opening or closing it")


def _other_file(database: SqliteDatabase, given: AnyPath) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise OpenClawInputError(f"the backup must be a path, not {type(given).__name__}")
    path = expanded(given).resolve()
    if database.owns(path):
        raise OpenClawInputError(f"{path} is the database itself; choose another file")
    return path


def _is_ours_or_empty(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(open_without_log(path)) as db:
        owner = db.execute("PRAGMA application_id").fetchone()[0]
        return owner == APPLICATION_ID or not path.stat().st_size
    return False


def _open_backup(path: Path) -> sqlite3.Connection:
    """Return a snapshot of a backup that is ours and undamaged."""
    if not path.is_file():
        raise OpenClawInputError(f"there is no file {path}")
    try:
        with ExitStack() as on_error:
            # A copy of the whole folder can have its newest writes in a log.
            has_log = log_of(path).exists()
            uri = f"{path.as_uri()}?mode=ro"
            db = sqlite3.connect(uri, uri=True) if has_log else open_without_log(path)
            on_error.callback(db.close)
            db.execute("BEGIN")
            if not format_of(db):
                raise Unusable("it is empty")
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise Unusable(f"it is damaged: {verdict}")
            on_error.pop_all()
    except (Unusable, sqlite3.Error) as error:
        advice = "; for an export, use import" if "not a database" in str(error) else ""
        raise OpenClawInputError(f"cannot restore {path}: {error}{advice}") from None
    return db


def _copy(source: sqlite3.Connection, file: IO[bytes], folder: Path) -> None:
    """Copy a database's pages to `file`.

    SQLite can only copy to a path. That scratch file is unlinked while it is still empty, so that
    a killed process leaves no private text behind.
    """
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=".stigmem-")
    with ExitStack() as stack:
        stack.callback(Path(name).unlink, missing_ok=True)
        scratch = stack.enter_context(os.fdopen(descriptor, "r+b"))
        with closing(sqlite3.connect(name)) as copy:
            copy.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
            with suppress(PermissionError):
                Path(name).unlink()
            source.backup(copy, pages=_PAGES_IN_A_STEP, progress=lambda *_: None)
        if patch := fresh_marks(source):
            scratch.seek(patch[0])
            scratch.write(patch[1])
        scratch.seek(0)
        shutil.copyfileobj(scratch, file)
