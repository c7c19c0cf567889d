"""Which passages and claims a search may return."""

import os

import numpy as np

from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError
from mygraph.core.ids import name_key
from mygraph.core.vocabulary import SOURCE
from mygraph.search.corpus import Corpus, Mask, numbers_in
from mygraph.search.notes import title_key
from mygraph.search.request import CLAIM, PASSAGE, Filters
from mygraph.search.resolve import path_named, resolve_type
from mygraph.search.traits import ordinal
from mygraph.store import listings
from mygraph.store.graph import END_OF_TIME, Graph


def allowed(graph: Graph, corpus: Corpus, filters: Filters) -> Mask:
    tags = [name_key(tag).removeprefix("#") for tag in filters.tags]
    sources = [source for name in filters.sources for source in _sources_called(graph, name)]
    tagged = [source for tag in tags for source in _notes_with(graph, "tag", tag)]
    mask = np.zeros(corpus.size, np.bool_)
    if filters.kind != CLAIM and not (filters.types or filters.statuses):
        days = corpus.traits["day"]
        last = ordinal(min(filters.until or END_OF_TIME, filters.day))
        mask = (days >= ordinal(filters.since)) & (days <= last)
        for is_given, chosen in ((filters.sources, set(sources)), (tags, set(tagged))):
            if is_given:
                mask &= np.array([*(key in chosen for key in corpus.note_ids), False])[corpus.note]
        mask[corpus.passages :] = False
    if filters.kind != PASSAGE:
        wanted = listings.NodeFilter(
            day=filters.day,
            unreviewed=filters.unreviewed,
            statuses=filters.statuses,
            types=[resolve_type(graph, name) for name in filters.types],
            sources=sources,
            tags=tags,
            tagged_sources=tagged,
            since=filters.since,
            until=filters.until,
        )
        nodes = listings.matching(graph, wanted)
        query = f"SELECT group_concat(row) FROM ({nodes.sql}) JOIN search_nodes USING (id)"
        (rows,) = graph.db.execute(query, nodes.values).fetchone()
        places = corpus.of_claims(numbers_in(rows))
        mask[places[places >= 0]] = True
    return mask if filters.bare_names else mask & ~corpus.traits["is_bare"]


def _sources_called(graph: Graph, name: str) -> list[str]:
    nodes = [graph.node(name), *graph.sources_in(path_named(name)), *graph.named(name)]
    found = [node.id for node in nodes if node and node.type == SOURCE]
    found = found or _notes_with(graph, "title", title_key(name))
    # The end of a path, or a folder's name, wherever the user stands.
    part = f"{os.sep}{os.path.normpath(name)}{os.sep}"
    if found := found or [key for key, place in graph.source_paths() if part in place + os.sep]:
        return found
    raise NotFoundError(
        f"No source is called {name!r}. `{command_line('list sources')}` shows them."
    )


def _notes_with(graph: Graph, sort: str, name: str) -> list[str]:
    """A tag takes in those nested under it, as `work` does `work/hiring`."""
    rows = graph.db.execute(
        """SELECT id FROM search_names JOIN search_notes ON row = note
        WHERE sort = ?1 AND name >= ?2 AND name < ?2 || '0'
        AND (name = ?2 OR substr(name, length(?2) + 1, 1) = '/')""",
        (sort, name),
    )
    return [source_id for (source_id,) in rows]
