"""A review session. Each verdict is saved as it is given; `finish` merges them as one change."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from mygraph.errors import InputError, StoreError
from mygraph.model.candidates import Candidate, ProposedEdge, ProposedNode, Quote
from mygraph.model.change import Op
from mygraph.model.ids import name_key
from mygraph.model.records import Json, Node
from mygraph.model.text import parse_json
from mygraph.model.vocabulary import HIGH, NAME_TYPES
from mygraph.pipeline.candidates import edge_json, node_json, parse_candidates
from mygraph.pipeline.cards import Card, in_review_order, sighting
from mygraph.pipeline.merge import Merge, Merged
from mygraph.pipeline.validate import validate
from mygraph.search import keyword
from mygraph.search.query import near_duplicates
from mygraph.store import logs
from mygraph.store.graph import Graph
from mygraph.store.inbox import ACCEPT, REJECT, Arrival, Item
from mygraph.store.store import Store

log = logging.getLogger(__name__)

POLICIES = ("none", "high", "all")
CARD, KIND, SOURCE = "card", "kind", "source"


@dataclass(frozen=True)
class Outcome:
    merged: Merged = field(default_factory=Merged)
    accepted: int = 0
    rejected: int = 0
    pending: int = 0  # of the candidates under review
    inbox: int = 0  # of all candidates
    change: str | None = None


class Review:
    def __init__(self, store: Store, items: Sequence[Item], arrivals: Sequence[Arrival]) -> None:
        self.added: dict[str, Merged] = {}  # by source, once finished
        self._store = store
        self._inbox = store.inbox()
        self._items = list(items)
        self._arrivals = {arrival.source.id: arrival for arrival in arrivals}
        self._groups = in_review_order(items)
        self._at = 0
        self._trail: list[tuple[int, list[tuple[Item, str]]]] = []
        self._events: list[Json] = []
        self._in_graph: dict[str, Node | None] = {}

    def card(self) -> Card | None:
        """The next claim to decide. A relation is offered only once both its ends are in."""
        nodes = self._nodes((ACCEPT,))
        while self._at < len(self._groups):
            if (group := self._open(self._groups[self._at])) and self._has_ends(group[0], nodes):
                return self._store.read(lambda graph: self._card(graph, group, nodes))
            self._at += 1
        return None

    def decide(self, verdict: str, scope: str = CARD) -> None:
        """Give a verdict on this card, or on all that is undecided of its kind or source."""
        group = self._open(self._groups[self._at])
        first = group[0].candidate
        rest = self._open(self._items)
        if scope == KIND:
            group = [item for item in rest if item.candidate.type == first.type]
        elif scope == SOURCE:
            group = [item for item in rest if item.candidate.source_id == first.source_id]
        self._trail.append((self._at, [(item, item.verdict) for item in group]))
        self._give([(item, verdict) for item in group])

    def skip(self) -> None:
        self._log(self._open(self._groups[self._at]), "skip")
        self._trail.append((self._at, []))
        self._at += 1

    def back(self) -> bool:
        """Take back the last answer. False if there is none."""
        if not self._trail:
            return False
        self._at, earlier = self._trail.pop()
        self._give(earlier)
        return True

    def editable(self) -> str:
        """This card as JSON, for `edit`."""
        fields = _as_json(self._open(self._groups[self._at])[0].candidate)
        return json.dumps(fields, ensure_ascii=False, indent=2) + "\n"

    def edit(self, text: str) -> None:
        """Replace this card with its edited JSON. Raises InputError if that fails validation."""
        edited, was = parse_json(text, "The edit"), json.loads(self.editable())
        if not isinstance(edited, dict):
            raise InputError("The edit is not a JSON object. Keep the braces.")
        if edited != was:
            self._revise(
                {key: edited.get(key) for key in was | edited if edited.get(key) != was.get(key)}
            )

    def same_as(self, node: Node) -> None:
        """Turn this card into more evidence for a node that is already in the graph."""
        changes: Json = {"id": node.id, "type": node.type, "label": node.label, "body": ""}
        was = self._open(self._groups[self._at])[0].candidate.node
        if was and was.type in NAME_TYPES and name_key(was.label) != name_key(node.label):
            changes["aliases"] = [was.label, *was.aliases]
        self._revise(changes)

    def accept_by_policy(self, policy: str) -> None:
        chosen = [
            item
            for item in self._open(self._items)
            if policy == "all"
            or (
                policy == "high" and item.candidate.confidence == HIGH and not item.candidate.doubts
            )
        ]
        # These are not saved: nobody gave them, and the same flag gives them again.
        for relations in (False, True):
            nodes = self._nodes((ACCEPT,))
            for item in chosen:
                if (item.candidate.node is None) == relations and self._has_ends(item, nodes):
                    item.verdict = ACCEPT
                    self._log([item], ACCEPT)

    def finish(self, reason: str, seen_again: Sequence[Candidate] = ()) -> Outcome:
        self._in_graph.clear()
        accepted_nodes, possible_nodes = self._nodes((ACCEPT,)), self._nodes((ACCEPT, ""))
        accepted = [
            item.candidate
            for item in self._items
            if item.verdict == ACCEPT and self._has_ends(item, accepted_nodes)
        ]
        rejected = [item.candidate for item in self._items if item.verdict == REJECT]
        # A relation goes with an end that was rejected.
        orphans = [i.candidate for i in self._items if not self._has_ends(i, possible_nodes)]
        settled = {candidate.key for candidate in (*accepted, *rejected, *orphans)}
        arrivals = list(self._arrivals.values())
        merge = Merge(None)

        def plan(graph: Graph) -> list[Op]:
            nonlocal merge
            merge = Merge(graph)
            for arrival in arrivals:
                merge.arrive(arrival)
            merge.accept(accepted)
            merge.reject(rejected)
            merge.see_again(seen_again)
            return merge.ops()

        change = self._store.commit(reason, plan) if settled or arrivals else None
        change_id = change.id if change else None
        try:
            if settled or arrivals:
                self._inbox.settle(change_id or "", arrivals, settled)
                self._store.read(keyword.catch_up)
        except StoreError as error:
            log.warning("The change is saved, but tidying up after it failed: %s", error)
        logs.record_eval(self._store.layout, self._events + merge.events)
        self.added = merge.added
        merged = Merged(*(sum(getattr(m, k) for m in merge.added.values()) for k in vars(Merged())))
        pending = len(self._items) - len(settled)
        return Outcome(
            merged, len(accepted), len(rejected), pending, self._inbox.count(), change_id
        )

    @staticmethod
    def _open(items: Sequence[Item]) -> list[Item]:
        return [item for item in items if not item.verdict]

    def _nodes(self, verdicts: tuple[str, ...]) -> Callable[[str], Node | None]:
        """Looks a node up among the items with these verdicts, the arrivals and the graph."""
        nodes = {a.source.id: a.source for a in self._arrivals.values()}
        for item in self._items:
            if item.candidate.node and item.verdict in verdicts:
                nodes[item.candidate.node.id] = item.candidate.node
        return lambda node_id: nodes.get(node_id) or self._known(node_id)

    def _known(self, node_id: str) -> Node | None:
        if node_id not in self._in_graph:
            self._in_graph[node_id] = self._store.read(lambda graph: graph.node(node_id))
        return self._in_graph[node_id]

    @staticmethod
    def _has_ends(item: Item, nodes: Callable[[str], Node | None]) -> bool:
        edge = item.candidate.edges[0]
        return bool(item.candidate.node or (nodes(edge.src) and nodes(edge.dst)))

    def _card(self, graph: Graph, group: list[Item], nodes: Callable[[str], Node | None]) -> Card:
        first = group[0].candidate
        edges = [edge for item in group for edge in item.candidate.edges]
        rest = [item.candidate for item in self._open(self._items)]
        known = first.node and graph.node(first.node.id)
        return Card(
            position=self._at + 1,
            total=len(self._groups),
            candidate=first,
            ends=()
            if first.node
            else tuple(filter(None, map(nodes, (edges[0].src, edges[0].dst)))),
            sightings=tuple(sighting(e, nodes(e.source_id), graph.copies.of(e)) for e in edges),
            doubts=tuple(dict.fromkeys(d for item in group for d in item.candidate.doubts)),
            known=known,
            similar=tuple(near_duplicates(graph, first.node)) if first.node and not known else (),
            left_of_kind=len({c.id for c in rest if c.type == first.type}),
            left_in_source=Counter(c.source_id for c in rest)[first.source_id],
        )

    def _give(self, verdicts: Sequence[tuple[Item, str]]) -> None:
        for item, verdict in verdicts:
            item.verdict = verdict
            self._log([item], verdict or "back")
        self._inbox.save((item.candidate.key, item) for item, _ in verdicts)
        logs.record_eval(self._store.layout, self._events)
        self._events.clear()

    def _log(self, items: Sequence[Item], verdict: str) -> None:
        self._events += [
            {
                "kind": "review",
                "verdict": verdict,
                "candidate_id": candidate.id,
                "source_id": candidate.source_id,
                "extractor_confidence": candidate.confidence,
                **({"user_edit": _as_json(candidate)} if candidate.replaces else {}),
            }
            for candidate in (item.candidate for item in items)
        ]

    def _revise(self, changes: Json) -> None:
        """Apply an edit to the card's first item, and its wording to the others."""
        group = self._open(self._groups[self._at])
        wording = {k: v for k, v in changes.items() if k not in ("excerpt", "line", "context")}
        revised = [
            (item, self._validated(item.candidate, wording if number else changes))
            for number, item in enumerate(group)
        ]
        old_id, new_id = group[0].candidate.id, revised[0][1].id
        sources = {item.candidate.source_id for item in group}
        for item in self._items if group[0].candidate.node and new_id != old_id else ():
            relation, edge = item.candidate, item.candidate.edges[0]
            ends = {end: new_id for end in ("src", "dst") if getattr(edge, end) == old_id}
            if ends and not relation.node and relation.source_id in sources:
                edges = tuple(replace(e, **ends) for e in relation.edges)  # type: ignore[arg-type]
                revised.append((item, replace(relation, edges=edges)))
        keys = [item.candidate.key for item, _ in revised]
        for item, candidate in revised:
            item.candidate = candidate
        self._inbox.save(zip(keys, (item for item, _ in revised), strict=True))

    def _validated(self, old: Candidate, changes: Json) -> Candidate:
        fields = {k: v for k, v in (_as_json(old) | changes).items() if v is not None}
        nodes = self._nodes((ACCEPT, ""))
        source, copy = nodes(old.source_id), self._store.copies.of(old.edges[0])
        if not source or not copy:
            raise InputError("The stored copy of this note is gone. Ingest it again with --force.")
        data: Json = {"source": {"id": source.id}, "nodes": [], "edges": []}
        data["nodes" if old.node else "edges"] = [fields]
        known = (lambda _: None) if old.node else nodes
        result = validate(parse_candidates(data, "The edit"), source, copy, known)
        for refusal in result.refused:
            raise InputError(f"The edit is refused: {refusal.reason}. {refusal.hint}".strip())
        if not result.candidates:
            raise InputError("The edit is refused: that id is the note's own.")
        return replace(result.candidates[0], replaces=old.replaces or old.key)


def _as_json(candidate: Candidate) -> Json:
    edge = candidate.edges[0]
    quote = Quote(edge.excerpt, line=edge.proof.line if edge.proof else None)
    if candidate.node:
        context = Quote(candidate.context) if candidate.context else None
        return node_json(ProposedNode(candidate.node, quote, context))
    return edge_json(ProposedEdge(edge.src, edge.dst, edge.type, edge.confidence, quote))
