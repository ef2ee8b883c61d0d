"""Take Markdown's markup out of a line and leave its code exactly as it was written."""

import re
from collections.abc import Iterable, Iterator

from ..tables import lazy

# A span closes with as many backticks as it opened with. The search can fail only once for each
# number of backticks, so the limit on that number keeps it linear.
_CODE_SPAN = lazy(r"(?<![`\\])(`{1,8}+)(?!`).+?(?<!`)\1(?!`)")
_CELL_BORDER = lazy(r"(?<!\\)\|")
_SPACES = lazy(r"\s{2,}+|[^\S ]")
# Bold opens before a word and closes after one. Stars elsewhere are a power or part of a glob.
_BOLD_MARK = lazy(
    r"""
    (?P<closing>(?<=[^\s(\[{*])\*\*(?=\*?(?:$|[\s,;:!?)\]}"'”’—–|_]|\.(?!\w)|-(?!\d)))
      |(?<=[\w`])\*\*(?=/\*\*\w|/\w)|(?<=\w:)\*\*)
  | (?<![^\s(\["'“‘—–|_:~])\*\*(?=\*?[^\s*,;)])|(?<=\w\*\*/)\*\*(?=\w)
    """,
    re.X,
)

_Range = tuple[int, int]


def mask_code(line: str) -> str:
    """Return `line` with filler inside its code spans, so that no pattern matches there.

    The length stays the same: a position found in the result holds for `line` too.
    """
    if "`" not in line:
        return line
    return _CODE_SPAN().sub(lambda span: f"`{'x' * (len(span[0]) - 2)}`", line)


def plain(line: str) -> str:
    """Return `line` without bold marks, table borders and repeated spaces."""
    if "**" in line:
        line = "".join(_without(line, _bold_marks(mask_code(line))))
    if line.startswith("|"):
        line = " — ".join(_split_outside_code(line.strip("|"), _CELL_BORDER()))
    return " ".join(_split_outside_code(line.strip(), _SPACES()))


def _bold_marks(line: str) -> Iterator[_Range]:
    """Yield the marks that pair up. One that has no partner, as in `**kwargs`, is code."""
    opening = None
    for mark in _BOLD_MARK().finditer(line):
        if not mark["closing"]:
            opening = mark
        elif opening:
            if not _is_code(line[opening.end() : mark.start()]):
                yield from (opening.span(), mark.span())
            opening = None


def _is_code(inside: str) -> bool:
    """Tell `**/dist/**` and `**kwargs and docs/**` from a folder's name in bold."""
    if inside.startswith("/") and ("*" in inside or inside.endswith("_")):
        return True
    if inside.find(")") < inside.find("(") and ")" in inside:  # Pointers: (**p).x and (char**)q
        return True
    return inside.endswith("/") and (inside.startswith(("/", ".")) or " " in inside)


def _split_outside_code(line: str, separator: re.Pattern[str]) -> Iterator[str]:
    return _without(line, (match.span() for match in separator.finditer(mask_code(line))))


def _without(line: str, cuts: Iterable[_Range]) -> Iterator[str]:
    """Yield the pieces of `line` that lie around the cuts."""
    done = 0
    for start, end in cuts:
        yield line[done:start]
        done = end
    yield line[done:]
