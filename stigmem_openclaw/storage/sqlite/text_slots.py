"""Users' text, in rows that SQLite never moves, so that wiping one leaves no copy.

A row is only ever appended, or overwritten with as many bytes. Neither makes SQLite rebalance the
table. A wiped row is kept as a free slot for the next text of about its size.

A handle is the slot's number, followed by 32 bits for the length of the text in it.
"""

import sqlite3

_LENGTH_BITS = 32
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1


def text_of(column: str) -> str:
    """Return the SQL for the bytes behind the handle in a column."""
    return (
        f"(SELECT substr(bytes, 1, {column} & {_LENGTH_MASK}) FROM texts"
        f" WHERE slot = {column} >> {_LENGTH_BITS})"
    )


class TextSlots:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def keep(self, data: bytes) -> int:
        """Store bytes, and return their handle."""
        room = _room_for(len(data))
        padded = data.ljust(room, b"\0")
        free = self._db.execute("SELECT slot FROM free_slots WHERE room = ? LIMIT 1", (room,))
        if row := free.fetchone():
            slot = row[0]
            self._db.execute("DELETE FROM free_slots WHERE room = ? AND slot = ?", (room, slot))
            self._db.execute("UPDATE texts SET bytes = ? WHERE slot = ?", (padded, slot))
        else:
            slot = self._db.execute("INSERT INTO texts (bytes) VALUES (?)", (padded,)).lastrowid
        return int(slot << _LENGTH_BITS | len(data))

    def wipe(self, *handles: int | None) -> None:
        """Overwrite texts with zeros, and free their slots."""
        for handle in filter(None, handles):
            slot = _room_for(handle & _LENGTH_MASK), handle >> _LENGTH_BITS
            self._db.execute("UPDATE texts SET bytes = zeroblob(?) WHERE slot = ?", slot)
            self._db.execute("INSERT INTO free_slots VALUES (?, ?)", slot)


def _room_for(length: int) -> int:
    """Round up to one of eight sizes for each doubling. Stored handles depend on this rule."""
    step = max(16, 1 << length.bit_length() >> 4)
    return max(step, -(-length // step) * step)
