"""When a row was written, as a tag: a term in the index that no text can spell.

A tag names a quarter of an hour in UTC, so the reader's day is made of whole tags in any time zone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from .cues import is_question
from .dates import ON_THE_DAY, Period, local_day, period_in
from .scoring import Match, Shelf, top, totals, with_dates
from .terms import STOP_WORDS, words

_BY_WORDS_ALONE = 20


def time_tag(at: datetime) -> str:
    """The month leads, since a question may give no year."""
    return f"#{at.astimezone(UTC).month:02}/{_quarter(at)}"


class DatedQuery(NamedTuple):
    """A query, the period that it names if any, and the closeness of the rows near that."""

    query: str
    period: Period | None
    dates: Mapping[int, float]

    @property
    def words(self) -> str:
        """What to look for in the texts. If no row is of that time, a text may yet speak of it."""
        rest = self.period.rest_of(self.query) if self.period and self.dates else self.query
        return "" if rest != self.query and STOP_WORDS.issuperset(words(rest.lower())) else rest

    @property
    def takes_any(self) -> bool:
        """Whether a row can be a hit by its date alone. Keywords have to match."""
        if not (self.period and self.dates):
            return False
        beside = words(self.query.lower().replace(self.period.said, " ", 1))
        return is_question(self.query) or STOP_WORDS.issuperset(beside)

    def shortlist(self, matched: list[Match], count: int | None) -> list[int]:
        """Return the rows worth scoring in full, likeliest first: at least `count`, or else all."""
        rough = totals(matched, None if self.dates else count)
        count = count or len(rough) + len(self.dates)
        if not self.dates:
            return top(rough, count)
        timely = top(with_dates(rough, self.dates, count * self.takes_any), count)
        # The best by words alone may name the day, which only their text can show.
        return list(dict.fromkeys(top(rough, _BY_WORDS_ALONE) + timely))

    def scored(self, scores: dict[int, float], text_of: Callable[[int], str]) -> dict[int, float]:
        """Bring dates into scores."""
        return with_dates(scores, self.fits(scores, text_of), 0) if self.dates else scores

    def fits(self, rows: Iterable[int], text_of: Callable[[int], str]) -> Mapping[int, float]:
        """Return `dates`, in which those of the rows that name the day count as written on it."""
        if not (self.period and self.dates):
            return {}
        named = {row: ON_THE_DAY for row in rows if self.period.is_named_in(text_of(row))}
        return {**self.dates, **named}


def dated(shelf: Shelf, query: str, now: Callable[[], datetime]) -> DatedQuery:
    """Read a query's date, and find the rows of a shelf that were written in or near it."""
    period = period_in(query, now)
    return DatedQuery(query, period, _close_to(shelf, period) if period else {})


def _close_to(shelf: Shelf, period: Period) -> dict[int, float]:
    found: dict[int, float] = {}
    closeness = cache(period.closeness)
    for quarter, rows in _by_quarter(shelf, period.months()):
        if fit := closeness(local_day(datetime.fromisoformat(f"{quarter}Z"))):
            found |= dict.fromkeys(rows, fit)
    return found


def between(shelf: Shelf, since: datetime, until: datetime) -> tuple[set[int], list[int]]:
    """Return the rows surely written between two times, and those too near an end to tell."""
    first, last = _quarter(since), _quarter(until)
    inside, unsure = set[int](), list[int]()
    for quarter, rows in _by_quarter(shelf, range(1, 13)):
        if first < quarter < last:
            inside.update(rows)
        elif quarter in (first, last):
            unsure += rows
    return inside, unsure


def _quarter(at: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at.date()}T{at.hour:02}:{at.minute // 15 * 15:02}"


def _by_quarter(shelf: Shelf, months: Iterable[int]) -> Iterator[tuple[str, list[int]]]:
    for tag, rows in shelf.look_up((), {f"#{month:02}/" for month in months}).items():
        yield tag.partition("/")[2], rows
