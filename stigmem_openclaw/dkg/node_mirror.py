"""The one object through which working memory uses a DKG node."""

import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ..errors import (
    OpenClawConfigError,
    OpenClawSharingError,
    OpenClawStoreError,
)
from ..forks import PerProcess
from ..memory.intake import Intake
from ..memory.model import Artifact, Turn, asset_digest, may_leave
from ..memory.records import Records
from ..storage import EVERYTHING, Storage, Transaction
from . import promotion, rdf, user_queries
from .client import DkgClient
from .comparison import Comparison
from .courier import Courier
from .delivery import Delivery
from .errors import DkgAuthError, DkgRefusedError, DkgUnavailableError
from .graphs import former_graphs, outbox_graph, why_public
from .pull import Pull
from .settings import DkgSettings, check_graph_id

# How long a caller that must not wait for the node may wait to learn its graph.
_GLANCE_SECONDS = 0.5


class _Workers:
    """One process's client, and the thread that drains the outbox through it."""

    def __init__(self, settings: DkgSettings, storage: Storage) -> None:
        self.client = DkgClient(settings)
        self.delivery = Delivery(self.client, storage)
        self.comparison = Comparison(self.client, storage)
        self.courier = Courier(self._tend)

    def _tend(self) -> None:
        self.delivery.drain(wait=False)
        if self.comparison.after_restart():
            self.delivery.drain(wait=False)


class DkgMirror:
    """A `Mirror` on a DKG node."""

    def __init__(self, settings: DkgSettings, storage: Storage) -> None:
        self._settings = settings
        self._storage = storage
        self._workers = PerProcess(partial(_Workers, settings, storage))
        # This also runs when the mirror is dropped, and when the program ends.
        self._stop = weakref.finalize(self, _stop, self._workers)

    def close(self) -> None:
        self._stop()

    def queue(self, tx: Transaction, item: Artifact | Turn) -> None:
        if may_leave(item):
            asset = f"{self._settings.assertion_name}-{asset_digest(item.space, item.id)}"
            tx.outbox.owe(item.space, item.id, outbox_graph(self._settings), asset)
        tx.afterwards.add(self.wake)

    def _catch_up(self) -> int:
        """Queue what was stored without a node or only in a former default graph, and count it."""
        with self._storage.read() as tx:
            missing = tx.outbox.overlooked(former_graphs(self._settings))[::-1]
        queued: list[str] = []

        def queue_one(tx: Transaction) -> bool:
            item = Records(tx).find(*missing.pop())
            if item and may_leave(item):
                self.queue(tx, item)
                queued.append(item.id)
            return bool(missing)

        if missing:
            self._storage.write_in_slices(queue_one, lock=EVERYTHING)
        return len(queued)

    def wake(self) -> None:
        self._workers.get().courier.wake()

    def settle(self, space: str, ids: Iterable[str]) -> None:
        with self._storage.read() as tx:
            rows = [entry.seq for id_ in ids for entry in tx.outbox.entries(space, id_)]
        with suppress(OpenClawConfigError, OpenClawStoreError):
            if rows:
                self._workers.get().delivery.drain(among=rows)

    def graph(self) -> str | None:
        if self._settings.context_graph:
            return self._settings.context_graph
        with suppress(OpenClawConfigError, OpenClawStoreError):
            return self._workers.get().client.identity(timeout=_GLANCE_SECONDS).own_graph
        return None

    def share(self, item: Artifact | Turn) -> str:
        try:
            uri = promotion.Promotion(self._node(), self._storage).share(item)
        except (DkgRefusedError, OpenClawSharingError):
            self.settle(item.space, [item.id])
            raise
        self.settle(item.space, [item.id])
        return uri

    def all_shared(self) -> list[Artifact]:
        return promotion.shared_items(self._node())

    def get_shared(self, id_: str) -> Artifact | None:
        found = promotion.shared_items(self._node(), id_)
        return next((item for item in found if item.id == id_), None)

    def flush(self) -> dict[str, Any]:
        self._node()
        owed = _owed(self._backlog()) + self._catch_up()
        with self._storage.write(lock=EVERYTHING) as tx:
            tx.outbox.hurry(outbox_graph(self._settings))
        problem, workers = None, self._workers.get()
        try:
            workers.delivery.drain()
            owed += workers.comparison.run()
            workers.delivery.drain()
        except (DkgUnavailableError, DkgRefusedError) as error:
            problem = str(error)
        after = self._backlog()
        return {"sent": max(0, owed - _owed(after)), **after, "error": problem}

    def status(self) -> dict[str, Any]:
        graph = self._settings.context_graph
        report: dict[str, Any] = {"url": self._settings.url, "context_graph": graph}
        report |= dict.fromkeys(("online", "version", "token_ok", "agent", "routes", "public"))
        report |= {"public_because": None, "online": False, "error": None}
        client = self._workers.get().client
        try:
            report |= {"version": client.version(), "online": True}
            report |= {"agent": client.identity(fresh=True).address, "token_ok": True}
            report |= {"context_graph": client.graph(), "routes": self._node().routes().name}
            reason = why_public(client, client.graph())
            report |= {"public": reason is not None, "public_because": reason}
        except DkgAuthError as error:
            report |= {"online": True, "token_ok": False, "error": str(error)}
        except (OpenClawConfigError, OpenClawStoreError) as error:
            report["error"] = str(error)
        return report | self._backlog()

    def pull(self, intake: Intake, graphs: list[str]) -> dict[str, Any]:
        chosen = [check_graph_id(graph) for graph in graphs]
        return Pull(self._node(), self._storage, self, intake).run(chosen)

    def sparql(
        self, query: str, *, view: str, values: Mapping[str, str | int]
    ) -> list[dict[str, str]]:
        return user_queries.run(self._node(), query, view, values)

    def _backlog(self) -> dict[str, Any]:
        with self._storage.read() as tx:
            return tx.outbox.backlog()

    def _node(self) -> DkgClient:
        rdf.require_library()
        return self._workers.get().client


def _stop(workers: PerProcess[_Workers]) -> None:
    if mine := workers.made_here():
        mine.courier.stop()
        mine.client.link.close()


def _owed(backlog: dict[str, Any]) -> int:
    return int(backlog["pending"]) + len(backlog["set_aside"])
