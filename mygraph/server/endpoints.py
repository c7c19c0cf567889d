"""Where each tool set answers, over Streamable HTTP."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.types import Receive, Scope, Send

from mygraph.server import limits, toolsets
from mygraph.server.hub import Hub


def paths(chosen: str) -> dict[str, str]:
    """The name of the set at each path."""
    return {"/mcp": chosen, "/omg-mcp": "topics"} | {f"/{n}/mcp": n for n in toolsets.NAMES}


class Endpoint:
    def __init__(self, name: str, hub: Hub) -> None:
        self.tools = tools = toolsets.build(name, hub)
        # The SDK's check of Host and Origin is left off: ours covers the pages too.
        self.sessions = StreamableHTTPSessionManager(
            tools._lowlevel_server,
            json_response=tools.is_plain_json,
            stateless=tools.is_stateless,
            max_request_body_size=limits.KNOWN.body,
            max_sessions=limits.SESSIONS,
            session_idle_timeout=limits.SESSION_SECONDS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.tools.is_stateless:
            # The servers that these stand in for read neither header, so scripts omit them.
            headers = MutableHeaders(scope=scope)
            headers["Accept"] = "application/json, text/event-stream"
            headers["Content-Type"] = "application/json"
        await self.sessions.handle_request(scope, receive, send)
