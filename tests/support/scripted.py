"""What OpenClaw talks to in tests: a scripted chat model and a stand-in for Telegram's Bot API.

A message carries its own script, written with `say` and `call`. Each is encoded, so that the text
of a script never shows in a request and a test can search requests for leaks.
"""

import itertools
import json
import queue
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ORDER = re.compile(r"script-([0-9a-f]+)-end")
_SERIAL = itertools.count(1)
IDLE_ANSWER = "Nothing is scripted."


def _order(**fields):
    return f"script-{json.dumps({'serial': next(_SERIAL), **fields}).encode().hex()}-end"


def say(text):
    """A message that the model answers with `text`."""
    return _order(say=text)


def call(tool, /, **arguments):
    """A message that makes the model call a tool, through tool search if need be, and echo it."""
    return _order(tool=tool, arguments=arguments)


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


class Exchange:
    """One request to the model, with the script that it follows and the tool result in it."""

    def __init__(self, body, spent):
        self.body = body
        messages = body["messages"]
        self.system = "\n".join(
            text_of(m) for m in messages if m["role"] in ("system", "developer")
        )
        answered = [i for i, m in enumerate(messages) if m["role"] == "assistant"]
        fresh = messages[answered[-1] + 1 :] if answered else messages
        self.prompt = "\n".join(text_of(m) for m in fresh if m["role"] == "user")
        results = [m for m in fresh if m["role"] == "tool"]
        self.result = text_of(results[-1]) if results else None
        if results:
            self.order = spent.get(results[-1]["tool_call_id"])
        else:
            orders = (found[0] for found in _ORDER.finditer(self.prompt))
            new = [order for order in orders if order not in spent.values()]
            self.order = new[-1] if new and body.get("tools") else None

    def reply(self, call_id):
        if self.result is not None:
            return {"content": f"The tool returned this. {self.result}"}
        if self.order is None:
            return {"content": IDLE_ANSWER}
        order = json.loads(bytes.fromhex(_ORDER.fullmatch(self.order)[1]))
        if "say" in order:
            return {"content": order["say"]}
        name, arguments = order["tool"], order["arguments"]
        if name not in (tool["function"]["name"] for tool in self.body["tools"]):
            name, arguments = "tool_call", {"id": name, "args": arguments}
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {
            "tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]
        }


class Peers(ThreadingHTTPServer):
    """Both services on one free loopback port. `exchanges` and `sent` record what arrived."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exchanges, self.sent = [], []
        self._spent, self._updates, self._lock = {}, queue.Queue(), threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def deliver(self, text, sender, chat, **more):
        """Queue a Telegram message, with any further fields. A negative chat is a group."""
        number = next(_SERIAL)
        room = {"type": "supergroup", "title": "Team"} if chat < 0 else {"type": "private"}
        message = {
            "message_id": number,
            "date": int(time.time()),
            "chat": {"id": chat, **room},
            "from": {"id": sender, "is_bot": False, "first_name": f"Sender {sender}"},
            "text": text,
            **more,
        }
        self._updates.put({"update_id": number, "message": message})

    def complete(self, body):
        with self._lock:
            exchange, call_id = Exchange(body, self._spent), f"call{next(_SERIAL)}"
            self._spent[call_id] = exchange.order
            self.exchanges.append(exchange)
        delta = exchange.reply(call_id)
        finish = "tool_calls" if "tool_calls" in delta else "stop"
        choices = [
            {"delta": {"role": "assistant", **delta}},
            {"delta": {}, "finish_reason": finish},
        ]
        head = {"id": call_id, "object": "chat.completion.chunk", "model": body["model"]}
        events = [json.dumps({**head, "choices": [{"index": 0, **choice}]}) for choice in choices]
        return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])

    def telegram(self, method, body):
        if method == "getUpdates":
            with suppress(queue.Empty):
                return [self._updates.get(timeout=1)]
            return []
        if method == "sendMessage":
            self.sent.append(body)
            chat = {"id": int(body["chat_id"]), "type": "private"}
            return {"message_id": next(_SERIAL), "date": int(time.time()), "chat": chat}
        bot = {"id": 1, "is_bot": True, "first_name": "Bot", "username": "scripted_bot"}
        return {"getMe": bot, "getWebhookInfo": {"url": ""}}.get(method, True)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(raw) if raw.startswith(b"{") else {}
        if self.path.endswith("/chat/completions"):
            self._send("text/event-stream", self.server.complete(body))
        else:
            result = self.server.telegram(self.path.partition("?")[0].rpartition("/")[2], body)
            self._send("application/json", json.dumps({"ok": True, "result": result}))

    do_GET = do_POST

    def _send(self, kind, text):
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
