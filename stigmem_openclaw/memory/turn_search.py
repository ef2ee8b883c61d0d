"""Ranking turns. An answer often sits beside the turn that has the question's words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from .. import clock
from ..storage import Transaction
from ..text import cues, turn_tags
from ..text.blending import Nearness
from ..text.dates import CalendarDate
from ..text.final_scores import Candidates, final_scores
from ..text.matching import matches
from ..text.scoring import (
    Match,
    Shelf,
    newer_first,
    phrase_gain,
    rarity,
    strength,
    top,
    totals,
    with_dates,
)
from ..text.terms import phrase_of, query_weights
from ..text.time_tags import DatedQuery, dated
from . import turn_meaning
from .model import POSITION_BITS, POSITIONS, Selection, Turn
from .space import Space

if TYPE_CHECKING:
    from ..meaning.question import Near

# The share of a term's score that a turn lends to those around it, by their distance.
_LENT = ((0, 1.0), (1, 0.4), (-1, 0.3), (2, 0.4), (-2, 0.3))
_LENT_BY_QUESTION = ((0, 0.9), (1, 0.9), *_LENT[2:])
_FURTHER_LOANS = 0.4
_CONVERSATION = 0.5
_CALENDAR_DATE_ALONE = 0.2
_NAMED_SPEAKER = 2.0
_SPEAKER_AS_KEYWORD = 1.2
_WANTED_CUE = {cues.TELLS_TIME: 1.5, cues.NAMES: 1.2}
_NEWS = 0.2
_LONG_BYTES = 2_000
_LENDERS = 300
_SHORTLIST = 40
_LEADING = 10
_NEAR_EQUAL = 0.8

_Span = Collection[int] | None


class _Candidate(NamedTuple):
    place: int
    speaker: str
    cues: int
    size: int
    at: str
    text: bytes | None
    verbatim: float

    def gain(self, asked: Mapping[str, float], for_speaker: float) -> float:
        """What the turn earns by holding the query as typed, or else by its speaker's name."""
        if self.verbatim > 1:
            return self.verbatim
        return for_speaker if self.is_by_one_of(asked) else 1

    def is_by_one_of(self, asked: Mapping[str, float]) -> bool:
        """Whether the speaker's name is among a query's terms."""
        return not asked.keys().isdisjoint(turn_tags.names(self.speaker))


def best(space: Space, query: str, selection: Selection, limit: int) -> list[Turn]:
    """Return the best turns of a space, best first. `selection` gives a conversation and times."""
    question = turn_meaning.ask(space, query)
    with space.storage.read() as tx:
        shelf, span = tx.turns.shelf(space.name), _selected(tx, space.name, selection)
        asked = dated(shelf, query, tx.sql.now)
        if span is not None:
            asked = asked._replace(dates={p: fit for p, fit in asked.dates.items() if p in span})
        near = question.on(tx, tx.turns.shelf_name(space.name), span) if question else None
        search = _by_question if cues.is_question(query) else _by_keywords
        scores = search(tx, shelf, asked, span, limit, near)
        return tx.turns.at(top(scores, limit), scores)


def _selected(tx: Transaction, space: str, selection: Selection) -> _Span:
    """Return the places that a hit may have, or None for any."""
    span = tx.turns.places(space, selection.conversation) if selection.conversation else None
    if not (selection.since or selection.until):
        return span
    since, until = selection.since or datetime.min, selection.until or datetime.max
    timely = tx.turns.between(space, clock.parse(since), clock.parse(until))
    return timely if span is None else set(filter(span.__contains__, timely))


def _by_keywords(
    tx: Transaction, shelf: Shelf, asked: DatedQuery, span: _Span, limit: int, near: "Near | None"
) -> dict[int, float]:
    """Score only turns that match, each on its own."""
    weights, matched = query_weights(asked.words), _within(matches(shelf, asked.words), span)
    places = asked.shortlist(matched, 2 * _SHORTLIST + limit)
    places += near.rows(_SHORTLIST + limit) if near else []
    turns = _candidates(tx, places, asked.query)
    candidates = Candidates(
        {place: turn.size for place, turn in turns.items()},
        {place: turn.gain(weights, _SPEAKER_AS_KEYWORD) for place, turn in turns.items()},
        lambda place: (turns[place].text or b"").decode(),
        lambda place: clock.aware(turns[place].at),
        {p: Nearness(cosine) for p, cosine in near.cosines(turns).items()} if near else None,
    )
    return final_scores(asked, matched, shelf, candidates, limit)


def _by_question(
    tx: Transaction, shelf: Shelf, asked: DatedQuery, span: _Span, limit: int, near: "Near | None"
) -> dict[int, float]:
    weights, dates = query_weights(asked.words), asked.dates
    matched = _within(_subject(shelf, asked.words, weights), span)
    own = totals(matched, None if dates else _LENDERS + limit)
    for place in own.keys() & dates.keys():
        own[place] *= 1 + dates[place]
    lenders = set(top(own, _LENDERS + limit))
    matched = [match.among(lenders) for match in matched]
    scores = _in_context(matched, tx.turns.with_cue(lenders, cues.ASKS))
    if span is not None:
        scores = {place: score for place, score in scores.items() if place in span}
    if isinstance(asked.period, CalendarDate):
        scores = with_dates(scores, dates, _SHORTLIST + limit, _CALENDAR_DATE_ALONE)
    elif dates:
        scores = with_dates(scores, dates, _SHORTLIST + limit)
    # Loans also go to places beyond the ends of a conversation: up to four for each turn.
    places = top(scores, _SHORTLIST + 5 * limit)
    if near:
        places += [p for p in turn_meaning.likely(tx, near, limit) if span is None or p in span]
    turns = _candidates(tx, places, asked.query)
    wanted = cues.cues_wanted(asked.query)
    gains = {place: turn.gain(weights, _NAMED_SPEAKER) for place, turn in turns.items()}
    scores = {
        place: scores.get(place, 0) * _fit(turn, wanted) * gains[place]
        for place, turn in turns.items()
    }
    if near and asked.words:
        named = {p for p, turn in turns.items() if turn.is_by_one_of(weights)}
        scores = turn_meaning.blended(tx, near, scores, named)
    scores = {place: score for place, score in scores.items() if score}
    # Further down, what sets turns with the same words apart is their context, which counts more.
    leading = {place: scores[place] for place in top(scores, _LEADING) if place in own}
    return scores | newer_first(
        leading,
        matched,
        lambda p: clock.aware(turns[p].at),
        lambda p: (gains[p], dates.get(p), turns[p].cues & (wanted | cues.ASKS)),
        near=_NEAR_EQUAL,
    )


def _subject(shelf: Shelf, query: str, weights: Mapping[str, float]) -> list[Match]:
    """Match all but the names of speakers: people seldom say their own, and are greeted by it."""
    names = set(turn_tags.people_in(shelf, query).values()) & weights.keys()
    if (matched := matches(shelf, query, without=names)) or not names:
        return matched
    found = shelf.look_up({term for name in names for term in (name, turn_tags.SPEAKER + name)})
    return [Match(rarity(len(set(rows)), shelf.size), Counter(rows)) for rows in found.values()]


def _within(matched: list[Match], span: _Span) -> list[Match]:
    return matched if span is None else [match.among(span) for match in matched]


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


def _candidates(tx: Transaction, places: list[int], query: str) -> dict[int, _Candidate]:
    phrase = phrase_of(query)
    return {
        place: _Candidate(place, speaker.decode(), flags, size, at, text, phrase_gain(phrase, text))
        for place, speaker, flags, size, at, text in tx.turns.glances(
            places, with_text=bool(phrase)
        )
    }
