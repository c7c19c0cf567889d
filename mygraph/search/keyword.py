"""BM25 over claims and passages, in tables of our own in the store's index."""

from collections.abc import Sequence
from typing import NamedTuple

from mygraph.model.ids import name_key
from mygraph.model.records import Node
from mygraph.search.terms import TOKENIZER, indexable
from mygraph.store.graph import Graph

# A hub's thousandth quote says nothing new about it, and would be indexed again at each change.
_MAX_QUOTES = 200

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS search_nodes (
        row INTEGER PRIMARY KEY, id TEXT UNIQUE, folded TEXT)""",
    f"""CREATE VIRTUAL TABLE IF NOT EXISTS search_claims
        USING fts5 (label, body, quotes, tokenize = "{TOKENIZER}")""",
    """CREATE TABLE IF NOT EXISTS search_places (
        row INTEGER PRIMARY KEY, source_id TEXT, hash TEXT, start INTEGER, end INTEGER)""",
    "CREATE INDEX IF NOT EXISTS search_places_source ON search_places (source_id)",
    f"""CREATE VIRTUAL TABLE IF NOT EXISTS search_passages
        USING fts5 (text, headings, tokenize = "{TOKENIZER}")""",
)


class Scored(NamedTuple):
    id: str
    score: float


class ScoredPassage(NamedTuple):
    source_id: str
    hash: str
    start: int
    end: int
    score: float


def catch_up(graph: Graph) -> None:
    graph.follow("search", _update)


def nodes(graph: Graph, expression: str, limit: int) -> list[Scored]:
    catch_up(graph)
    rows = graph.db.execute(
        """SELECT id, score FROM (
            SELECT rowid, -bm25(search_claims, 8, 3, 1) AS score FROM search_claims
            WHERE search_claims MATCH ? ORDER BY score DESC LIMIT ?
        ) AS best JOIN search_nodes ON row = best.rowid ORDER BY score DESC, id""",
        (expression, limit),
    )
    return [Scored(*row) for row in rows]


def nodes_containing(graph: Graph, text: str, limit: int) -> list[Scored]:
    """Nodes whose id, label or body holds `text`, even inside a word."""
    catch_up(graph)
    query = "SELECT id, 0.0 FROM search_nodes WHERE instr(folded, ?) LIMIT ?"
    return [Scored(*row) for row in graph.db.execute(query, (name_key(text), limit))]


def passages(graph: Graph, expression: str, limit: int) -> list[ScoredPassage]:
    catch_up(graph)
    rows = graph.db.execute(
        """SELECT source_id, hash, start, end, score FROM (
            SELECT rowid, -bm25(search_passages, 3, 1) AS score FROM search_passages
            WHERE search_passages MATCH ? ORDER BY score DESC LIMIT ?
        ) AS best JOIN search_places ON row = best.rowid ORDER BY score DESC, row""",
        (expression, limit),
    )
    return [ScoredPassage(*row) for row in rows]


def _update(graph: Graph, changed: Sequence[str]) -> None:
    for statement in _SCHEMA:
        graph.db.execute(statement)
    for node_id in changed:
        node = graph.node(node_id)
        _index_node(graph, node_id, node)
        if node is None or node.hash:
            _index_passages(graph, node_id, node)


def _index_node(graph: Graph, node_id: str, node: Node | None) -> None:
    db = graph.db
    if held := db.execute("SELECT row FROM search_nodes WHERE id = ?", (node_id,)).fetchone():
        db.execute("DELETE FROM search_claims WHERE rowid = ?", held)
        db.execute("DELETE FROM search_nodes WHERE row = ?", held)
    if node:
        folded = name_key(f"{node.id} {node.label} {node.body}")
        row = db.execute("INSERT INTO search_nodes VALUES (NULL, ?, ?)", (node.id, folded))
        columns = (
            (node.label, *node.aliases),
            (node.body, *node.tags),
            graph.quotes(node.id, _MAX_QUOTES),
        )
        db.execute(
            "INSERT INTO search_claims (rowid, label, body, quotes) VALUES (?, ?, ?, ?)",
            (row.lastrowid, *(indexable("\n".join(column)) for column in columns)),
        )


def _index_passages(graph: Graph, source_id: str, source: Node | None) -> None:
    db, ours = graph.db, "FROM search_places WHERE source_id = ?"
    held = db.execute(f"SELECT hash {ours} LIMIT 1", (source_id,)).fetchone()
    if held and source and held[0] == source.hash:
        return
    if held:
        for row in db.execute(f"SELECT row {ours}", (source_id,)).fetchall():
            db.execute("DELETE FROM search_passages WHERE rowid = ?", row)
        db.execute(f"DELETE {ours}", (source_id,))
    if source and (copy := graph.copies.load(source.hash)):
        for passage in copy.passages:
            place = db.execute(
                "INSERT INTO search_places VALUES (NULL, ?, ?, ?, ?)",
                (source_id, source.hash, passage.start, passage.end),
            )
            text, headings = copy.text[passage.start : passage.end], "\n".join(passage.headings)
            db.execute(
                "INSERT INTO search_passages (rowid, text, headings) VALUES (?, ?, ?)",
                (place.lastrowid, indexable(text), indexable(headings)),
            )
