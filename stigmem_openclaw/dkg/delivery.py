"""Bring the node in line with the outbox.

One sender works at a time, whatever its process, so a write never overtakes the discard that
follows it. The lock is taken a batch at a time, and discards go first.
"""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from ..database import Database
from ..memory import outbox
from ..memory.model import Artifact, Turn
from ..memory.outbox import Entry
from ..memory.records import Records
from . import lock, rdf, writing
from . import vocabulary as v
from .client import DkgClient
from .errors import DkgRefusedError, DkgUnavailableError
from .rdf import Triple

_REQUEST_BYTES = 2 * 1024 * 1024
_LOCK_SECONDS = 0.05


class _Stale(Exception):
    """The item changed after it was loaded, and its row says what to do now."""


class Delivery:
    def __init__(self, client: DkgClient, database: Database) -> None:
        self._client = client
        self._database = database
        real = database.path.resolve()
        self._lock_path = real.with_name(f"{real.name}-dkg-lock")

    def drain(self, *, among: Collection[int] = (), wait: bool = True) -> None:
        """Send all that is due now, or those rows of it. `wait` is for another sender's turn."""
        now, patience = time.time(), 2 * self._client.settings.timeout
        with self._database.reading() as db:
            upto = outbox.last(db)
        seen: list[Entry] = []
        while batch := self._due(now, upto, among):
            rdf.require_library()
            if batch != seen:
                seen, deadline = batch, time.monotonic() + patience
            with lock.attempt(self._lock_path, _LOCK_SECONDS) as held:
                if held:
                    self._send(self._due(now, upto, among))
                elif not wait:
                    return
                elif time.monotonic() > deadline:
                    raise DkgUnavailableError("another sender is still waiting for the DKG node")

    def _due(self, now: float, upto: int, among: Collection[int]) -> list[Entry]:
        with self._database.reading() as db:
            return outbox.due(db, now, upto, among)

    def _send(self, batch: list[Entry]) -> None:
        for entry in batch:
            if entry.role != "copy":
                self._attempt(entry)
        copies = [entry for entry in batch if entry.role == "copy"]
        for graph in dict.fromkeys(entry.graph for entry in copies):
            self._send_copies(graph, [entry for entry in copies if entry.graph == graph])

    def _send_copies(self, graph: str, entries: list[Entry]) -> None:
        listing = [Triple(v.INDEX, v.LISTED, rdf.literal(entry.asset)) for entry in entries]
        try:
            self._client.ensure_graph(graph)
            self._client.write(graph, v.INDEX_ASSET, listing)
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
                with self._database.writing() as db:
                    outbox.finish(db, entry)
        except DkgRefusedError as error:
            # The node's own words could quote the item.
            reason = [f"HTTP {error.status}" if error.status else "", error.code or ""]
            self._set_aside([entry], " ".join(reason).strip())

    def _deposit(self, entry: Entry) -> None:
        """Writes only add, so an asset that says something outdated is discarded first."""
        triples = writing.working_copy(self._load(entry), entry.graph, entry.asset)
        if entry.sent:
            held = self._client.read(entry.graph, entry.asset)
            if not rdf.statements(held) <= rdf.statements(triples):
                self._client.discard(entry.graph, entry.asset)
        for batch in writing.batches(triples, _REQUEST_BYTES):
            self._client.write(entry.graph, entry.asset, batch, before=lambda: self._claim(entry))

    def _discard(self, entry: Entry) -> None:
        """A shared asset keeps its record, unless the node left triples behind in it."""
        if v.STAGE not in entry.asset or self._client.read(entry.graph, entry.asset):
            self._client.discard(entry.graph, entry.asset)

    def _load(self, entry: Entry) -> Artifact | Turn:
        with self._database.reading() as db:
            item = Records(db, None).find(entry.space, entry.item)
        if item and outbox.may_leave(item):
            return item
        with self._database.writing() as db:
            if entry in outbox.entries(db, entry.space, entry.item):
                outbox.withdraw(db, entry.space, entry.item)
        raise _Stale

    def _claim(self, entry: Entry) -> None:
        with self._database.writing() as db:
            if not outbox.claim(db, entry):
                raise _Stale

    def _set_aside(self, entries: Iterable[Entry], reason: str) -> None:
        with self._database.writing() as db:
            for entry in entries:
                outbox.set_aside(db, entry, reason, time.time())
