"""Answering one hook within a deadline. Every failure becomes a message for the user."""

import json
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...errors import OpenClawInputError
from ...text.fence import inline

if TYPE_CHECKING:
    from .event import Event

EVENTS = ("SessionStart", "Stop", "SubagentStop")
DEADLINE_SECONDS = 5.0
_CAUSE_LENGTH = 300
Reply = dict[str, Any]


def respond(read: Callable[[], bytes], deadline: float = DEADLINE_SECONDS) -> Reply:
    """Return what to print for the payload that `read` gives. Nothing here makes Claude go on."""
    call = _Call(read)
    worker = threading.Thread(target=call.run, daemon=True)
    worker.start()
    worker.join(deadline)
    if call.reply is None:
        cause = _hand_over_migration() or f"no answer within {deadline:g} seconds"
        return _failure(call.event, cause)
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
    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read
        self.event: object = None
        self.reply: Reply | None = None

    def run(self) -> None:
        try:
            payload = _parse(self._read())
            self.event = payload.get("hook_event_name")
            self.reply = _handle(payload) if self.event in EVENTS else {}
        except Exception as error:
            self.reply = _failure(self.event, str(error) or type(error).__name__)


def _parse(data: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise OpenClawInputError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise OpenClawInputError("the hook's input is not a JSON object")
    return payload


def _handle(payload: dict[str, Any]) -> Reply:
    from .event import Event

    event = Event(payload)
    if event.name == "SessionStart":
        return _start(event)
    from .stop import keep_answers

    keep_answers(event)
    return {}


def _start(event: "Event") -> Reply:
    from .start import briefing

    text, cause = briefing(event)
    return _for_claude(text) | (_for_user("shared memory is unavailable", cause) if cause else {})


def _failure(event: object, cause: str) -> Reply:
    if event == "SessionStart":
        text = "Memory is unavailable: stored preferences, handoffs and notes could not be read."
        return _for_claude(text) | _for_user("memory is unavailable", cause)
    return _for_user("memory is unavailable, so this answer was not saved", cause)


def _for_claude(text: str) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _for_user(what: str, cause: str) -> Reply:
    return {"systemMessage": f"stigmem-openclaw: {what}: {inline(cause[:_CAUSE_LENGTH])}"}
