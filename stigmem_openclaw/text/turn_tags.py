"""Who said a turn and on what day, as tags: terms in the index that no text can spell."""

from datetime import date
from functools import lru_cache

from .dates import Period
from .scoring import Shelf
from .terms import terms

SPEAKER = "@"
_DAY = "#"
# As terms, so stemmed. These are everyday words too, and a question may mean them so.
_ROLES = frozenset(("agent", "ai", "assist", "bot", "human", "system", "tool", "user"))


def tags_of(speaker: str, said_on: date) -> list[str]:
    """The month leads in a day's tag, since a question may give no year."""
    day = f"{_DAY}{said_on.month:02}/{said_on}"
    return [day, *(SPEAKER + name for name in names(speaker))]


@lru_cache(maxsize=256)
def names(speaker: str) -> tuple[str, ...]:
    return tuple(terms(speaker))


def is_person(shelf: Shelf, term: str) -> bool:
    """Whether somebody on the shelf spoke under this name."""
    return term not in _ROLES and bool(shelf.look_up([SPEAKER + term]))


def close_to(shelf: Shelf, period: Period) -> dict[int, float]:
    """Return the places of the turns said in or near the period, each with its closeness."""
    found: dict[int, float] = {}
    starts = {f"{_DAY}{month:02}/" for month in period.months()}
    for tag, places in shelf.look_up((), starts).items():
        if closeness := period.closeness(date.fromisoformat(tag.partition("/")[2])):
            found |= dict.fromkeys(places, closeness)
    return found
