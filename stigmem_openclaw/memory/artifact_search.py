"""Ranking artifacts. Each stands alone, on its own words, meaning and date."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ..storage import Storage
from ..storage.dialect import Row
from ..text.final_scores import Candidates, final_scores
from ..text.matching import matches
from ..text.scoring import phrase_gain, top
from ..text.terms import phrase_of
from ..text.time_tags import dated
from .model import Artifact, Selection

if TYPE_CHECKING:
    from ..meaning.question import Question

# How many more rows than the limit are scored in full.
_BY_WORDS, _BY_MEANING, _BESIDE_MEANING = 100, 60, 30
_SIFTED_AT_ONCE = 500


def best(
    storage: Storage,
    space: str,
    query: str,
    selection: Selection,
    limit: int,
    question: "Question | None",
) -> list[Artifact]:
    """Return the best matches that pass the selection, best first."""
    if question:
        question.catch_up(storage, lambda tx: [tx.artifacts.shelf_name(space)])
    with storage.read() as tx:
        shelf, phrase = tx.artifacts.shelf(space), phrase_of(query)
        asked = dated(shelf, query, tx.sql.now)
        matched = matches(shelf, asked.words)
        sift = partial(tx.artifacts.sift, space, selection=selection, with_text=bool(phrase))
        spare = _BESIDE_MEANING if question else _BY_WORDS
        passed = _passing(partial(asked.shortlist, matched), sift, limit, spare)
        near, closest = None, {}
        if question:
            measured = question.on(tx, tx.artifacts.shelf_name(space))
            passed += _passing(measured.rows, sift, limit, _BY_MEANING)
            closest = measured.closest({row for row, *_ in passed})
            near = question.crowded(closest)
        if not passed:
            return []
        rows, *columns = zip(*passed, strict=True)
        sizes, times, texts = (dict(zip(rows, column, strict=True)) for column in columns)
        gains = {row: phrase_gain(phrase, text) for row, text in texts.items()}
        candidates = Candidates(
            sizes, gains, lambda row: (texts[row] or b"").decode(), times.__getitem__, near
        )
        scores = final_scores(asked, matched, shelf, candidates, limit)
        hits = tx.artifacts.at(best_rows := top(scores, limit), scores)
    if question:
        question.remember(closest, {row: hit.id for row, hit in zip(best_rows, hits, strict=True)})
    return hits


def _passing(
    likeliest: Callable[[int | None], list[int]],
    sift: Callable[[list[int]], list[Row]],
    limit: int,
    spare: int,
) -> list[Row]:
    """Return the likeliest rows that pass. `likeliest` gives so many in order, or for None all."""
    wanted = spare + limit
    # Most filters pass most hits, so filter a shortlist before filtering every match.
    for needed in (wanted, None):
        likely, passed = likeliest(needed), list[Row]()
        for start in range(0, len(likely), _SIFTED_AT_ONCE):
            passed += sift(likely[start : start + _SIFTED_AT_ONCE])
            if len(passed) >= wanted:
                break
        if len(passed) >= limit or len(likely) < wanted:
            break
    return passed[: wanted + spare]
