"""The HTTP API of one node. It knows assets and triples, and nothing of what they mean."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

from ..transport import Reply
from . import rdf, replies, sparql
from .errors import DkgRefusedError
from .link import Link
from .rdf import Triple
from .replies import Row
from .routes import CURRENT, LEGACY, Routes
from .settings import DkgSettings

_GRAPH_ONTOLOGY = "https://dkg.network/ontology#"
_NO_ASSET = "stigmem-openclaw-probe"
_GONE = (404, 409)


class Identity(NamedTuple):
    address: str
    peer: str


class DkgClient:
    """Many threads may share it. It sends nothing until it is asked to."""

    def __init__(self, settings: DkgSettings) -> None:
        self.settings = settings
        self.link = Link(settings)
        self._identity: Identity | None = None
        self._routes: Routes | None = None

    def version(self) -> str:
        return str(replies.field(self.link.call("GET", "/api/status"), "version", str))

    def identity(self, *, fresh: bool = False) -> Identity:
        """Unlike the status route, this one checks the token."""
        if fresh or self._identity is None:
            found = self.link.call("GET", "/api/agent/identity")
            address = replies.field(found, "agentAddress", str)
            self._identity = Identity(address, found.get("peerId", address))
        return self._identity

    def routes(self) -> Routes:
        """Ask once which generation of routes the node serves."""
        if self._routes is None:
            scope = _scope(self.settings.context_graph)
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
        try:
            fields = {"id": graph, "name": graph, "accessPolicy": 1}
            self.link.call("POST", "/api/context-graph/create", fields)
        except DkgRefusedError:
            if not self.has_graph(graph):
                raise

    def graphs(self) -> dict[str, dict[str, Any]]:
        listed = replies.field(
            self.link.call("GET", "/api/context-graph/list"), "contextGraphs", list
        )
        return {replies.field(row, "id", str): row for row in listed}

    def is_public(self, graph: str) -> bool:
        """Say whether the graph is known to be open to any peer."""
        row = self.graphs().get(graph, {})
        if row.get("isSystem") or "accessPolicy" in row:
            return bool(row.get("isSystem")) or row["accessPolicy"] in ("public", 0)
        # Older builds list no policy, but announce each open graph in the `ontology` graph.
        query = f"SELECT ?p ?o WHERE {{ <did:dkg:context-graph:{graph}> ?p ?o }}"
        said = {row["p"]: row["o"] for row in self.query("ontology", query, "published")}
        policy = rdf.value(said.get(f"{_GRAPH_ONTOLOGY}accessPolicy", ""))
        return policy == "public" or (not policy and f"{_GRAPH_ONTOLOGY}gossipTopic" in said)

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

    def triples(self, graph: str, query: str, layer: str) -> list[Triple]:
        """Run a query that selects `?s ?p ?o`."""
        rows = self.query(graph, query, layer)
        return [Triple(*(replies.field(row, name, str) for name in "spo")) for row in rows]

    def query(self, graph: str, query: str, layer: str) -> list[Row]:
        """`layer` is `working`, `shared` or `published`."""
        fields = {**_scope(graph), "sparql": sparql.scoped(query)}
        if layer == "working":
            fields |= {"view": "working-memory", "agentAddress": self.identity().address}
        elif layer == "shared":
            fields["view"] = "shared-working-memory"
        return replies.rows(self.link.call("POST", "/api/query", fields))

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
    return reply.status in _GONE and replies.is_refusal(reply)
