"""The nine tools of the official memory server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, NotRequired, TypeVar

from mcp.types import CallToolResult
from typing_extensions import TypedDict

from mygraph.changes.agents.agent import Agent, Written
from mygraph.compat.entities import edits
from mygraph.compat.entities.store import EntityStore
from mygraph.compat.entities.terms import Editor, Entity, EntityGraph, EntityRelation
from mygraph.compat.marks import ALL_UNREVIEWED, unmarked
from mygraph.core.printing import as_text
from mygraph.core.records import Json
from mygraph.core.redaction import clean
from mygraph.server.hub import Hub
from mygraph.server.toolsets.subscriptions import announce_changes
from mygraph.server.toolsets.tools import Tools, reply

T = TypeVar("T")
_RESOURCE = "memory://knowledge-graph"
_INSTRUCTIONS = """The user's long-term memory, as entities with observations, and relations between
them. Search it before you ask the user for something that they may have told you before. What you
store can be read at once, and the user reviews it later. What is marked [unreviewed] is an agent's
word, not the user's. A change to what the user has accepted is proposed to them instead, and the
reply says so."""
_ONLY_AGENTS = "[unreviewed] All of this is agents' word, which the user has not reviewed."


class EntityData(TypedDict):
    name: str
    entityType: str
    observations: list[str]


RelationData = TypedDict("RelationData", {"from": str, "to": str, "relationType": str})


class Addition(TypedDict):
    entityName: str
    contents: list[str]


class Added(TypedDict):
    entityName: str
    addedObservations: list[str]


class Deletion(TypedDict):
    entityName: str
    observations: list[str]


class _Write(TypedDict):
    proposed: NotRequired[list[str]]


class Entities(_Write):
    entities: list[EntityData]


class Relations(_Write):
    relations: list[RelationData]


class AddedObservations(_Write):
    results: list[Added]


class Deleted(_Write):
    success: bool
    message: str


class KnowledgeGraph(TypedDict):
    entities: list[EntityData]
    relations: list[RelationData]


class _Memory(Tools):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, _INSTRUCTIONS)
        self._preparing, self._is_prepared = Lock(), False

    def prepare(self) -> None:
        """Whoever has changed one line of their config expects to find what they had."""
        with self._preparing:
            if not self._is_prepared:
                file = Path(self.hub.environment.get("MEMORY_FILE_PATH", "")).expanduser()
                with self.hub.store() as store:
                    EntityStore(Agent(store, "", self.hub.writes)).take_over(file)
                self._is_prepared = True

    @contextmanager
    def entities(self) -> Iterator[EntityStore]:
        self.prepare()
        with self.agent() as agent:
            yield EntityStore(agent)


def build(hub: Hub) -> Tools:
    tools = _Memory(hub)

    def write(reason: str, names: list[str], plan: Callable[[Editor], T]) -> Written[T]:
        with tools.entities() as store:
            # Not several names: a purge of one must not leave it in the reason of another's change.
            return store.write(
                f"{reason} {names[0] if len(names) == 1 else f'({len(names)})'}", plan
            )

    def read(question: Callable[[EntityStore], EntityGraph]) -> CallToolResult:
        with tools.entities() as store:
            contents = question(store)
        # Where nothing is the owner's, the data stays exactly as the official server would give it.
        if all(entity.is_unreviewed for entity in contents.entities):
            data = graph_json(contents)
            return reply(data, as_text(data), _ONLY_AGENTS if any(data.values()) else "")
        data = graph_json(contents, _marked_json)
        return reply(data, as_text(data))

    @tools.adding
    def create_entities(entities: list[EntityData]) -> Annotated[CallToolResult, Entities]:
        """Add entities, each with a type and observations. A name that is stored already is passed
        over: use add_observations for that one. Returns those that were added."""
        new = [Entity(e["name"], e["entityType"], (*e["observations"],)) for e in clean(entities)]
        done = write(
            "create_entities", [e.name for e in new], lambda e: edits.create_entities(e, new)
        )
        return _listed(done, "entities", [*map(Entity.to_json, done.result)])

    @tools.adding
    def create_relations(relations: list[RelationData]) -> Annotated[CallToolResult, Relations]:
        """Link entities by name. Word relationType in the active voice, as in works_at. Returns
        the relations that were new."""
        new = [*map(relation_from, relations)]
        done = write(
            "create_relations", [r.src for r in new], lambda e: edits.create_relations(e, new)
        )
        return _listed(done, "relations", [*map(EntityRelation.to_json, done.result)])

    @tools.adding
    def add_observations(
        observations: list[Addition],
    ) -> Annotated[CallToolResult, AddedObservations]:
        """Add facts to entities that exist, one fact in each text. Returns those that were new."""
        said = [(each["entityName"], each["contents"]) for each in clean(observations)]
        done = write("add_observations", [*dict(said)], lambda e: edits.add_observations(e, said))
        rows = [{"entityName": name, "addedObservations": [*new]} for name, new in done.result]
        return _listed(done, "results", rows)

    @tools.changing
    def delete_entities(entityNames: list[str]) -> Annotated[CallToolResult, Deleted]:
        """Delete entities with their observations and relations. The user can undo it."""
        names = clean(entityNames)
        return _deleted(
            "Entities", write("delete_entities", names, lambda e: edits.delete_entities(e, names))
        )

    @tools.changing
    def delete_observations(deletions: list[Deletion]) -> Annotated[CallToolResult, Deleted]:
        """Delete observations, each named by its exact text. The user can undo it."""
        said = [(each["entityName"], each["observations"]) for each in clean(deletions)]
        done = write(
            "delete_observations", [*dict(said)], lambda e: edits.delete_observations(e, said)
        )
        return _deleted("Observations", done)

    @tools.changing
    def delete_relations(relations: list[RelationData]) -> Annotated[CallToolResult, Deleted]:
        """Delete relations. The user can undo it."""
        old = [*map(relation_from, relations)]
        done = write(
            "delete_relations", [r.src for r in old], lambda e: edits.delete_relations(e, old)
        )
        return _deleted("Relations", done)

    @tools.reading
    def read_graph() -> Annotated[CallToolResult, KnowledgeGraph]:
        """Read every entity and relation. It may be very long: prefer search_nodes."""
        return read(EntityStore.contents)

    @tools.reading
    def search_nodes(query: str) -> Annotated[CallToolResult, KnowledgeGraph]:
        """Find the entities whose name, type or an observation holds the whole query, in any letter
        case, with their relations. So give one word or a short phrase, not a question."""
        return read(lambda store: store.containing(clean(query)))

    @tools.reading
    def open_nodes(names: list[str]) -> Annotated[CallToolResult, KnowledgeGraph]:
        """Read entities by their exact names, with their relations."""
        return read(lambda store: store.named(clean(names)))

    @tools.resource(_RESOURCE, name="knowledge-graph", mime_type="application/json")
    def knowledge_graph() -> str:
        """Every entity and relation."""
        with tools.entities() as store:
            return as_text(graph_json(store.contents(), _marked_json))

    announce_changes(tools, _RESOURCE)
    return tools


def relation_from(data: RelationData) -> EntityRelation:
    return EntityRelation(*clean([data["from"], unmarked(data["relationType"]), data["to"]]))


def graph_json(contents: EntityGraph, entity: Callable[[Entity], Json] = Entity.to_json) -> Json:
    return {
        "entities": [*map(entity, contents.entities)],
        "relations": [*map(EntityRelation.to_json, contents.relations)],
    }


def _marked_json(entity: Entity) -> Json:
    """The official schema admits no further key, so the mark is one more observation."""
    data = entity.to_json()
    if entity.is_unreviewed:
        data["observations"].append(ALL_UNREVIEWED)
    return data


def with_proposals(data: Json, written: Written[Any]) -> Json:
    return data | ({"proposed": [*written.proposed]} if written.proposed else {})


def _listed(written: Written[Any], key: str, rows: list[Json]) -> CallToolResult:
    return reply(with_proposals({key: rows}, written), as_text(rows), written.notice)


def _deleted(what: str, written: Written[None]) -> CallToolResult:
    message = written.notice or f"{what} deleted successfully"
    data = {"success": not written.proposed, "message": message}
    return reply(with_proposals(data, written), message)
