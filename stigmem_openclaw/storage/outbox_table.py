"""Which assets a DKG node holds or is owed. A row has ids and never any of an item's text.

A row's `role` is one of:
    copy     the working copy of an item
    scrap    an asset to discard
    gone     an asset that was discarded; the row stays, as a node that restarts can bring it back
    stage    an asset that was handed over for sharing; the row outlasts it, as peers may have it
    foreign  another tool's asset, from which the item was pulled

`due` is when the row next needs the node, 0 for at once and NULL for never. `sent` is set before a
write and not after it, so a row without it names an asset that the node cannot have. `revision`
changes with the item, so a sender can tell that what it loaded is stale. `finished_at` is when the
node was last known to be as the row asks, or 0.

Rows follow their items even in a process that has no node, so that a later one can catch up. They
know their space by a digest of its name, since they can outlast it.
"""

import os
from collections.abc import Collection
from typing import Any, NamedTuple

from ..memory.model import TEAM_SPACE, asset_digest
from .dialect import name_digest
from .transactions import Transaction

# In place of a graph's id: the node's own graph, whose id is not known until the node answers.
OWN_GRAPH = ""

_BATCH = 100
_LONGEST_PAUSE = 3_600
_ITEM = "space = ? AND item = ?"
_UNCHANGED = "seq = ? AND revision = ?"
_RENEW = "due = 0, attempts = 0, error = NULL, revision = ?"
_UPSERT = (
    "INSERT INTO outbox"
    " (space, item, graph, asset, role, sent, due, revision, attempts, error, finished_at)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    " ON CONFLICT (space, item, graph, asset) DO UPDATE SET"
    " role = excluded.role, sent = outbox.sent OR excluded.sent, due = excluded.due,"
    " revision = excluded.revision, attempts = excluded.attempts, error = excluded.error"
)


class Entry(NamedTuple):
    """A row. `space` is None once the space has been erased."""

    seq: int
    revision: int
    space: str | None
    item: str
    graph: str
    asset: str
    role: str
    sent: bool
    attempts: int
    due: float | None
    finished_at: float


class OutboxTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql = tx.sql

    def entries(self, space: str, id_: str) -> list[Entry]:
        return self._select(_ITEM, name_digest(space), id_)

    def last(self) -> int:
        """Return the number of the newest row."""
        return int(self._sql.run("SELECT coalesce(max(seq), 0) FROM outbox").fetchall()[0][0])

    def due(self, now: float, upto: int, among: Collection[int] = ()) -> list[Entry]:
        """Return the next batch of the rows up to `upto`, or of those `among`; discards first."""
        chosen, values = ("AND seq = ANY(?)", [self._sql.listing(among)]) if among else ("", [])
        order = f"ORDER BY role = 'copy', seq LIMIT {_BATCH}"
        return self._select(f"due <= ? AND +seq <= ? {chosen} {order}", now, upto, *values)

    def finished(self) -> list[Entry]:
        """Return the rows of this library's assets that the node has acknowledged."""
        return self._select("due IS NULL AND role != 'foreign' ORDER BY seq")

    def live(self) -> list[Entry]:
        """Return the rows of working copies, and all others that still need the node."""
        return self._select("role = 'copy' OR due IS NOT NULL")

    def overlooked(self, ignoring: Collection[str]) -> list[tuple[str, str]]:
        """Return the space and id of each item that no graph has or is owed.

        A working copy in one of the graphs in `ignoring` does not count.
        """
        elsewhere = " AND graph != ?" * len(ignoring)
        rows = self._sql.run(
            "SELECT TEXT_OF(name), id FROM"
            " (SELECT space, id FROM artifacts UNION ALL SELECT space, id FROM turns) AS stored"
            " JOIN spaces ON spaces.number = stored.space WHERE digest != ? AND NOT EXISTS"
            " (SELECT 1 FROM outbox WHERE outbox.space = digest AND item = id"
            f"  AND (role = 'foreign' OR role = 'copy'{elsewhere}))",
            *(name_digest(TEAM_SPACE), *ignoring),
        )
        return [(space.decode(), id_) for space, id_ in rows]

    def backlog(self) -> dict[str, Any]:
        """Count the rows that are `pending`, and list those `set_aside` with their errors."""
        owed = "FROM outbox WHERE due IS NOT NULL AND role != 'stage' AND error IS"
        aside = self._sql.run(f"SELECT item, error {owed} NOT NULL ORDER BY seq").fetchall()
        return {
            "pending": self._sql.run(f"SELECT count(*) {owed} NULL").fetchall()[0][0],
            "set_aside": [{"id": id_, "error": error} for id_, error in aside],
        }

    def owe(self, space: str, id_: str, graph: str, asset: str) -> None:
        """Owe the graph a working copy of an item, unless it is owed or has one."""
        known = f"SELECT 1 FROM outbox WHERE {_ITEM} AND graph = ? AND role = 'copy'"
        if not self._sql.run(known, name_digest(space), id_, graph).fetchone():
            self.record(space, id_, graph, asset, "copy", due=0, sent=False)

    def record(
        self,
        space: str,
        id_: str,
        graph: str,
        asset: str,
        role: str,
        *,
        due: float | None = None,
        sent: bool = True,
        attempts: int = 0,
        error: str | None = None,
        finished_at: float = 0,
    ) -> None:
        """Note an asset, by default one that the node may already have."""
        named = name_digest(space), id_, graph, asset
        self._sql.run(_UPSERT, *named, role, sent, due, _revision(), attempts, error, finished_at)

    def renew(self, space: str, id_: str) -> None:
        """Have an item's working copies sent again, since it has changed."""
        renew = f"UPDATE outbox SET {_RENEW} WHERE {_ITEM} AND role = 'copy'"
        self._sql.run(renew, _revision(), name_digest(space), id_)

    def cancel(self, space: str, id_: str) -> None:
        """Drop what was never sent of an item."""
        self._sql.run(f"DELETE FROM outbox WHERE {_ITEM} AND NOT sent", name_digest(space), id_)

    def recall(self, space: str, id_: str) -> None:
        """Cancel what was not sent of an item, and have the rest discarded."""
        self.cancel(space, id_)
        self._sql.run(
            f"UPDATE outbox SET role = CASE role WHEN 'stage' THEN role ELSE 'scrap' END, {_RENEW}"
            f" WHERE {_ITEM} AND role NOT IN ('foreign', 'gone')",
            *(_revision(), name_digest(space), id_),
        )

    def withdraw(self, space: str, id_: str) -> None:
        """Follow an item's erasure: all its assets are discarded, and only their names are kept."""
        stages, item = f"{_ITEM} AND role = 'stage'", (name_digest(space), id_)
        self._sql.run(f"UPDATE outbox SET role = 'gone' WHERE {stages} AND due IS NULL", *item)
        self._sql.run(f"UPDATE outbox SET role = 'scrap' WHERE {stages}", *item)
        self.recall(space, id_)

    def follow_rename(self, old: str, new: str) -> None:
        """A working copy names its space, so each is discarded and sent again as a new asset.

        Rows stay under the old name too, where they keep a pull from bringing that name back.
        """
        for entry in self._select("space = ? AND role != 'gone'", name_digest(old)):
            item, graph, asset = entry.item, entry.graph, entry.asset
            if entry.role == "copy":
                self.scrap(entry)
                prefix = asset.removesuffix(asset_digest(old, item))
                self.owe(new, item, graph, prefix + asset_digest(new, item))
            if entry.sent:
                role = "scrap" if entry.role == "copy" else entry.role
                due = 0 if role == "scrap" else entry.due
                self.record(new, item, graph, asset, role, due=due)

    def mark_sent(self, entry: Entry) -> bool:
        """Note that the node may have the asset, unless the item has changed since `entry`."""
        sent = self._sql.run(f"UPDATE outbox SET sent = TRUE WHERE {_UNCHANGED}", *entry[:2])
        return bool(sent.rowcount)

    def finish(self, entry: Entry, now: float) -> None:
        """Note that the node has done what the row asked."""
        self._sql.run(
            "UPDATE outbox SET role = ?, due = NULL, error = NULL, finished_at = ?"
            f" WHERE {_UNCHANGED}",
            *("gone" if entry.role == "scrap" else entry.role, now, *entry[:2]),
        )

    def repeat(self, entry: Entry) -> None:
        """Make a finished row due again, since the node has undone what it asked."""
        self._sql.run(
            f"UPDATE outbox SET role = ?, {_RENEW} WHERE {_UNCHANGED}",
            *("scrap" if entry.role == "gone" else entry.role, _revision(), *entry[:2]),
        )

    def scrap(self, entry: Entry) -> None:
        """Give up a copy whose item is gone."""
        self._sql.run(f"DELETE FROM outbox WHERE {_UNCHANGED} AND NOT sent", *entry[:2])
        scrap = f"UPDATE outbox SET role = 'scrap', {_RENEW} WHERE {_UNCHANGED}"
        self._sql.run(scrap, _revision(), *entry[:2])

    def set_aside(self, entry: Entry, error: str, now: float) -> None:
        """Try again later, and twice as late after each refusal."""
        due = now + min(2 << min(entry.attempts, 20), _LONGEST_PAUSE)
        later = f"UPDATE outbox SET error = ?, attempts = attempts + 1, due = ? WHERE {_UNCHANGED}"
        self._sql.run(later, error, due, *entry[:2])

    def hurry(self, graph: str) -> None:
        """Make what was set aside due now. What its own graph never took goes to this one."""
        aside = "due IS NOT NULL AND error IS NOT NULL"
        for entry in self._select(f"{aside} AND NOT sent"):
            self._sql.run(
                "UPDATE outbox SET graph = ? WHERE seq = ? AND NOT EXISTS"
                " (SELECT 1 FROM outbox AS other WHERE other.space = outbox.space"
                "  AND other.item = outbox.item AND other.asset = outbox.asset"
                "  AND other.graph = ?)",
                *(graph, entry.seq, graph),
            )
        self._sql.run(f"UPDATE outbox SET due = 0 WHERE {aside}")

    def _select(self, where: str, *values: object) -> list[Entry]:
        rows = self._sql.run(
            "SELECT seq, revision, (SELECT TEXT_OF(name) FROM spaces WHERE digest = outbox.space),"
            " item, graph, asset, role, sent, attempts, due, finished_at"
            f" FROM outbox WHERE {where}",
            *values,
        )
        return [Entry(seq, at, space and space.decode(), *rest) for seq, at, space, *rest in rows]


def _revision() -> int:
    return int.from_bytes(os.urandom(7))
