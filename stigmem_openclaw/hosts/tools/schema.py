"""The small part of JSON Schema that the tools use: writing it, and checking arguments by it."""

import json
import re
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
_WHOLE_NUMBER = re.compile(r"\s*([-+]?\d{1,18})(?:\.0*)?\s*")
_JSON_LIST = re.compile(r'\s*\[\s*["\]]')
_LIKENESS = 0.75
# In lower case, without underscores: what hosts add, and what models say for an argument.
_FROM_HOSTS = re.compile(r"id|tool(?!call$)\w*|(?:agent|task|call|request|run)id")
_SYNONYMS = {
    "query": ("search", "text", "question", "term", "terms", "words"),
    "limit": ("k", "n", "topk", "count", "max", "maxresults", "numresults"),
    "to": ("recipient", "target", "agent", "assignee"),
    "continuation": ("next", "nextstep", "nextsteps"),
    "sensitivity": ("confidential", "private", "secret", "sensitive"),
    "result": ("answer", "reply", "summary", "output", "outcome", "message", "text"),
    "entity": ("item", "name", "handoff", "escalation"),
    "expiresIn": ("ttl", "expiry", "expires", "deadline"),
    "tokenBudget": ("maxtokens",),
}
_NAME_LENGTH = 40
_MOST_IGNORED = 3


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


def checked(schema: Schema, arguments: object) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments that were given, and the names of some that the tool has no use for.

    Models send null or "" for what they leave out, and hosts add arguments of their own. Only names
    and types are checked here: the library knows the allowed words and sizes.
    """
    if not isinstance(arguments, Mapping):
        raise OpenClawInputError(f"the arguments must be an object, not {type(arguments).__name__}")
    known, required = schema["properties"], schema["required"]
    usage = f"it takes {', '.join(known) or 'none'}"
    extra = [str(name)[:_NAME_LENGTH] for name in arguments if name not in known]
    for name in extra:
        if meant := _meant_by(name, [other for other in known if other not in arguments]):
            raise OpenClawInputError(f"{name!r} is not an argument, but {meant} is; {usage}")
    given = {
        name: _typed(name, known[name], value)
        for name, value in arguments.items()
        if name in known and value is not None and (value != "" or name in required)
    }
    if missing := [name for name in required if name not in given]:
        raise OpenClawInputError(f"missing: {', '.join(missing)}; {usage}")
    return given, extra[:_MOST_IGNORED]


def _meant_by(name: str, absent: Iterable[str]) -> str | None:
    """Return the argument of which `name` is a misspelling, a synonym, a short or a long form."""
    from difflib import SequenceMatcher

    typed = re.sub(r"[\W_]", "", name.lower())
    first_word = re.split(r"_|(?=[A-Z])", name)[0]
    is_from_host = not typed or name.startswith("_") or _FROM_HOSTS.fullmatch(typed)
    for candidate in absent:
        plain = candidate.lower()
        shorter, longer = sorted((typed, plain), key=len)
        is_like = (
            plain.startswith(typed)
            or first_word == plain
            or (len(shorter) > 3 and shorter in longer)
            or not {typed, first_word}.isdisjoint(_SYNONYMS.get(candidate, ()))
            or sorted(typed) == sorted(plain)
            or SequenceMatcher(None, typed, plain).ratio() >= _LIKENESS
        )
        if typed == plain or (is_like and not is_from_host):
            return candidate
    return None


def _typed(name: str, schema: Schema, value: Any) -> Any:
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if kinds == ["integer"] and isinstance(value, float) and value.is_integer():
        return int(value)
    if kinds == ["integer"] and isinstance(value, str) and (n := _WHOLE_NUMBER.fullmatch(value)):
        return int(n[1])
    if kinds == ["array"] and isinstance(value, str):
        value = _list_in(name, value)
    if not any(type(value) in _TYPES[kind] for kind in kinds):
        raise OpenClawInputError(
            f"{name} must be of type {' or '.join(kinds)}, not {type(value).__name__}"
        )
    if "items" in schema:
        return [_typed(f"each item of {name}", schema["items"], item) for item in value]
    return value


def _list_in(name: str, text: str) -> Any:
    """Read a list that came as JSON text, or as its one item, such as the path `[id].tsx`."""
    if not _JSON_LIST.match(text.replace("'", '"')):
        return [text]
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        raise OpenClawInputError(f"{name} must be a list, and this is not valid JSON") from None
