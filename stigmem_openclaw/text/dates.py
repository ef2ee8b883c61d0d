"""The days that an English question names, by the calendar or counting back from today."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from .terms import words

# How well a day fits a period. Each step doubles a score.
ON_THE_DAY, _WITHIN, _NEAR = 2.5, 2.0, 1.0

_NAMES = "january february march april may june july august september october november december"
_MONTHS = [name[:3] for name in _NAMES.split()]
_MONTH_WORDS = (*_NAMES.split(), *_MONTHS, "sept")
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_SPELLED = (
    rf"(?:\b{_DAY} (?:of )?|\b(in|of|during|last|this) )?"
    rf"\b({'|'.join(_MONTH_WORDS)})\b\.?(?: (?:the )?{_DAY})?(?:,? ?(\d{{4}})\b)?"
)
_ISO = r"\b(\d{4})-(\d\d)(?:-(\d\d))?(?!\d)"
# People tell of an event on its day or in the week after, and sometimes on its eve.
_TOLD_WITHIN = range(-1, 8)

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty"""
_COUNTS = {name: n for n, name in enumerate(_NUMBERS.split(), 1)}
_COUNTS |= {"thirty": 30, "a": 1, "an": 1, "couple": 2, "few": 3, "several": 4}
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 30.44, "year": 365.25}
_COUNT, _UNIT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}", "|".join(_DAYS_IN)
_DAYS_BACK = {"day before yesterday": 2, "yesterday": 1, "last night": 1, "today": 0, "tonight": 0}
_DAYS_BACK |= {f"this {part}": 0 for part in ("morning", "afternoon", "evening")}
_RELATIVE = (
    rf"(?<![\w./-])(?P<since>since )?(?:(?P<named>{'|'.join(_DAYS_BACK)})(?:['’]s)?"
    rf"|(?:a )?(?P<ago>{_COUNT}) (?:of )?(?P<ago_unit>{_UNIT})s? (?:ago|back)"
    rf"|(?:the last|past|last(?= (?:{_COUNT}) )) (?:(?P<past>{_COUNT}) (?:of )?)?"
    rf"(?P<past_unit>{_UNIT})s?"
    r"|(?P<which>last|this|the(?= weekend)) (?P<calendar>weekend|week|month|year)"
    rf"|(?:(?:on|last|this|from) |(?<=since ))(?P<weekday>{'|'.join(_WEEKDAYS)})"
    r")(?![\w(]|[./-]\w| of\b)"
)
# Most queries have none of these, which spares building the patterns.
_RELATIVE_WORDS = frozenset(
    (*_WEEKDAYS, "yesterday", "today", "tonight", "ago", "back", "last", "past", "this", "weekend")
)
_READ = 2_000


class CalendarDate(NamedTuple):
    """A month or a day, in one year or in any. `said` is how the question spells it."""

    month: int
    day: int | None
    year: int | None
    said: str = ""

    def closeness(self, written: date) -> float:
        """Return from 0 to 2.5 how well something written on that day fits."""
        if self._in_month(written) and written.day == self.day:
            return ON_THE_DAY
        days = [written - timedelta(n) for n in _TOLD_WITHIN] if 1 < written.year < 9999 else []
        near = [day for day in days if self._in_month(day)]
        if self.day is None:
            return 1 if self._in_month(written) else 0.5 * bool(near)
        return self._in_month(written) + any(day.day == self.day for day in near)

    def months(self) -> set[int]:
        """Return the months, in UTC, in which something close can have been written."""
        eve = {(self.month - 2) % 12 + 1} if (self.day or 1) <= 2 else set()
        return {*eve, self.month, self.month % 12 + 1}

    def rest_of(self, question: str) -> str:
        """A text may name the date too, so its words are still looked for."""
        return question

    def is_named_in(self, text: str) -> bool:
        """Whether a text spells the day as the question does."""
        return bool(self.day and re.search(rf"(?i)(?<!\d){re.escape(self.said)}(?!\d)", text))

    def _in_month(self, day: date) -> bool:
        return day.month == self.month and self.year in (None, day.year)


class RecentDays(NamedTuple):
    """Days that are counted back from `today`. `said` is how the question spells them."""

    first: date
    last: date
    today: date
    said: str = ""

    def closeness(self, written: date) -> float:
        """Return from 0 to 2.5 how well something written on that day fits. Counts are loose."""
        if self.first <= written <= self.last:
            return ON_THE_DAY if self.first == self.last < self.today else _WITHIN
        if self.first - self._slack <= written <= self.last + self._slack:
            return _NEAR / 2 if written == self.today else _NEAR
        return 0

    def months(self) -> set[int]:
        """Return the months, in UTC, in which something close can have been written."""
        spare, length = self._slack.days + 1, min((self.last - self.first).days, 366)
        return {(self.first + timedelta(n)).month for n in range(-spare, length + spare + 1)}

    def rest_of(self, question: str) -> str:
        """The "yesterday" of an old text is another day, so the word is not looked for."""
        if self.said.endswith(_WEEKDAYS):
            return question
        return re.sub(r"(?i)\b" + r"\s+".join(self.said.split()), " ", question, count=1)

    def is_named_in(self, text: str) -> bool:
        return False

    @property
    def _slack(self) -> timedelta:
        return timedelta(min(1 + (self.last - self.first).days // 2, 10))


Period = CalendarDate | RecentDays


def period_in(question: str, now: Callable[[], datetime]) -> Period | None:
    """Return the days that a question names. The clock is read only if they depend on it."""
    text = " ".join(question[:_READ].lower().split())
    used = set(words(text))
    if "-" in text and (iso := re.search(_ISO, text)) and 1 <= int(iso[2]) <= 12:
        return CalendarDate(int(iso[2]), _number(iso[3]), int(iso[1]), iso[0])
    for found in () if used.isdisjoint(_MONTH_WORDS) else re.finditer(_SPELLED, text):
        before, preposition, name, after, year = found.groups()
        # Alone, "may" and "march" are verbs and "April" is as likely a person.
        if before or preposition or after or year:
            month, said = _MONTHS.index(name[:3]) + 1, found[0].removeprefix(f"{preposition} ")
            return CalendarDate(month, _number(before or after), _number(year), said)
    if used.isdisjoint(_RELATIVE_WORDS) or not (relative := re.search(_RELATIVE, text)):
        return None
    moment = now()
    today, (first, last) = local_day(moment), _days(relative, moment)
    return RecentDays(first, today if relative["since"] else last, today, relative[0])


def local_day(moment: datetime) -> date:
    """Return the day that it is at that moment, in this machine's time zone."""
    try:
        return moment.astimezone().date()
    except (OverflowError, OSError, ValueError):
        return moment.date()


def _days(found: re.Match[str], now: datetime) -> tuple[date, date]:
    today = local_day(now)
    if found["calendar"]:
        return _by_calendar(found["calendar"], today, is_last=found["which"] == "last")
    if found["past_unit"]:
        return local_day(now - _length(found["past"] or "a", found["past_unit"])), today
    if unit := found["ago_unit"]:
        length = _length(found["ago"], unit)
        day = local_day(now - length) if unit == "hour" else today - timedelta(length.days)
        vague = found["ago"] in ("couple", "few", "several")
        around = timedelta(int(_DAYS_IN[unit] * (1 if vague else 0.5)))
        return day - around, day + around
    if found["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(found["weekday"])) % 7
        day = today - timedelta(back if "this" in found[0] else back or 7)
    else:
        day = today - timedelta(_DAYS_BACK[found["named"]])
    return day, day


def _by_calendar(unit: str, today: date, *, is_last: bool) -> tuple[date, date]:
    """Return this week, month, year or weekend up to today, or the last. Weeks start on Monday."""
    monday = today - timedelta(today.weekday())
    if unit == "weekend":
        saturday = monday + timedelta(-2 if is_last or today.weekday() < 5 else 5)
        return saturday, saturday + timedelta(1)
    starts = {"week": monday, "month": today.replace(day=1), "year": date(today.year, 1, 1)}
    if is_last:
        return _by_calendar(unit, starts[unit] - timedelta(1), is_last=False)
    return starts[unit], today


def _length(count: str, unit: str) -> timedelta:
    return timedelta((_COUNTS.get(count) or int(count)) * _DAYS_IN[unit])


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None
