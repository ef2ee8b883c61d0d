"""The file's own tables, and its format.

SQLite leaves stale copies of rows in a page's unused gap when it rebalances a table or an index,
and `secure_delete` never reaches those. So users' text is only in `texts`, whose rows never move.
A HANDLE column holds a handle into it, and indexes hold digests.
"""

import sqlite3

from .. import tables
from ..tables import FORMAT

APPLICATION_ID = 0x53744F43

_OWN = """
CREATE TABLE log_mark (label TEXT NOT NULL, previous BLOB NOT NULL, latest BLOB NOT NULL);
CREATE TABLE owed_scrubs (token INTEGER PRIMARY KEY);
CREATE TABLE texts (slot INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE free_slots (room INTEGER, slot INTEGER, PRIMARY KEY (room, slot)) WITHOUT ROWID;
"""


class Unusable(Exception):
    """The file is sound, and not for this release to read or change."""


def definitions() -> list[str]:
    """Return the statements that make every table."""
    every = tables.statements(
        _OWN, tables.SEGMENTS, tables.FACTS, tables.ITEMS, tables.PRIVATE, tables.VECTORS
    )
    return [s.replace("SERIAL", "INTEGER PRIMARY KEY").replace("HANDLE", "INTEGER") for s in every]


def format_of(db: sqlite3.Connection) -> int:
    """Return a database's format, 0 for an empty one. Raises `Unusable` if it is not ours."""
    version, owner, defined = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if defined and owner != APPLICATION_ID:
        raise Unusable("it belongs to another program")
    if version > FORMAT:
        raise Unusable(
            f"it has format {version}, from a newer version; this one reads up to {FORMAT}"
        )
    return int(version)
