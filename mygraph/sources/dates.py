"""Dates as people write them, in English or in figures, where they can mean only one day."""

import re
from contextlib import suppress
from datetime import date

MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
# In figures, only with the year first: 01/02/2024 means two different days.
DATE = re.compile(rf"(?<!\d){YEAR}[-._/ ](?P<month>\d\d?)[-._/ ](?P<day>\d\d?)(?!\d)")
_FIGURE = re.compile(r"\d+(?:st|nd|rd|th)?")
# Compiled only when used, since every command imports this module.
_IN_WORDS = (
    rf"(?ai)\b{DAY}\.? (?:of )?{MONTH},? {YEAR}",
    rf"(?ai)\b{MONTH} {DAY},? {YEAR}",
    rf"{YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日",
)
_CALENDAR_WORD = (
    rf"(?i)\b(?:{MONTH}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|satur|sun)(?:day)?\b)|[年月日]"
)


def month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return [name[:3] for name in MONTH_NAMES].index(month[:3].casefold()) + 1


def find_date(text: str) -> tuple[str, str]:
    """A whole date in the text, as YYYY-MM-DD, and the text before it. Or two empty strings."""
    for form in (DATE, *_IN_WORDS) if "19" in text or "20" in text else ():
        if found := re.search(form, text):
            with suppress(ValueError):
                day = date(int(found["year"]), month_number(found["month"]), int(found["day"]))
                return day.isoformat(), text[: found.start()]
    return "", ""


def without_figures(text: str) -> str:
    """Without what changes in a template's line from one week to the next: numbers and dates."""
    bare, count = _FIGURE.subn(" ", text)
    return re.sub(_CALENDAR_WORD, " ", bare) if count else text
