"""Hear of purges. A change only ever loses content, so devices keep what its editions share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mygraph.changes.purge.doomed import Doomed
from mygraph.changes.purge.erase import erase_as_elsewhere
from mygraph.changes.sync.batch import SentChange
from mygraph.changes.sync.folder import Folder
from mygraph.core.change import CURSOR, EDGE, NODE, TOMBSTONE, Op
from mygraph.core.errors import InputError
from mygraph.core.records import Node
from mygraph.core.vocabulary import SOURCE, UNVERIFIED, VERIFIED
from mygraph.store import admission, history
from mygraph.store.journal import edition
from mygraph.store.store import Store


def shrink(store: Store, folder: Folder) -> tuple[bool, dict[str, str]]:
    """Whether anything was erased here, and by id why any edition was refused."""
    others = list(_other_editions(store, folder))
    if not others:
        return False, {}
    refused, lesser = dict[str, str](), dict[str, Sequence[Op]]()
    with store.writing():
        held = {c.id: (c, ops) for c, ops in store.journal.find({s.change.id for s in others})}
        stones = store.read(lambda graph: graph.keys(TOMBSTONE))
        for sent in (sent for sent in others if sent.change.id in held):
            change, whole = held[key := sent.change.id]
            try:
                ops = _shared(lesser.get(key, whole), sent.ops)
                admission.admit_arrival(store.copies, _altered(whole, ops), stones)
            except InputError as error:
                refused[key] = str(error)
                continue
            if ops != whole or not edition(change, whole):
                lesser[key] = ops
        if lesser:
            lost = (op for key, ops in lesser.items() for op in _altered(ops, held[key][1]))
            erase_as_elsewhere(store, _doomed(list(lost), lesser), lesser)
    return bool(lesser), refused


def _other_editions(store: Store, folder: Folder) -> Iterator[SentChange]:
    ours = store.read(history.editions)
    for name, contents in folder.of_space(store.layout.space_name).items():
        differing = {
            listed.id
            for listed in contents.changes
            if listed.edition and ours.get(listed.id, listed.edition) != listed.edition
        }
        for item in folder.read(name) if differing else ():
            if isinstance(item, SentChange) and item.change.id in differing:
                yield item


def _altered(before: Sequence[Op], after: Sequence[Op]) -> list[Op]:
    """Those of `after` that `before` does not have as they are."""
    known = {(op.kind, op.key): op for op in before}
    return [op for op in after if known.get((op.kind, op.key)) != op]


def _shared(ours: Sequence[Op], theirs: Sequence[Op]) -> list[Op]:
    kept = {(op.kind, op.key): op for op in theirs}
    shared = []
    for op in ours:
        other = op if op.kind == CURSOR else kept.get((op.kind, op.key))
        if other == op:
            shared.append(op)
        elif other:
            fields = _common(op.fields, other.fields)
            for name in ("aliases", "tags", "owners") if op.kind == NODE else ():
                if fields.get(name) == []:  # A node's record has no empty list.
                    del fields[name]
            shared.append(replace(op, fields=fields))
    return shared


def _common(one: Any, other: Any) -> Any:
    if one == other:
        return one
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: _common(value, other[key]) for key, value in one.items() if key in other}
    if isinstance(one, list) and isinstance(other, list):
        return [item for item in one if item in other]
    if (one, other) in ((VERIFIED, UNVERIFIED), (UNVERIFIED, VERIFIED)):
        return UNVERIFIED  # The version that it quoted was erased.
    if "" in (one, other):
        return ""
    raise InputError(
        "this device has a different change with the same id, and a purge does not explain "
        "the difference"
    )


def _doomed(lost: Sequence[Op], lesser: dict[str, Sequence[Op]]) -> Doomed:
    """By what the journal loses, the inbox and the logs know what to lose."""
    doomed = Doomed()
    left = {(op.kind, op.key): op.fields for ops in lesser.values() for op in ops}
    for op in (op for op in lost if op.kind in (NODE, EDGE) and not op.deletes):
        if fields := left.get((op.kind, op.key)):
            details = _details(op.fields) - _details(fields) if op.kind == NODE else set()
            doomed.details.setdefault(op.key, set()).update(details)
        elif op.kind == EDGE:
            doomed.edges.add(op.key)
        elif op.fields["type"] != SOURCE:
            doomed.claims.add(op.key)
        else:
            doomed.sources[op.key] = path = op.fields.get("path", "")
            doomed.paths.update([path] if path and not op.fields.get("part") else ())
    return doomed


def _details(fields: dict[str, Any]) -> set[str]:
    node = Node.from_json(fields)
    return {node.body, *node.aliases, *node.tags, *node.owners, node.due} - {""}
