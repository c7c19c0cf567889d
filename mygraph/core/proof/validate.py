"""Apply the proof rule to everything proposed from one note. Faults come back as data."""

from collections.abc import Callable, Mapping, Sequence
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
from mygraph.core.ids import is_valid_id, node_id
from mygraph.core.proof.locate import LocatedQuote, Locator
from mygraph.core.proof.support import (
    cut_off,
    doubt_ending,
    doubt_node,
    doubt_owner,
    doubt_relation,
    is_enough,
    surroundings_of,
)
from mygraph.core.records import Edge, Node, is_day
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import (
    ASSISTANT,
    HIGH,
    MEDIUM,
    MENTIONED_IN,
    PROVENANCE_TYPES,
    REASON_IN,
    RECORD_STATES,
    SOURCE,
    TASK,
    TASK_STATES,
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
    proposal: Proposal,
    source: Node,
    text: SourceText,
    known: Callable[[str], Node | None],
    waiting: Mapping[str, Node] | None = None,
) -> Validated:
    """Verify each quote in `text`. `known` gives the graph's node with an id.

    A link may also end on one of `waiting`, which are verified and not yet decided.
    """
    run = _Validation(proposal, source, text, known, waiting or {})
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
    refused += run.dropped
    # A refused node's mention would only repeat its refusal.
    failed = {(refusal.id, MENTIONED_IN) for refusal in refused}
    told = dict.fromkeys(refusal for refusal in refused if (refusal.edge or ())[:2] not in failed)
    return Validated(
        tuple(run.candidates.values()), tuple(replace(r, path=source.path) for r in told)
    )


class _Validation:
    def __init__(
        self,
        proposal: Proposal,
        source: Node,
        text: SourceText,
        known: Callable[[str], Node | None],
        waiting: Mapping[str, Node],
    ) -> None:
        self.candidates: dict[str, Candidate] = {}
        self.dropped: list[Refusal] = []  # parts of claims that stay
        self._source_names = {proposal.source_name, source.id}
        self._people = {p.node.label: p.node for p in proposal.nodes if p.node.type == "person"}
        self._source = source
        self._title = source.title
        self._locator = Locator(text)
        self._known, self._waiting = known, waiting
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
        node = self._with_fitting_fields(node)
        doubts = doubt_node(replace(node, aliases=aliases), around)
        doubts += doubt_ending(node.state, self._locator)
        for owner in node.owners:
            doubts += doubt_owner(self._names_of(owner), around)
        # The quote will stand as evidence for the node as it is already worded.
        earlier = self.candidates.get(node.id)
        held = known if known and known.status != UNREVIEWED else earlier and earlier.node
        if held and held.label != node.label:
            doubts += doubt_node(replace(held, body="", aliases=aliases, state=node.state), around)
        edge = self._edge(node.id, self._source.id, MENTIONED_IN, node.confidence, found, doubts)
        node = replace(node, confidence=edge.confidence)
        reasons = self._reason(node, proposed.reason) if proposed.reason else ()
        self._keep(Candidate(node, (edge, *reasons), tuple(dict.fromkeys(doubts))))

    def _with_fitting_fields(self, node: Node) -> Node:
        """Only a goal has owners and a due date. One that is open or done is a task."""
        if node.type != "goal":
            is_record = node.type == "decision" and node.state in RECORD_STATES
            return replace(node, owners=(), due="", state=node.state if is_record else "")
        if node.due and not is_day(node.due):
            hint = "It is left out. Write a date as 2024-06-30."
            self.dropped.append(Refusal(f"{node.id} (its due date)", "bad_field", hint))
            node = replace(node, due="")
        if node.state in TASK_STATES and not node.is_task:
            node = replace(node, tags=(*node.tags, TASK))
        return node if node.is_done else replace(node, state="")

    def _names_of(self, owner: str) -> list[str]:
        known = self._known(node_id("person", owner))
        person = self._people.get(owner) or known
        return [owner, *(self._trusted_aliases(person, known) if person else ())]

    def _reason(self, node: Node, quote: Quote) -> tuple[Edge, ...]:
        """Its edge, or none if it fails. That tells nothing against the claim."""
        try:
            found = self._locate(quote, [])
            if cut_off(surroundings_of(found, self._locator, self._title)):
                whole = self._locator.widened(found)
                raise _Refused("excerpt_cuts_negation", whole)
        except _Refused as refusal:
            cause, hint = refusal.args
            ends = node.id, REASON_IN, self._source.id
            self.dropped.append(Refusal(f"{node.id} (its reason)", cause, hint, edge=ends))
            return ()
        edge = self._edge(node.id, self._source.id, REASON_IN, HIGH, found, [])
        is_assistants = found.proof.speaker == ASSISTANT
        return (replace(edge, warnings=("assistant_said",)) if is_assistants else edge,)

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
                self.add_node(ProposedNode(_bare(src), proposed.quote))
        else:
            node = replace(_bare(src), body="", confidence=proposed.confidence)
            self.add_node(ProposedNode(node, proposed.quote))

    def _end(self, node_id: str, side: str) -> Node:
        if node_id in self._source_names:
            return self._source
        held = self.candidates.get(node_id)
        if node := (held.node if held else self._known(node_id) or self._waiting.get(node_id)):
            return node
        if not is_valid_id(node_id):
            raise _Refused(f"{side}_id_format", f"{node_id} is not type:slug in lower case.")
        raise _Refused(f"orphan_{side}", f"{node_id} is not in the graph or the inbox.")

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
        edges = tuple(edge for edge in candidate.edges if edge.key not in self._kept)
        self._kept.update(edge.key for edge in edges)
        if held:
            node = held.node and candidate.node and _with_fields_of(held.node, candidate.node)
            if not edges and node == held.node:
                return
            doubts = tuple(dict.fromkeys((*held.doubts, *candidate.doubts)))
            if node and doubts and node.confidence == HIGH:
                node = replace(node, confidence=MEDIUM)
            candidate = replace(held, node=node, edges=held.edges + edges, doubts=doubts)
        self.candidates[candidate.id] = candidate


def _bare(node: Node) -> Node:
    """For a further mention, which says nothing of owners, dates or states."""
    return replace(node, owners=(), due="", state="")


def _with_fields_of(node: Node, again: Node) -> Node:
    """A note may list a task at its top and tick it further down."""
    if node.type != again.type:
        return node
    return replace(
        node,
        tags=again.tags if again.is_done and not node.is_task else node.tags,
        owners=tuple(dict.fromkeys(node.owners + again.owners)),
        due=again.due or node.due,
        state=again.state or node.state,
    )
