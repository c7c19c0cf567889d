"""The JSONL file of the official MCP memory server.

An entity is a node. That it exists, and each observation on it, is one mention of that node.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mygraph.analytics.snapshot import Snapshot
from mygraph.exchange.imported import (
    PEER,
    Imported,
    asserted,
    bring_in,
    clean,
    json_lines,
    peer_source,
)
from mygraph.extractors.rules.lexicon import RELATIONS
from mygraph.model.ids import node_id
from mygraph.model.records import Edge, Json, Node
from mygraph.model.text import one_line
from mygraph.model.vocabulary import CLAIM_TYPES, MEDIUM, MENTIONED_IN, RELATION_TYPES
from mygraph.store.store import Store

FORMAT = "memory-server"
_SOURCE = peer_source(FORMAT, "the memory server")
_FIELDS = {"entity": ("name", "entityType"), "relation": ("from", "to", "relationType")}


def read(store: Store, path: Path) -> Imported:
    result = Imported.into(store, FORMAT)
    return bring_in(store, _SOURCE, _records(path, result.errors), result)


def _lines(path: Path, errors: list[str] | None, wanted: str) -> Iterator[tuple[int, Json]]:
    for number, line in json_lines(path, errors):
        if not _is_whole(line) and errors is not None:
            errors.append(f"{path}: line {number} is no entity or relation, and is left out.")
        elif _is_whole(line) and line["type"] == wanted:
            line = clean(line)
            if all(line[name].strip() for name in _FIELDS[wanted] if not name.endswith("Type")):
                yield number, line


def _is_whole(line: Any) -> bool:
    names = _FIELDS.get(str(line.get("type"))) if isinstance(line, dict) else None
    said = line.get("observations", []) if names else None
    return isinstance(said, list) and all(
        isinstance(v, str) for v in (*said, *map(line.get, names or ()))
    )


def _entity(name: str, word: str) -> Node:
    kind = word.lower() if word.lower() in CLAIM_TYPES else "entity"
    return Node(node_id(kind, name), kind, one_line(name), confidence=MEDIUM)


def _records(path: Path, errors: list[str]) -> Iterator[tuple[Node | None, Edge]]:
    """Two passes, since a relation may come before its entities."""
    ids: dict[str, str] = {}
    for number, line in _lines(path, errors, "entity"):
        name, observations = line["name"], line.pop("observations", [])
        node = _entity(name, line["entityType"])
        ids.setdefault(name, node.id)
        peer = {"line": number, "data": line}
        yield node, _mention(node, f"{name} ({line['entityType']})", peer)
        for order, words in enumerate(filter(str.strip, observations)):
            yield node, _mention(node, words, {"of": name, "order": order})
    for number, line in _lines(path, None, "relation"):
        words = f"{line['from']} {line['relationType']} {line['to']}"
        # The server does not check that a relation's ends exist.
        for name in (name for name in (line["from"], line["to"]) if name not in ids):
            node = _entity(name, "")
            ids[name] = node.id
            yield node, _mention(node, words, {})
        word = line["relationType"].strip().replace(" ", "_").replace("-", "_")
        kind = word.upper() if word.upper() in RELATION_TYPES else RELATIONS.get(word, "RELATES_TO")
        ends = ids[line["from"]], kind, ids[line["to"]]
        yield None, asserted(*ends, _SOURCE, words, {"line": number, "data": line})


def _mention(node: Node, words: str, peer: Json) -> Edge:
    return asserted(node.id, MENTIONED_IN, _SOURCE.id, _SOURCE, words, peer)


def write(snapshot: Snapshot) -> Iterator[str]:
    """What was imported, as it was written; then our own claims, with their quotes."""
    names: dict[str, str] = {}
    entities: dict[str, tuple[float, Json]] = {}
    for node in snapshot.claims.values():
        for place, entity in _entities(node, snapshot.mentions(node.id)):
            if entity["name"] in entities:  # Two of our claims can share a label.
                entity["name"] = f"{entity['name']} ({node.id})"
            entities[entity["name"]] = place, entity
            names.setdefault(node.id, entity["name"])
    relations: dict[tuple[str, ...], tuple[float, Json]] = {}
    for edge in snapshot.links:
        peer = _peer(edge)
        src, dst = (names.get(end, snapshot.nodes[end].label) for end in (edge.src, edge.dst))
        line = {"type": "relation", "from": src, "to": dst, "relationType": edge.type.lower()}
        line |= peer.get("data", {})
        # An end may have been renamed or merged since.
        line |= {k: name for k, name in (("from", src), ("to", dst)) if line[k] not in entities}
        key = tuple(line[name] for name in _FIELDS["relation"])
        relations.setdefault(key, (peer.get("line", math.inf), line))
    for found in (entities, relations):
        for _, line in sorted(found.values(), key=lambda entry: entry[0]):
            yield json.dumps(_in_order(line), ensure_ascii=False, separators=(",", ":")) + "\n"


def _peer(edge: Edge) -> Json:
    peer = edge.extra.get(PEER) if edge.source_id == _SOURCE.id else None
    return peer if isinstance(peer, dict) else {}


def _entities(node: Node, mentions: list[Edge]) -> Iterator[tuple[float, Json]]:
    observed: dict[str, list[str]] = defaultdict(list)
    for edge in sorted(mentions, key=lambda edge: _peer(edge).get("order", 0)):
        observed[_peer(edge).get("of", "")] += [edge.excerpt] * ("of" in _peer(edge))
    own = [node.body, *(e.excerpt for e in mentions if e.source_id != _SOURCE.id)]
    own = [*dict.fromkeys(filter(None, own))]
    declared = [_peer(edge) for edge in mentions if "data" in _peer(edge)]
    for peer in sorted(declared, key=lambda peer: peer["line"]):
        entity = peer["data"] | {"observations": observed[peer["data"]["name"]] + own}
        is_renamed = len(declared) == 1 and one_line(entity["name"]) != node.label
        yield peer["line"], entity | ({"name": node.label} if is_renamed else {})
        own = []
    if not declared and (own or not mentions):
        yield (
            math.inf,
            {"type": "entity", "name": node.label, "entityType": node.type, "observations": own},
        )


def _in_order(line: Json) -> Json:
    return dict.fromkeys(("type", *_FIELDS[line["type"]])) | line
