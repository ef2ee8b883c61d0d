"""A loopback proxy in front of a live node, which records requests and can break them."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx


class Server(ThreadingHTTPServer):
    # With the default of 5, a burst loses a connection, which is retried a second later.
    request_queue_size = 64


class Seen(NamedTuple):
    method: str
    path: str
    session: str | None
    body: bytes


class Proxy:
    """`fault(number, handler)` may answer a request itself; it returns True if it did."""

    def __init__(self, node):
        self.key = node.key
        self.seen = []
        self.fault = None
        self.upstream = httpx.Client(base_url=node.url, timeout=60, trust_env=False)
        self.lock = threading.Lock()
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.proxy = self
        self.server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        self.upstream.close()

    def reset(self, fault=None):
        self.seen, self.fault = [], fault


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        proxy = self.server.proxy
        self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        with proxy.lock:
            number = len(proxy.seen)
            proxy.seen.append(
                Seen(self.command, self.path, self.headers["Stigmem-Session"], self.body)
            )
        if not (proxy.fault and proxy.fault(number, self)):
            reply = self.forward()
            self.answer(reply.status_code, reply.content, reply.headers.get("Retry-After"))

    do_POST = do_GET

    def forward(self):
        kept = ("Authorization", "Content-Type", "Stigmem-Session")
        headers = {name: self.headers[name] for name in kept if name in self.headers}
        return self.server.proxy.upstream.request(
            self.command, self.path, content=self.body, headers=headers
        )

    def answer(self, status, content, retry_after=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(content)
        return True
