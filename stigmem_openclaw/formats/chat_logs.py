"""What people and assistants said in a log of JSON Lines, without what tools and hosts added."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .. import clock

_NO_SPEAKERS = {
    *("system", "developer", "tool", "function", "ipython", "observation", "custom"),
    *("toolresult", "tool_result", "tool_call", "tool_use", "thinking", "reasoning"),
}
_USERS = ("user", "human")
_TEXT_TYPES = (None, "text", "input_text", "output_text")
_TIME_KEYS = ("timestamp", "at", "time", "created_at", "createdAt", "created", "ts", "date")
_SESSION_KEYS = ("sessionId", "session_id", "conversation_id", "conversation", "session")
# Claude Code's marks on lines that have a role, but that neither side of the conversation said.
_HOST_FLAGS = (
    *("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage"),
    *("isVisibleInTranscriptOnly", "scheduledTaskId"),
)
_HOST_TAG = re.compile(
    r"(?<!`)<(system-reminder|command-(?:name|message|args|contents)|ide_(?:opened_file|selection)"
    r"|ide_diagnostics|(?:local-command|bash)-(?:input|stdout|stderr|caveat)|task-notification"
    r"|teammate-message|user-prompt-submit-hook|session-start-hook|hook_context"
    r"|environment_context|user_instructions|turn_aborted)(?:\s[^<>]{0,500})?>"
)
_HOST_NOTICES = (
    *("[Request interrupted by user", "Caveat: The messages below were generated"),
    *("This session is being continued from a previous", "# AGENTS.md instructions for "),
)
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.S)
# Seconds since 1970 pass this in the year 5138, and milliseconds passed it in 1973.
_MILLISECONDS = 10**11


class Message(NamedTuple):
    """`session` is the conversation's own name, and `number` counts those that have none.

    `uuid` is Claude Code's id, which stays the same when a resumed session repeats the message.
    """

    speaker: str
    text: str
    at: datetime | None
    session: str | None
    number: int
    uuid: str | None


class ChatLog:
    """The `messages` of a log, with the numbers of the lines that could not be read in full."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.messages: list[Message] = []
        self.bad_lines: list[int] = []
        self.bad_times: list[int] = []
        self.is_blank = True
        self._conversations = 0
        for number, line in enumerate(lines, 1):
            if line := line.strip("\ufeff \t\r\n"):
                self.is_blank = False
                self._take(number, line)

    def _take(self, number: int, line: str) -> None:
        try:
            entry = json.loads(line, strict=False)
        except (RecursionError, ValueError):
            entry = None
        match entry:
            case {"messages": list(messages)} | list(messages):
                self._conversations += 1
                around = entry if isinstance(entry, dict) else {}
                for message in messages:
                    self._add(number, message, around, self._conversations)
            case {"attachment": {"type": "queued_command", "commandMode": "prompt"} as queued}:
                # What the user typed while Claude was at work.
                typed = queued | {"role": "user", "content": queued.get("prompt")}
                self._add(number, typed, entry)
            case {"message": dict(message)} | {"payload": dict(message)} if not _is_said(entry):
                self._add(number, message, entry)
            case dict():
                self._add(number, entry, {})
            case _:
                self.bad_lines.append(number)

    def _add(self, line: int, message: object, around: dict[str, Any], number: int = 0) -> None:
        if not isinstance(message, dict):
            return
        fields = message | around
        speaker = (_first(message, ("role", "speaker")) or "").strip()
        if not speaker or speaker.lower() in _NO_SPEAKERS or is_from_host(fields):
            return
        texts = _texts(message.get("content") or message.get("text") or message.get("parts"))
        clean = _typed if speaker.lower() in _USERS else _answered
        if text := "\n\n".join(filter(None, map(clean, texts))):
            try:
                at = _time(message) or _time(around)
            except (OSError, OverflowError, ValueError):
                at = None
                self.bad_times.append(line)
            uuid = _first(fields, ("uuid",)) if "sessionId" in fields else None
            session = _first(fields, _SESSION_KEYS)
            self.messages.append(Message(_valid(speaker), _valid(text), at, session, number, uuid))


def _is_said(entry: dict[str, Any]) -> bool:
    """Whether an entry is itself a message, whatever else it carries."""
    return bool(entry.keys() & {"role", "speaker"} and entry.keys() & {"content", "text", "parts"})


def _first(fields: dict[str, Any], keys: Iterable[str]) -> str | None:
    given = (fields.get(key) for key in keys)
    return next((str(value) for value in given if isinstance(value, str | int)), None)


def is_from_host(fields: dict[str, Any]) -> bool:
    """Claude Code also logs summaries, skills, timers and other agents' words as messages."""
    match fields:
        case {"model": "<synthetic>"} | {"promptSource": "system"}:
            return True
        case {"origin": {"kind": str(kind)}} if kind != "human":
            return True
    return any(fields.get(flag) for flag in _HOST_FLAGS)


def _texts(content: object) -> Iterator[str]:
    """Yield the text of a message, or of each of its blocks that is plain text."""
    for block in content if isinstance(content, list) else [content]:
        match block:
            case str(text):
                yield text
            case {"text": str(text), **rest} if rest.get("type") in _TEXT_TYPES:
                yield "" if rest.get("thought") else text
            case int() | float():
                yield str(block)


def _typed(text: str) -> str:
    """Return the part of a user's message that the user typed."""
    kept, inside, position, unclosed = [], {}, 0, set()
    while tag := _HOST_TAG.search(text, position):
        end = -1 if tag[1] in unclosed else text.find(f"</{tag[1]}>", tag.end())
        if end < 0:
            unclosed.add(tag[1])
            kept.append(text[position : tag.end()])
            position = tag.end()
        else:
            kept.append(text[position : tag.start()])
            inside[tag[1]] = text[tag.end() : end].strip()
            position = end + len(f"</{tag[1]}>")
    rest = "".join([*kept, text[position:]]).strip()
    rest = "" if rest.startswith(_HOST_NOTICES) else rest
    if arguments := inside.get("command-args"):
        return f"{inside.get('command-name', '')} {arguments} {rest}".strip()
    return rest


def _answered(text: str) -> str:
    return _THINKING.sub("", text).strip()


def _time(fields: dict[str, Any]) -> datetime | None:
    """Read ISO 8601, or seconds or milliseconds since 1970."""
    given = next(filter(None, map(fields.get, _TIME_KEYS)), None)
    if given is None:
        return None
    if re.fullmatch(r"\d{9,13}(\.\d+)?", str(given)):
        count = float(given)
        return datetime.fromtimestamp(count / 1_000 if count > _MILLISECONDS else count, UTC)
    return clock.aware(str(given).removesuffix(" UTC"))


def _valid(text: str) -> str:
    """JSON can spell half of a character, as where a host cut a text in the middle of an emoji."""
    return text.encode(errors="replace").decode()
