"""The text of a memory, in pieces of about a paragraph that know their place and day."""

import random
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mygraph.core.change import FORGOTTEN
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.proof.support import unaccented
from mygraph.core.records import Edge, Node, Proof, parse_time, today
from mygraph.core.source import Passage, SourceText
from mygraph.core.vocabulary import MENTIONED_IN, RELAYED, REMARK
from mygraph.core.words import words
from mygraph.extract.rules.attendance import people_in
from mygraph.search.drift.now import Place, is_hidden, passage_now, tracker_of
from mygraph.search.entries import cite, place_in
from mygraph.search.tables import row_at
from mygraph.search.threads import tables
from mygraph.search.withdrawn import Withdrawn
from mygraph.sources.dates import find_date
from mygraph.sources.items import ATTENDANCE
from mygraph.sources.outline import without_emoji_names
from mygraph.store import listings
from mygraph.store.graph import END_OF_TIME, Graph

# A list item alone has too few words to be placed, so neighbours are joined up to this length.
_JOINED = 300
_LONGEST = 1000  # of one passage or claim, to bound the work
_LONGEST_DATED = 70
_ADDRESS = re.compile(r"\b(?:https?://|www\.)\S+")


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
    section: str = ""  # the outermost heading above its item's subject, bar the note's first

    @property
    def place(self) -> str:
        return place_in(self.source, self.line, self.page) or self.claim


@dataclass(frozen=True)
class Sample:
    snippets: list[Snippet]
    total: int  # of all snippets
    people: set[str]  # the names, handles and initials of those who came to meetings


def sample(graph: Graph, most: int) -> Sample:
    """At most `most` snippets, drawn evenly."""
    sources = [node for key, _ in graph.source_paths() if (node := graph.node(key))]
    # Ids depend on where the folder is, and the topics should not.
    sources.sort(key=lambda source: (source.label, source.hash, source.id))
    if sources:
        tables.catch_up(graph)
    runs: list[tuple[Node, list[Passage]]] = []
    read, people = [], set[str]()
    for source in sources:
        is_its_own = not source.missing_since and source.kind != RELAYED
        if is_its_own and (copy := graph.copies.load(source.hash)):
            read.append(source.id)
            people.update(_people(copy))
            template = tables.boilerplate_in(graph, source.id)
            own = (_own(copy.passages[first:end], template) for first, end in _runs(copy))
            runs += [(source, run) for run in own if run]
    # A claim that quotes a stored note is already there, in its passage.
    claims = listings.not_quoted_from(graph, read)
    total = len(runs) + len(claims)
    withdrawn = Withdrawn(graph, END_OF_TIME)
    drawn = (
        _passages(graph, withdrawn, *runs[n])
        if n < len(runs)
        else _claim(graph, claims[n - len(runs)])
        for n in sorted(random.Random(0).sample(range(total), min(total, most)))
    )
    found = [snippet for snippet in drawn if snippet]
    return Sample(found, total, people)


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


def _own(run: Sequence[Passage], template: list[int]) -> list[Passage]:
    """Less the template's lines and the list of who came. Empty if only headings are left."""
    if any(map(_is_attendance, run[-1].headings[-2:])):
        return []
    kept = [p for p in run if bisect_left(template, p.start) == bisect_left(template, p.end)]
    has_body = any(len(p.headings) == len(run[-1].headings) for p in kept)
    return kept if has_body else []


def _is_attendance(title: str) -> bool:
    return not {*words(title[:_LONGEST_DATED])[:1]}.isdisjoint(ATTENDANCE)


def _people(copy: SourceText) -> Iterator[str]:
    for passage in copy.passages:
        line = copy.text[passage.start : min(passage.end, passage.start + _JOINED)]
        if not any(map(_is_attendance, passage.headings[-2:])):
            label, _, rest = line.partition(":")
            line = rest if _is_attendance(label) else ""
        for entry in people_in(line) if line else ():
            yield from (entry.name, unaccented(entry.name), *entry.handles)
            initials = "".join(word[0] for word in entry.name.split())
            if f"{initials}:" in copy.text:
                yield initials


def _opens(pair: list[Passage]) -> bool:
    """Whether the first has the second under it."""
    return len(pair[-1].headings) > len(pair[0].headings)


def _passages(
    graph: Graph, withdrawn: Withdrawn, source: Node, passages: list[Passage]
) -> Snippet | None:
    if not (copy := graph.copies.load(source.hash)):
        return None
    run = [
        p
        for p in passages
        if withdrawn.status_of(source.id, copy.text[p.start : p.end], p.headings) != FORGOTTEN
    ]
    places = {p: _place(graph, source, copy, p) for p in run}
    if not (run := [p for p in run if not places[p].is_gone]):
        return None
    headings = [*tracker_of(graph).public(source, run[-1].headings)]
    titles = ("" if source.kind == REMARK else source.title, *headings)
    # The headings that it opens with are among its titles.
    run = run[min(len(run) - 1, max(0, len(run[-1].headings) - len(run[0].headings))) :]
    place, row = places[run[0]], row_at(graph, source.id, run[0].end - 1)
    lines = (_plain(copy.text[p.start : min(p.end, p.start + _LONGEST)]) for p in run)
    item = tables.item_at(graph, row) if row is not None else None
    above = headings[: max(item.depth, 0)] if item else []
    opening = next((p.headings[0] for p in copy.passages if p.headings), "")  # mostly its title
    return Snippet(
        "\n".join(map(without_emoji_names, lines)),
        tuple(dict.fromkeys(filter(None, map(_subject, titles)))),
        place.source,
        place.path,
        place.line,
        place.page,
        _day(run[0].time or (item and item.day) or source.date),
        section=next((_subject(each) for each in above if each != opening), ""),
    )


def _subject(title: str) -> str:
    """Empty for a title that names a meeting or an entry by its date."""
    plain = without_emoji_names(_plain(title[:_JOINED]))
    return "" if len(plain) <= _LONGEST_DATED and find_date(plain) else plain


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
