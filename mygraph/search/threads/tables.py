"""The items of every source, in the store's index. They follow from the stored text alone."""

import json
import re
import sqlite3
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from functools import reduce
from operator import or_

from mygraph.core.ids import digest
from mygraph.core.records import Edge, Node, is_day
from mygraph.core.vocabulary import CHAT_KINDS, REMARK
from mygraph.search import tables
from mygraph.search.threads import joining
from mygraph.sources.cues import Cue, cues_of
from mygraph.sources.document import PROPERTY
from mygraph.sources.items import Item, split_into_items
from mygraph.sources.outline import Line, outline
from mygraph.sources.reading import SOURCE_CODE
from mygraph.store.graph import Graph

# A line is the template's if so many notes have it, and half as many as have the commonest.
_FEWEST_REPEATS, _OF_THE_COMMONEST = 3, 0.4
_WITHOUT_TEMPLATE = (*CHAT_KINDS, SOURCE_CODE, REMARK)
_KEPT_OUTLINES, _LONGEST_FRAME = 500, 60

_SCHEMA = (
    # `marks` has a Mark and a Cue for each of the note's rows in search_texts.
    """CREATE TABLE IF NOT EXISTS item_notes (
        note INTEGER PRIMARY KEY, id TEXT UNIQUE, series TEXT, first_day TEXT, last_day TEXT,
        template TEXT, marks BLOB)""",
    # In how many of a note's entries each wording stands, and in how many of its series'.
    """CREATE TABLE IF NOT EXISTS item_lines (
        note INTEGER, line INTEGER, uses INTEGER, PRIMARY KEY (note, line)) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS item_lines_line ON item_lines (line)",
    "CREATE TABLE IF NOT EXISTS item_repeats (line INTEGER PRIMARY KEY, uses INTEGER)",
    """CREATE TABLE IF NOT EXISTS items (
        first INTEGER PRIMARY KEY, last INTEGER, anchor TEXT, day TEXT, depth INTEGER,
        cues INTEGER, news TEXT, thread TEXT, section TEXT,
        series TEXT, key TEXT, subject TEXT, thread_subject TEXT)""",
    "CREATE INDEX IF NOT EXISTS items_anchor ON items (anchor)",
    "CREATE INDEX IF NOT EXISTS items_day ON items (day)",
    "CREATE INDEX IF NOT EXISTS items_thread ON items (thread) WHERE thread != ''",
    "CREATE INDEX IF NOT EXISTS items_section ON items (section) WHERE section != ''",
)


class Mark(IntFlag):
    """What a passage is to its item. The lower bits are its cues."""

    FIRST = 1 << 8
    SUBJECT = 1 << 9
    BOILERPLATE = 1 << 10
    FIELD = 1 << 11  # a template's line with figures that change, as in "Next release: 2.4"


@dataclass(frozen=True)
class IndexedItem:
    first: int  # its rows in search_texts
    last: int
    anchor: str  # names it on every device
    day: str
    depth: int  # of its subject among the headings, or -1 if it has none
    cues: int
    news: str  # stands for what it says. Empty if it only names its subject, or is boilerplate.
    thread: str
    section: str  # the thread of the template's heading above it
    series: str

    @property
    def note(self) -> int:
        return self.first >> tables.NOTE_SHIFT


@dataclass(frozen=True)
class Series:
    """The notes of one folder."""

    name: str
    notes: int
    first_day: str
    last_day: str
    newest: list[int]  # or if none has a date, the longest few


def catch_up(graph: Graph) -> None:
    tables.catch_up(graph)
    graph.follow("items", _update)


def select(graph: Graph, where: str, *values: object) -> list[IndexedItem]:
    columns = "first, last, anchor, day, depth, cues, news, thread, section, series"
    rows = graph.db.execute(f"SELECT {columns} FROM items WHERE {where}", values).fetchall()
    return [IndexedItem(*row) for row in rows]


def item_at(graph: Graph, row: int) -> IndexedItem:
    """The one that holds this row of search_texts."""
    return select(graph, "first <= ? ORDER BY first DESC LIMIT 1", row)[0]


@dataclass(frozen=True)
class ItemsByOffset:
    """A source's items, to be found by a place in its stored text."""

    items: list[IndexedItem]
    starts: list[int]

    def at(self, offset: int) -> IndexedItem | None:
        return self.items[max(bisect_right(self.starts, offset) - 1, 0)] if self.items else None


def items_by_offset(graph: Graph, source_id: str) -> ItemsByOffset:
    found = graph.db.execute("SELECT note FROM item_notes WHERE id = ?", (source_id,)).fetchone()
    if not found:
        return ItemsByOffset([], [])
    base, end = tables.rows_of(found[0])
    items = select(graph, "first >= ? AND first < ? ORDER BY first", base, end)
    starts = tables.passage_starts(graph, found[0])
    return ItemsByOffset(items, [starts[item.first - base] for item in items])


def row_with(graph: Graph, source_id: str, words: str, line: int) -> int | None:
    """The passage of a source that holds these words; of several, the one nearest to that line."""
    found = graph.db.execute(
        f"""SELECT passage.row FROM search_notes note JOIN search_texts passage
        ON passage.row BETWEEN note.row << {tables.NOTE_SHIFT}
            AND ((note.row + 1) << {tables.NOTE_SHIFT}) - 1
        WHERE note.id = ? AND instr(passage.text, ?) ORDER BY abs(passage.line - ?) LIMIT 1""",
        (source_id, words.partition("\n")[0][:60], line),
    ).fetchone()
    return int(found[0]) if found else None


def places_of_threads(
    graph: Graph, names: Sequence[joining.ThreadNames], limit: int
) -> list[tuple[str, range]]:
    """The source and lines of the latest items in the threads that have these names."""
    rows = graph.db.execute(
        f"""SELECT note.id, head.line, tail.line, tail.text FROM items
        JOIN item_notes note ON note.note = first >> {tables.NOTE_SHIFT}
        JOIN search_texts head ON head.row = first JOIN search_texts tail ON tail.row = last
        WHERE thread != '' AND thread IN (SELECT value FROM json_each(?1)
            UNION SELECT thread FROM items WHERE subject IN (SELECT value FROM json_each(?2)))
        ORDER BY day DESC, first LIMIT ?3""",
        (
            json.dumps([name.thread for name in names]),
            json.dumps([name.subject for name in names if name.subject]),
            limit,
        ),
    ).fetchall()
    return [(key, range(first, last + text.count("\n") + 1)) for key, first, last, text in rows]


def place_of(graph: Graph, edge: Edge) -> tuple[IndexedItem | None, int]:
    """The item that holds a quote, and the marks of its line."""
    row = row_with(graph, edge.source_id, edge.excerpt, edge.proof.line) if edge.proof else None
    if row is None:
        return None, 0
    item = item_at(graph, row)
    return item, marks_of(graph, item.note)[row - tables.rows_of(item.note)[0]]


def names_of(graph: Graph, items: Sequence[IndexedItem]) -> dict[int, tuple[str, str]]:
    """The key of each and the stems of its subject, by its first row."""
    query = "SELECT first, key, subject FROM items WHERE first IN (SELECT value FROM json_each(?))"
    rows = graph.db.execute(query, (json.dumps([item.first for item in items]),)).fetchall()
    return {first: (key or "", subject or "") for first, key, subject in rows}


def series_by_source(graph: Graph) -> dict[str, str]:
    return dict(graph.db.execute("SELECT id, series FROM item_notes WHERE series != ''").fetchall())


def newest(
    graph: Graph, since: str, until: str, sources: Sequence[str], limit: int
) -> list[IndexedItem]:
    """The dated items that are more than boilerplate. With no `sources`, those of all."""
    return select(
        graph,
        f"""day > '' AND day BETWEEN ?1 AND ?2 AND (news != '' OR thread != '')
        AND (?3 = '[]' OR first >> {tables.NOTE_SHIFT} IN (
            SELECT note FROM item_notes WHERE id IN (SELECT value FROM json_each(?3))))
        ORDER BY day DESC, first LIMIT ?4""",
        since,
        until,
        json.dumps(sources),
        limit,
    )


def largest_series(graph: Graph, until: str, limit: int) -> list[Series]:
    """Of those with several notes or dates."""
    rows = graph.db.execute(
        """SELECT series, count(*) AS notes, min(nullif(first_day, '')), max(last_day)
        FROM item_notes WHERE series != '' AND first_day <= ? GROUP BY series
        HAVING notes > 1 OR first_day < last_day ORDER BY notes DESC, series LIMIT ?""",
        (until, limit),
    ).fetchall()
    query = """SELECT note FROM item_notes WHERE series = ? AND first_day <= ?
        ORDER BY last_day DESC, length(marks) DESC LIMIT ?"""
    found = []
    for name, notes, first, last in rows:
        newest = graph.db.execute(query, (name, until, 1 if last else 8)).fetchall()
        found.append(Series(name, notes, first or "", min(last, until), [n for (n,) in newest]))
    return found


def last_day(graph: Graph, until: str) -> str:
    query = "SELECT max(day) FROM items WHERE day <= ?"
    return graph.db.execute(query, (until,)).fetchone()[0] or ""


def notes_by_series(graph: Graph) -> dict[str, list[int]]:
    """A log with several dated entries is a series of its own, named by its folder and its row."""
    found = defaultdict(list)
    for note, series, is_log in graph.db.execute(
        "SELECT note, series, first_day < last_day FROM item_notes WHERE last_day > ''"
    ).fetchall():
        found[f"{series}/{note}" if is_log else series].append(note)
    return found


def marks_of(graph: Graph, note: int) -> Sequence[int]:
    query = "SELECT marks FROM item_notes WHERE note = ?"
    return array("H", graph.db.execute(query, (note,)).fetchone()[0])


def boilerplate_in(graph: Graph, source_id: str) -> list[int]:
    """Where each of a source's lines from its folder's template starts, in order."""
    row = graph.db.execute("SELECT note FROM item_notes WHERE id = ?", (source_id,)).fetchone()
    if not row:
        return []
    marked = zip(tables.passage_starts(graph, row[0]), marks_of(graph, row[0]), strict=True)
    return [start for start, mark in marked if mark & (Mark.BOILERPLATE | Mark.FIELD)]


def all_marks(graph: Graph) -> bytes:
    """Of every passage, in the order of the corpus."""
    rows = graph.db.execute("SELECT marks FROM item_notes ORDER BY note").fetchall()
    return b"".join(marks for (marks,) in rows)


def _update(graph: Graph, changed: Sequence[str]) -> None:
    db = graph.db
    for statement in _SCHEMA:
        db.execute(statement)
    ids = (json.dumps(changed),)
    among = "id IN (SELECT value FROM json_each(?))"
    held = dict(db.execute(f"SELECT note, id FROM item_notes WHERE {among}", ids).fetchall())
    wanted = dict(db.execute(f"SELECT row, id FROM search_notes WHERE {among}", ids).fetchall())
    recounted: set[int] = set()
    days: set[str] = set()
    # A note that has moved to another folder is counted with its new neighbours.
    kept = {note for note in held.keys() & wanted.keys() if _is_in_its_series(graph, note)}
    for note in held.keys() - kept:
        recounted |= _uncount(db, note)
        days |= _drop_items(db, note)
    outlines: dict[int, tuple[Node, list[Line]]] = {}
    for note in (added := wanted.keys() - kept):
        source, lines = _read(graph, wanted[note])
        recounted |= _count(db, note, source, lines)
        if len(outlines) < _KEPT_OUTLINES:
            outlines[note] = source, lines
    # Another note may have made a heading the template's, or a subject again.
    for note, source_id, before in _notes_with(db, recounted, added):
        template = _template_of(db, note)
        if (after := digest(*map(str, sorted(template)))) != before:
            days |= _drop_items(db, note)
            source, lines = outlines.get(note) or _read(graph, source_id)
            days |= _add_items(graph, note, source, lines, template)
            db.execute("UPDATE item_notes SET template = ? WHERE note = ?", (after, note))
    if days := days - {""}:
        joining.join_from(db, min(days))


def _read(graph: Graph, source_id: str) -> tuple[Node, list[Line]]:
    # Only a write needs the YAML parser, which is slow to import.
    from mygraph.search.notes import property_lines

    source = graph.node(source_id) or Node(source_id, "", "")
    copy = graph.copies.load(source.hash)
    day = source.date if is_day(source.date) else ""  # An adopted graph may hold any text.
    if not copy:
        return source, []
    lines = outline(copy, source.title, day, source.date_order)
    return source, [*property_lines(source, copy), *lines]


def series_of(source: Node) -> str:
    """The name of its folder. Those of years and months do not count."""
    folders = re.split(r"[/\\]", f"{source.path}/{source.part}".rstrip("/"))[:-1]
    return next((name.casefold() for name in reversed(folders) if name.strip("0123456789-_")), "")


def _is_in_its_series(graph: Graph, note: int) -> bool:
    query = "SELECT id, series FROM item_notes WHERE note = ?"
    source_id, series = graph.db.execute(query, (note,)).fetchone()
    return bool((source := graph.node(source_id)) and series_of(source) == series)


def _line_key(series: str, wording: str) -> int:
    return int(digest(series, wording, length=15), 16)


def uses_in(source: Node, lines: list[Line]) -> Counter[int]:
    """In how many of a note's entries each wording stands."""
    if source.kind in _WITHOUT_TEMPLATE:
        return Counter()
    series = series_of(source)
    said = ((wording, line.day) for line in lines for wording in (line.wording, line.label))
    return Counter(key for key, _ in {(_line_key(series, w), day) for w, day in said if w})


def commonest(uses: Mapping[int, int]) -> set[int]:
    """Which of a note's lines are the template's, given how often its series has each."""
    least = max(_FEWEST_REPEATS, _OF_THE_COMMONEST * max(uses.values(), default=0))
    return {line for line, count in uses.items() if count >= least}


def wordings(lines: list[Line], series: str, keys: set[int]) -> set[str]:
    return {line.wording for line in lines if _line_key(series, line.wording) in keys}


def _count(db: sqlite3.Connection, note: int, source: Node, lines: list[Line]) -> set[int]:
    series = series_of(source)
    days = sorted({line.day for line in lines} - {""}) or [""]
    row = note, source.id, series, days[0], days[-1]
    db.execute("INSERT INTO item_notes VALUES (?, ?, ?, ?, ?, '', x'')", row)
    uses = uses_in(source, lines)
    db.executemany("INSERT INTO item_lines VALUES (?, ?, ?)", ((note, *u) for u in uses.items()))
    _add_uses(db, uses.items())
    return {*uses}


def _uncount(db: sqlite3.Connection, note: int) -> set[int]:
    uses = db.execute("SELECT line, -uses FROM item_lines WHERE note = ?", (note,)).fetchall()
    _add_uses(db, uses)
    db.execute("DELETE FROM item_lines WHERE note = ?", (note,))
    db.execute("DELETE FROM item_notes WHERE note = ?", (note,))
    return {line for line, _ in uses}


def _add_uses(db: sqlite3.Connection, uses: Iterable[tuple[int, int]]) -> None:
    db.executemany(
        """INSERT INTO item_repeats VALUES (?, ?)
        ON CONFLICT (line) DO UPDATE SET uses = uses + excluded.uses""",
        uses,
    )


def _notes_with(
    db: sqlite3.Connection, lines: set[int], others: set[int]
) -> list[tuple[int, str, str]]:
    return db.execute(
        """SELECT note, id, template FROM item_notes WHERE note IN (
            SELECT note FROM item_lines WHERE line IN (SELECT value FROM json_each(?))
            UNION SELECT value FROM json_each(?))""",
        (json.dumps([*lines]), json.dumps([*others])),
    ).fetchall()


def _template_of(db: sqlite3.Connection, note: int) -> set[int]:
    repeated = db.execute(
        """SELECT line, item_repeats.uses FROM item_lines JOIN item_repeats USING (line)
        WHERE note = ? AND item_repeats.uses >= ?""",
        (note, _FEWEST_REPEATS),
    ).fetchall()
    return commonest(dict(repeated))


def _drop_items(db: sqlite3.Connection, note: int) -> set[str]:
    """Returns their days."""
    # Not RETURNING, which SQLite 3.34 lacks.
    its_items, rows = "FROM items WHERE first >= ? AND first < ?", tables.rows_of(note)
    days = {day for (day,) in db.execute(f"SELECT day {its_items}", rows)}
    db.execute(f"DELETE {its_items}", rows)
    return days


def _add_items(
    graph: Graph, note: int, source: Node, lines: list[Line], repeated: set[int]
) -> set[str]:
    """Returns their days."""
    series, base = series_of(source), tables.rows_of(note)[0]
    template = wordings(lines, series, repeated)
    starts = tables.passage_starts(graph, note)
    marks, days = array("H", [0] * len(starts)), set()
    alike = Counter[tuple[str, str]]()
    for item in split_into_items(lines, template):
        told = {line: _marks_of(line, item, template) for line in item.lines}
        places = [(at, told[line]) for line in item.lines for at in _places(starts, line)]
        if not places:
            continue
        for at, mark in places:
            marks[at] = mark
        marks[places[0][0]] |= Mark.FIRST
        said = [line for line in item.body if not told[line] & (Mark.BOILERPLATE | Cue.NO_NEWS)]
        said = [line for line in said if line.kind != PROPERTY]
        names = joining.names_of(item, series)
        name = item.day, names.subject or item.key or item.lines[0].wording
        alike[name] += 1
        _insert(
            graph.db,
            first=base + places[0][0],
            last=base + places[-1][0],
            anchor=digest(source.id, *name, str(alike[name]), length=12),
            day=item.day,
            depth=len(item.head.passage.headings) if item.head else -1,
            cues=_cues_of_item(told),
            news=digest(*(line.plain for line in said)) if said else "",
            thread=names.thread,
            section=names.section,
            series=series,
            key=item.key,
            subject=names.subject,
            thread_subject=names.subject,
        )
        days.add(item.day)
    if starts and not days:  # Its copy has been damaged since search read it.
        marks[0] |= Mark.FIRST
        blank = dict.fromkeys(("anchor", "day", "news", "thread", "section", "series"), "")
        _insert(graph.db, first=base, last=base + len(marks) - 1, depth=-1, cues=0, **blank)
    graph.db.execute("UPDATE item_notes SET marks = ? WHERE note = ?", (marks.tobytes(), note))
    return days


def _insert(db: sqlite3.Connection, **columns: str | int) -> None:
    values = ", ".join(f":{name}" for name in columns)
    db.execute(f"INSERT INTO items ({', '.join(columns)}) VALUES ({values})", columns)


def _places(starts: Sequence[int], line: Line) -> range:
    """A heading has no row, and a long paragraph has several. A task's begins at its box."""
    return range(bisect_left(starts, line.start), bisect_left(starts, line.passage.end))


def _marks_of(line: Line, item: Item, template: set[str]) -> int:
    if line.kind == PROPERTY:  # A value that many notes have is still worth finding.
        return Mark.FIELD if line.wording in template else 0
    if line is item.head:
        # A box that is ticked in every note is a routine. It still closes its thread.
        is_routine = line.checkbox.strip() and line.wording in template
        return cues_of(line) | Mark.SUBJECT.value | (Mark.BOILERPLATE.value if is_routine else 0)
    # A short line over several items is given with each of them, as its heading.
    is_frame = line.children and len(item.lines) == 1 and len(line.plain) < _LONGEST_FRAME
    if line.is_navigation or is_frame:
        return Mark.BOILERPLATE
    if line.wording in template and line.wording:
        # "Agreed" may be written in every note, and still be news each time.
        if item.head and len(line.wording.split()) < 4:
            return cues_of(line)
        return Mark.FIELD if any(map(str.isdigit, line.plain)) else Mark.BOILERPLATE
    return cues_of(line)


def _cues_of_item(marks: dict[Line, int]) -> int:
    """A question counts only if nothing follows it, and a task only until the item is done."""
    every = [Cue(mark & 0xFF) for mark in marks.values()]
    cues = reduce(or_, every) & (Cue.TASK | Cue.OUTCOME | Cue.REASON) | every[-1] & Cue.QUESTION
    if every[0] & Cue.DONE:
        return cues & ~(Cue.TASK | Cue.QUESTION) | Cue.DONE
    return cues | Cue.DONE if every[-1] & Cue.DONE and not cues & Cue.TASK else cues
