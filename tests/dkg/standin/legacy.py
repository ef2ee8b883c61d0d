"""10.0.0-rc.1, with its faults."""

import re
from typing import ClassVar

from .node import PEER, Node, graph_uri, needed, shared_uri
from .store import Refusal, line, spell, wire

FORM = re.compile(
    r"\s*((prefix|base)\s[^\n]*\n\s*)*(select|construct|ask|describe)\b", re.IGNORECASE
)


class LegacyNode(Node):
    version = "10.0.0-rc.1"
    address = PEER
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

    def restart(self):
        """Graphs and their content last, and subscriptions do not."""
        self.subscribed = False

    def list_graphs(self, fields):
        listed = super().list_graphs(fields)["contextGraphs"]
        rows = [row | {"subscribed": self.subscribed or row["isSystem"]} for row in listed]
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
        self.store.remove(q for q in moving if "\\" not in spell(q.object))
        if moving:
            event = {"type": "promoted", "timestamp": self.now(), "fromLayer": "WM"}
            event |= {"toLayer": "SWM", "shareOperationId": "share-1", "rootEntities": subjects}
            self.states[uri] = ("promoted", "SWM", [event])
        return {"promotedCount": len(moving)}

    def discard(self, fields, name):
        self.store.drop(self.asset(fields, name))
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

    def scope(self, query, graphs, fields):
        if not FORM.match(query):
            raise Refusal(400, "SPARQL rejected: it must start with a query form")
        lowered = query.lower()
        if "graph " in lowered or ("from " in lowered and "view" not in fields):
            return query
        return super().scope(query, graphs, fields)

    def turn_layer(self, asked):
        return "wm" if asked == "wm" else "swm"

    def turn_names(self, graph, now):
        return f"{graph_uri(graph)}/turn/{PEER}-{now}", f"turn-{now}"

    def turn_title(self, markdown, name):
        heading = re.search(r"^# (.+)", markdown, re.MULTILINE)
        return heading and heading[1]
