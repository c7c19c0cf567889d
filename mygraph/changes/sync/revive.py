"""Bring back what one device removed while another, not knowing, gave it new evidence.

Records win one by one, so a removed claim would hide a quote that the removal never saw. Each mend
is an ordinary change that any device may make. Its counter is just above that of the removal, so
it loses to whatever the owner does next, even if another device makes the same mend later.
"""

import secrets
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from mygraph.core.change import DELETED, EDGE, FORGOTTEN, MERGED, NODE, Change, Op, wording
from mygraph.core.records import Edge, Json, now
from mygraph.core.vocabulary import (
    ACCEPTED,
    MENTIONED_IN,
    OWNER,
    REMARK,
    RETIRED,
    SOURCE,
    UNREVIEWED,
)
from mygraph.store import forks, history
from mygraph.store.forks import NodeVersion
from mygraph.store.graph import Graph
from mygraph.store.store import Store

# The reasons of the mends, for the log.
KEPT = "keep what another device gave new evidence"
MOVED = "move new evidence to the claim that it was merged into"
DROPPED = "remove again what has no new evidence"
_REMEMBER = "remember "
_ROUNDS = 5  # A quote may move to a claim, which comes back, and then needs its source.


@dataclass(frozen=True)
class _Mend:
    reason: str
    after: int  # the counter that it must beat
    ops: list[Op]


def revive(store: Store) -> None:
    """It goes by the graph as it stands, so it also mends what an older version left."""
    for _ in range(_ROUNDS):
        if not (changes := store.read(_changes)):
            return
        store.receive(changes)


def _changes(graph: Graph) -> list[tuple[Change, Sequence[Op]]]:
    grouped = defaultdict[tuple[int, str], dict[tuple[str, str], Op]](dict)
    for mend in _mends(graph):
        grouped[mend.after + 1, mend.reason] |= {(op.kind, op.key): op for op in mend.ops}
    return [
        (Change(secrets.token_hex(16), counter, 0, now(), OWNER, reason), [*ops.values()])
        for (counter, reason), ops in sorted(grouped.items())
    ]


def _mends(graph: Graph) -> Iterator[_Mend]:
    hidden = (end for edge in graph.hidden_edges() for end in (edge.src, edge.dst))
    missing = {end for end in hidden if not graph.node(end)}
    for node_id in sorted(missing | forks.ended_in_parallel(graph)):
        if not (every := forks.versions(graph, node_id)):
            continue  # It was purged, or has not arrived.
        if graph.survivor(node_id) != node_id:
            yield from _move(graph, node_id, every)
        else:
            yield from _bring_back(graph, node_id, every)
            yield from _make_current(graph, node_id, every)
    for node_id in forks.left_bare(graph, KEPT):
        every = forks.versions(graph, node_id)
        removal = Op.delete(NODE, node_id)
        ops = [replace(removal, replaces=forks.agreeing(graph, removal))]
        yield _Mend(DROPPED, every[0].counter, ops)


def _bring_back(graph: Graph, node_id: str, every: list[NodeVersion]) -> Iterator[_Mend]:
    """With its new evidence alone. What was removed with it stays removed."""
    heads = forks.heads(every)
    removals = [version for version in heads if not version.fields]
    fields = next((version.fields for version in heads + every if version.fields), None)
    if not removals or not fields:
        return
    repeated = _said_again(graph, node_id, every, removals)
    evidence = [edge for edge in repeated.values() if edge.type == MENTIONED_IN]
    evidence += _new_evidence(graph, node_id, every)
    if not evidence:
        if _was_only_read_again(graph, node_id):
            ops = [Op(NODE, node_id, DELETED, tuple(version.change for version in heads))]
            yield _Mend(DROPPED, every[0].counter, ops)
        return
    is_accepted_claim = fields["type"] != SOURCE and fields["status"] == ACCEPTED
    if is_accepted_claim and all(edge.status == UNREVIEWED for edge in evidence):
        if every[0].fields:
            return  # It is a conflict, for the owner to settle.
        # An agent's word must not undo what the owner decided.
        fields = {k: v for k, v in fields.items() if k != "pinned"} | {"status": UNREVIEWED}
    ops = [Op(NODE, node_id, fields, tuple(version.change for version in removals))]
    counters = [version.counter for version in removals]
    for key, edge in repeated.items():
        ops.append(Op(EDGE, key, edge.to_json()))
        counters.append(forks.counter_of(graph, EDGE, key))
    for source in sorted({edge.dst for edge in repeated.values() if edge.type == MENTIONED_IN}):
        if not graph.node(source) and (was := history.last_version(graph, NODE, source)):
            gone = [v for v in forks.heads(forks.versions(graph, source)) if not v.fields]
            ops.append(Op(NODE, source, was, tuple(version.change for version in gone)))
            counters += [version.counter for version in gone]
    yield _Mend(KEPT, max(counters), ops)


def _was_only_read_again(graph: Graph, node_id: str) -> bool:
    """A forgotten note must not return just because another device has read an edit of it."""
    node = graph.node(node_id)
    if not (node and node.type == SOURCE and graph.record(FORGOTTEN, node_id)):
        return False
    # A claim that stands on it alone is in a conflict, or was restored.
    claims = {claim for claim, _ in graph.neighbours(node_id, via_sources=True)}
    return all(any(edge.dst != node_id for edge in graph.mentions(claim)) for claim in claims)


def _new_evidence(graph: Graph, node_id: str, every: list[NodeVersion]) -> list[Edge]:
    """A quote that only followed its note to a new version is not new."""
    found = []
    for key, edge in graph.touching(node_id).items():
        if edge.type == MENTIONED_IN and not _went_with(graph, key, every):
            other = edge.dst if edge.src == node_id else edge.src
            if graph.node(other) or _can_return(graph, other, key):
                found.append(edge)
    return found


def _can_return(graph: Graph, node_id: str, edge_key: str) -> bool:
    every = forks.versions(graph, node_id)
    return any(version.fields for version in every) and not _went_with(graph, edge_key, every)


def _went_with(graph: Graph, edge_key: str, every: list[NodeVersion]) -> bool:
    """Whether a removal of the node knew of this edge. An undo that is past says nothing."""
    heads = forks.heads(every)
    return any(
        forks.wrote(graph, version, EDGE, edge_key)
        for version in every
        if not version.fields and (version in heads or not version.is_undo)
    )


def _said_again(
    graph: Graph, node_id: str, every: list[NodeVersion], removals: list[NodeVersion]
) -> dict[str, Edge]:
    """The very edges that were removed, where the owner also gave them on another device.

    That is the same remark made again, or the same candidate accepted against an undo.
    """
    if node_id.startswith(f"{SOURCE}:"):
        return {}
    edges = {key: edge for v in removals for key, edge in forks.edges_of(graph, v, node_id).items()}
    is_undo = all(version.is_undo for version in removals)
    found: dict[str, Edge] = {}
    for version in _unseen_by(graph, removals, every):
        if version.reason.startswith(_REMEMBER):
            day = version.time[:10]
            found |= {key: edge for key, edge in edges.items() if _is_remark_of(graph, edge, day)}
        elif is_undo:
            found |= forks.edges_of(graph, version, node_id)
    return {key: edge for key, edge in found.items() if key in edges}


def _is_remark_of(graph: Graph, edge: Edge, day: str) -> bool:
    source: Json = history.last_version(graph, NODE, edge.source_id) or {}
    return (source.get("kind"), source.get("date")) == (REMARK, day)


def _make_current(graph: Graph, node_id: str, every: list[NodeVersion]) -> Iterator[_Mend]:
    """`remember` makes a retired claim current again, on two devices as it does on one."""
    heads = forks.heads(every)
    endings = [v for v in heads if v.fields and v.fields["status"] in RETIRED]
    current = next((v.fields for v in heads if v.fields and v.fields["status"] == ACCEPTED), None)
    if not (endings and current and every[0].fields):
        return
    if any(version.reason.startswith(_REMEMBER) for version in _unseen_by(graph, endings, every)):
        ops = [Op(NODE, node_id, current, tuple(version.change for version in endings))]
        yield _Mend(KEPT, endings[0].counter, ops)


def _unseen_by(
    graph: Graph, endings: list[NodeVersion], every: list[NodeVersion]
) -> list[NodeVersion]:
    """The versions that still stand, and that none of these can have known.

    A write replaces all the versions that it knows with the wording that it finds. One with
    another wording may have been known, and is left to the conflicts.
    """
    seen = [version for ending in endings for version in forks.line_of(ending, every)]
    found = [{wording(v.fields) for v in every if v.change in end.replaces} for end in endings]
    unseen = [
        version
        for head in forks.heads(every)
        if head.fields and all(wording(head.fields) in wordings for wordings in found)
        for version in forks.line_of(head, every)
        if version.fields and version not in seen
    ]
    undone = history.undone(graph) if unseen else set()
    return [version for version in unseen if version.change not in undone]


def _move(graph: Graph, node_id: str, every: list[NodeVersion]) -> Iterator[_Mend]:
    """Quotes and links follow a merged claim, as they would have if the merge had seen them."""
    kept = graph.survivor(node_id)
    if every[0].fields or not history.last_version(graph, NODE, kept):
        return
    for key, edge in graph.touching(node_id).items():
        if not _went_with(graph, key, every):
            src, dst = (kept if end == node_id else end for end in (edge.src, edge.dst))
            moved = replace(edge, src=src, dst=dst)
            ops = [Op(EDGE, key, DELETED)]
            if src != dst and not graph.edge(moved.key):
                ops.append(Op.put(moved))
            names = (MERGED, node_id), (EDGE, key), (EDGE, moved.key)
            yield _Mend(MOVED, max(forks.counter_of(graph, *name) for name in names), ops)


@dataclass(frozen=True)
class Crossing:
    """A claim that one device removed while another gave it new evidence."""

    space: str
    id: str
    label: str
    outcome: str  # kept, moved, or the status of a claim that stays retired


def crossings(graph: Graph, space: str, since: int, sent: Container[str]) -> list[Crossing]:
    """Those that this device has learnt of after its version `since`.

    `sent` has the changes that other devices may have known of.
    """
    outcomes = dict.fromkeys(forks.touched_for(graph, MOVED, since), "moved")
    outcomes |= dict.fromkeys(forks.written_for(graph, KEPT, since), "kept")
    for node_id in forks.retired_and_touched(graph, since):
        if node_id not in outcomes and (status := _quoted_anew(graph, node_id, since, sent)):
            outcomes[node_id] = status
    nodes = filter(None, map(graph.node, sorted(outcomes)))
    return [Crossing(space, node.id, node.label, outcomes[node.id]) for node in nodes]


def _quoted_anew(graph: Graph, node_id: str, since: int, sent: Container[str]) -> str:
    """The claim's status, if it gained a quote that its retirement cannot have known of."""
    every = forks.versions(graph, node_id)
    status, ending = "", every[0]
    for version in forks.line_of(every[0], every):
        if not version.fields or version.fields["status"] not in RETIRED:
            break
        status, ending = status or version.fields["status"], version
    for change, seq, counter in forks.first_quotings(graph, node_id):
        is_news = max(seq, ending.seq) > since and change != ending.change
        is_unsent = seq <= since and change not in sent
        if is_news and (counter >= ending.counter or ending.seq <= since or is_unsent):
            return status
    return ""
