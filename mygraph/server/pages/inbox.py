"""The inbox page, and the routes by which it lists what waits and gives the owner's verdicts."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from starlette.responses import HTMLResponse
from starlette.routing import Route

from mygraph.changes.review.cards import LINK
from mygraph.changes.review.queue import Cards, Decided, Queue, ReviewFilter
from mygraph.changes.review.verdicts import ACCEPT, REJECT
from mygraph.core.candidates import Tie
from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.reports.export.view import colour_of
from mygraph.server.hub import Hub
from mygraph.server.pages.routing import PageRequest, route


@dataclass(frozen=True)
class _Filters:
    kind: str = ""
    type: str = ""
    source: str = ""
    confidence: str = ""
    text: str = ""
    limit: Annotated[int, Field(ge=0)] = 100


@dataclass(frozen=True)
class _Wanted:
    keys: Annotated[str, Field(max_length=2000)]  # with spaces between


@dataclass(frozen=True)
class _Verdict:
    shown: dict[str, int]  # the version in which the owner saw each key
    accept: bool
    tie: Tie | None = None


@dataclass(frozen=True)
class _Undoing:
    changes: Annotated[list[str], Field(min_length=1)]


def routes(hub: Hub) -> list[Route]:
    def page(request: PageRequest) -> HTMLResponse:
        return request.page("inbox.html", "inbox")

    def stamp(request: PageRequest) -> Json:
        # It takes no turn, or an open page would keep the graph from ever being idle.
        with hub.apart(request.space) as graph:
            return {"stamp": Queue(graph.store).stamp}

    def listing(request: PageRequest) -> Json:
        given = request.given(_Filters)
        wanted = ReviewFilter(given.kind, given.type, given.source, given.confidence, given.text)
        with hub.store(request.space) as store:
            queue = Queue(store)
            before, found = queue.stamp, queue.listing(wanted, 0, given.limit, in_full=False)
        rows = [
            {"key": card.key, "kind": card.kind, "type": card.type, "link": card.link}
            | {"label": one_line(card.label, 200), "warned": bool(card.warnings)}
            for card in found.items
        ]
        colours = {name: colour_of(name) for name in found.facets["type"] if name != LINK}
        return vars(found) | {"items": rows, "colours": colours, "stamp": before}

    def cards(request: PageRequest) -> Cards:
        keys = request.given(_Wanted).keys.split()
        with hub.store(request.space) as store:
            return Queue(store).cards(keys)

    def decide(request: PageRequest) -> Decided:
        given = request.given(_Verdict)
        with hub.store(request.space) as store:
            action = ACCEPT if given.accept else REJECT
            return Queue(store).decide(given.shown, given.shown, action, given.tie)

    def undo(request: PageRequest) -> Json:
        changes = request.given(_Undoing).changes
        with hub.store(request.space) as store:
            undone = Queue(store).undo(changes)
        return {"undone": changes, "to_ingest": undone.to_ingest}

    return [
        route(hub, "/inbox", page),
        route(hub, "/api/inbox", listing),
        route(hub, "/api/inbox/stamp", stamp),
        route(hub, "/api/inbox/cards", cards),
        route(hub, "/api/inbox/decide", decide, "POST"),
        route(hub, "/api/inbox/undo", undo, "POST"),
    ]
