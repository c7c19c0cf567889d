"""Turn sources and verdicts into the operations of one change."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cache

from mygraph.changes.anchors import Reanchorer, reanchor
from mygraph.changes.derived import refreshed
from mygraph.changes.states import Updater
from mygraph.core.candidates import DISCOVER, Candidate, Tie, candidate_key
from mygraph.core.change import DELETED, EDGE, SEEN, VERDICT, Op
from mygraph.core.ids import digest
from mygraph.core.proof.normalise import fold, mask_markup
from mygraph.core.records import Edge, Json, Node, now
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import (
    ACCEPTED,
    ASSERTED,
    DERIVED_TYPES,
    MENTIONED_IN,
    NAME_TYPES,
    OWNER,
    RULES,
    SOURCE,
    STATEMENT_TYPES,
    SUPERSEDED,
    SUPERSEDES,
    VERIFIED,
    strength,
)
from mygraph.search.drift.standing import Nodes
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival

FROM_FILE = "file:"  # starts the extractor name of a candidates file, which is never skipped
RULES_REVISION = 2  # Raise it when the rules find enough that is new to be worth reading for.
OWNER_SOURCE = f"{SOURCE}:{OWNER}"


@dataclass(frozen=True)
class Merged:
    """How many nodes and edges are new."""

    nodes: int = 0
    edges: int = 0

    def __add__(self, other: "Merged") -> "Merged":
        return Merged(self.nodes + other.nodes, self.edges + other.edges)


def seen_key(source_id: str, extractor: str) -> str:
    """The key of the record which says what version of a source an extractor has read."""
    return f"{source_id} {extractor}"


def seen_mark(version: str, extractor: str) -> Json:
    return {"hash": version} | ({"revision": RULES_REVISION} if extractor == RULES else {})


def has_seen(mark: Json | None, version: str, extractor: str) -> bool:
    """Notes that older rules have read are read again."""
    revision = (mark or {}).get("revision")
    is_current = extractor != RULES or (isinstance(revision, int) and revision >= RULES_REVISION)
    return bool(mark and mark["hash"] == version and is_current)


def is_known(
    graph: Graph, candidate: Candidate, anchored: Container[str] = (), nodes: Nodes | None = None
) -> bool:
    """Whether merging would add nothing worth asking about.

    `anchored` names the edges that an edited note still bears out with their old quotes. `nodes`
    also gives that note, if the graph does not have it yet.
    """
    if candidate.is_derived:
        is_mutual = candidate.type in (*DERIVED_TYPES, "RELATES_TO")
        return any(
            edge.type == candidate.type and (is_mutual or edge.src == candidate.ends[0])
            for edge in graph.between(*candidate.ends)
        )
    if node := candidate.node:
        held = graph.vouched_for(node.id)
        if held is None or _enriched(held, node) != held:
            return False
        if Updater(graph, nodes or graph.node).updated(held, candidate) != held:
            return False
    return all(edge.name in anchored or graph.edge(edge.key) for edge in candidate.edges)


def _enriched(held: Node, new: Node) -> Node:
    """A known claim keeps its wording and its confidence, and gains what it lacked."""
    return replace(
        held,
        body=held.body or new.body,
        confidence=max(held.confidence, new.confidence, key=strength),
        aliases=tuple(dict.fromkeys(held.aliases + new.aliases)),
        tags=tuple(dict.fromkeys(held.tags + new.tags)),
    )


def is_refused(graph: Graph, candidate: Candidate) -> bool:
    """Whether the owner rejected this claim from this note, or replaced it with another."""
    return graph.record(VERDICT, candidate.key) is not None


def _origin(edge: Edge) -> tuple[str, str]:
    """The source and the id of the candidate that brings this edge."""
    name = edge.src if edge.type == MENTIONED_IN else edge.name
    return DISCOVER if edge.derived else edge.source_id, name


def key_of(edge: Edge) -> str:
    """The key of the candidate that brings this edge."""
    return candidate_key(*_origin(edge))


def refusal(edge: Edge, verdict: str) -> Op:
    """Keeps a note from proposing this claim or link again."""
    source_id, name = _origin(edge)
    fields = {"verdict": verdict, "source_id": source_id, "id": name}
    return Op(VERDICT, key_of(edge), fields | quote_fields(edge, None))


class Merge:
    """The graph as it will be, built up on the graph as it is."""

    def __init__(self, graph: Graph) -> None:
        self.added: dict[str, Merged] = {}  # by source
        self.new_sources = 0
        self.settled: set[str] = set()  # the keys of the candidates that need no further verdict
        self.events: list[Json] = []
        self._graph, self._held = graph, cache(graph.node)
        self._nodes: dict[str, Node] = {}
        self._edges: dict[str, Edge] = {}
        self._others: list[Op] = []
        self._anchored: set[str] = set()  # the old keys of the quotes that have moved
        self._cited: dict[str, dict[str, list[tuple[str, Edge]]]] = {}
        self._updated = Reanchorer(graph, self._node)
        self._fields = Updater(graph, self._node)
        self._time = now()

    def ops(self) -> list[Op]:
        nodes, edges = map(Op.put, self._nodes.values()), map(Op.put, self._edges.values())
        return [*self._others, *nodes, *edges]

    def arrive(self, arrival: Arrival) -> None:
        """Take in a version of a source, and move its older quotes to their new places."""
        source, held = arrival.source, self._node(arrival.source.id)
        self._nodes[source.id] = replace(source, created_at=held.created_at if held else self._time)
        self._count(source.id, nodes=held is None)
        self.new_sources += held is None
        if arrival.extractor and not arrival.extractor.startswith(FROM_FILE):
            key = seen_key(source.id, arrival.extractor)
            self._others.append(Op(SEEN, key, seen_mark(source.hash, arrival.extractor)))
        for key, edge in (
            reanchor(self._graph, source, self._graph.copies.load(source.hash)) if held else ()
        ):
            self._others.append(Op(EDGE, key, DELETED))
            self._edges[edge.key] = edge
            self._anchored.add(key)

    def accept(self, candidates: Sequence[Candidate]) -> None:
        """Add those whose sources and ends are in, and draw the links accepted with them."""
        for candidate in sorted(candidates, key=lambda candidate: candidate.node is None):
            if not self._is_open(candidate) or not all(map(self._node, candidate.needs)):
                continue
            self.settled.add(candidate.key)
            if candidate.node:
                self._add_node(candidate.node, candidate)
            current = refreshed(self._graph, candidate) if candidate.is_derived else candidate
            edges = [self._updated(edge) for edge in current.edges] if current else []
            for edge in edges:
                self._add_edge(edge, is_accepted=True)
            for first in {edge.type: edge for edge in reversed(edges)}.values():
                self._drop_outdated(first)
            if candidate.replaces not in ("", candidate.key):
                self._record_verdict(candidate.replaces, "edit", candidate)
        for candidate in candidates:
            if candidate.tie and candidate.key in self.settled:
                self.tie(candidate.tie)

    def tie(self, tie: Tie, words: str = "") -> None:
        """Draw the owner's link. What it supersedes is retired."""
        src, dst = self._node(tie.src), self._node(tie.dst)
        if not src or not dst:
            return
        if not self._node(OWNER_SOURCE):
            self._nodes[OWNER_SOURCE] = _owner_source()
        edge = _owners_link(tie.src, tie.type, tie.dst, words)
        if not self._edge(edge.key):
            self._add_edge(edge)
        if tie.type == SUPERSEDES and dst.status != SUPERSEDED:
            self._nodes[dst.id] = replace(dst, status=SUPERSEDED, ended_at=tie.day, pinned=False)

    def _drop_outdated(self, first: Edge) -> None:
        """A note that still makes a claim, in other words, has not lost it."""
        if self._is_current(first) and not first.derived:
            if first.source_id not in self._cited:
                by_name = self._cited[first.source_id] = {}
                for key, edge in self._graph.citing(first.source_id).items():
                    by_name.setdefault(edge.name, []).append((key, edge))
            for key, old in self._cited[first.source_id].get(first.name, ()):
                is_old = old.proof and not self._is_current(old) and not old.derived
                if is_old and key not in self._anchored and key not in self._edges:
                    self._others.append(Op.delete(EDGE, key))

    def reject(self, candidates: Sequence[Candidate]) -> None:
        """Record verdicts that keep these from being proposed again by their notes."""
        # By note, so that each stored copy is read once.
        for candidate in sorted(candidates, key=lambda candidate: candidate.source_id):
            self.settled.add(candidate.key)
            for key in filter(None, (candidate.key, candidate.replaces)):
                self._record_verdict(key, "reject", candidate)

    def pass_over(self, undecided: Sequence[Candidate]) -> None:
        """Settle those that another review, or one that crashed, has dealt with already."""
        for candidate in undecided:
            if (
                self._is_open(candidate)
                and not candidate.replaces
                and is_known(self._graph, candidate)
            ):
                self.settled.add(candidate.key)

    def see_again(self, candidates: Sequence[Candidate]) -> None:
        """Renew `last_seen` on the quotes that a note still has."""
        for edge in (edge for candidate in candidates for edge in candidate.edges):
            if (held := self._edge(edge.key)) and held.evidence == VERIFIED:
                self._add_edge(edge)

    def _is_open(self, candidate: Candidate) -> bool:
        if is_refused(self._graph, candidate):
            self.settled.add(candidate.key)
        return candidate.key not in self.settled

    def _record_verdict(self, key: str, verdict: str, candidate: Candidate) -> None:
        fields = {"verdict": verdict, "source_id": candidate.source_id, "id": candidate.id}
        if candidate.type in STATEMENT_TYPES:
            fields |= quote_fields(candidate.edges[0], self._graph.copies.of(candidate.edges[0]))
        self._others.append(Op(VERDICT, key, fields))

    def _add_node(self, node: Node, candidate: Candidate) -> None:
        held = self._node(node.id)
        self._count(candidate.source_id, nodes=held is None)
        # Ids can be foreseen, so an agent's wording must not come in on the owner's quote.
        if held is None or not (node.id in self._nodes or self._graph.vouched_for(node.id)):
            created, pinned = (held.created_at, held.pinned) if held else (self._time, False)
            new = replace(node, status=ACCEPTED, created_at=created, pinned=pinned)
            self._nodes[node.id] = self._fields.added(new, candidate)
            return
        merged = self._fields.updated(_enriched(held, node), candidate)
        # A name is in use again once a note uses it. A retired statement takes `confirm`.
        if held.type in NAME_TYPES and held.status != SUPERSEDED:
            merged = replace(merged, status=ACCEPTED, ended_at="")
        if candidate.replaces:
            merged = replace(merged, label=node.label, body=node.body or held.body)
        if node.body and held.body and node.body != held.body:
            resolution = "replace" if candidate.replaces else "keep_old_auto"
            self._log("merge_body_conflict", candidate_id=node.id, resolution=resolution)
        self._nodes[node.id] = merged

    def _add_edge(self, edge: Edge, *, is_accepted: bool = False) -> None:
        held = self._edge(edge.key)
        self._count(edge.source_id, edges=held is None)
        # A task that is ticked has the same words, and so the same key, in a new version.
        is_newer = is_accepted and held and self._is_current(edge) and not self._is_current(held)
        if held is None or held.evidence != VERIFIED or is_newer:
            created = held.created_at if held else self._time
            self._edges[edge.key] = replace(edge, created_at=created, last_seen=self._time)
        elif held.last_seen[:10] < self._time[:10]:
            # By the day, so that ingesting a file twice makes no second change.
            self._edges[edge.key] = replace(held, last_seen=self._time)

    def _is_current(self, edge: Edge) -> bool:
        source = self._node(edge.source_id)
        return bool(source and edge.proof and edge.proof.hash == source.hash)

    def _node(self, node_id: str) -> Node | None:
        return self._nodes.get(node_id) or self._held(node_id)

    def _edge(self, key: str) -> Edge | None:
        return self._edges.get(key) or self._graph.edge(key)

    def _count(self, source_id: str, nodes: bool = False, edges: bool = False) -> None:
        so_far = self.added.get(source_id, Merged())
        self.added[source_id] = Merged(so_far.nodes + nodes, so_far.edges + edges)

    def _log(self, kind: str, **details: str) -> None:
        self.events.append({"kind": kind, **details})


def _owner_source() -> Node:
    return Node(OWNER_SOURCE, SOURCE, "the owner", kind=OWNER, created_at=now())


def _owners_link(src: str, edge_type: str, dst: str, words: str = "") -> Edge:
    """No note states it, so its evidence is the owner's word."""
    excerpt, time = words or "Linked by the owner.", now()
    return Edge(
        src,
        dst,
        edge_type,
        OWNER_SOURCE,
        excerpt,
        evidence=ASSERTED,
        created_at=time,
        last_seen=time,
    )


def quote_fields(edge: Edge, note: SourceText | None) -> Json:
    """What a verdict records of a claim's quote. It holds none of the words."""
    if edge.type != MENTIONED_IN or not edge.proof:
        return {}
    return {"quote": fingerprint(edge.excerpt, edge.proof.start, edge.proof.hash, note)}


def fingerprint(words: str, start: int, version: str, note: SourceText | None) -> Json:
    """Identifies a quote's words and which occurrence they are, without holding them."""
    # A note may have the same sentence under two headings, and then it makes two claims.
    return {
        "words": digest(fold(mask_markup(words)).text),
        "version": version[:12],
        "nth": note.text.count(words, 0, start) if note else 0,
        "of": note.text.count(words) if note else 1,
    }
