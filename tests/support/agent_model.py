"""Runs a command beside a scripted model, in a network namespace: `agent_model.py LOG COMMAND...`.

The model speaks the streaming APIs of Anthropic, OpenAI and Google. A prompt carries its own
script, written with `script`: one step for each time that the model is asked. The script is
encoded, so that a test can search the requests for its text. Each request is added to LOG.
"""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8471
URL = f"http://127.0.0.1:{PORT}"
_SCRIPT = re.compile(r"script-([0-9a-f]+)-end")
_STEPS_TAKEN = {}


def script(*steps):
    """Encode steps: a text to say, or `{"tool": NAME, "args": ...}`, perhaps with a `pause`."""
    return f"script-{json.dumps([uuid.uuid4().hex[:6], *steps]).encode().hex()}-end"


def next_step(body):
    """Follow the last script that the user's side wrote. A request without tools is a side job."""
    turns = body.get("messages") or body.get("input") or body.get("contents") or []
    asked = [turn for turn in turns if turn.get("role") == "user" or turn.get("recipient")]
    scripts = _SCRIPT.findall(json.dumps(asked))
    if not (scripts and body.get("tools")):
        return "Nothing is scripted."
    taken = _STEPS_TAKEN[scripts[-1]] = _STEPS_TAKEN.get(scripts[-1], 0) + 1
    steps = json.loads(bytes.fromhex(scripts[-1]))
    return steps[taken] if taken < len(steps) else "Done."


def anthropic_events(step, name):
    if isinstance(step, str):
        opening, piece = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        opening = {"type": "tool_use", "id": f"toolu_{name}", "name": step["tool"], "input": {}}
        piece = {"type": "input_json_delta", "partial_json": json.dumps(step["args"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": name, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    yield "message_start", {"message": {**head, "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": opening}
    yield "content_block_delta", {"index": 0, "delta": piece}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def openai_events(step, name):
    if isinstance(step, str):
        text = {"type": "output_text", "text": step}
        output = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": [text]}
    else:
        namespace, _, tool = step["tool"].rpartition(".")
        output = {"type": "function_call", "call_id": name, "name": tool}
        output |= {"namespace": namespace or None, "arguments": json.dumps(step["args"])}
    yield "response.created", {"response": {"id": name}}
    yield "response.output_item.done", {"item": output}
    yield "response.completed", {"response": {"id": name}}


def google_reply(step):
    if isinstance(step, str):
        part = {"text": step}
    else:
        part = {"functionCall": {"name": step["tool"], "args": step["args"]}}
    return {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = re.split("[/:]", self.path.partition("?")[0])[-1]
        if route in ("count_tokens", "countTokens"):
            return self.answer(json.dumps({"input_tokens": 1, "totalTokens": 1}))
        step = next_step(body)
        with Path(sys.argv[1]).open("a") as log:
            print(json.dumps({"body": body, "step": step}), file=log)
        time.sleep(step.get("pause", 0) if isinstance(step, dict) else 0)
        if route == "generateContent":
            return self.answer(json.dumps(google_reply(step)))
        if route == "streamGenerateContent":
            return self.answer(f"data: {json.dumps(google_reply(step))}\n\n")
        events = (anthropic_events if route == "messages" else openai_events)(
            step, uuid.uuid4().hex
        )
        lines = (f"event: {k}\ndata: {json.dumps({'type': k, **rest})}\n\n" for k, rest in events)
        return self.answer("".join(lines))

    def answer(self, text):
        self.send_response(200)
        self.send_header(
            "Content-Type", "application/json" if text[0] == "{" else "text/event-stream"
        )
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def raise_loopback():
    set_flags, up = 0x8914, 0x1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sh22x", b"lo", up))


if __name__ == "__main__":
    raise_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
