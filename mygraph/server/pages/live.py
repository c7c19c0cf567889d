"""The live graph, with the owner's edits."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated

from pydantic import Field
from starlette.routing import Route

from mygraph.changes.canvas import CanvasEdit, draw_as_owner
from mygraph.changes.undo import undo
from mygraph.compat.topics.topic import TopicView
from mygraph.core.records import Json
from mygraph.reports.export.picture import live_picture
from mygraph.reports.export.view import Selection
from mygraph.search.drift.files import stamp_of_notes
from mygraph.server.hub import Hub
from mygraph.server.pages.routing import PageRequest, route

MOST_NODES = 2000


@dataclass(frozen=True)
class CanvasQuery:
    known: int | None = None  # the version that the page has
    notes: str = ""  # the stamp of the notes that it has
    query: str = ""
    type: str = ""  # several, with commas between
    around: str = ""
    depth: Annotated[int, Field(ge=0, le=3)] = 1


@dataclass(frozen=True)
class Undo:
    change: Annotated[str, Field(min_length=1)]


def routes(hub: Hub) -> list[Route]:
    return [
        route(hub, "/graph", lambda request: request.page("live.html", "live")),
        route(hub, "/api/graph", partial(_everything, hub)),
        route(hub, "/api/canvas", partial(_picture, hub)),
        route(hub, "/api/canvas", partial(_draw, hub), "POST"),
        route(hub, "/api/canvas/undo", partial(_undo, hub), "POST"),
    ]


def _everything(hub: Hub, request: PageRequest) -> Json:
    with hub.store(request.space) as store:
        return store.read(lambda graph: TopicView(graph).everything())


def _picture(hub: Hub, request: PageRequest) -> Json:
    look = request.given(CanvasQuery)
    types = [*filter(None, look.type.split(","))]
    with hub.store(request.space) as store:
        notes = store.read(stamp_of_notes)
        if look.known == store.version and look.notes in ("", notes):
            return {"version": look.known}
        picture = live_picture(
            store, Selection(look.query, types, look.around, look.depth), MOST_NODES
        )
    return picture.to_json() | {"notes": notes}


def _draw(hub: Hub, request: PageRequest) -> Json:
    edit = request.given(CanvasEdit)
    with hub.store(request.space) as store:
        return asdict(draw_as_owner(store, edit))


def _undo(hub: Hub, request: PageRequest) -> Json:
    change = request.given(Undo).change
    with hub.store(request.space) as store:
        undo(store, change)
    return {"undone": change}
