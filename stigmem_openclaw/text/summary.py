"""A fenced block of sections that fits a token budget."""

from collections.abc import Sequence
from typing import NamedTuple

from .fence import fence, inline

BYTES_PER_TOKEN = 4
DEFAULT_BUDGET = 4000
_CUT = " …[cut]"
_SHORTEST_CUT = 120


class Item(NamedTuple):
    """One entry under `section`. Its first line is a bullet; further lines are indented."""

    section: str
    lines: Sequence[str]


def summarize(
    title: str, items: Sequence[Item], warnings: Sequence[str], token_budget: int
) -> tuple[str, int]:
    """Return the block and the number of items left out. `items` come most important first.

    Every line is escaped here, so callers pass stored text as it is.
    """
    if not items and not warnings:
        return "", 0
    room = token_budget * BYTES_PER_TOKEN
    heading = "## " + _clip(inline(title), 200)
    notes = [Item("Incomplete: some items may be missing", [warning]) for warning in warnings[:5]]
    entries = [(item.section, _entry(item, room)) for item in [*notes, *items]]
    whole = fence([heading, *_fill(entries, 2 * room, 2 * room)[0]])
    if _size(whole) <= room and all(_size(text) <= room for _, text in entries):
        return whole, 0
    tail = _tail(len(items), bool(warnings))
    room -= _size(fence([tail]))
    if room < 0:
        return "", len(items)
    top = [heading] if _size(heading) * 8 < room else []
    room -= sum(_size(line) + 1 for line in top)
    # No one item may crowd out the rest. Warnings yield to items: the last line stands for them.
    share = max(room // min(len(entries), 4), _longest_that_fits(entries, room), _SHORTEST_CUT)
    lines, shown = _fill([*entries[len(notes) :], *entries[: len(notes)]], room, share)
    omitted = max(0, len(items) - shown)
    return fence([*top, *lines, _tail(omitted, bool(warnings))]), omitted


def _entry(item: Item, room: int) -> str:
    return "- " + "\n  - ".join(inline(line[: room + 1]) for line in item.lines)


def _longest_that_fits(entries: Sequence[tuple[str, str]], room: int) -> int:
    """Return the greatest size to which entries can be clipped with none left out."""
    room -= sum(_size(name) + 5 for name in {name for name, _ in entries}) + len(entries)
    sizes = sorted((_size(text) for _, text in entries), reverse=True)
    while len(sizes) > 1 and sizes[-1] * len(sizes) <= room:
        room -= sizes.pop()
    return room // len(sizes)


def _fill(entries: Sequence[tuple[str, str]], room: int, share: int) -> tuple[list[str], int]:
    lines: list[str] = []
    section = None
    for shown, (name, text) in enumerate(entries):
        if name != section:
            room -= _size(name) + 5
        if _size(text) >= room < _SHORTEST_CUT:
            return lines, shown
        clipped = _clip(text, min(share, room - 1))
        lines += [f"### {name}", clipped] if name != section else [clipped]
        section = name
        room -= _size(clipped) + 1
    return lines, len(entries)


def _tail(omitted: int, incomplete: bool) -> str:
    warning = " Incomplete: more may be missing." if incomplete else ""
    return f"({omitted} more left out to fit the budget.{warning})"


def _clip(text: str, size: int) -> str:
    if _size(text) <= size:
        return text
    return text.encode()[: size - _size(_CUT)].decode(errors="ignore").rstrip("\n -") + _CUT


def _size(text: str) -> int:
    return len(text.encode())
