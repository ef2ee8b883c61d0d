"""Environment variables as people type them. An empty variable counts as unset."""

import os
from pathlib import Path

from .errors import OpenClawConfigError

_FLAGS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


def text(*names: str) -> str | None:
    """Return the first of these variables that is set, without spaces or quotes around it."""
    for name in names:
        value = os.environ.get(name, "").strip()
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
            value = value[1:-1].strip()
        if value:
            return value
    return None


def flag(name: str, default: bool = False) -> bool:
    value = text(name)
    if value is None:
        return default
    if value.lower() not in _FLAGS:
        raise OpenClawConfigError(f"{name} must be true or false, not {value!r}")
    return _FLAGS[value.lower()]


def number(name: str, default: float) -> float:
    value = text(name)
    if value is None:
        return default
    if not value.replace(".", "", 1).isdecimal():
        raise OpenClawConfigError(f"{name} must be a number, not {value!r}")
    return float(value)


def names(name: str) -> list[str]:
    """Return the items of a comma-separated variable."""
    return [item.strip() for item in (text(name) or "").split(",") if item.strip()]


def path(given: str | os.PathLike[str]) -> Path:
    """Return a path with its `~` expanded."""
    if "\0" in str(given):
        raise OpenClawConfigError(f"the path {str(given)!r} has a NUL character")
    try:
        return Path(given).expanduser()
    except RuntimeError:
        raise OpenClawConfigError(f"the ~ in {str(given)!r} names no home folder") from None
