"""The parts of a model's message that look like secrets and must come back unchanged.

A provider rejects a conversation in which a tool call's id, the signature on a block of reasoning
or the bytes of an attachment were altered. Each is known by its place as well as its name, so a
field that is merely called `signature` or `data` is still redacted.
"""

import re
from collections.abc import Mapping
from typing import Any

_TOKEN = re.compile(r"[\w+/=.:-]++", re.ASCII)
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]++=*+\s*+")
_DATA_URL = re.compile(r"data:[\w.+-]++/[\w.+-]++;base64,[A-Za-z0-9+/\r\n]++=*+", re.ASCII)
_ALWAYS = ("tool_call_id", "tool_use_id", "call_id", "thought_signature")
_CALLS = ("tool_call", "invalid_tool_call", "tool_use", "function", "function_call")
_REASONING = ("thinking", "redacted_thinking", "reasoning")
_ATTACHMENTS = ("base64", "image", "audio", "video", "file", "media")


def is_opaque(place: str, owner: Mapping[str, Any], name: str) -> bool:
    """Say whether `owner[name]` is such a part. `place` is the field that holds `owner`."""
    value, kind = owner[name], owner.get("type")
    if not isinstance(value, str):
        return False
    if name in ("base64", "data") and (kind in _ATTACHMENTS or place == "input_audio"):
        return _BASE64.fullmatch(value) is not None
    if name in ("signature", "encrypted_content", "data"):
        expected = kind in _REASONING or (place == "extras" and name != "data")
    elif name == "id":
        expected = kind in _CALLS
    else:
        expected = name in _ALWAYS or place.endswith("thought_signatures__")
    return (_TOKEN if expected else _DATA_URL).fullmatch(value) is not None
