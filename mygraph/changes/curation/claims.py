"""Changes to what the graph says of a claim or a link."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mygraph.changes.amendments import retired
from mygraph.changes.curation.plans import (
    Plan,
    by_id,
    claim_named,
    link_named,
    quoted,
    relation_type,
)
from mygraph.changes.drift import live_drift
from mygraph.changes.merge import OWNER_SOURCE, Merge, refusal
from mygraph.changes.review.second_looks import accept_ops
from mygraph.core.candidates import Tie
from mygraph.core.change import EDGE, NODE, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.printing import one_line
from mygraph.core.proof.locate import LocatedQuote, Locator
from mygraph.core.proof.support import doubt_node, surroundings_of
from mygraph.core.records import Edge, Json, Node, now, today
from mygraph.core.redaction import fit_to_keep
from mygraph.core.vocabulary import (
    ACCEPTED,
    CONFIDENCES,
    DONE,
    HIGH,
    MENTIONED_IN,
    RELATION_TYPES,
    RETIRED,
    RETRACTED,
    SOURCE,
    SUPERSEDES,
    TASK_STATES,
)
from mygraph.search.resolve import resolve, resolve_type
from mygraph.store.graph import Graph

EDITABLE = ("label", "body", "type", "confidence", "aliases", "tags")


def edit(graph: Graph, name: str, changes: Json) -> Plan:
    """The id and the quotes stay. If the new wording outruns them, that is said, and allowed."""
    old = claim_named(graph, name)
    new = replace(old, **{key: checked_field(graph, key, value) for key, value in changes.items()})
    remarks = []
    for edge in graph.mentions(old.id, 1):
        if edge.proof and (copy := graph.copies.of(edge)):
            setting = surroundings_of(LocatedQuote(edge.excerpt, edge.proof), Locator(copy), "")
            doubts = [d for d in doubt_node(new, setting) if d not in doubt_node(old, setting)]
            remarks = [
                f"Its quote may not support the new wording: {doubt.detail}." for doubt in doubts
            ]
    return Plan(f"edit {old.id}", f"Edited {quoted([new])}.", [old.id], [Op.put(new)], remarks)


def checked_field(graph: Graph, key: str, value: object) -> Any:
    """The value for one editable field, cleaned. Raises UsageError if it will not do."""

    def clean(text: object) -> str:
        if not isinstance(text, str):
            shape = "text, in a list" if key in ("aliases", "tags") else "text"
            raise UsageError(f"{key} must be {shape}.")
        return fit_to_keep(text).strip()

    if key not in EDITABLE:
        raise UsageError(f"{key} cannot be edited. These can: {', '.join(EDITABLE)}.")
    if key in ("aliases", "tags"):
        items = value if isinstance(value, list | tuple) else [None]
        return tuple(dict.fromkeys(filter(None, (one_line(clean(item)) for item in items))))
    text = clean(value)
    if key == "type" and (text := resolve_type(graph, text)) == SOURCE:
        raise UsageError("A claim cannot become a source.")
    if key == "confidence" and text not in CONFIDENCES:
        raise UsageError(f"Confidence is one of {', '.join(CONFIDENCES)}.")
    if key == "label" and not (text := one_line(text)):
        raise UsageError(f"The label is empty. `{command_line('forget')}` removes a claim.")
    return text


def link(graph: Graph, src_name: str, word: str, dst_name: str, because: str) -> Plan:
    """Link two claims on the owner's word. `because` is kept as the evidence."""
    if (kind := link_type(word)) == SUPERSEDES:
        return supersede(graph, dst_name, src_name, "")
    src, dst = two_claims(graph, src_name, dst_name)
    merge = Merge(graph)
    merge.tie(Tie(src.id, kind, dst.id), fit_to_keep(because).strip())
    summary = f"Linked {quoted([src])} {kind} {quoted([dst])}."
    return Plan(f"link {src.id} {kind} {dst.id}", summary, [src.id, dst.id], merge.ops())


def link_type(word: str) -> str:
    """The relation that a word names. Raises UsageError if the owner cannot draw it."""
    if (kind := relation_type(word) or "") not in RELATION_TYPES:
        raise UsageError(
            f"{word!r} is not a type of link. Use one of: {', '.join(RELATION_TYPES)}."
        )
    return kind


def supersede(graph: Graph, old_name: str, new_name: str, day: str) -> Plan:
    """The old claim held until the new one was said."""
    old, new = two_claims(graph, old_name, new_name)
    if new.status in RETIRED:
        mend = command_line("confirm", new.id)
        raise UsageError(
            f"{new.id} is {new.status}, so it cannot replace another claim. "
            f"`{mend}` makes it current again."
        )
    last = graph.said(old.id)[1]
    later = next((said for said in graph.said(new.id) if said >= last), "")
    remarks = (
        [f"Check the order: {old.id} was last said on {last}, later than its replacement."]
        if not later and not day
        else []
    )
    merge, day = Merge(graph), day or later or today()
    merge.tie(Tie(new.id, SUPERSEDES, old.id, day))
    summary = f"{quoted([new])} supersedes {quoted([old])}, as of {day}."
    return Plan(f"supersede {old.id}", summary, [old.id, new.id], merge.ops(), remarks)


def two_claims(graph: Graph, one: str, other: str) -> tuple[Node, Node]:
    """The two claims so named, which must differ."""
    first, second = claim_named(graph, one), claim_named(graph, other)
    if first.id == second.id:
        raise UsageError(f"Both are {first.id}. Name two different claims.")
    return first, second


def retract(graph: Graph, names: Sequence[str], day: str) -> Plan:
    """A claim stays, as history. A link goes."""
    if edges := link_named(graph, names):
        name = next(iter(edges.values())).name
        ops = [op for k, e in edges.items() for op in (Op.delete(EDGE, k), refusal(e, "retract"))]
        return Plan(f"retract {name}", f"Removed the link {name}.", [name], ops)
    nodes = [claim_named(graph, name) for name in names]
    for node in nodes:
        if day and day < (first := graph.said(node.id)[0]):
            raise UsageError(f"{node.id} was first said on {first}. Give a later date with --on.")
    ops = [Op.put(retired(n, RETRACTED, day)) for n in nodes if n.status != RETRACTED or day]
    return Plan(
        f"retract {by_id(nodes)}", f"Retracted {quoted(nodes)}.", [n.id for n in nodes], ops
    )


def pin(graph: Graph, names: Sequence[str], pinned: bool) -> Plan:
    nodes = [claim_named(graph, name) for name in names]
    for node in (node for node in nodes if pinned and node.status in RETIRED):
        raise UsageError(
            f"{node.id} is {node.status}. `{command_line('confirm')}` makes it current again."
        )
    summary = f"Pinned {quoted(nodes)}: `{command_line('context')}` gives it first."
    return Plan(
        f"{'pin' if pinned else 'unpin'} {by_id(nodes)}",
        summary if pinned else f"Unpinned {quoted(nodes)}.",
        [node.id for node in nodes],
        [Op.put(replace(node, pinned=pinned)) for node in nodes],
    )


def mark(graph: Graph, name: str, state: str) -> Plan:
    """Mark a task done, or open again. Only a note of a later day overrules that."""
    node = claim_named(graph, name)
    if state not in TASK_STATES:
        raise UsageError(f"A task is {' or '.join(TASK_STATES)}, not {state!r}.")
    if not node.is_task:
        mend = command_line("retract", node.id)
        raise UsageError(f"{node.id} is not a task. If it no longer holds, run `{mend}`.")
    marked = replace(node, state=DONE if state == DONE else "", confirmed_at=now())
    ops = [Op.put(marked)] if marked.state != node.state else []
    return Plan(f"mark {node.id} {state}", f"Marked {quoted([node])} {state}.", [node.id], ops)


def confirm(graph: Graph, names: Sequence[str]) -> Plan:
    """The owner vouches for it as it is. For a source: for all that waits from there."""
    if edges := link_named(graph, names):
        name = next(iter(edges.values())).name
        strong = {
            k: replace(e, status=ACCEPTED, confidence=e.confidence if e.derived else HIGH)
            for k, e in edges.items()
        }
        return Plan(f"confirm {name}", f"Confirmed {name}.", [name], _renewed(graph, strong))
    named = [resolve(graph, name) for name in names]
    nodes = [node for node in named if node.type != SOURCE]
    edges = {key: edge for node in named for key, edge in graph.touching(node.id).items()}
    sources = {node.id for node in named if node.type == SOURCE}
    cited = {e.src for e in edges.values() if e.type == MENTIONED_IN and e.dst in sources}
    waiting = cited.intersection(graph.unreviewed()) if cited else set()
    accepted = (*accept_ops(graph, waiting, sources), *accept_ops(graph, {n.id for n in nodes}, ()))
    ops = {(op.kind, op.key): op for op in accepted}
    for node in nodes:
        ops[NODE, node.id] = Op(NODE, node.id, ops[NODE, node.id].fields | {"confidence": HIGH})
    for key, edge in list(edges.items()):
        if (edge.type, edge.source_id) == (SUPERSEDES, OWNER_SOURCE) and (NODE, edge.dst) in ops:
            ops[EDGE, key] = Op.delete(EDGE, key)
            del edges[key]
        elif (EDGE, key) in ops or edge.source_id in sources:
            edges[key] = replace(edge, status=ACCEPTED)
    what = quoted(nodes) if not sources else f"what {quoted(named)} says"
    changes = [*ops.values(), *_renewed(graph, edges)]
    return Plan(f"confirm {by_id(named)}", f"Confirmed {what}.", [n.id for n in named], changes)


def _renewed(graph: Graph, edges: dict[str, Edge]) -> list[Op]:
    """Seen today, and kept even where the note has lost the words."""
    gone, time = live_drift(graph, {edge.source_id for edge in edges.values()}).gone, now()
    return [
        Op(EDGE, key, replace(edge, last_seen=time, kept=edge.kept or key in gone).to_json())
        for key, edge in edges.items()
        if graph.node(edge.src) and graph.node(edge.dst)
    ]
