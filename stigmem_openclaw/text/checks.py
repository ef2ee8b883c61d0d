"""Argument checks and the limits that they enforce."""

from collections.abc import Collection, Iterable
from typing import Any, TypeVar

from ..errors import OpenClawInputError

NAME_BYTES = 1_024
QUERY_BYTES = 100_000
FACT_BYTES = 256 * 1_024
CONTENT_BYTES = 500 * 1_024
_MOST_SECONDS = 3_650 * 24 * 3_600
LIST_ITEMS = 1_000
RESULTS = 10_000
_MOST_SKIPPED = 1_000_000_000
TOKENS = 10_000_000
NESTING = 200

T = TypeVar("T")
Word = TypeVar("Word", bound=str)


def text(what: str, value: object, limit: int, *, blank: bool = False) -> str:
    """Return `value` if it is well-formed text of at most `limit` bytes of UTF-8."""
    if not isinstance(value, str):
        raise OpenClawInputError(f"{what} must be text, not {type(value).__name__}")
    try:
        too_long = len(value) > limit or len(value.encode()) > limit
    except UnicodeEncodeError as error:
        raise OpenClawInputError(
            f"{what} has a lone surrogate at character {error.start}, which is not valid Unicode"
        ) from None
    if too_long:
        raise OpenClawInputError(f"{what} is too long: the limit is {limit:,} bytes")
    if not blank and not value.strip():
        raise OpenClawInputError(f"{what} is empty")
    return value


def nul_free(what: str, value: object, limit: int) -> str:
    """As `text`, for values that may travel to a node, whose database cannot hold a NUL."""
    checked = text(what, value, limit)
    if "\0" in checked:
        raise OpenClawInputError(f"{what} has a NUL character")
    return checked


def name(what: str, value: object) -> str:
    """Return a short identifier without the white space around it."""
    return nul_free(what, value, NAME_BYTES).strip()


def shallow(what: str, value: T) -> T:
    """Return `value` if its mappings and lists are nested at most `NESTING` deep."""
    level: list[Any] = [value]
    for _ in range(NESTING + 1):
        # By identity, so that a value which holds itself twice does not double at each level.
        inner = {id(item): item for item in level if isinstance(item, dict | list | tuple)}
        if not inner:
            return value
        level = [v for it in inner.values() for v in (it.values() if isinstance(it, dict) else it)]
    raise OpenClawInputError(f"{what} is nested too deeply: the limit is {NESTING} levels")


def query(value: object) -> str:
    """Any text within the limit is a query, even one that is not valid Unicode."""
    if isinstance(value, str):
        value = value[: CONTENT_BYTES + 1].encode(errors="replace").decode()
    return text("query", value, CONTENT_BYTES, blank=True).strip()


def choice(what: str, value: object, allowed: Collection[Word]) -> Word:
    """Return the allowed word that `value` spells, whatever its case, spaces or hyphens."""
    word = name(what, value).lower().replace("-", "_").replace(" ", "_")
    for known in allowed:
        if known == word:
            return known
    raise OpenClawInputError(f"{what} {value!r} is not one of {', '.join(allowed)}")


def count(what: str, value: object, limit: int = RESULTS) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= limit:
        raise OpenClawInputError(f"{what} must be a whole number from 1 to {limit:,}")
    return value


def offset(value: object) -> int:
    """Return how many items a page skips."""
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value <= _MOST_SKIPPED:
        raise OpenClawInputError(f"offset must be a whole number from 0 to {_MOST_SKIPPED:,}")
    return value


def seconds(what: str, value: object, *, may_be_zero: bool = False) -> float:
    """Return a duration of at most ten years."""
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else -1
    if not 0 <= number <= _MOST_SECONDS or not (number or may_be_zero):
        least = "0 or more" if may_be_zero else "above 0"
        raise OpenClawInputError(f"{what} must be seconds, {least} and at most {_MOST_SECONDS:,}")
    return float(number)


def flag(what: str, value: object) -> bool:
    """Return `value` if it is True or False. The text "false" must not count as true."""
    if not isinstance(value, bool):
        raise OpenClawInputError(f"{what} must be True or False, not {type(value).__name__}")
    return value


def items(what: str, values: Iterable[T] | None, limit: int = LIST_ITEMS) -> list[T]:
    """Return `values` as a list. A lone string is one item, never a list of letters."""
    if values is None:
        return []
    if isinstance(values, str | dict):
        return [values]  # type: ignore[list-item]
    if not isinstance(values, Iterable):
        raise OpenClawInputError(f"{what} must be a list, not {type(values).__name__}")
    listed = [value for value, _ in zip(values, range(limit + 1), strict=False)]
    if len(listed) > limit:
        raise OpenClawInputError(f"{what} has too many items: the limit is {limit:,}")
    return listed
