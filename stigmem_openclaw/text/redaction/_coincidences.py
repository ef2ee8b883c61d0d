"""Recognise a name that stands before a value without announcing it."""

import re

from ..tables import lazy
from ._randomness import is_encoded_data, looks_random
from ._spans import Span

# How far to look around a name.
_NEARBY = 160
_SHORTEST_GENERATED = 16

_END_OF_DATA = lazy(r"(?<=([A-Za-z0-9+/]{20}))(?:=*+(?:[\r\n]|\\[nr])| (?![ =:]))")
_PROMPT = lazy(r"(?:Enter|\[sudo\]|@\S+'s) $")
_COMMENT = lazy(r"(?:^|\s)(?:#++|//++|/?\*|--|;)\s")
_ENDS_LINE = lazy(r"\S{0,96}?[ \t]{0,8}+(?:[\r\n]|\\n|$)|\.\s")
_IS_ASSIGNED_TO = lazy(r" +:?= ")
_VERDICT = lazy(r"""\b(?i:x?fail|skip|warn|unsupported)[a-z]{0,4}["']?:|^PASS: """, re.M)
_ACCOUNT = lazy(r"""(?:user|login|mail|host|account|server|ssid)(?:name)?["']? ?[:=]""", re.I)
_CONDITION = lazy(r"""\? ?["'`]$""")
# Packed data is full of signs, and now and then spells the shortest of the names.
_ENDS_NOISE = lazy(r"(?<=\S{24})[^\w\s\"'.,{-][A-Za-z]{0,4}\d\w{0,8}Pw$")
_MINIFIED_LEAD = lazy(r"(?:[{,]|\b(?:this|[a-z])\.)$")
_MINIFIED_VALUE = lazy(
    r"[:=](?:![01][,})]|[A-Za-z]{1,2}(?:(?:[,?]|\|\|)[A-Za-z]+[:.=(?,]|\}[,;)}=a-z]|\([A-Z]))"
)


def is_coincidence(text: str, end: int, name: str, lead: str, value: Span) -> bool:
    """Say whether `value` merely happens to follow `name`.

    Args:
        text: The whole text.
        end: Where the name ends.
        name: The name, such as `DB_PASSWORD`.
        lead: The few words before the name.
        value: The value that was read after it.
    """
    if data := _END_OF_DATA().match(text, end):
        return is_encoded_data(data[1])
    link = text[end : value[0]]
    if text.endswith("/etc/passwd", 0, end):
        return True
    if "\n" in link:
        return _is_unrelated_line(text, link, lead, value)
    return (
        _is_itself_a_value(lead, link)
        or text[value[0] : value[1]] == name != name.lower()  # An export: `a.getKey2 = getKey2`.
        or (name == "token" and lead.endswith("[") and link.startswith("] = "))  # An index.
        or (link == ":" and _ENDS_NOISE().search(lead + name) is not None)
        or bool(_MINIFIED_LEAD().search(lead) and _MINIFIED_VALUE().match(text, end))
        or (name.lower() == "pass" and _is_test_result(text, end - len(name), end))
    )


def _is_unrelated_line(text: str, link: str, lead: str, value: Span) -> bool:
    """Say whether the value is the first word of the output, code or paragraph below the name."""
    start, end, _ = value
    if _IS_ASSIGNED_TO().match(text, end) or (text.startswith(" ", end) and _PROMPT().search(lead)):
        return True
    is_generated = end - start >= _SHORTEST_GENERATED and text[start:end].isalnum()
    if _ENDS_LINE().match(text, end) or (is_generated and looks_random(text[start:end])):
        return False
    is_new_paragraph = link.isspace() and link.count("\n") > 1
    return is_new_paragraph or (
        _COMMENT().search(lead.rpartition("\n")[2]) is not None and not link.endswith(("'", '"'))
    )


def _is_itself_a_value(lead: str, link: str) -> bool:
    """Recognise `type=password next` and `ok ? "pass" : "fail"`."""
    if lead.endswith("="):
        return not link.strip("`| ")
    return bool(_CONDITION().search(lead) and link[1:3] == " :")


def _is_test_result(text: str, start: int, end: int) -> bool:
    """Say whether "pass" stands among other verdicts, and not beside a user's name."""
    around = f"{text[max(start - _NEARBY, 0) : start]}?{text[end : end + _NEARBY]}"
    return bool(_VERDICT().search(around)) and not _ACCOUNT().search(around)
