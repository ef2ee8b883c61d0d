"""Ranking turns. An answer often sits beside the turn that has the question's words."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..database.postings import Match, Shelf, bm25, if_it_has_phrase, top, totals
from ..text import cues
from ..text.dates import period_in
from ..text.ranking import strength, verbatim_gain
from ..text.terms import phrase_of, query_weights, query_words, word_terms
from . import turn_marks, turns
from .model import Turn

# The share of a term's score that a turn lends to those around it, by their distance.
_LENT = ((0, 1.0), (1, 0.4), (-1, 0.3), (2, 0.4), (-2, 0.3))
_LENT_BY_QUESTION = ((0, 0.9), (1, 0.9), *_LENT[2:])
_FURTHER_LOANS = 0.4
_CONVERSATION = 0.5
_DATE_ALONE = 0.2
_NAMED_SPEAKER = 2.0
_SPEAKER_AS_KEYWORD = 1.2
_WANTED_CUE = {cues.TELLS_TIME: 1.5, cues.NAMES: 1.2}
_NEWS = 0.2
_LONG_BYTES = 2_000
_READ = 2_000
_LENDERS = 300
_SHORTLIST = 40


class _Candidate(NamedTuple):
    place: int
    speaker: str
    cues: int
    size: int
    verbatim: float

    def gain(self, asked: Mapping[str, float], for_speaker: float) -> float:
        """What the turn earns by holding the query as typed, or else by its speaker's name."""
        if self.verbatim > 1:
            return self.verbatim
        return 1 if asked.keys().isdisjoint(turn_marks.names(self.speaker)) else for_speaker


def best(
    db: sqlite3.Connection, space: str, query: str, conversation: str | None, limit: int
) -> list[Turn]:
    shelf = turns.WORDS.shelf(db, space)
    first, last = turns.places(db, space, conversation) if conversation else (0, 0)
    span = range(first, last + 1) if conversation else None
    search = _by_question if cues.is_question(query) else _by_keywords
    scores = search(shelf, query, span, limit)
    return [turns.at_place(db, place, scores[place]) for place in top(scores, limit)]


def _by_keywords(shelf: Shelf, query: str, span: range | None, limit: int) -> dict[int, float]:
    """Score only turns that match, each on its own words."""
    weights = query_weights(query)
    matches = _within(shelf.matches(weights), span)
    needed = 2 * _SHORTLIST + limit
    shortlist = _candidates(shelf.db, top(totals(matches, needed), needed), query)
    scores = bm25(matches, {turn.place: turn.size for turn in shortlist})
    return {t.place: scores[t.place] * t.gain(weights, _SPEAKER_AS_KEYWORD) for t in shortlist}


def _by_question(shelf: Shelf, query: str, span: range | None, limit: int) -> dict[int, float]:
    weights = query_weights(query)
    matches = _within(_subject(shelf, query, weights), span)
    dates = _dated(shelf, query, span)
    own = totals(matches, None if dates else _LENDERS + limit)
    for place in own.keys() & dates.keys():
        own[place] *= 1 + dates[place]
    lenders = set(top(own, _LENDERS + limit))
    matches = [match.among(lenders) for match in matches]
    asking = _asking(shelf.db, lenders)
    scores = _with_dates(_in_context(matches, asking), dates, limit)
    # Loans also go to places beyond the ends of a conversation: up to four for each turn.
    shortlist = _candidates(shelf.db, top(scores, _SHORTLIST + 5 * limit), query)
    wanted = cues.cues_wanted(query)
    return {
        turn.place: scores[turn.place] * _fit(turn, wanted) * turn.gain(weights, _NAMED_SPEAKER)
        for turn in shortlist
    }


def _subject(shelf: Shelf, query: str, weights: Mapping[str, float]) -> list[Match]:
    """Match all but the names of speakers: people seldom say their own, and are greeted by it."""
    capitals = (word_terms(word)[0] for word in query_words(query[:_READ]) if word.istitle())
    names = {term for term in capitals if term in weights and turn_marks.is_person(shelf, term)}
    matches = shelf.matches({term: w for term, w in weights.items() if term not in names})
    return matches or shelf.matches({t: 1 for n in names for t in (n, turn_marks.SPEAKER + n)})


def _within(matches: list[Match], span: range | None) -> list[Match]:
    return matches if span is None else [match.among(span) for match in matches]


def _dated(shelf: Shelf, query: str, span: range | None) -> dict[int, float]:
    period = period_in(query[:_READ])
    dates = turn_marks.close_to(shelf, period) if period else {}
    return dates if span is None else {p: fit for p, fit in dates.items() if p in span}


def _in_context(matches: list[Match], asking: set[int]) -> dict[int, float]:
    """Score turns on their own words, their neighbours' and their conversation's."""
    scores: dict[int, float] = defaultdict(float)
    topics: dict[int, float] = defaultdict(float)
    for weight, counts in matches:
        for place, share in _shares(counts, asking).items():
            scores[place] += weight * share
        for number, n in Counter(place >> turns.POSITION_BITS for place in counts).items():
            topics[number] += _CONVERSATION * weight * n / (n + 0.5)
    return {p: score + topics[p >> turns.POSITION_BITS] for p, score in scores.items()}


def _shares(counts: Mapping[int, float], asking: set[int]) -> dict[int, float]:
    """Spread one term. Loans after the largest count less, so covering more terms wins."""
    shares: dict[int, float] = {}
    further = _FURTHER_LOANS
    for place, n in counts.items():
        held = strength(n)
        for offset, lent in _LENT_BY_QUESTION if place in asking else _LENT:
            new, old = held * lent, shares.get(place + offset, 0)
            shares[place + offset] = new + further * old if new > old else old + further * new
    return shares


def _with_dates(scores: dict[int, float], dates: dict[int, float], limit: int) -> dict[int, float]:
    unit = _DATE_ALONE * max(scores.values(), default=1)
    for place in {*top(dates, _SHORTLIST + limit), *(scores.keys() & dates.keys())}:
        scores[place] = (scores.get(place, 0) + unit * dates[place]) * 2 ** dates[place]
    return scores


def _fit(turn: _Candidate, wanted: int) -> float:
    """How likely a turn is to be an answer, whatever its words.

    News comes early in a conversation and says when it happened. Long turns match by chance.
    """
    fit = 1 + _NEWS / (1 + turn.place % turns.POSITIONS / 3)
    if turn.cues & cues.TELLS_TIME:
        fit *= 1 + _NEWS
    for cue, gain in _WANTED_CUE.items():
        if turn.cues & wanted & cue:
            fit *= gain
    return fit if turn.size <= _LONG_BYTES else fit * strength(1, turn.size / _LONG_BYTES)


def _candidates(db: sqlite3.Connection, places: list[int], query: str) -> list[_Candidate]:
    phrase = phrase_of(query)
    rows = db.execute(
        f"SELECT place, speaker, cues, size, {if_it_has_phrase('text')}"
        " FROM json_each(?) CROSS JOIN turns ON place = value",
        (phrase, json.dumps(places)),
    )
    return [_Candidate._make((*row, verbatim_gain(phrase, text))) for *row, text in rows]


def _asking(db: sqlite3.Connection, places: Iterable[int]) -> set[int]:
    rows = db.execute(
        "SELECT place FROM json_each(?) CROSS JOIN turns ON place = value WHERE cues & ?",
        (json.dumps(sorted(places)), cues.ASKS),
    )
    return {place for (place,) in rows}
