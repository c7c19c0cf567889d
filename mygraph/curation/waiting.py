"""All that waits for the owner as one list, to be decided in any order."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from mygraph.errors import UsageError
from mygraph.model.candidates import Doubt
from mygraph.model.ids import digest, name_key
from mygraph.model.records import Node
from mygraph.model.text import counted
from mygraph.model.vocabulary import ACCEPTED, MENTIONED_IN
from mygraph.pipeline.amendments import adding, effects
from mygraph.pipeline.cards import Sighting, in_review_order, sighting
from mygraph.pipeline.conclude import conclude
from mygraph.pipeline.second_look import (
    Doubted,
    commit_verdicts,
    lost_quotes,
    unreviewed,
    with_its_claim,
)
from mygraph.store.disk import encode
from mygraph.store.graph import Graph
from mygraph.store.inbox import ACCEPT, REJECT, Item
from mygraph.store.store import Store

PROPOSAL, CANDIDATE, NOTE, GONE = KINDS = ("proposal", "candidate", "note", "gone")
LINK = "link"
_MOST_QUOTES = 5  # of a candidate. Each was found in its note, unlike an agent's.


@dataclass(frozen=True)
class Waiting:
    key: str
    kind: str
    id: str  # of its claim, if it is about one
    type: str
    label: str
    sources: tuple[str, ...]
    body: str = ""
    confidence: str = ""
    warnings: tuple[Doubt, ...] = ()
    quotes: tuple[Sighting, ...] = ()
    effects: tuple[str, ...] = ()  # what accepting it does besides
    lacks: tuple[str, ...] = ()  # the ends of a link that must be accepted before it or with it


@dataclass(frozen=True)
class Among:
    """Each field that is set narrows the list."""

    kind: str = ""
    type: str = ""
    source: str = ""
    confidence: str = ""
    text: str = ""
    keys: Collection[str] | None = None

    def has(self, row: Waiting) -> bool:
        return (
            all(getattr(self, name) in ("", getattr(row, name)) for name in _FACETS)
            and self.source in ("", *row.sources)
            and (self.keys is None or row.key in self.keys or row.id in self.keys)
            and (not self.text or name_key(self.text) in name_key(f"{row.label} {row.body}"))
        )


_FACETS = ("kind", "type", "confidence")


@dataclass(frozen=True)
class Listing:
    version: int  # for `decide`
    items: list[Waiting]
    keys: list[str]  # of all that fit, in order
    unwarned: list[str]  # of those, the ones that may be accepted unseen
    facets: dict[str, dict[str, int]]  # of all that wait: how many have each value of each filter


@dataclass(frozen=True)
class Decided:
    changes: list[str]  # to undo them, the last first
    decided: int
    left: int  # that have changed or gone since they were shown, or are links that lack an end


_Entry = tuple[Waiting, list[Item] | Doubted]


class Queue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def listing(self, among: Among, offset: int, limit: int) -> Listing:
        if among.kind not in ("", *KINDS):
            raise UsageError(f"{among.kind!r} is not a kind. Use one of: {', '.join(KINDS)}.")

        def listed(graph: Graph) -> Listing:
            entries, nodes = self._entries(graph)
            fitting = [entry for entry in entries if among.has(entry[0])]
            facets = {name: Counter(getattr(row, name) for row, _ in entries) for name in _FACETS}
            facets["source"] = Counter(source for row, _ in entries for source in row.sources)
            return Listing(
                graph.version,
                [_in_full(graph, entry, nodes) for entry in fitting[offset : offset + limit]],
                [row.key for row, _ in fitting],
                [row.key for row, _ in fitting if not row.warnings and row.kind != PROPOSAL],
                {
                    name: {k: n for k, n in tally.most_common() if k}
                    for name, tally in facets.items()
                },
            )

        return self._store.read(listed)

    def described(self, item: Doubted) -> Waiting:
        def describe(graph: Graph) -> Waiting:
            nodes = _Nodes(graph, ())
            return _in_full(graph, (_doubted_row(graph, item, nodes), item), nodes)

        return self._store.read(describe)

    def decide(self, keys: Collection[str], version: int, *, accept: bool) -> Decided:
        """`version` is that of the listing which the owner saw."""
        store, keys = self._store, {*keys}
        if not store.layout.sidecar.exists() and not store.layout.graph.exists():
            return Decided([], 0, len(keys))
        with store.writing():
            entries, _ = store.read(self._entries)
            chosen = [what for row, what in entries if row.key in keys]
            groups = [what for what in chosen if isinstance(what, list)]
            doubted = [
                replace(what, keep=accept, version=what.version and min(what.version, version))
                for what in chosen
                if isinstance(what, Doubted)
            ]
            changes = []
            if doubted and (change := commit_verdicts(store, doubted)):
                changes.append(change.id)
            if items := [item for group in groups for item in group]:
                waiting = (i for _, what in entries if isinstance(what, list) for i in what)
                changes += self._conclude(items, [*waiting], ACCEPT if accept else REJECT)
            still = {row.key for row, _ in store.read(self._entries)[0]} & keys
        return Decided(changes, len(chosen) - len(still), len(keys) - len(chosen) + len(still))

    def _conclude(self, chosen: list[Item], waiting: list[Item], verdict: str) -> list[str]:
        """The links of a rejected claim go with it, unless another note still proposes it."""
        for item in chosen:
            item.verdict = verdict
        ids = {item.candidate.id for item in chosen}
        links = [
            i for i in waiting if not i.candidate.node and ids & {i.candidate.id, *i.candidate.ends}
        ]
        ends = ids | {end for item in links for end in item.candidate.ends}
        near = [item for item in waiting if item.candidate.node and item.candidate.id in ends]
        self._store.inbox().save((item.candidate.key, replace(item, verdict="")) for item in chosen)
        arriving = {arrival.source.id for arrival in self._store.inbox().arrivals()}
        outcome, _ = conclude(self._store, "review", [*near, *links], arriving)
        return [outcome.change] if outcome.change else []

    def _entries(self, graph: Graph) -> tuple[list[_Entry], "_Nodes"]:
        inbox = self._store.inbox()
        items = inbox.waiting()
        coming = [*(a.source for a in inbox.arrivals()), *(i.candidate.node for i in items)]
        nodes = _Nodes(graph, [*filter(None, coming)])
        doubted = [*unreviewed(graph), *lost_quotes(graph, None)]
        entries: list[_Entry] = [(_doubted_row(graph, item, nodes), item) for item in doubted]
        entries += [(_candidate_row(group, nodes), group) for group in in_review_order(items)]
        return sorted(entries, key=lambda entry: KINDS.index(entry[0].kind)), nodes


class _Nodes(dict[str, Node]):
    """Those of the graph, and those that are to come."""

    def __init__(self, graph: Graph, coming: Sequence[Node]) -> None:
        self._graph, self._coming = graph, {node.id: node for node in coming}

    def __missing__(self, key: str) -> Node:
        self[key] = self._graph.node(key) or self._coming.get(key) or Node(key, "", key)
        return self[key]


def _candidate_row(group: list[Item], nodes: _Nodes) -> Waiting:
    candidates = [item.candidate for item in group]
    first, node = candidates[0], candidates[0].node
    src, dst = first.ends
    return Waiting(
        # A verdict holds for these very words.
        digest(*(encode(candidate.to_json()).decode() for candidate in candidates)),
        *(CANDIDATE, first.id, node.type if node else LINK),
        node.label if node else f"{nodes[src].label} {first.type} {nodes[dst].label}",
        tuple(dict.fromkeys(nodes[candidate.source_id].label for candidate in candidates)),
        node.body if node else first.edges[0].rationale,
        first.confidence,
        tuple(dict.fromkeys(doubt for candidate in candidates for doubt in candidate.doubts)),
    )


def _doubted_row(graph: Graph, item: Doubted, nodes: _Nodes) -> Waiting:
    if proposal := item.proposal:
        first, *others = effects(graph, proposal.amendment)
        return Waiting(
            proposal.key, PROPOSAL, "", "", first, (proposal.agent,), effects=tuple(others)
        )
    if not item.claim_id:
        what = counted(len(item.edges), "name or link").replace("name or links", "names and links")
        return Waiting(digest(*item.edges), GONE, "", LINK, what, (nodes[item.source_id].label,))
    node = nodes[item.claim_id]
    sources = [item.source_id] if item.source_id else graph.unreviewed_sources(node.id)
    key, kind = (digest(*item.edges), GONE) if item.source_id else (digest(NOTE, node.id), NOTE)
    return Waiting(
        *(key, kind, node.id, node.type, node.label, tuple(nodes[key].label for key in sources)),
        *(node.body, node.confidence),
    )


def _in_full(graph: Graph, entry: _Entry, nodes: _Nodes) -> Waiting:
    row, what = entry
    if isinstance(what, list):
        first = what[0].candidate
        edges = [edge for item in what for edge in item.candidate.edges][:_MOST_QUOTES]
        known = first.node and graph.node(first.id)
        told = [f"Adds evidence to “{known.label}”, which keeps its wording"] if known else []
        told += ["No note states this link"] * first.is_derived
        lacks = (nodes[end].label for end in first.ends if not first.node and not graph.node(end))
        row = replace(row, lacks=tuple(lacks))
    elif what.proposal:
        return row
    elif what.source_id:
        edges = [*what.edges.values()]
        told = ["These words have left the note. Accepting keeps them, and rejecting drops them"]
        told += [f"The note now has “{what.now_reads}”"] * bool(what.now_reads)
    else:
        covered = with_its_claim(graph, what).values()
        edges = [edge for edge in covered if edge.type == MENTIONED_IN]
        told = [adding(graph, edge, {}) for edge in covered if edge.type != MENTIONED_IN]
        if nodes[row.id].status == ACCEPTED:
            told.append("You have this claim. Rejecting removes only what was added to it")
    quotes = (
        sighting(e, nodes[e.source_id], graph.copies.of(e) if e.proof and not e.derived else None)
        for e in edges
    )
    return replace(row, quotes=tuple(quotes), effects=tuple(told))
