"""Whether a record from outside has the shape that those who read its kind rely on."""

from mygraph.model.change import (
    EDGE,
    FORGOTTEN,
    GRAPH,
    MERGED,
    NODE,
    PROPOSAL,
    SEEN,
    VERDICT,
    Op,
)
from mygraph.model.records import Edge, Json, Node
from mygraph.store.graphfile import fits

# A list holds any number of its one shape, and a dict has at least its keys.
_SHAPES: dict[str, Json] = {
    FORGOTTEN: {
        **dict.fromkeys(("label", "type", "time"), str),
        **{name: [str] for name in ("nodes", "edges", "verdicts")},
        "sources": [dict.fromkeys(("id", "path", "part", "hash"), str)],
    },
    MERGED: {"into": str, "time": str, "edges": dict, "aliases": [str], "tags": [str], "pin": bool},
    PROPOSAL: {
        "agent": str,
        "time": str,
        "nodes": [dict.fromkeys(("id", "type", "label"), str)],
        "edges": [dict.fromkeys(("src", "type", "dst"), str)],
        "edits": dict,
        "removed_nodes": [str],
        "removed_edges": [str],
    },
    VERDICT: {"verdict": str},
    SEEN: {"hash": str},
    GRAPH: {"fields": dict},
}


def is_whole(op: Op) -> bool:
    if op.deletes:
        return True
    if op.kind not in (NODE, EDGE):
        return has_shape(op.fields, _SHAPES.get(op.kind, {}))
    shape = Node if op.kind == NODE else Edge
    known = (shape.__dataclass_fields__.keys() - {"extra"}) & op.fields.keys()
    if not all(fits(name, op.fields[name]) for name in known):
        return False
    try:
        record = shape.from_json(op.fields)
    except TypeError:
        return False
    is_its_key = op.key == record.id if isinstance(record, Node) else op.key.startswith(record.key)
    return is_its_key and record.to_json() == op.fields


def has_shape(value: object, shape: object) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(has_shape(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    return type(value) is shape
