"""The JSONL file of the official MCP memory server.

An entity is a node. That it exists, and each observation on it, is one mention of that node.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mygraph.compat.formats.imported import Imported, bring_in, json_lines, peer_source
from mygraph.compat.marks import MARK, unmarked
from mygraph.core.asserted import Asserter, peer_of
from mygraph.core.ids import node_id
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Json, Node
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import CLAIM_TYPES, MEDIUM, RELATION_TYPES, UNREVIEWED
from mygraph.extract.rules.lexicon import RELATIONS
from mygraph.reports.analytics.snapshot import Snapshot, load
from mygraph.store.store import Store

FORMAT = "memory-server"
SOURCE = peer_source(FORMAT, "the memory server")
_FIELDS = {"entity": ("name", "entityType"), "relation": ("from", "to", "relationType")}


def read(store: Store, path: Path) -> Imported:
    """Import the file's entities and relations, as unreviewed."""
    result = Imported.into(store, FORMAT)
    return bring_in(store, SOURCE, _records(path, store.read(load), result.errors), result)


def _lines(path: Path, errors: list[str] | None, wanted: str) -> Iterator[tuple[int, Json]]:
    for number, line in json_lines(path, errors):
        if not is_valid_line(line):
            if errors is not None:
                errors.append(
                    f"{path}: line {number} is not an entity or a relation, and is left out."
                )
        elif line["type"] == wanted:
            line = clean(line)
            if all(line[name].strip() for name in _FIELDS[wanted] if not name.endswith("Type")):
                yield number, line


def is_valid_line(line: Any) -> bool:
    names = _FIELDS.get(str(line.get("type"))) if isinstance(line, dict) else None
    said = line.get("observations", []) if names else None
    return isinstance(said, list) and all(
        isinstance(v, str) for v in (*said, *map(line.get, names or ()))
    )


def entity_node(name: str, word: str) -> Node:
    kind = word.lower() if word.lower() in CLAIM_TYPES else "entity"
    return Node(node_id(kind, name), kind, one_line(name), confidence=MEDIUM)


def declaration(asserter: Asserter, node: Node, number: int, line: Json) -> Edge:
    """The mention which says that an entity exists. `number` is its place among all."""
    peer: Json = {"line": number, "data": line}
    if node.label != one_line(line["name"]):
        peer["label"] = node.label
    return asserter.mention(node.id, declaring(line["name"], line["entityType"]), peer)


def observation(
    asserter: Asserter, node: Node, name: str, order: int, words: str, word: str | None = None
) -> Edge:
    """`word` is the entity's type, where its name is not enough to know it by."""
    which = {} if word is None else {"entityType": word}
    return asserter.mention(node.id, words, {"of": name, "order": order, **which})


def relation(asserter: Asserter, src: str, dst: str, number: int, line: Json) -> Edge:
    """A line's relation as an edge, of the nearest of our types."""
    word = line["relationType"].strip().replace(" ", "_").replace("-", "_")
    kind = word.upper() if word.upper() in RELATION_TYPES else RELATIONS.get(word, "RELATES_TO")
    words = f"{line['from']} {line['relationType']} {line['to']}"
    return asserter.link(src, kind, dst, words, {"line": number, "data": line})


def declaring(name: str, word: str) -> str:
    """The words that stand as evidence that an entity exists."""
    return f"{name} ({word})"


def _records(path: Path, held: Snapshot, errors: list[str]) -> Iterator[tuple[Node | None, Edge]]:
    """Less what the graph has already, as it would export it.

    Two passes, since a relation may come before its entities.
    """
    entities, relations = _exported(held)
    homes: dict[tuple[str, ...], Node] = {}
    observed: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for node, entity in entities:
        homes.setdefault(gist := _gist(clean(entity)), node)
        observed[gist].update(clean(entity["observations"]))
    edited = {node.id: e for node, e in entities if e["entityType"] == node.type != "entity"}
    renamed: dict[str, str] = {}
    ids: dict[str, str] = {}
    asserter = Asserter(SOURCE, FORMAT)
    for number, line in _lines(path, errors, "entity"):
        name, observations = line["name"], map(unmarked, line.pop("observations", []))
        # A claim keeps its id when it is edited, so an older export still leads to it.
        now = edited.get((fresh := entity_node(name, line["entityType"])).id)
        if now and _gist(line) not in homes and node_id("", name) != node_id("", now["name"]):
            renamed[name] = clean(now["name"])
        gist = _gist(line | {"name": renamed.get(name, name)})
        node = homes.get(gist, fresh)
        # A name that comes again has its own type, which says whose observations these are.
        word = line["entityType"] if name in ids else None
        ids.setdefault(name, node.id)
        if gist not in homes:
            yield node, declaration(asserter, node, number, line)
        for order, words in enumerate(filter(str.strip, observations)):
            if words not in observed.get(gist, ()):
                yield node, observation(asserter, node, name, order, words, word)
    ids = {entity["name"]: node.id for node, entity in reversed(entities)} | ids
    held_relations = {*map(_gist, clean(relations))}
    for number, line in _lines(path, None, "relation"):
        ends = {side: renamed.get(line[side], line[side]) for side in ("from", "to")}
        if _gist(line | ends) in held_relations:
            continue
        # The server does not check that a relation's ends exist.
        for name in (name for name in (line["from"], line["to"]) if name not in ids):
            node = entity_node(name, "")
            ids[name] = node.id
            yield node, asserter.mention(node.id, name, {})
        yield None, relation(asserter, ids[line["from"]], ids[line["to"]], number, line)


def _gist(line: Json) -> tuple[str, ...]:
    """What makes two lines one entity or relation, once they are clean."""
    return tuple(line[name] for name in _FIELDS[line["type"]])


def write(snapshot: Snapshot) -> Iterator[str]:
    """What was imported, as it was written; then our own claims, with their quotes."""
    entities, relations = _exported(snapshot)
    marked = (_marked(entity, node, snapshot.mentions(node.id)) for node, entity in entities)
    for line in (*marked, *relations):
        yield json.dumps(_in_order(line), ensure_ascii=False, separators=(",", ":")) + "\n"


def _marked(entity: Json, node: Node, mentions: list[Edge]) -> Json:
    """What an agent has added to an accepted claim must not pass for the owner's words."""
    if node.status == UNREVIEWED:
        return entity
    theirs = {edge.excerpt for edge in mentions if edge.status == UNREVIEWED}
    theirs -= {edge.excerpt for edge in mentions if edge.status != UNREVIEWED}
    said = [MARK + text if text in theirs else text for text in entity["observations"]]
    return entity | {"observations": said}


def _exported(snapshot: Snapshot) -> tuple[list[tuple[Node, Json]], list[Json]]:
    """The entities, each with its node, and the relations. A name may come twice."""
    placed = [
        (place, node, entity)
        for key, node in snapshot.claims.items()
        for place, entity in entities_of(node, snapshot.mentions(key))
    ]
    placed.sort(key=lambda entry: (entry[0], entry[1].id))
    names: dict[str, list[str]] = defaultdict(list)
    for _, node, entity in placed:
        names[node.id].append(entity["name"])
    relations: dict[tuple[str, ...], tuple[float, Json]] = {}
    for edge in snapshot.links:
        src, dst = ((snapshot.nodes[end], names[end]) for end in (edge.src, edge.dst))
        place, line = relation_of(edge, src, dst)
        relations.setdefault(tuple(line[name] for name in _FIELDS["relation"]), (place, line))
    in_order = sorted(relations.values(), key=lambda entry: entry[0])
    return [(node, entity) for _, node, entity in placed], [line for _, line in in_order]


def peer(edge: Edge) -> Json:
    """What the memory server wrote for this edge, if it came from there."""
    return peer_of(edge, FORMAT) or {}


def entities_of(node: Node, mentions: list[Edge]) -> Iterator[tuple[float, Json]]:
    """Each with its place in the file. A node that is only the end of a relation has none."""
    declared = sorted((p for p in map(peer, mentions) if "data" in p), key=lambda p: p["line"])
    names = [each["data"]["name"] for each in declared]
    typed = [(each["data"]["name"], each["data"]["entityType"]) for each in declared]
    observed: dict[int, list[str]] = defaultdict(list)  # by the entity's place in `declared`
    for edge in sorted(mentions, key=lambda edge: peer(edge).get("order", 0)):
        if name := peer(edge).get("of"):
            if (exactly := (name, peer(edge).get("entityType"))) in typed:
                observed[typed.index(exactly)].append(edge.excerpt)
            else:
                observed[names.index(name) if name in names else 0].append(edge.excerpt)
    own = [node.body, *(edge.excerpt for edge in mentions if peer_of(edge, FORMAT) is None)]
    own = [*filter(None, own)]
    for place, each in enumerate(declared):
        entity = each["data"] | {"observations": [*dict.fromkeys(observed[place] + own)]}
        # An import joins Niko to niko, whose label is then no new name for it.
        was = each.get("label", one_line(names[place]))
        is_renamed = len(declared) == 1 and node_id("", was) != node_id("", node.label)
        yield each["line"], entity | ({"name": node.label} if is_renamed else {})
        own = []
    if not declared and (own or observed or not mentions):
        entity = {"type": "entity", "name": node.label, "entityType": node.type}
        yield math.inf, entity | {"observations": [*dict.fromkeys(own + observed[0])]}


def relation_of(edge: Edge, *ends: tuple[Node, list[str]]) -> tuple[float, Json]:
    """Each end is a node, with the names of its entities. It may have been renamed since."""
    line = {"type": "relation", "relationType": edge.type.lower(), **peer(edge).get("data", {})}
    for side, (node, names) in zip(("from", "to"), ends, strict=True):
        if side not in line or (names and line[side] not in names):
            line[side] = next(iter(names), node.label)
    return peer(edge).get("line", math.inf), line


def _in_order(line: Json) -> Json:
    return dict.fromkeys(("type", *_FIELDS[line["type"]])) | line
