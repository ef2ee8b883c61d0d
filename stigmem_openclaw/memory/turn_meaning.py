"""What meaning adds to a search of turns. Words lead there, since a turn says little alone."""

import re
from collections.abc import Container, Mapping
from typing import TYPE_CHECKING

from ..storage import Transaction
from ..text import cues, turn_tags
from ..text.blending import least_cosine
from .space import Space

if TYPE_CHECKING:
    from ..meaning.question import Near, Question

_NEAREST = 30
# Beside the best score by words, which counts 1.
_COSINE = 1.6
# The share of its cosine that a turn lends to the next, and that one which asks something does.
_LENT, _LENT_BY_QUESTION = 0.2, 0.5
_OTHER_SPEAKER = 0.5


def ask(space: Space, query: str) -> "Question | None":
    """Embed a query as its speakers would put it: they say "I" and "my", not their names."""
    if not space.meaning.is_on():
        return None
    with space.storage.read() as tx:
        people = turn_tags.people_in(tx.turns.shelf(space.name), query)
    if people and cues.is_question(query):
        names = rf"\b(?:{'|'.join(map(re.escape, people))})\b(['\u2019]s)?"
        query = re.sub(names, lambda name: "my" if name[1] else "I", query)
    if question := space.meaning.ask(query):
        question.catch_up(space.storage, lambda tx: [tx.turns.shelf_name(space.name)])
    return question


def likely(tx: Transaction, near: "Near", limit: int) -> list[int]:
    """Return the places of the turns that are near enough, and of the answers to those that ask."""
    cosines = near.cosines(near.rows(_NEAREST + limit))
    least = least_cosine(cosines.values())
    places = [place for place, cosine in cosines.items() if cosine >= least]
    return places + [place + 1 for place in tx.turns.with_cue(places, cues.ASKS)]


def blended(
    tx: Transaction, near: "Near", by_words: Mapping[int, float], named: Container[int]
) -> dict[int, float]:
    """Add meaning to the scores of turns. Those that are `named` are by a speaker in the query."""
    before = [place - 1 for place in by_words]
    cosines, asking = near.cosines({*by_words, *before}), tx.turns.with_cue(before, cues.ASKS)
    best, names_anyone = max(by_words.values(), default=0) or 1, any(p in named for p in by_words)
    scores = {}
    for place, words in by_words.items():
        lent = cosines.get(place - 1, 0) * (_LENT_BY_QUESTION if place - 1 in asking else _LENT)
        weight = _COSINE * (_OTHER_SPEAKER if names_anyone and place not in named else 1)
        scores[place] = words / best + weight * max(cosines.get(place, 0) + lent, 0)
    return scores
