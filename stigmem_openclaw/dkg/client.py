"""The HTTP API of one node. It knows assets and triples, and nothing of what they mean."""

import hashlib
import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from ..storage.outbox_table import OWN_GRAPH, Entry
from ..transport import Reply
from . import rdf, replies, sparql
from . import vocabulary as v
from .errors import DkgRefusedError, DkgUnavailableError
from .link import Link
from .rdf import Triple
from .replies import Row
from .routes import CURRENT, LEGACY, Routes
from .settings import DkgSettings

log = logging.getLogger("stigmem_openclaw.dkg")

_OWN_GRAPH_PREFIX = "stigmem-openclaw-"
_NO_ASSET = "stigmem-openclaw-probe"
_GONE = (404, 409)


class Identity(NamedTuple):
    """The agent whose token is in use, and the node."""

    address: str
    peer: str

    @property
    def own_graph(self) -> str:
        """An id that no other node chooses. With a slash, an old build would lose sight of it."""
        return _OWN_GRAPH_PREFIX + hashlib.sha256(self.peer.encode()).hexdigest()[:16]


class DkgClient:
    """Many threads may share it. It sends nothing until it is asked to."""

    def __init__(self, settings: DkgSettings) -> None:
        self.settings = settings
        self.link = Link(settings)
        self._identity: Identity | None = None
        self._routes: Routes | None = None

    def version(self) -> str:
        return str(replies.field(self.link.call("GET", "/api/status"), "version", str))

    def uptime(self) -> float:
        """Return the seconds since the node started."""
        status = self.link.call("GET", "/api/status")
        return float(replies.field(status, "uptimeMs", int | float)) / 1000

    def identity(self, *, fresh: bool = False, timeout: float | None = None) -> Identity:
        """Unlike the status route, this one checks the token. With a `timeout` it asks once."""
        if fresh or self._identity is None:
            ask = partial(self.link.send, timeout=timeout) if timeout else self.link.insist
            found = replies.body(ask("GET", "/api/agent/identity"))
            address = replies.field(found, "agentAddress", str)
            self._identity = Identity(address, str(found.get("peerId", address)))
        return self._identity

    def graph(self) -> str:
        """Return the id of the configured graph, which by default is the node's own."""
        return self.settings.context_graph or self.identity().own_graph

    def graph_of(self, entry: Entry) -> str:
        """Return the id of the graph that an outbox row means."""
        return self.identity().own_graph if entry.graph == OWN_GRAPH else entry.graph

    def routes(self) -> Routes:
        """Ask once which generation of routes the node serves."""
        if self._routes is None:
            scope = _scope(self.graph())
            reply = self.link.insist("GET", path(CURRENT.read, _NO_ASSET), scope)
            if not (replies.lacks_route(reply) or replies.is_refusal(reply)):
                replies.body(reply)
            self._routes = LEGACY if replies.lacks_route(reply) else CURRENT
        return self._routes

    def has_graph(self, graph: str) -> bool:
        found = self.link.call("GET", "/api/context-graph/exists", {"id": graph})
        return bool(replies.field(found, "exists", bool))

    def ensure_graph(self, graph: str) -> None:
        """Create the context graph, invite-only, unless it exists."""
        if self.has_graph(graph):
            return
        fields = {"id": graph, "name": graph, "accessPolicy": 1}
        if graph != self.identity().own_graph or self.routes() is not LEGACY:
            self._create_graph(graph, fields)
            return
        try:
            # Without this list, an old build takes shares from any peer that learns the id.
            self._create_graph(graph, fields | {"allowedPeers": [self.identity().peer]})
        except DkgRefusedError as error:
            self._create_graph(graph, fields)
            log.warning(
                "the DKG node will not keep other peers' shares out of %s: %s", graph, error
            )

    def _create_graph(self, graph: str, fields: dict[str, Any]) -> None:
        try:
            self.link.call("POST", "/api/context-graph/create", fields)
        except DkgRefusedError:
            if not self.has_graph(graph):
                raise

    def graphs(self) -> dict[str, dict[str, Any]]:
        listed = replies.field(
            self.link.call("GET", "/api/context-graph/list"), "contextGraphs", list
        )
        return {replies.field(row, "id", str): row for row in listed}

    def sub_graphs(self, graph: str) -> list[str]:
        """Return the names of a graph's registered sub-graphs."""
        reply = self.link.insist("GET", "/api/sub-graph/list", _scope(graph))
        if replies.lacks_route(reply):
            return []
        found = replies.body(reply)
        try:
            return [
                replies.field(row, "name", str) for row in replies.field(found, "subGraphs", list)
            ]
        except DkgUnavailableError:
            raise DkgRefusedError("the node lists its sub-graphs in an unknown form") from None

    def create(self, graph: str, asset: str) -> str:
        """Open an empty asset and return its URI. Some builds reset an asset that exists."""
        found = self.link.call("POST", self.routes().create, {**_scope(graph), "name": asset})
        return str(replies.field(found, "assertionUri", str))

    def write(
        self,
        graph: str,
        asset: str,
        triples: Iterable[Triple],
        before: Callable[[], None] | None = None,
    ) -> None:
        """Add triples to an asset in Working Memory, which need not exist."""
        fields = {**_scope(graph), "quads": [triple._asdict() for triple in triples]}
        reply = self.link.insist("POST", path(self.routes().write, asset), fields, before)
        replies.field(self._asset_body(reply), "written", int)

    def read(self, graph: str, asset: str) -> list[Triple]:
        routes = self.routes()
        reply = self.link.insist(routes.read_method, path(routes.read, asset), _scope(graph))
        return [] if _is_gone(reply) else replies.triples(self._asset_body(reply))

    def discard(self, graph: str, asset: str) -> None:
        """Drop an asset from Working Memory, if it is there."""
        reply = self.link.insist("POST", path(self.routes().discard, asset), _scope(graph))
        if not _is_gone(reply) or self.read(graph, asset):
            self._asset_body(reply)

    def promoted_subjects(self, graph: str, asset: str) -> list[str]:
        """Return the subjects that the asset's history says were shared out of it."""
        reply = self.link.insist("GET", path(self.routes().history, asset), _scope(graph))
        events = [] if reply.status == 404 else replies.body(reply).get("events") or []
        named = (event.get("rootEntities") for event in events if isinstance(event, dict))
        return [str(subject) for subjects in named for subject in subjects or ()]

    def triples(self, graph: str, query: str, layer: str, sub_graph: str = "") -> list[Triple]:
        """Run a query that selects `?s ?p ?o`."""
        rows = self.query(graph, query, layer, sub_graph)
        return [Triple(*(replies.field(row, name, str) for name in "spo")) for row in rows]

    def query(self, graph: str, query: str, layer: str, sub_graph: str = "") -> list[Row]:
        """`layer` is `working`, `shared` or `published`."""
        fields = {**_scope(graph), "sparql": sparql.scoped(query)}
        if sub_graph and self.routes() is LEGACY:
            # An old build refuses a view of a sub-graph, but keeps one under this longer id.
            fields |= _scope(f"{graph}/{sub_graph}")
        elif sub_graph:
            fields["subGraphName"] = sub_graph
        if layer == "working":
            fields |= {"view": "working-memory", "agentAddress": self.identity().address}
        elif layer == "shared":
            fields["view"] = "shared-working-memory"
        return sparql.as_asked(query, replies.rows(self.link.call("POST", "/api/query", fields)))

    def turn_places(self, graph: str) -> list[str]:
        """Ask an old build where in a graph it keeps turns, as paths below the graph's URI."""
        root = f"did:dkg:context-graph:{graph}/"
        query = (
            f"SELECT DISTINCT ?g WHERE {{ GRAPH ?g {{ ?s a <{v.TURN}> }}"
            f" FILTER(STRSTARTS(STR(?s), {rdf.literal(f'{root}turn/')})) }}"
        )
        rows = replies.rows(
            self.link.call("POST", "/api/query", {**_scope(graph), "sparql": query})
        )
        places = (replies.field(row, "g", str) for row in rows)
        return [place.removeprefix(root) for place in places if place.startswith(root)]

    def _asset_body(self, reply: Reply) -> dict[str, Any]:
        if replies.lacks_route(reply):
            # Nodes update themselves, and the routes have changed under a running client.
            self._routes = None
        return replies.body(reply)


def path(route: str, name: str) -> str:
    return route.format(quote(name, safe=""))


def _scope(graph: str) -> dict[str, str]:
    return {"contextGraphId": graph}


def _is_gone(reply: Reply) -> bool:
    absent = reply.status in _GONE or reply.code == "CONTEXT_GRAPH_NOT_FOUND"
    return absent and replies.is_refusal(reply)
