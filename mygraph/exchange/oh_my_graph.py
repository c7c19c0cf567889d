"""oh-my-graph's data folder: a folder for each topic, with a log of nodes and edges in it."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from mygraph.analytics.snapshot import Snapshot
from mygraph.errors import InputError, UsageError
from mygraph.exchange.imported import (
    PEER,
    Imported,
    asserted,
    bring_in,
    clean,
    json_lines,
    peer_source,
)
from mygraph.model.ids import digest, is_valid_id, node_id
from mygraph.model.records import Edge, Json, Node, parse_time
from mygraph.model.text import one_line
from mygraph.model.vocabulary import CLAIM_TYPES, LOW, MEDIUM, MENTIONED_IN
from mygraph.pipeline.anchors import reread
from mygraph.store.layout import Layout
from mygraph.store.store import Store

FORMAT, LOG = "oh-my-graph", "graph.jsonl"
SOURCE_ID = peer_source(FORMAT, "").id
_FIELDS = {"node": ("node_id", "type"), "edge": ("edge_id", "type", "from_node_id", "to_node_id")}
_NODE_TYPES = "finding concept blocker question decision artifact entity event message".split()  # noqa: SIM905
_SAME = (
    "resolves",
    "produces",
    "blocks",
    "causes",
    "depends_on",
    "part_of",
    "references",
    "replies_to",
)
_EDGE_TYPES = {word: word.upper() for word in _SAME} | {
    "supports": "SUPPORTED_BY",  # which runs the other way
    "contradicts": "CHALLENGES",
    "deprecates": "SUPERSEDES",
}
_WORDS = {kind: word for word, kind in _EDGE_TYPES.items()} | {"ANSWERS": "resolves"}


def read_folder(store: Store, path: Path) -> list[Imported]:
    """`path` is the data folder, one topic's, or a topic's log."""
    logs = [path] if path.is_file() else [*path.glob(LOG), *sorted(path.glob(f"*/{LOG}"))]
    if not logs:
        raise InputError(f"{path}: it has no TOPIC/{LOG}. A folder of notes goes to `mykg ingest`.")
    results, folded = [], Counter(log.parent.name.lower() for log in logs)
    for log in logs:
        topic = log.parent.name
        is_shadowed = topic != topic.lower() and folded[topic.lower()] > 1
        layout = _space(store.layout.parent or store.layout, topic, is_shadowed)
        with (
            nullcontext(store)
            if layout == store.layout
            else closing(Store(layout, reread)) as space
        ):
            result = Imported.into(space, FORMAT)
            source = peer_source(FORMAT, f"oh-my-graph: {one_line(topic)}", topic=clean(topic))
            results.append(bring_in(space, source, _records(log, source, result.errors), result))
    return results


def _space(root: Layout, topic: str, is_shadowed: bool) -> Layout:
    """A space's name has one letter case, and begins and ends with a letter or digit."""
    with suppress(UsageError):
        if not is_shadowed:
            return root.space(topic)
    words = re.findall("[a-z0-9]+", topic.lower()[:50])
    return root.space("-".join([*words, digest(topic, length=6)]))


def _is_whole(line: Any) -> bool:
    names = _FIELDS.get(str(line.get("type"))) if isinstance(line, dict) else None
    data = line.get("data") if names else None
    return isinstance(data, dict) and all(isinstance(data.get(name), str) for name in names or ())


def _records(log: Path, source: Node, errors: list[str]) -> Iterator[tuple[Node | None, Edge]]:
    ids: dict[str, str] = {}
    seen: set[str] = set()
    for number, line in json_lines(log, errors):
        if not _is_whole(line):
            errors.append(f"{log}: line {number} is no node or edge, and is left out.")
            continue
        line = clean(line)
        data, time = line["data"], parse_time(str(line.get("ts")))
        stamp = time.isoformat(timespec="seconds") if time else ""
        # As in that program, the first record with an id wins.
        if line["type"] == "node" and data["node_id"] not in ids:
            node = _node(data)
            ids[data["node_id"]] = node.id
            yield node, asserted(node.id, MENTIONED_IN, source.id, source, node.label, line, stamp)
        elif line["type"] == "edge" and data["edge_id"] not in seen:
            seen.add(data["edge_id"])
            ends = [ids.get(data[end], "") for end in ("from_node_id", "to_node_id")]
            src, dst = reversed(ends) if data["type"] == "supports" else ends
            words = "{from_node_id} {type} {to_node_id} ({edge_id})".format_map(data)
            kind = _EDGE_TYPES.get(data["type"], "RELATES_TO")
            if all(ends):
                yield None, asserted(src, kind, dst, source, words, line, stamp)
            else:
                errors.append(
                    f"{log}: line {number} links a node that is not there, and is left out."
                )


def _node(data: Json) -> Node:
    kind, name = data["type"] if data["type"] in CLAIM_TYPES else "entity", data["node_id"]
    key = node_id(kind, name)
    if is_valid_id(name) and name.partition(":")[0] in CLAIM_TYPES:  # one that we wrote
        key = name
    key = key if key == name or key == f"{kind}:{name}" else f"{key}-{digest(name, length=6)}"
    sure, tags = data.get("confidence"), data.get("tags")
    return Node(
        *(key, kind, _label(data), str(data.get("description") or "")),
        confidence=LOW if isinstance(sure, int | float) and sure < 0.5 else MEDIUM,
        tags=tuple(map(str, tags)) if isinstance(tags, list) else (),
    )


def _label(data: Json) -> str:
    return one_line(str(data.get("summary") or "")) or one_line(data["node_id"]) or "(untitled)"


def topic_of(snapshot: Snapshot, space: str) -> str:
    source = snapshot.nodes.get(SOURCE_ID)
    topic = source.extra.get(PEER, {}).get("topic") if source else None
    return re.sub(r"[^a-zA-Z0-9_-]", "_", str(topic or space))[:64]


def write(snapshot: Snapshot) -> Iterator[str]:
    """Imported records keep their ids, times and numbers. Ours follow them."""
    names: dict[str, str] = {}
    lines: list[Json] = []
    for node in snapshot.claims.values():
        theirs = next(filter(None, map(_peer, snapshot.mentions(node.id))), {})
        kind = node.type if node.type in _NODE_TYPES else "concept"
        data = dict(theirs.get("data") or {"node_id": node.id, "type": kind})
        if not theirs or _label(data) != node.label:
            data["summary"] = node.label
        if node.body != (data.get("description") or ""):
            data["description"] = node.body
        names[node.id] = data["node_id"]
        lines.append({"type": "node", "ts": node.created_at, **theirs, "data": data})
    links = {_peer(e).get("data", {}).get("edge_id") or digest(e.name): e for e in snapshot.links}
    for name, edge in links.items():
        theirs, ends = _peer(edge), [names[edge.src], names[edge.dst]]
        data = {"edge_id": name, "type": _WORDS.get(edge.type, "references")} | theirs.get(
            "data", {}
        )
        data["from_node_id"], data["to_node_id"] = (
            reversed(ends) if data["type"] == "supports" else ends
        )
        lines.append({"type": "edge", "ts": edge.created_at, **theirs, "data": data})
    yield from _numbered(lines)


def _peer(edge: Edge) -> Json:
    peer = edge.extra.get(PEER) if edge.source_id == SOURCE_ID else None
    return peer if isinstance(peer, dict) else {}


def _numbered(lines: list[Json]) -> Iterator[str]:
    def place(line: Json) -> float:
        return line["seq"] if isinstance(line.get("seq"), int) else math.inf

    last = 0
    for line in sorted(lines, key=place):
        last = max(last + 1, line["seq"] if place(line) < math.inf else 0)
        ordered = {"seq": last, "type": line["type"], "ts": line["ts"]} | line | {"seq": last}
        yield json.dumps(ordered, ensure_ascii=False, separators=(",", ":")) + "\n"
