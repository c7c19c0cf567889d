"""The claims that are everywhere, and so tell nothing: a template's lines, and its names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from heapq import nlargest

from mygraph.core.ids import name_key
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import NAME_TYPES
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.search.tables import notes_saying
from mygraph.search.threads import tables
from mygraph.search.threads.tables import Mark
from mygraph.store.graph import Graph

_FEWEST_NOTES, _FEWEST_OF_A_LOG = 8, 50  # notes, and claims
_NEARLY_ALL, _OF_A_REGULAR, _OF_A_SECTION = 0.75, 0.5, 0.25  # of a folder's notes
_WORDS_OF_A_NAME = 3  # A longer one is a matter, however often it comes up.
_FEWEST_COPIES, _COPIES_READ, _MOST_TRIED = 3, 10, 500


def with_background(graph: Graph, snapshot: Snapshot, most: int = _MOST_TRIED) -> Snapshot:
    if not snapshot.has_notes:
        return snapshot
    tables.catch_up(graph)
    folder_of = tables.series_by_source(graph)
    sizes = Counter(folder_of.values())

    def is_in(sources: Iterable[str], share: float) -> bool:
        notes = Counter(folder_of[key] for key in sources if key in folder_of)
        return any(n >= max(_FEWEST_NOTES, share * sizes[f]) for f, n in notes.items())

    def is_everywhere(node_id: str) -> bool:
        node, sources = snapshot.claims[node_id], snapshot.sources_of(node_id)
        if len(sources) < _FEWEST_COPIES:
            return False
        quotes = snapshot.mentions(node_id)[:_COPIES_READ]
        if node.type not in NAME_TYPES:
            return is_boilerplate([tables.place_of(graph, edge)[1] for edge in quotes])
        is_long = len(node.label.split()) > _WORDS_OF_A_NAME
        if is_long and not all(_is_title(graph, edge) for edge in quotes):
            return False
        share = _OF_A_REGULAR if node.type == "person" else _NEARLY_ALL
        return is_in(sources | notes_saying(graph, node.label), share)

    def is_a_section(node: Node) -> bool:
        if node.type != "topic" or len(node.label.split()) > _WORDS_OF_A_NAME:
            return False
        named_in = sorted(notes_saying(graph, node.label) & folder_of.keys())
        return is_in(named_in, _OF_A_SECTION) and _heads_others(graph, node.label, named_in)

    linked = Counter(edge.dst for edge in snapshot.links)
    likeliest = nlargest(most, snapshot.claims, lambda i: len(snapshot.sources_of(i)) + linked[i])
    found = {*filter(is_everywhere, likeliest), *_titles_of_all(graph, snapshot)}
    found |= {key for key in likeliest if is_a_section(snapshot.claims[key])}
    names = {key: n.label for key in likeliest if (n := snapshot.claims[key]).type in NAME_TYPES}
    spellings = {name_key(names[key]).removesuffix("'s") for key in found & names.keys()}
    found |= {key for key in names if name_key(names[key]).removesuffix("'s") in spellings}
    return replace(snapshot, background=frozenset(found))


def _titles_of_all(graph: Graph, snapshot: Snapshot) -> set[str]:
    """The title of one long note that is nearly the whole memory, as years of minutes may be."""
    held = Counter(source for key in snapshot.claims for source in snapshot.sources_of(key))
    least = max(_FEWEST_OF_A_LOG, _NEARLY_ALL * len(snapshot.claims))
    return {
        edge.src
        for edge in snapshot.edges
        if held[edge.dst] >= least and edge.src in snapshot.claims
        if snapshot.claims[edge.src].type in NAME_TYPES and _is_title(graph, edge)
    }


def _heads_others(graph: Graph, title: str, sources: Sequence[str]) -> bool:
    """Whether several notes have other subjects under this heading.

    A week with only one matter under it makes it look like that matter's own name.
    """

    def does_so_in(source_id: str) -> bool:
        source = graph.node(source_id)
        copy = graph.copies.load(source.hash) if source else None
        items = tables.items_by_offset(graph, source_id)
        return any(
            (item := items.at(passage.start)) and item.depth > passage.headings.index(title)
            for passage in (copy.passages if copy else ())
            if title in passage.headings
        )

    return sum(map(does_so_in, sources[: 2 * _COPIES_READ])) >= _FEWEST_COPIES


def _is_title(graph: Graph, edge: Edge) -> bool:
    copy = graph.copies.of(edge)
    return bool(edge.proof and copy and copy.passages and edge.proof.start < copy.passages[0].end)


def is_boilerplate(marks: Sequence[int]) -> bool:
    """Of a statement, by the marks of the lines that say it."""
    return len(marks) >= _FEWEST_COPIES and any(mark & Mark.BOILERPLATE for mark in marks)
