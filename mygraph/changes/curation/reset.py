"""Empty the graph, or fill it with the demo. Each is one change, which `undo` takes back."""

from collections.abc import Iterator
from importlib import resources

from mygraph.changes.merge import Merge
from mygraph.core.candidates import Candidate, Proposal, ProposedEdge, ProposedNode, Quote
from mygraph.core.change import DELETED, RESET, SEEDED, TOMBSTONE, Change, Op
from mygraph.core.ids import source_id
from mygraph.core.proof.validate import validate
from mygraph.core.records import Json, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import HIGH, SOURCE
from mygraph.sources.notes import parse_note
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival
from mygraph.store.store import Store


def reset(store: Store) -> Change | None:
    """Empty the graph and the inbox."""
    if not store.layout.sidecar.exists() and not store.layout.graph.exists():
        return None
    return _replace(store, RESET, [])


def seed(store: Store) -> Change | None:
    """Replace the graph with the fictional demo."""
    notes = list(demo_notes())

    def build(empty: Graph) -> list[Op]:
        merge = Merge(empty)
        for source, _, candidates in notes:
            merge.arrive(Arrival(source, ""))
            merge.accept(candidates)
        return merge.ops()

    with store.writing():
        store.copies.save(text for _, text, _ in notes)
        return _replace(store, SEEDED, store.read_empty(build))


def _replace(store: Store, reason: str, content: list[Op]) -> Change | None:
    def plan(graph: Graph) -> list[Op]:
        # What was purged stays barred, and other devices must still hear of it.
        names = (name for name in graph.record_names() if name[0] != TOMBSTONE)
        return [*(Op(*name, DELETED) for name in names), *content]

    with store.writing():
        inbox = store.inbox()
        sources, keys = [arrival.source.id for arrival in inbox.arrivals()], inbox.verdicts()
        change = store.commit(reason, plan)
        if sources or keys:
            store.settle(change, sources, keys)
        return change


def demo_notes() -> Iterator[tuple[Node, SourceText, tuple[Candidate, ...]]]:
    """Each note of the demo, with its claims. They pass the same proof rule as anyone's."""
    import yaml

    nodes: dict[str, Node] = {}
    content = resources.files(__package__).joinpath("demo.yaml").read_text("utf-8")
    for note in yaml.safe_load(content):
        document = parse_note(note["path"], note["text"])
        text = document.source
        source = Node(
            source_id(document.path, text.hash),
            SOURCE,
            document.path,
            path=document.path,
            hash=text.hash,
            kind=document.kind,
            date=document.date,
        )
        result = validate(_proposal(note, nodes), source, text, nodes.get)
        if result.refused:
            raise AssertionError(result.refused)
        nodes.update({c.id: c.node for c in result.candidates if c.node})
        yield source, text, result.candidates


def _proposal(note: Json, known: dict[str, Node]) -> Proposal:
    """A row is `id | label | quote | confidence` or `src TYPE dst | quote | confidence`."""
    nodes, edges = [], []
    for row in note["claims"].splitlines():
        name, *rest = (cell.strip() for cell in row.split("|"))
        if " " in name:
            (src, edge_type, dst), (quote, level, *_) = name.split(), (*rest, HIGH)
            edges.append(ProposedEdge(src, dst, edge_type, level, Quote(quote)))
        else:
            label, quote, level, *_ = (*rest, HIGH)
            node = Node(name, name.partition(":")[0], label or known[name].label, confidence=level)
            nodes.append(ProposedNode(node, Quote(quote)))
    return Proposal(tuple(nodes), tuple(edges))
