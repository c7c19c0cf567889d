"""The inbox page, and the routes by which it lists what waits and gives the owner's verdicts."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import HTMLResponse
from starlette.routing import Route

from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.plans import Curated
from mygraph.changes.review import past
from mygraph.changes.review.browsing import ShownStep, shown_step, step_list
from mygraph.changes.review.cards import LINK, ReviewCard
from mygraph.changes.review.queue import Choice, Decided, Queue, ReviewFilter
from mygraph.core.records import Json
from mygraph.core.vocabulary import CLAIM_TYPES, RELATION_TYPES, STATEMENT_TYPES
from mygraph.reports.export.view import colour_of
from mygraph.server.hub import Hub
from mygraph.server.pages.routing import PageRequest, route

_VERDICTS_OF_A_CHANGE = 12


@dataclass(frozen=True)
class _Filters:
    kind: str = ""
    type: str = ""
    source: str = ""
    confidence: str = ""
    text: str = ""
    limit: Annotated[int, Field(ge=0)] = 100
    key: str = ""  # of one step
    inside: Annotated[int, Field(ge=0)] = 0

    @property
    def wanted(self) -> ReviewFilter:
        return ReviewFilter(self.kind, self.type, self.source, self.confidence, self.text)


@dataclass(frozen=True)
class _Choice(Choice):
    action: Literal["", "accept", "reject"] = ""


@dataclass(frozen=True)
class _Verdict:
    shown: dict[str, int]  # the version in which the owner saw each key
    action: Literal["accept", "reject", "done"]
    choices: dict[str, _Choice] = field(default_factory=dict)


@dataclass(frozen=True)
class _Edit:
    key: str
    edit: Json


@dataclass(frozen=True)
class _Undoing:
    changes: Annotated[list[str], Field(min_length=1)]


@dataclass(frozen=True)
class _Claim:
    id: str


def routes(hub: Hub) -> list[Route]:
    def page(request: PageRequest) -> HTMLResponse:
        types = {"claim_types": CLAIM_TYPES, "link_types": RELATION_TYPES}
        return request.page("inbox.html", "inbox", is_watching=bool(hub.folders), **types)

    def stamp(request: PageRequest) -> Json:
        # It takes no turn, or an open page would keep the graph from ever being idle.
        with hub.apart(request.space) as graph:
            return {"stamp": Queue(graph.store).stamp}

    def listing(request: PageRequest) -> Json:
        given = request.given(_Filters)
        with hub.store(request.space) as store:
            queue = Queue(store)
            before = queue.stamp
            found = store.read(lambda g: step_list(g, queue.backlog(g), given.wanted, given.limit))
        return vars(found) | {"colours": {t: colour_of(t) for t in CLAIM_TYPES}, "stamp": before}

    def step(request: PageRequest) -> ShownStep | None:
        given = request.given(_Filters)
        with hub.store(request.space) as store:
            backlog = Queue(store).backlog
            return store.read(
                lambda g: shown_step(g, backlog(g), given.key, given.wanted, given.inside)
            )

    def edit(request: PageRequest) -> ReviewCard:
        given = request.given(_Edit)
        with hub.store(request.space) as store:
            return Queue(store).edited(given.key, given.edit)

    def decide(request: PageRequest) -> Decided:
        given = request.given(_Verdict)
        with hub.store(request.space) as store:
            return Queue(store).decide(given.shown, given.shown, given.action, given.choices)

    def undo(request: PageRequest) -> Json:
        changes = request.given(_Undoing).changes
        with hub.store(request.space) as store:
            undone = Queue(store).undo(changes)
        return {"undone": changes, "to_ingest": undone.to_ingest}

    def history(request: PageRequest) -> Json:
        given = request.given(_Filters)
        with hub.store(request.space) as store:
            changes = past.log(store, given.limit, given.text, only_verdicts=True)
        return {"changes": [*map(_past_change, changes)]}

    def restore(request: PageRequest) -> Curated:
        with hub.store(request.space) as store:
            return Curator(store).restore([request.given(_Claim).id])

    def retract(request: PageRequest) -> Curated:
        with hub.store(request.space) as store:
            return Curator(store).retract([request.given(_Claim).id])

    return [
        route(hub, "/inbox", page),
        route(hub, "/api/inbox", listing),
        route(hub, "/api/inbox/stamp", stamp),
        route(hub, "/api/inbox/step", step),
        route(hub, "/api/inbox/past", history),
        route(hub, "/api/inbox/edit", edit, "POST"),
        route(hub, "/api/inbox/decide", decide, "POST"),
        route(hub, "/api/inbox/undo", undo, "POST"),
        route(hub, "/api/inbox/restore", restore, "POST"),
        route(hub, "/api/inbox/retract", retract, "POST"),
    ]


def _past_change(change: past.Logged) -> Json:
    # Claims lead, whatever their verdicts. Their links, which are many, go and come with them.
    named = [each for each in change.verdicts if each.type != LINK] or change.verdicts
    verdicts = sorted(named, key=lambda each: each.type not in STATEMENT_TYPES)
    shown, more = verdicts[:_VERDICTS_OF_A_CHANGE], verdicts[_VERDICTS_OF_A_CHANGE:]
    return vars(change) | {"verdicts": shown, "more": len(more)}
