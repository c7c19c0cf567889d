"""What waits for the owner. A model can list it, and can have the owner asked; it cannot decide."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.types import CallToolResult
from pydantic import BaseModel, Field, create_model

from mygraph.changes.review.cards import ReviewCard
from mygraph.changes.review.queue import Listing, Queue, ReviewFilter
from mygraph.core.errors import UsageError
from mygraph.core.printing import one_line
from mygraph.core.records import Json, filled
from mygraph.core.vocabulary import ACCEPT, REJECT
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import Limit, Offset
from mygraph.server.toolsets.tools import Tools, reply

_AT_ONCE = 8
_ELSEWHERE = "They can decide with `mykg review`, or `mykg review --web` in a browser."
Keys = Annotated[
    list[str] | None,
    Field(max_length=_AT_ONCE),
]


def add_to(tools: Tools) -> None:
    @tools.reading
    def inbox(
        kind: Literal["candidate", "note", "proposal", "gone"] | None = None,
        query: str = "",
        limit: Limit = 10,
        offset: Offset = 0,
    ) -> CallToolResult:
        """List what waits for the user's verdict."""
        with tools.store() as store:
            found = Queue(store).listing(ReviewFilter(kind or "", text=query), offset, limit)
        total, items = len(found.keys), [*map(_item, found.items)]
        return reply(
            {"total": total, "items": items} | rows.page(offset, limit, total > offset + limit)
        )

    def shown(keys: list[str] | None) -> Listing:
        with tools.store() as store:
            return Queue(store).listing(ReviewFilter(keys=keys or None), 0, _AT_ONCE)

    def ask(listing: Annotated[Listing, Resolve(shown)], context: Context) -> Elicit[Any] | None:
        can = context.client_capabilities and context.client_capabilities.elicitation
        if not can or (can.url is not None and can.form is None):
            raise UsageError(f"This client cannot put a question to the user. {_ELSEWHERE}")
        return Elicit(_question(listing), _form(listing)) if listing.items else None

    @tools.changing
    def review(
        listing: Annotated[Listing, Resolve(shown)],
        answer: Annotated[ElicitationResult[Any], Resolve(ask)],
        keys: Keys = None,
    ) -> CallToolResult:
        """Ask the user, in a form, to accept or reject `keys` from inbox (default: the first 8)."""
        form = answer.data if isinstance(answer, AcceptedElicitation) else None
        verdicts = [*form.model_dump().values()] if form else ["later"] * len(listing.items)
        given = [*zip(listing.items, verdicts, strict=True)]
        data: Json = {}
        done: list[str] = []
        with tools.store() as store:
            queue = Queue(store)
            for name, verdict in (("accepted", ACCEPT), ("rejected", REJECT)):
                chosen = [item.key for item, said in given if said == verdict]
                decided = queue.decide(chosen, listing.version, verdict).keys
                data[name], done = _labels(listing, decided.__contains__), done + decided
            data["still_waiting"] = queue.listing(ReviewFilter(), 0, 0).waiting
        data["undecided"] = _labels(listing, lambda key: key not in done)
        told = "Nothing of that name waits." if not given else "" if form else _ELSEWHERE
        return reply(data | filled(advice=told))


def _labels(listing: Listing, is_wanted: Callable[[str], bool]) -> list[str]:
    return [rows.cut(item.label, 200) for item in listing.items if is_wanted(item.key)]


def _item(card: ReviewCard) -> Json:
    return {"key": card.key, "kind": card.kind, "label": rows.cut(card.label, 300)} | filled(
        id=card.id,
        type=card.type,
        sources=[*card.sources[:3]],
        quotes=[rows.cut(quote.excerpt, 300) for quote in card.quotes[:2]],
        details=[rows.cut(detail, 300) for detail in card.details[:5]],
        warnings=[doubt.reason for doubt in card.warnings],
    )


def _question(listing: Listing) -> str:
    """Nothing is cut short, since a yes covers all of it. Each text is kept to one line."""
    lines = ["Should mykg keep these? Only you can decide."]
    for number, card in enumerate(listing.items, 1):
        by = ", ".join(card.sources[:3])
        lines += ["", one_line(f"{number}. [{card.type or card.kind}] {card.label} (from {by})")]
        details = [card.body, *(f"“{quote.excerpt}” ({quote.place})" for quote in card.quotes)]
        details += [*(f"also “{alias}”" for alias in card.aliases), *(f"#{t}" for t in card.tags)]
        details += [*card.details, *card.effects]
        details += [f"Caution: {doubt.detail}" for doubt in card.warnings]
        details += [f"Needs “{label}” to be accepted too" for label in card.lacks]
        lines += [f"   - {one_line(detail)}" for detail in details if detail]
    return "\n".join(lines)


def _form(listing: Listing) -> type[BaseModel]:
    fields: dict[str, Any] = {
        f"item_{number}": (
            Literal["accept", "reject", "later"],
            Field("later", title=f"{number}. {one_line(card.label, 70)}"),
        )
        for number, card in enumerate(listing.items, 1)
    }
    return create_model("Verdicts", **fields)
