"""The library's values to and from JSON."""

from datetime import datetime
from typing import Any

import attrs


def plain(value: Any) -> Any:
    """Pass this as `default` to `json.dumps`."""
    if isinstance(value, datetime):
        return value.isoformat()
    return {field.name: getattr(value, field.name) for field in attrs.fields(type(value))}


def strict_text(value: object, _: type) -> str:
    """A cattrs hook for `str`, which by default would accept anything. Lone surrogates fail."""
    if not isinstance(value, str):
        raise TypeError("not text")
    if not value.isascii():
        value.encode()
    return value
