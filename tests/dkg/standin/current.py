"""Builds with the knowledge-assets routes, as their source describes them."""

import hashlib
import re
import uuid
from typing import ClassVar

from .node import PEER, Node, graph_uri, needed, shared_uri
from .store import Refusal

LITERAL_BYTES = 60_000


def java_bytes(term):
    units = memoryview(term.encode("utf-16-le")).cast("H")
    return sum(1 if 0 < unit < 0x80 else 2 if unit < 0x800 else 3 for unit in units)


class CurrentNode(Node):
    """`job_script` lists what each poll of a job reports before the job succeeds."""

    version = "10.0.27"
    encrypts = True
    published_view = "verifiable-memory"
    bad_input = 400
    ellipsis = "..."
    routes: ClassVar = Node.routes | {
        "GET /api/knowledge-assets/swm/share-jobs/{}": "job",
        "POST /api/knowledge-assets": "create",
        "POST /api/knowledge-assets/{}/wm/write": "write",
        "GET /api/knowledge-assets/{}/wm/quads": "read",
        "POST /api/knowledge-assets/{}/wm/discard": "discard",
        "POST /api/knowledge-assets/{}/swm/share": "share",
        "POST /api/knowledge-assets/{}/swm/share-async": "share_async",
    }

    def __init__(self, peer=PEER):
        super().__init__(peer)
        self.address = f"0xaB{hashlib.sha256(peer.encode()).hexdigest()[:38]}"
        self.jobs = {}
        self.job_script = [{"state": "queued"}, {"state": "running"}]

    def list_graphs(self, fields):
        rows = super().list_graphs(fields)["contextGraphs"]
        policies = ["public" if self.is_public(row["id"]) else "private" for row in rows]
        listed = zip(rows, policies, strict=True)
        return {"contextGraphs": [row | {"accessPolicy": policy} for row, policy in listed]}

    def draft(self, fields, name):
        uri = self.asset(fields, name)
        if fields["contextGraphId"] not in self.graphs:
            raise Refusal(400, "Unknown context graph", code="CONTEXT_GRAPH_NOT_FOUND")
        return uri

    def create(self, fields):
        (name,) = needed(fields, "name")
        uri = self.draft(fields, name)
        existed = uri in self.states
        self.states.setdefault(uri, "created")
        number = list(self.states).index(uri)
        public = f"{graph_uri(fields['contextGraphId'])}/_working_memory/{self.address}/{number}"
        found = {"name": name, "assertionUri": public, "alreadyExists": existed}
        if not fields.get("quads"):
            return 201, found | {"status": "draft-open"}
        found |= self.write(fields, name)
        if fields.get("finalize") is False:
            return 201, found | {"status": "draft-open"}
        self.states[uri] = "sealed"
        return 201, found | {"status": "wm-sealed"}

    def write(self, fields, name):
        uri = self.draft(fields, name)
        if self.states.get(uri) == "sealed":
            raise Refusal(409, "Already finalized", code="KA_ASSERTION_ALREADY_FINALIZED")
        if self.states.get(uri) == "promoted":
            raise Refusal(409, "Pull it from SWM first", code="KA_WM_LIFECYCLE_REQUIRED")
        for item in fields.get("quads") or ():
            if len(item["object"]) > 10_000 and java_bytes(item["object"]) > LITERAL_BYTES:
                raise Refusal(400, "Literal too large", code="OVERSIZED_RDF_LITERAL")
        written = self.insert(uri, fields.get("quads"))
        self.states[uri] = "created"
        return written

    def read(self, fields, name):
        uri = self.asset(fields, name)
        if uri not in self.states and not self.store.held(uri):
            raise Refusal(404, f'No knowledge asset "{name}"')
        quads = sorted(self.store.read(uri), key=lambda item: tuple(item.values()))
        return {"quads": quads, "count": len(quads)}

    def discard(self, fields, name):
        uri = self.draft(fields, name)
        if self.states.get(uri) not in ("created", "sealed"):
            raise Refusal(409, "No open draft")
        self.store.drop(uri)
        self.states[uri] = "discarded"
        return {"discarded": True}

    def share(self, fields, name):
        uri, graph = self.draft(fields, name), fields["contextGraphId"]
        if isinstance(fields.get("entities"), list):
            raise Refusal(400, "The asset is the only unit", code="KA_ATOMIC_SHARE_REQUIRED")
        if not (quads := self.store.read(uri)):
            raise Refusal(409, "The draft is empty", code="ASSERTION_EMPTY")
        self.claim(graph, {item["subject"] for item in quads})
        self.store.add(shared_uri(graph), quads)
        self.gossip(graph, quads)
        self.store.drop(uri)
        self.states[uri] = "promoted"
        return {"swmShared": True, "promotedCount": len(quads), "sealed": True}

    def share_async(self, fields, name):
        job = uuid.uuid4().hex
        self.jobs[job] = (fields, name, list(self.job_script))
        return {"jobId": job, "state": "queued"}

    def job(self, fields, job):
        if job not in self.jobs:
            raise Refusal(404, f"No share job {job}")
        asked, name, script = self.jobs[job]
        if not script:
            try:
                self.share(asked, name)
                script.append({"state": "succeeded"})
            except Refusal as refusal:
                cause = {"code": "fatal", "message": str(refusal), "retryable": False}
                script.append({"state": "failed", "lastError": cause})
        step = script[0] if script[0]["state"] in ("succeeded", "failed") else script.pop(0)
        return {"jobId": job, "assertionName": name, **step}

    def scope(self, query, graphs, fields):
        if re.search(r"\bfrom\s+<", query, re.IGNORECASE):
            raise Refusal(400, "FROM is not allowed in a scoped query")
        return super().scope(query, graphs, fields)

    def turn_layer(self, asked):
        if asked not in (None, "wm"):
            raise Refusal(400, 'layer must be "wm"')
        return "wm"

    def turn_names(self, graph, now):
        name = f"turn-{uuid.uuid4().hex}"
        return f"{graph_uri(graph)}/turn/{name}", name

    def turn_title(self, markdown, name):
        return f"Conversation turn {name}"


class BlindNode(CurrentNode):
    version = "10.0.2"

    def visible(self, fields):
        return [] if fields.get("view") == "working-memory" else super().visible(fields)
