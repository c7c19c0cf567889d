"""Serve one client, which has started this process and talks to it on stdin and stdout."""

import json
import os
import re
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import BinaryIO, cast

import anyio
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from mygraph.server import limits, toolsets
from mygraph.server.hub import Hub
from mygraph.server.toolsets.tools import Tools

_END = 300  # bytes
_ID = rb'"id"\s*:\s*(-?[1-9]\d*|0|"[\w .:-]*")'
# Of a request that is too large to parse. Clients put it before the parameters, or after them.
_ITS_ID = re.compile(rb"^\s*\{[^{\[]*?%b|%b[^}\]]*\}\s*$" % (_ID, _ID))


def serve(hub: Hub, tool_set: str) -> None:
    """Answer on stdin and stdout until the client leaves or a signal comes."""

    def stop(*_: object) -> None:
        # The thread that reads stdin cannot be woken, and would keep the process alive.
        with suppress(Exception):
            hub.close()
        os._exit(0)

    tools = toolsets.build(tool_set, hub)
    with hub:
        for sign in (signal.SIGTERM, signal.SIGINT):
            signal.signal(sign, stop)
        hub.in_background(tools.prepare)
        anyio.run(_run, tools)


async def _run(tools: Tools) -> None:
    """As the SDK does, but that would read a line of any length."""
    # Not sys.stdin's own buffer: Python aborts at exit if a thread is still reading that.
    stdin = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)

    async def lines() -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(_next_line, stdin):
            if isinstance(line, JSONRPCError):
                await replies.send(SessionMessage(line))
            else:
                yield line

    server = tools._lowlevel_server
    async with stdio_server(cast(anyio.AsyncFile[str], lines())) as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())


def _next_line(stdin: BinaryIO) -> str | JSONRPCError:
    most = limits.KNOWN.body
    line = stdin.readline(most + 1)
    if not (said := limits.too_large(len(line), most, line)):
        return line.decode(errors="replace")
    tail = line[-_END:]
    while not tail.endswith(b"\n") and (more := stdin.readline(most)):
        tail = (tail + more)[-_END:]
    found = _ITS_ID.search(line[:_END] + tail)
    error = ErrorData(code=INVALID_REQUEST, message=said)
    return JSONRPCError(jsonrpc="2.0", id=found and json.loads(found[1] or found[2]), error=error)
