"""graph-view's tools, on our store or on another memory server's file."""

from functools import partial
from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from mygraph.changes.canvas import CanvasEdit
from mygraph.compat.entities.edits import Edits
from mygraph.compat.entities.terms import Entity, EntityRelation
from mygraph.compat.marks import unmarked
from mygraph.core.printing import counted
from mygraph.core.records import Json
from mygraph.core.redaction import clean
from mygraph.server.hub import Hub
from mygraph.server.toolsets import app, view_server
from mygraph.server.toolsets.tools import Tools, reply
from mygraph.server.toolsets.view_server import EntityFilters, ViewServer, dated_json

_BRIEF = """The user sees the graph, and can search, filter, add, edit, link and delete there. You
are told of each edit. The view refreshes itself, so do not show it again after a write."""
_HELP = f"""# The memory graph

show_memory_graph draws the entities and their relations in the chat. {_BRIEF}

- A click selects a node and shows its observations. The legend filters by type.
- Add and Link open forms; dragging from one node to another with Shift held links them too.
- Keys: / or Ctrl+F searches, n adds a node, Delete removes the selection, Esc lets go of it.
- Unlinked lists the nodes that have no relation, with suggestions, and can ask you to link them.
- contains, has_a and parent_of draw the second entity inside the first; part_of, is_a and child_of
  draw the first inside the second.

Each write takes the `version` that you last saw as expectedVersion, and then fails with
VERSION_CONFLICT if anything has changed since. reload_graph gives the current one.

Without `backend` the tools work on mykg's store, unless MEMORY_FILE_PATH or LOCAL_MIRROR_PATH is
set. In the store a change to what the user has accepted is only proposed, and the reply says so.
What is marked unreviewed is an agent's word, not the user's."""

Backend = Annotated[
    str | None,
    Field(
        description="mykg is our store; the others are the files of other memory servers.",
        json_schema_extra={"enum": [*view_server.KINDS, None]},
    ),
]
Expected = Annotated[
    float | None, Field(allow_inf_nan=False, description="The version that you last saw.")
]
From = Annotated[str, Field(alias="from")]


def build(hub: Hub) -> Tools:
    instructions = "When the user wants to see their memory, call show_memory_graph. " + _BRIEF
    tools = ViewServer(
        hub, instructions, extensions=[app.extension()], middleware=[app.hide_canvas]
    )

    @tools.reading
    @app.shown_in_app
    def show_memory_graph(
        entityTypes: list[str] | None = None,
        query: Annotated[
            str | None, Field(description="Text in a name, type or observation.")
        ] = None,
        neighborhoodOf: Annotated[str | None, Field(description="An entity's name.")] = None,
        depth: app.Depth = 2,
        title: str | None = None,
        layout: app.Layout = "fcose",
        theme: app.Theme = "auto",
        height: app.Height = 640,
        backend: Backend = None,
    ) -> CallToolResult:
        """Show the user the memory as an interactive graph, which they can edit. An entity must
        pass each filter that is given."""
        data = tools.snapshot(EntityFilters(entityTypes, query, neighborhoodOf, depth), backend)
        looks = {"title": title, "layout": layout, "theme": theme, "height": height}
        nodes, links = counted(len(data["entities"]), "node"), len(data["relations"])
        told = f"Showing {nodes} and {counted(links, 'relation')}, at version {data['version']}."
        return reply(data | looks | {"uiBrief": _BRIEF}, f"{told} {_BRIEF}")

    @tools.reading
    def reload_graph(backend: Backend = None) -> CallToolResult:
        """Read every entity and relation, with the current version. It shows nothing."""
        return reply(tools.snapshot(None, backend))

    @tools.reading
    def graph_view_help() -> CallToolResult:
        """Learn what the user can see and do in the graph."""
        return reply(None, _HELP)

    @tools.adding
    def create_entity(
        name: str,
        entityType: str,
        observations: list[str] | None = None,
        expectedVersion: Expected = None,
        backend: Backend = None,
    ) -> CallToolResult:
        """Add an entity. Its name must be new."""
        new = Entity(clean(name), clean(entityType), (*clean(observations or []),))
        return tools.edit(
            f"create_entity {name}",
            backend,
            expectedVersion,
            lambda it: _one(it.create_entity(new)),
        )

    @tools.changing
    def update_entity(
        name: str,
        newName: str | None = None,
        entityType: str | None = None,
        observations: Annotated[list[str] | None, Field(description="Replaces them all.")] = None,
        expectedVersion: Expected = None,
        backend: Backend = None,
    ) -> CallToolResult:
        """Rename or retype an entity, or replace its observations. Its relations follow it."""
        given = clean([name, newName or "", entityType or "", observations])
        return tools.edit(
            f"update_entity {name}",
            backend,
            expectedVersion,
            lambda it: _one(it.update_entity(*given)),
        )

    @tools.changing
    def delete_entity(
        name: str, expectedVersion: Expected = None, backend: Backend = None
    ) -> CallToolResult:
        """Delete an entity and its relations."""
        return tools.edit(
            f"delete_entity {name}",
            backend,
            expectedVersion,
            lambda it: {"deletedRelations": it.delete_entity(clean(name))},
        )

    @tools.adding
    def add_observations(
        name: str, contents: list[str], expectedVersion: Expected = None, backend: Backend = None
    ) -> CallToolResult:
        """Add facts to an entity. Those that it has already are passed over."""

        def add(edits: Edits) -> Json:
            entity, added = edits.add_observations(clean(name), clean(contents))
            return _one(entity) | {"addedCount": added}

        return tools.edit(f"add_observations {name}", backend, expectedVersion, add)

    @tools.changing
    def delete_observations(
        name: str, contents: list[str], expectedVersion: Expected = None, backend: Backend = None
    ) -> CallToolResult:
        """Delete observations of an entity, each named by its exact text."""
        return tools.edit(
            f"delete_observations {name}",
            backend,
            expectedVersion,
            lambda it: _one(it.delete_observations(clean(name), clean(contents))),
        )

    @tools.adding
    def create_relation(
        src: From,
        to: str,
        relationType: str,
        expectedVersion: Expected = None,
        backend: Backend = None,
    ) -> CallToolResult:
        """Link two entities that exist. Word relationType in the active voice, as in works_at."""
        new = EntityRelation(*clean([src, unmarked(relationType), to]))
        return tools.edit(
            f"create_relation {src}",
            backend,
            expectedVersion,
            lambda it: {"relation": EntityRelation.to_json(it.create_relation(new))},
        )

    @tools.changing
    def delete_relation(
        src: From,
        to: str,
        relationType: str,
        expectedVersion: Expected = None,
        backend: Backend = None,
    ) -> CallToolResult:
        """Delete one relation."""

        def delete(edits: Edits) -> Json:
            edits.delete_relation(EntityRelation(*clean([src, unmarked(relationType), to])))
            return {}

        return tools.edit(f"delete_relation {src}", backend, expectedVersion, delete)

    @tools.changing
    @app.for_app_only
    def canvas(
        shown: EntityFilters, known: int | None = None, edit: CanvasEdit | None = None
    ) -> CallToolResult:
        """The graph's own way to refresh and to edit. Models have no use for it."""
        draw = partial(tools.draw, edit, shown.backend) if edit else None
        version, take = partial(tools.version_of, shown.backend), partial(tools.picture, shown)
        return reply(app.canvas_reply(draw, known, version, take), "Done.")

    return tools


def _one(entity: Entity) -> Json:
    return {"entity": dated_json(entity)}
