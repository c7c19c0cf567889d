"""When a note was written, and each entry of a log.

An entry's day is stored with its passage, so that a question needs neither dateutil nor the
folder's other dates.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from mygraph.core.source import Passage, SourceText
from mygraph.core.words import words
from mygraph.sources.dates import (
    WrittenDate,
    date_in_field,
    date_in_folders,
    date_in_headings,
    find_date,
    without_figures,
)
from mygraph.sources.document import CODE, HEADING, PARAGRAPH, Block, Document, Property
from mygraph.sources.outline import outline

# Not "due date" or "last edited", which say nothing of when it was written.
_LABEL = (
    r"(?:(?:meeting|call|session|entry|event|decision|creation|publication|publish|pub)[-_ ]?)?"
    r"date(?:[-_ ]?created| of (?:the )?meeting|(?: and | & | ?/ ?|[-_ ]?)time)?"
    r"|created(?:[-_ ]?(?:time|at|on|date))?|(?:published|posted|written)(?: on)?|datum|fecha"
)
_KEY = re.compile(_LABEL)
_FIELD = re.compile(
    rf"(?im)^[^\w\n]{{0,6}}_{{0,2}}(?:{_LABEL})(?:[*_]*\s?[:：|][:*_]*|[*_]* [-–—]?)(.*)"
)
_SHORT_YEAR = re.compile(r"\d\d[-_]\d\d[-_]\d\d(?![\d_-]\d)")  # Either end may be the year.
_OPENING, _TITLES = 8, 3  # blocks
_LONGEST = 200  # characters of a line in which a date is looked for


def dated(document: Document, place: str, order: str) -> Document:
    """With its date, and its entries' days. `place` is its path, or its name in an archive."""
    found = [*_dates_of(document, place)]
    day = next(filter(None, (each.day(order) for each in found)), "")
    unread = [] if day else [each.text for each in found]
    unread += [] if day else filter(re.compile(r"\d").search, _fields(document))
    if not day and _SHORT_YEAR.match(document.name):
        unread.append(PurePath(place).name)
    source = document.source
    lines = outline(source, document.name, "", order) if _may_be_a_log(source) else []
    if entries := [line for line in lines if line.opens_entry]:
        days = {line.passage: line.day for line in lines if line.day}
        passages = (replace(each, day=days.get(each, "")) for each in source.passages)
        source = SourceText(source.text, tuple(passages))
        unread = [line.date.text for line in entries if line.date and not line.day]
        if unread:  # Such an entry must not take the date of another.
            day = ""
        elif day == entries[0].day:  # The newest may stand first.
            day = min(line.day for line in entries)
    return replace(document, source=source, date=day, unread_date=next(iter(unread), "").strip())


def _may_be_a_log(source: SourceText) -> bool:
    def has_date(passage: Passage) -> bool:
        opening = source.text[passage.start : min(passage.end, passage.start + 100)]
        return bool(find_date(opening) or date_in_headings([opening, *passage.headings[::-1]]))

    return sum(map(has_date, source.passages)) > 1


def _dates_of(document: Document, place: str) -> Iterator[WrittenDate]:
    """The most trusted first."""
    found = [
        *map(date_in_field, _date_values(document.properties)),
        find_date(document.name),
        *map(date_in_field, _fields(document)),
        *(find_date(title[:_LONGEST]) for title in document.values("title")),
        *_in_titles(document, document.blocks[:_TITLES]),
        date_in_folders((PurePath(place).parent / PurePath(place).stem).as_posix()),
    ]
    return filter(None, found)


def _date_values(properties: Mapping[str, Property]) -> list[str]:
    keys = sorted(filter(_KEY.fullmatch, properties), key=lambda key: key != "date")
    return [value[:_LONGEST] for key in keys for value in properties[key].values]


def _fields(document: Document) -> list[str]:
    """What is labelled as its date, in its properties or its opening lines."""
    opening = (block for block in document.blocks[:_OPENING] if block.kind != CODE)
    lines = (line for block in opening for line in _FIELD.findall(document.text_of(block)))
    values = (line[:_LONGEST] for line in lines)
    # "Created a branch on 4 March 2026" is a sentence.
    labelled = [value for value in values if _opens_with_a_date(value)]
    return [*_date_values(document.properties), *labelled]


def _opens_with_a_date(value: str) -> bool:
    return len(words(re.split(r"\d", value)[0])) <= 2


def _in_titles(document: Document, blocks: Sequence[Block]) -> Iterator[WrittenDate | None]:
    """In its first heading, or all alone on a line below that."""
    for block in blocks:
        text = document.text_of(block)[:_LONGEST]
        is_title = block is blocks[0] and block.kind == HEADING
        if block.kind in (HEADING, PARAGRAPH) and (written := find_date(text)):
            rest = f"{text[: written.start]} 0 {text[written.end :]}"
            if is_title or not words(without_figures(rest)):
                yield written
