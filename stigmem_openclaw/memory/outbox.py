"""Which assets a DKG node holds or is owed. A row has ids and never any of an item's text.

A row's `role` is one of:
    copy     the working copy of an item
    scrap    an asset to discard, after which the row goes too
    stage    an asset that was handed over for sharing; the row outlasts it, as peers may have it
    foreign  another tool's asset, from which the item was pulled

`due` is when the row next needs the node, 0 for at once and NULL for never. `sent` is set before a
write and not after it, so a row without it names an asset that the node cannot have. `revision`
changes with the item, so a sender can tell that what it loaded is stale.

Rows follow their items even in a process that has no node, so that a later one can catch up.
Every function works inside its caller's transaction.
"""

import sqlite3
from collections.abc import Collection
from typing import Any, NamedTuple

from .model import Artifact, Turn
from .turns import POSITION_BITS

_BATCH = 100
_LONGEST_PAUSE = 3_600
_ITEM = "space = ? AND item = ?"
_UNCHANGED = "seq = ? AND revision = ?"
_RENEW = "due = 0, attempts = 0, error = NULL, revision = random()"
_INSERT = "INSERT INTO outbox (space, item, graph, asset, role, sent, due) VALUES (?,?,?,?,?,?,?)"
_REMAINS = dict.fromkeys(
    ("copy", "scrap", "stage"), "DKG asset {0.asset} in {0.graph}, until the outbox drains"
) | {"foreign": "DKG asset {0.asset} in {0.graph}, which another tool wrote"}


class Entry(NamedTuple):
    seq: int
    revision: int
    space: str
    item: str
    graph: str
    asset: str
    role: str
    sent: bool


def may_leave(item: Artifact | Turn) -> bool:
    return isinstance(item, Turn) or item.sensitivity != "confidential"


def add(db: sqlite3.Connection, item: Artifact | Turn, graph: str, asset: str) -> None:
    """Owe the graph a working copy of the item, unless it is owed or has one."""
    known = f"SELECT 1 FROM outbox WHERE {_ITEM} AND graph = ? AND role = 'copy'"
    if may_leave(item) and not db.execute(known, (item.space, item.id, graph)).fetchone():
        db.execute(
            f"{_INSERT} ON CONFLICT DO UPDATE SET role = 'copy', {_RENEW}",
            (item.space, item.id, graph, asset, "copy", False, 0),
        )


def overlooked(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Return the space and id of each item that may leave, and that no graph has or is owed."""
    items = f"""
        SELECT space, id FROM artifacts WHERE sensitivity != 'confidential' UNION ALL
        SELECT space, id FROM turns CROSS JOIN conversations ON number = place >> {POSITION_BITS}"""
    kept = (
        "SELECT 1 FROM outbox WHERE space = i.space AND item = id AND role IN ('copy', 'foreign')"
    )
    rows = db.execute(f"SELECT space, id FROM ({items}) AS i WHERE NOT EXISTS ({kept})")
    return [(space, id_) for space, id_ in rows]


def record(
    db: sqlite3.Connection,
    item: Artifact | Turn,
    graph: str,
    asset: str,
    role: str,
    due: float | None = None,
) -> None:
    """Note an asset that the node may already have."""
    db.execute(
        f"{_INSERT} ON CONFLICT DO UPDATE SET"
        " role = excluded.role, sent = 1, due = excluded.due, revision = random()",
        (item.space, item.id, graph, asset, role, True, due),
    )


def touch(db: sqlite3.Connection, item: Artifact | Turn) -> None:
    """Follow a change to the item."""
    if may_leave(item):
        renew = f"UPDATE outbox SET {_RENEW} WHERE {_ITEM} AND role = 'copy'"
        db.execute(renew, (item.space, item.id))
    else:
        _recall(db, item.space, item.id)


def cancel(db: sqlite3.Connection, space: str, id_: str) -> None:
    db.execute(f"DELETE FROM outbox WHERE {_ITEM} AND NOT sent", (space, id_))


def withdraw(db: sqlite3.Connection, space: str, id_: str) -> None:
    """Follow the item's erasure, and keep no row once its assets are discarded."""
    stages = f"{_ITEM} AND role = 'stage'"
    db.execute(f"DELETE FROM outbox WHERE {stages} AND due IS NULL", (space, id_))
    db.execute(f"UPDATE outbox SET role = 'scrap' WHERE {stages}", (space, id_))
    _recall(db, space, id_)


def _recall(db: sqlite3.Connection, space: str, id_: str) -> None:
    """Cancel what was not sent, and have the rest discarded."""
    cancel(db, space, id_)
    db.execute(
        f"UPDATE outbox SET role = iif(role = 'stage', role, 'scrap'), {_RENEW}"
        f" WHERE {_ITEM} AND role != 'foreign'",
        (space, id_),
    )


def entries(db: sqlite3.Connection, space: str, id_: str) -> list[Entry]:
    return _select(db, _ITEM, space, id_)


def may_be_shared(db: sqlite3.Connection, item: Artifact | Turn) -> bool:
    return any(entry.role == "stage" for entry in entries(db, item.space, item.id))


def remains(db: sqlite3.Connection, space: str, id_: str) -> list[str]:
    """Describe the copies that the node still has of an erased item."""
    return [_REMAINS[entry.role].format(entry) for entry in entries(db, space, id_)]


def last(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM outbox").fetchone()[0])


def due(db: sqlite3.Connection, now: float, upto: int, among: Collection[int] = ()) -> list[Entry]:
    """Return the next batch, discards first."""
    chosen = f"AND seq IN ({','.join(map(str, among))})" if among else ""
    order = f"ORDER BY role = 'copy', seq LIMIT {_BATCH}"
    return _select(db, f"due <= ? AND +seq <= ? {chosen} {order}", now, upto)


def claim(db: sqlite3.Connection, entry: Entry) -> bool:
    """Mark the asset as sent, unless the item has changed since `entry` was read."""
    return bool(db.execute(f"UPDATE outbox SET sent = 1 WHERE {_UNCHANGED}", entry[:2]).rowcount)


def finish(db: sqlite3.Connection, entry: Entry) -> None:
    action = "UPDATE outbox SET due = NULL, error = NULL"
    action = "DELETE FROM outbox" if entry.role == "scrap" else action
    db.execute(f"{action} WHERE {_UNCHANGED}", entry[:2])


def set_aside(db: sqlite3.Connection, entry: Entry, error: str, now: float) -> None:
    """Try again later, and twice as late after each refusal."""
    db.execute(
        "UPDATE outbox SET error = ?, attempts = attempts + 1,"
        f" due = ? + min(2 << min(attempts, 20), {_LONGEST_PAUSE}) WHERE {_UNCHANGED}",
        (error, now, *entry[:2]),
    )


def hurry(db: sqlite3.Connection, graph: str) -> None:
    """Make what was set aside due now. What its own graph never took goes to this one."""
    aside = "due IS NOT NULL AND error IS NOT NULL"
    db.execute(f"UPDATE OR IGNORE outbox SET graph = ? WHERE {aside} AND NOT sent", (graph,))
    db.execute(f"UPDATE outbox SET due = 0 WHERE {aside}")


def backlog(db: sqlite3.Connection) -> dict[str, Any]:
    owed = "FROM outbox WHERE due IS NOT NULL AND role != 'stage' AND error IS"
    aside = db.execute(f"SELECT item, error {owed} NOT NULL ORDER BY seq")
    return {
        "pending": db.execute(f"SELECT count(*) {owed} NULL").fetchone()[0],
        "set_aside": [{"id": id_, "error": error} for id_, error in aside],
    }


def _select(db: sqlite3.Connection, where: str, *values: object) -> list[Entry]:
    rows = db.execute(f"SELECT {', '.join(Entry._fields)} FROM outbox WHERE {where}", values)
    return [Entry(*row) for row in rows]
