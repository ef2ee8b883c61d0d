"""Split Markdown into the sentences that its author says in their own voice."""

import re
from collections.abc import Iterator

import attrs

from ..tables import lazy
from ._markup import mask_code, plain

# No statement worth a note is longer, and the bound keeps every later pattern linear.
_LONGEST = 600
_LONGEST_HEADING = 80
_INDENTS = ("    ", "\t")

_FENCE = lazy(r"(?:[-*+] )?(`{3,}+(?!.*```)|~{3,}+)")
_MARKER = lazy(r"(?:[-*+•]|\d{1,3}[.)])\s++")
_TICK = lazy(r"\[[xX]\]|[✅✓✔☑]")
_DECORATION = lazy(r"(?:\[[ xX]\]|[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d\s])*+")
_ENDING = lazy(
    r"""(?=["“.!?])(?:"[^"]{0,600}+"(?<![.!?]")|“[^“”]{0,600}+”(?<![.!?]”)"""
    r"""|(?P<end>(?:"[^"]{0,600}+"|“[^“”]{0,600}+”|(?<!e\.g)(?<!i\.e)(?<!\bvs)"""
    r"""(?<!\bDr)(?<!\bM[rs])(?<!approx)[.!?]\)?)(?=\s))|"[^"]{0,600}+"|“[^“”]{0,600}+”)"""
)
_REFERS_BACK = lazy(
    r"(?:it|that|this|they|both)(?:['’]\w+| (?:is|are|was|were|has|now)\b)"
    r"|(?:\S++ ){1,3}(?:it|them|that|those)(?:\W*$| (?:to|from|in|on|with|up|off|back|and)\b)",
    re.I,
)


@attrs.frozen
class Sentence:
    """A sentence without its markup, and what the markup said about it."""

    text: str
    heading: str = ""  # The heading or lead-in of the list that the sentence opens an item of.
    done: bool | None = None  # The state of its check box, if it has one.
    previous: str = ""  # The sentence before it in its paragraph.

    @property
    def refers_back(self) -> bool:
        """Whether a pronoun leaves the sentence unclear without the one before."""
        return bool(self.previous and self.previous[-1] != "?" and _REFERS_BACK().match(self.text))


def sentences(text: str) -> Iterator[Sentence]:
    """Yield the sentences outside code blocks and block quotes."""
    heading = ""
    for line in _own_lines(text):
        marker = _MARKER().match(line)
        body = line[marker.end() :] if marker else line
        prefix, body = _undecorate(body)
        done = (
            True if _TICK().search(prefix) else False if "[ ]" in prefix or "☐" in prefix else None
        )
        is_item = marker is not None or done is not None
        is_title = not is_item and (line.startswith("#") or line.endswith(("**", "__")))
        words = plain(body)
        previous = ""
        for part in _split(words):
            if previous:
                yield Sentence(part, previous=previous)
            else:
                yield Sentence(part, heading if is_item else "", done)
            previous = part
        if not is_item:
            heading = previous[-_LONGEST_HEADING:] if is_title or words.endswith(":") else ""


def _own_lines(text: str) -> Iterator[str]:
    fence = ""
    for raw in text.splitlines():
        line = raw.strip()
        if fence:
            if line.startswith(fence):
                fence = ""
        elif opening := _FENCE().match(line):
            fence = opening[1]
        elif line and line[0] != ">" and (_MARKER().match(line) or not raw.startswith(_INDENTS)):
            yield line


def _undecorate(text: str) -> tuple[str, str]:
    """Separate leading check boxes and emoji from the words."""
    decoration = _DECORATION().match(text)
    end = decoration.end() if decoration else 0
    return text[:end], text[end:]


def _split(line: str) -> Iterator[str]:
    start = 0
    ends = [match.end() for match in _ENDING().finditer(mask_code(line)) if match["end"]]
    for end in (*ends, len(line)):
        if 1 < end - start <= _LONGEST:
            yield _undecorate(line[start:end])[1]
        start = end
