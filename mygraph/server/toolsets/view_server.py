"""What graph-view's tools stand on: our store or another server's file, read and edited alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mcp.types import CallToolResult

from mygraph.changes.canvas import CanvasEdit, Drawn, draw_as_agent
from mygraph.compat.entities.edits import Edits, EntityEditError, VersionConflict
from mygraph.compat.entities.file import EntityFile
from mygraph.compat.entities.store import EntityStore
from mygraph.compat.entities.terms import Entity, EntityGraph, part_of
from mygraph.core.errors import UsageError
from mygraph.core.records import Json
from mygraph.core.redaction import clean
from mygraph.server.toolsets import app, view_files
from mygraph.server.toolsets.memory import graph_json, with_proposals
from mygraph.server.toolsets.tools import Tools, reply

if TYPE_CHECKING:
    from mygraph.reports.export.picture import Picture


@dataclass(frozen=True)
class EntityFilters:
    """The arguments of show_memory_graph, as the App hands them back."""

    entityTypes: list[str] | None = None
    query: str | None = None
    neighborhoodOf: str | None = None
    depth: app.Depth = 2
    backend: str | None = None

    def applied_to(self, whole: EntityGraph) -> EntityGraph:
        types, query, name = clean(
            [self.entityTypes or [], self.query or "", self.neighborhoodOf or ""]
        )
        if name and all(entity.name != name for entity in whole.entities):
            raise EntityEditError("MISSING_NODE", f"Not found: {name}")
        return part_of(whole, types, query, name, self.depth)


class ViewServer(Tools):
    def fault(self, error: Exception) -> CallToolResult:
        code, more = "INVALID_INPUT" if isinstance(error, UsageError) else "IO_ERROR", {}
        if isinstance(error, EntityEditError):
            code = error.code
        elif isinstance(error, VersionConflict):
            code = "VERSION_CONFLICT"
            more = {"currentVersion": error.current, "expectedVersion": error.expected}
        data = {"ok": False, "code": code, "message": str(error), **more}
        return reply(data, f"[{code}] {error}", is_error=True)

    @contextmanager
    def storage(self, backend: str | None) -> Iterator[EntityStore | EntityFile]:
        if path := view_files.backend(backend, self.hub.environment)[1]:
            yield EntityFile(path, self.hub.writes)
        else:
            with self.agent() as agent:
                yield EntityStore(agent)

    def snapshot(self, filters: EntityFilters | None, backend: str | None) -> Json:
        with self.storage(backend) as storage:
            contents = filters.applied_to(storage.contents()) if filters else storage.contents()
        kind, path = view_files.backend(backend, self.hub.environment)
        source = {"path": str(path or self.hub.root.path)}
        about = {"kind": kind, "label": path.name if path else "mykg", "source": source}
        facts = {"version": contents.version, "backend": about, "source": source}
        return graph_json(contents, dated_json) | facts

    def edit(
        self, what: str, backend: str | None, expected: float | None, plan: Callable[[Edits], Json]
    ) -> CallToolResult:
        version = None if expected is None else int(expected)
        with self.storage(backend) as storage:
            done = storage.write(what, lambda editor: plan(Edits(editor, version)))
        if not done.proposed:
            return reply({"ok": True, "version": done.version, **done.result})
        data = {"ok": False, "code": "PROPOSED", "message": done.notice, "version": done.version}
        return reply(with_proposals(data, done))

    def version_of(self, backend: str | None) -> int:
        if path := view_files.backend(backend, self.hub.environment)[1]:
            return EntityFile(path, self.hub.writes).version
        with self.hub.store() as store:
            return store.version

    def picture(self, filters: EntityFilters) -> "Picture":
        from mygraph.compat.entities.canvas import picture_of

        with self.storage(filters.backend) as storage:
            part, focus = (
                filters.applied_to(whole := storage.contents()),
                filters.neighborhoodOf or "",
            )
            if isinstance(storage, EntityStore):
                return storage.picture(part, app.MOST_NODES, focus)
        return picture_of(part, whole, app.MOST_NODES, focus)

    def draw(self, edit: CanvasEdit, backend: str | None) -> Drawn:
        from mygraph.compat.entities import canvas

        if path := view_files.backend(backend, self.hub.environment)[1]:
            return canvas.draw_in(EntityFile(path, self.hub.writes), edit)
        with self.agent() as agent:
            return draw_as_agent(agent, edit)


def dated_json(entity: Entity) -> Json:
    more = {
        "createdAt": entity.created_at,
        "updatedAt": entity.updated_at,
        "unreviewed": entity.is_unreviewed,
    }
    return entity.to_json() | {key: value for key, value in more.items() if value}
