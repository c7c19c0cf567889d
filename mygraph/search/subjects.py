"""Whether two statements are on one subject, and which was made later. It goes by words."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from mygraph.core.change import EDGE, NODE
from mygraph.core.patterns import regex
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.proof.support import says_no
from mygraph.core.records import Node
from mygraph.core.vocabulary import REMARK
from mygraph.core.words import content_words, words
from mygraph.search import tables
from mygraph.search.stance import topic_words
from mygraph.search.terms import indexable, terms
from mygraph.store import listings
from mygraph.store.graph import Graph

# A question, an idea or a task settles nothing, so it overturns nothing.
SETTLING = ("decision", "preference", "finding", "goal", "event")
_RARE = 5  # claims that hold a word
_TRIED, _MOST_WORDS, _MOST_MENTIONS = 10, 12, 20
_WORDS_FOR_EACH_SHARED = 5
_CHANGE = regex(
    r"\b(?:moved|migrated|switched|changed|replaced|dropped|stopped|cancell?ed|reverted|adopted"
    r"|after all|no longer|any ?more|instead|from now on|went back)\b",
    re.IGNORECASE,
)
# Inside a sentence, a capital marks a name.
_NAME = regex(r"(?<=[\w,] )[A-Z]\w+|\b\w+[a-z][A-Z]\w*")


@dataclass(frozen=True)
class Moment:
    """When something was last said, as nearly as the graph can tell."""

    day: str  # empty if it is undated, and so after nothing that is dated
    recorded: str
    version: int  # of its graph
    source_id: str
    start: int
    is_remark: bool

    def is_after(self, other: "Moment", *, in_one_graph: bool) -> bool:
        if self.day and not other.day:  # That may have been written at any time until it was read.
            return (self.day, self.recorded) >= (other.recorded[:10], other.recorded)
        if (self.day, self.recorded) != (other.day, other.recorded):
            return (self.day, self.recorded) > (other.day, other.recorded)
        if not in_one_graph:  # Within one second. The owner's own word is taken as the later.
            return self.is_remark >= other.is_remark
        if self.source_id == other.source_id and self.version == other.version:
            return self.start > other.start
        return self.version >= other.version


def moment_of(graph: Graph, node: Node) -> Moment:
    """Of a claim."""
    edges = graph.mentions(node.id, _MOST_MENTIONS)
    if not (edge := max(edges, key=lambda each: each.created_at, default=None)):
        return Moment(
            node.created_at[:10], node.created_at, graph.version_of(NODE, node.id), "", 0, False
        )
    source = graph.node(edge.source_id)
    return Moment(
        day=graph.last_dated(node.id),
        recorded=edge.created_at,
        version=graph.version_of(EDGE, edge.key),
        source_id=edge.source_id,
        start=edge.proof.start if edge.proof else 0,
        is_remark=bool(source and source.kind == REMARK),
    )


def moment_in(graph: Graph, source_id: str, start: int, date: str) -> Moment:
    """Of a passage."""
    source = graph.node(source_id)
    recorded = source.created_at if source else ""
    return Moment(
        day=min(date, recorded[:10]),
        recorded=recorded,
        version=graph.version_of(NODE, source_id),
        source_id=source_id,
        start=start,
        is_remark=bool(source and source.kind == REMARK),
    )


class Subject:
    """What a statement is about."""

    def __init__(self, text: str, about: str = "") -> None:
        """`about` is the speaker, of a statement such as "I prefer mornings"."""
        self.text, self.about = strip_markup(text), about
        self.words = topic_words(self.text)

    @cached_property
    def is_denial(self) -> bool:
        return says_no(self.text)

    @cached_property
    def is_change(self) -> bool:
        return bool(_CHANGE.search(self.text))

    @cached_property
    def names(self) -> set[str]:
        return content_words(" ".join(_NAME.findall(self.text))) & self.words

    @cached_property
    def spellings(self) -> dict[str, str]:
        """For each of its `words`, one that the index can be asked for."""
        return {
            stem: word
            for word in words(self.text)
            for stem in content_words(word)
            if stem in self.words
        }

    def opposes(self, other: "Subject") -> bool:
        """Whether one denies what the other says, whatever heading the two stand under."""
        if self.is_denial == other.is_denial:
            return False
        ours, theirs = (topic_words(each.text.rpartition(": ")[2]) for each in (self, other))
        return 2 * len(ours & theirs) > min(len(ours), len(theirs))

    def closeness(self, other: "Subject", is_rare: Callable[[str], bool]) -> float:
        """Up to 1. It is 0 unless `other`, the later, is on the same subject."""
        if not (shared := self.words & other.words):
            return 0
        fewer, more = sorted((len(self.words), len(other.words)))
        is_same = 2 * len(shared) >= more
        if not is_same and 2 * len(shared) >= fewer:
            is_same = self.is_denial != other.is_denial or self._any(shared, is_rare)
        # One word in common is often chance, unless it is a good part of both statements.
        if not is_same and more <= _WORDS_FOR_EACH_SHARED * len(shared):
            telling = shared if other.is_change else shared & (self.names | other.names)
            is_same = self._any(telling, is_rare)
        return len(shared) / len(self.words | other.words) if is_same else 0

    def _any(self, stems: set[str], is_rare: Callable[[str], bool]) -> bool:
        return any(is_rare(self.spellings[stem]) for stem in stems if stem in self.spellings)


def statements_near(graph: Graph, subject: Subject, since: str) -> list[str]:
    """The ids of the statements that have most of its words, less those older than that day."""
    wanted = terms(" ".join(subject.spellings.values()), _MOST_WORDS)
    if not (wanted and graph.counts().nodes):
        return []
    tables.catch_up(graph)
    statements = listings.statements_since(SETTLING, since)
    rows = graph.db.execute(
        f"""SELECT id FROM search_claims CROSS JOIN search_nodes ON row = search_claims.rowid
        CROSS JOIN ({statements.sql}) USING (id) WHERE search_claims MATCH :words
        ORDER BY bm25(search_claims), row DESC LIMIT :limit""",
        statements.values | {"words": f"label : ({' OR '.join(wanted)})", "limit": _TRIED},
    )
    return [key for (key,) in rows]


def is_rare(graph: Graph, word: str) -> bool:
    """Whether so few claims have the word that it singles out their subject."""
    if not graph.counts().nodes:
        return True
    tables.catch_up(graph)
    query = "SELECT count(*) FROM (SELECT 1 FROM search_claims WHERE search_claims MATCH ? LIMIT ?)"
    (claims,) = graph.db.execute(query, (f'label : "{indexable(word)}"', _RARE + 1)).fetchone()
    return bool(claims <= _RARE)
