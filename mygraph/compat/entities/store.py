"""Entities in our store. Each is a node; that it exists, and each observation, is a mention."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mygraph.changes.agents.agent import Agent, Written
from mygraph.changes.agents.draft import Draft
from mygraph.changes.amendments import reworded
from mygraph.compat.entities.tables import EntityTables, StoredEntity
from mygraph.compat.entities.terms import Editor, Entity, EntityGraph, EntityRelation
from mygraph.compat.formats import memory_server as theirs
from mygraph.core.asserted import peer_of
from mygraph.core.change import Amendment
from mygraph.core.decoding import encodable
from mygraph.core.errors import UsageError
from mygraph.core.ids import digest
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Json, Node
from mygraph.core.vocabulary import MENTIONED_IN, UNREVIEWED
from mygraph.store.graph import Graph

if TYPE_CHECKING:
    from mygraph.reports.export.picture import Picture

log = logging.getLogger(__name__)

T = TypeVar("T")
_ORDERS_IN_A_WRITE = 10**6


class EntityStore:
    """Reads and edits our graph as entities, in an agent's name."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._store = agent, agent.store

    def take_over(self, file: Path) -> None:
        """Import the memory server's file, unless that has been done to its end before."""
        mark = self._store.layout.sidecar / "taken-over" / digest(encodable(str(file)))
        if not (file.is_absolute() and os.path.isfile(file)):  # noqa: PTH113
            if file.name and not mark.exists():
                log.warning(
                    "%s is not the full path of a file, so nothing was imported from it.", file
                )
        elif not mark.exists():
            done = theirs.read(self._store, file)
            for error in done.errors:
                log.warning("%s", error)
            if self._store.has_changes():
                log.warning("Imported %s. That file is not read or written again.", file)
                mark.parent.mkdir(exist_ok=True)
                mark.touch()
        self.named([])  # builds the tables

    def contents(self) -> EntityGraph:
        return self._store.read(lambda graph: EntityTables(graph).everything())

    def named(self, names: Sequence[str]) -> EntityGraph:
        return self._store.read(lambda graph: EntityTables(graph).named(names))

    def containing(self, query: str) -> EntityGraph:
        return self._store.read(lambda graph: EntityTables(graph).containing(query))

    def picture(self, part: EntityGraph, limit: int, focus: str) -> "Picture":
        """The nodes of these entities, with their quotes; of too many, the newest."""
        from mygraph.reports.export.picture import picture

        def take(graph: Graph) -> "Picture":
            tables = EntityTables(graph)
            names = [focus, *(entity.name for entity in part.entities[-limit:])]
            centre, *others = (held.node_id if held else "" for held in map(tables.held, names))
            omitted = len(part.entities) - len(others)
            return picture(graph, {centre, *others} - {""}, omitted, focus=centre)

        return self._store.read(take)

    def write(self, reason: str, plan: Callable[[Editor], T]) -> Written[T]:
        def edit(draft: Draft) -> T:
            editor = _StoreEditor(draft)
            result = plan(editor)
            editor.finish()
            return result

        return self._agent.write(reason, edit)


class _StoreEditor:
    """A relation may name an entity that does not exist. A bare node then stands in for it."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._graph, self._tables = draft, draft.graph, EntityTables(draft.graph)
        self._asserter = draft.asserter(theirs.FORMAT)
        self._lines = count(self._tables.last_line() + 1)
        self._removed: set[str] = set()  # the keys of edges
        self._added: set[str] = set()
        self._created: dict[str, Node] = {}
        self._stand_ins: dict[str, Node] = {}
        self.version = draft.graph.version

    def entity(self, name: str) -> Entity | None:
        if held := self._tables.held(name):
            return held.entity
        awaited = self._awaited.get(name)
        return Entity(name, theirs.peer(awaited[1])["data"]["entityType"]) if awaited else None

    def is_taken(self, name: str) -> bool:
        """One of the owner's claims can still be declared, or its observations would be lost."""
        return bool((held := self._tables.held(name)) and held.is_declared)

    def relations_of(self, name: str) -> list[EntityRelation]:
        return [*dict.fromkeys(self._tables.relations_of(name).values())]

    def has_link(self, relation: EntityRelation) -> bool:
        return bool(self._tables.keys_of(relation))

    def create(self, entity: Entity) -> bool:
        node = self._home(entity)
        edges = [self._declaration(node, entity, next(self._lines))]
        edges += self._observations(node, entity.name, entity.observations)
        if is_done := self._add(Amendment((node,), self._new(edges))):
            self._created[entity.name] = node
        return is_done

    def update(self, old: Entity, new: Entity) -> bool:
        node, with_it = self._end(old.name)
        known = {*old.observations}
        added = [text for text in new.observations if text not in known]
        if new == replace(old, observations=(*old.observations, *added)):
            change = Amendment(edges=self._new(self._observations(node, new.name, added)))
        else:
            change = self._rewritten(node, old, new, added)
        if with_it and change.edges:
            change = replace(change, nodes=(node,), edges=(*with_it, *change.edges))
        return self._add(change)

    def _rewritten(self, node: Node, old: Entity, new: Entity, added: list[str]) -> Amendment:
        held = self._tables.held(old.name)
        own = self._mentions(held) if held else []
        declarations = [edge for edge in own if "data" in theirs.peer(edge)]
        dropped = {*old.observations} - {*new.observations}
        removed = [edge for edge in own if edge.excerpt in dropped and edge not in declarations]
        wording = {"body": ""} if node.body in dropped else {}
        if new.observations == (*(t for t in old.observations if t not in dropped), *added):
            edges = self._observations(node, new.name, added)
        else:
            edges = self._reordered(node, new, own, added)
            removed += [edge for edge in edges if self._graph.edge(edge.key)]
        is_bare = own and not edges and len(removed) == len(own)
        if is_bare or (new.name, new.type) != (old.name, old.type):
            wording |= self._renamed(node, old, new)
            line = int(held.line) if held and held.is_declared else next(self._lines)
            edges.append(self._declaration(reworded(node, wording), new, line))
            removed += declarations
        keys, edits = tuple(edge.key for edge in removed), {node.id: wording} if wording else {}
        return Amendment((), self._new(edges, keys), edits, (), keys)

    def _renamed(self, node: Node, old: Entity, new: Entity) -> dict[str, str]:
        """A node that has several entities keeps its own label and type."""
        if len(self._tables.on_node(node.id)) > 1:
            return {}
        worded = theirs.entity_node(_named(new.name), new.type)
        label = {"label": worded.label} if new.name != old.name else {}
        return label | ({"type": worded.type} if new.type != old.type else {})

    def delete(self, name: str) -> bool:
        held, keys = self._tables.held(name), [*self._tables.relations_of(name)]
        if held and len(self._tables.on_node(held.node_id)) == 1:
            touching = self._graph.touching(held.node_id)
            elsewhere = tuple(key for key in keys if key not in touching)
            is_done = self._add(Amendment(removed_nodes=(held.node_id,), removed_edges=elsewhere))
            self._removed.update(touching if is_done else ())
            return is_done
        keys += [edge.key for edge in self._mentions(held)] if held else []
        return self._add(Amendment(removed_edges=tuple(keys)))

    def link(self, relation: EntityRelation) -> bool:
        line = {"type": "relation", **relation.to_json()}
        ends = [self._end(name) for name in (relation.src, relation.dst)]
        edge = theirs.relation(
            self._asserter, ends[0][0].id, ends[1][0].id, next(self._lines), line
        )
        nodes = {node.id: node for node, mentions in ends if mentions}
        edges = self._new([*ends[0][1], *ends[1][1], edge])
        return edge in edges and self._add(Amendment(tuple(nodes.values()), edges))

    def unlink(self, relation: EntityRelation) -> bool:
        return self._add(Amendment(removed_edges=tuple(self._tables.keys_of(relation))))

    def finish(self) -> None:
        """Relations go over to the entities that they waited for, and idle stand-ins go."""
        graph, homes = self._graph, self._created
        in_use = {node.id for node in homes.values()}
        waiting = (each for name in homes for each in self._tables.relations_of(name).items())
        for key, relation in dict(waiting).items():
            if (edge := graph.edge(key)) and edge.status == UNREVIEWED:
                src, dst = (
                    homes[name].id if name in homes and self._stands_in(end) else end
                    for name, end in ((relation.src, edge.src), (relation.dst, edge.dst))
                )
                if (src, dst) != (edge.src, edge.dst):
                    moved = replace(edge, src=src, dst=dst)
                    in_use.update((src, dst))
                    self._add(Amendment(edges=(moved,), removed_edges=(key,)))
        edges = filter(None, map(graph.edge, [*self._removed]))
        ends = {end for e in edges if e.type != MENTIONED_IN for end in (e.src, e.dst)}
        for end in sorted(ends - in_use):
            if self._stands_in(end):
                links = {k for k, e in graph.touching(end).items() if e.type != MENTIONED_IN}
                if links <= self._removed:
                    self._draft.add(Amendment(removed_nodes=(end,)))

    def _add(self, amendment: Amendment) -> bool:
        if is_done := self._draft.add(amendment):
            self._removed.update(amendment.removed_edges)
            self._added.update(edge.key for edge in amendment.edges)
        return is_done

    def _new(self, edges: Iterable[Edge], removed: Sequence[str] = ()) -> tuple[Edge, ...]:
        """Of two that have one key, the first."""
        by_key = {edge.key: edge for edge in reversed([*edges])}
        return tuple(
            edge
            for key, edge in reversed(by_key.items())
            if key in removed or not (key in self._added or self._graph.edge(key))
        )

    def _stands_in(self, node_id: str) -> bool:
        node = self._graph.node(node_id)
        return bool(node and node.status == UNREVIEWED and not self._tables.on_node(node_id))

    def _home(self, entity: Entity) -> Node:
        """The owner's claim of that name if there is one, so that both are one memory."""
        node = theirs.entity_node(_named(entity.name), entity.type)
        named = self._tables.held(entity.name)
        held = self._graph.node(named.node_id if named else node.id)
        is_own = named and not named.is_declared
        if held and held.label == entity.name and (is_own or self._stands_in(held.id)):
            return held
        return self._draft.placed(node, entity.name)

    def _end(self, name: str) -> tuple[Node, list[Edge]]:
        """The node of this name, with the evidence that it needs if the graph lacks it."""
        held = self._tables.held(name)
        if node := held and self._graph.node(held.node_id):
            return node, []
        if name in self._awaited:
            return self._awaited[name][0], [self._awaited[name][1]]
        node = theirs.entity_node(_named(name), "")
        node = replace(node, id=f"{node.id}-{digest(name, length=6)}")
        if name not in self._stand_ins:
            self._stand_ins[name] = self._draft.placed(node, name, lambda _: True)
        node = self._stand_ins[name]
        return node, [] if self._graph.node(node.id) else [
            self._asserter.mention(node.id, name, {})
        ]

    @cached_property
    def _awaited(self) -> dict[str, tuple[Node, Edge]]:
        found = ((theirs.peer(edge), node, edge) for node, edge in self._draft.awaiting)
        return {peer["data"]["name"]: (node, edge) for peer, node, edge in found if "data" in peer}

    def _mentions(self, held: StoredEntity) -> list[Edge]:
        """Of the entities on one node, the first also has all that names none of them."""
        first, *others = (each.entity.name for each in self._tables.on_node(held.node_id))

        def owner(edge: Edge) -> str:
            peer = peer_of(edge, theirs.FORMAT) or {}
            name = peer.get("of") or peer.get("data", {}).get("name")
            return str(name) if name in others else first

        return [e for e in self._graph.mentions(held.node_id) if owner(e) == held.entity.name]

    def _declaration(self, node: Node, entity: Entity, number: int) -> Edge:
        line: Json = {"type": "entity", "name": entity.name, "entityType": entity.type}
        return theirs.declaration(self._asserter, node, number, line)

    def _observations(self, node: Node, name: str, texts: Sequence[str]) -> list[Edge]:
        # After all that are there, without reading them.
        numbered = enumerate(texts, self.version * _ORDERS_IN_A_WRITE)
        return [theirs.observation(self._asserter, node, name, *each) for each in numbered]

    def _reordered(self, node: Node, new: Entity, own: list[Edge], added: list[str]) -> list[Edge]:
        """What the owner has accepted keeps its place."""
        held = {e.excerpt: e for e in own if e.status == UNREVIEWED and "of" in theirs.peer(e)}
        return [
            replace(held.get(text, edge), extra=edge.extra)
            for order, text in enumerate(new.observations)
            if text in held or text in added
            for edge in [theirs.observation(self._asserter, node, new.name, order, text)]
        ]


def _named(name: str) -> str:
    if not one_line(name):
        raise UsageError("A name is empty, or all private. Nothing was stored.")
    return name
