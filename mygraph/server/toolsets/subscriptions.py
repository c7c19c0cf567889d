"""Tell the clients that asked when a resource has changed, whoever changed the graph."""

import asyncio
from contextlib import suppress
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import ResourceUpdated
from mcp.types import EmptyResult, SubscribeRequestParams, UnsubscribeRequestParams

from mygraph.server.toolsets.tools import Tools

_MOST_SUBSCRIBERS = 1000
Request = ServerRequestContext[Any, Any]


def announce_changes(tools: Tools, uri: str) -> None:
    """The SDK serves the 2026 protocol's subscriptions. Those of earlier ones are left to us."""
    subscribers: dict[object, ServerSession] = {}
    loops: set[asyncio.AbstractEventLoop] = set()

    async def note_loop(ctx: Request, call_next: CallNext) -> HandlerResult:
        loops.add(asyncio.get_running_loop())
        return await call_next(ctx)

    async def subscribe(request: Request, params: SubscribeRequestParams) -> EmptyResult:
        if params.uri == uri:
            subscribers[_client(request)] = request.session
            if len(subscribers) > _MOST_SUBSCRIBERS:
                del subscribers[next(iter(subscribers))]
        return EmptyResult()

    async def unsubscribe(request: Request, params: UnsubscribeRequestParams) -> EmptyResult:
        if params.uri == uri:
            subscribers.pop(_client(request), None)
        return EmptyResult()

    async def announce() -> None:
        await tools._subscriptions.publish(ResourceUpdated(uri=uri))
        for session in [*subscribers.values()]:
            with suppress(Exception):  # That client has gone.
                await session.send_resource_updated(uri)

    def changed() -> None:
        for loop in (loop for loop in loops if not loop.is_closed()):
            asyncio.run_coroutine_threadsafe(announce(), loop)

    server = tools._lowlevel_server
    server.add_request_handler("resources/subscribe", SubscribeRequestParams, subscribe)
    server.add_request_handler("resources/unsubscribe", UnsubscribeRequestParams, unsubscribe)
    tools.middleware.append(note_loop)
    tools.hub.on_change.append(changed)


def _client(request: Request) -> object:
    """On stdio there is only one."""
    return request.request and request.request.headers.get("mcp-session-id")
