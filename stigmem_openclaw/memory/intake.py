"""Checking and redacting everything on its way into working memory."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeVar, cast

from attrs import fields_dict, frozen

from ..errors import OpenClawInputError
from ..text import checks
from ..text.redaction import redact, redact_value
from .model import SOURCES, Provenance
from .opaque import is_opaque

_DETAIL_BYTES = 10_000
DATA_BYTES = 20 * 1024 * 1024
_PROVENANCE = fields_dict(Provenance)

T = TypeVar("T")


@frozen
class Intake:
    redacting: bool = True

    def text(self, what: str, value: object, limit: int, *, blank: bool = False) -> str:
        checked = checks.text(what, value, limit, blank=blank)
        return redact(checked) if self.redacting else checked

    def key(self, what: str, value: object) -> str:
        """Return a name to file things under."""
        return unrevealing(checks.name(what, value))

    def provenance(self, given: Mapping[str, Any]) -> Provenance:
        checked: dict[str, Any] = {}
        for name, value in given.items():
            if name not in _PROVENANCE:
                raise OpenClawInputError(f"{name} is not one of {', '.join(_PROVENANCE)}")
            if value is None or value == "":
                continue
            if name == "source":
                checked[name] = checks.choice(name, value, SOURCES)
            elif name == "conversation":
                checked[name] = self.key(name, value)
            elif _PROVENANCE[name].default == ():
                checked[name] = self._details(name, checks.items(name, value))
            else:
                checked[name] = self.text(name, value, _DETAIL_BYTES)
        return Provenance(**checked)

    def data(self, what: str, value: Mapping[str, Any]) -> dict[str, Any]:
        """Return a JSON object as it will read back, with the secrets in it redacted."""
        try:
            plain = _read_back(what, value)
            return _redacted(plain) if self.redacting else plain
        except OpenClawInputError:
            raise
        except (RecursionError, TypeError, ValueError) as error:
            raise OpenClawInputError(f"{what} is not a JSON object: {error}") from None

    def _details(self, what: str, values: Iterable[object]) -> tuple[str, ...]:
        return tuple(self.text(what, value, _DETAIL_BYTES) for value in values)


@lru_cache(maxsize=1_000)
def unrevealing(name: str) -> str:
    """Return `name`, or a digest if it holds a secret. Two names never become one."""
    if redact(name) == name:
        return name
    return f"redacted-{hashlib.sha256(name.encode()).hexdigest()[:32]}"


def _read_back(what: str, value: Mapping[str, Any]) -> dict[str, Any]:
    encoded = json.dumps(checks.shallow(what, dict(value)), ensure_ascii=False, allow_nan=False)
    plain: dict[str, Any] = json.loads(checks.text(what, encoded, DATA_BYTES))
    return plain


def _redacted(data: dict[str, Any]) -> dict[str, Any]:
    # The rows of a table repeat their field names, and many of their values.
    @lru_cache(maxsize=1_000)
    def text(name: str, value: str) -> str:
        return redact_value(name, value) if name else redact(value)

    return _with_texts(text, "", data)


def _with_texts(change: Callable[[str, str], str], name: str, value: T) -> T:
    """Change each string in the field `name`, apart from the opaque ones."""
    changed: Any = value
    if isinstance(value, dict):
        changed = {
            change("", key): item if is_opaque(name, value, key) else _with_texts(change, key, item)
            for key, item in value.items()
        }
    elif isinstance(value, list):
        changed = [_with_texts(change, name, item) for item in value]
    elif isinstance(value, str):
        changed = change(name, value)
    return cast("T", changed)
