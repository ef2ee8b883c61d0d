"""The library's values to and from JSON."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from operator import attrgetter
from typing import Any

import attrs


def plain(value: Any) -> Any:
    """Pass this as `default` to `json.dumps`."""
    if isinstance(value, datetime):
        return value.isoformat()
    names, values_of = _fields_of(type(value))  # type: ignore[arg-type]
    return dict(zip(names, values_of(value), strict=False))


@cache
def _fields_of(cls: type) -> tuple[list[str], Callable[[Any], tuple[Any, ...]]]:
    names = [field.name for field in attrs.fields(cls)]
    return names, attrgetter(*names)


def strict_text(value: object, _: type) -> str:
    """A cattrs hook for `str`, which by default would accept anything. Lone surrogates fail."""
    if not isinstance(value, str):
        raise TypeError("not text")
    if not value.isascii():
        value.encode()
    return value
