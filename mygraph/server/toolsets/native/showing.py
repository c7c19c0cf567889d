"""The tool that draws the graph in the chat, and the one that the drawing calls."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from mcp.server.apps import client_supports_apps
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult

from mygraph.changes.canvas import CanvasEdit, Drawn, draw_as_agent
from mygraph.reports.export.picture import live_picture
from mygraph.reports.export.view import Selection
from mygraph.server.toolsets import app
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.tools import Tools, reply

if TYPE_CHECKING:
    from mygraph.reports.export.picture import Picture

_DRAWN = "The user sees the graph now. It refreshes itself, and you are told of their edits."
_NOT_DRAWN = "This client may not draw it. If so, the user can run `mykg viz` or `mykg serve`."


@dataclass(frozen=True)
class DrawnPart:
    """The arguments of show_memory_graph, as the App hands them back."""

    query: str = ""
    types: list[str] | None = None
    around: str = ""
    depth: app.Depth = 1


def add_to(tools: Tools) -> None:
    def picture(shown: DrawnPart) -> "Picture":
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
        query: str = "",
        types: list[str] | None = None,
        around: str = "",
        depth: app.Depth = 1,
        title: str = "",
        layout: app.Layout = "fcose",
        theme: app.Theme = "auto",
        height: app.Height = 640,
    ) -> CallToolResult:
        """Draw the graph in the chat, for the user's eyes only."""
        found = picture(DrawnPart(query, types, around, depth))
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
        shown: DrawnPart, known: int | None = None, edit: CanvasEdit | None = None
    ) -> CallToolResult:
        """The graph's own way to refresh and to edit. Models have no use for it."""
        data = app.canvas_reply(
            partial(draw, edit) if edit else None, known, version, partial(picture, shown)
        )
        return reply(data, "Done.")
