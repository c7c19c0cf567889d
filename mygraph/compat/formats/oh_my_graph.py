"""oh-my-graph's data folder: a folder for each topic, with a log of nodes and edges in it."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from mygraph.compat.formats.imported import Imported, bring_in, json_lines, peer_source
from mygraph.core.asserted import PEER, Asserter, peer_of
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError
from mygraph.core.ids import digest, is_valid_id, node_id
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Json, Node, parse_time
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import CLAIM_TYPES, LOW, MEDIUM
from mygraph.open_graph import reread
from mygraph.reports.analytics.snapshot import Snapshot, load
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout
from mygraph.store.reader import Reader
from mygraph.store.store import Store

FORMAT, LOG = "oh-my-graph", "graph.jsonl"
SOURCE_ID = peer_source(FORMAT, "").id
ENDS = ("from_node_id", "to_node_id")
_FIELDS = {"node": ("node_id", "type"), "edge": ("edge_id", "type", *ENDS)}
NODE_TYPES = "finding concept blocker question decision artifact entity event message".split()  # noqa: SIM905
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
EDGE_TYPES = {word: word.upper() for word in _SAME} | {
    "supports": "SUPPORTED_BY",  # which runs the other way
    "contradicts": "CHALLENGES",
    "deprecates": "SUPERSEDES",
}
_WORDS = {kind: word for word, kind in EDGE_TYPES.items()} | {"ANSWERS": "resolves"}


def read_folder(store: Store, path: Path, index: Callable[[Graph], object]) -> list[Imported]:
    """`path` is the data folder, one topic's, or a topic's log. `index` is run on each space."""
    logs = [path] if path.is_file() else [*path.glob(LOG), *sorted(path.glob(f"*/{LOG}"))]
    if not logs:
        raise InputError(
            f"{path}: it has no TOPIC/{LOG}. A folder of notes goes to `{command_line('ingest')}`."
        )
    results, folded = [], Counter(log.parent.name.lower() for log in logs)
    root = store.layout.root
    spaces = _spaces_by_topic(root)
    for log in logs:
        topic = log.parent.name
        is_shadowed = topic != topic.lower() and folded[topic.lower()] > 1
        layout = root.space(spaces.get(topic) or root.space_for(topic, is_shadowed=is_shadowed))
        with (
            nullcontext(store)
            if layout == store.layout
            else closing(Store(layout, reread)) as space
        ):
            result = Imported.into(space, FORMAT)
            source = peer_source(FORMAT, f"oh-my-graph: {one_line(topic)}", topic=clean(topic))
            records = _records(log, source, space.read(load), result.errors)
            results.append(bring_in(space, source, records, result))
            space.read(index)
    return results


def _spaces_by_topic(root: Layout) -> dict[str, str]:
    """Where an export's topics came from. A space's name may be one that no topic can have."""
    spaces = {}
    for name in root.space_names():
        with closing(Reader(root.space(name))) as reader:
            spaces[reader.read(partial(topic_of, space=name))] = name
    return spaces


def _is_whole(line: Any) -> bool:
    names = _FIELDS.get(str(line.get("type"))) if isinstance(line, dict) else None
    data = line.get("data") if names else None
    return isinstance(data, dict) and all(isinstance(data.get(name), str) for name in names or ())


def _records(
    log: Path, source: Node, held: Snapshot, errors: list[str]
) -> Iterator[tuple[Node | None, Edge]]:
    """Less those that the graph has already, as it would export them."""
    nodes, edges = _lines(held)
    held_nodes = {_gist(line): key for key, line in nodes.items()}
    held_edges = {_gist(line) for line in edges}
    ids: dict[str, str] = {}
    seen: set[str] = set()
    asserter = Asserter(source, FORMAT)
    for number, line in json_lines(log, errors):
        if not _is_whole(line):
            errors.append(f"{log}: line {number} is not a node or an edge, and is left out.")
            continue
        line = clean(line)
        data = line["data"]
        # As in that program, the first record with an id wins.
        if line["type"] == "node" and data["node_id"] not in ids:
            node, known = node_from(data), held_nodes.get(_gist(line))
            ids[data["node_id"]] = known or node.id
            if not known:
                yield node, mention_from(asserter, node, line)
        elif line["type"] == "edge" and data["edge_id"] not in seen:
            seen.add(data["edge_id"])
            ends = [ids.get(data[end], "") for end in ENDS]
            if _gist(line) in held_edges:
                continue
            if all(ends):
                yield None, edge_from(asserter, ends, line)
            else:
                errors.append(
                    f"{log}: line {number} links a node that is not there, and is left out."
                )


def _gist(line: Json) -> tuple[str, ...]:
    """What makes two lines one record."""
    names = (*_FIELDS[line["type"]], "summary")
    return tuple(clean(str(line["data"].get(name))) for name in names)


def node_from(data: Json) -> Node:
    kind, name = data["type"] if data["type"] in CLAIM_TYPES else "entity", data["node_id"]
    key = node_id(kind, name)
    if is_valid_id(name) and name.partition(":")[0] in CLAIM_TYPES:  # one that we wrote
        key = name
    key = key if key == name or key == f"{kind}:{name}" else f"{key}-{digest(name, length=6)}"
    sure, tags = data.get("confidence"), data.get("tags")
    return Node(
        key,
        kind,
        _label(data),
        str(data.get("description") or ""),
        confidence=LOW if isinstance(sure, int | float) and sure < 0.5 else MEDIUM,
        tags=tuple(map(str, tags)) if isinstance(tags, list) else (),
    )


def mention_from(asserter: Asserter, node: Node, line: Json) -> Edge:
    return asserter.mention(node.id, node.label, line, _stamp(line))


def edge_from(asserter: Asserter, ends: list[str], line: Json) -> Edge:
    """`ends` are our ids of the nodes that it leads from and to."""
    data = line["data"]
    src, dst = reversed(ends) if data["type"] == "supports" else ends
    words = "{from_node_id} {type} {to_node_id} ({edge_id})".format_map(data)
    return asserter.link(
        src, EDGE_TYPES.get(data["type"], "RELATES_TO"), dst, words, line, _stamp(line)
    )


def _stamp(line: Json) -> str:
    time = parse_time(str(line.get("ts")))
    return time.isoformat(timespec="seconds") if time else ""


def _label(data: Json) -> str:
    return one_line(str(data.get("summary") or "")) or one_line(data["node_id"]) or "(untitled)"


def given_topic(graph: Graph) -> str:
    """What an import or an agent called this space. It is empty for one that the owner made."""
    sources = [graph.node(SOURCE_ID), *graph.with_id_prefix("source:agent-", 50)]
    peers = (source.extra.get(PEER) for source in sources if source)
    return next((str(p["topic"]) for p in peers if isinstance(p, dict) and "topic" in p), "")


def topic_of(graph: Graph, space: str) -> str:
    """The space's name as a topic. No two spaces get the same one."""
    topic = given_topic(graph) or space
    allowed = re.sub(r"[^a-zA-Z0-9_-]", "_", topic)[:64]
    return topic if topic == allowed else f"{allowed[:57]}-{digest(space, length=6)}"


def write(snapshot: Snapshot) -> Iterator[str]:
    """Imported records keep their ids, times and numbers. Ours follow them."""
    nodes, edges = _lines(snapshot)
    return _numbered([*nodes.values(), *edges])


def _lines(snapshot: Snapshot) -> tuple[dict[str, Json], list[Json]]:
    """Those of the nodes, by our ids, and those of the edges."""
    nodes = {key: node_line(node, snapshot.mentions(key)) for key, node in snapshot.claims.items()}
    edges = {}
    for line, ends in map(edge_line, snapshot.links):
        line["data"] |= zip(ENDS, (nodes[end]["data"]["node_id"] for end in ends), strict=True)
        edges[line["data"]["edge_id"]] = line
    return nodes, [*edges.values()]


def node_line(node: Node, mentions: Iterable[Edge]) -> Json:
    """A node as a line of the log, as oh-my-graph wrote it where that still holds."""
    theirs: Json = next(filter(None, (peer_of(edge, FORMAT) for edge in mentions)), {})
    kind = node.type if node.type in NODE_TYPES else "concept"
    data = dict(theirs.get("data") or {"node_id": node.id, "type": kind})
    if not theirs or _label(data) != node.label:
        data["summary"] = node.label
    if node.body != (data.get("description") or ""):
        data["description"] = node.body
    return {"type": "node", "ts": node.created_at, **theirs, "data": data}


def edge_line(edge: Edge) -> tuple[Json, list[str]]:
    """Also our ids of the nodes that it leads from and to."""
    theirs, ends = peer_of(edge, FORMAT) or {}, [edge.src, edge.dst]
    data = {"edge_id": digest(edge.name), "type": _WORDS.get(edge.type, "references")}
    data |= theirs.get("data", {})
    line = {"type": "edge", "ts": edge.created_at, **theirs, "data": data}
    return line, ends[::-1] if data["type"] == "supports" else ends


def _numbered(lines: list[Json]) -> Iterator[str]:
    def place(line: Json) -> float:
        return line["seq"] if isinstance(line.get("seq"), int) else math.inf

    last = 0
    for line in sorted(lines, key=place):
        last = max(last + 1, line["seq"] if place(line) < math.inf else 0)
        ordered = {"seq": last, "type": line["type"], "ts": line["ts"]} | line | {"seq": last}
        yield json.dumps(ordered, ensure_ascii=False, separators=(",", ":")) + "\n"
