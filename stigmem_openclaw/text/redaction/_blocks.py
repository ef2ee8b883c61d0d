"""Find secrets that run over many words or lines: key files, seed phrases and byte arrays."""

import re

from ..tables import lazy
from ._spans import Span

_BREAK = r"(?:\s|\\{1,4}[nr])"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
# Keys pasted into a quotation, a comment or concatenated strings have more between their lines.
_GAP = rf"(?:{_BREAK}|[>\#]|[\"']\ ?\+?\s*+b?[\"'])*+"
_LABEL = r"[A-Z0-9\ ]{0,30}?(?:PRIVATE|SECRET|Static)\ (?i:KEY)(?:\ BLOCK|\ V1)?\ ?-{4,5}"
_PEM = lazy(
    rf"""
    -\ ?BEGIN\ {_LABEL}
    (?:{_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\"]{{0,200}}+){{0,4}}+
    (?:{_GAP}{_BASE64}{{16,}}+)++
    (?:(?:{_GAP}{_BASE64}++){{0,3}}{_GAP}-{{4,5}}\ ?END\ {_LABEL}
      # A key that was cut off ends with its last line, however short.
      |(?:\r?\n|\\n)\ *+(?![A-Z]?[a-z]++\b){_BASE64}++(?=[\r\n"\\.…]|$))?
    """,
    re.X,
)
_PEM_TAIL = lazy(rf"END\ {_LABEL}", re.X)
_LINE = lazy(r"[A-Za-z0-9+/=]+")
_PUTTY = lazy(
    rf"Private-Lines: \d{{1,3}}{_BREAK}++({_BASE64}{{16,}}+(?:{_BREAK}++{_BASE64}++(?!-))*+)"
)
_BYTE_ARRAY = lazy(r"\[\s{0,20}\d{1,3}(?:,\s{0,20}\d{1,3}){31,63}\s{0,20}\]")

# These words are in no wallet's word list, and twelve words of prose hardly avoid them.
_SEED_WORD = (
    r"(?:\d{1,2}[.)] ?)?(?!(?:the|and|for|with|your|are|was|not|from|but|its|should|which|words)\b)"
    r"[a-z]{3,8}\b"
)
_SEED = lazy(
    rf"""(?:\\?["'`“])?({_SEED_WORD}(?:,?(?: {{1,4}}|\r?\n){_SEED_WORD}){{11}}"""
    rf"(?:,? {_SEED_WORD}|\n(?=\d){_SEED_WORD}){{0,13}})"
)


def read_seed_phrase(text: str, start: int) -> list[Span]:
    """Return the span of the twelve or more list words at `start`."""
    match = _SEED().match(text, start)
    return [(*match.span(1), "")] if match else []


def read_byte_array(text: str, start: int, quote: str) -> list[Span]:
    """Return the span of a key written as a list of 32 to 64 bytes."""
    match = _BYTE_ARRAY().match(text, start)
    return [(*match.span(), quote)] if match else []


def _pem(text: str, at: int) -> list[Span]:
    match = _PEM().match(text, at)
    if match is None:
        return []
    before = text[max(at - 4, 0) : at]
    return [(at - len(before) + len(before.rstrip("-")), match.end(), "")]


def _headless_pem(text: str, at: int) -> list[Span]:
    """Find the lines above an END line, for a key whose beginning was cut off."""
    if not _PEM_TAIL().match(text, at + 1):
        return []
    start = end = text.rfind("\n", max(at - 8, 0), at)
    while start > 0:
        above = text.rfind("\n", max(start - 80, 0), start) + 1
        line = text[above:start].rstrip("\r") if start - above < 80 else ""
        if not _LINE().fullmatch(line) or (len(line) < 40 and end - start > 8):
            break
        start = above - 1
    return [(start + 1, end, "")] if end - start > 40 else []


def _putty(text: str, at: int) -> list[Span]:
    match = _PUTTY().match(text, at)
    return [(*match.span(1), "")] if match else []


FINDERS = (
    ("-begin ", _pem),
    ("- begin ssh2", _pem),
    ("-end ", _headless_pem),
    ("private-lines:", _putty),
)
