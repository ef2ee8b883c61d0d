"""When each note was last seen, kept as a digest of its words."""

import re
import sqlite3
from collections.abc import Iterable
from datetime import datetime, timedelta

from .. import clock
from ..facts.model import digest
from ..text.extraction import Note


def sight(db: sqlite3.Connection, space: str, note: Note, now: datetime, minutes: float) -> bool:
    """Record the note and return True, unless it was recorded in the last `minutes`."""
    since = now - timedelta(minutes=minutes)
    return bool(
        db.execute(
            "INSERT INTO note_sightings VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET at = ?3 WHERE at <= ?4",
            (space, _digest(note), clock.stamp(now), clock.stamp(since)),
        ).rowcount
    )


def unsight(db: sqlite3.Connection, space: str, notes: Iterable[Note]) -> None:
    rows = [(space, _digest(note)) for note in notes]
    db.executemany("DELETE FROM note_sightings WHERE space = ? AND digest = ?", rows)


def _digest(note: Note) -> str:
    return digest(re.findall(r"\w+", note.text.casefold()))[:32]
