"""Claims, quotes and links as a model gets them: short, and without empty fields."""

from typing import Annotated

from pydantic import Field

from mygraph.core.records import Json, Node, filled
from mygraph.core.vocabulary import ACCEPTED, HIGH
from mygraph.search.entries import Citation, Link

Limit = Annotated[int, Field(ge=1, le=50)]
Offset = Annotated[int, Field(ge=0, le=10**6)]
Words = list[str] | None
_LONGEST = 1200


def cut(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… [{len(text) - longest:,} more]"


def claim(node: Node, longest: int = _LONGEST) -> Json:
    return {"id": node.id, "type": node.type, "label": cut(node.label)} | filled(
        body=cut(node.body, longest),
        owners=[*node.owners],
        due=node.due,
        state=node.state,
        status=node.status != ACCEPTED and node.status,
        confidence=node.confidence != HIGH and node.confidence,
    )


def quote(cited: Citation, longest: int = _LONGEST, *more: str) -> Json:
    cautions = [*cited.warnings, *more]
    if cited.status != ACCEPTED:
        cautions.append(cited.status)
    if cited.is_gone:
        cautions.append("no longer in the note")
    return filled(
        text=cut(cited.excerpt, longest),
        source=cited.place,
        evidence=cited.evidence,
        date=cited.date,
        speaker=cited.speaker,
        cautions=cautions,
    )


def relation(start: str, link: Link) -> Json:
    src, dst = (start, link.id) if link.outgoing else (link.id, start)
    cautions = ["inferred: no note states this link"] if link.derived else []
    cited = quote(link.quote, 300, *cautions)
    return {
        "src": src,
        "type": link.type,
        "dst": dst,
        "label": cut(link.label, 200),
        "quote": cited,
    }


def page(offset: int, limit: int, has_more: bool) -> Json:
    return filled(next_offset=has_more and offset + limit)
