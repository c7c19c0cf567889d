"""Open the port, and run an application on it until a signal comes."""

import asyncio
import errno
import logging
import os
import signal
import socket
import threading

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from mygraph.core.errors import MykgError
from mygraph.server import limits

log = logging.getLogger(__name__)

_GRACE = 1  # seconds for open requests to end. A stream never would.
_LAST_MOMENT = 10  # seconds until the process ends, whatever it is doing


def listen(host: str, port: int) -> socket.socket:
    """Open the port. Raises MykgError with the mend if it cannot."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MykgError(
                f"Port {port} is in use, perhaps by another `mykg serve`. "
                "Stop that program, or give another --port."
            ) from None
        cause = str(error.strerror).partition(" (")[0]
        raise MykgError(f"{host}:{port}: {cause}. Give another --host or --port.") from None
    # asyncio does this only for sockets of its own. Without it each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket, *, debug: bool) -> None:
    config = uvicorn.Config(
        app,
        http=_Impatient,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE,
    )
    server = _Server(config)
    if not debug:
        for name in ("asyncio", "mcp", "python_multipart", "sse_starlette", "uvicorn"):
            logging.getLogger(name).addHandler(_OneLine(server))
    # Once it has stopped, uvicorn raises the signal again, for the handler that it found.
    for sign in (signal.SIGTERM, signal.SIGINT):
        signal.signal(sign, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A thread cannot be stopped, and may be waiting for a lock. The store survives a kill.
        timer = threading.Timer(_LAST_MOMENT, _abandon)
        timer.daemon = True
        timer.start()
        await super().shutdown(sockets)


def _abandon() -> None:
    log.warning(
        "Stopped before some requests had finished. Every write that was confirmed is saved."
    )
    os._exit(0)


class _Impatient(H11Protocol):
    """uvicorn would wait for ever for a request's headers."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._look(None)

    def _look(self, before: object) -> None:
        idle = [self.cycle] if not self.cycle or self.cycle.response_complete else None
        if idle and idle == before:
            self.transport.close()
        elif not self.transport.is_closing():
            self.loop.call_later(limits.HEAD_SECONDS, self._look, idle)


class _OneLine(logging.Handler):
    """The libraries' errors, without their tracebacks. Their warnings are the client's affair."""

    def __init__(self, server: uvicorn.Server) -> None:
        super().__init__(logging.ERROR)
        self._server = server

    def emit(self, record: logging.LogRecord) -> None:
        if self._server.should_exit:  # Streams are being cut on purpose.
            return
        error = record.exc_info and record.exc_info[1]
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        message = record.getMessage().strip().rpartition("\n")[2]
        log.warning("%s", f"{message}: {error!r}. --debug shows more." if error else message)
