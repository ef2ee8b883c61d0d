"""Who said a turn and when, as tags: terms in the index that no text can spell."""

from datetime import datetime
from functools import lru_cache

from .scoring import Shelf
from .terms import terms
from .time_tags import time_tag

SPEAKER = "@"
# As terms, so stemmed. These are everyday words too, and a question may mean them so.
_ROLES = frozenset(("agent", "ai", "assist", "bot", "human", "system", "tool", "user"))


def tags_of(speaker: str, at: datetime) -> list[str]:
    return [time_tag(at), *(SPEAKER + name for name in names(speaker))]


@lru_cache(maxsize=256)
def names(speaker: str) -> tuple[str, ...]:
    return tuple(terms(speaker))


def is_person(shelf: Shelf, term: str) -> bool:
    """Whether somebody on the shelf spoke under this name."""
    return term not in _ROLES and bool(shelf.look_up([SPEAKER + term]))
