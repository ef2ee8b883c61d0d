"""Run each finder where a cheap literal says that it may find something."""

import re

from . import _blocks, _named, _protocols, _tokens
from ._names import KEYWORDS, Kind, kind_of
from ._spans import REDACTED, Finder, Span, replace
from ._values import Setting, is_secret

_FINDERS: tuple[tuple[str, Finder], ...] = (
    *((keyword, _named.find) for keyword in KEYWORDS),
    *_protocols.FINDERS,
    *_blocks.FINDERS,
)
_ASCII_FINDERS = tuple(entry for entry in _FINDERS if entry[0].isascii())

# A replacement can bring a name within reach of a value, so scanning repeats until nothing
# changes. The limit keeps the time linear.
_MAX_PASSES = 8


def redact(text: str) -> str:
    """Return `text` with each secret replaced by `[REDACTED]`."""
    for _ in range(_MAX_PASSES):
        spans = _find_secrets(text)
        if not spans:
            break
        text = replace(text, spans)
    return text


def redact_value(name: str, value: str) -> str:
    """Return the value of a setting, redacted as if it were written `name=value`."""
    # Inside a text the end of a value has to be guessed. Here it is known, so try the whole first.
    kind = kind_of(name)
    setting = Setting.LITERAL if kind is Kind.PASSWORD else Setting.QUOTED
    if kind and is_secret(value, kind, setting):
        return REDACTED
    prefix = re.sub(r"\W", "_", name) + "="
    spans = [
        (max(start - len(prefix), 0), end - len(prefix), quote)
        for start, end, quote in _find_secrets(prefix + value)
        if end > len(prefix)
    ]
    return redact(replace(value, spans))


def _find_secrets(text: str) -> list[Span]:
    spans = _tokens.find(text)
    # U+0130 is the one character whose lower case is longer, which would shift every position.
    lowered = text.replace("\u0130", "I").lower()
    for trigger, finder in _ASCII_FINDERS if text.isascii() else _FINDERS:
        if trigger not in lowered:
            continue
        at = lowered.find(trigger)
        while at >= 0:
            found = finder(text, at)
            spans += found
            at = lowered.find(trigger, max(at + 1, found[-1][1]) if found else at + 1)
    return spans
