"""Tell generated characters from words."""

import re

from ..tables import lazy

# Only this much of a value is judged, so that a verdict takes bounded time.
JUDGED_LENGTH = 96

_DIGIT = lazy(r"\d")
_PIECE = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_PRONOUNCEABLE = lazy(r"(?=.{3,24}$)(?!.*[^aeiouy]{5})(?!.*q[^ul]).*[aeiouy].*", re.I)


def looks_random(value: str) -> bool:
    """Say whether `value` is more like generated characters than like words."""
    pieces: list[str] = _PIECE().findall(value, 0, JUDGED_LENGTH)
    length = sum(map(len, pieces))
    if (len(pieces) > 5 and length < 3.2 * len(pieces)) or sum(map(str.isdigit, pieces)) > 2:
        return True
    return sum(map(len, filter(_PRONOUNCEABLE().match, pieces))) < 0.66 * length


def is_encoded_data(value: str) -> bool:
    """Say whether a run of base64 characters is data, as opposed to a path or a long name."""
    return value not in (value.lower(), value.upper()) and looks_random(value)


def has_digit(value: str) -> bool:
    """Say whether `value` holds a digit."""
    return _DIGIT().search(value) is not None
