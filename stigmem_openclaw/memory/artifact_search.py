"""Ranking artifacts. Each stands alone: its own words and date, and nothing from its neighbours."""

from ..storage import Transaction
from ..storage.dialect import Row
from ..text.matching import matches
from ..text.scoring import bm25, newer_first, phrase_gain, top
from ..text.terms import phrase_of
from ..text.time_tags import dated
from .model import Artifact, Selection

_SHORTLIST = 100
_SIFTED_AT_ONCE = 500


def best(
    tx: Transaction, space: str, query: str, selection: Selection, limit: int
) -> list[Artifact]:
    """Return the best matches that pass the selection, best first."""
    shelf = tx.artifacts.shelf(space)
    asked = dated(shelf, query, tx.sql.now)
    matched, phrase, wanted = matches(shelf, asked.words), phrase_of(query), _SHORTLIST + limit
    # Most filters pass most hits, so filter a shortlist before filtering every match.
    for needed in (wanted, None):
        likely, passed = asked.shortlist(matched, needed), list[Row]()
        for start in range(0, len(likely), _SIFTED_AT_ONCE):
            some = likely[start : start + _SIFTED_AT_ONCE]
            passed += tx.artifacts.sift(space, some, selection, with_text=bool(phrase))
            if len(passed) >= wanted:
                break
        if len(passed) >= limit or len(likely) < wanted:
            break
    if not passed:
        return []
    rows, *columns = zip(*passed[: wanted + _SHORTLIST], strict=True)
    sizes, times, texts = (dict(zip(rows, column, strict=True)) for column in columns)
    gains = {row: phrase_gain(phrase, text) for row, text in texts.items()}
    scores = {row: score * gains[row] for row, score in bm25(matched, sizes).items()}
    scores = asked.scored(scores, lambda row: (texts[row] or b"").decode())
    scores = newer_first(
        scores, matched, times.__getitem__, lambda row: (gains[row], asked.dates.get(row)), limit
    )
    return tx.artifacts.at(top(scores, limit), scores)
