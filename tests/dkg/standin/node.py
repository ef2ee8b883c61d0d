"""What every build does: identity, context graphs, queries and turns."""

import hashlib
import re
import secrets
import time
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from .store import ESCAPES, Refusal, Store, quad

PEER = "12D3KooWStandInStandInStandInStandInStandInStandIn11"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
SCHEMA = "http://schema.org/"
NETWORK = "https://dkg.network/ontology#"
DATE_TIME = "^^<http://www.w3.org/2001/XMLSchema#dateTime>"
UPDATE = re.compile(r"\s*(insert|delete|load|clear|drop|create|copy|move|add)\b", re.IGNORECASE)


def graph_uri(graph):
    return f"did:dkg:context-graph:{graph}"


def place(fields):
    """Return the path of the graph, or of the sub-graph, that a request names."""
    return "/".join(filter(None, (fields.get("contextGraphId"), fields.get("subGraphName"))))


def shared_uri(graph):
    return f"{graph_uri(graph)}/_shared_memory"


def text(value):
    return f'"{value.translate(ESCAPES)}"'


def needed(fields, *names):
    if missing := [name for name in names if not fields.get(name)]:
        raise Refusal(400, f"Missing {missing}")
    return [fields[name] for name in names]


class Node:
    """A handler takes the request's fields, and the name or id in its path if there is one.

    `caller` is the agent whose token the request has, or None for the node's own token.
    """

    version: ClassVar[str]
    encrypts: ClassVar[bool]
    published_view: ClassVar[str]
    bad_input: ClassVar[int]
    ellipsis: ClassVar[str]
    routes: ClassVar = {
        "GET /api/status": "status",
        "GET /api/agent/identity": "identity",
        "POST /api/context-graph/create": "create_graph",
        "GET /api/context-graph/exists": "graph_exists",
        "GET /api/context-graph/list": "list_graphs",
        "GET /api/context-graph/{}/participants": "participants",
        "POST /api/agent/register": "register",
        "POST /api/sub-graph/create": "create_sub_graph",
        "GET /api/sub-graph/list": "list_sub_graphs",
        "POST /api/query": "query",
        "POST /api/memory/turn": "turn",
        "POST /api/memory/search": "search",
        "GET /api/file/{}": "file",
    }

    def __init__(self, peer=PEER):
        self.peer = self.address = peer
        self.caller = None
        self.agents = {}
        self.neighbours = []
        self.started = time.monotonic()
        self.store = Store()
        self.allowed = {}
        self.sub_graphs = {}
        self.graphs = {}
        self.states = {}
        self.files = {}
        self.owners = {}
        self._last = datetime.min.replace(tzinfo=UTC)
        for system in ("agents", "ontology"):
            self.graphs[system] = {"name": system, "description": "System", "isSystem": True}
        self.define("testing", "testing", public=True, description="Default")

    def saved(self):
        """Return what the node's store file holds at this moment."""
        return list(self.store.engine), deepcopy((self.graphs, self.allowed, self.states))

    def restart(self, saved=None):
        """Start again. With `saved`, all that was acknowledged since then is undone."""
        self.started = time.monotonic()
        if saved:
            self.store = Store()
            self.store.engine.extend(saved[0])
            self.graphs, self.allowed, self.states = deepcopy(saved[1])

    def now(self):
        """Return a time in milliseconds that no earlier call returned."""
        self._last = max(datetime.now(UTC), self._last + timedelta(milliseconds=1))
        return self._last.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def status(self, fields):
        return {
            "name": "stand-in",
            "version": self.version,
            "peerId": self.peer,
            "nodeRole": "edge",
            "networkId": "0" * 16,
            "storeBackend": "oxigraph-worker",
            "uptimeMs": int(1000 * (time.monotonic() - self.started)),
            "connectedPeers": 0,
        }

    def identity(self, fields):
        return {
            "agentAddress": self.caller or self.address,
            "agentDid": f"did:dkg:agent:{self.caller or self.address}",
            "name": "stand-in",
            "framework": "DKG",
            "peerId": self.peer,
            "nodeIdentityId": "0",
        }

    def register(self, fields):
        token, address = secrets.token_urlsafe(24), f"0x{secrets.token_hex(20)}"
        self.agents[token] = address
        return {"agentAddress": address, "authToken": token, "mode": "custodial"}

    def create_graph(self, fields):
        graph, name = needed(fields, "id", "name")
        if not re.fullmatch(r"[\w:/.@-]{1,256}", graph, re.ASCII):
            raise Refusal(400, "Invalid context graph id")
        if graph in self.graphs:
            raise Refusal(409, f'Context graph "{graph}" already exists')
        if '"' in name:
            raise Refusal(500, "Parser error")
        public = fields.get("accessPolicy") != 1 and not fields.get("private")
        self.define(graph, name, public=public, creator=f"did:dkg:agent:{self.peer}")
        agents = [] if public else [self.caller or self.address, *fields.get("allowedAgents", ())]
        self.allowed[graph] = {"agents": agents, "peers": fields.get("allowedPeers")}
        return {"created": graph, "uri": graph_uri(graph)}

    def define(self, graph, name, *, public, **more):
        self.graphs[graph] = {"name": name, **more, "createdAt": self.now(), "isSystem": False}
        policy = text("public" if public else "private")
        home = graph_uri("ontology") if public else f"{graph_uri(graph)}/_meta"
        self.store.add(home, [quad(graph_uri(graph), f"{NETWORK}accessPolicy", policy)])

    def is_public(self, graph):
        return bool(self.store.held(graph_uri("ontology"), graph_uri(graph)))

    def graph_exists(self, fields):
        return {"id": fields["id"], "exists": fields["id"] in self.graphs}

    def list_graphs(self, fields):
        rows = [
            {"id": graph, "uri": graph_uri(graph), **row, "subscribed": True, "synced": True}
            for graph, row in self.graphs.items()
        ]
        return {"contextGraphs": rows, "paranets": rows}

    def participants(self, fields, graph):
        agents = self.allowed.get(graph, {}).get("agents", [])
        return {"contextGraphId": graph, "allowedAgents": agents}

    def create_sub_graph(self, fields):
        graph, name = needed(fields, "contextGraphId", "subGraphName")
        self.sub_graphs.setdefault(graph, []).append(name)
        return {"created": name, "contextGraphId": graph}

    def list_sub_graphs(self, fields):
        (graph,) = needed(fields, "contextGraphId")
        names = self.sub_graphs.get(graph, [])
        return {"contextGraphId": graph, "subGraphs": [{"name": name} for name in names]}

    def gossip(self, graph, quads):
        """Hand a share to each neighbour that has a graph of this id, whoever made that one."""
        invited = self.participants({}, graph)["allowedAgents"]
        for other in self.neighbours:
            senders = other.allowed.get(graph, {}).get("peers") or [self.peer]
            legible = not (self.encrypts and invited) or other.address in invited
            if graph in other.graphs and self.peer in senders and legible:
                other.store.add(shared_uri(graph), quads)

    def asset_uri(self, graph, name, address=None):
        return f"{graph_uri(graph)}/assertion/{address or self.address}/{name}"

    def asset(self, fields, name):
        if re.search(r'[/\s<>"{}|^`\\]', name) or len(name) > 256:
            raise Refusal(400, "Invalid assertion name")
        return self.asset_uri(*needed(fields, "contextGraphId"), name)

    def insert(self, uri, quads):
        if not quads or not all(isinstance(item, dict) for item in quads):
            raise Refusal(400, 'Missing "quads"')
        if any(re.match("urn:dkg:(file|extraction):", item["subject"]) for item in quads):
            raise Refusal(400, "Subject is in a reserved namespace")
        try:
            self.store.add(uri, quads)
        except SyntaxError as error:
            raise Refusal(self.bad_input, str(error)) from None
        return {"written": len(quads)}

    def claim(self, graph, subjects):
        """The first peer to share a subject owns it."""
        for subject in subjects:
            if (owner := self.owners.get((graph, subject), self.peer)) != self.peer:
                raise Refusal(self.bad_input, f"<{subject}> is owned by peer {owner}")

    def query(self, fields):
        (query,) = needed(fields, "sparql")
        if UPDATE.match(query):
            raise Refusal(400, "SPARQL rejected: updates are not allowed")
        graphs = self.visible(fields)
        try:
            result = self.store.query(self.scope(query, graphs, fields))
        except SyntaxError as error:
            raise Refusal(self.bad_input, str(error)) from None
        return {"result": result, "phases": {"execute": 1, "serverTotal": 1}}

    def visible(self, fields):
        graph, view = place(fields), fields.get("view")
        if view == "working-memory":
            if self.caller not in (None, fields.get("agentAddress")):
                return []
            prefix = self.asset_uri(graph, "", fields.get("agentAddress", "nobody"))
            name = fields.get("assertionName")
            return [prefix + name] if name else self.store.graphs(prefix)
        if view == "shared-working-memory" or fields.get("graphSuffix") == "_shared_memory":
            return [shared_uri(graph)]
        if view not in (None, self.published_view):
            raise Refusal(400, f"Invalid view {view}")
        both = fields.get("includeSharedMemory") or fields.get("includeWorkspace")
        return [graph_uri(graph), shared_uri(graph)] if both else [graph_uri(graph)]

    def scope(self, query, graphs, fields):
        """Wrap the pattern by text search, so that it matches in one graph at a time."""
        opening = re.search(r"where\s*\{", query, re.IGNORECASE)
        depth = 1
        for brace in re.finditer("[{}]", query[opening.end() :]) if opening else ():
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                start, end = opening.end(), opening.end() + brace.start()
                names = " ".join(f"<{graph}>" for graph in graphs or ["urn:none"])
                if len(graphs) > 1:
                    head = f"VALUES ?_viewGraph {{ {names} }} GRAPH ?_viewGraph"
                else:
                    head = f"GRAPH {names}"
                return f"{query[:start]} {head} {{ {query[start:end]} }} {query[end:]}"
        return query

    def turn(self, fields):
        graph, markdown = needed(fields, "contextGraphId", "markdown")
        session = fields.get("sessionUri")
        if session and re.search(r'[\s<>"{}]', session):
            raise Refusal(400, "Invalid sessionUri")
        now, layer = self.now(), self.turn_layer(fields.get("layer"))
        uri, name = self.turn_names(graph, now)
        digest = f"keccak256:{hashlib.sha3_256(markdown.encode()).hexdigest()}"
        self.files[digest] = markdown.encode()
        summary = markdown if len(markdown) <= 2_000 else markdown[:2_000] + self.ellipsis
        quads = [
            quad(uri, TYPE, f"{SCHEMA}ConversationTurn"),
            quad(uri, f"{SCHEMA}description", text(summary)),
            quad(uri, f"{SCHEMA}dateCreated", text(now) + DATE_TIME),
            quad(uri, f"{SCHEMA}agent", f"did:dkg:agent:{self.peer}"),
            quad(uri, "http://dkg.io/ontology/sourceFile", f"urn:dkg:file:{digest}"),
            quad(uri, "http://dkg.io/ontology/sourceContentType", text("text/markdown")),
            quad(uri, "http://dkg.io/ontology/rootEntity", uri),
        ]
        if session:
            quads += [quad(uri, f"{SCHEMA}isPartOf", session)]
            quads += [quad(session, f"{SCHEMA}hasPart", uri)]
        if title := self.turn_title(markdown, name):
            quads += [quad(uri, f"{SCHEMA}name", text(title))]
        home = self.asset_uri(place(fields), name, self.caller)
        if layer != "wm":
            home = shared_uri(place(fields))
            self.graphs.setdefault(graph, {"name": graph, "isSystem": False})
        self.store.add(home, quads)
        return {
            "turnUri": uri,
            "fileHash": digest,
            "layer": layer,
            "graph": home,
            "structuralTripleCount": 0,
            "semanticTripleCount": 0,
            "totalQuads": len(quads),
            "embeddingId": None,
            "sessionUri": session,
        }

    def search(self, fields):
        graph, query = needed(fields, "contextGraphId", "query")
        layers = fields.get("memoryLayers", ["swm"])
        homes = self.store.graphs(self.asset_uri(graph, "")) if "wm" in layers else []
        subjects = {}
        for home in homes + [shared_uri(graph)] * ("swm" in layers):
            for found in self.store.read(home):
                name = found["predicate"].removeprefix(SCHEMA)
                subjects.setdefault(found["subject"], {})[name] = found["object"]
        results = [
            {"entityUri": uri, "label": said["name"], "snippet": said.get("description")}
            | {"sources": ["sparql"], "similarity": None, "sourceFile": None, "memoryLayer": None}
            for uri, said in subjects.items()
            if "name" in said
            and query.lower() in (said["name"] + said.get("description", "")).lower()
        ][: fields.get("limit", 20)]
        return {
            "query": query,
            "contextGraphId": graph,
            "resultCount": len(results),
            "results": results,
        }

    def file(self, fields, digest):
        if digest not in self.files:
            raise Refusal(404, "File not found")
        return self.files[digest]
