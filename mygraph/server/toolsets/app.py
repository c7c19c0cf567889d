"""The viewer as an MCP App: its page, and the one tool through which it reads and edits."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from mcp.server.apps import Apps, client_supports_apps
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver.resources import FunctionResource
from pydantic import Field

from mygraph.core.errors import ConflictError
from mygraph.core.records import Json
from mygraph.server.toolsets.tools import Function

if TYPE_CHECKING:
    from mygraph.changes.canvas import Drawn
    from mygraph.reports.export.picture import Picture

URI = "ui://mykg/graph.html"
MOST_NODES = 1000

Layout = Literal["fcose", "concentric", "grid"]
Theme = Literal["auto", "dark", "light"]
Height = Annotated[int, Field(ge=300, le=2000)]
Depth = Annotated[int, Field(ge=1, le=3)]


def extension() -> Apps:
    def page() -> str:
        from mygraph.reports.export.pages import app_page

        return app_page()

    apps = Apps()
    meta = {"ui": {"prefersBorder": True}}
    apps.add_resource(
        FunctionResource.from_function(
            page, URI, name="Memory graph", mime_type="text/html;profile=mcp-app", meta=meta
        )
    )
    return apps


async def hide_canvas(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    """A client that knows nothing of Apps would offer the App's own tool to its model."""
    result = await call_next(ctx)
    if ctx.method == "tools/list" and isinstance(result, dict) and not client_supports_apps(ctx):
        return result | {"tools": [tool for tool in result["tools"] if tool["name"] != "canvas"]}
    return result


def shown_in_app(function: Function) -> Function:
    """Mark a tool whose result the client should draw with the viewer."""
    function.meta = {"ui": {"resourceUri": URI}, "ui/resourceUri": URI}  # type: ignore[attr-defined]
    return function


def for_app_only(function: Function) -> Function:
    """Mark a tool that the viewer calls, and that a model should not be shown."""
    function.meta = {"ui": {"resourceUri": URI, "visibility": ["app"]}}  # type: ignore[attr-defined]
    return function


def canvas_reply(
    draw: "Callable[[], Drawn] | None",
    known: int | None,
    version: Callable[[], int],
    take: "Callable[[], Picture]",
) -> Json:
    """What an edit did; or without one, the picture, unless the App has this version already."""
    if not draw:
        return {"version": known} if known == version() else take().to_json()
    try:
        drawn = draw()
    except ConflictError as conflict:
        return {"conflict": str(conflict)}
    summary, node_id = drawn.result
    told: dict[str, Any] = {"summary": drawn.notice or summary, "id": node_id}
    return told | {"proposed": bool(drawn.proposed), "change": drawn.change}
