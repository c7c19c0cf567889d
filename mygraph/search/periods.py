"""The days, months and years that a query names, in English or in figures."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS = {name: [day] for day, name in enumerate(_WEEKDAYS)} | {"weekend": [5, 6]}
HOURS = {
    "morning": range(5, 12),
    "afternoon": range(12, 18),
    "evening": range(17, 23),
    "night": [21, 22, 23, 0, 1, 2, 3, 4],
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?P<year>(?:19|20)\d\d)(?!\d)"
_THEN_YEAR = rf"(?:,? ?(?:of )?{_YEAR})?"
# The fuller forms come first, and take their words out of the query. Every command imports this
# module, so they are compiled only when used.
_FORMS = tuple(
    rf"(?<![a-z\d]){form}"
    for form in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)(?!\d)(?:[-/.月](?P<day>\d\d?))?",
        rf"{_DAY} (?:of )?{_MONTH}{_THEN_YEAR}",
        rf"{_MONTH} {_DAY}{_THEN_YEAR}",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        # Alone, "may" and "march" are more often verbs.
        rf"(?:in|of|during|from|last|this|early|late|mid)[ -]{_MONTH}",
        rf"(?!may|mar|\w\w\w\b){_MONTH}",
        _YEAR,
    )
)
_UNITS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNTS = ("a", "two", "three", "four", "five", "six")
_RELATIVE = (
    rf"\b(?:(today|yesterday)|(this|last|past) (week|month|year)|last ({'|'.join(_WEEKDAYS)})"
    rf"|(?:(last|past) )?(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week|month|year)s?( ago)?)\b"
)
RECENT = re.compile(r"(?i)\b(?:latest|newest|recent(?:ly)?|lately|currently|(?:the|our|my) last)\b")
LAST_MEETING = re.compile(r"(?i)\b(?:last|latest|most recent) meeting\b")
_MOST_YEARS = 30

Period = tuple[int, int]


def periods_in(query: str, earliest: int, latest: int) -> list[Period]:
    """First and last days, as ordinals. With no year, a date is that of each year in the range."""
    text, found = query[:1000].casefold(), []
    last_year = date.fromordinal(latest).year
    years = range(max(date.fromordinal(earliest).year, last_year - _MOST_YEARS), last_year + 1)
    for form in _FORMS:
        for named in re.finditer(form, text):
            parts = named.groupdict()
            for year in [int(parts["year"])] if parts.get("year") else years:
                with suppress(ValueError):
                    found.append(_period(year, parts.get("month"), parts.get("day")))
        text = re.sub(form, " ", text)
    # Beside a date, "last week" counts from that date and not from today.
    return (found or [*filter(None, map(_relative, re.finditer(_RELATIVE, text)))])[:100]


def without_dates(query: str) -> str:
    text = query[:1000].casefold()
    for form in (*_FORMS, _RELATIVE):
        text = re.sub(form, " ", text)
    return text


def _period(year: int, month: str | None, day: str | None) -> Period:
    if not month:
        return date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal()
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    first, last = (int(day),) * 2 if day else (1, monthrange(year, number)[1])
    return date(year, number, first).toordinal(), date(year, number, last).toordinal()


def _relative(named: re.Match[str]) -> Period | None:
    day, which, unit, weekday, within, count, units, ago = named.groups()
    today = date.today()
    now = today.toordinal()
    if day:
        return (now - (day == "yesterday"),) * 2
    if weekday:
        return (now - (today.weekday() - _WEEKDAYS.index(weekday) - 1) % 7 - 1,) * 2
    if which == "past":
        return now - _UNITS[unit], now
    if which:
        start = _start_of(unit, today)
        if which == "this":
            return start.toordinal(), now
        return _start_of(unit, start - timedelta(1)).toordinal(), start.toordinal() - 1
    then = now - _UNITS[units] * (int(count) if count.isdigit() else _COUNTS.index(count) + 1)
    if ago:
        return then - _UNITS[units] // 2, then + _UNITS[units] // 2
    return (then, now) if within else None


def _start_of(unit: str, day: date) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=day.month if unit == "month" else 1)
