"""The operations for verdicts on what is in the graph already."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from mygraph.changes.amendments import approval_ops, effects, retired
from mygraph.changes.review.pending import (
    LostQuotes,
    OpenProposal,
    UnreviewedClaim,
    has_other_evidence,
    joins_accepted,
)
from mygraph.changes.review.refused import HeldBack, why_refused
from mygraph.core.change import EDGE, NODE, PROPOSAL, Op
from mygraph.core.records import Node, now
from mygraph.core.vocabulary import (
    ACCEPT,
    ACCEPTED,
    DONE,
    ENDINGS,
    MENTIONED_IN,
    REJECT,
    RETIRED,
    RETRACTED,
    SUPERSEDED,
    SUPERSEDES,
    UNREVIEWED,
)
from mygraph.store.graph import Graph


def refusal_of(shown: OpenProposal, graph: Graph) -> HeldBack | None:
    proposal, cause = shown.proposal, why_refused(graph, proposal_ops(shown, graph))
    return HeldBack(proposal.key, effects(graph, proposal.amendment)[0], cause) if cause else None


def proposal_ops(shown: OpenProposal, graph: Graph) -> list[Op]:
    """Nothing, if it has gone, or if a note in it was reworded after the owner was shown it."""
    proposal = shown.proposal
    notes = (graph.node(node.id) for node in proposal.amendment.nodes)
    if not graph.record(PROPOSAL, proposal.key) or any(
        note and note.status == UNREVIEWED and graph.version_of(NODE, note.id) > shown.version
        for note in notes
    ):
        return []
    return [Op.delete(PROPOSAL, proposal.key), *approval_ops(graph, proposal.amendment)]


def unreviewed_ops(graph: Graph, decided: Sequence[tuple[UnreviewedClaim, str]]) -> Iterator[Op]:
    """Only what was shown: whatever an agent has written since then goes on waiting."""
    shown = [
        (c, action) for c, action in decided if graph.version_of(NODE, c.claim_id) <= c.version
    ]
    kept = {claim.claim_id for claim, action in shown if action == ACCEPT}
    superseded = []
    for claim, action in shown:
        if not (node := graph.node(claim.claim_id)):
            continue
        edges = claim.covered_edges(graph)
        if action == ACCEPT:
            if node.status not in RETIRED:
                yield Op.put(_confirmed(node))
            for key, edge in edges.items():
                if edge.type == SUPERSEDES or joins_accepted(graph, edge, kept):
                    yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())
                    if edge.type == SUPERSEDES:
                        superseded.append(edge.dst)
        elif action == REJECT and node.status == UNREVIEWED:
            yield Op.put(retired(node, RETRACTED))
        elif action == REJECT:  # Only what was added goes.
            yield from (Op.delete(EDGE, key) for key in edges)
    yield from (Op.put(retired(node, SUPERSEDED)) for node in map(graph.node, superseded) if node)


def lost_quote_ops(graph: Graph, decided: Sequence[tuple[LostQuotes, str]]) -> Iterator[Op]:
    """Dropping a claim's last quote retracts the claim, and the quote stays as its history."""
    dropped = {k: e for lost, action in decided if action == REJECT for k, e in lost.edges.items()}
    bare = {edge.src for edge in dropped.values() if edge.type == MENTIONED_IN}
    bare = {node_id for node_id in bare if not has_other_evidence(graph, node_id, dropped)}
    yield from (Op.put(retired(node, RETRACTED)) for node in map(graph.node, sorted(bare)) if node)
    for lost, action in decided:
        if action == DONE and (task := graph.node(lost.claim_id or "")) and task.is_task:
            yield Op.put(replace(task, state=DONE, confirmed_at=now()))
        for key, edge in lost.edges.items():
            if graph.edge(key) != edge:
                continue  # Another run has dealt with it meanwhile.
            if action == ACCEPT:
                yield Op(EDGE, key, replace(edge, kept=True).to_json())
            elif action == REJECT and bare.isdisjoint((edge.src, edge.dst)):
                yield Op.delete(EDGE, key)


def accept_ops(graph: Graph, node_ids: Collection[str], sources: Collection[str]) -> Iterator[Op]:
    """Accept these claims, with their own quotes, and their links to claims that are accepted.

    With `sources`, only the quotes and links from those.
    """
    for node in filter(None, map(graph.node, node_ids)):
        yield Op.put(_confirmed(node))
        for key, edge in graph.touching(node.id).items():
            is_meant = edge.status == UNREVIEWED and (not sources or edge.source_id in sources)
            if is_meant and joins_accepted(graph, edge, node_ids):
                yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())


def _confirmed(node: Node) -> Node:
    state = "" if node.state in ENDINGS else node.state  # The owner's word outranks the record's.
    return replace(node, status=ACCEPTED, ended_at="", confirmed_at=now(), state=state)
