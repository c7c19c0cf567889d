"""The proxy's web application."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import BinaryIO

import anyio
import httpx
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from mygraph.core.places import host_of, is_loopback
from mygraph.core.records import Json, now
from mygraph.core.redaction import fit_to_keep
from mygraph.extract.backends.ollama import base_url, timeout
from mygraph.extract.backends.relay import relay_in
from ollama_proxy.command import cloud_refusal

log = logging.getLogger("mygraph.proxy")

_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_PER_HOP = ("host", "connection", "keep-alive", "transfer-encoding", "upgrade", "te", "expect")
_STREAMS_BY_DEFAULT = ("/api/chat", "/api/generate", "/api/pull", "/api/push", "/api/create")
# These name a model, and send it no text.
_MANAGING = ("/api/show", "/api/pull", "/api/push", "/api/create", "/api/copy", "/api/delete")


class Forwarder:
    def __init__(
        self, file: BinaryIO, *, log_prompts: bool, local_only: bool, allow_cloud: bool
    ) -> None:
        self._allow_cloud = allow_cloud
        self._file, self._log_prompts, self._local_only = file, log_prompts, local_only
        self._url, self._name = base_url(), f"mykg-{secrets.token_hex(4)}"
        self._client = httpx.AsyncClient(base_url=self._url, timeout=timeout(), trust_env=False)
        self.app = Starlette(routes=[Route("/{path:path}", self._handle, methods=_METHODS)])

    async def _handle(self, request: Request) -> Response:
        # Ollama checks the Host header against DNS rebinding, but it would only ever see ours.
        if self._local_only and not is_loopback(request.headers.get("host", "")):
            return JSONResponse({"error": "this proxy serves loopback addresses only"}, 403)
        if self._name in request.headers.get("via", ""):
            mend = "Set OLLAMA_BASE_URL to Ollama's own address, and start it again."
            return JSONResponse({"error": f"the proxy is pointed at itself. {mend}"}, 508)
        return await (self._health if request.url.path == "/healthz" else self._forward)(request)

    async def _health(self, request: Request) -> Response:
        try:
            models = [model["name"] for model in (await self._listing(request))["models"]]
        except (httpx.HTTPError, KeyError, TypeError, ValueError) as error:
            return JSONResponse({"ok": False, "error": self._failure(error)}, 502)
        # Any local account may ask, and the address may hold a password.
        shown = str(httpx.URL(self._url).copy_with(userinfo=b""))
        return JSONResponse({"ok": True, "ollama": shown, "models": models})

    async def _forward(self, request: Request) -> Response:
        started, path = time.monotonic(), request.url.path
        # A blob is a model's weights, which are passed on as they come.
        body = b"" if path.startswith("/api/blobs/") else await request.body()
        entry: Json = {"kind": "request", "method": request.method, "path": path} | self._asked(
            path, body
        )

        def record(status: int) -> None:
            took = round((time.monotonic() - started) * 1000)
            line = json.dumps({"ts": now(), **entry, "status": status, "duration_ms": took})
            try:
                self._file.write(line.encode() + b"\n")
            except OSError as error:
                log.warning("A request was not logged: %s.", error.strerror)

        if refusal := await self._refusal(request, entry["model"]):
            record(refusal.status_code)
            return refusal
        # Ollama's own address, whatever the path looks like.
        base = self._client.base_url
        target = base.raw_path.rstrip(b"/") + request.scope["raw_path"]
        query = request.scope["query_string"]
        onward = httpx.Request(
            request.method,
            base.copy_with(raw_path=target + b"?" + query if query else target),
            headers=_end_to_end(request.headers) | {"via": self._via(request)},
            content=request.stream() if not body and request.method == "POST" else body,
            extensions={"timeout": self._client.timeout.as_dict()},
        )
        try:
            return _Relay(await self._client.send(onward, stream=True), record)
        except httpx.HTTPError as error:
            record(status := 504 if isinstance(error, httpx.TimeoutException) else 502)
            return JSONResponse({"error": self._failure(error)}, status)

    async def _listing(self, request: Request) -> Json:
        reply = await self._client.get("/api/tags", headers={"via": self._via(request)}, timeout=5)
        return dict(reply.raise_for_status().json())

    async def _refusal(self, request: Request, model: str | None) -> Response | None:
        """For a model that Ollama would run on another machine."""
        if self._allow_cloud or not model or request.url.path in _MANAGING:
            return None
        try:
            relay = relay_in(await self._listing(request), model)
        except (httpx.HTTPError, KeyError, TypeError, ValueError) as error:
            return JSONResponse({"error": self._failure(error)}, 502)
        return JSONResponse({"error": cloud_refusal(model, relay)}, 403) if relay else None

    def _via(self, request: Request) -> str:
        return ", ".join([*request.headers.getlist("via"), f"1.1 {self._name}"])

    def _failure(self, error: Exception) -> str:
        return f"no usable answer from Ollama at {host_of(self._url)} ({type(error).__name__})"

    def _asked(self, path: str, body: bytes) -> Json:
        data = {}
        with suppress(RecursionError, TypeError, ValueError):
            data = dict(json.loads(body))
        text = "\n".join(
            filter(None, map(_text, map(data.get, ("system", "prompt", "input", "messages"))))
        )
        model, stream = data.get("model"), data.get("stream", path in _STREAMS_BY_DEFAULT)
        asked = {"model": model if isinstance(model, str) else None, "prompt_len": len(text)}
        prompt = {"prompt": fit_to_keep(text)} if self._log_prompts else {}
        return {**asked, "stream": bool(stream), **prompt}


class _Relay(StreamingResponse):
    """Closing Ollama's reply when the client goes away is what makes it stop generating."""

    def __init__(self, reply: httpx.Response, record: Callable[[int], None]) -> None:
        super().__init__(reply.aiter_raw(), reply.status_code, _end_to_end(reply.headers))
        self._reply, self._record = reply, record

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = self.status_code
        try:
            await super().__call__(scope, receive, send)
        except httpx.HTTPError:
            status = 502  # Left unfinished, so that the client sees that the reply broke off.
        finally:
            self._record(status)
            with anyio.CancelScope(shield=True):
                await self._reply.aclose()


def _end_to_end(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _PER_HOP}


def _text(value: object) -> str:
    if isinstance(value, dict):
        return _text(value.get("content") or value.get("text"))
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return value if isinstance(value, str) else ""
