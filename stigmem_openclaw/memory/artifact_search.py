"""Ranking artifacts. Each stands alone: BM25 on its own words, and nothing from its neighbours."""

import json
import sqlite3

from ..database.postings import Match, top, totals
from ..text.ranking import strength

_SHORTLIST = 100


def best(
    db: sqlite3.Connection, matches: list[Match], where: str, values: list[str], limit: int
) -> list[tuple[int, float]]:
    """Return (seq, score) for the best artifacts that pass the filter `where`."""
    sizes = _shortlist(db, totals(matches), where, values, limit)
    usual = sorted(sizes.values())[len(sizes) // 2] if sizes else 1
    scores = dict.fromkeys(sizes, 0.0)
    for weight, counts in matches:
        for seq in sizes.keys() & counts.keys():
            scores[seq] += weight * strength(counts[seq], sizes[seq] / usual)
    return [(seq, scores[seq]) for seq in top(scores, limit)]


def _shortlist(
    db: sqlite3.Connection, scores: dict[int, float], where: str, values: list[str], limit: int
) -> dict[int, int]:
    """Return the sizes of the likeliest hits. Most filters pass most hits: try a few first."""
    wanted = _SHORTLIST + limit
    sql = f"""
        SELECT seq, size FROM (SELECT value FROM json_each(?)) CROSS JOIN artifacts ON seq = value
        WHERE {where} LIMIT ?"""
    for tried in (wanted, len(scores)):
        sizes = dict(db.execute(sql, [json.dumps(top(scores, tried)), *values, wanted]))
        if len(sizes) >= limit or tried >= len(scores):
            break
    return sizes
