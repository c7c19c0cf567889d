"""The canvas in a chat, on the entities of another memory server's file."""

from dataclasses import replace

from mygraph.changes.canvas import ADD, DELETE, EDIT, LINK, CanvasEdit, Drawn
from mygraph.compat.entities.edits import Edits
from mygraph.compat.entities.terms import (
    Editor,
    Entity,
    EntityGraph,
    EntityRelation,
    EntityStorage,
    observations,
)
from mygraph.core.records import Edge, Node
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import ASSERTED
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.export.picture import Picture


def draw_in(storage: EntityStorage, edit: CanvasEdit) -> Drawn:
    """Where nodes are entities: an id is a name, and each line of a body is an observation."""
    name, label, word = clean([edit.id, edit.label or "", edit.type or ""])
    said = observations(clean(edit.body or "").splitlines())

    def plan(editor: Editor) -> tuple[str, str]:
        edits = Edits(editor, edit.version)
        if edit.action == ADD:
            edits.create_entity(Entity(label, word or "entity", said))
            return f"Added the entity “{label}”.", label
        if edit.action == EDIT:
            new = edits.update_entity(name, label, word, None if edit.body is None else said)
            told = "; ".join(new.observations)
            return f"Edited “{name}”. It is now “{new.name}” ({new.type}): {told}", new.name
        if edit.action == DELETE:
            edits.delete_entity(name)
            return f"Deleted “{name}”.", name
        relation = EntityRelation(name, word, clean(edit.to))
        (edits.create_relation if edit.action == LINK else edits.delete_relation)(relation)
        done = "Linked" if edit.action == LINK else "Unlinked"
        return f"{done} “{name}” {word} “{relation.dst}”.", name

    return storage.write(f"{edit.action} on the canvas", plan)


def picture_of(part: EntityGraph, whole: EntityGraph, limit: int, focus: str) -> Picture:
    """Of entities that are not in our store. The last of a file are its newest."""
    nodes = {
        each.name: Node(each.name, each.type or "entity", each.name, "\n".join(each.observations))
        for each in sorted(part.entities, key=lambda each: each.name == focus)[-limit:]
    }
    # That type has a meaning of its own here.
    nodes = {k: replace(n, type="Source") if n.type == "source" else n for k, n in nodes.items()}
    edges = [
        Edge(each.src, each.dst, each.type, evidence=ASSERTED)
        for each in part.relations
        if each.src in nodes and each.dst in nodes
    ]
    linked = {end for each in whole.relations for end in (each.src, each.dst)}
    unlinked = [name for name in reversed(nodes) if name not in linked]
    omitted = len(part.entities) - len(nodes)
    return Picture(Snapshot(nodes, edges), part.version, omitted, focus, (), unlinked)
