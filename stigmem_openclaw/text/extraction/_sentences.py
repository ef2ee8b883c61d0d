"""Outline a Markdown text as the lines and sentences that its author says in their own voice."""

from collections.abc import Iterator

from attrs import Factory, define

from ..markdown import Block, blocks
from ..tables import lazy
from ._markup import mask_code, plain

# No statement worth a note is longer, and the bound keeps every later pattern linear.
_LONGEST = 600
_DEEPEST = 12

# A line that starts in lower case after one that stopped in mid-sentence was only wrapped.
_WRAP = lazy(r"(?<=[\w,`])\n(?=[a-z]+[ ,.]|\()")
_DECORATION = lazy(r"(?:\[[ xX]\]|[•\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d\s])*+")
_TICK = lazy(r"\[[xX]\]|[✅✓✔☑]")
_TITLE = lazy(r"[^\w*]*+(\*\*|__)(?:[^\s*]++ ){0,7}[^\s*]*[^\s*.]\1[^\w.]*+")
_ENDING = lazy(
    r"""(?=["“.!?:])(?:"[^"]{0,600}+"(?<![.!?]")|“[^“”]{0,600}+”(?<![.!?]”)"""
    r"""|(?P<end>(?:"[^"]{0,600}+"|“[^“”]{0,600}+”|(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!^\d)"""
    r"""(?<!\bDr)(?<!\bM[rs])(?<!approx)[.!?]\)?)(?=\s)"""
    r"""|:(?= (?:Let me|Now,? |I (?:see|found|can see) |\w+!)))|"[^"]{0,600}+"|“[^“”]{0,600}+”)"""
)


@define
class Line:
    """A title, a line of a paragraph or a list item, without its markup.

    Attributes:
        done: The state of its check box or tick, if it has one.
        items: The list that follows it.
    """

    sentences: list[str]
    is_title: bool = False
    done: bool | None = None
    items: list["Line"] = Factory(list)


def outline(text: str) -> list[Line]:
    """Return the lines outside code blocks and block quotes, each with the list that follows it."""
    return _lines(blocks(text.encode(errors="replace").decode()), 0)


def _lines(parts: list[Block], depth: int) -> list[Line]:
    lines = [Line([])]  # The first holds a list that nothing introduces.
    for block in parts if depth < _DEEPEST else ():
        if block.kind == "list":
            for item in block.children:
                for line in _lines(item.children, depth + 1):
                    line.is_title = False
                    lines[-1].items.append(line)
        elif block.kind == "table":
            rows = (" — ".join(cell.text for cell in row.children) for row in block.children[1:])
            lines[-1].items += map(_line, rows)
        elif block.kind in ("heading", "paragraph"):
            for written in _WRAP().sub(" ", block.text).splitlines():
                line = _line(written, is_heading=block.kind == "heading")
                is_item = written.startswith("•") or (line.done is not None and not line.is_title)
                (lines[-1].items if is_item else lines).append(line)
        else:
            lines.append(Line([]))
    return [line for line in lines if line.sentences or line.items]


def _line(written: str, *, is_heading: bool = False) -> Line:
    words = plain(written)
    prefix = words[: _words_start(words)]
    done = True if _TICK().search(prefix) else False if "[ ]" in prefix or "☐" in prefix else None
    # A sentence with a rule right below it is a heading only by accident.
    is_title = not words.endswith(".") if is_heading else _TITLE().fullmatch(written) is not None
    return Line(list(_split(words[len(prefix) :])), is_title, done)


def _words_start(text: str) -> int:
    """Return where the words begin, after check boxes and emoji."""
    decoration = _DECORATION().match(text)
    return decoration.end() if decoration else 0


def _split(line: str) -> Iterator[str]:
    start = 0
    ends = [match.end() for match in _ENDING().finditer(mask_code(line)) if match["end"]]
    for end in (*ends, len(line)):
        sentence = line[start:end]
        if len(sentence) <= _LONGEST and (sentence := sentence[_words_start(sentence) :]):
            yield sentence
        start = end
