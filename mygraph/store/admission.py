"""The last check on every change, whoever made it: nothing enters without its evidence."""

from collections.abc import Container, Sequence

from mygraph.core.change import EDGE, NODE, PROPOSAL, Op, tombstone
from mygraph.core.errors import InputError, StoreError
from mygraph.core.records import Edge
from mygraph.core.vocabulary import ASSERTED, HIGH, MENTIONED_IN, SOURCE, UNREVIEWED, VERIFIED
from mygraph.store.copies import Copies
from mygraph.store.disk import UNCHANGED
from mygraph.store.graph import Graph
from mygraph.store.shapes import is_whole


def admit(graph: Graph, ops: Sequence[Op], *, restoring: bool) -> None:
    """Raise unless `ops` may be committed.

    `restoring` is for records that the owner already had (an adopted file, an undo). They may
    lack evidence, but nothing is ever called verified that its source does not bear out.
    """
    for op in ops:
        if not is_whole(op):  # The journal would not read it back.
            raise _refuse(op.key, "it is not a whole record")
    for op in graph.copies.unfounded(ops):
        name = Edge.from_json(op.fields).name
        raise _refuse(name, "its quote is not in the stored copy of its source")
    for op in ops:
        if op.kind == NODE and op.fields.get("hash") and graph.is_purged(op.fields["hash"]):
            raise StoreError("That text was purged, so it cannot come back. Nothing was changed.")
    if not restoring:
        _require_evidence(graph, ops)


def _require_evidence(graph: Graph, ops: Sequence[Op]) -> None:
    written = {op.key for op in ops if op.kind == NODE and not op.deletes}
    edges = [Edge.from_json(op.fields) for op in ops if op.kind == EDGE and not op.deletes]
    gone = {op.key for op in ops if op.deletes}
    named = {end for edge in edges for end in (edge.src, edge.dst, edge.source_id)}
    held = graph.held(NODE, named | written)
    present = (held | written) - gone
    sources = {op.key for op in ops if op.kind == NODE and op.fields.get("type") == SOURCE}

    def is_claim(node_id: str) -> bool:
        if node_id in gone or node_id in written:
            return node_id not in gone and node_id not in sources
        return bool((node := graph.node(node_id)) and node.type != SOURCE)

    def exists(node_id: str) -> bool:
        return node_id in present or (node_id not in gone and bool(graph.node(node_id)))

    # An adopted quote stays unverified, but its edge may be moved or renewed.
    replaced = graph.edges(op.key for op in ops if op.kind == EDGE).values()
    carried = {(edge.source_id, edge.excerpt, edge.evidence) for edge in replaced}
    for edge in edges:
        is_carried = (edge.source_id, edge.excerpt, edge.evidence) in carried
        if not is_carried and not _has_evidence(graph, edge):
            raise _refuse(edge.name, "it has no evidence")
        if edge.derived and edge.confidence == HIGH:
            raise _refuse(edge.name, "a derived edge cannot have high confidence")
        for end in (edge.src, edge.dst, *([] if is_carried else [edge.source_id])):
            if not exists(end):
                raise _refuse(edge.name, f"{end} is not in the graph")

    at_risk = {edge.src for edge in replaced if edge.type == MENTIONED_IN}
    at_risk |= written - held
    for node_id in at_risk - {edge.src for edge in edges if edge.type == MENTIONED_IN}:
        # A quote that is hidden, since another device removed its claim, shows again with it.
        if is_claim(node_id) and not any(
            edge.type == MENTIONED_IN
            and edge.src == node_id
            and key not in gone
            and exists(edge.dst)
            for key, edge in graph.touching(node_id).items()
        ):
            raise _refuse(node_id, "it would have no evidence")


def admit_agent(graph: Graph, ops: Sequence[Op]) -> None:
    """An agent accepts nothing, and alters nothing that the owner has decided.

    It may have a note read again, which moves that note's quotes to its new version.
    """
    reread = {op.key for op in ops if op.kind == NODE and op.fields.get("hash")}
    for op in ops:
        for fields in filter(
            None, (graph.record(op.kind, op.key), {} if op.deletes else op.fields)
        ):
            if not (
                (op.kind == PROPOSAL and not op.deletes)
                or fields.get("status") == UNREVIEWED
                or (op.kind == NODE and fields["type"] == SOURCE and not op.deletes)
                or (op.kind == EDGE and fields["source_id"] in reread)
            ):
                raise StoreError(f"Only the owner can change {op.key}. {UNCHANGED}")


def admit_arrival(copies: Copies, ops: Sequence[Op], tombstones: Container[str]) -> None:
    """For another device's change. It was made against another graph, so it must stand alone.

    A quote from a purged text cannot be checked. The sync that brings it erases it.
    """
    for op in ops:
        if not is_whole(op):
            raise InputError(f"the {op.kind} {op.key!r} is not a whole record")
    for edge in (Edge.from_json(op.fields) for op in copies.unfounded(ops)):
        if not (edge.proof and tombstone(edge.proof.hash) in tombstones):
            raise InputError(f"the quote of {edge.name} is not in its source")


def _has_evidence(graph: Graph, edge: Edge) -> bool:
    if not edge.excerpt.strip():
        return False
    if edge.evidence in (VERIFIED, ASSERTED):
        return True
    # A link derived from adopted claims may cite their quotes, which stay unverified.
    return edge.derived and bool(graph.quoting(edge.source_id, edge.excerpt, (edge.src, edge.dst)))


def _refuse(name: str, cause: str) -> StoreError:
    return StoreError(
        f"The store refused {name}: {cause}. {UNCHANGED} Ingest its note again with --force."
    )
