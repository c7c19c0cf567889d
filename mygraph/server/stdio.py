"""Serve one client, which has started this process and talks to it on stdin and stdout."""

import os
import signal
from contextlib import suppress

from mygraph.server import toolsets
from mygraph.server.hub import Hub


def serve(hub: Hub, tool_set: str) -> None:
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
        tools.run()
