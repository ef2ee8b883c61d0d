"""A Markdown text as a tree of blocks, each with its words as they were typed."""

from typing import Any, Literal

import pyromark
from attrs import Factory, define

Kind = Literal["heading", "paragraph", "list", "item", "quote", "code", "html", "table", "row"]

_KINDS: dict[str, Kind] = {
    "Heading": "heading",
    "Paragraph": "paragraph",
    "List": "list",
    "Item": "item",
    "BlockQuote": "quote",
    "CodeBlock": "code",
    "HtmlBlock": "html",
    "Table": "table",
    "TableHead": "row",
    "TableRow": "row",
    "TableCell": "paragraph",
}
_VERBATIM = ("code", "html")


@define
class Block:
    """One part of a Markdown text.

    Attributes:
        kind: A list holds items, a table holds rows, and a row holds a paragraph for each cell.
            An item's own words are its first paragraph.
        text: The words of a heading or a paragraph, with their inline marks and line breaks, or
            the content of a code or HTML block. Empty for the kinds that only hold others.
        level: A heading's level, from 1. For a list, 1 if it is numbered.
        children: The blocks inside this one.
    """

    kind: Kind
    text: str = ""
    level: int = 0
    children: list["Block"] = Factory(list)


def blocks(text: str, *, tables: bool = True) -> list[Block]:
    """Parse CommonMark, and return its outermost blocks. Without `tables`, rows stay as typed."""
    source = text.encode()
    path = [Block("quote")]
    lines: list[list[int]] = []  # The first and last byte of each line of words not yet placed.
    is_new_line = True
    options = pyromark.Options.ENABLE_TABLES if tables else pyromark.Options(0)
    for event, span in pyromark.events_with_range(text, options=options):
        action, detail = _split(event)
        name, settings = _split(detail) if action in ("Start", "End") else ("", None)
        if name in _KINDS or action == "Rule":
            _place(path[-1], "\n".join(source[start:end].decode() for start, end in lines))
            lines, is_new_line = [], True
            if action == "Start":
                path[-1].children.append(Block(_KINDS[name], level=_level(name, settings)))
                path.append(path[-1].children[-1])
            elif action == "End":
                path.pop()
        elif path[-1].kind in _VERBATIM:
            path[-1].text += detail
        elif action in ("SoftBreak", "HardBreak"):
            is_new_line = True
        else:
            # A mark such as `**` spans all that it holds, so only its near edge is on this line.
            start = span["end" if action == "End" else "start"]
            end = span["start" if action == "Start" else "end"]
            if is_new_line:
                lines.append([start - source.endswith(b"\\", 0, start), end])
            lines[-1][1], is_new_line = end, False
    return path[0].children


def _split(event: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a mapping from one name to its details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _level(name: str, settings: Any) -> int:
    if name == "Heading":
        return int(settings["level"][1])
    return int(name == "List" and settings is not None)


def _place(block: Block, words: str) -> None:
    """In a list without blank lines, the parser puts no paragraph around an item's words."""
    if words and block.kind == "item":
        block.children.append(Block("paragraph", words))
    elif words:
        block.text = words
