"""Recognise a name that stands before a value without announcing it."""

import re

from ..tables import lazy
from ._names import Kind, kind_of
from ._randomness import is_encoded_data, looks_random
from ._spans import Span

# How far to look around a name.
_NEARBY = 160

_END_OF_DATA = lazy(r"(?<=([A-Za-z0-9+/]{20}))(?:=*+(?:[\r\n]|\\[nr])| (?![ =:]))")
_PROMPT = lazy(r"(?:Enter|\[sudo\]|@\S+'s) $")
_COMMENT = lazy(r"(?:^|\s)(?:#++|//++|/?\*|--|;)\s")
_ENDS_LINE = lazy(r"\S{0,96}?[ \t]{0,8}+(?:[\r\n]|\\n|$)|\.\s| {1,8}+(?:\(\w|# |// )")
_GENERATED = lazy(r"[A-Za-z0-9+/_-]{16,}+=*")
_IS_ASSIGNED_TO = lazy(r" +:?= ")
_VERDICT = lazy(r"""\b(?i:x?fail|skip|warn|unsupported)[a-z]{0,4}["']?:|^PASS: """, re.M)
_COUNT_OR_WORD = lazy(r"\d{1,5}|[A-Za-z][a-z]{0,9}")
_ACCOUNT = lazy(r"""(?:user|login|mail|host|account|server|ssid)(?:name)?["']? ?[:=]""", re.I)
_RESOURCE_NAME = lazy(r"(?:\barn:\S*|:\d{12}):$")
# These make a request safe to repeat. They are spelt as cloud APIs and their tools spell them.
_REQUEST_IDS = (
    *("ClientToken", "RequestToken", "ChangeToken"),
    *("-client-token", "-request-token", "-change-token"),
)
_UUID = lazy(r"\w{7,8}(?:-\w{4}){3}-\w{12}")
_CAMEL_CASE = lazy(r"_?[a-z]{2,}+(?:[A-Z][a-z]++)++(?:\d|\$\w++)?")
_ENDS_OPERAND = lazy(r"[,;]\r?\n|\)| \}| [=!]==| \|\|| &&")
_LINE_OF_CODE = lazy(r"\n[ \t]{2,}[\w.]*$|\b(?:const|let|var) |[({,] $")
_ERROR_NUMBER = lazy(r" = \d{4,5}\b")
_CONDITION = lazy(r"""\? ?["'`]$""")
# Packed data is full of signs, and now and then spells the shortest of the names.
_ENDS_NOISE = lazy(r"(?<=\S{24})[^\w\s\"'.,{-][A-Za-z]{0,4}\d\w{0,8}Pw$|(?<=\S{24})\d[a-z][=\]]Pw$")
# The name of a parameter, to which code then joins the value.
_JOINED_TO_VALUE = lazy(r"""[a-z][a-z0-9]{2,12}=["'] \+ \w""")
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
        or _is_part_of_a_longer_name(lead, name, link)
        or _is_variable(text, name, lead, link, value)
        or bool(_MINIFIED_LEAD().search(lead) and _MINIFIED_VALUE().match(text, end))
        or _JOINED_TO_VALUE().match(text, value[0]) is not None
        or (name.endswith(_REQUEST_IDS) and _UUID().match(text, value[0]) is not None)
        or (name.startswith(("ER_", "ERR_")) and _ERROR_NUMBER().match(text, end) is not None)
        or (name.lower() == "pass" and _is_test_result(text, end - len(name), end, value))
    )


def _is_part_of_a_longer_name(lead: str, name: str, link: str) -> bool:
    """Recognise a resource name, a qualified type, an index and a run of packed data."""
    if link == ":":
        return bool(_RESOURCE_NAME().search(lead) or _ENDS_NOISE().search(lead + name))
    if lead.endswith("::"):
        return name[0].isupper() and not name.isupper() and link.startswith(("'", '"'))
    return name == "token" and lead.endswith("[") and link.startswith("] = ")


def _is_variable(text: str, name: str, lead: str, link: str, value: Span) -> bool:
    """Say whether the value is an identifier in a line of source code."""
    start, end, _ = value
    if text[start:end] == name != name.lower():
        return True
    return bool(
        link in (": ", " = ")
        and _CAMEL_CASE().fullmatch(text, start, end)
        and not (text[end - 1].isdigit() and kind_of(name) is Kind.PASSWORD)
        and _ENDS_OPERAND().match(text, end)
        and _LINE_OF_CODE().search(lead)
        and not looks_random(text[start:end])
    )


def _is_unrelated_line(text: str, link: str, lead: str, value: Span) -> bool:
    """Say whether the value is the first word of the output, code or paragraph below the name."""
    start, end, _ = value
    if _IS_ASSIGNED_TO().match(text, end) or (text.startswith(" ", end) and _PROMPT().search(lead)):
        return True
    is_generated = _GENERATED().fullmatch(text, start, end)
    if _ENDS_LINE().match(text, end) or (is_generated and looks_random(text[start:end])):
        return False
    is_new_paragraph = link.isspace() and link.count("\n") > 1
    return is_new_paragraph or (
        _COMMENT().search(lead.rpartition("\n")[2]) is not None and not link.endswith(("'", '"'))
    )


def _is_itself_a_value(lead: str, link: str) -> bool:
    """Recognise `type=password next` and `ok ? "pass" : "fail"`."""
    if lead.endswith(("=", "pass:", "/etc/")):
        return not link.strip("`| ")
    return bool(_CONDITION().search(lead) and link[1:3] == " :")


def _is_test_result(text: str, start: int, end: int, value: Span) -> bool:
    """Say whether "pass" stands among other verdicts, and not beside a user's name."""
    said = text[value[0] : value[1]]
    if text[start:end] != "PASS" and not _COUNT_OR_WORD().fullmatch(said):
        return False
    around = f"{text[max(start - _NEARBY, 0) : start]}?{text[end : end + _NEARBY]}"
    return bool(_VERDICT().search(around)) and not _ACCOUNT().search(around)
