"""The pages that `mykg serve` has for the owner, and the routes that they call."""

from starlette.routing import Route

from mygraph.server.hub import Hub
from mygraph.server.pages import inbox, live, reading


def routes(hub: Hub) -> list[Route]:
    return [*reading.routes(hub), *live.routes(hub), *inbox.routes(hub)]
