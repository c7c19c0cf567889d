"""One note on its way through an ingest: which of its candidates are new, known or rejected."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from mygraph.changes.anchors import reanchor
from mygraph.changes.ingest import decided
from mygraph.changes.merge import is_known, is_refused
from mygraph.core.candidates import Candidate, Proposal, Refusal
from mygraph.core.proof.validate import validate
from mygraph.core.records import Json, Node
from mygraph.core.source import SourceText
from mygraph.sources.document import Document
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival, Inbox


@dataclass(frozen=True)
class Warned:
    """A doubt about a new candidate, for the report."""

    id: str
    reason: str
    detail: str
    path: str


@dataclass
class IncomingNote:
    """A parsed note, what was proposed from it, and how that fared in validation."""

    arrival: Arrival
    document: Document
    proposal: Proposal = field(default_factory=Proposal)
    new: list[Candidate] = field(default_factory=list)
    known: list[Candidate] = field(default_factory=list)
    rejected_before: int = 0
    refused: tuple[Refusal, ...] = ()

    @property
    def place(self) -> str:
        source = self.arrival.source
        return f"{source.path}: {source.part}" if source.part else source.path

    def without_text(self) -> Self:
        """Once its copy is stored, only the candidates are needed."""
        document = replace(self.document, source=SourceText("", ()), blocks=(), properties={})
        return replace(self, document=document, proposal=Proposal())

    def sift(
        self, graph: Graph, inbox: Inbox, aliased: Mapping[str, Node], waiting: Mapping[str, Node]
    ) -> None:
        """Validate the proposal, and part what is new from what the owner has decided already."""
        source, text = self.arrival.source, self.document.source
        result = validate(
            self.proposal, source, text, lambda key: aliased.get(key) or graph.node(key), waiting
        )
        moved = [edge for _, edge in reanchor(graph, source, text)] if result.candidates else []
        candidates = decided.under_known_ids(graph, result.candidates, moved)
        candidates = decided.as_accepted_before(graph, self.arrival, candidates)
        self.refused, anchored = result.refused, {edge.name for edge in moved if not edge.derived}
        self.new, self.known, self.rejected_before = [], [], 0

        def with_this_note(key: str) -> Node | None:
            return source if key == source.id else graph.node(key)

        gone = decided.rejected_under_other_ids(graph, inbox, self.arrival, text, candidates)
        for candidate in sorted(candidates, key=lambda candidate: candidate.node is None):
            if is_known(graph, self._own_part(candidate), anchored, with_this_note):
                self.known.append(candidate)
            elif is_refused(graph, candidate) or not gone.isdisjoint(candidate.ends):
                self.rejected_before += 1
                if candidate.node and not graph.node(candidate.id):
                    gone.add(candidate.id)
            else:
                self.new.append(candidate)

    def _own_part(self, candidate: Candidate) -> Candidate:
        """An alias that another note gives a topic is no news from this one."""
        if not (node := candidate.node) or not node.aliases:
            return candidate
        said = f"{self.document.name}\n{self.document.source.text}".casefold()
        aliases = tuple(alias for alias in node.aliases if alias.casefold() in said)
        return replace(candidate, node=replace(node, aliases=aliases))

    def warnings(self) -> Iterator[Warned]:
        for candidate in self.new:
            for reason, detail in {d.reason: d.detail for d in candidate.doubts}.items():
                yield Warned(candidate.id, reason, detail, self.document.path)

    def manifest(self) -> Json:
        """For the eval log."""
        passed = self.new + self.known
        demoted = [c for c in passed if c.node and c.doubts]
        nodes, edges = [], []
        for refusal in self.refused:
            if refusal.edge:
                src, edge_type, dst = refusal.edge
                edges.append({"src": src, "dst": dst, "type": edge_type, "reason": refusal.reason})
            else:
                nodes.append({"id": refusal.id, "reason": refusal.reason})
        return {
            "kind": "extract_manifest",
            "source_id": self.arrival.source.id,
            "source_path": self.document.path,
            "n_accepted_nodes": sum(candidate.node is not None for candidate in passed),
            "n_accepted_edges": sum(len(candidate.edges) for candidate in passed),
            "n_demoted_nodes": len(demoted),
            "n_rejected_nodes": len(nodes),
            "n_rejected_edges": len(edges),
            "demotions": [{"id": c.id, "reason": c.doubts[0].reason} for c in demoted],
            "rejections_n": nodes,
            "rejections_e": edges,
        }
