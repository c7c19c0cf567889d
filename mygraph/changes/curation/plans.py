"""What a curation will do, finding what it is about, and committing it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from mygraph.core.change import SEEN, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.printing import counted, one_line
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import DERIVED_TYPES, RELATION_TYPES, SOURCE
from mygraph.search.resolve import resolve
from mygraph.sources.document import Document
from mygraph.store import superseding
from mygraph.store.graph import Graph
from mygraph.store.store import Store


@dataclass
class Plan:
    """The operations of one change by the owner, with what to tell them of it."""

    reason: str  # for the log
    summary: str
    ids: list[str]
    ops: list[Op]
    remarks: list[str] = field(default_factory=list)
    is_restoring: bool = False
    leaving: set[str] = field(default_factory=set)  # nodes whose candidates should stop waiting
    returning: list[str] = field(default_factory=list)  # the keys of candidates that wait again


def claim_named(graph: Graph, name: str) -> Node:
    """The claim with this id or label. Raises UsageError for a source."""
    if (node := resolve(graph, name)).type == SOURCE:
        raise UsageError(f"{node.id} is a note or another source. Name a claim instead.")
    return node


def relation_type(word: str) -> str | None:
    spelt = word.upper().replace("-", "_").replace(" ", "_")
    return spelt if spelt in (*RELATION_TYPES, *DERIVED_TYPES) else None


def link_named(graph: Graph, names: Sequence[str]) -> dict[str, Edge] | None:
    """The edges of SRC TYPE DST, by key. None if `names` are not of that form."""
    if len(names) != 3 or not (relation_type(names[1]) or names[1].isupper()):
        return None
    src, dst, kind = resolve(graph, names[0]), resolve(graph, names[2]), relation_type(names[1])
    wanted = src.id, kind or names[1], dst.id
    edges = {k: e for k, e in graph.touching(src.id).items() if (e.src, e.type, e.dst) == wanted}
    if not edges:
        raise NotFoundError(
            f"There is no link {' '.join(wanted)}. `{command_line('show')}` lists a claim's links."
        )
    return edges


def unseen(graph: Graph, source_ids: Container[str]) -> list[Op]:
    """Has the next ingest read these sources again."""
    return [Op.delete(SEEN, key) for key in graph.keys(SEEN) if key.partition(" ")[0] in source_ids]


def quoted(nodes: Sequence[Node]) -> str:
    """For a message: one claim's label in quotation marks, or else how many there are."""
    return f"“{one_line(nodes[0].label, 80)}”" if len(nodes) == 1 else counted(len(nodes), "claim")


def by_id(nodes: Sequence[Node]) -> str:
    """For the log: one node's id, or else how many there are."""
    return nodes[0].id if len(nodes) == 1 else counted(len(nodes), "node")


@dataclass(frozen=True)
class Curated:
    """What a curation did."""

    change: str | None  # None if it was so already
    ids: list[str]  # of what it is about
    summary: str
    remarks: list[str] = field(default_factory=list)


def commit(
    store: Store, planning: Callable[[Graph], Plan], remark: Document | None = None
) -> Curated:
    """Plan and commit under the lock. `remark` is a new source that the plan quotes."""
    if not store.has_changes():
        store.read(planning)  # so that a mistake makes no store
    with store.writing():
        plan = store.read(planning)
        for node in store.read(lambda graph: superseding.reinstated(graph, plan.ops)):
            plan.ops.append(Op.put(node))
            plan.summary += f" {superseding.told(node)}"
        store.copies.save([remark.source] if remark else [])
        change = store.commit(plan.reason, lambda _: plan.ops, restoring=plan.is_restoring)
        if change and plan.leaving:
            waiting = (item.outline for item in store.inbox().waiting())
            keys = [each.key for each in waiting if plan.leaving & {each.id, *each.needs}]
            store.settle(change, [], keys)
        if change and plan.returning:
            store.inbox().put_back(change.id, plan.returning)
    return Curated(change.id if change else None, plan.ids, plan.summary, plan.remarks)
