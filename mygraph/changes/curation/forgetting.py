"""Take claims and sources out of every view, and bring them back. The history keeps them."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from mygraph.changes.amendments import agent_label, proposals
from mygraph.changes.anchors import Reanchorer
from mygraph.changes.curation.plans import Plan, by_id, quoted, unseen
from mygraph.changes.merge import refusal
from mygraph.changes.review.past import rejections
from mygraph.core.change import EDGE, FORGOTTEN, NODE, PROPOSAL, VERDICT, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.ids import name_key
from mygraph.core.printing import counted, listed, one_line
from mygraph.core.records import Edge, Json, Node, now
from mygraph.core.vocabulary import AGENT, MENTIONED_IN, REMARK, SOURCE
from mygraph.search.resolve import path_named, resolve
from mygraph.store.graph import Graph
from mygraph.store.history import last_version
from mygraph.store.inbox import Inbox
from mygraph.store.superseding import retired_again
from mygraph.store.tally import counted_kinds


def forget(graph: Graph, names: Sequence[str]) -> Plan:
    """Each thing named gets a record of what went with it, by key."""
    named = {node.id: node for name in names for node in _named(graph, name)}
    leaving, taken = dict(named), set[str]()
    ops: list[Op] = []
    evidence = cache(lambda claim: {edge.key for edge in graph.mentions(claim)})
    for target in named.values():
        edges = graph.touching(target.id)
        nodes = [target, *_dependants(graph, target, edges, evidence, leaving)]
        leaving |= {node.id: node for node in nodes}
        for node in nodes[1:]:
            edges |= graph.touching(node.id)
        edges = {key: edge for key, edge in edges.items() if key not in taken}
        taken.update(edges)
        mentions = (e for e in edges.values() if e.type == MENTIONED_IN and e.src == target.id)
        verdicts = [refusal(edge, "forget") for edge in mentions if edge.dst not in leaving]
        record = {
            "label": target.label,
            "type": target.type,
            "time": now(),
            "nodes": [node.id for node in nodes],
            "edges": [*edges],
            "verdicts": [op.key for op in verdicts],
            "sources": [
                {field: getattr(node, field) for field in ("id", "path", "part", "hash")}
                for node in nodes
                if node.type == SOURCE and node.path
            ],
        }
        ops += [Op(FORGOTTEN, target.id, _with_earlier(graph, target.id, record)), *verdicts]
    ops += [*(Op.delete(NODE, key) for key in leaving), *(Op.delete(EDGE, key) for key in taken)]
    agents = {node.label for node in named.values() if node.kind == AGENT}
    theirs = (p for p in proposals(graph) if agent_label(p.agent) in agents) if agents else ()
    ops += [Op.delete(PROPOSAL, proposal.key) for proposal in theirs]
    return _forgetting(names, list(named.values()), list(leaving.values()), ops)


def _named(graph: Graph, name: str) -> list[Node]:
    """A folder or an archive stands for all its sources."""
    is_node = graph.node(name) or graph.named(name)
    return (not is_node and graph.sources_in(path_named(name))) or [resolve(graph, name)]


def _dependants(
    graph: Graph,
    target: Node,
    edges: dict[str, Edge],
    evidence: Callable[[str], set[str]],
    leaving: dict[str, Node],
) -> list[Node]:
    """A source's claims that have no other evidence; or a claim's remarks, which say only it.

    `evidence` gives the keys of a claim's mentions, from which those that go are taken here.
    """
    mentions = [edge for edge in edges.values() if edge.type == MENTIONED_IN]
    if target.type != SOURCE:
        sources = filter(None, map(graph.node, {edge.dst for edge in mentions}))
        return [source for source in sources if source.kind == REMARK and source.id not in leaving]
    for edge in mentions:
        evidence(edge.src).discard(edge.key)
    claims = sorted({e.src for e in mentions if e.dst == target.id and e.src not in leaving})
    return [node for key in claims if not evidence(key) and (node := graph.node(key))]


def _with_earlier(graph: Graph, key: str, record: Json) -> Json:
    """A claim may be forgotten, come back from another note, and be forgotten again."""
    earlier = graph.record(FORGOTTEN, key) or {}
    lists = ("nodes", "edges", "verdicts")
    return record | {
        name: [*dict.fromkeys([*earlier.get(name, ()), *record[name]])] for name in lists
    }


def _forgetting(
    given: Sequence[str], named: list[Node], leaving: list[Node], ops: list[Op]
) -> Plan:
    others = leaving[len(named) :]
    what = quoted(named) if len(named) == 1 else _amount(named)
    along = f", with {_amount(others)} that had no other quote" if others else ""
    if len(named) == 1:
        back, erase = command_line("restore", named[0].id), command_line("purge", named[0].id)
        remarks = [f"`{back}` brings it back, and `{erase}` erases it for good."]
    else:
        remarks = [f"`{command_line('restore', *given)}` brings them back."]
    if all(node.type != SOURCE for node in leaving):
        remarks.append(
            f"Its note still has the words, so `{command_line('search')}` finds that passage."
        )
    ids = [node.id for node in leaving]
    return Plan(
        f"forget {by_id(named)}", f"Forgot {what}{along}.", ids, ops, remarks, leaving={*ids}
    )


def _amount(nodes: Collection[Node]) -> str:
    types = Counter(node.type for node in nodes)
    notes = [counted(types[SOURCE], "note")] if types[SOURCE] else []
    return listed([*notes, *counted_kinds(types)])


def listing(graph: Graph) -> list[Json]:
    """What is forgotten, the newest first."""
    rows = [
        {"id": key} | {name: record[name] for name in ("type", "label", "time")}
        for key, record in graph.records(FORGOTTEN).items()
        if not graph.node(key)  # New evidence may have brought it back.
    ]
    return sorted(rows, key=lambda row: row["time"], reverse=True)


def restore(graph: Graph, names: Sequence[str]) -> Plan:
    """Bring back what was forgotten, with the edges whose ends exist."""
    records = graph.records(FORGOTTEN)
    chosen = {
        key: records.pop(key) for key in {k: 0 for name in names for k in _keys(records, name)}
    }
    ids = {graph.survivor(key) for record in chosen.values() for key in record["nodes"]}
    versions = (last_version(graph, NODE, key) for key in sorted(ids) if not graph.node(key))
    nodes = {node.id: node for node in map(Node.from_json, filter(None, versions))}
    holders = {key: holder for holder, record in records.items() for key in record["nodes"]}
    edges, left = _edges(
        graph, [key for record in chosen.values() for key in record["edges"]], nodes, holders
    )
    ops = [Op.delete(FORGOTTEN, key) for key in chosen]
    # Whatever waited in the inbox when they went is proposed again.
    ops += unseen(graph, {edge.source_id for edge in edges.values()} | nodes.keys())
    ops += [Op.delete(VERDICT, key) for record in chosen.values() for key in record["verdicts"]]
    for holder, keys in left.items():
        ops.append(
            Op(FORGOTTEN, holder, records[holder] | {"edges": records[holder]["edges"] + keys})
        )
    ops += [*map(Op.put, nodes.values()), *(Op(EDGE, key, e.to_json()) for key, e in edges.items())]
    retired = retired_again(graph, edges.values())
    ops += map(Op.put, retired)
    remarks = [f"{quoted([node])} is superseded again." for node in retired]
    labels = listed([f"“{record['label']}”" for record in chosen.values()][:3])
    summary = f"Restored {_amount(nodes.values()) if len(nodes) > 1 else labels}."
    return Plan(
        f"restore {listed([*chosen][:3])}", summary, [*nodes], ops, remarks, is_restoring=True
    )


def reconsider(graph: Graph, inbox: Inbox, names: Sequence[str]) -> Plan | None:
    """Put rejected claims back in the inbox, with their links. None unless each was rejected."""
    named = [rejections(graph, inbox, name) for name in names]
    if not all(named):
        return None
    found = [rejection for each in named for rejection in each]
    here = [each.outline for each in found if each.outline]
    keys = [key for each in found for key in (each.key, *each.along)]
    ops = [Op.delete(VERDICT, key) for key in graph.held(VERDICT, keys)]
    lost = {each.source_id for each in found if not each.outline}
    labels = listed([*{f"“{one_line(it.label or it.id, 80)}”": 0 for it in here}] or names)
    where = f"The next `{command_line('ingest')}` proposes" if lost else "Back in the inbox:"
    ids = [*dict.fromkeys(it.id for it in here)] or [*names]
    summary = f"{where} {labels}{' again' if lost else ''}."
    ops += unseen(graph, lost)
    return Plan(f"restore {listed(ids[:3])}", summary, ids, ops, returning=keys)


def _edges(
    graph: Graph, keys: list[str], nodes: dict[str, Node], holders: dict[str, str]
) -> tuple[dict[str, Edge], dict[str, list[str]]]:
    """Those that can come back, and by its holder those that need something still forgotten.

    `nodes` gains each claim that only went for lack of evidence, and has some again.
    """
    found = {
        key: Edge.from_json(fields) for key in keys if (fields := last_version(graph, EDGE, key))
    }
    for edge in found.values():
        went_along = holders.get(edge.src, edge.src) != edge.src and not graph.node(edge.src)
        is_back = edge.type == MENTIONED_IN and edge.dst in nodes and went_along
        if is_back and (fields := last_version(graph, NODE, edge.src)):
            nodes[edge.src] = Node.from_json(fields)
    node, survivor = cache(lambda key: nodes.get(key) or graph.node(key)), cache(graph.survivor)
    updated = Reanchorer(graph, node)
    edges, left, lacking = {}, dict[str, list[str]](), dict[str, str]()
    for key, old in found.items():
        edge = updated(replace(old, src=survivor(old.src), dst=survivor(old.dst)))
        absent = [k for k in (edge.src, edge.dst, edge.source_id) if not node(k)]
        if holder := next((holders[k] for k in absent if k in holders), None):
            left.setdefault(holder, []).append(key)
            lacking |= {edge.src: holder} if edge.type == MENTIONED_IN else {}
        elif edge.src not in absent and edge.dst not in absent and edge.src != edge.dst:
            edges[key if edge == old else edge.key] = edge
    quoted_ids = {edge.src for edge in edges.values() if edge.type == MENTIONED_IN}
    for claim in (lacking.keys() & nodes.keys()) - quoted_ids:
        mend = command_line("restore", lacking[claim])
        raise UsageError(f"{claim} would have no quote. Run `{mend}` first.")
    return edges, left


def _keys(records: dict[str, Json], name: str) -> list[str]:
    """By id, label or path. A claim that went with its source names that source."""
    path, folded = path_named(name), name_key(name)
    tests: tuple[Callable[[str, Json], bool], ...] = (
        lambda key, _: key == name,
        lambda _, record: name_key(record["label"]) == folded,
        lambda _, record: any(Path(s["path"]).is_relative_to(path) for s in record["sources"]),
        lambda _, record: name in record["nodes"],
    )
    for test in tests:
        if found := [key for key, record in records.items() if test(key, record)]:
            return found
    raise NotFoundError(
        f"Nothing called {name!r} is forgotten or rejected. "
        f"`{command_line('restore')}` lists what is forgotten, and "
        f"`{command_line('log WORDS')}` finds a rejected claim."
    )
