"""The secrets that a journal or its source copies hold, as the index lists them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mygraph.core.change import EDGE, NODE, PROPOSAL, Op
from mygraph.core.printing import mask_from_now_on, named_secrets
from mygraph.core.records import Json
from mygraph.core.redaction import secrets_in
from mygraph.core.vocabulary import ASSERTED
from mygraph.store.copies import Copies

_APART = "\n\0\n"  # No secret's name reaches across this.


def record_secrets(db: sqlite3.Connection, ops: Sequence[Op], copies: Copies) -> None:
    """List those of one change, each with the source or claim whose purge would erase it."""
    texts = [*_texts(ops, copies)]
    if secrets_in(_APART.join(text for _, text in texts)):
        rows = ((*secret, holder) for holder, text in texts for secret in named_secrets(text))
        db.executemany("INSERT OR IGNORE INTO secrets VALUES (?, ?, ?)", rows)


def mask_secrets(db: sqlite3.Connection) -> None:
    mask_from_now_on(db.execute("SELECT name, value FROM secrets"))


def secret_holders(db: sqlite3.Connection) -> list[str]:
    """The ids to purge. A claim is among them only if no source accounts for its secret."""
    by_value = defaultdict(set)
    for value, holder in db.execute("SELECT value, holder FROM secrets"):
        by_value[value].add(holder)
    found: set[str] = set()
    for holders in by_value.values():
        found |= {key for key in holders if key.startswith("source:")} or holders
    return sorted(found)


def _texts(ops: Sequence[Op], copies: Copies) -> Iterator[tuple[str, str]]:
    for op in (op for op in ops if not op.deletes):
        if op.kind == NODE:
            yield _of_node(op.fields)
            if copy := copies.load(op.fields.get("hash", "")):
                yield op.key, copy.text
        elif op.kind == EDGE and not copies.has(op.fields.get("proof", {}).get("hash", "")):
            yield _of_edge(op.fields)
        elif op.kind == PROPOSAL:
            yield from map(_of_node, op.fields["nodes"])
            yield from map(_of_edge, op.fields["edges"])
            for key, wording in op.fields["edits"].items():
                yield _of_node({**wording, "id": key})


def _of_node(node: Json) -> tuple[str, str]:
    texts = (node.get("label", ""), node.get("body", ""), *node.get("aliases", ()))
    return node["id"], _APART.join(texts)


def _of_edge(edge: Json) -> tuple[str, str]:
    source = "" if edge.get("evidence") == ASSERTED else edge.get("source_id")
    return source or edge["src"], edge.get("excerpt", "")
