"""LangChain messages as turns, and back."""

import re
from contextlib import suppress
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
    message_chunk_to_message,
    message_to_dict,
    messages_from_dict,
)
from pydantic_core import to_jsonable_python

from ..errors import OpenClawInputError
from ..memory.intake import Intake
from ..memory.model import Turn
from ..text import checks
from ..text.private import without_private

_KEY = "langchain"
_ROLES: dict[str, type[BaseMessage]] = {
    "human": HumanMessage,
    "user": HumanMessage,
    "ai": AIMessage,
    "assistant": AIMessage,
    "system": SystemMessage,
}


def to_turn(message: BaseMessage, intake: Intake) -> tuple[str, str, dict[str, Any]]:
    """Return the speaker, the text to search by, and data that holds the whole message."""
    try:
        (whole,) = map(message_chunk_to_message, convert_to_messages([message]))
        if isinstance(whole, RemoveMessage):
            raise ValueError("a RemoveMessage is an order to a graph; use clear() or forget()")
        # A tool's artifact or a parsed reply can be any object, and must not cost the exchange.
        fields = to_jsonable_python(
            message_to_dict(whole), fallback=repr, bytes_mode="base64", inf_nan_mode="null"
        )
        data = intake.data("message", {_KEY: _without_private(checks.shallow("message", fields))})
        text = messages_from_dict([data[_KEY]])[0].text
    except (NotImplementedError, TypeError, ValueError) as error:
        raise OpenClawInputError(f"cannot store this {type(message).__name__}: {error}") from None
    return whole.type, text.encode()[: checks.CONTENT_BYTES].decode(errors="ignore"), data


def _without_private(value: Any) -> Any:
    """Private text can be in any part of a message, such as the arguments of a tool call."""
    if isinstance(value, list):
        return [_without_private(item) for item in value]
    if isinstance(value, dict):
        return {name: _without_private(item) for name, item in value.items()}
    return without_private(value) if isinstance(value, str) and "<" in value else value


def from_turn(turn: Turn) -> BaseMessage:
    """A turn that another host stored has only a speaker and a text."""
    with suppress(KeyError, TypeError, ValueError):
        return messages_from_dict([(turn.data or {})[_KEY]])[0]
    role = turn.speaker.lower()
    if role == "tool":
        return ToolMessage(turn.text, tool_call_id=turn.id)
    if role in _ROLES:
        return _ROLES[role](content=turn.text)
    return HumanMessage(turn.text, name=re.sub(r"[^\w-]", "_", turn.speaker))
