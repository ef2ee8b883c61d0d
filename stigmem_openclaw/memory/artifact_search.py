"""Ranking artifacts. Each stands alone: BM25 on its own words, and nothing from its neighbours."""

from ..storage import Transaction
from ..text.scoring import bm25, matches, phrase_gain, top, totals
from ..text.terms import phrase_of, query_weights
from .model import Artifact, Selection

_SHORTLIST = 100
_SIFTED_AT_ONCE = 500


def best(
    tx: Transaction, space: str, query: str, selection: Selection, limit: int
) -> list[Artifact]:
    """Return the best matches that pass the selection, best first."""
    matched = matches(tx.artifacts.shelf(space), query_weights(query))
    phrase, wanted = phrase_of(query), _SHORTLIST + limit
    # Most filters pass most hits, so filter a shortlist before filtering every match.
    for needed in (wanted, None):
        rough = totals(matched, needed)
        likely = top(rough, needed or len(rough))
        passed: list[tuple[int, int, bytes | None]] = []
        for start in range(0, len(likely), _SIFTED_AT_ONCE):
            some = likely[start : start + _SIFTED_AT_ONCE]
            passed += tx.artifacts.sift(space, some, selection, with_text=bool(phrase))
            if len(passed) >= wanted:
                break
        if len(passed) >= limit or len(rough) < wanted:
            break
    plain = bm25(matched, {row: size for row, size, _ in passed[:wanted]})
    scores = {row: plain[row] * phrase_gain(phrase, text) for row, _, text in passed[:wanted]}
    return tx.artifacts.at(top(scores, limit), scores)
