"""Search's own tables in the store's index, kept in step with the graph."""

import secrets
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mygraph.core.ids import digest, name_key
from mygraph.core.records import Node
from mygraph.core.source import Passage, SourceText
from mygraph.core.vocabulary import RELAYED, SOURCE, TASK
from mygraph.search import spellings, traits
from mygraph.search.terms import TOKENIZER, code_words, indexable
from mygraph.search.traits import Traits
from mygraph.store import bulk, links
from mygraph.store.graph import Graph
from mygraph.store.schema import checked

if TYPE_CHECKING:
    from mygraph.sources.outline import Line

# A hub's thousandth quote says nothing new about it, and would be indexed again at each change.
_MAX_QUOTES = 200
# A passage's row is its note's row, shifted by this, plus its place in the note.
NOTE_SHIFT = 24
STAMP = "search stamp"  # new whenever the tables change

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS search_nodes (
        row INTEGER PRIMARY KEY, id TEXT UNIQUE, folded TEXT)""",
    """CREATE TABLE IF NOT EXISTS search_traits (
        row INTEGER PRIMARY KEY, source_id TEXT, traits BLOB)""",
    f"""CREATE VIRTUAL TABLE IF NOT EXISTS search_claims
        USING fts5 (label, body, quotes, code, tokenize = "{TOKENIZER}")""",
    # No row is used twice, so that nothing left of a deleted note can pass for a new one's.
    """CREATE TABLE IF NOT EXISTS search_notes (
        row INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, version TEXT, title TEXT,
        traits BLOB)""",
    """CREATE TABLE IF NOT EXISTS search_names (
        sort TEXT, name TEXT, note INTEGER, PRIMARY KEY (sort, name, note)) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS search_names_note ON search_names (note)",
    *checked(
        "search_texts",
        "row INTEGER, text TEXT, headings TEXT, line INTEGER, page INTEGER, speaker TEXT",
        key="row",
    ),
    f"""CREATE VIRTUAL TABLE IF NOT EXISTS search_passages
        USING fts5 (text, headings, code, content = '', tokenize = "{TOKENIZER}")""",
    *(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {table}_terms USING fts5vocab ({table}, instance)"
        for table in ("search_claims", "search_passages")
    ),
    *spellings.SCHEMA,
)


def catch_up(graph: Graph) -> None:
    graph.follow("search", _update)


def nodes(graph: Graph, expression: str, limit: int) -> list[str]:
    catch_up(graph)
    rows = graph.db.execute(
        """SELECT id FROM (
            SELECT rowid, -bm25(search_claims, 8, 3, 1, 1) AS score FROM search_claims
            WHERE search_claims MATCH ? ORDER BY score DESC LIMIT ?
        ) AS best JOIN search_nodes ON row = best.rowid ORDER BY score DESC, id""",
        (expression, limit),
    )
    return [key for (key,) in rows]


def labelled(graph: Graph, phrases: Sequence[str], limit: int) -> list[str]:
    """The nodes that have any of these in their labels."""
    return nodes(graph, f"label : ({' OR '.join(phrases)})", limit) if phrases else []


def nodes_containing(graph: Graph, text: str, limit: int) -> list[str]:
    """Nodes whose id, label or body holds `text`, even inside a word."""
    catch_up(graph)
    query = "SELECT id FROM search_nodes WHERE instr(folded, ?) LIMIT ?"
    return [key for (key,) in graph.db.execute(query, (name_key(text), limit))]


def notes_saying(graph: Graph, words: str) -> set[str]:
    """The sources that have these words, in this order."""
    rows = graph.db.execute(
        f"""SELECT id FROM search_notes WHERE row IN (
            SELECT rowid >> {NOTE_SHIFT} FROM search_passages WHERE search_passages MATCH ?)""",
        (_as_phrase(words),),
    )
    return {key for (key,) in rows}


def passages_saying(graph: Graph, words: str, limit: int) -> list[int]:
    """The rows that have these words, in this order, in their text or their headings."""
    query = "SELECT rowid FROM search_passages WHERE search_passages MATCH ? LIMIT ?"
    return [row for (row,) in graph.db.execute(query, (_as_phrase(words), limit))]


def _as_phrase(words: str) -> str:
    return '"{}"'.format(indexable(words).replace('"', " ").replace("\0", " "))


def notes_named(graph: Graph, sort: str, name: str) -> list[str]:
    """By "title" or "tag". A tag takes in those under it, as `work` does `work/hiring`."""
    catch_up(graph)
    rows = graph.db.execute(
        """SELECT id FROM search_names JOIN search_notes ON row = note
        WHERE sort = ?1 AND name >= ?2 AND name < ?2 || '0'
        AND (name = ?2 OR substr(name, length(?2) + 1, 1) = '/')""",
        (sort, name),
    )
    return [source_id for (source_id,) in rows]


def rows_of(note: int) -> tuple[int, int]:
    """The first row that a note's passages may have, and the first that they may not."""
    return note << NOTE_SHIFT, (note + 1) << NOTE_SHIFT


def row_at(graph: Graph, source_id: str, offset: int) -> int | None:
    """Of the passage on the line that begins at `offset`, or of the next. None if it has none."""
    catch_up(graph)
    note = graph.db.execute("SELECT row FROM search_notes WHERE id = ?", (source_id,)).fetchone()
    starts = passage_starts(graph, note[0]) if note else []
    return (
        rows_of(note[0])[0] + min(bisect_left(starts, offset), len(starts) - 1) if starts else None
    )


def source_id_of(graph: Graph, note: int) -> str:
    return str(graph.db.execute("SELECT id FROM search_notes WHERE row = ?", (note,)).fetchone()[0])


def passage_starts(graph: Graph, note: int) -> list[int]:
    """Where each of a note's passages begins in its stored text."""
    query = "SELECT traits FROM search_notes WHERE row = ?"
    return traits.starts_in(graph.db.execute(query, (note,)).fetchone()[0])


def claim_text(node: Node) -> str:
    return f"{node.label}\n{node.body[:1000]}".strip()


def _update(graph: Graph, changed: Sequence[str]) -> None:
    for statement in _SCHEMA:
        graph.db.execute(statement)
    spelt: set[str] = set()
    for ids in bulk.batches(changed, bulk.ROWS):
        found = graph.nodes(ids)
        _drop_nodes(graph.db, ids)
        _index_nodes(graph, [found[key] for key in ids if key in found], spelt)
        for node_id in ids:
            if node_id not in found or found[node_id].hash:
                _index_note(graph, node_id, found.get(node_id), spelt)
    spellings.add(graph.db, spelt)
    graph.index.put(STAMP, secrets.token_hex(8))


def _drop_nodes(db: sqlite3.Connection, ids: Sequence[str]) -> None:
    held = bulk.for_keys(db, "SELECT row FROM search_nodes WHERE id IN ({})", ids)
    for table in ("search_claims", "search_nodes", "search_traits"):
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", sorted(held))


def _index_nodes(graph: Graph, found: Sequence[Node], spelt: set[str]) -> None:
    db, names, texts, claims = graph.db, [], [], []
    (last,) = db.execute("SELECT coalesce(max(row), 0) FROM search_nodes").fetchone()
    for row, node in enumerate(found, last + 1):
        names.append((row, node.id, name_key(f"{node.id} {node.label} {node.body}")))
        label = indexable("\n".join((node.label, *node.aliases)))
        body = indexable("\n".join((node.body, *node.tags)))
        quotes = indexable("\n".join(graph.quotes(node.id, _MAX_QUOTES)))
        texts.append((row, label, body, quotes, code_words(claim_text(node))))
        if node.type != SOURCE:
            spelt.update(spellings.SPELT.findall(f"{label} {body}"))
            claims.append((row, *_traits_of(graph, node, label, f"{body} {quotes}")))
    bulk.insert(db, "INSERT INTO search_nodes VALUES {}", names)
    bulk.insert(db, "INSERT INTO search_traits VALUES {}", claims)
    bulk.insert(db, "INSERT INTO search_claims (rowid, label, body, quotes, code) VALUES {}", texts)


def _traits_of(graph: Graph, claim: Node, label: str, side: str) -> tuple[str, bytes]:
    """With the source of its newest quote."""
    source_id, start = links.newest_quote(graph, claim.id)
    found = Traits(
        traits.meaning_key(traits.embedded_text(claim_text(claim), "")),
        len(label.split()),
        len(side.split()),
        start if isinstance(start, int) and 0 <= start < 2**31 else -1,
        traits.ordinal(claim.created_at),
        is_bare=claim.type in ("topic", "reference") and start is not None,
        first_day=traits.ordinal(graph.said(claim.id)[0]),
        type=traits.type_code(TASK if TASK in claim.tags else claim.type),
    )
    return source_id, found.packed()


def _index_note(graph: Graph, source_id: str, source: Node | None, spelt: set[str]) -> None:
    # Only a write needs the parsers, which are slow to import.
    from mygraph.search import notes
    from mygraph.sources.outline import outline

    db = graph.db
    version = source and digest(source.hash, source.title, source.date, source.date_order)
    query = "SELECT row, version, title FROM search_notes WHERE id = ?"
    if held := db.execute(query, (source_id,)).fetchone():
        if held[1] == version:
            return
        _drop_note(db, held[0], held[2])
    # An agent's text must not reach search and context but through claims that the owner accepts.
    if source and source.kind != RELAYED and (copy := graph.copies.load(source.hash)):
        insert = "INSERT INTO search_notes VALUES (NULL, ?, ?, ?, NULL)"
        note = db.execute(insert, (source_id, version, source.title)).lastrowid or 0
        above = notes.property_lines(source, copy)
        passages = [*(line.passage for line in above), *notes.passages(copy)]
        lines = above + outline(copy, source.title, source.date, source.date_order)
        packed = _add_passages(db, note, source, copy, passages, lines, spelt)
        db.execute("UPDATE search_notes SET traits = ? WHERE row = ?", (packed, note))
        for sort, names in zip(("title", "tag"), notes.titles_and_tags(source, copy), strict=True):
            rows = ((sort, name, note) for name in names)
            db.executemany("INSERT INTO search_names VALUES (?, ?, ?)", rows)


def _add_passages(
    db: sqlite3.Connection,
    note: int,
    source: Node,
    copy: SourceText,
    passages: Iterable[Passage],
    lines: Sequence["Line"],
    spelt: set[str],
) -> bytes:
    from mygraph.sources.document import PROPERTY
    from mygraph.sources.outline import speaker_in

    packed, title = [], source.title
    for row, passage in enumerate(passages, note << NOTE_SHIFT):
        text, headings = copy.text[passage.start : passage.end], "\n".join(passage.headings)
        db.execute(
            "INSERT INTO stored_search_texts VALUES (?, ?, ?, ?, ?, ?)",
            (row, text, headings, copy.line_at(passage.start), passage.page, passage.speaker),
        )
        main, side, code = _columns(text, headings, title)
        db.execute(
            "INSERT INTO search_passages (rowid, text, headings, code) VALUES (?, ?, ?, ?)",
            (row, main, side, code),
        )
        spelt.update(spellings.SPELT.findall(f"{main} {side} {code}"))
        line = lines[bisect_left(lines, passage.end, key=lambda each: each.passage.start) - 1]
        named = "" if source.kind == "code" or line.kind == PROPERTY else speaker_in(text)
        day = traits.ordinal(line.day)
        found = Traits(
            traits.meaning_key(traits.embedded_text(text, headings)),
            len(main.split()),
            len(side.split()),
            passage.start,
            day or traits.ordinal(source.created_at),
            traits.speaker_key(passage.speaker or named),
            traits.minute_of(passage.time),
            bool(day),
            "?" in text or "？" in text,
        )
        packed.append(found.packed())
    return b"".join(packed)


def _columns(text: str, headings: str, title: str) -> tuple[str, str, str]:
    side = headings if title.casefold() in headings.casefold() else f"{title}\n{headings}"
    return indexable(text), indexable(side), code_words(f"{side}\n{text}")


def _drop_note(db: sqlite3.Connection, note: int, title: str) -> None:
    ours = "search_texts WHERE row >= ? AND row < ?"
    ends = rows_of(note)
    rows = db.execute(f"SELECT row, text, headings FROM {ours}", ends).fetchall()
    # A table that keeps no text must be told what it is to forget.
    for row, text, headings in rows:
        db.execute(
            """INSERT INTO search_passages (search_passages, rowid, text, headings, code)
            VALUES ('delete', ?, ?, ?, ?)""",
            (row, *_columns(text, headings, title)),
        )
    db.execute(f"DELETE FROM stored_{ours}", ends)
    db.execute("DELETE FROM search_names WHERE note = ?", (note,))
    db.execute("DELETE FROM search_notes WHERE row = ?", (note,))
