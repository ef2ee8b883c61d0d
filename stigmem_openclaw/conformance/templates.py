"""Turning the variables and builders in a vector into plain JSON."""

import operator
import re
from collections.abc import Callable, Mapping
from datetime import timedelta, timezone
from typing import Any

from .. import clock

_VARIABLE = re.compile(r"\$\{([\w.]+)\}")


def expand(template: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(template, str):
        if whole := _VARIABLE.fullmatch(template):
            return _look_up(whole[1], variables)
        return _VARIABLE.sub(lambda found: str(_look_up(found[1], variables)), template)
    if isinstance(template, list):
        return [expand(item, variables) for item in template]
    if not isinstance(template, dict):
        return template
    expanded = {key: expand(value, variables) for key, value in template.items()}
    for key in expanded.keys() & BUILDERS.keys():
        return BUILDERS[key](*expanded[key])
    return expanded


def _look_up(path: str, variables: Mapping[str, Any]) -> Any:
    value: Any = variables
    try:
        for part in path.split("."):
            value = value[int(part) if isinstance(value, list) else part]
    except (LookupError, TypeError, ValueError):
        raise LookupError(f"${{{path}}} names nothing") from None
    return value


def _hours(from_now: float, utc_offset: float = 0) -> str:
    moment = clock.now() + timedelta(hours=from_now)
    zone = timezone(timedelta(hours=utc_offset))
    return moment.astimezone(zone).isoformat(timespec="microseconds")


BUILDERS: dict[str, Callable[..., str]] = {
    "$join": lambda *pieces: "".join(pieces),
    "$repeat": operator.mul,
    "$hours": _hours,
}
