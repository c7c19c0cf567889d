"""What a model is given at once: whole threads in date order, the newest matters first.

An item that belongs to no thread stays with the rest of its note. What notes repeat is given once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from textwrap import dedent

from mygraph.core.ids import digest
from mygraph.core.printing import one_line
from mygraph.core.records import Node
from mygraph.core.source import Passage
from mygraph.core.vocabulary import PASTED, SOURCE
from mygraph.extract.llm.parts import tagged, tokens
from mygraph.extract.llm.stretches import Stretch, stretches_of
from mygraph.search.threads.grouping import GroupedNote, grouped
from mygraph.search.threads.joining import ThreadNames
from mygraph.sources.document import PARAGRAPH, Document
from mygraph.sources.items import Item
from mygraph.sources.outline import Line, outline

_FEWEST_REPEATS = 3
_FEWEST_WORDS = 4  # Fewer, such as "Agreed", are news each time.
_LONGEST_HEADING = 120
_DITTO = "ditto"

_Saying = tuple[str, str, str]  # a folder, the line above, and the words


@dataclass(eq=False)
class Note:
    """A document, and which of its stretches a model should see."""

    document: Document
    stretches: list[Stretch]
    bare_title: Line | None  # its title, if that is only a date or is the template's
    left_out: set[Stretch] = field(default_factory=set)

    @cached_property
    def key(self) -> str:
        return digest(self.document.path, self.document.name, length=16)


@dataclass(frozen=True)
class Piece:
    """An item, a part of a long one, or several that follow each other in a note."""

    note: Note
    stretches: tuple[Stretch, ...]
    names: tuple[ThreadNames, ...] = ()  # of its items
    thread: str = ""  # if other notes or days take the matter up too

    @property
    def day(self) -> str:
        return self.stretches[-1].line.day

    @cached_property
    def text(self) -> str:
        return dedent("".join(stretch.text for stretch in self.stretches)).strip("\n").rstrip()

    @cached_property
    def above(self) -> str:
        """The headings over it, the nearest three."""
        lines, line = [], self.stretches[0].line.parent
        while line and line is not self.note.bare_title:
            lines.append(one_line(line.topic, _LONGEST_HEADING).rstrip(":"))
            line = line.parent
        return " > ".join(filter(None, reversed(lines[:3])))

    def heading(self, before: "Piece | None" = None) -> str:
        """Its date, note, headings and speaker. Those of `before` are not said again."""
        name, speaker = one_line(self.note.document.name), self.stretches[0].line.passage.speaker
        is_like = before and self.above and before.above == self.above
        place = " > ".join(filter(None, (name, _DITTO if is_like else self.above)))
        day = "" if self.day in name else self.day
        who = "(pasted, and not the user's words)" if speaker == PASTED else f"({speaker} speaks)"
        return " ".join(filter(None, (day, place, speaker and who)))

    @cached_property
    def size(self) -> int:
        return tokens(f"[000] {self.heading()}\n{self.text}\n\n")


@dataclass(frozen=True)
class Batch:
    pieces: tuple[Piece, ...]
    continues: bool = False  # a thread or note that the batch before it had no room for

    @cached_property
    def id(self) -> str:
        return digest(*(p.note.key + s.key for p in self.pieces for s in p.stretches), length=8)

    @property
    def notes(self) -> list[Note]:
        return list(dict.fromkeys(piece.note for piece in self.pieces))

    @cached_property
    def text(self) -> str:
        """The notes' words alone."""
        return "\n\n".join(piece.text for piece in self.pieces)

    def quoted(self) -> str:
        """Each piece with its number and heading."""
        numbered = enumerate(zip((None, *self.pieces), self.pieces, strict=False), 1)
        shown = (f"[{n}] {piece.heading(before)}\n{piece.text}" for n, (before, piece) in numbered)
        return tagged("\n\n".join(shown))


def pieces_of(documents: Sequence[Document], room: int | None) -> tuple[list[Note], list[Piece]]:
    """The notes, and their items in date order, cut to `room` tokens and less what they repeat."""
    outlines = [_outline(document) for document in documents]
    sources = [Node("", SOURCE, "", path=each.path, kind=each.kind) for each in documents]
    groups = grouped(list(zip(sources, outlines, strict=True)))
    notes = [
        Note(document, stretches_of(document, lines, room), _bare_title(lines, group))
        for document, lines, group in zip(documents, outlines, groups, strict=True)
    ]
    entries = [each for pair in zip(notes, groups, strict=True) for each in _entries(*pair)]
    entries.sort(key=lambda entry: entry.item.day)
    occasions = Counter(
        thread for thread, *_ in {(e.names.thread, e.note, e.item.day) for e in entries}
    )
    for entry in entries:
        entry.thread = entry.names.thread if occasions[entry.names.thread] > 1 else ""
    _leave_out_repeats(entries)
    _leave_out_bare_headings(entries)
    return notes, [piece for entry in entries for piece in entry.pieces(room)]


def _outline(document: Document) -> list[Line]:
    """A note that is all front matter gets an empty line, for that to go with."""
    blank = Line(Passage(0, 0), len(document.source.text), "", PARAGRAPH, day=document.date)
    return outline(document.source, document.name, document.date) or [blank]


def _bare_title(lines: Sequence[Line], group: GroupedNote) -> Line | None:
    roots = [line for line in lines if line.children and not line.parent]
    return roots[0] if len(roots) == 1 and roots[0].wording in ("", *group.template) else None


def batches_of(pieces: Sequence[Piece], room: int | None) -> list[Batch]:
    """A matter is a thread, or the rest of a note. It is divided only if no batch could hold it."""
    matters: dict[object, list[Piece]] = defaultdict(list)
    for piece in pieces:
        matters[piece.thread or (piece.note, piece.day)].append(piece)
    filled: list[list[Piece]] = []
    sizes: list[int] = []
    continuing: set[int] = set()

    def has_room(number: int, size: int) -> bool:
        return room is None or sizes[number] + size <= room

    for matter in sorted(matters.values(), key=lambda matter: matter[-1].day, reverse=True):
        joined = _joined(matter, room)
        is_whole = room is None or sum(piece.size for piece in joined) <= room
        for step, part in enumerate([joined] if is_whole else [[piece] for piece in joined]):
            size = sum(piece.size for piece in part)
            # A whole matter may also fill the gap that the last large one left behind it.
            tried = range(len(filled))[-2 if is_whole else -1 :]
            number = next((n for n in tried if has_room(n, size)), len(filled))
            if number == len(filled):
                filled.append([])
                sizes.append(0)
                if step and part[0].thread:
                    continuing.add(number)
            filled[number] += part
            sizes[number] += size
    return [Batch(tuple(each), number in continuing) for number, each in enumerate(filled)]


def _joined(matter: Sequence[Piece], room: int | None) -> list[Piece]:
    """Items that follow each other in a note need only one heading."""
    joined: list[Piece] = []
    for (note, _), own in groupby(matter, key=lambda piece: (piece.note, piece.day)):
        shown = [stretch for stretch in note.stretches if stretch not in note.left_out]
        following = dict(pairwise(shown))
        runs: list[list[Piece]] = []
        size = 0
        for piece in own:
            size += (added := tokens(piece.text))
            is_next = runs and following.get(runs[-1][-1].stretches[-1]) is piece.stretches[0]
            if is_next and (room is None or size <= room):
                runs[-1].append(piece)
            else:
                runs.append([piece])
                size = added
        for run in runs:
            stretches = tuple(stretch for piece in run for stretch in piece.stretches)
            names = tuple(name for piece in run for name in piece.names)
            joined.append(replace(run[0], stretches=stretches, names=names))
    return joined


@dataclass
class _Entry:
    """An item, while it is decided which of its stretches are shown."""

    note: Note
    group: GroupedNote
    item: Item
    names: ThreadNames
    stretches: list[Stretch]
    thread: str = ""

    @property
    def shown(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch not in self.note.left_out]

    def pieces(self, room: int | None) -> Iterator[Piece]:
        parts: list[list[Stretch]] = []
        size = 0
        for stretch in self.shown:
            size += (added := tokens(stretch.text))
            if not parts or (room and size > room):
                parts.append([])
                size = added
            parts[-1].append(stretch)
        return (Piece(self.note, tuple(part), (self.names,), self.thread) for part in parts)


def _entries(note: Note, group: GroupedNote) -> Iterator[_Entry]:
    by_line = defaultdict(list)
    for stretch in note.stretches:
        by_line[stretch.line].append(stretch)
    for item, names in zip(group.items, group.names, strict=True):
        yield _Entry(note, group, item, names, [s for line in item.lines for s in by_line[line]])


def _saying(entry: _Entry, stretch: Stretch) -> _Saying:
    """The same words say something else under "Done" than under "To do"."""
    line = stretch.line
    above = line.parent.wording if line.parent else ""
    return entry.group.series, above, " ".join(stretch.text.split())


def _leave_out_repeats(entries: Sequence[_Entry]) -> None:
    """A template's lines after their first use, and what a thread carries over from last time."""
    uses = Counter(said for e in entries for said in {_saying(e, s) for s in e.stretches})
    given: set[_Saying] = set()
    occasions: dict[str, dict[tuple[Note, str], set[_Saying]]] = defaultdict(dict)  # by thread
    for entry in entries:
        sayings = {stretch: _saying(entry, stretch) for stretch in entry.stretches}
        own, now = occasions[entry.thread], (entry.note, entry.item.day)
        last = next((own[then] for then in reversed(own) if then != now), set())
        repeats = set()
        for stretch, said in sayings.items():
            line, head = stretch.line, entry.item.head
            is_template = stretch.is_front_matter or line.wording in entry.group.template
            is_template &= uses[said] >= _FEWEST_REPEATS
            is_remark = head and line is not head and len(line.wording.split()) < _FEWEST_WORDS
            is_routine = is_template and said in given and not is_remark
            if line.is_navigation or is_routine or said in last:
                repeats.add(stretch)
        repeats = {stretch for stretch in repeats if not _is_frame(entry, stretch)}
        needed = _above(s for s in sayings if s not in repeats and not s.is_front_matter)
        entry.note.left_out |= {s for s in repeats if s.is_front_matter or s.line not in needed}
        given.update(sayings.values())
        if entry.thread:
            own.setdefault(now, set()).update(sayings.values())


def _leave_out_bare_headings(entries: Sequence[_Entry]) -> None:
    """Those with nothing shown right under them. An item elsewhere has them in its own heading."""
    owners = {stretch: entry for entry in entries for stretch in entry.shown}
    for note in {entry.note for entry in entries}:
        over_next: set[Line] = set()
        for stretch in filter(owners.__contains__, reversed(note.stretches)):
            entry = owners[stretch]
            if _is_frame(entry, stretch) and stretch.line not in over_next:
                note.left_out.add(stretch)
            else:
                over_next = set() if entry.thread else _above([stretch])


def _is_frame(entry: _Entry, stretch: Stretch) -> bool:
    is_short = len(stretch.text.strip()) <= _LONGEST_HEADING and not stretch.is_front_matter
    return is_short and len(entry.item.lines) == 1 and bool(stretch.line.children)


def _above(stretches: Iterable[Stretch]) -> set[Line]:
    found = set()
    for stretch in stretches:
        line = stretch.line.parent
        while line and line not in found:
            found.add(line)
            line = line.parent
    return found
