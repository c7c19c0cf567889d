"""Dates as people write them. A stretch that is shaped like a whole date is read by dateutil.

Left to look for itself, dateutil would make a day of "3.10.2", "OPS-12" or "March 2024". It is
imported only when a date is read that is not ISO, which most commands never need.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from mygraph.core.patterns import regex
from mygraph.core.vocabulary import DAY_FIRST, MONTH_FIRST
from mygraph.core.words import plain_spaces

if TYPE_CHECKING:
    from dateutil.parser import parser

# In English first; then in German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "january jan januar jänner janvier janv enero janeiro gennaio januari",
    "february feb februar février févr febrero fevereiro febbraio februari",
    "march mar märz mars marzo março maart",
    "april apr avril avr abril aprile",
    "may mai mayo maio maggio mei",
    "june jun juni juin junio junho giugno",
    "july jul juli juillet juil julio julho luglio",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre setembro settembre",
    "october oct oktober okt octobre octubre outubro ottobre",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dezembro dicembre",
)
MONTH_NAMES = tuple(names.split()[0] for names in _MONTHS)
_MONTH_WORDS = {name for names in _MONTHS for name in names.split()}

# For the periods and deadlines of English sentences, which may lack a day or a year.
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
YEAR_FIRST = rf"(?<!\d){YEAR}[-._/ ](?P<month>\d\d?)[-._/ ](?P<day>\d\d?)(?!\d)"

# The patterns are compiled only when used, since every command imports this module.
_Y, _M, _D = r"(?:19|20)[0-9]{2}", r"(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12][0-9]|0?[1-9])"
_MM, _DD = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12][0-9]|3[01])"
_NTH, _WORD = rf"{_D}(?:st|nd|rd|th|er)?", r"[^\W\d_]{3,10}"
_YEAR_LAST = rf"{_D}(?P<between>[-/_]|\. ?){_D}(?P=between)"
_WHOLE = (
    rf"(?P<certain>{_Y}(?P<mark>[-/_]){_M}(?P=mark){_D}|{_Y} ?[年년] ?{_M} ?[月월] ?{_D} ?[日일]"
    rf"|(?<![^\W\d_]){_WORD}\.?[-_ ]{_NTH}(?:, ?|[-_ ]){_Y}|{_Y},?[-_ ]{_WORD}\.?[-_ ]{_NTH})"
    rf"|(?P<worded>{_NTH}\.?[-_/ ]?(?:of |de )?{_WORD}\.?,?[-_/ ]?(?:de )?{_Y})"
    # Unpadded, 2024.3.1 is a program's version.
    rf"|{_Y}(?P<gap>[. ]){_MM}(?P=gap){_DD}|{_YEAR_LAST}{_Y}"
    rf"|(?P<compact>{_Y}{_MM}{_DD})(?:[0-2][0-9][0-5][0-9](?:[0-5][0-9])?)?"
)
_SHAPE = regex(rf"(?i)(?<![0-9])(?:{_WHOLE})(?![0-9])")
# Only after a label such as "Date:" are these no version numbers.
_LABELLED = rf"\W*(?:{_WORD}\W+)?({_Y}\. ?{_M}\. ?{_D}|(?:{_D}/{_D}/|{_DD}\.{_DD}\.)\d\d)(?!\.?\d)"
# Other things that such a label may have, and the whole date that each stands for.
_RESPELLED = (
    (rf"({_WORD} {_D}) \d\d:\d\d\S* (?:[A-Z]{{2,5}} )?({_Y})", r"\1 \2"),  # as `date` prints it
    (rf"({_WORD}\.? {_NTH}) ?[-–] ?{_NTH}(?=,? {_Y})", r"\1"),  # a range
    (rf"(?<![\d.:/-])({_NTH}) ?[-–] ?{_NTH}(?= {_WORD})", r"\1"),
    (rf"(?<![\d.:/-])({_D}[- ]{_WORD}[- ])'?([0-4]\d)(?![\d:.])", r"\g<1>20\2"),
)
_COUNTED = r"(?i)(?:\d\.|#|\b(?:v|no\.?|version|sprint|week|issue|ticket|part|chapter)[-_ ]?)$"
_SERIAL = r"(?i)\b(?:release|build|rev|order|invoice|case|id|pr|bug)[-_: ]{0,2}$"
_TICKET = r"\b[A-Z]{2,10}-$"
# Zoom's GMT20260304, or standup20260304. A hash has only the letters a to f.
_JOINED_NAME = r"(?<![^\W_])(?:GMT|UTC|(?![a-f]+$)[A-Za-z][a-z]{2,})$"
_IN_FOLDERS = (
    rf"(?i)(?:^|/)(?P<year>{_Y})(?:[-/](?:(?P=year)-)?(?P<month>{_M})(?:[-_. ]{{1,2}}{_WORD})?"
    rf"|[-/](?P<name>{_WORD}))[-/ ](?P<day>{_DD}(?![^\W_]|\.\d)|{_NTH}(?=/|$))[^/]*(?:/[^/]*)?$"
)
_FIGURE = re.compile(r"\d+(?:st|nd|rd|th)?")
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_CALENDAR_WORD = rf"(?i)\b(?:{MONTH}|{_WEEKDAY}\b)|[年月日]"
# Org's <2026-03-04 Wed> and [2026-03-04 Wed 10:00].
ORG_STAMP = r"[<\[]\d{4}-\d\d-\d\d [^\W\d]{2,3}\.?(?: [\d:-]{4,11})?[>\]]"
_LONGEST_LABEL = 30  # characters on its line before a date that says when


class WrittenDate(NamedTuple):
    """The words of a whole date, and where they stand in their text."""

    text: str
    start: int = 0
    end: int = 0

    @property
    def orders(self) -> set[str]:
        """Those in which it can be read, if it is in figures with the year last."""
        figures = re.fullmatch(r"(\d\d?)\W+(\d\d?)\W+\d+", self.text.replace("_", "-"))
        if not figures or int(figures[1]) == int(figures[2]):
            return set()
        months = {DAY_FIRST: int(figures[2]), MONTH_FIRST: int(figures[1])}
        return {order for order, month in months.items() if month <= 12}

    @property
    def is_ambiguous(self) -> bool:
        return len(self.orders) > 1

    def may_be(self, day: str) -> bool:
        """Whether it has the figures of that day, which takes no parser to tell."""
        figures = {*map(int, re.findall(r"\d{1,4}", self.text))}
        is_alike = figures <= {*map(int, re.findall(r"\d+", day))}
        return is_alike or self.text == day.replace("-", "")

    def day(self, order: str = "") -> str:
        """As YYYY-MM-DD. Empty if there is no such day, or if `order` is needed and not given."""
        if self.is_ambiguous and order not in (DAY_FIRST, MONTH_FIRST):
            return ""
        return _read(self.text, is_day_first=self.is_ambiguous and order == DAY_FIRST)


def find_date(text: str) -> WrittenDate | None:
    """The first whole date in a name or a line."""
    position = 0 if "19" in text or "20" in text else len(text)
    text = text if position or text.isascii() else plain_spaces(text)
    while position < len(text) and (found := _SHAPE.search(text, position)):
        if _is_a_date(found):
            return WrittenDate(found["compact"] or found[0], *found.span())
        position = found.start() + 1
    return None


def date_in_field(value: str) -> WrittenDate | None:
    """In what is labelled as a date."""
    if short := re.match(_LABELLED, value):
        return WrittenDate(short[1], *short.span(1))
    if re.fullmatch(r"1\d{9}(?:\d{3})?", value):  # Unix time, which Dendron writes
        return WrittenDate(datetime.fromtimestamp(int(value[:10])).date().isoformat())
    value = " ".join(value.split())
    if re.search(r"\d", value) and not find_date(value):
        for form, whole in _RESPELLED:
            value = re.sub(form, whole, value)
    return find_date(value)


def date_in_headings(headings: Sequence[str]) -> WrittenDate | None:
    """Of a heading that is only a date: "14/03/26", or "Sat 14" under "March" under "2026".

    `headings` has the heading, and then those above it.
    """
    if len(headings[0]) > _LONGEST_LABEL or not _FIGURE.search(headings[0]):
        return None
    text = re.sub(rf"(?i)\b{_WEEKDAY}\b[.,]?", "", headings[0]).strip()
    if text[:1].isdigit() and (short := re.fullmatch(_LABELLED, text)):
        return WrittenDate(short[1], 0, len(headings[0]))
    for above in headings[1:3]:
        year = re.search(rf"(?<![^ ]){_Y}$", above)
        if year and re.search(_WORD, text):
            above = year[0]  # The month is known.
        text = f"{text} {above}"
        if (written := find_date(text)) and written.text == text and re.search(_WORD, text):
            return WrittenDate(text, 0, len(headings[0]))
    return None


def date_in_folders(path: str) -> WrittenDate | None:
    """As in 2024/03/05.md or 2024-03-05/agenda.md. `path` has slashes, and no suffix.

    A folder that is further up, or that only ends in a date, is more likely an export or a backup.
    """
    if found := re.search(_IN_FOLDERS, path):
        month = found["month"] or found["name"]
        return find_date("-".join((found["year"], month, found["day"])))
    folder = path.rpartition("/")[0].rpartition("/")[2]
    written = find_date(folder)
    is_first = written and not without_figures(f"{folder[: written.start]} 0").strip(" ,")
    return written if is_first else None


def dates_with_the_year_last(text: str) -> Iterator[WrittenDate]:
    """Those in figures near the start of a line, which show their writer's habit or need it."""
    for found in re.finditer(rf"[0-9](?<![0-9]{{2}})[0-9]?[-/_.] ?{_D}[-/_.] ?[0-9]{{2}}", text):
        lead = text[max(0, found.start() - _LONGEST_LABEL) : found.start()]
        if "\n" in lead or len(lead) < _LONGEST_LABEL:
            lead, rest = lead.rpartition("\n")[2], text[found.start() : found.end() + 4]
            is_field = lead.rstrip("*_\"' ").endswith((":", "#"))
            written = date_in_field(rest) if is_field else find_date(lead + rest)
            if written and written.orders:
                yield written


def without_dates(text: str) -> str:
    while written := find_date(text):
        text = text[: written.start] + text[written.end :]
    return text


def without_figures(text: str) -> str:
    """Without what changes in a template's line from one week to the next: numbers and dates."""
    bare, count = _FIGURE.subn(" ", text)
    return re.sub(_CALENDAR_WORD, " ", bare) if count else text


def month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return [name[:3] for name in MONTH_NAMES].index(month[:3].casefold()) + 1


def _is_a_date(found: re.Match[str]) -> bool:
    """And not a version, a ticket, a hash, or a number that stands before a month."""
    words = re.findall(_WORD, found[0].casefold())
    if words and _MONTH_WORDS.isdisjoint(words):
        return False
    if found["certain"]:
        return True
    before = found.string[max(0, found.start() - 16) : found.start()]
    after = found.string[found.end() : found.end() + 2]
    is_ticket = (found["worded"] or found["compact"]) and re.search(_TICKET, before)
    if is_ticket or re.search(_COUNTED, before) or re.match(r"\.\d", after):
        return False
    if found["worded"]:
        return not before[-1:].isalpha()
    is_joined = before[-1:].isalpha() and not re.search(_JOINED_NAME, before)
    is_in_a_word = is_joined or re.match(r"(?!T\d)[A-Za-z]", after)
    return not (re.search(_SERIAL, before) or (found["compact"] and is_in_a_word))


@lru_cache(maxsize=1024)
def _read(text: str, *, is_day_first: bool) -> str:
    parts = re.findall(rf"\d+|{_WORD}", text.casefold())
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", text):
            return date.fromisoformat(text).isoformat()
        return _parser().parse(" ".join(parts), dayfirst=is_day_first).date().isoformat()
    except ValueError:
        return ""


@cache
def _parser() -> "parser":
    from dateutil.parser import parser, parserinfo

    class Languages(parserinfo):
        MONTHS = [tuple(names.split()) for names in _MONTHS]  # type: ignore[misc]  # noqa: RUF012

    return parser(Languages())
