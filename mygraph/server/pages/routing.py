"""What the pages' routes share: the space that is asked for, a checked body, and errors."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from mygraph.core.commands import suggest_commands_in
from mygraph.core.errors import ConflictError, MykgError, NotFoundError, UsageError
from mygraph.core.printing import as_text, masked
from mygraph.server.hub import Hub

T = TypeVar("T")
_STATUSES = ((UsageError, 400), (NotFoundError, 404), (ConflictError, 409), (MykgError, 503))
# Text in a page has its quotation marks escaped, so only a template's own links match.
_OWN_LINK = re.compile(r'(?<= href=")/[^"#]*')


@dataclass(frozen=True)
class PageRequest:
    """A request to a page or its API, with the space that it is about."""

    http: Request
    space: str  # from ?topic=, or else the server's own
    body: bytes

    def given(self, shape: type[T]) -> T:
        """A POST's JSON, or a GET's query, as a dataclass."""
        adapter = TypeAdapter(shape)
        try:
            if self.http.method == "POST":
                return adapter.validate_json(self.body)
            return adapter.validate_python({**self.http.query_params})
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "The request"
            raise UsageError(f"{field}: {first['msg']}.") from None

    def page(self, template: str, bundle: str, **context: object) -> HTMLResponse:
        from mygraph.reports.export.pages import served_page

        return self.html(served_page(template, bundle, **self.site, **context))

    @property
    def site(self) -> dict[str, object]:
        """What every page's template is given."""
        state = self.http.state
        tokens = {"token": state.token, "link_token": state.link_token}
        return {"space": self.space, "has_login": state.has_login, **tokens}

    def html(self, page: str) -> HTMLResponse:
        token = self.http.state.link_token
        return HTMLResponse(_with_token(masked(page), token) if token else masked(page))


def _with_token(page: str, token: str) -> str:
    """No cookie holds the token, so each link to another page has to carry it."""

    def carrying(link: re.Match[str]) -> str:
        joint = "&amp;" if "?" in link[0] else "?"
        return f"{link[0]}{joint}token={token}"

    return _OWN_LINK.sub(carrying, page)


def route(
    hub: Hub, path: str, answer: Callable[[PageRequest], object], method: str = "GET"
) -> Route:
    """`answer` runs in a thread. What it returns is sent as JSON, unless it is a Response."""
    is_page = not path.startswith("/api/")

    def respond(request: Request, body: bytes) -> Response:
        try:
            topic = request.query_params.get("topic") or hub.space
            space = hub.space_for(topic)
            # A mistyped name would pass for an empty memory.
            if is_page and topic != hub.space and space not in hub.spaces():
                raise NotFoundError(f"There is no space called {topic!r}.")
            if topic != hub.space:
                suggest_commands_in(space)
            result = answer(PageRequest(request, space, body))
        except MykgError as error:
            status = next(status for kind, status in _STATUSES if isinstance(error, kind))
            if not is_page:
                return JSONResponse({"error": masked(str(error))}, status)
            home = PageRequest(request, hub.space, body)
            return HTMLResponse(home.page("fault.html", "plain", message=str(error)).body, status)
        if isinstance(result, Response):
            return result
        return Response(as_text(result, indent=None), media_type="application/json")

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, request, await request.body())

    return Route(path, endpoint, methods=[method])
