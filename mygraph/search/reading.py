"""Reading on: the lines of a note round a passage or a cited line, or all of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mygraph.core.change import FORGOTTEN
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError
from mygraph.core.printing import counted, masked, one_line
from mygraph.core.records import Node, Proof
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import RELAYED
from mygraph.search import tables
from mygraph.search.drift.now import PRIVATE, has_lines, passage_now, tracker_of
from mygraph.search.resolve import sources_called
from mygraph.search.withdrawn import Withdrawn
from mygraph.store.graph import END_OF_TIME, Graph

_PASSAGE_ID = re.compile(r"(.+)#(\d{1,12})")
_CITED = re.compile(
    r"(.+?)(?::(?P<line>\d{1,9})(?:-(?P<last>\d{1,9}))?| p\. ?(?P<page>\d{1,6})"
    r"| at (?P<moment>\d{1,3}(?::\d\d){1,2}))"
)
_BEFORE, _AFTER = 1000, 3000  # characters
_NEW = "[not ingested yet]"


@dataclass(frozen=True)
class Location:
    """A place in a source's stored text."""

    source: Node
    copy: SourceText
    offset: int = 0
    line: int | None = None  # of the user's file today, if that is how it was named
    last: int | None = None


@dataclass(frozen=True)
class NoteText:
    """Some of a source's lines. `line` counts from 1, in the user's file if it has lines."""

    source_id: str
    source: str
    path: str
    date: str
    line: int
    end_line: int
    line_count: int
    at: int | None  # the line that was asked for
    text: str
    is_gone: bool  # Then these are its lines at the last ingest.
    has_lines: bool

    @property
    def next(self) -> str:
        """What to open for the lines after these, if there are any."""
        first, count = self.end_line + 1, self.end_line - self.line + 1
        return f"{self.source}:{first}-{first + count}" if first <= self.line_count else ""


def locate(graph: Graph, name: str) -> Location | None:
    """Of a passage's id, `FILE:LINE`, `FILE:FIRST-LAST`, `FILE p. 3` or `FILE at 12:30`."""
    if graph.node(name) or graph.named(name):
        return None
    if (passage := _PASSAGE_ID.fullmatch(name)) and (source := graph.node(passage[1])):
        return Location(source, _copy_of(graph, source), int(passage[2]))
    cited = _CITED.fullmatch(name)
    if not cited or not (source := _only_source(graph, cited[1])):
        return None
    copy = _copy_of(graph, source)
    if cited["moment"]:
        from mygraph.sources.talk import turn_at

        return Location(source, copy, turn_at(copy.text, cited["moment"]))
    if cited["page"]:
        pages = (each.start for each in copy.passages if each.page >= int(cited["page"]))
        return Location(source, copy, next(pages, len(copy.text)))
    line, today = max(int(cited["line"]), 1), _lines_today(graph, source, copy)
    if line > len(today):
        raise NotFoundError(f"{cited[1]} has only {counted(len(today), 'line')}.")
    # The file may have been edited above that line.
    starts = [
        each.start() for each in re.finditer(f"(?m)^{re.escape(today[line - 1])}$", copy.text)
    ]
    offset = min(starts, key=lambda start: abs(copy.line_at(start) - line), default=0)
    return Location(source, copy, offset, line, (cited["last"] and int(cited["last"])) or None)


def around(graph: Graph, location: Location, most: int | None = None) -> NoteText:
    """A screenful of lines, or the range that was named, in up to `most` characters."""
    source, lines = location.source, _lines_today(graph, location.source, location.copy)
    at = location.line or _line_today(graph, location)
    if location.last:
        first, last = at, min(max(location.last, at), _reach(lines, at, 1, most))
    else:
        first, last = _reach(lines, at, -1, _BEFORE), _reach(lines, at, 1, _AFTER)
    return _text(
        graph, source, location.copy, range(first, last + 1), None if location.last else at
    )


def whole(graph: Graph, source: Node, most: int | None = None) -> NoteText | None:
    """From its start, in up to `most` characters. None if it has no text that may be shown."""
    copy = graph.copies.load(source.hash) if source.kind != RELAYED else None
    if not copy:
        return None
    last = _reach(_lines_today(graph, source, copy), 1, 1, most)
    return _text(graph, source, copy, range(1, last + 1), None)


def source_called(graph: Graph, name: str) -> Node:
    """The stored source with this id or name. A path finds nothing that was not ingested."""
    if not (source := _only_source(graph, name)):
        raise NotFoundError(f"mykg has no note called {one_line(name, 100)!r}.")
    return source


def offset_of(graph: Graph, source: Node, quote: str, after: int = 0) -> int | None:
    """Where a quote starts, whatever its markup. None if the source's quotes go by line."""
    first = re.findall(r"\w+", quote.strip().partition("\n")[0])
    if has_lines(source) or not first:
        return None
    found = re.compile(r"\W+".join(first)).search(_copy_of(graph, source).text, after)
    return found.start() if found else None


def window(graph: Graph, source: Node, line: int, offset: int | None, room: int) -> NoteText:
    """`room` characters each way from a line of today's file, or from an offset in the copy."""
    copy = _copy_of(graph, source)
    lines = _lines_today(graph, source, copy)
    if not line and offset is not None:
        line = _line_today(graph, Location(source, copy, offset))
    middle = min(max(line, 1), len(lines))
    span = range(_reach(lines, middle, -1, room), _reach(lines, middle, 1, room) + 1)
    return _text(graph, source, copy, span, line if line in span else None)


def row_at(graph: Graph, location: Location) -> int:
    """The row of search_texts that is there, or else the next."""
    copy = location.copy
    # The line may be the second of a wrapped paragraph.
    start = copy.passage_at(min(location.offset, len(copy.text))).start
    offset = copy.line_starts[copy.line_at(start) - 1]
    if (row := tables.row_at(graph, location.source.id, offset)) is None:
        raise NotFoundError(f"{location.source.label} has no text there.")
    return row


def _copy_of(graph: Graph, source: Node) -> SourceText:
    # What an agent handed in is never shown but through claims that the owner accepts.
    if source.kind == RELAYED or not (copy := graph.copies.load(source.hash)):
        raise NotFoundError(f"mykg has no text of {one_line(source.label, 100)} to show.")
    return copy


def _only_source(graph: Graph, name: str) -> Node | None:
    sources = [*filter(None, map(graph.node, dict.fromkeys(sources_called(graph, name))))]
    if not sources and (tail := re.fullmatch(r"(.+) \(\w+\)", name)):
        sources = [*filter(None, map(graph.node, sources_called(graph, tail[1])))]
    names = {tracker_of(graph).name_of(source): source for source in sources[:50]}
    if len(names) > 1 and name not in names:
        raise NotFoundError(f"{name!r} names several notes: {', '.join([*names][:5])}. Give one.")
    return names.get(name) or next(iter(sources), None)


def _lines_today(graph: Graph, source: Node, copy: SourceText) -> list[str]:
    changed = tracker_of(graph).file_of(source)[1].changed
    return (changed.reading.text if changed else copy.text).rstrip("\n").split("\n")


def _line_today(graph: Graph, location: Location) -> int:
    source, copy = location.source, location.copy
    passage = copy.passage_at(min(location.offset, len(copy.text)))
    start, line = passage.start, copy.line_at(passage.start)
    proof = Proof(source.hash, start, passage.end, line)
    place = passage_now(graph, source, copy.text[start : passage.end], proof)
    if place.state == PRIVATE:
        raise NotFoundError(
            f"Those words are now inside <private>. `{command_line('ingest')}` erases them."
        )
    line = place.line if place.line and place.source_id == source.id else line
    return min(line, len(_lines_today(graph, source, copy)))


def _reach(lines: list[str], start: int, step: int, room: int | None) -> int:
    """The furthest line from `start` that is within `room` characters of it."""
    line, used = start, 0
    while 1 <= line + step <= len(lines):
        used += len(lines[line + step - 1]) + 1
        if room is not None and used > room:
            break
        line += step
    return line


def _text(graph: Graph, source: Node, copy: SourceText, span: range, at: int | None) -> NoteText:
    tracker, lines = tracker_of(graph), _lines_today(graph, source, copy)
    here, state = tracker.file_of(source)
    shown = _standing(graph, source, copy, lines[span.start - 1 : span.stop - 1])
    return NoteText(
        source_id=masked(source.id),
        source=tracker.name_of(source),
        path=here.path,
        date=source.date,
        line=span.start,
        end_line=span.stop - 1,
        line_count=len(lines),
        at=at,
        text=masked("\n".join(shown)),
        is_gone=state.is_deleted or bool(source.missing_since),
        has_lines=has_lines(source),
    )


def _standing(graph: Graph, source: Node, copy: SourceText, lines: list[str]) -> Iterator[str]:
    """A line that is new is held back, since the note may have been put out of mykg's reach."""
    stored, withdrawn = {*copy.text.split("\n")}, Withdrawn(graph, END_OF_TIME)
    for line in lines:
        status = withdrawn.status_of(source.id, line, ()) if line.strip() else ""
        if line.strip() and line not in stored:
            yield _NEW
        elif status == FORGOTTEN:
            yield f"[{FORGOTTEN}]"
        else:
            yield f"{line} [{status}]" if status else line
