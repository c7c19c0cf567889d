"""How large, how slow and how many requests may be. SPEC.md states the same figures."""

import json
import math
import time
from collections import Counter
from dataclasses import dataclass

import anyio
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mygraph.core.records import Json
from mygraph.server.guard import refusal

_QUESTION = b'"method":"elicitation/create"'
_TIMED_OUT = -32001  # JSON-RPC's code, as the SDKs use it


@dataclass(frozen=True)
class Quota:
    """What one class of callers may use."""

    body: int  # bytes
    rate: float  # requests a second from one caller
    burst: int
    at_once: int  # from all such callers, open streams included


# Those who have yet to sign in have a share of their own, so they cannot crowd out the rest.
KNOWN = Quota(body=16 * 2**20, rate=2000, burst=10_000, at_once=500)
STRANGERS = Quota(body=16 * 2**10, rate=10, burst=200, at_once=100)
HEAD_SECONDS, BODY_SECONDS, ANSWER_SECONDS = 10.0, 30.0, 120.0
SESSIONS, SESSION_SECONDS = 2000, 3600.0  # for each tool set; until an idle one ends
CLIENTS = 200  # registered for OAuth
# Bytes, of all open requests together. Those as small as a stranger's get in regardless.
BODIES = 64 * 2**20
# Once parsed, each value takes up to a hundred times the room of its text.
VALUES = 1_000_000
_MOST_CALLERS = 10_000


def too_large(size: int, most: int, body: bytes | bytearray = b"") -> str:
    """Why a request is refused, or else "". A value follows a comma, or opens a list or object."""
    if size > most:
        return f"The request is over {most:,} bytes. Send less at a time."
    if size > VALUES and sum(map(body.count, b",[{")) > VALUES:
        return f"The request has over {VALUES:,} commas and brackets. Send less at a time."
    return ""


class Allowance:
    """A token bucket for each caller."""

    def __init__(self, rate: float, burst: int) -> None:
        self._cost, self._slack = 1 / rate, (burst - 1) / rate
        self._full_at: dict[str, float] = {}

    def wait(self, caller: str) -> int:
        """Seconds until `caller` may go ahead."""
        return max(0, math.ceil(self._full_at.get(caller, 0) - time.monotonic() - self._slack))

    def spend(self, caller: str) -> None:
        self._full_at[caller] = max(self._full_at.pop(caller, 0), time.monotonic()) + self._cost
        if len(self._full_at) > _MOST_CALLERS:
            del self._full_at[next(iter(self._full_at))]


def address_of(request: Request) -> str:
    """Behind a proxy on this machine, uvicorn has taken it from X-Forwarded-For."""
    return request.client.host if request.client else ""


class RequestLimiter:
    """Middleware that refuses requests that are too large, too slow or too many."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._allowances = {each: Allowance(each.rate, each.burst) for each in (KNOWN, STRANGERS)}
        self._open = Counter[Quota]()
        self._held = 0  # bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        share = STRANGERS if scope["state"].get("is_stranger") else KNOWN
        if refused := self._too_many(share, address_of(request)):
            return await refused(scope, receive, send)
        self._open[share] += 1
        body = bytearray()
        try:
            if refused := await self._read(request, share.body, body):
                return await refused(scope, receive, send)
            whole = bytes(body)
            unread: list[Message] = [{"type": "http.request", "body": whole}]

            async def again() -> Message:
                return unread.pop() if unread else await receive()

            return await answer_within(ANSWER_SECONDS, self._app, scope, again, send, whole)
        except ClientDisconnect:
            return None
        finally:
            self._open[share] -= 1
            self._held -= len(body)

    async def _read(self, request: Request, most: int, body: bytearray) -> Response | None:
        """Fills `body`, unless it gives a refusal."""
        if said := too_large(int(request.headers.get("content-length", 0)), most):
            return refusal(413, said)
        with anyio.move_on_after(BODY_SECONDS) as clock:
            async for chunk in request.stream():
                body += chunk
                self._held += len(chunk)
                if len(body) > most:
                    break
                if self._held > BODIES and len(body) > STRANGERS.body:
                    message = "Other large requests are open. Try again shortly."
                    return refusal(503, message, retry_after="1")
        if clock.cancelled_caught:
            message = f"The request took over {BODY_SECONDS:g} seconds to arrive. Send it again."
            return refusal(408, message, connection="close")
        return refusal(413, said) if (said := too_large(len(body), most, body)) else None

    def _too_many(self, share: Quota, caller: str) -> Response | None:
        if wait := self._allowances[share].wait(caller):
            message = f"More than {share.rate:g} requests a second. Slow down."
            return refusal(429, message, retry_after=str(wait))
        self._allowances[share].spend(caller)
        if self._open[share] >= share.at_once:
            message = f"{share.at_once} requests are open already. Try again shortly."
            return refusal(503, message, retry_after="1")
        return None


async def answer_within(
    seconds: float, app: ASGIApp, scope: Scope, receive: Receive, send: Send, body: bytes
) -> None:
    """Run the application, but stop waiting unless it waits for a person or a change."""
    has_begun = is_stream = has_asked = is_over = False

    async def watched(message: Message) -> None:
        nonlocal has_begun, is_stream, has_asked, is_over
        if is_over:
            return
        if message["type"] == "http.response.start":
            kind = Headers(raw=[*message.get("headers", ())]).get("content-type", "")
            has_begun, is_stream = True, kind.startswith("text/event-stream")
        else:
            has_asked |= is_stream and _QUESTION in message.get("body", b"")
            is_over = not message.get("more_body")
        await send(message)

    async def give_up() -> None:
        nonlocal is_over
        await anyio.sleep(seconds)
        call = _call(body) if is_stream else {}
        if is_over or has_asked or (has_begun and not call):
            return
        is_over = True
        # A thread cannot be stopped, so the answer goes out while the work carries on.
        said = f"No answer in {seconds:g} seconds. It may yet finish: check before you try again."
        if call:
            error = {"code": _TIMED_OUT, "message": said}
            data = json.dumps({"jsonrpc": "2.0", "id": call["id"], "error": error})
            event = f"event: message\r\ndata: {data}\r\n\r\n"
            await send({"type": "http.response.body", "body": event.encode()})
        else:
            await refusal(504, said)(scope, receive, send)
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(give_up)
        await app(scope, receive, watched)
        group.cancel_scope.cancel()


def _call(body: bytes) -> Json:
    """The request that a stream answers. Empty for a stream that only listens."""
    try:
        call: Json = json.loads(body)
        return call if "id" in call and call["method"] != "subscriptions/listen" else {}
    except (ValueError, LookupError, TypeError):
        return {}
