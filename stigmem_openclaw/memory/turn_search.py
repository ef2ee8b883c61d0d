"""Ranking turns. An answer often sits beside the turn that has the question's words."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..storage import Transaction
from ..text import cues, turn_tags
from ..text.dates import period_in
from ..text.ranking import strength
from ..text.scoring import Match, Shelf, bm25, matches, phrase_gain, top, totals
from ..text.terms import phrase_of, query_weights, query_words, word_terms
from .model import POSITION_BITS, POSITIONS, Turn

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
        return 1 if asked.keys().isdisjoint(turn_tags.names(self.speaker)) else for_speaker


def best(
    tx: Transaction, space: str, query: str, conversation: str | None, limit: int
) -> list[Turn]:
    """Return the best turns of a space, or of one conversation in it, best first."""
    span = tx.turns.places(space, conversation) if conversation else None
    search = _by_question if cues.is_question(query) else _by_keywords
    scores = search(tx, tx.turns.shelf(space), query, span, limit)
    return tx.turns.at(top(scores, limit), scores)


def _by_keywords(
    tx: Transaction, shelf: Shelf, query: str, span: range | None, limit: int
) -> dict[int, float]:
    """Score only turns that match, each on its own words."""
    weights = query_weights(query)
    matched = _within(matches(shelf, weights), span)
    needed = 2 * _SHORTLIST + limit
    shortlist = _candidates(tx, top(totals(matched, needed), needed), query)
    scores = bm25(matched, {turn.place: turn.size for turn in shortlist})
    return {t.place: scores[t.place] * t.gain(weights, _SPEAKER_AS_KEYWORD) for t in shortlist}


def _by_question(
    tx: Transaction, shelf: Shelf, query: str, span: range | None, limit: int
) -> dict[int, float]:
    weights = query_weights(query)
    matched = _within(_subject(shelf, query, weights), span)
    dates = _dated(shelf, query, span)
    own = totals(matched, None if dates else _LENDERS + limit)
    for place in own.keys() & dates.keys():
        own[place] *= 1 + dates[place]
    lenders = set(top(own, _LENDERS + limit))
    matched = [match.among(lenders) for match in matched]
    asking = tx.turns.with_cue(lenders, cues.ASKS)
    scores = _with_dates(_in_context(matched, asking), dates, limit)
    # Loans also go to places beyond the ends of a conversation: up to four for each turn.
    shortlist = _candidates(tx, top(scores, _SHORTLIST + 5 * limit), query)
    wanted = cues.cues_wanted(query)
    return {
        turn.place: scores[turn.place] * _fit(turn, wanted) * turn.gain(weights, _NAMED_SPEAKER)
        for turn in shortlist
    }


def _subject(shelf: Shelf, query: str, weights: Mapping[str, float]) -> list[Match]:
    """Match all but the names of speakers: people seldom say their own, and are greeted by it."""
    capitals = (word_terms(word)[0] for word in query_words(query[:_READ]) if word.istitle())
    names = {term for term in capitals if term in weights and turn_tags.is_person(shelf, term)}
    matched = matches(shelf, {term: w for term, w in weights.items() if term not in names})
    return matched or matches(shelf, {t: 1 for n in names for t in (n, turn_tags.SPEAKER + n)})


def _within(matched: list[Match], span: range | None) -> list[Match]:
    return matched if span is None else [match.among(span) for match in matched]


def _dated(shelf: Shelf, query: str, span: range | None) -> dict[int, float]:
    period = period_in(query[:_READ])
    dates = turn_tags.close_to(shelf, period) if period else {}
    return dates if span is None else {p: fit for p, fit in dates.items() if p in span}


def _in_context(matched: list[Match], asking: set[int]) -> dict[int, float]:
    """Score turns on their own words, their neighbours' and their conversation's."""
    scores: dict[int, float] = defaultdict(float)
    topics: dict[int, float] = defaultdict(float)
    for weight, counts in matched:
        for place, share in _shares(counts, asking).items():
            scores[place] += weight * share
        for number, n in Counter(place >> POSITION_BITS for place in counts).items():
            topics[number] += _CONVERSATION * weight * n / (n + 0.5)
    return {p: score + topics[p >> POSITION_BITS] for p, score in scores.items()}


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
    fit = 1 + _NEWS / (1 + turn.place % POSITIONS / 3)
    if turn.cues & cues.TELLS_TIME:
        fit *= 1 + _NEWS
    for cue, gain in _WANTED_CUE.items():
        if turn.cues & wanted & cue:
            fit *= gain
    return fit if turn.size <= _LONG_BYTES else fit * strength(1, turn.size / _LONG_BYTES)


def _candidates(tx: Transaction, places: list[int], query: str) -> list[_Candidate]:
    phrase = phrase_of(query)
    return [
        _Candidate(place, speaker.decode(), flags, size, phrase_gain(phrase, text))
        for place, speaker, flags, size, text in tx.turns.glances(places, with_text=bool(phrase))
    ]
