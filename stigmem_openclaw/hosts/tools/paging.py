"""Keeping a result to the size that a host will show."""

from collections.abc import Callable
from typing import Any

from ...errors import OpenClawInputError
from ...text.fence import CLOSE, OPEN, fence
from .results import FENCED_KEY, as_text
from .schema import whole
from .tool import MOST_BYTES, Arguments, Result, Tool

OFFSET = whole("The nextOffset of the previous page")
# With these, a page of ordinary text fits at the first try.
_MOST_CHARACTERS, _MOST_ITEMS = 45_000, 1_000
_NOT_WORTH_CUTTING = 100


def size(result: Result) -> int:
    """Count the bytes that a model reads."""
    return len(as_text(result).encode())


def page(result: Result, tool: Tool, args: Arguments) -> Result:
    """Return as much of the tool's long part as fits, from `offset` on, and where to go on."""
    if not tool.long_part:
        return within(result, tool.room)
    outer, _, name = tool.long_part.rpartition(".")
    holder, offset, message = (
        result[outer] if outer else result,
        args.get("offset", 0),
        result["message"],
    )
    is_fenced = name == FENCED_KEY and bool(holder[name])
    every = holder[name][len(OPEN) + 1 : -len(CLOSE) - 1] if is_fenced else holder[name]
    if offset and not 0 < offset < len(every):
        raise OpenClawInputError(f"offset must be below {len(every):,}, the length of {name}")

    def size_with(count: int) -> int:
        part = every[offset : offset + count]
        # Each page has a fence of its own, and no stored text may start a line in it.
        holder[name] = fence(["…" * bool(offset) + part]) if is_fenced else part
        result["message"] = message
        result.pop("nextOffset", None)
        if offset + count < len(every):
            result["nextOffset"] = offset + count
            result["message"] = f"{message} For more, {tool.next_page} offset {offset + count}."
        return size(result)

    count = min(len(every) - offset, _MOST_CHARACTERS if isinstance(every, str) else _MOST_ITEMS)
    if size_with(count) <= tool.room:
        return result
    # The other keys can be long too, and must leave room for a page.
    holder[name] = every[:0]
    within(result, tool.room // 2)
    size_with(max(most_that_fit(size_with, count, tool.room), 1))
    return within(result, tool.room)


def most_that_fit(size_with: Callable[[int], int], count: int, room: int) -> int:
    """Return about the most of `count` pieces for which `size_with` stays within `room`."""
    frame = size_with(0)
    while count and (taken := size_with(count)) > room:
        count = max(0, min(count - 1, count * (room - frame) // max(taken - frame, 1)))
    return count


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
