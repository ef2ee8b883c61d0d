"""The end of a Claude Code transcript: JSON Lines whose last line may be half written."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_TAIL_BYTES = 4 * 1024 * 1024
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


def _newest_first(path: str | None, mention: bytes) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for line in reversed(_tail(path).split(b"\n")):
        entry = None
        with suppress(RecursionError, ValueError):
            entry = json.loads(line) if mention in line else None
        match entry:
            case {"type": str(role), "message": {"content": str(text)}}:
                yield role, [{"type": "text", "text": text}]
            case {"type": str(role), "message": {"content": list(blocks)}}:
                yield role, [block for block in blocks if isinstance(block, dict)]


def _tail(path: str | None) -> bytes:
    """Sessions that are not saved have no transcript, which is no fault."""
    file = Path(path or "").expanduser()
    if not file.is_file():
        return b""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TAIL_BYTES))
        return stream.read()
