"""The end of a Claude Code transcript: JSON Lines whose last line may be half written."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...formats.chat_logs import is_from_host

_TAIL_BYTES = 32 * 1024 * 1024
_CHUNK_BYTES = 1024 * 1024
_INTERRUPTED = "[Request interrupted"
_HANDBACK = "SubagentHandback"


def last_answer(path: str | None) -> str | None:
    """Return the text of the last message, if that is the assistant's."""
    for role, blocks in _newest_first(path, b'"message"'):
        texts = [block.get("text") for block in blocks if block.get("type") == "text"]
        if role != "assistant":
            break
        if texts:
            return "\n\n".join(text for text in texts if isinstance(text, str))
    return None


def handed_back(path: str | None) -> str | None:
    """Return the last report that a sub-agent gave through a tool call."""
    for role, blocks in _newest_first(path, _HANDBACK.encode()):
        for block in reversed(blocks):
            match role, block:
                case "assistant", {"name": name, "input": {"message": str(report)}}:
                    if name == _HANDBACK:
                        return report
    return None


def new_prompts(path: str | None) -> list[str]:
    """Return what the user has sent since the last turn that ran to its end, oldest first.

    That includes the prompts of interrupted turns, for which no hook ran. Earlier ones are not read
    again, or a rule that was erased would come back.
    """
    prompts: list[str] = []
    follows_turn = False
    for entry in _entries(path, (b'"user"', b'"assistant"', b'"queued_command"')):
        role, blocks = _message(entry)
        texts = [text for block in blocks if isinstance(text := block.get("text"), str)]
        if entry.get("isSidechain"):
            continue
        if role == "assistant":
            if follows_turn and texts and not entry.get("isApiErrorMessage"):
                break
        elif role == "user":
            # What comes before an interruption or a tool's result is not the end of a turn.
            follows_turn = bool(texts) and not texts[0].startswith(_INTERRUPTED)
            if not is_from_host(entry) and not any(b.get("type") == "tool_result" for b in blocks):
                prompts += reversed(texts)
        match entry.get("attachment"):  # What was typed while Claude was at work.
            case {"type": "queued_command", "commandMode": "prompt", "prompt": str(text)}:
                prompts += [] if is_from_host(entry["attachment"]) else [text]
    return prompts[::-1]


def _newest_first(path: str | None, mention: bytes) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    messages = map(_message, _entries(path, (mention,)))
    return ((role, blocks) for role, blocks in messages if role in ("user", "assistant"))


def _message(entry: dict[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    match entry:
        case {"type": str(role), "message": {"content": str(text)}}:
            return role, [{"type": "text", "text": text}]
        case {"type": str(role), "message": {"content": list(blocks)}}:
            return role, [block for block in blocks if isinstance(block, dict)]
    return "", []


def _entries(path: str | None, mentions: tuple[bytes, ...]) -> Iterator[dict[str, Any]]:
    """Yield the entries that have any of these bytes, newest first."""
    for line in _lines_backwards(path):
        entry = None
        with suppress(RecursionError, ValueError):
            entry = json.loads(line) if any(mention in line for mention in mentions) else None
        if isinstance(entry, dict):
            yield entry


def _lines_backwards(path: str | None) -> Iterator[bytes]:
    """Sessions that are not saved have no transcript, which is no fault."""
    file = Path(path or "").expanduser()
    if not file.is_file():
        return
    with file.open("rb") as stream:
        size, rest = file.stat().st_size, b""
        for end in range(size, max(0, size - _TAIL_BYTES), -_CHUNK_BYTES):
            start = stream.seek(max(0, end - _CHUNK_BYTES))
            rest, *lines = (stream.read(end - start) + rest).split(b"\n")
            yield from reversed(lines)
        yield rest
