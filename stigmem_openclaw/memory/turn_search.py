"""Ranking turns. An answer often sits beside the turn that has the question's words."""

import sqlite3
from collections import defaultdict

from ..text.terms import query_terms
from . import turns
from .model import Turn
from .words import any_of

_LENT = {0: 1.0, 1: 0.7, -1: 0.5, 2: 0.3, -2: 0.3}


def best(
    db: sqlite3.Connection, space: str, query: str, conversation: str | None, limit: int
) -> list[Turn]:
    wanted = query_terms(query)
    if not wanted:
        return []
    span = turns.places(db, space, conversation) if conversation else (0, 2**62)
    hits = db.execute(
        "SELECT rowid, -bm25(turn_words) AS score FROM turn_words"
        " WHERE turn_words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY score DESC LIMIT ?",
        (any_of(db, space, wanted), *span, max(100, limit)),
    )
    scores: dict[int, float] = defaultdict(float)
    for place, score in hits:
        for offset, share in _LENT.items():
            scores[place + offset] += share * score
    ranked = sorted(scores, key=lambda place: -scores[place])
    exists = "SELECT 1 FROM turns WHERE place = ?"
    found = [place for place in ranked[: 3 * limit] if db.execute(exists, (place,)).fetchone()]
    return [turns.at_place(db, place, scores[place]) for place in found[:limit]]
