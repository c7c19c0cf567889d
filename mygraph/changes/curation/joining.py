"""Join two claims that are one, and part them again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from mygraph.changes.anchors import Reanchorer, same_words
from mygraph.changes.curation.plans import Plan, claim_named, quoted
from mygraph.core.change import EDGE, MERGED, NODE, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.ids import name_key
from mygraph.core.records import Edge, Json, Node, edge_name, now
from mygraph.core.vocabulary import ACCEPTED, MENTIONED_IN, STATEMENT_TYPES
from mygraph.search.resolve import resolve
from mygraph.store.graph import Graph
from mygraph.store.history import last_version


def merge(graph: Graph, duplicate_name: str, kept_name: str) -> Plan:
    """The record of it holds keys alone. The history has the rest."""
    gone, kept = claim_named(graph, duplicate_name), claim_named(graph, kept_name)
    if gone.id == kept.id:
        raise UsageError(f"Both are {kept.id} already. Name two different claims.")
    if kept.status != ACCEPTED and gone.status != kept.status:
        raise UsageError(f"{kept.id} is {kept.status}. Confirm it first, or merge the other way.")
    if (gone.type in STATEMENT_TYPES) != (kept.type in STATEMENT_TYPES):
        raise UsageError(
            f"A {gone.type} and a {kept.type} cannot be merged. "
            f"Use `{command_line('link')}` to link them instead."
        )
    ops, moved, node = [Op.delete(NODE, gone.id)], dict[str, str](), cache(graph.node)
    for key, edge in graph.touching(gone.id).items():
        src, dst = (kept.id if end == gone.id else end for end in (edge.src, edge.dst))
        new = replace(edge, src=src, dst=dst)
        # A link between the two, or a quote that both had, has no place of its own now.
        is_new = src != dst and not graph.edge(new.key) and node(src) and node(dst)
        moved[key] = new.key if is_new else ""
        ops.append(Op.delete(EDGE, key))
        if is_new:
            ops.append(Op.put(new))
    known = {name_key(name) for name in (kept.label, *kept.aliases)}
    names = {name_key(name): name for name in (gone.label, *gone.aliases, gone.id)}
    aliases = [name for key, name in names.items() if key not in known]
    tags = [tag for tag in gone.tags if tag not in kept.tags]
    joined = replace(kept, aliases=(*kept.aliases, *aliases), tags=(*kept.tags, *tags))
    record: Json = {
        "into": kept.id,
        "time": now(),
        "edges": moved,
        "aliases": aliases,
        "tags": tags,
    }
    record["pin"] = gone.pinned and not kept.pinned
    ops += [Op.put(replace(joined, pinned=kept.pinned or gone.pinned)), Op(MERGED, gone.id, record)]
    summary = f"Merged {quoted([gone])} into {quoted([kept])}."
    if gone.label == kept.label:
        summary = f"Merged {gone.id} into {kept.id}."
    remark = f"`{command_line('split', gone.id)}` parts them."
    return Plan(f"merge {gone.id} into {kept.id}", summary, [kept.id, gone.id], ops, [remark])


def split(graph: Graph, names: Sequence[str]) -> Plan:
    """What was learnt while they were one stays with the claim that was kept."""
    gone_id, record = _merge_named(graph, names)
    kept, fields = graph.node(record["into"]), last_version(graph, NODE, gone_id)
    if not kept or not fields:
        raise UsageError(
            f"{record['into']} has since been merged or forgotten. Bring it back first."
        )
    gone = Node.from_json(fields)
    aliases, tags = (
        tuple(name for name in getattr(kept, field) if name not in record[field])
        for field in ("aliases", "tags")
    )
    ops = [
        Op.put(gone),
        Op.put(replace(kept, aliases=aliases, tags=tags, pinned=kept.pinned and not record["pin"])),
        Op.delete(MERGED, gone_id),
    ]
    held, named = graph.touching(kept.id), defaultdict[str, list[str]](list)
    for key, edge in held.items():
        named[edge.name].append(key)
    node = cache(lambda key: gone if key == gone_id else graph.node(key))
    edges, updated = [], Reanchorer(graph, node)
    for key, moved_to in record["edges"].items():
        if not (was := last_version(graph, EDGE, key)):
            continue
        edge = Edge.from_json(was)
        # Its key is another if it has been anchored anew since.
        src, dst = (kept.id if end == gone_id else end for end in (edge.src, edge.dst))
        same = (k for k in named[edge_name(src, edge.type, dst)] if same_words(held[k], edge))
        if found := moved_to and (moved_to if moved_to in held else next(same, "")):
            edge = replace(held[found], src=edge.src, dst=edge.dst)
            ops.append(Op.delete(EDGE, found))
        elif moved_to and edge.type != MENTIONED_IN:
            continue  # The link has been removed since.
        if node(edge.src) and node(edge.dst) and (not edge.proof or node(edge.source_id)):
            edges.append(edge := updated(edge))
            ops.append(Op(EDGE, key if key.startswith(edge.key) else edge.key, edge.to_json()))
    _require_evidence(graph, gone, kept, record, edges)
    summary = f"Parted {quoted([gone])} from {quoted([kept])}."
    return Plan(f"split {gone_id}", summary, [gone_id, kept.id], ops, is_restoring=True)


def _require_evidence(
    graph: Graph, gone: Node, kept: Node, record: Json, edges: list[Edge]
) -> None:
    own = {edge.key for edge in graph.mentions(kept.id)}
    had_quotes = any(
        (last_version(graph, EDGE, k) or {}).get("type") == MENTIONED_IN for k in record["edges"]
    )
    has_quotes = any(edge.type == MENTIONED_IN for edge in edges)
    if (had_quotes and not has_quotes) or (own and own <= {*record["edges"].values()}):
        bare = kept if has_quotes else gone
        raise UsageError(f"{bare.id} would have no quote. Restore its note first.")


def _merge_named(graph: Graph, names: Sequence[str]) -> tuple[str, Json]:
    """By either claim, or both. Of several merges into one claim, the last."""
    merges = graph.records(MERGED)
    for name in names:
        for key, record in merges.items():
            if name == key or name_key(name) in map(name_key, record["aliases"]):
                return key, record
    ids = {resolve(graph, name).id for name in names}
    if into := [entry for entry in merges.items() if entry[1]["into"] in ids]:
        return max(into, key=lambda entry: entry[1]["time"])
    raise NotFoundError(f"Nothing was merged into {' or '.join(sorted(ids))}.")
