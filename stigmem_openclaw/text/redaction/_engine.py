"""Run each finder where a cheap literal says that it may find something."""

import re
from functools import cache

from . import _blocks, _named, _protocols, _tokens
from ._names import KEYWORDS, Kind, kind_of
from ._spans import REDACTED, Finder, Span, replace
from ._values import SHORTEST_SECRET, Setting, is_secret

_Region = tuple[int, int]

_FINDERS: tuple[tuple[str, Finder], ...] = (
    *((keyword, _named.find) for keyword in KEYWORDS),
    *_protocols.FINDERS,
    *_blocks.FINDERS,
)
_ASCII_FINDERS = tuple(entry for entry in _FINDERS if entry[0].isascii())
_TRIGGERS = tuple(dict(_FINDERS))

# A replacement can bring a name within reach of a value, so scanning repeats until nothing
# changes. The limit keeps the time linear.
_MAX_PASSES = 8
# No name lies further than this from its value.
_REACH = 512
# Lowering text that is not ASCII takes twelve bytes for each character at once.
_LOWERED_AT_ONCE = 100_000


def redact(text: str) -> str:
    """Take keys, tokens and passwords out of a text.

    Args:
        text: Text of any length.

    Returns:
        The text with each secret replaced by `[REDACTED]`.
    """
    spans = _find_secrets(text)
    for _ in range(_MAX_PASSES):
        if not spans:
            break
        text = replace(text, spans)
        spans = _find_secrets(text, _near_markers(text))
    return text


def redact_value(name: str, value: str) -> str:
    """Return the value of a setting, redacted as if it were written `name=value`."""
    # Inside a text the end of a value has to be guessed. Here it is known, so try the whole first.
    kind = kind_of(name)
    setting = Setting.LITERAL if kind is Kind.PASSWORD else Setting.QUOTED
    if kind and is_secret(value, kind, setting):
        return REDACTED
    prefix = re.sub(r"\W", "_", name) + "="
    if len(value) < _REACH and _is_plain(prefix + value):
        return value
    spans = [
        (max(start - len(prefix), 0), end - len(prefix), quote)
        for start, end, quote in _find_secrets(prefix + value)
        if end > len(prefix)
    ]
    return redact(replace(value, spans))


def _is_plain(text: str) -> bool:
    """Say whether no finder would run, on this text or on any part of it."""
    return not (_tokens.has_long_run(text) or any(map(_lowered(text).__contains__, _TRIGGERS)))


def _lowered(text: str) -> str:
    if text.isascii():
        return text.lower()
    pieces = (text[at : at + _LOWERED_AT_ONCE] for at in range(0, len(text), _LOWERED_AT_ONCE))
    # U+0130 is the one character whose lower case is longer, which would shift every position.
    return "".join(piece.replace("\u0130", "I").lower() for piece in pieces)


def _find_secrets(text: str, regions: list[_Region] | None = None) -> list[Span]:
    spans, lowered = _tokens.find(text), _lowered(text)
    finders = _ASCII_FINDERS if text.isascii() else _FINDERS
    for start, end in regions or [(0, len(text))]:
        region = lowered[start:end]
        for trigger, finder in finders:
            if trigger in region:
                spans += _run(finder, trigger, text, region, start)
    return spans


def _run(finder: Finder, trigger: str, text: str, region: str, offset: int) -> list[Span]:
    """Call `finder` at each `trigger` in the lower-case `region` of `text`."""
    spans: list[Span] = []
    crowded = len(trigger) + SHORTEST_SECRET
    at = region.find(trigger)
    while at >= 0:
        following = region.find(trigger, at + 1)
        if found := finder(text, offset + at):
            spans += found
            # Of the triggers inside a secret, only the last can announce something beyond it.
            following = max(following, region.rfind(trigger, at + 1, found[-1][1] - offset))
        elif 0 < following - at < crowded and (run := _stutter(trigger).match(region, following)):
            following = run.end()
        at = following
    return spans


@cache
def _stutter(trigger: str) -> re.Pattern[str]:
    """Return a pattern for repeats with no room for a secret between them, bar the last two."""
    word = re.escape(trigger)
    step = f"{word}.{{0,{SHORTEST_SECRET - 1}}}?"
    return re.compile(f"(?:{step}(?={step}{word}))++", re.DOTALL)


def _near_markers(text: str) -> list[_Region]:
    regions: list[_Region] = []
    for marker in re.finditer(re.escape(REDACTED), text):
        start = max(marker.start() - _REACH, 0)
        if regions and start <= regions[-1][1]:
            start = regions.pop()[0]
        regions.append((start, marker.end() + _REACH))
    return regions
