"""The owner's edits in review. They pass the same validation as any proposal."""

import json
from collections.abc import Sequence
from dataclasses import replace

from mygraph.changes.derived import proposal_json, validate_derived
from mygraph.core.candidates import Candidate
from mygraph.core.decoding import parse_json
from mygraph.core.errors import InputError, UsageError
from mygraph.core.ids import name_key, node_id
from mygraph.core.proof.validate import Validated, validate
from mygraph.core.records import Json, Node, is_day
from mygraph.core.vocabulary import NAME_TYPES, OPEN, TASK
from mygraph.extract.candidates_file import candidate_json, parse_candidates
from mygraph.search.drift.standing import Nodes
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow

_QUOTE_FIELDS = ("excerpt", "line", "reason")


def editable(candidate: Candidate) -> Json:
    """The fields that the owner may change, as a candidates file spells them."""
    if candidate.is_derived:
        return proposal_json(candidate)
    return candidate_json(candidate, candidate.edges[0])


def changed_fields(before: str, after: str) -> Json:
    """What an edit of a candidate's JSON has changed. A field that it removed is None."""
    old, new = json.loads(before), parse_json(after, "The edit")
    if not isinstance(new, dict):
        raise InputError("The edit is not a JSON object. Keep the braces.")
    return {key: new.get(key) for key in old | new if new.get(key) != old.get(key)}


def form_fields(candidate: Candidate) -> Json:
    """What a form offers to change. Unlike `editable`, it tells an open task from a goal."""
    if not (node := candidate.node):
        return {"type": candidate.type}
    fields = {"type": node.type, "label": node.label, "body": node.body}
    state = node.state or (OPEN if node.is_task else "")
    return fields | {"owners": [*node.owners], "due": node.due, "state": state}


def from_form(candidate: Candidate, changes: Json) -> Json:
    """The edit for these changes to `form_fields`. An id names its type, and a tag marks a task."""
    if unknown := changes.keys() - form_fields(candidate).keys():
        raise UsageError(f"{min(unknown)!r} cannot be edited here.")
    if not (node := candidate.node):
        return changes
    new = form_fields(candidate) | changes
    if new["due"] and not is_day(str(new["due"])):
        raise UsageError("Write the due date as 2024-06-30.")
    if new["type"] != node.type:
        changes = changes | {"id": node_id(str(new["type"]), str(new["label"]))}
    if node.is_task and (new["type"] != node.type or not new["state"]):
        changes = changes | {"tags": [tag for tag in node.tags if tag != TASK]}
    return changes


def merging_into(node: Node, candidate: Candidate) -> Json:
    """The edit that makes a candidate more evidence for `node`."""
    changes: Json = {"id": node.id, "type": node.type, "label": node.label, "body": ""}
    was = candidate.node
    if was and was.type in NAME_TYPES and name_key(was.label) != name_key(node.label):
        changes["aliases"] = [was.label, *was.aliases]
    return changes


def revised_rows(
    graph: Graph, group: Sequence[InboxRow], changes: Json, rows: Sequence[InboxRow], nodes: Nodes
) -> dict[InboxRow, Candidate]:
    """What an edit makes of a group, and of the links among `rows` that must follow a new id.

    The first of the group takes all the changes, and the others only the wording.
    """
    revised = {
        row: _revised(graph, row.candidate, _wording(changes) if number else changes, nodes)
        for number, row in enumerate(group)
    }
    old, new = group[0].candidate, revised[group[0]]
    if old.node and new.id != old.id:
        sources = {row.candidate.source_id for row in group}
        # Other notes' links follow too, unless the old id stays for them to end on.
        stays = graph.node(old.id) or any(r.outline.id == old.id and r not in revised for r in rows)
        for row in rows:
            it = row.outline
            if not it.is_node and old.id in it.ends and (it.source_id in sources or not stays):
                revised[row] = _following(row.candidate, old.id, new.id)
    return revised


def _wording(changes: Json) -> Json:
    return {name: value for name, value in changes.items() if name not in _QUOTE_FIELDS}


def _revised(graph: Graph, old: Candidate, changes: Json, nodes: Nodes) -> Candidate:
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
    rows = [
        candidate_json(old, edge) | (_wording(changes) | {"reason": None} if number else changes)
        for number, edge in enumerate(old.quotes)
    ]
    data: Json = {"source": {"id": source.id}, "nodes": [], "edges": []}
    data["nodes" if old.node else "edges"] = [*map(_given, rows)]
    # The edit replaces a known node's wording, so the quote need not bear out the old one.
    known = (lambda _: None) if old.node else nodes
    return validate(parse_candidates(data, "The edit"), source, copy, known)


def _following(relation: Candidate, old_id: str, new_id: str) -> Candidate:
    """A relation whose end has been given another id."""
    src, dst = (new_id if end == old_id else end for end in relation.ends)
    return replace(relation, edges=tuple(replace(e, src=src, dst=dst) for e in relation.edges))
