"""The turn tables. A turn's `place` is its conversation's number followed by its position."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from ..text.cues import cues_of
from .model import Turn
from .turn_marks import marks_of
from .words import WordIndex

WORDS = WordIndex("turn_words")
POSITION_BITS = 28
POSITIONS = 1 << POSITION_BITS
_SELECT = f"""
    SELECT place, id, space, name, speaker, at, shared_as, text, data
    FROM turns CROSS JOIN conversations ON number = place >> {POSITION_BITS}"""


def get(db: sqlite3.Connection, space: str, id_: str) -> Turn | None:
    row = db.execute(f"{_SELECT} WHERE id = ? AND space = ?", (id_, space)).fetchone()
    return _turn(row) if row else None


def at_place(db: sqlite3.Connection, place: int, score: float) -> Turn:
    return _turn(db.execute(f"{_SELECT} WHERE place = ?", (place,)).fetchone(), score)


def places(db: sqlite3.Connection, space: str, conversation: str) -> tuple[int, int]:
    """Return the first and last place that the conversation can use; an empty range if none."""
    row = db.execute(
        "SELECT number FROM conversations WHERE space = ? AND name = ?", (space, conversation)
    ).fetchone()
    return (row[0] * POSITIONS, (row[0] + 1) * POSITIONS - 1) if row else (0, -1)


def history(db: sqlite3.Connection, space: str, conversation: str, limit: int = -1) -> list[Turn]:
    rows = db.execute(
        f"{_SELECT} WHERE place BETWEEN ? AND ? ORDER BY place DESC LIMIT ?",
        (*places(db, space, conversation), limit),
    ).fetchall()
    return [_turn(row) for row in reversed(rows)]


def stream(db: sqlite3.Connection) -> Iterator[Turn]:
    """Yield the turns of every space, each conversation in order."""
    return map(_turn, db.execute(f"{_SELECT} ORDER BY place"))


def free_position(db: sqlite3.Connection, space: str, conversation: str, wanted: int = -1) -> int:
    """Return `wanted` if no turn has that position, and otherwise the one after the last."""
    first, last = places(db, space, conversation)
    taken = "SELECT place FROM turns WHERE place BETWEEN ? AND ? ORDER BY place DESC LIMIT 1"
    usable = 0 <= wanted < POSITIONS // 2
    if usable and not db.execute(taken, (first + wanted, first + wanted)).fetchone():
        return wanted
    row = db.execute(taken, (first, last)).fetchone()
    return int(row[0]) - first + 1 if row else 0


def insert(db: sqlite3.Connection, turn: Turn) -> None:
    db.execute(
        "INSERT OR IGNORE INTO conversations (space, name) VALUES (?, ?)",
        (turn.space, turn.session_id),
    )
    place = _place(db, turn)
    data = None if turn.data is None else json.dumps(turn.data, ensure_ascii=False)
    labels = (turn.id, turn.speaker, turn.at.isoformat(), turn.shared_as, cues_of(turn.text))
    db.execute(
        "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (place, *labels, turn.text, data)
    )
    WORDS.add(db, turn.space, place, turn.text, marks_of(turn))


def update(db: sqlite3.Connection, turn: Turn) -> None:
    db.execute("UPDATE turns SET shared_as = ? WHERE id = ?", (turn.shared_as, turn.id))


def delete(db: sqlite3.Connection, turn: Turn) -> None:
    first, last = places(db, turn.space, turn.session_id)
    WORDS.remove(db, turn.space, first + turn.position)
    db.execute("DELETE FROM turns WHERE id = ?", (turn.id,))
    db.execute(
        "DELETE FROM conversations WHERE number = ?"
        " AND NOT EXISTS (SELECT 1 FROM turns WHERE place BETWEEN ? AND ?)",
        (first // POSITIONS, first, last),
    )


def _place(db: sqlite3.Connection, turn: Turn) -> int:
    return places(db, turn.space, turn.session_id)[0] + turn.position


def _turn(row: Sequence[Any], score: float | None = None) -> Turn:
    place, id_, space, conversation, speaker, at, shared_as, text, data = row
    return Turn(
        id=id_,
        session_id=conversation,
        position=place % POSITIONS,
        speaker=speaker,
        text=text,
        at=datetime.fromisoformat(at),
        space=space,
        data=None if data is None else json.loads(data),
        shared_as=shared_as,
        score=score,
    )
