"""graph-view's writes: one thing at a time, and an error where it is already there or is not."""

from collections.abc import Sequence
from dataclasses import replace

from mygraph.compat.entities.terms import Editor, Entity, EntityRelation, observations
from mygraph.compat.marks import unmarked
from mygraph.core.errors import ConflictError, MykgError, UsageError
from mygraph.core.records import now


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
