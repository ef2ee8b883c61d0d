"""A fenced block of sections that fits a token budget."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .fence import fence, inline

BYTES_PER_TOKEN = 4
DEFAULT_BUDGET = 4000
_CUT = " …[cut]"
_SHORTEST_CUT = 120
_NEXT_LINE = "\n  - "
_INCOMPLETE = "Incomplete: some items may be missing"


class Item(NamedTuple):
    """One entry under `section`. Its first line is a bullet; further lines are indented.

    When a section is too long, its items of the highest `slack` go first, and of equals the last.
    `label` ends the first line, and stays when that is cut, unless hardly any text would be left.
    """

    section: str
    lines: Sequence[str]
    slack: int = 0
    label: str = ""


class _Entry(NamedTuple):
    """An item as it is shown, with its size in bytes."""

    text: str
    size: int
    slack: int
    label: str


def summarize(
    title: str, items: Sequence[Item], warnings: Sequence[str], token_budget: int
) -> tuple[str, int]:
    """Return the block and the number of items left out. Sections come most important first.

    Every line is escaped here, so callers pass stored text as it is.
    """
    if not items and not warnings:
        return "", 0
    room = token_budget * BYTES_PER_TOKEN
    heading = "## " + _clip(inline(title), 200)
    sections = _sections(items, room)
    notes = _sections((Item(_INCOMPLETE, [warning]) for warning in warnings[:5]), room)
    everything = notes | sections
    if _size(fence([heading])) + sum(map(_need, everything.items())) <= room:
        shown = {name: [entry.text for entry in entries] for name, entries in everything.items()}
        return fence([heading, *_lines(shown)]), 0
    counts = {name: len(entries) for name, entries in sections.items()}
    # Only the total is given where the count of each section would take most of the room.
    by_section = len(counts) > 1 and 3 * _size(_tail(counts, bool(warnings), True)) < room
    room -= _size(fence([_tail(counts, bool(warnings), by_section)]))
    if room < 0:
        return "", len(items)
    top = [heading] if _size(heading) * 8 < room else []
    # Warnings come last, since the last line stands for them.
    shown = _share_out(sections | notes, room - sum(_size(line) + 1 for line in top))
    left_out = {name: count - len(shown[name]) for name, count in counts.items()}
    omitted = sum(left_out.values())
    tail = [_tail(left_out, bool(warnings), by_section)] if omitted or warnings else []
    return fence([*top, *_lines(shown), *tail]), omitted


def fair_share(needs: Iterable[int], room: int) -> int:
    """Return the most that one may take, if all share `room` and none takes more than it needs."""
    waiting = sorted(needs, reverse=True)
    while len(waiting) > 1 and waiting[-1] * len(waiting) <= room:
        room -= waiting.pop()
    return room // max(len(waiting), 1)


def _sections(items: Iterable[Item], room: int) -> dict[str, list[_Entry]]:
    sections: dict[str, list[_Entry]] = {}
    for item in items:
        lines = [inline(line[:room]) + _CUT * (len(line) > room) for line in item.lines]
        label = f" {inline(item.label)}" if item.label else ""
        lines[0] += label
        text = "- " + _NEXT_LINE.join(lines)
        sections.setdefault(item.section, []).append(_Entry(text, _size(text), item.slack, label))
    return sections


def _need(section: tuple[str, Sequence[_Entry]]) -> int:
    """Count the bytes of a whole section, with its heading and its line breaks."""
    name, entries = section
    return _size(f"### {name}\n") + sum([entry.size + 1 for entry in entries])


def _share_out(sections: Mapping[str, Sequence[_Entry]], room: int) -> dict[str, list[str]]:
    """Give each section its fair share, or in a small budget what its first item needs.

    What one leaves unused goes to those after it.
    """
    needs, shown = list(map(_need, sections.items())), {}
    for place, (name, entries) in enumerate(sections.items()):
        heading = _need((name, ()))
        first = min(entries[0].size, _shortest(entries[0]) + _SHORTEST_CUT // 2)
        share = min(room, max(fair_share(needs[place:], room), heading + first + 1))
        texts = shown[name] = _fill(entries, share - heading)
        room -= heading + sum(_size(text) + 1 for text in texts) if texts else 0
    return shown


def _fill(entries: Sequence[_Entry], room: int) -> list[str]:
    """Return the entries that fit, in order. No one of them may crowd out the rest."""
    share = fair_share([entry.size + 1 for entry in entries], room) - 1
    share = max(share, room // min(len(entries), 4) - 1)
    kept: dict[int, str] = {}
    for place in sorted(range(len(entries)), key=lambda place: entries[place].slack):
        entry = entries[place]
        if entry.size >= room < _SHORTEST_CUT:
            break
        kept[place] = _shortened(entry, min(max(share, _shortest(entry)), room - 1))
        room -= _size(kept[place]) + 1
    return [kept[place] for place in sorted(kept)]


def _shortest(entry: _Entry) -> int:
    return _SHORTEST_CUT * (1 + (_NEXT_LINE in entry.text)) + _size(entry.label)


def _shortened(entry: _Entry, size: int) -> str:
    """Share `size` between an entry's first line, its second, and the rest."""
    if entry.size <= size:
        return entry.text
    first, *rest = entry.text.split(_NEXT_LINE, 2)
    label = entry.label if size >= _shortest(entry) else ""
    parts = [first.removesuffix(entry.label), *rest]
    share = fair_share(map(_size, parts), size - len(_NEXT_LINE) * len(rest) - _size(label))
    first, *rest = (_clip(part, share) for part in parts)
    return _NEXT_LINE.join([first + label, *rest])


def _lines(shown: Mapping[str, Sequence[str]]) -> list[str]:
    return [line for name, texts in shown.items() if texts for line in (f"### {name}", *texts)]


def _tail(left_out: Mapping[str, int], incomplete: bool, by_section: bool) -> str:
    counts = ", ".join(f"{name} {count}" for name, count in left_out.items() if count)
    detail = f": {counts}" if counts and by_section else ""
    warning = " Incomplete: more may be missing." if incomplete else ""
    return f"({sum(left_out.values())} more left out to fit the budget{detail}.{warning})"


def _clip(text: str, size: int) -> str:
    if _size(text) <= size:
        return text
    return text.encode()[: size - _size(_CUT)].decode(errors="ignore").rstrip("\n -") + _CUT


def _size(text: str) -> int:
    return len(text.encode())
