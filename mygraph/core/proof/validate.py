"""Apply the proof rule to everything proposed from one note. Faults come back as data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mygraph.core.candidates import (
    Candidate,
    Doubt,
    Proposal,
    ProposedEdge,
    ProposedNode,
    Quote,
    Refusal,
)
from mygraph.core.ids import is_valid_id
from mygraph.core.proof.locate import LocatedQuote, Locator
from mygraph.core.proof.support import doubt_node, doubt_relation, is_enough, surroundings_of
from mygraph.core.records import Edge, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import (
    HIGH,
    MEDIUM,
    MENTIONED_IN,
    PROVENANCE_TYPES,
    SOURCE,
    UNREVIEWED,
    VERIFIED,
)


@dataclass(frozen=True)
class Validated:
    candidates: tuple[Candidate, ...]
    refused: tuple[Refusal, ...]


class _Refused(Exception):
    """Its arguments are the reason and the hint."""


def validate(
    proposal: Proposal, source: Node, text: SourceText, known: Callable[[str], Node | None]
) -> Validated:
    """Verify each quote in `text`. `known` gives the graph's node with an id."""
    run = _Validation(proposal.source_name, source, text, known)
    refused = list(proposal.malformed)
    mentions = {
        e.src: e.quote for e in reversed(proposal.edges) if e.type == MENTIONED_IN and e.quote.text
    }
    items: list[ProposedNode | ProposedEdge] = [*proposal.nodes, *proposal.edges]
    for item in items:
        try:
            if isinstance(item, ProposedEdge):
                run.add_edge(item)
            else:
                quote = item.quote if item.quote.text else mentions.get(item.node.id, item.quote)
                run.add_node(replace(item, quote=quote))
        except _Refused as refusal:
            edge = (item.src, item.type, item.dst) if isinstance(item, ProposedEdge) else None
            name = item.name if isinstance(item, ProposedEdge) else item.node.id
            refused.append(Refusal(name, refusal.args[0], refusal.args[1], edge=edge))
    # A refused node's mention would only repeat its refusal.
    failed = {(refusal.id, MENTIONED_IN) for refusal in refused}
    told = dict.fromkeys(refusal for refusal in refused if (refusal.edge or ())[:2] not in failed)
    return Validated(
        tuple(run.candidates.values()), tuple(replace(r, path=source.path) for r in told)
    )


class _Validation:
    def __init__(
        self, source_name: str, source: Node, text: SourceText, known: Callable[[str], Node | None]
    ) -> None:
        self.candidates: dict[str, Candidate] = {}
        self._source_names = {source_name, source.id}
        self._source = source
        self._title = source.title
        self._locator = Locator(text)
        self._known = known
        self._kept: set[str] = set()  # the keys of the candidates' edges

    def add_node(self, proposed: ProposedNode) -> None:
        node = proposed.node
        known = self._known(node.id)
        if not known and not is_valid_id(node.id):
            raise _Refused("id_format", "An id is type:slug, in lower case, with hyphens.")
        if node.id.startswith(f"{SOURCE}:") or (known and known.type == SOURCE):
            raise _Refused("id_format", "Only a source has such an id. Start it with the type.")
        if not node.label:
            raise _Refused("bad_field", "The label is empty.")
        found = self._locate(proposed.quote, [node])
        around = surroundings_of(found, self._locator, self._title)
        aliases = self._trusted_aliases(node, known)
        doubts = doubt_node(replace(node, aliases=aliases), around)
        # The quote will stand as evidence for the node as it is already worded.
        earlier = self.candidates.get(node.id)
        held = known if known and known.status != UNREVIEWED else earlier and earlier.node
        if held and held.label != node.label:
            doubts += doubt_node(replace(held, body="", aliases=aliases), around)
        edge = self._edge(node.id, self._source.id, MENTIONED_IN, node.confidence, found, doubts)
        node = replace(node, confidence=edge.confidence)
        self._keep(Candidate(node, (edge,), tuple(dict.fromkeys(doubts))))

    def add_edge(self, proposed: ProposedEdge) -> None:
        src, dst = self._end(proposed.src, "src"), self._end(proposed.dst, "dst")
        if src.id == dst.id:
            raise _Refused("bad_endpoint", "An edge joins two different nodes.")
        if proposed.type in PROVENANCE_TYPES and (src.type == SOURCE or dst is not self._source):
            raise _Refused("bad_endpoint", f"{proposed.type} leads from a claim to this note.")
        if proposed.type != MENTIONED_IN:
            found = self._locate(proposed.quote, [src, dst])
            around = surroundings_of(found, self._locator, self._title)
            doubts = doubt_relation(
                proposed.type, [n for n in (src, dst) if n.type != SOURCE], around
            )
            edge = self._edge(src.id, dst.id, proposed.type, proposed.confidence, found, doubts)
            self._keep(Candidate(None, (edge,), tuple(doubts)))
        elif src.id in self.candidates:
            if proposed.quote.text:
                self.add_node(ProposedNode(src, proposed.quote))
        else:
            node = replace(src, body="", confidence=proposed.confidence)
            self.add_node(ProposedNode(node, proposed.quote))

    def _end(self, node_id: str, side: str) -> Node:
        if node_id in self._source_names:
            return self._source
        held = self.candidates.get(node_id)
        if node := (held.node if held else self._known(node_id)):
            return node
        if not is_valid_id(node_id):
            raise _Refused(f"{side}_id_format", f"{node_id} is not type:slug in lower case.")
        raise _Refused(f"orphan_{side}", f"{node_id} is not in the graph, and no verified node.")

    def _trusted_aliases(self, node: Node, known: Node | None) -> tuple[str, ...]:
        """A proposer cannot tie any words to any node by calling them its alias."""
        held = known.aliases if known else ()
        if set(node.aliases) <= set(held):
            return held
        return (*held, *filter(self._says, node.aliases)) if self._says(node.label) else held

    def _says(self, name: str) -> bool:
        texts = self._title.casefold(), self._locator.casefolded
        return any(name.casefold() in text for text in texts)

    def _locate(self, quote: Quote, nodes: Sequence[Node]) -> LocatedQuote:
        """`nodes` are those that a short quote may name."""
        locator, labels = self._locator, " ".join(node.label for node in nodes)
        if not quote.text.strip():
            raise _Refused("no_excerpt", locator.nearest(labels))
        found = locator.find(quote)
        if not is_enough(found.excerpt if found else quote.text, nodes):
            raise _Refused(
                "excerpt_too_short", locator.widened(found) if found else locator.nearest(labels)
            )
        if not found:
            raise _Refused("excerpt_not_in_source", locator.nearest(quote.text))
        return found

    def _edge(
        self,
        src: str,
        dst: str,
        kind: str,
        confidence: str,
        found: LocatedQuote,
        doubts: list[Doubt],
    ) -> Edge:
        return Edge(
            src,
            dst,
            kind,
            self._source.id,
            found.excerpt,
            confidence=MEDIUM if doubts and confidence == HIGH else confidence,
            evidence=VERIFIED,
            proof=found.proof,
            warnings=tuple(dict.fromkeys(doubt.reason for doubt in doubts)),
        )

    def _keep(self, candidate: Candidate) -> None:
        """One claim proposed twice is one candidate with two quotes, as weak as its weaker one."""
        held = self.candidates.get(candidate.id)
        if (key := candidate.edges[0].key) in self._kept:
            return
        self._kept.add(key)
        if held:
            doubts = tuple(dict.fromkeys((*held.doubts, *candidate.doubts)))
            node = held.node
            if node and doubts and node.confidence == HIGH:
                node = replace(node, confidence=MEDIUM)
            candidate = replace(held, node=node, edges=held.edges + candidate.edges, doubts=doubts)
        self.candidates[candidate.id] = candidate
