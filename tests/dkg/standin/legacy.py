"""10.0.0-rc.1, with its faults."""

import re
from typing import ClassVar

from .node import Node, graph_uri, needed, shared_uri
from .store import Refusal, line, spell, wire

FORM = re.compile(
    r"\s*((prefix|base)\s[^\n]*\n\s*)*(select|construct|ask|describe)\b", re.IGNORECASE
)
STRING_OR_IRI = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|<[a-z][^>\n]*>""")
MUTATING = re.compile(r"\b(insert|delete|load|clear|drop|create|copy|move|add)\b", re.IGNORECASE)


class LegacyNode(Node):
    version = "10.0.0-rc.1"
    encrypts = False
    published_view = "verified-memory"
    bad_input = 500
    ellipsis = "…"
    routes: ClassVar = Node.routes | {
        "POST /api/assertion/create": "create",
        "POST /api/assertion/{}/write": "write",
        "POST /api/assertion/{}/query": "read",
        "POST /api/assertion/{}/promote": "promote",
        "POST /api/assertion/{}/discard": "discard",
        "GET /api/assertion/{}/history": "history",
    }
    subscribed = True

    def restart(self, saved=None):
        """Subscriptions never last, and without them a graph with a slash is not listed."""
        super().restart(saved)
        self.subscribed = False

    def list_graphs(self, fields):
        listed = super().list_graphs(fields)["contextGraphs"]
        rows = [row | {"subscribed": self.subscribed or row["isSystem"]} for row in listed]
        rows = [row for row in rows if self.subscribed or "/" not in row["id"]]
        return {"contextGraphs": rows, "paranets": rows}

    def create(self, fields):
        uri = self.asset(fields, *needed(fields, "name"))
        self.states.setdefault(uri, ("created", "WM", []))
        return {"assertionUri": uri}

    def write(self, fields, name):
        return self.insert(self.asset(fields, name), fields.get("quads"))

    def read(self, fields, name):
        quads = self.store.read(self.asset(fields, name))
        return {"quads": quads, "count": len(quads)}

    def promote(self, fields, name):
        uri, graph = self.asset(fields, name), fields["contextGraphId"]
        chosen = fields.get("entities", "all")
        if not chosen:
            raise Refusal(400, '"entities" must be "all" or a list that is not empty')
        moving = [q for q in self.store.held(uri) if chosen == "all" or q.subject.value in chosen]
        quads, subjects = [wire(q) for q in moving], sorted({q.subject.value for q in moving})
        if sum(len(line(item, graph_uri(graph)).encode()) for item in quads) > 512 * 1024:
            raise Refusal(500, "Promoted assertion too large for gossip")
        self.claim(graph, subjects)
        for subject in subjects:
            self.store.remove(self.store.held(shared_uri(graph), subject))
        self.store.add(shared_uri(graph), quads)
        self.gossip(graph, quads)
        self.store.remove(q for q in moving if "\\" not in spell(q.object))
        if moving:
            event = {"type": "promoted", "timestamp": self.now(), "fromLayer": "WM"}
            event |= {"toLayer": "SWM", "shareOperationId": "share-1", "rootEntities": subjects}
            self.states[uri] = ("promoted", "SWM", [event])
        return {"promotedCount": len(moving)}

    def discard(self, fields, name):
        uri = self.asset(fields, name)
        self.store.drop(uri)
        # The record of the discard is enough to make the graph exist.
        graph = fields["contextGraphId"]
        self.graphs.setdefault(graph, {"name": graph, "isSystem": False})
        event = {"type": "discarded", "timestamp": self.now(), "fromLayer": "WM", "toLayer": "none"}
        self.states[uri] = ("discarded", None, [event])
        return {"discarded": True}

    def history(self, fields, name):
        uri = self.asset(fields, name)
        if uri not in self.states:
            raise Refusal(404, f"No lifecycle record for {name}")
        state, layer, events = self.states[uri]
        return {
            "contextGraphId": fields["contextGraphId"],
            "agentAddress": self.address,
            "name": name,
            "state": state,
            "memoryLayer": layer,
            "assertionGraph": uri,
            "events": events,
        }

    def visible(self, fields):
        return [graph for graph in super().visible(fields) if "/staging/" not in graph]

    def scope(self, query, graphs, fields):
        if not FORM.match(query):
            raise Refusal(400, "SPARQL rejected: it must start with a query form")
        if word := MUTATING.search(STRING_OR_IRI.sub(" ", query)):
            raise Refusal(400, f'SPARQL rejected: Query contains mutating keyword "{word[0]}".')
        if fields.get("view") and fields.get("subGraphName"):
            raise Refusal(400, "subGraphName cannot be combined with view-based routing")
        lowered = query.lower()
        if "graph " in lowered or ("from " in lowered and "view" not in fields):
            return query
        return super().scope(query, graphs, fields)

    def turn(self, fields):
        """The node cuts a turn at 2,000 UTF-16 units, and fails on half of a pair."""
        last_unit = fields.get("markdown", "").encode("utf-16-be")[3_998:4_000]
        if b"\xd8" <= last_unit < b"\xdc":
            raise Refusal(500, "Failed to write turn: Parser error")
        return super().turn(fields)

    def turn_layer(self, asked):
        return "wm" if asked == "wm" else "swm"

    def turn_names(self, graph, now):
        return f"{graph_uri(graph)}/turn/{self.peer}-{now}", f"turn-{now}"

    def turn_title(self, markdown, name):
        heading = re.search(r"^# (.+)", markdown, re.MULTILINE)
        return heading and heading[1]
