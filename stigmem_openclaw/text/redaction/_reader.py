"""Find where a value ends.

A value never splits a backslash escape and never takes in a quote that could close a JSON
string. That is what keeps JSON valid, at any depth of nesting.
"""

import re
from collections.abc import Callable

from ..tables import LazyPattern, lazy
from ._randomness import JUDGED_LENGTH
from ._spans import Span
from ._values import SHORTEST_SECRET

# One backslash, or the several that it becomes in nested JSON, and the character that follows.
_ESCAPE = r"""\\++(?:u00[0-9a-fA-F]{2}|[^\s"'nrtu])"""
_INNER_QUOTE = r'"(?=[^\s,:}\]\\])'
_NEXT_FIELD = r"[&;,](?:amp;)?[A-Za-z_][\w.-]{0,30}+(?:\ [A-Za-z]{1,12})?=(?![=\s]|$)"
# What follows the text of a Markdown link: its address, or the label of a reference.
_LINK_TARGET = r"\](?:\((?:[a-z0-9./#:_-]{4}|[\w./#-]{1,60}\.[a-z]{2,4}[)#])|\[[\w#-]{2,40}\])"
_LINK = lazy(rf"\(?\[[^\]\n]{{1,80}}+{_LINK_TARGET}")
_BARE = lazy(
    rf"""(?:[\w@$%*+/=!?#^~:.|(){{}}\[>\u00c0-\u024f-]++|(?!{_NEXT_FIELD})[&;,]|<(?!/)
    |(?!{_LINK_TARGET})\]|(?<=\w)['`](?=\w)|{_ESCAPE})++""",
    re.ASCII | re.X,
)
_IN_QUERY = lazy(r"[\w@$%*+/=!^~:.|{}\[\]<>-]++", re.ASCII)
_OPENING = lazy(r"""(?:[bru](?=["']))?(\\{0,7}"|['`“‘«「])""")
_QUOTED: dict[str, LazyPattern] = {
    '"': lazy(r'(?:[^"\\\n]++|\\.)*+'),
    **{
        opening: lazy(rf"(?:[^{closing}\"\\\n]++|\\.|{_INNER_QUOTE})*+")
        for opening, closing in ("''", "``", "“”", "‘’", "«»", "「」")
    },
}
_NESTED = lazy(r'(?:[^"\\\n]++|\\++[^"\n])*+')
# What lies between two strings, when a closing quote was taken for an opening one.
_BETWEEN_STRINGS = lazy(
    r"\s*+(?:[,:\]}](?:[\s,:\[\]{}\d.eE+-]|true|false|null|\\++[nrt]|[a-z]{1,4}$)*+)?"
    r"|(?:\)*+[,;]?\s|\)++$|[}\]]++,(?:\w{2}|$)|,[a-z]{3,}:"
    r"|\)++\.[a-z]{2}\w*+\(|\)++[,;][a-z]++\.\w++\(| \+ \w).*"
)
_STOPS = ".,;:"
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}

Judge = Callable[[str, bool], bool]


def read_value(text: str, start: int, judge: Judge, *, in_query: bool = False) -> list[Span]:
    """Return the span of the value at `start` if `judge(value, is_quoted)` accepts it.

    Only the head of a long value is read before the verdict, so a refusal takes bounded time.
    """
    opening = _OPENING().match(text, start)
    if opening:
        start = opening.end()
        pattern = _QUOTED.get(opening[1], _NESTED)()
    else:
        pattern = _IN_QUERY() if in_query else _BARE()
    head = pattern.match(text, start, start + JUDGED_LENGTH)
    if head is None or head.end() - start < SHORTEST_SECRET:
        return []
    if opening and _BETWEEN_STRINGS().fullmatch(head[0]):
        return []
    if not opening and _LINK().match(text, start):
        return []
    trim = str if opening else _trim
    if not judge(trim(head[0]), opening is not None):
        return []
    whole = pattern.match(text, start) or head
    return [(start, start + len(trim(whole[0])), "")]


def _trim(value: str) -> str:
    """Drop the punctuation of the sentence or the structure around a bare value."""
    value = value.rstrip(_STOPS)
    if value[-1:] in _CLOSERS:
        unopened = "".join(closer for closer, opener in _CLOSERS.items() if opener not in value)
        value = value.rstrip(_STOPS + unopened)
    return value.removesuffix("**")
