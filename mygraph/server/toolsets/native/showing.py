"""The tool that draws the graph in the chat, and the one that the drawing calls."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

from mcp.server.apps import client_supports_apps
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field
from typing_extensions import TypedDict

from mygraph.changes.canvas import CanvasEdit, Drawn, draw_as_agent
from mygraph.reports.export.picture import live_picture
from mygraph.reports.export.view import Selection
from mygraph.server.toolsets import app
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import Claim
from mygraph.server.toolsets.tools import Tools, reply

if TYPE_CHECKING:
    from mygraph.reports.export.picture import Picture

_DRAWN = "The user sees the graph now. It refreshes itself, and you are told of their edits."
_NOT_DRAWN = "This client may not draw it. If so, the user can run `mykg viz` or `mykg serve`."


@dataclass(frozen=True)
class Filters:
    """The arguments of show_memory_graph, as the App hands them back."""

    query: str = ""
    types: list[str] | None = None
    around: str = ""
    depth: app.Depth = 1


class Showing(TypedDict):
    claims: int
    omitted: int
    recent: list[Claim]
    advice: str


def add_to(tools: Tools) -> None:
    def picture(shown: Filters) -> "Picture":
        with tools.store() as store:
            return live_picture(
                store,
                Selection(shown.query, shown.types or (), shown.around, shown.depth),
                app.MOST_NODES,
            )

    def version() -> int:
        with tools.store() as store:
            return store.version

    def draw(edit: CanvasEdit) -> Drawn:
        with tools.agent() as agent:
            return draw_as_agent(agent, edit)

    @tools.reading
    @app.shown_in_app
    def show_memory_graph(
        context: Context,
        query: Annotated[
            str, Field(description="Only claims with these words, and near them.")
        ] = "",
        types: Annotated[list[str] | None, Field(description="Only claims of these types.")] = None,
        around: Annotated[str, Field(description="Only what is near this claim.")] = "",
        depth: app.Depth = 1,
        title: str = "",
        layout: app.Layout = "fcose",
        theme: app.Theme = "auto",
        height: app.Height = 640,
    ) -> Annotated[CallToolResult, Showing]:
        """Draw the memory in the chat as a graph that the user can explore and edit. It is for
        their eyes: to read the memory yourself, use `context`, `search` or `neighbours`."""
        found = picture(Filters(query, types, around, depth))
        nodes = found.snapshot.nodes
        return reply(
            {
                "claims": sum(node.type != "source" for node in nodes.values()),
                "omitted": found.omitted,
                "recent": [rows.claim(nodes[key], 100) for key in found.recent[:5]],
                "advice": _DRAWN if client_supports_apps(context) else _NOT_DRAWN,
            }
        )

    @tools.changing
    @app.for_app_only
    def canvas(
        shown: Filters, known: int | None = None, edit: CanvasEdit | None = None
    ) -> Annotated[CallToolResult, dict[str, object]]:
        """The graph's own way to refresh and to edit. Models have no use for it."""
        data = app.canvas_reply(
            partial(draw, edit) if edit else None, known, version, partial(picture, shown)
        )
        return reply(data, "Done.")
