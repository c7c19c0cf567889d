"""Writes to entities, in the manner of each program.

`Edits` is graph-view's: one thing at a time, and an error where it is already there or is not. The
functions are the memory server's: many things at once, passing over what is already so.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mygraph.compat.entities.terms import Editor, Entity, EntityRelation, observations
from mygraph.compat.formats.memory_server import declaring
from mygraph.compat.marks import unmarked
from mygraph.core.errors import ConflictError, MykgError, NotFoundError, UsageError
from mygraph.core.records import now

# An entity's name, and observations.
Said = tuple[str, Sequence[str]]


class EntityEditError(MykgError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class VersionConflict(ConflictError):
    def __init__(self, expected: int, current: int) -> None:
        super().__init__(
            f"The graph has changed: it is at version {current}, not {expected}. Reload it."
        )
        self.expected, self.current = expected, current


class Edits:
    """An entity is returned as it now is: unchanged, if the edit was only proposed."""

    def __init__(self, editor: Editor, expected_version: int | None) -> None:
        if expected_version is not None and expected_version != editor.version:
            raise VersionConflict(expected_version, editor.version)
        self._editor = editor

    def create_entity(self, entity: Entity) -> Entity:
        self._require_free(entity.name)
        new = Entity(entity.name, entity.type, observations(entity.observations), now(), now())
        self._editor.create(new)
        return new

    def update_entity(
        self, name: str, new_name: str, word: str, said: Sequence[str] | None
    ) -> Entity:
        old = self._entity(name)
        if new_name not in ("", name):
            self._require_free(new_name)
        texts = old.observations if said is None else observations(said)
        word = unmarked(word) or old.type
        return self._update(old, replace(old, name=new_name or name, type=word, observations=texts))

    def delete_entity(self, name: str) -> int:
        """How many relations went with it."""
        relations = self._editor.relations_of(self._entity(name).name)
        return len(relations) if self._editor.delete(name) else 0

    def add_observations(self, name: str, texts: Sequence[str]) -> tuple[Entity, int]:
        old = self._entity(name)
        said = (*old.observations, *observations(texts, old.observations))
        new = self._update(old, replace(old, observations=said))
        return new, len(new.observations) - len(old.observations)

    def delete_observations(self, name: str, texts: Sequence[str]) -> Entity:
        old = self._entity(name)
        if missing := [text for text in texts if old.without([text]) == old]:
            raise EntityEditError(
                "MISSING_OBSERVATION", f"{name} has no observation {missing[0]!r}."
            )
        return self._update(old, old.without(texts))

    def create_relation(self, relation: EntityRelation) -> EntityRelation:
        for end in (relation.src, relation.dst):
            self._entity(end)
        if not relation.type.strip():
            raise UsageError("relationType is empty. Give a verb, such as works_at.")
        if self._editor.has_link(relation):
            raise EntityEditError("DUPLICATE_NAME", f"Already exists: {_in_words(relation)}")
        self._editor.link(relation)
        return relation

    def delete_relation(self, relation: EntityRelation) -> None:
        if not self._editor.has_link(relation):
            raise EntityEditError("MISSING_RELATION", f"Not found: {_in_words(relation)}")
        self._editor.unlink(relation)

    def _entity(self, name: str) -> Entity:
        if not (entity := self._editor.entity(name)):
            raise EntityEditError("MISSING_NODE", f"Not found: {name}")
        return entity

    def _require_free(self, name: str) -> None:
        if not name.strip():
            raise UsageError("The name is empty, or all private.")
        if self._editor.entity(name):
            raise EntityEditError("DUPLICATE_NAME", f"Already exists: {name}")

    def _update(self, old: Entity, new: Entity) -> Entity:
        return replace(new, updated_at=now()) if self._editor.update(old, new) else old


def _in_words(relation: EntityRelation) -> str:
    return f"{relation.src} {relation.type} {relation.dst}"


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
