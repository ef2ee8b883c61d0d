"""A Markdown file as notes: one for each bullet, paragraph, table row or block of code.

A note is spelled in one way, however its file was wrapped, indented or bulleted.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from .. import clock
from ..text.markdown import Block, blocks

# A bullet with all that is nested in it is one note, up to this many characters.
_OUTLINE = 1_000
_LONGEST_NOTE = 20_000
_LONGEST_HEADING = 200
_LONGEST_LABEL = 60
# A heading with nothing under it is a note if it is long enough to state something.
_STATEMENT = re.compile(r"\S+ \S+ \S+ \S|.{30}")
_LABEL = re.compile(r"(\*\*|__)[^*_]+(?<![.!?])\1[:：]?|.+[:：][*_]*")
_LABEL_LEVEL = 7

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n\s*([\w-]+:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_DATE_KEYS = ("date", "created", "created_at", "updated", "updated_at", "modified")
_OWN_HEADING = re.compile(r"Auto-extracted \[\d\d:\d\d\]")
_OWN_NOTE = re.compile(r"\*\*([\w ]+):\*\* (.+)", re.S)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>(?:19|20)\d\d)"
_DATES = (
    rf"(?<!\d){_YEAR}[-/._年](?P<month>\d\d?)[-/._月](?P<day>\d\d?)(?!\d)",
    rf"(?<![^\W_]){_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?![^\W_])",
    rf"(?i)\b{_MONTH} {_DAY},? {_YEAR}\b",
    rf"(?i)\b{_DAY} (?:of )?{_MONTH},? {_YEAR}\b",
)

_SPACE = re.compile(r"(`[^`]*`)|\s+")
_TYPED_BULLET = re.compile(
    r"(?ms)^[ \t]*+(?P<fence>`{3,}+|~{3,}+).*?(?:^[ \t]*+(?P=fence)|\Z)"
    r"|^(?P<indent>[ \t]*+)[•◦▪‣●○·][ \t]*"
)
_TABLE = re.compile(r"(?m)^([ \t>]*+(?=.*-)(?=.*\|)[-:| \t]++)\n((?:.*\S.*(?:\n|\Z))++)")
_CELL_END = re.compile(r"(?<!\\)\|")
# Characters that Unicode sets aside for a program's own use. They hide marks from the parser.
_HIDDEN_COLON, _HIDDEN_PIPE = "\ufdd0", "\ufdd1"


class FileNote(NamedTuple):
    """A text, the headings above it from the outermost, and the date that the file gives it.

    `is_extracted` marks a line that `memory.extract` wrote. Its text is then the note's alone.
    """

    text: str
    headings: tuple[str, ...]
    at: datetime | None
    is_extracted: bool = False


class _Heading(NamedTuple):
    level: int
    text: str
    at: datetime | None


def notes_in(text: str, name: str, latest: datetime) -> Iterator[FileNote]:
    """Yield the notes of a file whose lines end in LF and whose path ends in `name`.

    A date past `latest` is a plan or a deadline, and not when something was written.
    """
    text = text.replace("\xa0", " ")
    top = _Heading(0, "", date_in(name, latest))
    if front := _FRONT_MATTER.match(text):
        top, rest = _front_matter(front[1], top, latest)
        yield from _notes(rest, [top])
        text = text[front.end() :]
    yield from _section(blocks(_parsable(text)), [top], latest)


def date_in(text: str, latest: datetime) -> datetime | None:
    """Return the start, in UTC, of a day that a text names. 01/02/2026 could be two, so is none."""
    for pattern in _DATES if "20" in text or "19" in text else ():
        for found in re.finditer(pattern, text):
            month = found["month"].lower()
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            with suppress(ValueError):
                day = datetime(int(found["year"]), number, int(found["day"]), tzinfo=UTC)
                if day <= latest:
                    return day
    return None


def pieces(text: str, length: int) -> Iterator[str]:
    """Cut a text into parts of at most `length`, between lines or words where it has them."""
    start = 0
    while len(text) - start > length:
        half, end = start + length // 2, start + length
        cut = text.rfind("\n", half, end) + 1 or text.rfind(" ", half, end) + 1 or end
        yield text[start:cut]
        start = cut
    yield text[start:]


def _front_matter(lines: str, top: _Heading, latest: datetime) -> tuple[_Heading, str]:
    """Return the title and the date as a heading, and the other lines."""
    rest, dates = [], {}
    for line in filter(str.strip, lines.split("\n")):
        key, _, value = line.partition(":")
        key, value = key.lower(), value.strip().strip("\"'")
        if key == "title" and 1 < len(value) <= _LONGEST_HEADING:
            top = top._replace(text=value)
        elif key in _DATE_KEYS and (day := date_in(value, latest)):
            dates[key] = day
            with suppress(ValueError):
                dates[key] = clock.parse(value)
        else:
            rest.append(line.rstrip())
    at = next((dates[key] for key in _DATE_KEYS if key in dates), top.at)
    return top._replace(at=at), "\n".join(rest)


def _parsable(text: str) -> str:
    """Make lists of typed bullets, and hide what CommonMark would leave out.

    That is a definition such as `[1]: https://...`, and the cells of a row past its header's.
    """
    text = _TYPED_BULLET.sub(lambda at: at[0] if at["fence"] else f"{at['indent']}- ", text)
    return _TABLE.sub(_with_wide_rows, text).replace("]:", f"]{_HIDDEN_COLON}")


def _with_wide_rows(table: re.Match[str]) -> str:
    columns, rows = table[1].strip(" \t>|").count("|") + 1, []
    for row in table[2].split("\n"):
        cells = _CELL_END.split(row)
        last = columns - 1 + (cells[0].strip(" \t>") == "")
        end = len(cells) - (cells[-1].strip() == "")
        if end > last + 1:
            cells[last:end] = [_HIDDEN_PIPE.join(cells[last:end])]
        rows.append("|".join(cells))
    return "\n".join([table[1], *rows])


def _section(parts: list[Block], above: list[_Heading], latest: datetime) -> Iterator[FileNote]:
    """Yield the notes of blocks that follow one another, under the headings `above` them all."""
    path, lead_in = list(above), ""
    for block, following in zip(parts, [*parts[1:], None], strict=False):
        words, next_kind = _words(block.text), following.kind if following else None
        if block.kind == "heading" and len(words) <= _LONGEST_HEADING:
            path[len(above) :] = [h for h in path[len(above) :] if h.level < block.level]
            is_bare = not following or (next_kind == "heading" and following.level <= block.level)
            if is_bare and _STATEMENT.match(words):
                yield from _notes(words, path)
            path.append(_Heading(block.level, words, date_in(words, latest) or path[-1].at))
        elif block.kind in ("list", "table", "quote"):
            if lead_in:
                label = _Heading(_LABEL_LEVEL, lead_in, date_in(lead_in, latest) or path[-1].at)
            yield from _inside(block, [*path, label] if lead_in else path, latest)
            lead_in = ""
        elif block.kind == "paragraph" and _leads_in(words, next_kind):
            lead_in = words
        else:
            yield from _notes("\n".join(filter(None, [lead_in, _spelled(block)])), path)
            lead_in = ""


def _leads_in(words: str, next_kind: str | None) -> bool:
    """Whether a paragraph, such as "To do:", means little without the block after it."""
    if next_kind == "code":
        return words.rstrip("*_").endswith((":", "："))
    is_short = len(words) <= _LONGEST_LABEL
    return next_kind in ("list", "table") and is_short and bool(_LABEL.fullmatch(words))


def _inside(block: Block, path: list[_Heading], latest: datetime) -> Iterator[FileNote]:
    if block.kind == "quote":
        yield from _section(block.children, path, latest)
    elif block.kind == "table":
        for row in _rows(block):
            yield from _notes(row, path)
    else:
        for item in block.children:
            text = _spelled(item)
            if _OWN_HEADING.fullmatch(path[-1].text) and (own := _OWN_NOTE.fullmatch(text)):
                labelled = _notes(own[2], [*path[:-1], path[-1]._replace(text=own[1])])
                yield from (note._replace(is_extracted=True) for note in labelled)
            elif len(text) <= _OUTLINE:
                yield from _notes(text, path)
            else:
                yield from _section(item.children, path, latest)


def _notes(text: str, path: list[_Heading]) -> Iterator[FileNote]:
    headings = tuple(_shown(h.text).strip("*_:： ") for h in path if h.text)
    for piece in pieces(_shown(text), _LONGEST_NOTE):
        if piece := piece.strip():
            yield FileNote(piece, headings, path[-1].at)


def _spelled(block: Block) -> str:
    """Return a block, with all that is inside it, as Markdown."""
    match block.kind:
        case "code":
            code = _trimmed(block.text).strip("\n")
            fence = "~~~~" if "```" in code else "```"
            return f"{fence}\n{code}\n{fence}" if code.strip() else ""
        case "html":
            return _trimmed(block.text).strip()
        case "table":
            return "\n".join(_rows(block))
        case "list":
            return "\n".join("- " + text.replace("\n", "\n  ") for text in _each(block.children))
        case "item" | "quote":
            return "\n".join(_each(block.children))
    return _words(block.text)


def _each(parts: Iterable[Block]) -> Iterator[str]:
    return filter(None, map(_spelled, parts))


def _rows(table: Block) -> list[str]:
    """Spell each row with the names of its columns, so that it can be read alone."""
    names, *rows = ([_words(cell.text) for cell in row.children] for row in table.children)
    if max(map(len, names)) > _LONGEST_HEADING:
        names, rows = [""] * len(names), [names, *rows]
    spelled = [
        "; ".join(
            f"{n}: {cell}" if n else cell for n, cell in zip(names, row, strict=False) if cell
        )
        for row in rows
    ]
    return [*filter(None, spelled)] or ["; ".join(filter(None, names))]


def _words(text: str) -> str:
    """Return a paragraph on one line. Only code keeps its runs of spaces."""
    if "`" not in text:
        return " ".join(text.split())
    return _SPACE.sub(lambda found: found[1] or " ", text.replace("\n", " ")).strip()


def _trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))


def _shown(text: str) -> str:
    return text.replace(_HIDDEN_COLON, ":").replace(_HIDDEN_PIPE, "|")
