"""A digest as it is shown: sections of rows, each with its quotes and what can be done."""

from dataclasses import dataclass, field, replace
from typing import Self

from mygraph.core.commands import command_line
from mygraph.core.printing import without_addresses
from mygraph.search.entries import Citation, place_in
from mygraph.search.threads.excerpts import Excerpt

FIRST_SCREEN = 4  # rows of each section
NO_OWNER = "No owner named"
_GONE = "no longer in the note"


@dataclass(frozen=True)
class Action:
    """A command that can be pasted as it stands, and what it will do."""

    does: str
    command: str

    @classmethod
    def of(cls, does: str, command: str, *values: str) -> Self:
        return cls(does, command_line(command, *values))


@dataclass(frozen=True)
class Quote:
    text: str
    place: str
    date: str
    warnings: tuple[str, ...] = ()

    @classmethod
    def of_claim(cls, cited: Citation) -> Self:
        warnings = [warning.replace("_", " ") for warning in cited.warnings]
        if cited.is_gone:
            warnings.append(_GONE)
        elif cited.evidence != "verified":
            warnings.append(cited.evidence)
        return cls(without_addresses(cited.excerpt), cited.place, cited.date, tuple(warnings))

    @classmethod
    def of_item(cls, excerpt: Excerpt) -> Self:
        place = place_in(excerpt.source, excerpt.line, excerpt.page, excerpt.moment)
        warnings = (_GONE,) if excerpt.is_gone else ()
        return cls(excerpt.text, place, excerpt.date, warnings)


@dataclass(frozen=True)
class Row:
    id: str  # of a claim or a thread
    subject: str
    text: str
    place: str
    note: str  # why it is listed
    is_unreviewed: bool = False
    owner: str = ""
    quotes: tuple[Quote, ...] = ()
    actions: tuple[Action, ...] = ()
    sides: tuple[Quote, ...] = ()  # an earlier and a later one, to be read side by side


@dataclass(frozen=True)
class Section:
    """`rows` are the first of `total`. `older` are shown only when asked for."""

    id: str
    title: str
    about: str
    rows: list[Row]
    total: int
    older: list[Row] = field(default_factory=list)
    older_total: int = 0


@dataclass(frozen=True)
class Track:
    """A thread in the timeline picture."""

    id: str
    subject: str
    state: str  # open, closed or empty
    days: list[str]  # on which it came up
    steps: tuple[Quote, ...]  # the oldest first
    actions: tuple[Action, ...]


@dataclass(frozen=True)
class Digest:
    """The days are empty if no note has a date."""

    since: str
    until: str
    sections: list[Section]
    timeline: list[Track]
    unreviewed: int  # of the statements that it was made from

    def cut(self, limit: int) -> Self:
        sections = [replace(s, rows=s.rows[:limit], older=s.older[:limit]) for s in self.sections]
        return replace(self, sections=sections, timeline=self.timeline[:limit])

    @property
    def period(self) -> str:
        return f"{self.since} to {self.until}" if "" < self.since <= self.until else self.since

    @property
    def is_empty(self) -> bool:
        return not (self.timeline or any(each.total or each.older_total for each in self.sections))
