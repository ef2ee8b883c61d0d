"""Copying the whole database out to a file and back in, while other processes use it."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO

from ...errors import OpenClawInputError
from ...files import AnyPath, Replacement, expanded
from .connections import WAIT_SECONDS, Busy, lock_attempts
from .database import SqliteDatabase
from .log_marks import fresh_marks, log_of, open_without_log, remove_log
from .schema import APPLICATION_ID, Unusable, format_of

# Ctrl-C is noticed between steps.
_PAGES_IN_A_STEP = 2_000


def backup(database: SqliteDatabase, target: AnyPath) -> None:
    """Write the database as it is at one moment. Only an earlier backup is overwritten."""
    path = _other_file(database, target)
    if path.exists() and not (path.is_file() and _is_ours_or_empty(path)):
        raise OpenClawInputError(f"{path} exists and is not a backup; choose another file")
    if log_of(path).exists():
        raise OpenClawInputError(f"{path} is a database that is in use; choose another file")
    with database.failing_clearly(), Replacement(path) as new:
        with database.transaction(None) as sql:
            _copy(sql.db, new.file, path.parent)
        new.commit()


def restore(database: SqliteDatabase, source: AnyPath) -> None:
    """Put a checked copy of a backup in the database's place, even that of a corrupt one.

    Other processes notice the new file before their next transaction.
    """
    path, pool = _other_file(database, source), database.pool()
    with ExitStack() as stack:
        checked = stack.enter_context(closing(_open_backup(path)))
        stack.enter_context(database.failing_clearly())
        pool.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        new = stack.enter_context(Replacement(pool.path))
        _copy(checked, new.file, pool.path.parent)
        new.sync()
        # A write under way finishes first, so that it does not fail. A corrupt file has none.
        with suppress(sqlite3.DatabaseError):
            stack.enter_context(database.begin_in_any_format(writes=True, seconds=WAIT_SECONDS))
        for _ in lock_attempts(WAIT_SECONDS):
            with suppress(Busy), pool.undisturbed():
                new.commit()
                remove_log(pool.path)
                break
        else:
            raise Busy("another process keeps opening or closing it")
    with database.transaction(None):
        pass  # Migrates an older backup now, and not in some agent's turn.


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
    """SQLite copies only to a file with a name, which loses that before it holds anything."""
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
