"""Ranking artifacts. Each stands alone: BM25 on its own words, and nothing from its neighbours."""

import json

from ..database.postings import Shelf, bm25, if_it_has_phrase, top, totals
from ..text.ranking import verbatim_gain
from ..text.terms import phrase_of, query_weights

_SHORTLIST = 100


def best(
    shelf: Shelf, query: str, where: str, values: list[str], limit: int
) -> list[tuple[int, float]]:
    """Return (seq, score) for the best artifacts that pass the filter `where`."""
    matches = shelf.matches(query_weights(query))
    phrase, wanted = phrase_of(query), _SHORTLIST + limit
    sql = f"""
        SELECT seq, size, {if_it_has_phrase("content")}
        FROM (SELECT value FROM json_each(?)) CROSS JOIN artifacts ON seq = value
        WHERE {where} LIMIT ?"""
    # Most filters pass most hits, so filter a shortlist before filtering every match.
    for needed in (wanted, None):
        rough = totals(matches, needed)
        likely = json.dumps(top(rough, needed or len(rough)))
        rows = shelf.db.execute(sql, [phrase, likely, *values, wanted]).fetchall()
        if len(rows) >= limit or len(rough) < wanted:
            break
    plain = bm25(matches, {seq: size for seq, size, _ in rows})
    scores = {seq: plain[seq] * verbatim_gain(phrase, text) for seq, _, text in rows}
    return [(seq, scores[seq]) for seq in top(scores, limit)]
