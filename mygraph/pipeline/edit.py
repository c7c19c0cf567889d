"""The owner's edits in review. They pass the same validation as any proposal."""

from collections.abc import Callable
from dataclasses import replace

from mygraph.errors import InputError
from mygraph.model.candidates import Candidate
from mygraph.model.records import Json, Node
from mygraph.pipeline.candidates import candidate_json, parse_candidates
from mygraph.pipeline.validate import validate
from mygraph.store.copies import Copies

QUOTE_FIELDS = ("excerpt", "line")


def revised(
    old: Candidate, changes: Json, nodes: Callable[[str], Node | None], copies: Copies
) -> Candidate:
    """`old` with `changes`; a changed quote replaces its first. Raises InputError if refused."""
    source, copy = nodes(old.source_id), copies.of(old.edges[0])
    if not source or not copy:
        raise InputError("The stored copy of this note is gone. Ingest it again with --force.")
    wording = {name: value for name, value in changes.items() if name not in QUOTE_FIELDS}
    rows = [
        candidate_json(old, edge) | (wording if number else changes)
        for number, edge in enumerate(old.edges)
    ]
    data: Json = {"source": {"id": source.id}, "nodes": [], "edges": []}
    data["nodes" if old.node else "edges"] = [
        {name: value for name, value in row.items() if value is not None} for row in rows
    ]
    # The edit replaces a known node's wording, so the quote need not bear out the old one.
    known = (lambda _: None) if old.node else nodes
    result = validate(parse_candidates(data, "The edit"), source, copy, known)
    for refusal in result.refused:
        raise InputError(f"The edit is refused: {refusal.reason}. {refusal.advice}")
    if not result.candidates:
        raise InputError("The edit is refused: that id is the note's own.")
    return replace(result.candidates[0], replaces=old.replaces or old.key)


def following(relation: Candidate, old_id: str, new_id: str) -> Candidate:
    """A relation whose end has been given another id."""
    src, dst = (new_id if end == old_id else end for end in relation.ends)
    return replace(relation, edges=tuple(replace(e, src=src, dst=dst) for e in relation.edges))
