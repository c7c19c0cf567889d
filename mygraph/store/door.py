"""The last check on every change, whoever made it: nothing enters without its evidence."""

from collections.abc import Sequence

from mygraph.errors import StoreError
from mygraph.model.change import EDGE, NODE, Op
from mygraph.model.records import Edge
from mygraph.model.vocabulary import ASSERTED, MENTIONED_IN, SOURCE, VERIFIED
from mygraph.store.graph import Graph


def admit(graph: Graph, ops: Sequence[Op], *, restoring: bool) -> None:
    """Raise unless `ops` may be committed.

    `restoring` is for records that the owner already had (an adopted file, an undo). They may
    lack evidence, but nothing is ever called verified that its source does not bear out.
    """
    edges = [Edge.from_json(op.fields) for op in ops if op.kind == EDGE and not op.deletes]
    verified = [edge for edge in edges if edge.evidence == VERIFIED]
    for edge in sorted(verified, key=lambda edge: edge.proof.hash if edge.proof else ""):
        if not graph.copies.bears_out(edge):
            raise _refuse(edge.name, "its quote is not in the stored copy of its source")
    if restoring:
        return

    nodes = {op.key: op for op in ops if op.kind == NODE}
    for edge in edges:
        if edge.evidence not in (VERIFIED, ASSERTED) or not edge.excerpt.strip():
            raise _refuse(edge.name, "it has no evidence")
        for end in (edge.src, edge.dst, edge.source_id):
            if nodes[end].deletes if end in nodes else graph.record(NODE, end) is None:
                raise _refuse(edge.name, f"{end} is not in the graph")
    mentioned = {edge.src for edge in edges if edge.type == MENTIONED_IN}
    for key, op in nodes.items():
        needs_evidence = not op.deletes and op.fields["type"] != SOURCE
        if needs_evidence and key not in mentioned and graph.record(NODE, key) is None:
            raise _refuse(key, "it has no evidence")


def _refuse(name: str, cause: str) -> StoreError:
    return StoreError(
        f"The store refused {name}: {cause}. The graph is unchanged. "
        "Ingest its note again with --force."
    )
