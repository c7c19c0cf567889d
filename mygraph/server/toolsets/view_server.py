"""What graph-view's tools stand on: our store or another server's file, read and edited alike."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mcp.types import CallToolResult

from mygraph.changes.canvas import CanvasEdit, Drawn, draw_as_agent
from mygraph.compat.entities.edits import Edits, EntityEditError, VersionConflict
from mygraph.compat.entities.file import EntityFile
from mygraph.compat.entities.store import EntityStore
from mygraph.compat.entities.terms import Entity, EntityGraph, part_of
from mygraph.core.decoding import parse_json, read_text
from mygraph.core.errors import InputError, UsageError
from mygraph.core.records import Json
from mygraph.core.redaction import clean
from mygraph.server.toolsets import app
from mygraph.server.toolsets.memory import graph_json, with_proposals
from mygraph.server.toolsets.tools import Tools, reply
from mygraph.settings import desktop_configs

if TYPE_CHECKING:
    from mygraph.reports.export.picture import Picture

STORE, FILE, MIRROR = "mykg", "anthropic-file", "remote-memory-mirror"
KINDS = {
    STORE: STORE,
    **dict.fromkeys((FILE, "anthropic", "memory"), FILE),
    **dict.fromkeys((MIRROR, "remote-memory", "mirror"), MIRROR),
}
# The mirror comes first: whoever has set it up has moved on from the plain file.
_PLACES = {MIRROR: ("LOCAL_MIRROR_PATH", "remote-memory"), FILE: ("MEMORY_FILE_PATH", "memory")}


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
        if path := find_backend(backend, self.hub.environment)[1]:
            yield EntityFile(path, self.hub.writes)
        else:
            with self.agent() as agent:
                yield EntityStore(agent)

    def snapshot(self, filters: EntityFilters | None, backend: str | None) -> Json:
        with self.storage(backend) as storage:
            contents = filters.applied_to(storage.contents()) if filters else storage.contents()
        kind, path = find_backend(backend, self.hub.environment)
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
        if path := find_backend(backend, self.hub.environment)[1]:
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

        if path := find_backend(backend, self.hub.environment)[1]:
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


def find_backend(asked: str | None, environment: Mapping[str, str]) -> tuple[str, Path | None]:
    """Its kind, and its file unless it is our store."""
    name = (asked or environment.get("GRAPH_VIEW_BACKEND", "")).strip().lower()
    if name and name not in KINDS:
        raise UsageError(f"{name!r} is not a backend. Use one of: {', '.join(KINDS)}.")
    set_up = (kind for kind, (variable, _) in _PLACES.items() if environment.get(variable))
    if (kind := KINDS[name] if name else next(set_up, STORE)) == STORE:
        return STORE, None
    variable, server = _PLACES[kind]
    config = desktop_configs(environment)[0]
    if not (path := environment.get(variable) or _in_config(config, server, variable)):
        raise InputError(
            f"The backend {kind} is not set up. Set {variable}, here or for the server "
            f"{server!r} in {config}."
        )
    if not (file := Path(path).expanduser()).is_absolute():
        raise InputError(f"{variable} is {path!r}, which could be anywhere. Give its whole path.")
    return kind, file


def _in_config(path: Path, server: str, variable: str) -> str:
    if path.exists():
        config = parse_json(read_text(path), path)
        with suppress(KeyError, TypeError):
            return str(config["mcpServers"][server]["env"][variable] or "").strip()
    return ""
