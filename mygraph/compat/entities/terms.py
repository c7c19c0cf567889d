"""Entities with observations, and relations between their names: the memory server's terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from mygraph.changes.agents.agent import Written
from mygraph.compat.marks import MARK, unmarked
from mygraph.core.records import Json

T = TypeVar("T")


@dataclass(frozen=True)
class Entity:
    name: str
    type: str
    observations: tuple[str, ...] = ()
    created_at: str = field(default="", compare=False)
    updated_at: str = field(default="", compare=False)
    is_unreviewed: bool = field(default=False, compare=False)  # all of it
    # Of a claim that the owner has accepted: the types and observations that they accepted too.
    accepted: frozenset[str] | None = field(default=None, compare=False)
    marks: Mapping[str, str] = field(default_factory=dict, compare=False)  # on quotes, by text

    def has(self, query: str) -> bool:
        texts = (self.name, self.type, *self.observations)
        return any(query.lower() in text.lower() for text in texts)

    def to_json(self) -> Json:
        """As the memory server has it, with a mark on what an agent added to an accepted claim."""
        said = [*map(self._shown, self.observations)]
        return {"name": self.name, "entityType": self._shown(self.type), "observations": said}

    def without(self, texts: Iterable[str]) -> "Entity":
        """Less these observations, which may have their marks."""
        gone = {text if text in self.observations else unmarked(text) for text in texts}
        return replace(self, observations=tuple(t for t in self.observations if t not in gone))

    def _shown(self, text: str) -> str:
        is_accepted = self.accepted is None or text in self.accepted
        return self.marks.get(text, "" if is_accepted else MARK) + text


@dataclass(frozen=True)
class EntityRelation:
    src: str
    type: str
    dst: str
    is_marked: bool = field(default=False, compare=False)  # an agent's, on an accepted claim

    def to_json(self) -> Json:
        word = MARK + self.type if self.is_marked else self.type
        return {"from": self.src, "to": self.dst, "relationType": word}


@dataclass(frozen=True)
class EntityGraph:
    """Some or all of the entities and relations, at one version."""

    entities: list[Entity]
    relations: list[EntityRelation]
    version: int


class Editor(Protocol):
    """Lookups see things as they were before this write. A change is False if only proposed."""

    @property
    def version(self) -> int: ...

    def entity(self, name: str) -> Entity | None: ...

    def is_taken(self, name: str) -> bool: ...

    def relations_of(self, name: str) -> list[EntityRelation]: ...

    def create(self, entity: Entity) -> bool: ...

    def update(self, old: Entity, new: Entity) -> bool: ...

    def delete(self, name: str) -> bool:
        """With its relations, which may be there without it."""

    def has_link(self, relation: EntityRelation) -> bool: ...

    def link(self, relation: EntityRelation) -> bool: ...

    def unlink(self, relation: EntityRelation) -> bool: ...


class EntityStorage(Protocol):
    """Where entities are kept: our store, or another program's file."""

    def contents(self) -> EntityGraph: ...

    def write(self, reason: str, plan: Callable[[Editor], T]) -> Written[T]: ...


def observations(texts: Iterable[str], held: Sequence[str] = ()) -> tuple[str, ...]:
    """Those that are neither blank nor held already. Spacing alone makes none new."""
    seen, new = {"", *(" ".join(text.split()) for text in held)}, []
    for text in map(unmarked, texts):
        if (words := " ".join(text.split())) not in seen:
            seen.add(words)
            new.append(text)
    return tuple(new)


def part_of(
    whole: EntityGraph, types: Sequence[str], query: str, around: str, depth: int
) -> EntityGraph:
    """The entities that pass every filter that is given, and the relations among them."""
    near = {around}
    for _ in range(depth if around else 0):
        pairs = ((each.src, each.dst) for each in whole.relations)
        near = near.union(*(pair for pair in pairs if not near.isdisjoint(pair)))
    entities = [
        entity
        for entity in whole.entities
        if (not types or entity.type in types) and (not around or entity.name in near)
        if not query or entity.has(query)
    ]
    names = {entity.name for entity in entities}
    relations = [each for each in whole.relations if each.src in names and each.dst in names]
    return EntityGraph(entities, relations, whole.version)
