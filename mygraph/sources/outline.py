"""A stored source as a tree of lines, each with its date. It needs no Markdown parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mygraph.core.proof.normalise import strip_markup
from mygraph.core.source import Passage, SourceText
from mygraph.core.words import wordlist, words
from mygraph.sources.dates import (
    ORG_STAMP,
    WrittenDate,
    date_in_headings,
    find_date,
    without_figures,
)
from mygraph.sources.document import CODE, HEADING, ITEM, PARAGRAPH

_UNDERLINE = re.compile(r"\n(?:=+|-{2,})[ \t]*$", re.MULTILINE)
_BULLET = re.compile(r"[-*+•◦▪]|\d[.)]|\[.\]")
_CHECKBOX = re.compile(r"\[(.)\]")
_EMOJI_NAME = re.compile(r"(?<!\w):[a-z_]+:(?!\w)")
_ADDRESS = re.compile(r"https?://\S+")
_LABELLED_ADDRESS = re.compile(r"\w{1,12}: <?https?://\S+")  # of the heading above it
_JUMP = re.compile(r"\[[^\]]*\]\(#[^)]*\)")
_SPEAKER = re.compile(
    r"[*_\[<@]{0,3}(?P<name>[^\W\d][\w.'-]{0,24})(?: [\w.'-]{1,24}){0,2}[*_\]>]{0,2}[:：]"
    r"|\[(?P<bracketed>[A-Z][^\W\d]{1,20})\??\] "
)
_BROUGHT_BY = re.compile(r"^\[[A-Z][^\W\d]+(?:[/, ]+[A-Z][^\W\d]+)*\] ")
_LABELS = wordlist(
    """action agenda answer conclusion consensus date decision done example goal http https idea
    link next note outcome problem proposal question reason reminder resolution result solution
    status summary task todo topic update url warning wip"""
)
_STAMPED = re.compile(r"\d{12}")  # as org-roam names a note, by when it was made
_FIGURE = re.compile(r"\d")
# Org's, unless it opens with a task's keyword: then the date may be still to come.
_STAMPED_HEADLINE = re.compile(rf"(?![A-Z]{{3,}} )[^\d\n]{{1,100}} {ORG_STAMP}(?: +:\S+:)?")
_READ, _COMPARED = 600, 100  # characters of a line that tell what it is, and what it repeats
_WORDS_BESIDE_A_DATE = 8


@dataclass(eq=False)
class Line:
    """A heading, list item, paragraph or piece of code, with what stands under it."""

    passage: Passage
    start: int  # of its line
    text: str  # its opening, as written
    kind: str
    checkbox: str = ""
    day: str = ""  # that of its message or dated entry, or else of its note
    opens_entry: bool = False  # It is the date at the head of a log's entry.
    parent: "Line | None" = field(default=None, repr=False)
    following: "Line | None" = field(default=None, repr=False)  # the next that is written
    children: "list[Line]" = field(default_factory=list, repr=False)

    @cached_property
    def plain(self) -> str:
        """Without markup."""
        return without_emoji_names(strip_markup(self.text).replace("~~", ""))

    @cached_property
    def wording(self) -> str:
        """What stays the same when a template repeats it."""
        return " ".join(words(without_figures(_ADDRESS.sub("", self.plain)[:_COMPARED])))

    @cached_property
    def date(self) -> WrittenDate | None:
        written = find_date(self.plain[:200])
        if written or self.kind != HEADING:
            return written
        return date_in_headings([self.plain, *self.passage.headings[::-1]])

    @property
    def label(self) -> str:
        """The wording before a colon, which is all that a template gives of some lines."""
        label, colon, _ = self.plain[:_COMPARED].partition(": ")
        return " ".join(words(without_figures(label))) if colon and " " in label else ""

    @property
    def topic(self) -> str:
        """Without addresses, or who brought it up."""
        return _BROUGHT_BY.sub("", _ADDRESS.sub("", self.plain))

    @cached_property
    def speaker(self) -> str:
        return self.passage.speaker or speaker_in(self.text)

    @cached_property
    def end(self) -> int:
        """Of all that stands under it."""
        return self.children[-1].end if self.children else self.passage.end

    @property
    def is_navigation(self) -> bool:
        return bool(_JUMP.fullmatch(self.text))

    def walk(self) -> Iterator["Line"]:
        """Itself and all under it, in the order written."""
        yield self
        for child in self.children:
            yield from child.walk()


def without_emoji_names(text: str) -> str:
    """On one line, and without the likes of `:tada:`."""
    return " ".join(_EMOJI_NAME.sub("", text).split())


def speaker_in(text: str) -> str:
    """The first name in a line of a transcript, such as `Ana Silva: yes` or `[Ana] yes`."""
    named = _SPEAKER.match(text)
    name = (named["name"] or named["bracketed"]) if named else ""
    return "" if name.casefold() in _LABELS else name


def is_marked_heading(source: SourceText, passage: Passage) -> bool:
    """With `#`, or underlined."""
    return "#" in _lead(source, passage) or bool(_UNDERLINE.match(source.text, passage.end))


def outline(source: SourceText, title: str, day: str, date_order: str = "") -> list[Line]:
    """Every line in the order written. `day` is the note's own date, if it has one."""
    lines: list[Line] = []
    above: list[Line] = []
    for passage in source.passages:
        if source.is_echo(passage.start, passage.end):
            continue
        line = _line(source, passage)
        del above[len(passage.headings) :]
        if above and above[-1].passage.time == passage.time:
            line.parent = above[-1]
            line.parent.children.append(line)
        above.append(line)
        if lines:
            lines[-1].following = line
        lines.append(line)
    for line in lines:
        # A bold line or a link that has text under it serves as a heading.
        is_title = line.children and not line.plain.endswith((":", "."))
        if line.kind == PARAGRAPH and is_title and not _LABELLED_ADDRESS.fullmatch(line.text):
            line.kind = HEADING
    _set_days(lines, title, day, date_order)
    return lines


def _lead(source: SourceText, passage: Passage) -> str:
    """The marks in front of a passage, on its line."""
    return source.text[source.line_starts[source.line_at(passage.start) - 1] : passage.start]


def _line(source: SourceText, passage: Passage) -> Line:
    text = source.text[passage.start : min(passage.end, passage.start + _READ)]
    lead = _lead(source, passage)
    start = passage.start - len(lead)
    if _BULLET.search(lead):
        box = _CHECKBOX.search(lead)
        return Line(passage, start, text, ITEM, box[1] if box else "")
    if is_marked_heading(source, passage):
        return Line(passage, start, text, HEADING)
    is_code = text.lstrip().lower().startswith(("```", "~~~", "#+begin_"))
    return Line(passage, start, text, CODE if is_code else PARAGRAPH)


def _set_days(lines: list[Line], title: str, day: str, order: str) -> None:
    entries = _entries(lines)
    if not any(line.passage.day for line in entries) and _is_of_one_day(title, entries, order):
        entries = []
    days = {x: x.passage.day or x.date.day(order) for x in entries if x.date}
    latest: dict[Line | None, str] = {}  # among the children of each line
    for line in lines:
        own = latest.get(line.parent, line.parent.day if line.parent else day)
        if line in days:
            line.opens_entry, own = True, days[line]
            latest.pop(line.parent, None)
            # A date on a line of its own holds until the next.
            if not line.children and line.kind != ITEM:
                latest[line.parent] = own
        line.day = line.passage.time[:10] or own


def _is_of_one_day(title: str, entries: list[Line], order: str) -> bool:
    """A note that is named for a day only speaks of others, unless it is a log begun then."""
    named = find_date(title) if entries else None
    if not named or _STAMPED.match(title):
        return False
    if any(line.kind != HEADING for line in entries):
        return True
    return named.day(order) != min(line.date.day(order) for line in entries if line.date)


def _entries(lines: list[Line]) -> list[Line]:
    """The dated entries of a log. Minutes that merely list some dates have none."""
    found = [*filter(_may_open_an_entry, lines)]
    # The outermost dates are the entries. Those inside them are what the entries speak of.
    inside = {each for line in found for child in line.children for each in child.walk()}
    found = [line for line in found if line not in inside]
    if len(found) < 2:
        return []
    first, last = found[0], found[-1]
    end = last.end if last.children or last.kind == ITEM else (last.parent or lines[-1]).end
    return found if 2 * (end - first.passage.start) >= lines[-1].passage.end else []


def _may_open_an_entry(line: Line) -> bool:
    if line.passage.time or line.kind == CODE or not _FIGURE.search(line.text):
        return False
    if line.kind == ITEM and line.children and _STAMPED_HEADLINE.fullmatch(line.text):
        return bool(line.date)
    if line.kind != HEADING and not find_date(line.text[:50]):
        return False
    if not line.date or line.is_navigation:
        return False
    is_heading = line.kind == HEADING and len(line.wording.split()) <= _WORDS_BESIDE_A_DATE
    before = words(without_figures(f"{line.plain[: line.date.start]} 0"))
    return is_heading or before in ([], ["date"])
