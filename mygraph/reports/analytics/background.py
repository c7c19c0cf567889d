"""The claims that are everywhere, and so tell nothing: a template's lines, and its names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest

from mygraph.core.vocabulary import NAME_TYPES
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.search.tables import notes_saying
from mygraph.search.threads import tables
from mygraph.search.threads.tables import Mark
from mygraph.store.graph import Graph

_FEWEST_NOTES, _NEARLY_ALL = 8, 0.75  # of a folder
_WORDS_OF_A_NAME = 3  # A longer one is a matter, however often it comes up.
_FEWEST_COPIES, _COPIES_READ, _MOST_TRIED = 3, 10, 500


def with_background(graph: Graph, snapshot: Snapshot) -> Snapshot:
    if not snapshot.has_notes:
        return snapshot
    tables.catch_up(graph)
    folder_of = tables.series_by_source(graph)
    sizes = Counter(folder_of.values())

    def is_everywhere(node_id: str) -> bool:
        sources = snapshot.sources_of(node_id)
        if len(sources) < _FEWEST_COPIES:
            return False
        node = snapshot.claims[node_id]
        if node.type not in NAME_TYPES:
            quotes = snapshot.mentions(node_id)[:_COPIES_READ]
            return is_boilerplate([tables.place_of(graph, edge)[1] for edge in quotes])
        if len(node.label.split()) > _WORDS_OF_A_NAME:
            return False
        named_in = sources | notes_saying(graph, node.label)
        notes = Counter(folder_of[key] for key in named_in if key in folder_of)
        return any(n >= max(_FEWEST_NOTES, _NEARLY_ALL * sizes[f]) for f, n in notes.items())

    likeliest = nlargest(_MOST_TRIED, snapshot.claims, key=lambda i: len(snapshot.sources_of(i)))
    return replace(snapshot, background=frozenset(filter(is_everywhere, likeliest)))


def is_boilerplate(marks: Sequence[int]) -> bool:
    """Of a statement, by the marks of the lines that say it."""
    return len(marks) >= _FEWEST_COPIES and any(mark & Mark.BOILERPLATE for mark in marks)
