"""The HTTP side of the stand-in, and the faults that a test can switch on."""

import json
import re
import secrets
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from .current import BlindNode, CurrentNode
from .legacy import LegacyNode
from .node import PEER, graph_uri, shared_uri
from .store import Refusal

NODES = {"legacy": LegacyNode, "current": CurrentNode, "blind": BlindNode}
MODES = tuple(NODES)
BODY_BYTES = 10 * 1024 * 1024


class Request(NamedTuple):
    method: str
    path: str
    fields: dict
    text: str
    token: str


class StandIn:
    """`requests` lists all that arrived. While `down` is true, every connection is dropped."""

    def __init__(self, mode="legacy", peer=PEER):
        self.mode = mode
        self.node = NODES[mode](peer)
        self.token = secrets.token_urlsafe(24)
        self.requests = []
        self.down = False
        self._faults = []
        self._changed = threading.Condition()

    def __enter__(self):
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.down = True
        self._server.shutdown()
        self._server.server_close()

    def connect(self, other):
        """Have this node and another pass their shares to each other."""
        self.node.neighbours.append(other.node)
        other.node.neighbours.append(self.node)

    @contextmanager
    def unsaved(self):
        """Restart the node after the block, without anything that it acknowledged there."""
        with self._changed:
            saved = self.node.saved()
        yield
        with self._changed:
            self.node.restart(saved)

    def second_token(self):
        """Register another agent on the node, and return its token."""
        return self.node.register({})["authToken"]

    def working(self, graph):
        """Return the quads of each asset in Working Memory that has any, by name."""
        with self._changed:
            prefix = self.node.asset_uri(graph, "")
            found = {uri: self.node.store.read(uri) for uri in self.node.store.graphs(prefix)}
        return {uri.removeprefix(prefix): quads for uri, quads in found.items() if quads}

    def shared(self, graph):
        with self._changed:
            return self.node.store.read(shared_uri(graph))

    def holds(self, text):
        """Say whether any term in any graph has this text."""
        with self._changed:
            return any(text in found.object.value for found in self.node.store.engine)

    def saw(self, text):
        return any(text in request.text for request in self.requests)

    def receive(self, graph, quads, *, peer="12D3KooWOtherPeer", published=False):
        """Take in quads as if another peer had shared them."""
        with self._changed:
            self.node.store.add(graph_uri(graph) if published else shared_uri(graph), quads)
            self.node.owners |= {(graph, item["subject"]): peer for item in quads}

    def wait_until(self, condition):
        """Block until a request has made `condition()` true. The limit only ends a failing test."""
        with self._changed:
            assert self._changed.wait_for(condition, timeout=60)

    def fail(self, match, status, body=None, *, times=1, headers=None):
        """Answer the next requests whose path or body has the regular expression `match`."""
        body = {"error": "Injected fault"} if body is None else body
        self._add(match, times, lambda request: (status, body, headers or {}))

    def lose_reply(self, match, *, times=1):
        """Carry out the next matching requests, then drop the connection."""
        self._add(match, times, lambda request: self._route(request) and None)

    @contextmanager
    def hold(self, match):
        """Keep the next matching request waiting. The event is set once it has arrived."""
        arrived, released = threading.Event(), threading.Event()

        def wait(request):
            arrived.set()
            released.wait()
            return self._route(request)

        self._add(match, 1, wait)
        try:
            yield arrived
        finally:
            released.set()

    def heal(self):
        with self._changed:
            self.down = False
            self._faults.clear()

    def answer(self, request):
        """Return status, body and headers, or None to drop the connection."""
        if self.down:
            return None
        self.requests.append(request)
        if request.path != "/api/status" and request.token not in (self.token, *self.node.agents):
            return 401, {"error": "Unauthorized"}, {}
        if len(request.text.encode()) > BODY_BYTES:
            return 413, {"error": f"Request body too large (>{BODY_BYTES} bytes)"}, {}
        return self._fault(request)(request)

    def _add(self, match, times, action):
        with self._changed:
            self._faults.append([re.compile(match), times, action])

    def _fault(self, request):
        with self._changed:
            for fault in self._faults:
                if fault[1] and (fault[0].search(request.path) or fault[0].search(request.text)):
                    fault[1] -= 1
                    return fault[2]
        return self._route

    def _route(self, request):
        with self._changed:
            self._changed.notify_all()
            try:
                result = self._dispatch(request)
            except Refusal as refusal:
                return refusal.status, refusal.body, {}
        return (*result, {}) if isinstance(result, tuple) else (200, result, {})

    def _dispatch(self, request):
        self.node.caller = self.node.agents.get(request.token)
        for route, handler in self.node.routes.items():
            found = re.fullmatch(route.format("([^/]+)"), f"{request.method} {request.path}")
            if found:
                return getattr(self.node, handler)(request.fields, *map(unquote, found.groups()))
        raise Refusal(404, "Not found")


class Server(ThreadingHTTPServer):
    request_queue_size = 64


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        url = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        answer = None
        if len(raw) == length:
            fields = json.loads(raw) if raw else dict(parse_qsl(url.query))
            token = self.headers.get("Authorization", "").partition("Bearer ")[2]
            request = Request(self.command, url.path, fields, raw.decode(), token)
            answer = self.server.stand_in.answer(request)
        if answer is None:
            self.close_connection = True
        else:
            self.send(*answer)

    do_GET = do_POST

    def send(self, status, body, headers):
        kind = "text/markdown" if isinstance(body, bytes) else "application/json"
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
