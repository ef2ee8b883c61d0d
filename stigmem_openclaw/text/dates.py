"""The day or month that an English question names."""

import re
from datetime import date, timedelta
from typing import NamedTuple

_NAMES = "january february march april may june july august september october november december"
_MONTHS = [name[:3] for name in _NAMES.split()]
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_SPELLED = (
    rf"(?i)(?:\b{_DAY} (?:of )?|\b(in|of|during|last|this) )?"
    rf"\b({'|'.join(_NAMES.split() + _MONTHS)}|sept)\b\.?(?: {_DAY})?(?:,? ?(\d{{4}})\b)?"
)
_ISO = r"\b(\d{4})-(\d\d)(?:-(\d\d))?(?!\d)"
# People tell of an event on its day or in the week after, and sometimes on its eve.
_TOLD_WITHIN = range(-1, 8)


class Period(NamedTuple):
    month: int
    day: int | None
    year: int | None

    def closeness(self, said: date) -> float:
        """Return from 0 to 2 how well something said on that date fits the period."""
        days = [said - timedelta(days) for days in _TOLD_WITHIN] if 1 < said.year < 9999 else []
        near = [day for day in days if self._in_month(day)]
        if self.day is None:
            return 1 if self._in_month(said) else 0.5 * bool(near)
        return self._in_month(said) + any(day.day == self.day for day in near)

    def months(self) -> list[int]:
        """Return the months in which a date can be close."""
        eve = [(self.month - 2) % 12 + 1] if self.day == 1 else []
        return [*eve, self.month, self.month % 12 + 1]

    def _in_month(self, day: date) -> bool:
        return day.month == self.month and self.year in (None, day.year)


def period_in(question: str) -> Period | None:
    if (iso := re.search(_ISO, question)) and 1 <= int(iso[2]) <= 12:
        return Period(int(iso[2]), _number(iso[3]), int(iso[1]))
    for found in re.finditer(_SPELLED, question):
        before, preposition, name, after, year = found.groups()
        # Alone, "may" and "march" are verbs and "April" is as likely a person.
        if (before or preposition or after or year) and name[:3].lower() in _MONTHS:
            month = _MONTHS.index(name[:3].lower()) + 1
            return Period(month, _number(before or after), _number(year))
    return None


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None
