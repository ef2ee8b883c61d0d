"""Bring the node in line with the outbox.

One sender works at a time, whatever its process, so a write never overtakes the discard that
follows it. The lock is taken a batch at a time, and discards go first.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress

from ..memory.model import Artifact, Turn, may_leave
from ..memory.records import Records
from ..retries import attempts
from ..storage import EVERYTHING, Storage
from ..storage.outbox_table import Entry
from . import index, rdf, writing
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgRefusedError, DkgUnavailableError

_REQUEST_BYTES = 2 * 1024 * 1024


class _Stale(Exception):
    """The item changed after it was loaded, and its row says what to do now."""


class Delivery:
    def __init__(self, client: DkgClient, storage: Storage) -> None:
        self._client = client
        self._storage = storage

    def drain(self, *, among: Collection[int] = (), wait: bool = True) -> None:
        """Send all that is due now, or those rows of it. `wait` is for another sender's turn."""
        patience = 2 * self._client.settings.timeout if wait else 0.05
        with self._storage.read() as tx:
            now, upto = tx.sql.now().timestamp(), tx.outbox.last()

        def due() -> list[Entry]:
            with self._storage.read() as tx:
                return tx.outbox.due(now, upto, among)

        while batch := due():
            rdf.require_library()
            for _ in attempts(patience, first_pause=0.002, longest_pause=0.02):
                with self._storage.dialect.try_lock("dkg") as held:
                    if held:
                        self._send(due())
                # Another sender that makes progress is worth waiting for afresh.
                if held or due() != batch:
                    break
            else:
                if wait:
                    raise DkgUnavailableError("another sender is still waiting for the DKG node")
                return

    def _send(self, batch: list[Entry]) -> None:
        for entry in batch:
            if entry.role != "copy":
                self._attempt(entry)
        copies = [entry for entry in batch if entry.role == "copy"]
        for graph in dict.fromkeys(entry.graph for entry in copies):
            self._send_copies([entry for entry in copies if entry.graph == graph])

    def _send_copies(self, entries: list[Entry]) -> None:
        """Send rows that are all of one graph."""
        try:
            graph = self._client.graph_of(entries[0])
            self._client.ensure_graph(graph)
            index.add(self._client, graph, [entry.asset for entry in entries])
        except DkgRefusedError as error:
            self._set_aside(entries, str(error))
            return
        for entry in entries:
            self._attempt(entry)

    def _attempt(self, entry: Entry) -> None:
        try:
            with suppress(_Stale):
                if entry.role == "copy":
                    self._deposit(entry)
                else:
                    self._discard(entry)
                with self._storage.write(lock=EVERYTHING) as tx:
                    tx.outbox.finish(entry, tx.sql.now().timestamp())
        except DkgRefusedError as error:
            # The node's own words could quote the item.
            reason = [f"HTTP {error.status}" if error.status else "", error.code or ""]
            self._set_aside([entry], " ".join(reason).strip())

    def _deposit(self, entry: Entry) -> None:
        """Writes only add, so an asset that says something outdated is discarded first."""
        graph = self._client.graph_of(entry)
        triples = writing.working_copy(self._load(entry), graph, entry.asset)
        if entry.sent:
            held = self._client.read(graph, entry.asset)
            if not rdf.statements(held) <= rdf.statements(triples):
                self._client.discard(graph, entry.asset)
        for batch in writing.batches(triples, _REQUEST_BYTES):
            self._client.write(graph, entry.asset, batch, before=lambda: self._mark_sent(entry))

    def _discard(self, entry: Entry) -> None:
        """A shared asset keeps its record, unless the node left triples behind in it."""
        graph = self._client.graph_of(entry)
        if not v.is_stage(entry.asset):
            # In a graph that an old build has lost, a discard would make one with no policy.
            with suppress(DkgRefusedError):
                self._client.ensure_graph(graph)
            self._client.discard(graph, entry.asset)
            # A graph that takes no more writes takes no other machine's copy either.
            with suppress(DkgRefusedError):
                index.withdraw(
                    self._client, graph, entry.asset, self._storage.dialect.now().timestamp()
                )
        elif self._client.read(graph, entry.asset):
            self._client.discard(graph, entry.asset)

    def _load(self, entry: Entry) -> Artifact | Turn:
        with self._storage.read() as tx:
            item = Records(tx).find(entry.space, entry.item) if entry.space else None
        if item and may_leave(item):
            return item
        with self._storage.write(lock=EVERYTHING) as tx:
            tx.outbox.scrap(entry)
        raise _Stale

    def _mark_sent(self, entry: Entry) -> None:
        with self._storage.write(lock=EVERYTHING) as tx:
            if not tx.outbox.mark_sent(entry):
                raise _Stale

    def _set_aside(self, entries: Iterable[Entry], reason: str) -> None:
        with self._storage.write(lock=EVERYTHING) as tx:
            for entry in entries:
                tx.outbox.set_aside(entry, reason, tx.sql.now().timestamp())
