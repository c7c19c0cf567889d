"""The live page."""

from starlette.routing import Route

from mygraph.server.hub import Hub


def routes(hub: Hub) -> list[Route]:
    return []
