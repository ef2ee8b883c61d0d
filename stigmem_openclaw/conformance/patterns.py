"""Comparing a result with what a vector expects."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

_SHOWN = 400


def differences(actual: Any, pattern: Any, path: str = "result") -> Iterator[str]:
    """Yield a sentence for each place where `actual` departs from `pattern`."""
    if isinstance(pattern, dict) and pattern:
        for key, wanted in pattern.items():
            yield from _member(actual, key, wanted, path)
    elif isinstance(pattern, list) and isinstance(actual, list) and len(pattern) == len(actual):
        for place, (item, wanted) in enumerate(zip(actual, pattern, strict=True)):
            yield from differences(item, wanted, f"{path}.{place}")
    elif actual != pattern or isinstance(actual, bool) != isinstance(pattern, bool):
        yield f"{path} is {_show(actual)}, not {_show(pattern)}"


def matches(actual: Any, pattern: Any) -> bool:
    return next(differences(actual, pattern), None) is None


def _member(actual: Any, key: str, wanted: Any, path: str) -> Iterator[str]:
    if key in OPERATORS:
        kinds, test = OPERATORS[key]
        if not (isinstance(actual, kinds) and test(actual, wanted)):
            yield f"{path} fails {key} {_show(wanted)}: it is {_show(actual)}"
    elif isinstance(actual, dict) and key in actual:
        yield from differences(actual[key], wanted, f"{path}.{key}")
    else:
        yield f"{path} has no {key}: it is {_show(actual)}"


def _holds(actual: str | list[Any], wanted: Any) -> bool:
    if isinstance(actual, str):
        return wanted in actual
    return any(matches(item, wanted) for item in actual)


def _pairs_off(actual: list[Any], wanted: list[Any]) -> bool:
    if len(actual) != len(wanted):
        return False
    return not wanted or any(
        matches(item, wanted[0]) and _pairs_off(actual[:at] + actual[at + 1 :], wanted[1:])
        for at, item in enumerate(actual)
    )


def _in_order(actual: str, pieces: list[str]) -> bool:
    for piece in pieces:
        _, found, actual = actual.partition(piece)
        if not found:
            return False
    return True


def _length(actual: str | list[Any], wanted: Any) -> bool:
    return matches(len(actual.encode() if isinstance(actual, str) else actual), wanted)


def _between(actual: Any, ends: list[Any]) -> bool:
    return isinstance(actual, str) == isinstance(ends[0], str) and ends[0] <= actual <= ends[1]


def _show(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"


# Each operator fails on a value that is not of its types.
OPERATORS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], bool]]] = {
    "$has": ((str, list), lambda actual, wanted: all(_holds(actual, w) for w in wanted)),
    "$lacks": ((str, list), lambda actual, wanted: not any(_holds(actual, w) for w in wanted)),
    "$length": ((str, list), _length),
    "$unordered": ((list,), _pairs_off),
    "$starts": ((list,), lambda actual, wanted: matches(actual[: len(wanted)], wanted)),
    "$every": ((list,), lambda actual, wanted: all(matches(item, wanted) for item in actual)),
    "$in_order": ((str,), _in_order),
    "$count": ((str,), lambda actual, wanted: actual.count(wanted[0]) == wanted[1]),
    "$regex": ((str,), lambda actual, wanted: re.search(wanted, actual) is not None),
    "$lines": ((str,), lambda actual, wanted: matches(actual.splitlines(), wanted)),
    "$between": ((str, int, float), _between),
    "$any": ((object,), lambda actual, wanted: any(matches(actual, w) for w in wanted)),
    "$not": ((object,), lambda actual, wanted: not matches(actual, wanted)),
}
