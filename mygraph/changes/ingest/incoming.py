"""One note on its way through an ingest: which of its candidates are new, known or rejected.

A verdict holds for its words, though a renamed heading or note gives them another id.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from mygraph.changes.anchors import reanchor
from mygraph.changes.merge import fingerprint, is_known, is_refused, quote_fields
from mygraph.core.candidates import Candidate, Proposal, Refusal
from mygraph.core.proof.validate import validate
from mygraph.core.records import Edge, Json, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import MENTIONED_IN, STATEMENT_TYPES
from mygraph.extract.backends import RULES
from mygraph.sources.document import Document
from mygraph.sources.notes import parse_note
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival
from mygraph.store.shapes import has_shape

_QUOTE = {"words": str, "version": str, "nth": int, "of": int}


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

    def sift(self, graph: Graph, aliased: Mapping[str, Node], waiting: Mapping[str, Node]) -> None:
        """Validate the proposal, and part what is new from what the owner has decided already."""
        source, text = self.arrival.source, self.document.source
        result = validate(
            self.proposal, source, text, lambda key: aliased.get(key) or graph.node(key), waiting
        )
        moved = [edge for _, edge in reanchor(graph, source, text)] if result.candidates else []
        candidates = _under_known_ids(graph, result.candidates, moved)
        self.refused, anchored = result.refused, {edge.name for edge in moved if not edge.derived}
        self.new, self.known, self.rejected_before = [], [], 0

        def with_this_note(key: str) -> Node | None:
            return source if key == source.id else graph.node(key)

        gone = _rejected_under_other_ids(graph, self.arrival, text, candidates)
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


def _under_known_ids(
    graph: Graph, candidates: Sequence[Candidate], moved: Sequence[Edge]
) -> list[Candidate]:
    """`moved` are the older quotes of an edited note, where they now stand.

    A claim may have been merged into another. Or its label may differ only because a heading or
    the file was renamed: then the very same words are already a claim of that type.
    """
    proposed = {candidate.id for candidate in candidates}
    by_place = {
        (edge.proof.start, edge.proof.end, node.type): node.id
        for edge in moved
        if edge.type == MENTIONED_IN and edge.proof and edge.src not in proposed
        if (node := graph.node(edge.src)) and node.type in STATEMENT_TYPES
    }
    ids = {}
    for candidate in candidates:
        proof = candidate.edges[0].proof
        if candidate.node and proof and not graph.node(candidate.id):
            known = by_place.get((proof.start, proof.end, candidate.type))
            known = known or graph.survivor(candidate.id)
            if node := graph.node(known):
                own = candidate.node
                ids[candidate.id] = replace(node, owners=own.owners, due=own.due, state=own.state)
    if not ids:
        return list(candidates)

    def renamed(edge: Edge) -> Edge:
        src, dst = (ids[end].id if end in ids else end for end in (edge.src, edge.dst))
        return replace(edge, src=src, dst=dst)

    joined: dict[str, Candidate] = {}
    for old in candidates:
        new = replace(old, node=ids.get(old.id, old.node), edges=tuple(map(renamed, old.edges)))
        if held := joined.get(new.id):
            new = replace(held, edges=tuple({e.key: e for e in held.edges + new.edges}.values()))
        if new.ends[0] != new.ends[1]:
            joined[new.id] = new
    return list(joined.values())


def _rejected_under_other_ids(
    graph: Graph, arrival: Arrival, note: SourceText, candidates: Sequence[Candidate]
) -> set[str]:
    """The ids of a note's candidates whose words the owner has rejected under another label."""
    statements = [c for c in candidates if c.type in STATEMENT_TYPES and not graph.node(c.id)]
    if not statements or not graph.node(arrival.source.id):
        return set()
    rejected: dict[tuple[str, str, int], Json] = {
        (claim_id.partition(":")[0], quote["words"], quote["nth"]): quote
        for claim_id, quote in _unmatched(graph, arrival.source.id, {c.id for c in candidates})
        # A model may be asked for a better wording of the very text that it misread.
        if arrival.extractor == RULES or quote["version"] != note.hash[:12]
    }
    found = set()
    for candidate in statements if rejected else ():
        now = quote_fields(candidate.edges[0], note)["quote"]
        then = rejected.get((candidate.type, now["words"], now["nth"]))
        if then and then["of"] <= now["of"]:
            found.add(candidate.id)
    return found


def _unmatched(graph: Graph, source_id: str, proposed: set[str]) -> Iterator[tuple[str, Json]]:
    """The id and quote of each statement that was rejected from this note, and is not proposed."""
    by_rules: dict[tuple[str, str], dict[str, Json]] = {}
    for verdict, seq in history.verdicts_on(graph, source_id):
        claim_id = str(verdict.get("id"))
        is_statement = claim_id.partition(":")[0] in STATEMENT_TYPES and " " not in claim_id
        if not is_statement or claim_id in proposed:
            continue
        if has_shape(verdict.get("quote"), _QUOTE):
            yield claim_id, verdict["quote"]
        elif source := history.node_as_of(graph, source_id, seq):
            # The first release recorded only the id. The note as it was then has the words.
            if (version := (source.path, source.hash)) not in by_rules:
                by_rules[version] = _quotes_by_rules(graph, source)
            if quote := by_rules[version].get(claim_id):
                yield claim_id, quote


def _quotes_by_rules(graph: Graph, source: Node) -> dict[str, Json]:
    from mygraph.extract.rules import RulesExtractor

    if not (copy := graph.copies.load(source.hash)):
        return {}
    document = parse_note(source.path, copy.text, source.kind, source.part)
    proposal = next(RulesExtractor(graph.named).extract([document]))
    return {
        each.node.id: fingerprint(each.quote.text, each.quote.start or 0, source.hash, copy)
        for each in proposal.nodes
    }
