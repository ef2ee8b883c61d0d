"""The HTTP API of one node. It knows assets and triples, and nothing of what they mean."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from ..transport import Reply
from . import replies, sparql, terms
from .errors import DkgRefusedError
from .link import Link
from .replies import Row
from .routes import CURRENT, LEGACY, Routes
from .settings import DkgSettings
from .terms import Triple

LAYERS = ("working", "shared", "published")
_GRAPH_ONTOLOGY = "https://dkg.network/ontology#"
_GONE = (404, 409)


class DkgClient:
    """Many threads may share it. It sends nothing until it is asked to."""

    def __init__(self, settings: DkgSettings) -> None:
        self.settings = settings
        self.link = Link(settings)
        self._address: str | None = None
        self._routes: Routes | None = None

    def version(self) -> str:
        return str(replies.field(self.link.call("GET", "/api/status"), "version", str))

    def address(self, *, fresh: bool = False) -> str:
        """Return the agent's address. Unlike the status route, this one checks the token."""
        if fresh or self._address is None:
            identity = self.link.call("GET", "/api/agent/identity")
            self._address = str(replies.field(identity, "agentAddress", str))
        return self._address

    def routes(self) -> Routes:
        """Ask once which generation of routes the node serves."""
        if self._routes is None:
            scope = _scope(self.settings.context_graph)
            reply = self.link.insist("GET", path(CURRENT.read, self.settings.assertion_name), scope)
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
        policy = terms.value(said.get(f"{_GRAPH_ONTOLOGY}accessPolicy", ""))
        return policy == "public" or (not policy and f"{_GRAPH_ONTOLOGY}gossipTopic" in said)

    def create(self, graph: str, asset: str) -> str:
        """Open an empty asset and return its URI. Some builds reset an asset that exists."""
        found = self.link.call("POST", self.routes().create, {**_scope(graph), "name": asset})
        return str(replies.field(found, "assertionUri", str))

    def write(self, graph: str, asset: str, triples: Iterable[Triple]) -> None:
        """Add triples to an asset in Working Memory, which need not exist."""
        fields = {**_scope(graph), "quads": [triple._asdict() for triple in triples]}
        reply = self.link.send("POST", path(self.routes().write, asset), fields)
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

    def query(self, graph: str, query: str, layer: str) -> list[Row]:
        fields = {**_scope(graph), "sparql": sparql.scoped(query)}
        if layer == "working":
            fields |= {"view": "working-memory", "agentAddress": self.address()}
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
