"""The memory server's writes: many things at once, passing over what is already so."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mygraph.compat.entities.terms import Editor, Entity, EntityRelation, observations
from mygraph.compat.formats.memory_server import declaring
from mygraph.core.errors import NotFoundError

# An entity's name, and observations.
Said = tuple[str, Sequence[str]]


def create_entities(editor: Editor, entities: Sequence[Entity]) -> list[Entity]:
    """Those that were added. A name that comes twice is one entity, with both sets of facts."""
    new: dict[str, Entity] = {}
    for entity in (entity for entity in entities if not editor.is_taken(entity.name)):
        first = new.get(entity.name, replace(entity, observations=()))
        said = _new(first, (*first.observations, *entity.observations), ())
        new[entity.name] = replace(first, observations=said)
    return [entity for entity in new.values() if editor.create(entity)]


def create_relations(editor: Editor, relations: Sequence[EntityRelation]) -> list[EntityRelation]:
    return [
        each for each in dict.fromkeys(relations) if not editor.has_link(each) and editor.link(each)
    ]


def add_observations(editor: Editor, additions: Sequence[Said]) -> list[Said]:
    """What was new, for each of `additions`."""
    old: dict[str, Entity] = {}
    said: dict[str, tuple[str, ...]] = {}
    added = []
    for name, texts in additions:
        if not (entity := editor.entity(name)):
            raise NotFoundError(f"Entity with name {name} not found")
        old[name], held = entity, said.get(name, entity.observations)
        added.append((name, _new(entity, texts, held)))
        said[name] = (*held, *added[-1][1])
    done = {n for n in old if editor.update(old[n], replace(old[n], observations=said[n]))}
    return [(name, texts if name in done else ()) for name, texts in added]


def delete_entities(editor: Editor, names: Sequence[str]) -> None:
    for name in dict.fromkeys(names):
        editor.delete(name)


def delete_observations(editor: Editor, deletions: Sequence[Said]) -> None:
    unwanted: dict[str, set[str]] = defaultdict(set)
    for name, texts in deletions:
        unwanted[name].update(texts)
    for name, gone in unwanted.items():
        if old := editor.entity(name):
            editor.update(old, old.without(gone))


def delete_relations(editor: Editor, relations: Sequence[EntityRelation]) -> None:
    for relation in dict.fromkeys(relations):
        editor.unlink(relation)


def _new(entity: Entity, texts: Sequence[str], held: Sequence[str]) -> tuple[str, ...]:
    """The words that declare an entity are one of its quotes already."""
    return observations(texts, (*held, declaring(entity.name, entity.type)))
