"""The owner's edits in review. They pass the same validation as any proposal."""

from collections.abc import Callable
from dataclasses import replace

from mygraph.changes.derived import proposal_json, validate_derived
from mygraph.core.candidates import Candidate
from mygraph.core.errors import InputError
from mygraph.core.proof.validate import Validated, validate
from mygraph.core.records import Json, Node
from mygraph.extract.candidates_file import candidate_json, parse_candidates
from mygraph.store.graph import Graph

QUOTE_FIELDS = ("excerpt", "line")


Nodes = Callable[[str], Node | None]


def editable(candidate: Candidate) -> Json:
    if candidate.is_derived:
        return proposal_json(candidate)
    return candidate_json(candidate, candidate.edges[0])


def revised(graph: Graph, old: Candidate, changes: Json, nodes: Nodes) -> Candidate:
    """`old` with `changes`; a changed quote replaces its first. Raises InputError if refused."""
    if old.is_derived:
        result = validate_derived(graph, {"proposals": [_given(editable(old) | changes)]})
    else:
        result = _validate(graph, old, changes, nodes)
    for refusal in result.refused:
        raise InputError(f"The edit is refused: {refusal.reason}. {refusal.advice}")
    if not result.candidates:
        raise InputError("The edit is refused: that id is the note's own.")
    return replace(result.candidates[0], replaces=old.replaces or old.key)


def _given(row: Json) -> Json:
    return {name: value for name, value in row.items() if value is not None}


def _validate(graph: Graph, old: Candidate, changes: Json, nodes: Nodes) -> Validated:
    source, copy = nodes(old.source_id), graph.copies.of(old.edges[0])
    if not source or not copy:
        raise InputError("The stored copy of this note is gone. Ingest it again with --force.")
    wording = {name: value for name, value in changes.items() if name not in QUOTE_FIELDS}
    rows = [
        candidate_json(old, edge) | (wording if number else changes)
        for number, edge in enumerate(old.edges)
    ]
    data: Json = {"source": {"id": source.id}, "nodes": [], "edges": []}
    data["nodes" if old.node else "edges"] = [*map(_given, rows)]
    # The edit replaces a known node's wording, so the quote need not bear out the old one.
    known = (lambda _: None) if old.node else nodes
    return validate(parse_candidates(data, "The edit"), source, copy, known)


def following(relation: Candidate, old_id: str, new_id: str) -> Candidate:
    """A relation whose end has been given another id."""
    src, dst = (new_id if end == old_id else end for end in relation.ends)
    return replace(relation, edges=tuple(replace(e, src=src, dst=dst) for e in relation.edges))
