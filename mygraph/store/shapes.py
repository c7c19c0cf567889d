"""Whether a record has the shape that those who read its kind rely on."""

from itertools import repeat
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
from mygraph.core.records import (
    OPTIONAL_IN_EDGE,
    OPTIONAL_IN_NODE,
    OPTIONAL_IN_PROOF,
    SHARED_NAMES,
    Edge,
    Json,
    Node,
    edge_key,
)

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
_TEXTS = {shape: names - _TYPES.keys() for shape, names in KNOWN.items()}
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
        and not misfit(fields, shape)
        and (op.key == fields["id"] if shape is Node else op.key.startswith(f"{fields['src']}\t"))
    )


def is_whole(op: Op) -> bool:
    """Also just as mykg would write it, under its own key."""
    if not is_readable(op):
        return False
    if op.deletes or op.kind not in (NODE, EDGE):
        return True
    fields = op.fields
    if op.kind == NODE:
        return _has_none_empty(fields, OPTIONAL_IN_NODE & KNOWN[Node])
    return (
        _has_none_empty(fields, OPTIONAL_IN_EDGE)
        and _has_none_empty(fields.get("proof", {}), OPTIONAL_IN_PROOF)
        and op.key.startswith(edge_key(fields))
    )


def _has_none_empty(fields: Json, optional: frozenset[str]) -> bool:
    return all(map(fields.get, optional.intersection(fields)))


def misfit(fields: Json, shape: type[Node] | type[Edge]) -> str:
    """The name of a field that we know, and that has a value which it may not have. Else empty."""
    texts = _TEXTS[shape]
    for name, value in fields.items():
        if name in texts:
            if not isinstance(value, str):
                return name
        elif name in KNOWN[shape] and not _fits(name, value):
            return name
    return ""


def _fits(name: str, value: Any) -> bool:
    if not has_shape(value, _TYPES[name]):
        return False
    given = _IN_SOME_PROOFS.keys() & value if name == "proof" else ()
    return not given or all(has_shape(value[k], _IN_SOME_PROOFS[k]) for k in given if value[k])


def has_shape(value: Any, shape: object) -> bool:
    """Whether JSON fits a shape: a type, a list of one shape, or a dict of required keys."""
    if type(value) is shape:
        return shape is not int or abs(value) < _TOO_LARGE
    if isinstance(shape, dict) and isinstance(value, dict):
        return all(map(has_shape, map(value.get, shape), shape.values()))
    if isinstance(shape, list) and isinstance(value, list):
        return all(map(has_shape, value, repeat(shape[0])))
    return False
