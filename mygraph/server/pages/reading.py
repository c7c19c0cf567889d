"""The pages for reading: the answer to a question, the note that it cites, and the report."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from pydantic import Field
from starlette.responses import HTMLResponse
from starlette.routing import Route

from mygraph.changes.review.browsing import step_list
from mygraph.changes.review.queue import Queue, ReviewFilter
from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError
from mygraph.core.vocabulary import USER
from mygraph.search import lookup, reading
from mygraph.search.context.briefing import BRIEFING_BUDGET, QUERY_BUDGET
from mygraph.search.drift.now import MOVED
from mygraph.search.entries import Citation
from mygraph.search.threads import printing
from mygraph.search.threads.excerpts import Excerpt
from mygraph.server.hub import Hub
from mygraph.server.pages.routing import PageRequest, route
from mygraph.store import listings
from mygraph.store.graph import Graph
from mygraph.store.layout import DEFAULT_SPACE

_AROUND = 40_000  # characters of a note, each way from the cited line
_MOST = 50_000  # tokens of an answer
_WORDS = 120  # characters of a quote that an address holds

Count = Annotated[int, Field(ge=0, lt=10**12)]


@dataclass(frozen=True)
class _Question:
    q: Annotated[str, Field(max_length=2000)] | None = None  # empty asks where things stand
    budget: Annotated[int, Field(ge=100, le=_MOST)] | None = None


@dataclass(frozen=True)
class _Cited:
    """`source` is a note's id or name, or a citation such as `plan.md:12`."""

    source: Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]+$")]
    line: Count = 0
    last: Count = 0
    # For a source that has no lines of its own: an offset in its text, or words from it.
    start: Count | None = None
    words: Annotated[str, Field(max_length=2000)] = ""


def routes(hub: Hub) -> list[Route]:
    pages = {"/": _ask, "/note": _note, "/report": _report}
    return [route(hub, path, partial(page, hub)) for path, page in pages.items()]


def _ask(hub: Hub, request: PageRequest) -> HTMLResponse:
    asked = request.given(_Question)
    if asked.q is None:
        spaces = {name: _about(hub, name) for name in hub.spaces()}
        return request.page("spaces.html", "plain", question="", spaces=spaces)
    budget = asked.budget or (QUERY_BUDGET if asked.q.strip() else BRIEFING_BUDGET)
    with hub.graph(request.space) as graph:
        answer = lookup.context(graph.scopes(), asked.q, budget=budget)
    return request.page(
        "answer.html",
        "plain",
        question=answer.query,
        answer=answer,
        larger=budget < _MOST and min(3 * budget, _MOST),
        run=command_line,
        threads=printing,
        address_of=partial(_address_of, request.space),
    )


def _about(hub: Hub, space: str) -> dict[str, object]:
    # One space that cannot be read must not hide the others.
    try:
        with hub.store(space) as store:
            backlog = Queue(store).backlog
            return {
                "fault": "",
                "counts": store.read(Graph.counts),
                "types": store.read(listings.standing_by_type),
                "waiting": store.read(
                    lambda g: step_list(g, backlog(g), ReviewFilter(), 0)
                ).waiting,
            }
    except MykgError as error:
        return {"fault": str(error)}


def _address_of(space: str, cited: Citation | Excerpt, scope: str) -> str:
    """Of the note, at the place where these words stand."""
    place: dict[str, object]
    if isinstance(cited, Excerpt):
        source, place = cited.id.rpartition("#")[0], {"start": cited.start}
        if cited.line:
            place = {"line": cited.line, "last": cited.end_line or cited.line}
    else:
        source, place = cited.source_id, {"words": cited.excerpt[:_WORDS]}
        if cited.line:
            place = {"line": cited.line, "last": cited.line + cited.excerpt.count("\n")}
    note = {
        "topic": DEFAULT_SPACE if scope == USER else space,
        "source": cited.source if cited.state == MOVED else source,
    }
    return f"/note?{urlencode(note if cited.is_gone else note | place)}#here"


def _address_at(space: str, place: str, words: str) -> str:
    return f"/note?{urlencode({'topic': space, 'source': place, 'words': words[:_WORDS]})}#here"


def _note(hub: Hub, request: PageRequest) -> HTMLResponse:
    cited = request.given(_Cited)

    def read(graph: Graph) -> reading.NoteText:
        if at := reading.locate(graph, cited.source):
            offset = reading.offset_of(graph, at.source, cited.words, at.offset) or at.offset
            return reading.window(graph, at.source, at.line or 0, offset, _AROUND)
        source = reading.source_called(graph, cited.source)
        start = reading.offset_of(graph, source, cited.words) if cited.words else cited.start
        return reading.window(graph, source, cited.line, start, _AROUND)

    with hub.store(request.space) as store:
        note = store.read(read)
    return request.page("note.html", "plain", note=note, last=max(cited.last, note.at or 0))


def _report(hub: Hub, request: PageRequest) -> HTMLResponse:
    from mygraph.reports.export.pages import with_bar
    from mygraph.reports.export.write_pages import audit_and_page

    with hub.apart(request.space) as graph:
        _, page = audit_and_page(graph.store, note_at=partial(_address_at, request.space))
    return request.html(with_bar(page, "report", **request.site))
