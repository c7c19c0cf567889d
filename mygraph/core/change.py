"""A change, the only way in which anything is written; and the amendments that agents ask for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from mygraph.core.ids import digest
from mygraph.core.records import Edge, Json, Node
from mygraph.core.vocabulary import ACCEPTED, DONE

FORMAT = 1

# The kinds of record.
NODE = "node"
EDGE = "edge"
VERDICT = "verdict"  # a rejected candidate
SEEN = "seen"  # the version of a source that an extractor has read
FORGOTTEN = "forgotten"  # what one `forget` removed
MERGED = "merged"  # a claim that was joined to another
TOMBSTONE = "tombstone"  # the hash of something that was purged
PROPOSAL = "proposal"  # what an agent wants done, and only the owner may do
CURSOR = "cursor"  # the cursors that a purge took out of one change
THREAD = "thread"  # the owner's word on which thread a thread or an item belongs to
GRAPH = "graph"  # top-level fields of an adopted graph file

# Reasons that the history is asked about.
RESET, SEEDED = "reset", "seed the demo graph"
PURGED = "(purged)"  # the reason of a change from which a purge took something

DELETED: Json = {"deleted": True}


def tombstone(name: str) -> str:
    """The key under which a purge records a name without keeping it."""
    return digest("purged", name, length=32)


def claim_tombstone(node_id: str) -> str:
    """It bars nothing. It tells other devices that what they wrote of that claim must go too."""
    return tombstone(f"claim {node_id}")


def private_tombstone(version: str) -> str:
    """It bars nothing. It tells other devices to erase that text, unless a record cites it."""
    return tombstone(f"private {version}")


@dataclass(frozen=True)
class Op:
    """Set one record's fields. The store fills in `replaces`, unless it settles a conflict."""

    kind: str
    key: str
    fields: Json
    replaces: tuple[str, ...] = ()

    @classmethod
    def put(cls, record: Node | Edge) -> Self:
        if isinstance(record, Node):
            return cls(NODE, record.id, record.to_json())
        return cls(EDGE, record.key, record.to_json())

    @classmethod
    def delete(cls, kind: str, key: str) -> Self:
        return cls(kind, key, DELETED)

    @property
    def deletes(self) -> bool:
        # A node or edge may carry a "deleted" of its own from an adopted file; it has a type.
        return self.fields.get("deleted") is True and "type" not in self.fields


@dataclass(frozen=True)
class Change:
    """What a change says of itself. Its operations travel beside it: they can be very many."""

    id: str
    counter: int
    seq: int
    time: str
    actor: str
    reason: str
    undoes: str = ""
    synced: bool = False  # It came from another device. Like `seq`, this does not travel.


def wording(node: Json | None) -> tuple[str, ...]:
    """What two versions of a claim must share, for the rest to be bookkeeping."""
    if not node:
        return ()
    is_done = node["status"] == ACCEPTED and node.get("state") == DONE
    return node["label"], node["body"], DONE if is_done else node["status"]


@dataclass(frozen=True)
class Amendment:
    """What an agent wants done to the graph, to be done whole or not at all."""

    nodes: tuple[Node, ...] = ()  # to add
    edges: tuple[Edge, ...] = ()
    edits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # new wording, by node
    removed_nodes: tuple[str, ...] = ()  # with their edges
    removed_edges: tuple[str, ...] = ()  # by key

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def key(self) -> str:
        """The same however often it is asked for."""
        added = [(node.id, node.label, node.body, node.tags) for node in self.nodes]
        said = [edge.key for edge in self.edges]
        return digest(json.dumps([added, said, self.edits, self.removed_nodes, self.removed_edges]))

    def to_json(self) -> Json:
        return {
            "nodes": [node.to_json() for node in self.nodes],
            "edges": [edge.to_json() for edge in self.edges],
            "edits": {key: dict(wording) for key, wording in self.edits.items()},
            "removed_nodes": [*self.removed_nodes],
            "removed_edges": [*self.removed_edges],
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(
            tuple(map(Node.from_json, data["nodes"])),
            tuple(map(Edge.from_json, data["edges"])),
            data["edits"],
            tuple(data["removed_nodes"]),
            tuple(data["removed_edges"]),
        )
