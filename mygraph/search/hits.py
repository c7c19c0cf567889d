"""What a search returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from mygraph.core.printing import masked
from mygraph.core.records import Node, Proof
from mygraph.core.vocabulary import SOURCE, UNREVIEWED
from mygraph.search.drift.now import PRIVATE, UNKNOWN, is_hidden, passage_now, tracker_of
from mygraph.search.entries import best_quote
from mygraph.search.request import CLAIM, PASSAGE
from mygraph.store.graph import Graph

RELEVANT = 0.4  # of the best score


@dataclass(frozen=True)
class Hit:
    """A claim or a passage of a source. Lines count from 1, in the user's file."""

    kind: str
    id: str
    score: float
    text: str
    path: str
    line: int | None
    end_line: int | None
    excerpt: str = ""  # of a claim
    status: str = ""  # of a claim; of a passage, that of a retired claim whose words it holds
    source: str = ""
    date: str = ""
    speaker: str = ""
    page: int | None = None
    type: str = ""  # of a claim
    is_gone: bool = False  # from its note, or with it
    headings: tuple[str, ...] = ()  # above a passage
    state: str = UNKNOWN  # where its words stand today, as for a Citation
    warnings: tuple[str, ...] = ()  # on a claim's quote
    is_quote_unreviewed: bool = False  # An agent can add its words to an accepted claim.
    moment: str = ""  # of a meeting
    lenses: Mapping[str, float] = field(default_factory=dict, compare=False)  # add up to the score

    def with_secrets_masked(self) -> Self:
        return replace(
            self,
            id=masked(self.id),
            text=masked(self.text),
            excerpt=masked(self.excerpt),
            headings=tuple(map(masked, self.headings)),
        )


class Hits(list[Hit]):
    """Best first, with the profile that ranked them and why any lens failed."""

    def __init__(self, hits: Iterable[Hit], profile: str, failures: Mapping[str, str]) -> None:
        super().__init__(hits)
        self.profile, self.failures = profile, failures
        # How many other claims are RELEVANT, beyond the limit.
        self.more_claims = 0
        self.is_doubtful = False  # They are only the nearest, and not near.


def claim_hit(graph: Graph, node_id: str, day: str, asked: str) -> Hit:
    node = graph.node(node_id) or Node(node_id, "", node_id)
    if not (quote := best_quote(graph, node_id, day, asked)):
        return Hit(CLAIM, node_id, 0, node.label, "", None, None, "", node.status, type=node.type)
    lines = quote.line, quote.line and quote.line + quote.excerpt.count("\n")
    return Hit(
        CLAIM,
        node_id,
        0,
        node.label,
        quote.path,
        *lines,
        quote.excerpt,
        node.status,
        quote.source,
        quote.date,
        quote.speaker,
        quote.page,
        node.type,
        quote.is_gone,
        state=PRIVATE if is_hidden(graph, node_id) else quote.state,
        warnings=quote.warnings,
        moment=quote.moment,
        is_quote_unreviewed=quote.status == UNREVIEWED,
    )


def passage_hit(graph: Graph, source_id: str, row: int, start: int, date: str) -> Hit:
    source = graph.node(source_id) or Node(source_id, SOURCE, source_id)
    query = "SELECT text, headings, line, page, speaker FROM search_texts WHERE row = ?"
    text, headings, line, page, speaker = graph.db.execute(query, (row,)).fetchone()
    proof = Proof(source.hash, start, start + len(text), line, page=page)
    place, tracker = passage_now(graph, source, text, proof), tracker_of(graph)
    return Hit(
        kind=PASSAGE,
        id=f"{source_id}#{start}",
        score=0,
        text=text,
        path=place.path,
        line=place.line,
        end_line=place.line and place.line + text.count("\n"),
        source=place.source,
        date=date,
        speaker=speaker,
        page=place.page,
        moment=place.moment,
        is_gone=place.is_gone,
        headings=tuple(tracker.public(source, filter(None, headings.split("\n")))),
        state=place.state,
    )
