"""The text of a memory, in pieces of about a paragraph that know their place and day."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from mygraph.core.change import FORGOTTEN
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.records import Edge, Node, Proof, parse_time, today
from mygraph.core.source import Passage, SourceText
from mygraph.core.vocabulary import MENTIONED_IN, RELAYED, REMARK
from mygraph.search.drift.now import Place, is_hidden, passage_now, tracker_of
from mygraph.search.entries import cite, place_in
from mygraph.search.withdrawn import Withdrawn
from mygraph.store import listings
from mygraph.store.graph import END_OF_TIME, Graph

# A list item alone has too few words to be placed, so neighbours are joined up to this length.
_JOINED = 300
_LONGEST = 1000  # of one passage or claim, to bound the work
_ADDRESS = re.compile(r"\b(?:https?://|www\.)\S+")
# A claim that quotes a stored note is already there, in its passage.


@dataclass(frozen=True)
class Snippet:
    """Neighbouring passages of a note without their markup, or a claim."""

    text: str
    titles: tuple[str, ...]  # of the note, and of what the text stands under
    source: str
    path: str
    line: int | None
    page: int | None
    date: str
    claim: str = ""  # its id, if it is one

    @property
    def place(self) -> str:
        return place_in(self.source, self.line, self.page) or self.claim


def sample(graph: Graph, most: int) -> tuple[list[Snippet], int]:
    """At most `most` snippets, drawn evenly, and how many there are in all."""
    sources = [node for key, _ in graph.source_paths() if (node := graph.node(key))]
    # Ids depend on where the folder is, and the topics should not.
    sources.sort(key=lambda source: (source.label, source.hash, source.id))
    runs: list[tuple[Node, int, int]] = []
    read = []
    for source in sources:
        is_its_own = not source.missing_since and source.kind != RELAYED
        if is_its_own and (copy := graph.copies.load(source.hash)):
            read.append(source.id)
            runs += [(source, *run) for run in _runs(copy)]
    claims = listings.not_quoted_from(graph, read)
    total = len(runs) + len(claims)
    withdrawn = Withdrawn(graph, END_OF_TIME)
    drawn = (
        _passages(graph, withdrawn, *runs[n])
        if n < len(runs)
        else _claim(graph, claims[n - len(runs)])
        for n in sorted(random.Random(0).sample(range(total), min(total, most)))
    )
    return [snippet for snippet in drawn if snippet], total


def _runs(copy: SourceText) -> Iterator[tuple[int, int]]:
    """Slices of the passages. None leaves its section or its message, or is only headings."""
    passages = [*copy.passages, Passage(0, 0)]
    first, has_body = 0, False
    for number, (passage, following) in enumerate(pairwise(passages), 1):
        is_heading = len(following.headings) > len(passage.headings)
        has_body |= not is_heading or passage.end - passage.start > _JOINED
        start = passages[first]
        is_over = (
            number == len(copy.passages)
            or passage.end - start.start >= _JOINED
            or len(following.headings) < len(passage.headings)
            or _opens(passages[number : number + 2])
            or following.time != passage.time
        )
        if has_body and is_over:
            if not copy.is_echo(start.start, passage.end):
                yield first, number
            first, has_body = number, False


def _opens(pair: list[Passage]) -> bool:
    """Whether the first has the second under it."""
    return len(pair[-1].headings) > len(pair[0].headings)


def _passages(
    graph: Graph, withdrawn: Withdrawn, source: Node, first: int, end: int
) -> Snippet | None:
    if not (copy := graph.copies.load(source.hash)):
        return None
    run = [
        p
        for p in copy.passages[first:end]
        if withdrawn.status_of(source.id, copy.text[p.start : p.end], p.headings) != FORGOTTEN
    ]
    places = {p: _place(graph, source, copy, p) for p in run}
    if not (run := [p for p in run if not places[p].is_gone]):
        return None
    headings = tracker_of(graph).public(source, run[-1].headings)
    titles = ("" if source.kind == REMARK else source.title, *headings)
    # The headings that it opens with are among its titles.
    run = run[min(len(run) - 1, max(0, len(run[-1].headings) - len(run[0].headings))) :]
    place = places[run[0]]
    return Snippet(
        "\n".join(_plain(copy.text[p.start : min(p.end, p.start + _LONGEST)]) for p in run),
        tuple(dict.fromkeys(_plain(title[:_JOINED]) for title in titles if title)),
        place.source,
        place.path,
        place.line,
        place.page,
        _day(run[0].time or source.date),
    )


def _place(graph: Graph, source: Node, copy: SourceText, passage: Passage) -> Place:
    start, end = passage.start, passage.end
    proof = Proof(source.hash, start, end, copy.line_at(start), page=passage.page)
    return passage_now(graph, source, copy.text[start:end], proof)


def _claim(graph: Graph, key: str) -> Snippet | None:
    if not (node := graph.node(key)) or is_hidden(graph, key):
        return None
    quote = cite(graph, next(iter(graph.mentions(key, 1)), Edge(key, "", MENTIONED_IN)))
    lines = [node.label]
    for line in (node.body, quote.excerpt):
        if line.casefold() not in "".join(lines).casefold():
            lines = [*(kept for kept in lines if kept.casefold() not in line.casefold()), line]
    text = _plain("\n".join(lines)[:_LONGEST])
    return Snippet(
        text, (), quote.source, quote.path, quote.line, quote.page, _day(quote.date), key
    )


def _plain(text: str) -> str:
    return _ADDRESS.sub("", strip_markup(text)).replace("~~", "").strip()


def _day(text: str) -> str:
    """A plan for next year is not news, and would push all else out of the recent period."""
    day = time.date().isoformat() if (time := parse_time(text[:10])) else ""
    return day if day <= today() else ""
