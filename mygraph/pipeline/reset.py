"""Empty the graph, or fill it with the demo. Each is one change, which `undo` takes back."""

from collections.abc import Iterator
from importlib import resources

from mygraph.model.candidates import Candidate, Proposal, ProposedEdge, ProposedNode, Quote
from mygraph.model.change import DELETED, Change, Op
from mygraph.model.ids import source_id
from mygraph.model.records import Json, Node
from mygraph.model.source import SourceText
from mygraph.model.vocabulary import HIGH, SOURCE
from mygraph.pipeline.merge import Merge
from mygraph.pipeline.validate import validate
from mygraph.readers.notes import parse_note
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival
from mygraph.store.store import Store


def reset(store: Store) -> Change | None:
    if not store.journal.size() and not store.layout.graph.exists():
        return None
    return _replace(store, "reset", [])


def seed(store: Store) -> Change | None:
    """The demo's claims pass the same proof rule and the same door as anyone's."""
    merge, copies = Merge(None), []
    for source, text, candidates in _demo():
        copies.append(text)
        merge.arrive(Arrival(source, ""))
        merge.accept(candidates)
    with store.writing():
        store.copies.save(copies)
        return _replace(store, "seed the demo graph", merge.ops())


def _replace(store: Store, reason: str, content: list[Op]) -> Change | None:
    def plan(graph: Graph) -> list[Op]:
        return [*(Op(kind, key, DELETED) for kind, key in graph.record_names()), *content]

    inbox = store.inbox()
    arrivals, keys = inbox.arrivals(), [item.candidate.key for item in inbox.waiting()]
    change = store.commit(reason, plan)
    if arrivals or keys:
        inbox.settle(change.id if change else "", arrivals, keys)
    return change


def _demo() -> Iterator[tuple[Node, SourceText, tuple[Candidate, ...]]]:
    import yaml

    nodes: dict[str, Node] = {}
    content = resources.files(__package__).joinpath("demo.yaml").read_text("utf-8")
    for note in yaml.safe_load(content):
        document = parse_note(note["path"], note["text"])
        text = document.source
        source = Node(
            *(source_id(document.path, text.hash), SOURCE, document.path),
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
