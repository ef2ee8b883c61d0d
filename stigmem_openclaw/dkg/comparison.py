"""Find the deposits and discards that a node acknowledged and then undid, and owe them again.

10.0.0-rc.1 saves its store a moment after it answers, and not when it stops. So a restart can lose
an asset, turn one back to an earlier state, bring a discarded one back, or lose everything.

One query shows how most of a graph's assets stand. Only the doubtful ones are then read by name.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import OpenClawError
from ..memory.model import asset_digest
from ..memory.records import Records
from ..storage import Storage, Transaction
from ..storage.outbox_table import Entry
from . import index, rdf, writing
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgRefusedError
from .index import Index
from .link import patiently
from .rdf import Triple

LOOK_SECONDS = 10.0

_NAME = f"{v.DKG}assertionName"
_SPACE = f"{v.OWN}space"
_STATUS_CHANGE = f"{v.OWN}statusChange"
# What shows that an asset is there, whole, and up to date. All else about an item never changes.
_TELLING = (
    *(_NAME, _SPACE, _STATUS_CHANGE, f"{v.SCHEMA}accessMode", v.DERIVED_FROM),
    *(f"{v.OWN}{name}" for name in ("sharedAs", "quotes", "dailyNote", "conversation", "part")),
)
_OVERVIEW = (
    f"SELECT ?name ?s ?p ?o WHERE {{ ?s <{_NAME}> ?name . ?s ?p ?o"
    f" FILTER(?p IN ({', '.join(f'<{predicate}>' for predicate in _TELLING)})) }}"
)


class Comparison:
    """It changes only the outbox, which the caller then drains."""

    def __init__(self, client: DkgClient, storage: Storage) -> None:
        self._client = client
        self._storage = storage
        self._compared_at = 0.0
        self._looked_at = time.monotonic()

    def run(self) -> int:
        """Compare every graph that has acknowledged something, and count the rows made due."""
        began = time.time()
        with self._storage.read() as tx:
            entries = tx.outbox.finished()
        if entries:
            self._client.identity(fresh=True)
        by_graph: dict[str, list[Entry]] = {}
        for entry in entries:
            by_graph.setdefault(self._client.graph_of(entry), []).append(entry)
        count = sum(
            _Graph(self._client, self._storage, graph, rows).mend()
            for graph, rows in by_graph.items()
        )
        self._compared_at = began
        return count

    def after_restart(self) -> int:
        """Run if the node has started since the last run. Ask it that only now and then."""
        if time.monotonic() - self._looked_at >= LOOK_SECONDS:
            self._looked_at = time.monotonic()
            with suppress(OpenClawError):
                if self._client.uptime() < time.time() - self._compared_at:
                    return self.run()
        return 0


class _Graph:
    """One graph as the node has it now, and the finished rows that say how it should be."""

    def __init__(self, client: DkgClient, storage: Storage, id_: str, entries: list[Entry]) -> None:
        self._client = client
        self._storage = storage
        self._id = id_
        self._entries = entries
        self._wanted = {entry.asset for entry in entries if entry.role == "copy"}
        self._index = Index(())
        self._overview: dict[str, list[Triple]] = {}
        self._sees_all = False
        with suppress(DkgRefusedError):
            self._index = Index(self._read(v.INDEX_ASSET))
            for row in patiently(lambda: client.query(id_, _OVERVIEW, "working")):
                triple = Triple(*(row.get(part, "") for part in "spo"))
                self._overview.setdefault(rdf.value(row.get("name", "")), []).append(triple)
            self._sees_all = patiently(lambda: index.is_visible(client, id_))

    def mend(self) -> int:
        """Make due what differs, and count it."""
        undone = list(filter(self._is_undone, self._entries))
        count = len(undone)

        def repeat_one(tx: Transaction) -> bool:
            tx.outbox.repeat(undone.pop())
            return bool(undone)

        if undone:
            self._storage.write_in_slices(repeat_one, lock="outbox")
        for space, id_, asset in self._unknown_copies():
            with self._storage.write(lock=space) as tx:
                if Records(tx).is_withdrawn(space, id_):
                    tx.outbox.record(space, id_, self._id, asset, "scrap", due=0)
                    count += 1
        return count

    def _is_undone(self, entry: Entry) -> bool:
        """What the node refuses to show is sent again, and set aside if that is refused too."""
        try:
            return self._is_lost(entry) if entry.role == "copy" else self._is_back(entry)
        except DkgRefusedError:
            return True

    def _is_lost(self, entry: Entry) -> bool:
        """What another machine has changed or discarded since is not lost."""
        with self._storage.read() as tx:
            item = Records(tx).find(entry.space, entry.item) if entry.space else None
        if item is None:
            return True
        wanted = _telling(writing.working_copy(item, self._id, entry.asset))
        held = _telling(self._overview.get(entry.asset, ()))
        if not wanted <= held:
            held = _telling(self._read(entry.asset))
        if not held:
            return self._index.withdrawn.get(entry.asset, 0) <= entry.finished_at
        if _last_change(held) > _last_change(wanted):
            return False
        return not wanted <= held or entry.asset not in self._index.listed

    def _is_back(self, entry: Entry) -> bool:
        if entry.asset in self._wanted:
            return False
        # What is left in a sharing asset has no name, so the overview never shows it.
        if self._sees_all and v.STAGE not in entry.asset:
            return entry.asset in self._overview
        return bool(self._read(entry.asset))

    def _unknown_copies(self) -> Iterator[tuple[str, str, str]]:
        """Yield the space, item and asset of each working copy that has no finished row."""
        for asset in self._overview.keys() - {entry.asset for entry in self._entries}:
            for id_, predicate, term in self._overview[asset]:
                if predicate == _SPACE and asset.endswith(asset_digest(rdf.value(term), id_)):
                    yield rdf.value(term), id_, asset

    def _read(self, asset: str) -> list[Triple]:
        return patiently(lambda: self._client.read(self._id, asset))


def _telling(triples: Iterable[Triple]) -> set[Triple]:
    return rdf.statements(triple for triple in triples if triple.predicate in _TELLING)


def _last_change(statements: set[Triple]) -> str:
    """A change of status begins with its time, so the latest sorts last."""
    return max((text for _, name, text in statements if name == _STATUS_CHANGE), default="")
