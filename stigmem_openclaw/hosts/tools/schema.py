"""The small part of JSON Schema that the tools use: writing it, and checking arguments by it."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...errors import OpenClawInputError

Schema = dict[str, Any]
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list, tuple),
}


def takes(*required: str, **properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def text(description: str) -> Schema:
    return {"type": "string", "description": description}


def texts(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def one_of(words: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def whole(description: str) -> Schema:
    return {"type": "integer", "description": description}


def checked(schema: Schema, arguments: object) -> dict[str, Any]:
    """Return the arguments that were given. Models send null or "" for those that they leave out.

    Only names and types are checked here: the library knows the allowed words and sizes.
    """
    if not isinstance(arguments, Mapping):
        raise OpenClawInputError(f"the arguments must be an object, not {type(arguments).__name__}")
    known, required = schema["properties"], schema["required"]
    for name in arguments:
        if name not in known:
            raise OpenClawInputError(
                f"{str(name)[:100]!r} is not an argument; it takes {', '.join(known) or 'none'}"
            )
    given = {
        name: _typed(name, known[name], value)
        for name, value in arguments.items()
        if value is not None and (value != "" or name in required)
    }
    if missing := [name for name in required if name not in given]:
        raise OpenClawInputError(f"missing: {', '.join(missing)}")
    return given


def _typed(name: str, schema: Schema, value: Any) -> Any:
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if kinds == ["integer"] and isinstance(value, float) and value.is_integer():
        return int(value)
    if not any(type(value) in _TYPES[kind] for kind in kinds):
        raise OpenClawInputError(
            f"{name} must be of type {' or '.join(kinds)}, not {type(value).__name__}"
        )
    if "items" in schema:
        return [_typed(f"each item of {name}", schema["items"], item) for item in value]
    return value
