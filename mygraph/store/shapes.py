"""Whether a record has the shape that those who read its kind rely on."""

from typing import Any

from mygraph.core.change import (
    EDGE,
    FORGOTTEN,
    GRAPH,
    MERGED,
    NODE,
    PROPOSAL,
    SEEN,
    THREAD,
    VERDICT,
    Op,
)
from mygraph.core.records import SHARED_NAMES, Edge, Json, Node

# The fields that may have only one shape.
KNOWN = {
    shape: shape.__dataclass_fields__.keys() - {"extra", *SHARED_NAMES} for shape in (Node, Edge)
}
# The fields that every record in a journal has.
_WRITTEN = {Node: Node("", "", "").to_json().keys(), Edge: Edge("", "", "").to_json().keys()}
_TYPES = {
    **{name: [str] for name in ("aliases", "tags", "warnings")},
    **dict.fromkeys(("derived", "kept", "pinned", "overrides_ignore"), bool),
    "proof": {"hash": str, "start": int, "end": int, "line": int},
}
_IN_SOME_PROOFS = {"speaker": str, "time": str, "page": int}
_TOO_LARGE = 2**53  # for JSON to carry exactly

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
    THREAD: {"into": str},
    GRAPH: {"fields": dict},
}


def is_readable(op: Op) -> bool:
    """Enough for the journal's own lines. It costs little beside replaying them."""
    fields = op.fields
    if op.deletes:
        return True
    if op.kind not in (NODE, EDGE):
        return has_shape(fields, _SHAPES.get(op.kind, {}))
    shape = Node if op.kind == NODE else Edge
    return (
        fields.keys() >= _WRITTEN[shape]
        and all(fits(name, fields[name]) for name in KNOWN[shape] & fields.keys())
        and (op.key == fields["id"] if shape is Node else op.key.startswith(f"{fields['src']}\t"))
    )


def is_whole(op: Op) -> bool:
    """Also just as mykg would write it, under its own key."""
    if not is_readable(op):
        return False
    if op.deletes or op.kind not in (NODE, EDGE):
        return True
    ours = Op.put((Node if op.kind == NODE else Edge).from_json(op.fields))
    return op.key.startswith(ours.key) and ours.fields == op.fields


def fits(name: str, value: Any) -> bool:
    """Whether a node or an edge may have this value in a field that we know."""
    if name not in _TYPES:
        return isinstance(value, str)
    return has_shape(value, _TYPES[name]) and (
        name != "proof"
        or all(has_shape(value[k], s) for k, s in _IN_SOME_PROOFS.items() if value.get(k))
    )


def has_shape(value: object, shape: object) -> bool:
    """Whether JSON fits a shape: a type, a list of one shape, or a dict of required keys."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(has_shape(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    return type(value) is shape and not (isinstance(value, int) and abs(value) >= _TOO_LARGE)
