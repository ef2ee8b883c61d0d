"""Who said a turn and when, as tags: terms in the index that no text can spell."""

from datetime import datetime
from functools import lru_cache

from .scoring import Shelf
from .terms import query_words, terms, word_terms
from .time_tags import time_tag

SPEAKER = "@"
_READ = 2_000
# As terms, so stemmed. These are everyday words too, and a question may mean them so.
_ROLES = frozenset(("agent", "ai", "assist", "bot", "human", "system", "tool", "user"))


def tags_of(speaker: str, at: datetime) -> list[str]:
    return [time_tag(at), *(SPEAKER + name for name in names(speaker))]


@lru_cache(maxsize=256)
def names(speaker: str) -> tuple[str, ...]:
    return tuple(terms(speaker))


def people_in(shelf: Shelf, query: str) -> dict[str, str]:
    """Return the capitalised words of a query under which somebody spoke, each with its term."""
    capitals = {w: word_terms(w)[0] for w in query_words(query[:_READ]) if w.istitle()}
    tags = {SPEAKER + term for term in capitals.values() if term not in _ROLES}
    spoke = shelf.look_up(tags) if tags else {}
    return {word: term for word, term in capitals.items() if SPEAKER + term in spoke}
