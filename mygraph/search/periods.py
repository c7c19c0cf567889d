"""The days, months and years that a query names, in English or in figures."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta

from mygraph.core.patterns import regex
from mygraph.sources.dates import DAY, MONTH, YEAR, month_number

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS = {name: [day] for day, name in enumerate(_WEEKDAYS)} | {"weekend": [5, 6]}
HOURS = {
    "morning": range(5, 12),
    "afternoon": range(12, 18),
    "evening": range(17, 23),
    "night": [21, 22, 23, 0, 1, 2, 3, 4],
}
_THEN_YEAR = rf"(?:,? ?(?:of )?{YEAR})?"
# The fuller forms come first, and take their words out of the query. Every command imports this
# module, so they are compiled only when used.
_FORMS = tuple(
    rf"(?<![a-z\d]){form}"
    for form in (
        rf"{YEAR}[-/.年](?P<month>\d\d?)(?!\d)(?:[-/.月](?P<day>\d\d?))?",
        rf"{DAY} (?:of )?{MONTH}{_THEN_YEAR}",
        rf"{MONTH} {DAY}{_THEN_YEAR}",
        rf"{MONTH},? (?:of )?{YEAR}",
        # Alone, "may" and "march" are more often verbs.
        rf"(?:in|of|during|from|last|this|early|late|mid)[ -]{MONTH}",
        rf"(?!may|mar|\w\w\w\b){MONTH}",
        YEAR,
    )
)
_A_MONTH = re.sub(r"\(\?P<\w+>", "(?:", f"{MONTH}{_THEN_YEAR}")
_FULL_FORMS = _FORMS[:4]
# The words that may come before a time, each with the side of it that they mean.
_EDGES = dict.fromkeys(("until", "till", "up to", "as of", "by"), "<=")
_EDGES |= {"since": ">=", "after": ">", "before": "<", "prior to": "<"}
_EDGES |= dict.fromkeys(("between", "and", "to", "in", "during", "from", "on"), "")
_NAMES = r"(?i)jan|april|may|june|august|mar"
_ORDINALS = (
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
    "eighteenth", "nineteenth", "twentieth",
)  # fmt: skip
_SPELT_DAY = (
    rf"(?ai)\b(?:(?P<tens>twenty|thirty)[ -])?(?P<unit>{'|'.join(_ORDINALS)})(?= of {MONTH})"
)
_DAY_TO_DAY = rf"(?ai)\b(\d\d?)(?:st|nd|rd|th)? (to|and) (\d\d?)(?:st|nd|rd|th)? ({_A_MONTH})"
_UNITS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNTS = ("a", "two", "three", "four", "five", "six")
_RELATIVE = (
    rf"\b(?:(today|yesterday)|(this|last|past) (week|month|year)|last ({'|'.join(_WEEKDAYS)})"
    rf"|(?:(last|past) )?(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week|month|year)s?( ago)?)\b"
)
RECENT = regex(r"(?i)\b(?:latest|newest|recent(?:ly)?|lately|currently|(?:the|our|my) last)\b")
MEETING = r"(?:meeting|call|session|sync|stand-?up|minutes|entry|note|1:1|one-on-one)"
# Its group says whose meeting, as in "the last Jenkins infra meeting".
_WHOSE = r"((?:(?!(?:time|week|month|year|the|of|in|on|at|we|i)\b)[\w-]+ ){0,3}?)"
LAST_MEETING = regex(
    rf"(?i)\b(?:last|latest|most recent|previous|newest) {_WHOSE}{MEETING}\b|\blast time\W*$"
)
FIRST_MEETING = regex(rf"(?i)\b(?:first|earliest|oldest) {_WHOSE}(?:{MEETING}|day|week)\b")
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


def periods_asked(question: str, earliest: int, latest: int) -> tuple[list[Period], str, str]:
    """The periods to which a question keeps, its words for them, and the rest of it.

    This is stricter than `periods_in`, since it excludes: "Windows 2019" names no time.
    """
    text = re.sub(_DAY_TO_DAY, r"\1 \4 \2 \3 \4", re.sub(_SPELT_DAY, _in_figures, question))
    forms, month, year = (
        re.sub(r"\(\?P<\w+>", "(?:", form) for form in ("|".join(_FULL_FORMS), MONTH, YEAR)
    )
    pattern = (
        rf"(?ai)\b(?P<edge>(?:{'|'.join(_EDGES)}) )?(?:the )?(?P<time>{forms}|{_RELATIVE}"
        rf"|(?:last|this|early|late|mid)[ -]{month}"
        rf"|(?(edge)(?P<alone>{month}|{year}(?![\w-]))|(?!)))"
        r"(?P<onwards> on(?:wards?\b|(?=\W*$)))?"
    )
    named = [each for each in re.finditer(pattern, text[:1000]) if _is_a_time(each, text)]
    found = [each for each in named if _periods(each, earliest, latest)]
    edges = [_edge_of(each) for each in found]
    # Jan and April are people too. Alone, they are months after "from" only in a range.
    if len(found) == 1 and found[0]["alone"] and edges[0] in ("from", "and", "to", "by", "on"):
        found = [
            each for each in found if edges[0] == "from" and not re.fullmatch(_NAMES, each["alone"])
        ]
    periods = [period for each in found for period in _periods(each, earliest, latest)]
    if len(found) == 2 and edges[0] in ("between", "from"):
        one, other = (periods_in(f"in {each['time']}", earliest, latest) for each in found)
        last = max(end for _, end in other)
        periods = [(max((start for start, _ in one if start <= last), default=last), last)]
    elif len(periods) == 2 and any(_EDGES.get(edge) for edge in edges):
        periods = [(max(start for start, _ in periods), min(end for _, end in periods))]
    when = text[found[0].start() : found[-1].end()] if found else ""
    for each in reversed(found):
        text = f"{text[: each.start()]} {text[each.end() :]}"
    return periods, when, text


def _is_a_time(named: re.Match[str], question: str) -> bool:
    """Not "release 2024.1" or "in 2048 bits", nor the "today" that means "now"."""
    time = named["time"].lower()
    if time == "today":
        return bool(re.search(r"(?i)\b(?:did|was|were|happened|due|today's)\b", question))
    is_far_off = time.isdigit() and int(time) > date.today().year + 1
    return not (is_far_off or re.fullmatch(r"\d{4}\.\d\d?", time))


def _edge_of(named: re.Match[str]) -> str:
    return "since" if named["onwards"] else (named["edge"] or "").strip().lower()


def _periods(named: re.Match[str], earliest: int, latest: int) -> list[Period]:
    side = _EDGES.get(_edge_of(named), "")
    periods = periods_in(f"in {named['time']}", earliest, latest)
    if not (periods and side):
        return periods
    # "Since June" is since the last June that the notes have reached.
    first, last = max((each for each in periods if each[0] <= latest), default=periods[0])
    end = date.max.toordinal()
    spans = {">=": (first, end), ">": (last + 1, end), "<": (1, first - 1), "<=": (1, last)}
    return [spans[side]]


def _in_figures(spelt: re.Match[str]) -> str:
    tens = {"twenty": 20, "thirty": 30}.get((spelt["tens"] or "").lower(), 0)
    return str(tens + _ORDINALS.index(spelt["unit"].lower()) + 1)


def without_dates(query: str) -> str:
    text = query[:1000].casefold()
    for form in (*_FORMS, _RELATIVE):
        text = re.sub(form, " ", text)
    return text


def _period(year: int, month: str | None, day: str | None) -> Period:
    if not month:
        return date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal()
    number = month_number(month)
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
