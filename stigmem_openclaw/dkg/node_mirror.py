"""The one object through which working memory uses a DKG node."""

import os
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import evolve

from ..database import Database
from ..errors import (
    OpenClawConfigError,
    OpenClawInputError,
    OpenClawSharingError,
    OpenClawStoreError,
)
from ..memory import outbox
from ..memory.intake import Intake
from ..memory.model import RETIRED, Artifact, Turn
from ..memory.records import Records
from ..memory.team import text_of
from ..text import checks
from ..text.ranking import rank
from . import promotion, rdf, sparql, writing
from .client import DkgClient
from .courier import Courier
from .delivery import Delivery
from .errors import DkgAuthError, DkgRefusedError, DkgUnavailableError
from .pull import Pull
from .settings import DkgSettings, check_graph_id

VIEWS = {"working-memory": "working", "shared-working-memory": "shared", "published": "published"}
_CATCH_UP_BATCH = 200


class DkgMirror:
    def __init__(self, settings: DkgSettings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._start()

    def close(self) -> None:
        self._stop()

    def queue(self, db: sqlite3.Connection, item: Artifact | Turn) -> None:
        self._owe(db, item)
        self._follow_fork()
        self._courier.wake()

    def settle(self, space: str, ids: Iterable[str]) -> None:
        self._follow_fork()
        with self._database.reading() as db:
            rows = [entry.seq for id_ in ids for entry in outbox.entries(db, space, id_)]
        with suppress(OpenClawConfigError, OpenClawStoreError):
            if rows:
                self._delivery.drain(among=rows)

    def share(self, item: Artifact | Turn) -> str:
        try:
            uri = promotion.Promotion(self._node(), self._database).share(item)
        except (DkgRefusedError, OpenClawSharingError):
            self.settle(item.space, [item.id])
            raise
        self.settle(item.space, [item.id])
        return uri

    def search_shared(self, query: str, limit: int) -> list[Artifact]:
        found = [i for i in promotion.shared_items(self._node()) if i.status not in RETIRED]
        if not query.strip():
            return found[:limit]
        return [evolve(hit, score=score) for score, hit in rank(query, found, text_of)[:limit]]

    def get_shared(self, id_: str) -> Artifact | None:
        found = promotion.shared_items(self._node(), id_)
        return next((item for item in found if item.id == id_), None)

    def flush(self) -> dict[str, Any]:
        self._node()
        self._catch_up()
        with self._database.writing() as db:
            outbox.hurry(db, self._settings.context_graph)
            before = outbox.backlog(db)
        problem = None
        try:
            self._delivery.drain()
        except DkgUnavailableError as error:
            problem = str(error)
        after = self._backlog()
        return {"sent": max(0, _owed(before) - _owed(after)), **after, "error": problem}

    def status(self) -> dict[str, Any]:
        graph = self._settings.context_graph
        report: dict[str, Any] = {"url": self._settings.url, "context_graph": graph}
        report |= dict.fromkeys(("online", "version", "token_ok", "agent", "routes", "public"))
        report |= {"online": False, "error": None}
        self._follow_fork()
        try:
            report |= {"version": self._client.version(), "online": True}
            report |= {"agent": self._client.identity(fresh=True).address, "token_ok": True}
            report["routes"] = self._node().routes().name
            report["public"] = self._client.is_public(graph)
        except DkgAuthError as error:
            report |= {"online": True, "token_ok": False, "error": str(error)}
        except (OpenClawConfigError, OpenClawStoreError) as error:
            report["error"] = str(error)
        return report | self._backlog()

    def pull(
        self, restore: Callable[[Artifact | Turn], bool], intake: Intake, graphs: list[str]
    ) -> dict[str, Any]:
        chosen = [check_graph_id(graph) for graph in graphs]
        return Pull(self._node(), self._database, restore, intake).run(chosen)

    def sparql(
        self, query: str, *, view: str, values: Mapping[str, str | int]
    ) -> list[dict[str, str]]:
        if checks.name("view", view) not in VIEWS:
            raise OpenClawInputError(f"view {view!r} is not one of {', '.join(VIEWS)}")
        graph, layer = self._settings.context_graph, VIEWS[view.strip()]
        rows = self._node().query(graph, sparql.bind(query, values), layer)
        return [{name: rdf.value(term) for name, term in row.items()} for row in rows]

    def _owe(self, db: sqlite3.Connection, item: Artifact | Turn) -> None:
        asset = f"{self._settings.assertion_name}-{writing.asset_digest(item)}"
        outbox.add(db, item, self._settings.context_graph, asset)

    def _catch_up(self) -> None:
        """Owe the node what was stored without one, in transactions that keep no writer waiting."""
        with self._database.reading() as db:
            keys = outbox.overlooked(db)
        for start in range(0, len(keys), _CATCH_UP_BATCH):
            with self._database.writing() as db:
                for space, id_ in keys[start : start + _CATCH_UP_BATCH]:
                    if item := Records(db, None).find(space, id_):
                        self._owe(db, item)

    def _backlog(self) -> dict[str, Any]:
        with self._database.reading() as db:
            return outbox.backlog(db)

    def _node(self) -> DkgClient:
        rdf.require_library()
        self._follow_fork()
        return self._client

    def _start(self) -> None:
        self._pid = os.getpid()
        self._client = DkgClient(self._settings)
        self._delivery = Delivery(self._client, self._database)
        self._courier = Courier(partial(self._delivery.drain, wait=False))
        # This also runs when the mirror is dropped, and when the program ends.
        self._stop = weakref.finalize(self, _stop, self._courier, self._client)

    def _follow_fork(self) -> None:
        """A child process inherits no thread, and must not use its parent's connections."""
        if self._pid != os.getpid() and self._stop.detach():
            self._start()


def _stop(courier: Courier, client: DkgClient) -> None:
    courier.stop()
    client.link.close()


def _owed(backlog: dict[str, Any]) -> int:
    return int(backlog["pending"]) + len(backlog["set_aside"])
