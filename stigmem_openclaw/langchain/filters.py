"""LangGraph's conditions on values and on namespaces."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

from ..errors import OpenClawInputError
from ..memory.documents import labels
from ..memory.model import Namespace
from ..text import checks

Test = Callable[[Any], bool]

_EQUALITY = {"$eq": operator.eq, "$ne": operator.ne}
_ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def value_test(filter: Mapping[str, Any] | None) -> Test:
    """Compile a filter, so that a bad one is an error even when nothing is stored."""
    if not isinstance(filter, Mapping | None):
        raise OpenClawInputError(f"filter must be a mapping, not {type(filter).__name__}")
    return _fields(checks.shallow("filter", dict(filter or {})))


def required_strings(wanted: Any) -> Iterator[str]:
    """Yield strings that a value must have somewhere to pass a filter."""
    if isinstance(wanted, str) and wanted.isprintable():
        yield wanted
    elif isinstance(wanted, Mapping):
        for name, item in wanted.items():
            if name == "$eq" or not str(name).startswith("$"):
                yield from required_strings(item)


def namespace_test(condition: MatchCondition) -> Callable[[Namespace], bool]:
    side = checks.choice("match_type", condition.match_type, ("prefix", "suffix"))
    step = 1 if side == "prefix" else -1
    path = labels(condition.path)[::step]
    return lambda namespace: (
        len(namespace) >= len(path)
        and all(want in ("*", label) for want, label in zip(path, namespace[::step], strict=False))
    )


def _test(wanted: Any) -> Test:
    if isinstance(wanted, list | tuple):
        return _items([_test(item) for item in wanted])
    if not isinstance(wanted, Mapping):
        return _comparison("$eq", wanted)
    if not any(str(name).startswith("$") for name in wanted):
        return _fields(wanted)
    tests = [_comparison(name, operand) for name, operand in wanted.items()]
    return lambda value: all(test(value) for test in tests)


def _fields(wanted: Mapping[str, Any]) -> Test:
    tests = {name: _test(item) for name, item in wanted.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests.items())
    )


def _items(tests: list[Test]) -> Test:
    return lambda value: (
        isinstance(value, list)
        and len(value) == len(tests)
        and all(test(item) for test, item in zip(tests, value, strict=True))
    )


def _comparison(name: str, operand: Any) -> Test:
    if name in _EQUALITY:
        return lambda value: bool(_EQUALITY[name](value, operand))
    if name not in _ORDER:
        raise OpenClawInputError(f"{name} is not one of {', '.join(_EQUALITY | _ORDER)}")
    compare, bound = _ORDER[name], _number(operand)
    if bound is not None:
        return lambda value: (number := _number(value)) is not None and compare(number, bound)
    if not isinstance(operand, str):
        raise OpenClawInputError(f"{name} needs a number or text, not {type(operand).__name__}")
    return lambda value: isinstance(value, str) and compare(value, operand)


def _number(value: Any) -> float | None:
    try:
        return value if isinstance(value, int) else float(value)
    except (TypeError, ValueError):
        return None
