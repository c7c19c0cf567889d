"""What is in the graph but waits for the owner: quotes that left their notes, and imports."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from mygraph.model.change import EDGE, Op
from mygraph.model.records import Edge, Node, now, today
from mygraph.model.text import one_line
from mygraph.model.vocabulary import ACCEPTED, MENTIONED_IN, RETRACTED, STATEMENT_TYPES, UNREVIEWED
from mygraph.model.words import content_words
from mygraph.pipeline.drift import matters
from mygraph.proof.locate import Locator
from mygraph.store.graph import Graph


@dataclass
class Doubted:
    """A claim; or with no `claim_id`, the names and links that one note has lost."""

    claim_id: str
    source_id: str = ""  # from which `edges` are gone. Without it, the claim is unreviewed.
    edges: dict[str, Edge] = field(default_factory=dict)
    now_reads: str = ""  # the likest sentence that the note has now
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
            found.append(Doubted(claim_id, source_id, edges, now_reads * is_like))
    return sorted(found, key=lambda doubted: not doubted.claim_id)


def unreviewed(graph: Graph) -> list[Doubted]:
    return [Doubted(node_id) for node_id in graph.unreviewed()]


def has_other_evidence(graph: Graph, node_id: str, lost: Collection[str]) -> bool:
    return any(
        edge.key not in lost and edge.status != UNREVIEWED for edge in graph.mentions(node_id)
    )


def retracted(node: Node, day: str = "") -> Node:
    return replace(node, status=RETRACTED, ended_at=day or today(), pinned=False)


def verdict_ops(graph: Graph, items: Sequence[Doubted]) -> Iterator[Op]:
    """Dropping a claim's last quote retracts the claim, and the quote stays as its history."""
    yield from accept_ops(graph, {i.claim_id for i in items if i.keep and not i.source_id})
    dropped = {k: e for item in items if item.keep is False for k, e in item.edges.items()}
    bare = {edge.src for edge in dropped.values() if edge.type == MENTIONED_IN}
    bare = {node_id for node_id in bare if not has_other_evidence(graph, node_id, dropped)}
    for node in (graph.node(i.claim_id) for i in items if i.keep is False and not i.source_id):
        if node and node.status == UNREVIEWED:
            bare.add(node.id)
        elif node:  # Only what the import added goes.
            added = graph.touching(node.id).items()
            yield from (
                Op.delete(EDGE, k) for k, e in added if e.src == node.id and e.status == UNREVIEWED
            )
    yield from (Op.put(retracted(node)) for node in map(graph.node, sorted(bare)) if node)
    for item in items:
        for key, edge in item.edges.items():
            if graph.edge(key) != edge or item.keep is None:
                continue  # Another run has dealt with it meanwhile.
            if item.keep:
                yield Op(EDGE, key, replace(edge, kept=True).to_json())
            elif bare.isdisjoint((edge.src, edge.dst)):
                yield Op.delete(EDGE, key)


def accept_ops(graph: Graph, node_ids: Collection[str]) -> Iterator[Op]:
    """These claims, with their own quotes, and their links to claims that are accepted."""

    def is_in(node_id: str) -> bool:
        return node_id in node_ids or bool((n := graph.node(node_id)) and n.status == ACCEPTED)

    for node in filter(None, map(graph.node, node_ids)):
        yield Op.put(replace(node, status=ACCEPTED, ended_at="", confirmed_at=now()))
        for key, edge in graph.touching(node.id).items():
            if edge.status == UNREVIEWED and is_in(edge.src) and is_in(edge.dst):
                yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())
