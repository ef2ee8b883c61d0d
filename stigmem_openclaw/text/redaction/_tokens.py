"""Find the formats of the provider table."""

import re
from functools import cache
from string import ascii_letters, digits

from ..tables import LazyPattern, lazy
from . import _wallets
from ._providers import PREFIXED, SHAPED
from ._randomness import is_encoded_data, looks_random
from ._spans import Span
from ._values import is_placeholder

# Every format is a long run of these characters. Finding the runs with `translate` and `find`
# is many times faster than a pattern, and ordinary prose has none.
_MASK = bytes(
    ord("x") if code < 128 and (chr(code).isalnum() or chr(code) in "_-.~:$+/=%") else ord(" ")
    for code in range(256)
)
_SHORTEST_RUN = b"x" * 16

# Digests, and lower-case words, constants and paths of them, need no closer look.
_NO_TOKEN = lazy(
    r"(?:(?:[A-Z]?[a-z]{2,15}+){1,5}+|[A-Z]{1,15}+(?![A-Za-z])|[_.:/=-]++)++"
    r"|sha256=[\w-]{43}|sha512-[A-Za-z0-9+/]{86}=="
)

# A token may follow an escape such as \n, \u3002 or %20, but may not begin inside one.
_BOUNDARY = (
    r"(?:(?<![A-Za-z0-9\\%])|(?<=%)(?![0-9A-F]{2})|(?<=\\)(?![bfnrtu])|(?<=\\[nrt])"
    r"|(?<=\\u[0-9a-fA-F]{4})|(?<=%[0-9A-F]{2})|(?<=/bot))"
)
_SHAPED = lazy(_BOUNDARY + "(?:" + "|".join(shape for _, shape in SHAPED) + ")", re.ASCII)
_SHORTEST_SHAPE = 34
_BASE64 = ascii_letters + digits + "+/"
_DATA_REACH = 64
# What follows the fixed start of a key in a pattern that looks for such keys.
_CHARACTER_CLASSES = ("[A-Z", "[a-z", "[0-9")


def find(text: str) -> list[Span]:
    """Return the span of every token that its format gives away."""
    mask = _masked(text)
    spans: list[Span] = []
    start = mask.find(_SHORTEST_RUN)
    while start >= 0:
        end = mask.find(b" ", start)
        end = len(mask) if end < 0 else end
        if not _NO_TOKEN().fullmatch(text, start, end):
            spans += _prefixed(text, start, end)
            if end - start >= _SHORTEST_SHAPE:
                shaped = _SHAPED().finditer(text, start, end)
                spans += [(*match.span(), "") for match in shaped if _is_real(match[0])]
            if end - start >= _wallets.KEY_LENGTH:
                spans += _wallets.find(text, start, end)
        start = mask.find(_SHORTEST_RUN, end)
    return [span for span in spans if not _is_part_of_data(text, span[0], span[1])]


def has_long_run(text: str) -> bool:
    """Say whether `find` has anything to look at."""
    return _SHORTEST_RUN in _masked(text)


def _masked(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_MASK)


def _is_part_of_data(text: str, start: int, end: int) -> bool:
    """Say whether a match lies inside base64, where every short prefix turns up by chance."""
    before, after = text[max(start - _DATA_REACH, 0) : start], text[end : end + _DATA_REACH]
    before = before[len(before.rstrip(_BASE64)) :]
    around = before + after[: len(after) - len(after.lstrip(_BASE64))]
    is_long = len(around) >= (16 if "+" in around else _DATA_REACH)
    return is_long and not text[start:end].strip(_BASE64 + "=") and is_encoded_data(around)


def _prefixed(text: str, start: int, end: int) -> list[Span]:
    prefixes, bodies = _index()
    spans: list[Span] = []
    while prefix := prefixes.search(text, start, end):
        body = bodies[prefix[0]]().match(text, prefix.end(), end)
        start = (body or prefix).end()
        if body and _is_real(body[0]) and not text.startswith(_CHARACTER_CLASSES, start):
            spans.append((prefix.start(), start, ""))
    return spans


def _is_real(token: str) -> bool:
    return (token.isalnum() or looks_random(token)) and not is_placeholder(token)


@cache
def _index() -> tuple[re.Pattern[str], dict[str, LazyPattern]]:
    """Return a pattern that finds the longest prefix, and the body that goes with each."""
    bodies = {
        prefix: lazy(body, re.ASCII)
        for _, prefixes, body in PREFIXED
        for prefix in prefixes.split()
    }
    by_initial: dict[str, list[str]] = {}
    for prefix in sorted(bodies, key=len, reverse=True):
        by_initial.setdefault(prefix[0], []).append(re.escape(prefix[1:]))
    branches = (f"{initial}(?:{'|'.join(rests)})" for initial, rests in by_initial.items())
    return re.compile(f"{_BOUNDARY}(?:{'|'.join(branches)})", re.ASCII), bodies
