"""Keeping a result to the size that a host will show."""

from typing import Any

from ...errors import OpenClawInputError
from ...text.summary import BYTES_PER_TOKEN, DEFAULT_BUDGET
from .results import FENCED_KEY, as_text
from .schema import whole
from .tool import Arguments, Result, Tool

# Claude Code hides a longer result from the model. Bytes are never fewer than characters.
MOST_BYTES = 48_000
OFFSET = whole("The nextOffset of the previous page")
_MOST_ITEMS = 1_000
_NOT_WORTH_CUTTING = 100


def budget_bytes(args: Arguments) -> int:
    """Return `tokenBudget` in bytes, held to what a host will show."""
    return min(int(args.get("tokenBudget", DEFAULT_BUDGET)) * BYTES_PER_TOKEN, MOST_BYTES)


def size(result: Result) -> int:
    """Count the bytes that a model reads."""
    return len(as_text(result).encode())


def page(result: Result, tool: Tool, args: Arguments) -> Result:
    """Return as much of the tool's long part as fits, from `offset` on, and where to go on."""
    room = budget_bytes(args) if "tokenBudget" in tool.schema["properties"] else MOST_BYTES
    offset = args.get("offset", 0)
    if offset < 0:
        raise OpenClawInputError("offset must be 0 or more")
    if not tool.long_part:
        return within(result)
    outer, _, name = tool.long_part.rpartition(".")
    holder = result[outer] if outer else result
    rest, message = holder[name][offset:], result["message"]

    def size_with(count: int) -> int:
        holder[name] = rest[:count]
        if count < len(rest) and tool.next_page:
            result["nextOffset"] = offset + count
            result["message"] = f"{message} For more, {tool.next_page} offset {offset + count}."
        return size(result)

    count = min(len(rest), room if isinstance(rest, str) else _MOST_ITEMS)
    if size_with(count) <= room:
        return result
    # The other keys can be long too, and must leave room for a page.
    holder[name] = rest[:0]
    frame, least = size(within(result, MOST_BYTES // 2)), 1 if tool.next_page else 0
    while (taken := size_with(count)) > room and count > least:
        count = max(least, min(count - 1, count * (room - frame) // max(taken - frame, 1)))
    return within(result)


def within(result: Result, room: int = MOST_BYTES) -> Result:
    """Halve the longest text or list until all fits. Whatever held it says `truncated`."""
    while size(result) > room:
        length, holder, name = max(_cuttable(result), key=lambda found: found[0])
        if length < _NOT_WORTH_CUTTING:
            break
        holder[name] = holder[name][: len(holder[name]) // 2]
        holder["truncated"] = True
    return result


def _cuttable(holder: dict[str, Any]) -> list[tuple[int, dict[str, Any], str]]:
    found = []
    for name, value in holder.items():
        only = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(only, dict):
            found += _cuttable(only)
        elif isinstance(value, str | list) and name != FENCED_KEY:
            found.append((len(str(value)), holder, name))
    return found
