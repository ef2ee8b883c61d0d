"""Telling whether the write-ahead log beside a database file belongs to it.

SQLite applies any log that it finds there, so a backup that is copied over the file while a log
exists gets corrupted. To prevent that, each commit puts a new random mark in one row, beside the
mark before it. The file itself has the mark of its last checkpoint. A log that has marks, none of
which is the file's, was written for some other file.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

_LABEL = "stigmem-openclaw"
_MARK_BYTES = 16
# The mark of a file that is empty, or in a format from before there were marks.
_UNMARKED = bytes(_MARK_BYTES)
_FIRST_MARKED_FORMAT = 2

# From SQLite's file format: how a table's leaf page begins if it has one row, and how the row of
# `log_mark` does: its size, its rowid, its header's size, and the types of a text and two blobs of
# 16 bytes each. The row lies at the end of the page.
_ONE_ROW = b"\x0d\0\0\0\x01"
_ROW_START = bytes([52, 1, 4, 45, 44, 44]) + _LABEL.encode()
_LOG_HEADER, _FRAME_HEADER = 32, 24


def log_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def remove_log(path: Path) -> None:
    """Delete a database's log and the log's index. Processes that have them open keep theirs."""
    for suffix in ("-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def start_marks(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO log_mark VALUES (?, ?, ?)", (_LABEL, _UNMARKED, _UNMARKED))


def mark_commit(db: sqlite3.Connection) -> None:
    db.execute(f"UPDATE log_mark SET previous = latest, latest = randomblob({_MARK_BYTES})")


def latest_mark(db: sqlite3.Connection) -> bytes:
    return bytes(db.execute("SELECT latest FROM log_mark").fetchone()[0])


def fresh_marks(db: sqlite3.Connection) -> tuple[int, bytes] | None:
    """Return an offset in a copy of the database, and bytes for it that make any log foreign."""
    found = db.execute(
        "SELECT rootpage * page_size FROM sqlite_master, pragma_page_size WHERE name = 'log_mark'"
    ).fetchone()
    return (found[0] - 2 * _MARK_BYTES, os.urandom(2 * _MARK_BYTES)) if found else None


def open_without_log(path: Path) -> sqlite3.Connection:
    """Read a database as if it had no log.

    Python's `open` will not do: closing any descriptor of a file drops the process's locks on it.
    """
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)


def has_foreign_log(path: Path) -> bool:
    """True only on proof, since a log that does belong to the file holds confirmed writes."""
    if not log_of(path).exists():
        return Path(f"{path}-shm").exists()  # An index that has lost its log fits no new one.
    if not path.exists() or not path.stat().st_size:
        return True
    header = _log_header(path)
    mark, is_marked = _mark_in_file(path), False
    for marks in _marks_in_log(path, header) if mark else ():
        if mark in marks:
            return False
        is_marked = True
    # Meanwhile, others may have checkpointed, or begun the log again under a new header. A log that
    # was cut short in that way only seems to lack the file's mark.
    return is_marked and _mark_in_file(path) == mark and _log_header(path) == header


def _log_header(path: Path) -> bytes:
    with suppress(FileNotFoundError), log_of(path).open("rb") as log:
        return log.read(_LOG_HEADER)
    return b""


def _mark_in_file(path: Path) -> bytes | None:
    """Return None if there is no telling, as in the middle of a checkpoint."""
    try:
        with closing(open_without_log(path)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] < _FIRST_MARKED_FORMAT:
                return _UNMARKED
            row = db.execute("SELECT latest FROM log_mark WHERE label = ?", (_LABEL,)).fetchone()
    except sqlite3.DatabaseError:
        return None
    return row[0] if row else None


def _marks_in_log(path: Path, header: bytes) -> Iterator[tuple[bytes, bytes]]:
    frame_bytes, salt = _FRAME_HEADER + int.from_bytes(header[8:12]), header[16:24]
    with suppress(FileNotFoundError), log_of(path).open("rb") as log:
        log.seek(_LOG_HEADER)
        # A frame with another salt is left over from before the log began again.
        while len(frame := log.read(frame_bytes)) == frame_bytes and frame[8:16] == salt:
            if frame.startswith(_ONE_ROW, _FRAME_HEADER):
                row = frame[_FRAME_HEADER + int.from_bytes(frame[29:31]) :]
                if row[: -2 * _MARK_BYTES] == _ROW_START:
                    yield row[-2 * _MARK_BYTES : -_MARK_BYTES], row[-_MARK_BYTES:]
