"""The graph as entities and relations, in tables of the index that are built when first read."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mygraph.compat.entities.terms import Entity, EntityGraph, EntityRelation
from mygraph.compat.formats.memory_server import entities_of, peer, relation_of
from mygraph.compat.marks import EDITED, GONE
from mygraph.core.change import EDGE, NODE
from mygraph.core.records import Edge, Json, Node
from mygraph.core.vocabulary import PROVENANCE_TYPES, RETIRED, SOURCE, UNREVIEWED
from mygraph.search.drift import edits
from mygraph.search.drift.now import PRIVATE, is_hidden
from mygraph.search.entries import cite
from mygraph.store import bulk, links
from mygraph.store.graph import Graph
from mygraph.store.schema import checked

_NAME = "entities"
_SCHEMA = (
    # `line` is an entity's place in the order of creation. Our own claims have none, and come last.
    *checked(
        "entities",
        "row INTEGER, name TEXT, wanted TEXT, id TEXT, line REAL, body TEXT, folded TEXT",
        key="row",
        on_reading="body",
    ),
    "CREATE INDEX IF NOT EXISTS entities_name ON stored_entities (name)",
    "CREATE INDEX IF NOT EXISTS entities_wanted ON stored_entities (wanted)",
    "CREATE INDEX IF NOT EXISTS entities_id ON stored_entities (id)",
    "CREATE INDEX IF NOT EXISTS entities_line ON stored_entities (line)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS entity_trigrams USING fts5 (folded, content = '',
        tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0)""",
    *checked(
        "relations",
        "key TEXT, src TEXT, type TEXT, dst TEXT, line REAL, is_marked INT",
        key="key",
    ),
    "CREATE INDEX IF NOT EXISTS relations_src ON stored_relations (src, type, dst)",
    "CREATE INDEX IF NOT EXISTS relations_dst ON stored_relations (dst)",
    "CREATE INDEX IF NOT EXISTS relations_line ON stored_relations (line)",
)
_NAMES = "(SELECT value FROM json_each(?1))"
_FORGET_TRIGRAMS = "INSERT INTO entity_trigrams (entity_trigrams, rowid, folded)"
_MOST_TRIGRAMS = 24


class StoredEntity(NamedTuple):
    entity: Entity
    node_id: str
    line: float

    @property
    def is_declared(self) -> bool:
        """By an agent or an import, and not just one of the owner's claims seen as an entity."""
        return self.line < math.inf


class _Row(NamedTuple):
    name: str
    node_id: str
    line: float
    body: str
    folded: str


class EntityTables:
    """Queries for the entities and relations that the index holds."""

    def __init__(self, graph: Graph) -> None:
        catch_up(graph)
        self._graph = graph

    def everything(self) -> EntityGraph:
        return self._contents(self._entities("1"), "1")

    def named(self, names: Sequence[str]) -> EntityGraph:
        """With each relation that has one of them as an end."""
        return self._with_relations(self._entities(f"name IN {_NAMES}", json.dumps(names)))

    def containing(self, query: str) -> EntityGraph:
        folded = query.lower()
        trigrams = [*dict.fromkeys(folded[at : at + 3] for at in range(len(folded) - 2))]
        some = trigrams[:: len(trigrams) // _MOST_TRIGRAMS + 1]
        phrases = " AND ".join('"{}"'.format(each.replace('"', '""')) for each in some)
        if phrases:
            likely = "row IN (SELECT rowid FROM entity_trigrams WHERE entity_trigrams MATCH ?)"
            found = self._entities(f"{likely} AND instr(folded, ?)", phrases, folded)
        else:
            found = self._entities("instr(folded, ?)", folded)
        return self._with_relations([held for held in found if held.entity.has(query)])

    def held(self, name: str) -> StoredEntity | None:
        return next(iter(self._entities("name = ?", name)), None)

    def on_node(self, node_id: str) -> list[StoredEntity]:
        return self._entities("id = ?", node_id)

    def relations_of(self, name: str) -> dict[str, EntityRelation]:
        """By the keys of their edges. One of our links has an edge for each quote."""
        query = "SELECT key, src, type, dst FROM relations WHERE src = ?1 OR dst = ?1 ORDER BY line"
        return {key: EntityRelation(*rest) for key, *rest in self._graph.db.execute(query, (name,))}

    def keys_of(self, relation: EntityRelation) -> list[str]:
        query = "SELECT key FROM relations WHERE src = ? AND type = ? AND dst = ?"
        rows = self._graph.db.execute(query, (relation.src, relation.type, relation.dst))
        return [key for (key,) in rows]

    def last_line(self) -> int:
        lasts = (
            self._graph.db.execute(f"SELECT max(line) FROM {table} WHERE line < ?", (math.inf,))
            for table in ("entities", "relations")
        )
        return int(max(last.fetchone()[0] or 0 for last in lasts))

    def _with_relations(self, found: list[StoredEntity]) -> EntityGraph:
        names = json.dumps([held.entity.name for held in found])
        return self._contents(found, f"src IN {_NAMES} OR dst IN {_NAMES}", names)

    def _as_of_today(self, held: StoredEntity) -> Entity | None:
        """With its quotes as their notes now have them. None if it has been made private."""
        graph, entity = self._graph, held.entity
        if entity.accepted is None:  # It quotes no note.
            return entity
        marks, standing, private = {}, set(), set()
        for quote in (cite(graph, edge) for edge in graph.mentions(held.node_id)):
            if quote.state == PRIVATE:
                private.add(quote.excerpt)
            elif quote.is_gone or edits.EDITED in quote.warnings:
                marks[quote.excerpt] = GONE if quote.is_gone else EDITED
            else:
                standing.add(quote.excerpt)
        if private and is_hidden(graph, held.node_id):
            return None
        marks = {text: mark for text, mark in marks.items() if text not in standing}
        return replace(entity.without(private - standing), marks=marks)

    def _contents(self, found: list[StoredEntity], where: str, *values: object) -> EntityGraph:
        today = [(held.entity.name, self._as_of_today(held)) for held in found]
        hidden = {name for name, entity in today if not entity}
        query = f"""SELECT src, type, dst, is_marked FROM relations WHERE {where}
            ORDER BY +line, +key"""
        marks: dict[tuple[str, str, str], bool] = {}
        for src, word, dst, is_marked in self._graph.db.execute(query, values):
            if hidden.isdisjoint((src, dst)):
                marks[src, word, dst] = marks.get((src, word, dst), True) and bool(is_marked)
        relations = [EntityRelation(*names, is_marked) for names, is_marked in marks.items()]
        return EntityGraph(
            [entity for _, entity in today if entity], relations, self._graph.version
        )

    def _entities(self, where: str, *values: object) -> list[StoredEntity]:
        query = f"SELECT name, id, line, body FROM entities WHERE {where} ORDER BY +line, +id"
        found = []
        for name, node_id, line, body in self._graph.db.execute(query, values):
            word, said, created, updated, accepted = json.loads(body)
            entity = Entity(
                name,
                word,
                tuple(said),
                created,
                updated,
                is_unreviewed=accepted is None,
                accepted=None if accepted is None else frozenset(accepted),
            )
            found.append(StoredEntity(entity, node_id, line))
        return found


def catch_up(graph: Graph) -> None:
    graph.follow(_NAME, _update)


def _update(graph: Graph, _: Sequence[str]) -> None:
    db, since = graph.db, graph.followed(_NAME)
    for statement in _SCHEMA:
        db.execute(statement)
    restated = graph.restated_since(since)
    before = _names(graph, restated)
    wanted = {name for ids in bulk.batches(restated, bulk.ROWS) for name in _rewrite(graph, ids)}
    moved = {node_id for name in _disputed(graph, wanted) for node_id in _share_out(graph, name)}
    keys = set(graph.changed_since(EDGE, since))
    if since:
        after = _names(graph, restated)
        moved.update(graph.changed_since(NODE, since))
        moved.update(key for key in restated if before[key] != after[key])
        # A source's edges are mentions, and may be very many.
        for node_id in (key for key in moved if not key.startswith(f"{SOURCE}:")):
            keys.update(links.keys_at(graph, node_id))
    for some in bulk.batches(sorted(keys), bulk.ROWS):
        _relate(graph, some)


def _claims(graph: Graph, node_ids: Iterable[str]) -> dict[str, Node]:
    nodes = graph.nodes(node_ids).values()
    return {node.id: node for node in nodes if node.type != SOURCE and node.status not in RETIRED}


def _names(graph: Graph, node_ids: Iterable[str]) -> defaultdict[str, list[str]]:
    """Those of each node's entities."""
    query = "SELECT id, name FROM entities WHERE id IN ({}) ORDER BY +line"
    names = defaultdict(list)
    for node_id, name in bulk.for_keys(graph.db, query, node_ids):
        names[node_id].append(name)
    return names


def _rewrite(graph: Graph, node_ids: Sequence[str]) -> list[str]:
    """Returns the names that their entities wanted before, and want now."""
    db = graph.db
    old = bulk.for_keys(db, "SELECT row, folded, wanted FROM entities WHERE id IN ({})", node_ids)
    for row, folded, _ in old:
        db.execute(f"{_FORGET_TRIGRAMS} VALUES ('delete', ?, ?)", (row, folded))
        db.execute("DELETE FROM stored_entities WHERE row = ?", (row,))
    new = [row for node in _claims(graph, node_ids).values() for row in _rows_of(graph, node)]
    (last,) = db.execute("SELECT coalesce(max(row), 0) FROM entities").fetchone()
    rows = ((number, row.name, *row) for number, row in enumerate(new, last + 1))
    bulk.insert(db, "INSERT INTO stored_entities VALUES {}", rows)
    trigrams = enumerate((row.folded for row in new), last + 1)
    bulk.insert(db, "INSERT INTO entity_trigrams (rowid, folded) VALUES {}", trigrams)
    return [name for _, _, name in old] + [row.name for row in new]


def _rows_of(graph: Graph, node: Node) -> Iterator[_Row]:
    mentions = graph.mentions(node.id)
    updated = max([node.created_at, *(edge.created_at for edge in mentions)])
    accepted = None if node.status == UNREVIEWED else _accepted(node, mentions)
    for line, entity in _one_for_each_name(entities_of(node, mentions)):
        name, word, said = entity["name"], entity["entityType"], entity["observations"]
        body = json.dumps([word, said, node.created_at, updated, accepted])
        yield _Row(name, node.id, line, body, folded="\n".join([name, word, *said]).lower())


def _accepted(node: Node, mentions: list[Edge]) -> list[str]:
    """The types and observations of an accepted claim that are not merely an agent's word."""
    texts = [node.type, node.body]
    for edge in mentions:
        word = peer(edge).get("data", {}).get("entityType", node.type)
        if edge.status != UNREVIEWED:
            texts += [word, edge.excerpt]
        elif word.lower() == node.type:
            texts.append(word)
    return [*dict.fromkeys(texts)]


def _one_for_each_name(entities: Iterable[tuple[float, Json]]) -> Iterable[tuple[float, Json]]:
    """An imported file may have a name twice. The tools go by names, so they see one entity."""
    found: dict[str, tuple[float, Json]] = {}
    for line, entity in entities:
        _, first = found.setdefault(entity["name"], (line, entity))
        first["observations"] = [*dict.fromkeys(first["observations"] + entity["observations"])]
    return found.values()


def _disputed(graph: Graph, wanted: Iterable[str]) -> list[str]:
    """Those of the names that several entities want, or that one has had to do without."""
    query = """SELECT wanted FROM entities WHERE wanted IN ({})
        GROUP BY wanted HAVING count(*) > 1 OR max(name != wanted)"""
    return [name for (name,) in bulk.for_keys(graph.db, query, sorted(wanted))]


def _share_out(graph: Graph, wanted: str) -> Iterator[str]:
    """The first entity gets the name, and the others their ids after it. Yields the renamed."""
    query = "SELECT row, id, name FROM entities WHERE wanted = ? ORDER BY +line, +id"
    for place, (row, node_id, name) in enumerate(graph.db.execute(query, (wanted,)).fetchall()):
        if name != (due := f"{wanted} ({node_id})" if place else wanted):
            graph.db.execute("UPDATE stored_entities SET name = ? WHERE row = ?", (due, row))
            yield node_id


def _relate(graph: Graph, keys: Sequence[str]) -> None:
    bulk.for_keys(graph.db, "DELETE FROM stored_relations WHERE key IN ({})", keys)
    edges = graph.edges(keys)
    ends = {end for edge in edges.values() for end in (edge.src, edge.dst)}
    claims, names, rows = _claims(graph, ends), _names(graph, ends), []
    for key, edge in edges.items():
        if edge.type in PROVENANCE_TYPES or edge.status in RETIRED:
            continue
        if (src := claims.get(edge.src)) and (dst := claims.get(edge.dst)):
            place, line = relation_of(edge, (src, names[src.id]), (dst, names[dst.id]))
            is_marked = edge.status == UNREVIEWED and {src.status, dst.status} != {UNREVIEWED}
            rows.append((key, line["from"], line["relationType"], line["to"], place, is_marked))
    bulk.insert(graph.db, "INSERT INTO stored_relations VALUES {}", rows)
