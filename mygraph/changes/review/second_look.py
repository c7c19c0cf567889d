"""What is in the graph but waits for the owner: lost quotes, imports and agents' writes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mygraph.changes.amendments import AgentProposal, approval_ops, effects, proposals, retired
from mygraph.changes.drift import matters
from mygraph.changes.review.refused import HeldBack, why_refused
from mygraph.core.change import EDGE, NODE, PROPOSAL, Change, Op
from mygraph.core.printing import counted, one_line
from mygraph.core.proof.locate import Locator
from mygraph.core.records import Edge, Node, now
from mygraph.core.vocabulary import (
    ACCEPTED,
    MENTIONED_IN,
    RETIRED,
    RETRACTED,
    STATEMENT_TYPES,
    SUPERSEDED,
    SUPERSEDES,
    UNREVIEWED,
)
from mygraph.core.words import content_words
from mygraph.store.graph import Graph
from mygraph.store.history import continuing
from mygraph.store.store import Plan, Store


@dataclass
class Doubted:
    """A claim; or with no `claim_id`, a proposal, or the names and links that a note has lost."""

    claim_id: str
    source_id: str = ""  # from which `edges` are gone. Without it, the claim is unreviewed.
    edges: dict[str, Edge] = field(default_factory=dict)
    now_reads: str = ""  # the likest sentence that the note has now
    version: int = 0  # of the graph in which an unreviewed claim or a proposal was found
    proposal: AgentProposal | None = None
    keep: bool | None = None  # the owner's verdict


def lost_quotes(graph: Graph, source_ids: Iterable[str] | None) -> list[Doubted]:
    """As of when each note was last read. Statements come first."""
    found = []
    for source_id in [key for key, _ in graph.source_paths()] if source_ids is None else source_ids:
        gone = {k: e for k, e in graph.outdated(source_id).items() if matters(graph, e)}
        ends = (graph.node(edge.src) for edge in gone.values() if edge.type == MENTIONED_IN)
        claims = {node.id for node in ends if node and node.type in STATEMENT_TYPES}
        groups: dict[str, dict[str, Edge]] = defaultdict(dict)
        for key, edge in gone.items():
            groups[next((end for end in (edge.src, edge.dst) if end in claims), "")][key] = edge
        source = graph.node(source_id) if claims else None
        copy = graph.copies.load(source.hash) if source and not source.missing_since else None
        note = Locator(copy) if copy else None
        for claim_id, edges in groups.items():
            was = next(iter(edges.values())).excerpt
            now_reads = note.nearest(was) if note and claim_id else ""
            is_like = len(content_words(was) & content_words(now_reads)) * 2 >= len(
                content_words(was)
            )
            if copy and (at := copy.text.find(was)) >= 0:  # ticked off, or struck out
                now_reads = one_line(copy.text.split("\n")[copy.line_at(at) - 1], 400)
            found.append(Doubted(claim_id, source_id, edges, now_reads if is_like else ""))
    return sorted(found, key=lambda doubted: not doubted.claim_id)


def unreviewed(graph: Graph) -> list[Doubted]:
    """What agents have proposed, then what they and imports have written."""
    version = graph.version
    proposed = [Doubted("", version=version, proposal=proposal) for proposal in proposals(graph)]
    return proposed + [Doubted(node_id, version=version) for node_id in graph.unreviewed()]


def with_its_claim(graph: Graph, item: Doubted) -> dict[str, Edge]:
    """The unreviewed quotes and links that a verdict on an unreviewed claim covers."""
    is_new = (node := graph.node(item.claim_id)) and node.status == UNREVIEWED
    return {
        key: edge
        for key, edge in graph.touching(item.claim_id).items()
        if edge.status == UNREVIEWED and graph.version_of(EDGE, key) <= item.version
        # A link from another unreviewed claim is shown with that one.
        if edge.src == item.claim_id or (is_new and _joins_accepted(graph, edge, [item.claim_id]))
    }


def has_other_evidence(graph: Graph, node_id: str, lost: Collection[str]) -> bool:
    return any(
        edge.key not in lost and edge.status != UNREVIEWED for edge in graph.mentions(node_id)
    )


def commit_verdicts(
    store: Store, items: Sequence[Doubted], part_of: str | None = None
) -> tuple[list[Change], list[HeldBack]]:
    """Each proposal that is accepted is a change of its own, since two may be about one claim.

    One undo takes them all back, with the change that they are `part_of`.
    """
    notes = [item for item in items if item.claim_id and not item.source_id]
    lost = [item for item in items if item.source_id]
    declined = [item.proposal.key for item in items if item.proposal and not item.keep]
    with store.writing():
        reason = f"look again at {counted(len(notes) + len(lost) + len(declined), 'claim')}"
        first = store.commit(
            continuing(reason, part_of),
            lambda graph: [
                *_on_unreviewed(graph, notes),
                *_on_lost_quotes(graph, lost),
                *(Op.delete(PROPOSAL, key) for key in declined),
            ],
        )
        changes, refused = [first] if first else [], []
        for item in items:
            if not (item.proposal and item.keep):
                continue
            plan = partial(_approve, item.proposal, item.version)
            if part := store.read(partial(_refusal_of, item.proposal, plan)):
                part.tell()
                refused.append(part)
                continue
            reason = continuing("accept a proposal", part_of or first_id(changes))
            changes += filter(None, [store.commit(reason, plan)])
    return changes, refused


def first_id(changes: Sequence[Change]) -> str | None:
    return changes[0].id if changes else None


def _refusal_of(proposal: AgentProposal, plan: Plan, graph: Graph) -> HeldBack | None:
    cause = why_refused(graph, plan(graph))
    return HeldBack(proposal.key, effects(graph, proposal.amendment)[0], cause) if cause else None


def _approve(proposal: AgentProposal, version: int, graph: Graph) -> list[Op]:
    """Nothing, if it has gone, or if a note in it was reworded after the owner was shown it."""
    notes = (graph.node(node.id) for node in proposal.amendment.nodes)
    if not graph.record(PROPOSAL, proposal.key) or any(
        note and note.status == UNREVIEWED and graph.version_of(NODE, note.id) > version
        for note in notes
    ):
        return []
    return [Op.delete(PROPOSAL, proposal.key), *approval_ops(graph, proposal.amendment)]


def _on_unreviewed(graph: Graph, items: Sequence[Doubted]) -> Iterator[Op]:
    """Only what was shown: whatever an agent has written since then goes on waiting."""
    shown = [item for item in items if graph.version_of(NODE, item.claim_id) <= item.version]
    nodes = {i.claim_id: node for i in shown if (node := graph.node(i.claim_id))}
    kept = {item.claim_id for item in shown if item.keep}
    superseded = []
    for item in (item for item in shown if item.claim_id in nodes):
        node, edges = nodes[item.claim_id], with_its_claim(graph, item)
        if item.keep:
            if node.status not in RETIRED:
                yield Op.put(_accepted(node))
            for key, edge in edges.items():
                if edge.type == SUPERSEDES or _joins_accepted(graph, edge, kept):
                    yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())
                    if edge.type == SUPERSEDES:
                        superseded.append(edge.dst)
        elif node.status == UNREVIEWED:
            yield Op.put(retired(node, RETRACTED))
        else:  # Only what was added goes.
            yield from (Op.delete(EDGE, key) for key in edges)
    yield from (Op.put(retired(node, SUPERSEDED)) for node in map(graph.node, superseded) if node)


def _on_lost_quotes(graph: Graph, items: Sequence[Doubted]) -> Iterator[Op]:
    """Dropping a claim's last quote retracts the claim, and the quote stays as its history."""
    dropped = {k: e for item in items if not item.keep for k, e in item.edges.items()}
    bare = {edge.src for edge in dropped.values() if edge.type == MENTIONED_IN}
    bare = {node_id for node_id in bare if not has_other_evidence(graph, node_id, dropped)}
    yield from (Op.put(retired(node, RETRACTED)) for node in map(graph.node, sorted(bare)) if node)
    for item in items:
        for key, edge in item.edges.items():
            if graph.edge(key) != edge:
                continue  # Another run has dealt with it meanwhile.
            if item.keep:
                yield Op(EDGE, key, replace(edge, kept=True).to_json())
            elif bare.isdisjoint((edge.src, edge.dst)):
                yield Op.delete(EDGE, key)


def accept_ops(graph: Graph, node_ids: Collection[str], sources: Collection[str]) -> Iterator[Op]:
    """These claims, with their own quotes, and their links to claims that are accepted.

    With `sources`, only the quotes and links from those.
    """
    for node in filter(None, map(graph.node, node_ids)):
        yield Op.put(_accepted(node))
        for key, edge in graph.touching(node.id).items():
            is_meant = edge.status == UNREVIEWED and (not sources or edge.source_id in sources)
            if is_meant and _joins_accepted(graph, edge, node_ids):
                yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())


def _accepted(node: Node) -> Node:
    return replace(node, status=ACCEPTED, ended_at="", confirmed_at=now())


def _joins_accepted(graph: Graph, edge: Edge, accepted_now: Collection[str]) -> bool:
    return all(
        end in accepted_now or ((node := graph.node(end)) and node.status == ACCEPTED)
        for end in (edge.src, edge.dst)
    )
