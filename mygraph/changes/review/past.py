"""The verdicts that were given, as the journal has them, and the way back from a rejection."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from mygraph.core.change import EDGE, NODE, VERDICT, Change, Op
from mygraph.core.ids import name_key
from mygraph.core.records import Node
from mygraph.core.vocabulary import (
    ACCEPTED,
    DONE,
    MENTIONED_IN,
    NAME_TYPES,
    PROVENANCE_TYPES,
    RETIRED,
    SOURCE,
    STATEMENT_TYPES,
    type_rank,
)
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.history import LogEntry
from mygraph.store.inbox import CandidateOutline, Inbox
from mygraph.store.store import Store
from mygraph.store.tally import CLAIM, MARKUP, Tally, roles_of

REJECTED, KEPT = "rejected", "kept"
_ORDER = (ACCEPTED, DONE, KEPT, REJECTED, *RETIRED)
_SECOND_LOOK = "look again"
# How the reason of a change begins if it may hold verdicts.
_DECIDING = ("review", "ingest", _SECOND_LOOK)
_LINK = "link"


@dataclass(frozen=True)
class PastVerdict:
    """What one change decided about a claim, a name or a link."""

    verdict: str  # accepted, rejected, done, kept, superseded or retracted
    id: str
    type: str
    label: str
    stands: bool  # False once it is undone, or the owner has decided otherwise


@dataclass(frozen=True)
class Logged(LogEntry):
    """A change with its verdicts. If words were asked for, only those that have them."""

    verdicts: Sequence[PastVerdict] = ()
    tally: Mapping[str, str] = field(default_factory=dict)  # of all of them, in words, by verdict


def log(store: Store, limit: int, wanted: str = "", *, only_verdicts: bool = False) -> list[Logged]:
    """The newest changes first. `wanted` is a change's id, or words of what was decided."""
    inbox, words = store.inbox(), name_key(wanted).split()

    def logged(graph: Graph) -> Iterator[Logged]:
        undone = history.undone(graph)
        for change in history.newest_first(graph):
            verdicts = _verdicts_in(graph, inbox, change, is_undone=change.id in undone)
            tally = _tally(inbox, change, verdicts)
            is_named = len(wanted) >= history.MIN_PREFIX and change.id.startswith(wanted)
            if words and not is_named:
                verdicts = [
                    each for each in verdicts if has_words(f"{each.label} {each.id}", words)
                ]
            if verdicts or (not only_verdicts and (is_named or has_words(change.reason, words))):
                yield Logged(
                    **vars(history.entry(graph, change, undone)), verdicts=verdicts, tally=tally
                )

    return store.read(lambda graph: [*islice(logged(graph), limit)])


def has_words(text: str, words: Sequence[str]) -> bool:
    """In any order. `words` have been through `name_key`."""
    folded = name_key(text)
    return all(word in folded for word in words)


def _tally(inbox: Inbox, change: Change, verdicts: Sequence[PastVerdict]) -> dict[str, str]:
    """As the review counted them. Without this device's inbox rows, their types must tell."""
    roles = {it.id: CLAIM if it.type in STATEMENT_TYPES else MARKUP for it in verdicts}
    if verdicts:
        roles |= roles_of(row.waiter for row in inbox.settled_by(change.id))
    told = {}
    for verdict in dict.fromkeys(each.verdict for each in verdicts):
        ids = [each.id for each in verdicts if each.verdict == verdict]
        tally = Tally.of(roles, ids)
        told[verdict] = (tally if tally.total else Tally(markup=len(ids))).as_decided()
    return told


def _verdicts_in(
    graph: Graph, inbox: Inbox, change: Change, *, is_undone: bool
) -> list[PastVerdict]:
    if not change.reason.startswith(_DECIDING):
        return []
    ops = history.ops_of(graph, change.seq)
    found = {
        (each.verdict, each.id): replace(each, stands=each.stands and not is_undone)
        for each in (*_accepted(graph, change, ops), *_rejected(graph, inbox, ops))
    }
    return sorted(found.values(), key=lambda it: (_ORDER.index(it.verdict), type_rank(it.type)))


def _accepted(graph: Graph, change: Change, ops: Sequence[Op]) -> Iterator[PastVerdict]:
    written = (Node.from_json(op.fields) for op in ops if op.kind == NODE and not op.deletes)
    nodes = {node.id: node for node in written if node.type != SOURCE}

    def of(node_id: str) -> Node:
        known = nodes.get(node_id) or history.node_as_of(graph, node_id, change.seq)
        return known or Node(node_id, "", node_id)

    def on(node: Node, verdict: str) -> PastVerdict:
        now = graph.node(node.id)
        stands = bool(now and now.status == node.status)
        return PastVerdict(verdict, node.id, node.type, node.label, stands)

    for node in nodes.values():
        ending = node.status if node.status in RETIRED else ""
        yield on(node, ending or (DONE if node.is_done else ACCEPTED))
    for key, edge in history.edges_added(graph, change.seq).items():
        if edge.type == MENTIONED_IN:  # Also of a task that was done when it was accepted.
            yield on(of(edge.src), ACCEPTED)
        elif edge.type not in PROVENANCE_TYPES:
            label = f"{of(edge.src).label} {edge.type} {of(edge.dst).label}"
            yield PastVerdict(ACCEPTED, edge.name, _LINK, label, bool(graph.edge(key)))
    for op in ops if change.reason.startswith(_SECOND_LOOK) else ():
        if op.kind == EDGE and op.fields.get("kept") and op.fields["type"] == MENTIONED_IN:
            yield on(of(op.fields["src"]), KEPT)


def _rejected(graph: Graph, inbox: Inbox, ops: Sequence[Op]) -> Iterator[PastVerdict]:
    """The journal has only their ids. Their wording is in the inbox of the device that decided."""
    ids = {op.key: op.fields["id"] for op in ops if _is_rejection(op)}
    outlines, standing = inbox.outlines(ids), graph.held(VERDICT, ids)
    for key, claim_id in ids.items():
        kind = _LINK if " " in claim_id else claim_id.partition(":")[0]
        label = (key in outlines and outlines[key].label) or claim_id
        yield PastVerdict(REJECTED, claim_id, kind, label, key in standing)


def _is_rejection(op: Op) -> bool:
    return op.kind == VERDICT and op.fields.get("verdict") == "reject" and "id" in op.fields


@dataclass(frozen=True)
class Rejection:
    """A verdict that stands, with its candidate if this device's inbox still has that."""

    key: str
    source_id: str
    outline: CandidateOutline | None
    along: Sequence[str]  # the keys of the links and names that went with it


def rejections(graph: Graph, inbox: Inbox, name: str) -> list[Rejection]:
    """Of the claim with this id or label, one for each note that proposed it."""
    records = {
        key: fields
        for key, fields in graph.records(VERDICT).items()
        if _is_rejection(Op(VERDICT, key, fields)) and graph.node(str(fields.get("source_id")))
    }
    outlines = inbox.outlines(records)
    labelled = (it for it in outlines.values() if name_key(it.label or "") == name_key(name))
    ids, found = {name, *(it.id for it in labelled)}, []
    for key, fields in records.items():
        if fields["id"] in ids:
            along = inbox.settled_with(key)
            links = [it for it in along if not it.is_node and fields["id"] in it.ends]
            ends = {end for link in links for end in link.ends if not graph.node(end)}
            names = [it for it in along if it.id in ends and it.type in NAME_TYPES]
            keys = [it.key for it in (*links, *names)]
            found.append(Rejection(key, fields["source_id"], outlines.get(key), keys))
    return found
