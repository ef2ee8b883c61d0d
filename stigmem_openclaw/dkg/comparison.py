"""Find the deposits and discards that a node acknowledged and then undid, and owe them again.

10.0.0-rc.1 saves its store a moment after it answers, and not when it stops. So a restart can lose
an asset, turn one back to an earlier state, bring a discarded one back, or lose everything.

One query shows how most of a graph's assets stand. Only the doubtful ones are then read by name.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import OpenClawError
from ..memory.kinds import RULE_LABEL
from ..memory.model import SENSITIVITIES, asset_digest
from ..memory.records import Records
from ..storage import EVERYTHING, Storage, Transaction
from ..storage.outbox_table import Entry
from . import index, rdf, writing
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgRefusedError, DkgUnavailableError
from .index import Index
from .link import patiently
from .rdf import Triple

LOOK_SECONDS = 10.0

_NAME = f"{v.DKG}assertionName"
_SPACE = f"{v.OWN}space"
_STATUS_CHANGE = f"{v.OWN}statusChange"
_SENSITIVITY = f"{v.SCHEMA}accessMode"
_SHARED_AS = f"{v.OWN}sharedAs"
_QUOTES = f"{v.OWN}quotes"
_TITLE = f"{v.SCHEMA}name"
# What shows that an asset is there, whole, and up to date. All else about an item changes only when
# it becomes a rule of the user's, which its title shows.
_TELLING = (
    *(_NAME, _TITLE, _SPACE, _STATUS_CHANGE, _SENSITIVITY, _SHARED_AS, _QUOTES, v.DERIVED_FROM),
    *(f"{v.OWN}{name}" for name in ("dailyNote", "conversation", "part")),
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
        self._index = Index(())
        self._overview: dict[str, list[Triple]] = {}
        self._sees_all = False
        with suppress(DkgRefusedError):
            self._index = Index(self._read(v.INDEX_ASSET))
        # A large graph can be too much for the query, and its assets are then read by name.
        with suppress(DkgRefusedError, DkgUnavailableError):
            for row in patiently(lambda: client.query(id_, _OVERVIEW, "working")):
                triple = Triple(*(row.get(part, "") for part in "spo"))
                self._overview.setdefault(rdf.value(row.get("name", "")), []).append(triple)
            self._sees_all = patiently(lambda: index.is_visible(client, id_))

    def mend(self) -> int:
        """Make due what differs, and count it."""
        undone = list(filter(self._is_undone, self._entries))
        # This comes after the look at the node, so it has every copy that was deposited meanwhile.
        with self._storage.read() as tx:
            live = tx.outbox.live()
        in_hand = {entry.asset for entry in live if self._client.graph_of(entry) == self._id}
        undone = [entry for entry in undone if entry.role == "copy" or entry.asset not in in_hand]
        count = len(undone)

        def repeat_one(tx: Transaction) -> bool:
            tx.outbox.repeat(undone.pop())
            return bool(undone)

        if undone:
            self._storage.write_in_slices(repeat_one, lock=EVERYTHING)
        for space, id_, asset in self._unknown_copies(in_hand):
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
        if _progress(held) != _progress(wanted):
            return _progress(held) < _progress(wanted)
        # Only quotes are ever taken off an item, so anything else is another machine's addition.
        if any(triple.predicate != _QUOTES for triple in held - wanted):
            return False
        return not wanted <= held or entry.asset not in self._index.listed

    def _is_back(self, entry: Entry) -> bool:
        # What is left in a sharing asset has no name, so the overview never shows it.
        if self._sees_all and not v.is_stage(entry.asset):
            return entry.asset in self._overview
        return bool(self._read(entry.asset))

    def _unknown_copies(self, in_hand: set[str]) -> Iterator[tuple[str, str, str]]:
        """Yield the space, item and asset of each working copy that has no row."""
        for asset in self._overview.keys() - in_hand - {entry.asset for entry in self._entries}:
            for id_, predicate, term in self._overview[asset]:
                if predicate == _SPACE and asset.endswith(asset_digest(rdf.value(term), id_)):
                    yield rdf.value(term), id_, asset

    def _read(self, asset: str) -> list[Triple]:
        return patiently(lambda: self._client.read(self._id, asset))


def _telling(triples: Iterable[Triple]) -> set[Triple]:
    """Each promotion has an address of its own, and any of them will do.

    Machines may give one item different titles, so only a rule's is compared.
    """
    return rdf.statements(
        triple._replace(object="") if triple.predicate == _SHARED_AS else triple
        for triple in triples
        if triple.predicate in _TELLING
        and (triple.predicate != _TITLE or rdf.value(triple.object).startswith(f"{RULE_LABEL}: "))
    )


def _progress(statements: set[Triple]) -> tuple[str, int]:
    """Return the last change of status, which begins with its time, and the sensitivity's rank.

    Both only rise, so the greater of two copies is the later one.
    """
    changes = [text for _, name, text in statements if name == _STATUS_CHANGE]
    levels = {text for _, name, text in statements if name == _SENSITIVITY}
    ranks = [rank for rank, level in enumerate(SENSITIVITIES) if level in levels]
    return max(changes, default=""), max(ranks, default=0)
