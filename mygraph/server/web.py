"""One process for many clients: each tool set over Streamable HTTP, and the pages."""

import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette

from mygraph.server import pages
from mygraph.server.hub import Hub


def serve(hub: Hub, tool_set: str, host: str, port: int, ready: Callable[[str], None]) -> None:
    listener = socket.create_server((host, port))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, str]]:
        with hub:
            ready(f"http://{host}:{listener.getsockname()[1]}")
            yield {"token": secrets.token_urlsafe()}

    app = Starlette(routes=pages.routes(hub), lifespan=lifespan)
    uvicorn.Server(uvicorn.Config(app, log_config=None)).run([listener])
