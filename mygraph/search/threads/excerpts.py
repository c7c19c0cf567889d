"""An item's words, or the telling lines of a long one, as its note has them today."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Self

from mygraph.core.printing import masked, one_line, without_addresses
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.records import Node, Proof
from mygraph.core.vocabulary import SOURCE
from mygraph.core.words import has_phrase, phrase
from mygraph.search import tables
from mygraph.search.drift.now import PRIVATE, Place, passage_now, tracker_of
from mygraph.search.threads.tables import IndexedItem, Mark, marks_of
from mygraph.search.tokens import tokens
from mygraph.search.withdrawn import Withdrawn
from mygraph.sources.cues import Cue
from mygraph.sources.outline import speaker_in, without_emoji_names
from mygraph.store.graph import END_OF_TIME, Graph

GAP = "[…]"
_LONGEST_SUBJECT = 200  # characters, which is all that a passage keeps of a heading
_TICKET_ADDRESS = re.compile(
    r"https?://[\w./-]{1,100}/([\w.-]+)/(?:issues|pull)/(\d+)(?:[/#?][\w/#=?-]*)?"
)
_AROUND_A_LINE = 3  # tokens
_OF_THE_NEXT, _OF_THE_ONE_BEFORE = 0.7, 0.4
_FEWEST_TO_REPEAT = 4  # words. A shorter line, such as "Agreed", is news each time.


@dataclass(frozen=True)
class Excerpt:
    """Lines of one item, with where they stand. Lines count from 1, in the user's file."""

    id: str  # of the first passage. `show` opens it.
    text: str  # a line for each passage, indented as in the note
    source: str
    path: str
    line: int | None
    end_line: int | None
    page: int | None = None
    date: str = ""
    subject: str = ""
    under: str = ""  # the heading above its subject
    speakers: tuple[str, ...] = ()
    speaker: str = ""  # of a chat, if one side said all of it
    thread: str = ""
    state: str = ""  # where its words stand today, as for a Citation
    is_gone: bool = False
    is_later: bool = False  # than another excerpt of its thread in the same context
    scope: str = ""  # in a project: "project" or "user"
    section: str = ""  # of a context
    moment: str = ""  # of a meeting

    @property
    def start(self) -> int:
        """In its source's stored text."""
        return int(self.id.rpartition("#")[2])

    def is_beside(self, other: "Excerpt") -> bool:
        """Whether the two can share a subject, or a citation."""
        is_one_list = (self.source, self.date, self.under) == (
            other.source,
            other.date,
            other.under,
        )
        return is_one_list or self.thread == other.thread != ""

    def with_secrets_masked(self) -> Self:
        texts = {name: masked(getattr(self, name)) for name in ("id", "text", "subject", "under")}
        return replace(self, **texts)  # type: ignore[arg-type]


@dataclass(frozen=True)
class LineChoice:
    """Which lines of an item to give, if not all fit."""

    room: int | None = None  # in tokens
    scores: Mapping[int, float] = field(default_factory=dict)  # by row
    with_boilerplate: bool = False
    only: int = 0  # the cues of the lines to give, if any has one
    given: Container[str] = ()  # the `wording` of lines that the reader has already


@dataclass(frozen=True)
class _Row:
    row: int
    text: str
    headings: tuple[str, ...]
    line: int
    page: int
    speaker: str
    start: int
    marks: int


def wording(line: str) -> str:
    """The same for a line and its copies. Empty for one too short to count as a copy."""
    said = phrase(without_addresses(line))
    return said if said.count(" ") + 1 >= _FEWEST_TO_REPEAT else ""


def _is_all_of(row: _Row, quote: str) -> bool:
    """Whether the line has the quote, and at most a marker such as "Action item" besides."""
    line, said = (phrase(strip_markup(text)) for text in (row.text, quote))
    return has_phrase(line, said) and len(line.split()) - len(said.split()) < _FEWEST_TO_REPEAT


class Excerpter:
    """It leaves out what is now private, and what the owner has taken back."""

    def __init__(self, graph: Graph, day: str = END_OF_TIME) -> None:
        self._graph = graph
        self._withdrawn = Withdrawn(graph, day)
        self._notes: dict[int, tuple[Node, Sequence[int], Sequence[int]]] = {}

    def source_of(self, item: IndexedItem) -> Node:
        return self._note(item.note)[0]

    def is_shown(self, item: IndexedItem) -> bool:
        """Whether any of what it says may be given."""
        source, every = self.source_of(item), self._rows(item)
        rows = [row for row in every if not row.marks & Mark.SUBJECT] or every
        return any(
            self._place(source, row).state != PRIVATE for row in self._standing(source, rows)
        )

    def title_of(self, note: int) -> str:
        """Its first heading, if all else is under that; or else its name."""
        source = self._note(note)[0]
        query = "SELECT headings FROM search_texts WHERE row >= ? AND row < ? ORDER BY row "
        ends = [
            self._graph.db.execute(f"{query} {order} LIMIT 1", tables.rows_of(note)).fetchone()
            for order in ("ASC", "DESC")
        ]
        tops = {row[0].partition("\n")[0] for row in ends if row}
        public = tracker_of(self._graph).public(source, tops if len(tops) == 1 else ())
        title = next(public, "")
        return (
            source.title
            if self._withdrawn.status_of(source.id, title, ())
            else title or source.title
        )

    def excerpts(self, item: IndexedItem, wanted: LineChoice, thread: str = "") -> list[Excerpt]:
        """One, unless some of the lines have left the note since. None if no line is left."""
        source, rows = self.source_of(item), self._rows(item)
        if not wanted.with_boilerplate:
            rows = [row for row in rows if not row.marks & Mark.BOILERPLATE]
        rows = [*self._standing(source, rows)]
        if any(row.marks & wanted.only for row in rows):
            rows = [row for row in rows if row.marks & (wanted.only | Mark.SUBJECT.value)]
        new = [r for r in rows if r.marks & Mark.SUBJECT or wording(r.text) not in wanted.given]
        if wanted.only & Cue.TASK and (done := self._graph.done_quotes(source.id)):
            new = [row for row in new if not any(_is_all_of(row, e.excerpt) for e in done)]
        if len(new) < len(rows) and all(row.marks & Mark.SUBJECT for row in new):
            return []
        placed = [(row, self._place(source, row)) for row in _telling(new, wanted)]
        shown = [(row, place) for row, place in placed if place.state != PRIVATE]
        parts = groupby(shown, key=lambda each: (each[1].is_gone, each[1].source))
        return [self._excerpt(item, [*part], thread) for _, part in parts]

    def _note(self, note: int) -> tuple[Node, Sequence[int], Sequence[int]]:
        if note not in self._notes:
            key = tables.source_id_of(self._graph, note)
            source = self._graph.node(key) or Node(key, SOURCE, key)
            starts = tables.passage_starts(self._graph, note)
            self._notes[note] = source, starts, marks_of(self._graph, note)
        return self._notes[note]

    def _rows(self, item: IndexedItem) -> list[_Row]:
        _, starts, marks = self._note(item.note)
        base = tables.rows_of(item.note)[0]
        query = "SELECT * FROM search_texts WHERE row BETWEEN ? AND ? ORDER BY row"
        return [
            _Row(
                row=row,
                text=text,
                headings=tuple(headings.split("\n")) if headings else (),
                line=line,
                page=page,
                speaker=speaker,
                start=starts[row - base],
                marks=marks[row - base],
            )
            for row, text, headings, line, page, speaker in self._graph.db.execute(
                query, (item.first, item.last)
            ).fetchall()
        ]

    def _standing(self, source: Node, rows: Iterable[_Row]) -> Iterator[_Row]:
        for row in rows:
            if not self._withdrawn.status_of(source.id, row.text, row.headings):
                yield row

    def _place(self, source: Node, row: _Row) -> Place:
        proof = Proof(source.hash, row.start, row.start + len(row.text), row.line, page=row.page)
        return passage_now(self._graph, source, row.text, proof)

    def _excerpt(self, item: IndexedItem, part: list[tuple[_Row, Place]], thread: str) -> Excerpt:
        source, rows = self.source_of(item), [row for row, _ in part]
        (first, place), (last, last_place) = part[0], part[-1]
        every = dict.fromkeys(heading for row in rows for heading in row.headings)
        public = {*tracker_of(self._graph).public(source, every)}
        top = item.depth if item.depth >= 0 else min(len(row.headings) for row in rows)
        subject = ""
        if first.marks & Mark.SUBJECT:
            is_short = len(strip_markup(first.text)) <= _LONGEST_SUBJECT and "\n" not in first.text
            if is_short and len(rows) > 1:
                subject, rows = one_line(self._tidy(strip_markup(first.text))), rows[1:]
        elif 0 <= item.depth < len(first.headings) and first.headings[top] in public:
            subject = self._tidy(first.headings[top])
        above = [each for each in first.headings[:top] if each in public]
        sides = {row.speaker for row in rows} - {""}
        names = [name for row in rows if (name := row.speaker or speaker_in(row.text))]
        # The labels of a list, such as "Roof:", look like speakers but do not take turns.
        is_talk = len(set(names)) < len(names) or any(
            row.speaker or row.text[0] == "[" for row in rows
        )
        return Excerpt(
            id=f"{source.id}#{first.start}",
            text="\n".join(self._lines(rows, top + bool(subject), public, len(sides) > 1)),
            source=place.source,
            path=place.path,
            line=place.line,
            end_line=last_place.line and last_place.line + last.text.count("\n"),
            page=place.page,
            moment=place.moment,
            date=item.day,
            subject=subject,
            under=without_emoji_names(self._tidy(above[-1])) if above else "",
            speakers=tuple(dict.fromkeys(names if is_talk else ())),
            speaker="".join(sides) if len(sides) == 1 else "",
            thread=thread,
            state=place.state,
            is_gone=place.is_gone,
        )

    def _lines(
        self, rows: list[_Row], top: int, public: set[str], has_sides: bool
    ) -> Iterator[str]:
        """Each line under the headings and list items above it, from the depth `top`."""
        trail: tuple[str, ...] = ()
        for before, row in zip((None, *rows), rows, strict=False):
            if before and row.row > before.row + 1:
                yield GAP
            for depth, heading in enumerate(row.headings):
                is_parent = before and row.row == before.row + 1 and depth == len(before.headings)
                is_shown = trail[: depth + 1] == row.headings[: depth + 1]
                is_shown |= bool(is_parent and before and _is_title_of(heading, before.text))
                if depth >= top and not is_shown and heading in public:
                    yield "  " * (depth - top) + self._tidy(heading)
            is_turn = has_sides and row.speaker and not (before and before.speaker == row.speaker)
            text = (f"{row.speaker}: " if is_turn else "") + self._tidy(row.text)
            indent = "  " * max(len(row.headings) - top, 0)
            yield from (indent + line for line in self._unwrapped(text))
            trail = (*row.headings, one_line(strip_markup(row.text[:1000]), _LONGEST_SUBJECT))

    def _unwrapped(self, text: str) -> list[str]:
        lines = [line.expandtabs(4).rstrip() for line in text.splitlines() if line.strip()]
        is_code = text.lstrip().startswith(("```", "~~~")) or text.startswith("    ")
        return lines if is_code else [" ".join(map(str.strip, lines))]

    def _tidy(self, text: str) -> str:
        # Addresses cost many tokens and tell a chat little.
        return _TICKET_ADDRESS.sub(r"\1#\2", without_addresses(text))


def _is_title_of(heading: str, text: str) -> bool:
    return phrase(strip_markup(text[:1000])).startswith(phrase(heading)[:40])


def _telling(rows: list[_Row], wanted: LineChoice) -> list[_Row]:
    """As many as there is room for: the subject, what matches, the replies to that, and the end."""
    sizes = [tokens(without_addresses(row.text)) + _AROUND_A_LINE for row in rows]
    if wanted.room is None or sum(sizes) <= wanted.room:
        return rows
    own = [wanted.scores.get(row.row, 0) for row in rows]
    # What every line has, it has from its headings.
    floor, top = min(own), max(own)
    own = [(score - floor) / (top - floor or 1) for score in own]

    def worth(at: int) -> float:
        marks, before = rows[at].marks, own[at - 1] if at else 0
        near = max(_OF_THE_NEXT * before, _OF_THE_ONE_BEFORE * max(own[at + 1 : at + 2], default=0))
        settles = 0.3 * bool(marks & (Cue.OUTCOME | Cue.TASK | Cue.DONE))
        is_at_an_end = 0.15 * (at in (0, 1, len(rows) - 1))
        return (
            max(own[at], near) + near / 4 + settles + is_at_an_end + 2 * bool(marks & Mark.SUBJECT)
        )

    room, chosen = wanted.room, list[int]()
    for at in sorted(range(len(rows)), key=worth, reverse=True):
        is_needed = all(rows[each].marks & Mark.SUBJECT for each in chosen)
        if is_needed or sizes[at] <= room:
            chosen.append(at)
            room -= sizes[at]
    return [rows[at] for at in sorted(chosen)]
