"""Adding turns to a conversation."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from .. import clock
from ..text import checks
from .model import TURN_PREFIX, Turn
from .space import Space

# In place of a position: after the last turn.
_LAST = -1


def new_turn(
    space: Space,
    conversation: str,
    speaker: str,
    text: str,
    *,
    at: str | datetime | None = None,
    data: Mapping[str, Any] | None = None,
) -> Turn:
    """Return a checked and redacted turn, which is not stored yet."""
    return Turn(
        id=TURN_PREFIX + clock.ordered_hex(),
        session_id=space.conversation(conversation),
        position=_LAST,
        speaker=space.intake.text("speaker", speaker, checks.NAME_BYTES),
        text=space.intake.text("text", text, checks.CONTENT_BYTES, blank=True),
        at=space.storage.dialect.now() if at is None else clock.aware(at),
        space=space.name,
        data=None if data is None else space.intake.data("data", data),
    )


def append(space: Space, turns: list[Turn]) -> list[Turn]:
    """Store all of the turns, or none, and return them with their positions."""
    with space.writing() as records:
        return [records.add_turn(turn) for turn in turns]
