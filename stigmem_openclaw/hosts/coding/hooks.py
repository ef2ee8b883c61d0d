"""Answering one hook within a deadline. Every failure becomes a message for the user."""

import gc
import json
import os
import sys
import threading
from collections.abc import Callable

from ...errors import OpenClawInputError
from ...text.fence import inline
from .host import Host, Payload, Reply

DEADLINE_SECONDS = 5.0
_CAUSE_LENGTH = 300
_UNAVAILABLE = "Memory is unavailable: stored preferences, handoffs and notes could not be read."


def main(host: Host) -> None:
    """Be one hook's process. It always exits 0, since hosts take 2 as an order to block."""
    gc.disable()  # The process is brief, and most of it is imports, which leave no garbage.
    try:
        # A reader of our own: one that is still waiting at the deadline holds no lock on stdin.
        if reply := respond(host, lambda: os.fdopen(0, "rb", closefd=False).read()):
            print(json.dumps(reply))
        sys.stdout.flush()
    finally:
        # Work that missed the deadline may hold threads that a normal exit would wait for.
        os._exit(0)


def respond(host: Host, read: Callable[[], bytes], deadline: float = DEADLINE_SECONDS) -> Reply:
    """Return what to print for the payload that `read` gives. Nothing here blocks or goes on."""
    call = _Call(host, read)
    worker = threading.Thread(target=call.run, daemon=True)
    worker.start()
    worker.join(deadline)
    if call.reply is None:
        return call.failure(_hand_over_migration() or f"no answer within {deadline:g} seconds")
    return call.reply


def _hand_over_migration() -> str | None:
    """A migration that outlasts a hook would be undone each time, so let a command finish it."""
    import subprocess

    from ...storage.sqlite.database import MIGRATING

    if not MIGRATING:
        return None
    # It outlives this process, in a session of its own, and ends when the migration does.
    subprocess.Popen(
        [sys.executable, "-E", "-P", "-m", "stigmem_openclaw", "spaces"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return "the database is being upgraded in the background, which happens once"


class _Call:
    def __init__(self, host: Host, read: Callable[[], bytes]) -> None:
        self._host, self._read = host, read
        self._payload, self._step = Payload(), ""
        self.reply: Reply | None = None

    def run(self) -> None:
        try:
            self._payload = _parse(self._read())
            self.reply = self._handle()
        except Exception as error:
            self.reply = self.failure(str(error) or type(error).__name__)

    def failure(self, cause: str) -> Reply:
        if self._step.endswith("answer"):
            return _for_user("memory is unavailable, so this answer was not saved", cause)
        briefs = "prompt" if self._host.briefs_at_prompt else "start"
        text = _UNAVAILABLE if self._step in (briefs, "sub-agent") else ""
        return self._for_model(text) | _for_user("memory is unavailable", cause)

    def _handle(self) -> Reply:
        step = self._host.events.get(self._payload.text("hook_event_name") or "")
        self._step = step or ""
        if not (event := self._host.read(self._payload, step) if step else None):
            return {}
        from .steps import handle

        text, fault = handle(self._host, event)
        warning = _for_user("shared memory is unavailable", fault) if fault else {}
        return self._for_model(text) | warning

    def _for_model(self, text: str) -> Reply:
        return self._host.reply(self._payload, text) if text else {}


def _parse(data: bytes) -> Payload:
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise OpenClawInputError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise OpenClawInputError("the hook's input is not a JSON object")
    return Payload(payload)


def _for_user(what: str, cause: str) -> Reply:
    return {"systemMessage": f"stigmem-openclaw: {what}: {inline(cause[:_CAUSE_LENGTH])}"}
