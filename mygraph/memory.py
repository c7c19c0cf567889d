"""Memory: all that Python programs are offered. It calls what the front ends call.

It is kept small, since whatever it offers is promised for good.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mygraph.core.decoding import Encoding
from mygraph.core.progress import Progress
from mygraph.open_graph import OpenGraph, PathLike, Profiles
from mygraph.search import lookup
from mygraph.search.hits import Hits
from mygraph.search.lookup import Names
from mygraph.search.profiles import SCORE, Weights
from mygraph.search.request import Ranking
from mygraph.settings import encoding_in, load_profiles, load_settings
from mygraph.store.graph import Counts, Graph

# Importing this would take longer than a query does.
if TYPE_CHECKING:
    from mygraph.changes.ingest.intake import IngestReport
    from mygraph.search.context.forms import Context
    from mygraph.search.threads.history import Thread, ThreadSummary


class Memory:
    """One graph. Use it in a `with` block: the graph file is written when it closes."""

    def __init__(self, graph: OpenGraph) -> None:
        self._graph = graph

    @classmethod
    def open(
        cls,
        path: PathLike | None = None,
        *,
        space: str | None = None,
        project: bool = False,
        profiles: Profiles | None = None,
        encoding: str | Encoding | None = None,
        date_order: str = "",
    ) -> Self:
        """Open the graph file at `path`; by default, the one that the command line uses.

        With `project`, the space is a project's (by default, that of the current folder), and
        `context` draws on the user's own graph too. `encoding` is that of notes that are not UTF-8.
        `date_order` is "dmy" or "mdy", for a date such as 04.03.2026 that nothing else settles.
        """
        folder = Path.cwd() if project and space is None else None
        if path is None:
            settings = load_settings(project=folder, space=space)
            path, space = settings["graph"].value, settings["space"].value
            profiles = load_profiles() if profiles is None else profiles
            encoding = encoding_in(settings) if encoding is None else encoding
            date_order = date_order or settings["date_order"].value
        elif folder:
            space = load_settings(project=folder)["space"].value
        if isinstance(encoding, str):
            encoding = Encoding(encoding) if encoding else None
        graph = OpenGraph(
            path,
            space,
            project=project,
            profiles=profiles,
            encoding=encoding,
            date_order=date_order,
        )
        return cls(graph)

    def close(self) -> None:
        """Write the graph file. A `with` block does so for you."""
        self._graph.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ingest(
        self,
        *paths: PathLike,
        candidates_file: PathLike | None = None,
        accept: str = "none",
        force: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Propose claims from notes. `accept` is none, high or all; the rest wait in the inbox."""
        from mygraph.changes.ingest.run import ingest

        return ingest(
            self._graph,
            *paths,
            candidates_file=candidates_file,
            accept=accept,
            force=force,
            dry_run=dry_run,
            progress=progress,
        )

    def add(
        self, *paths: PathLike, force: bool = False, progress: Progress | None = None
    ) -> IngestReport:
        """Store and index notes without proposing anything."""
        from mygraph.changes.ingest.run import add

        return add(self._graph, *paths, force=force, progress=progress)

    def search(
        self,
        query: str,
        limit: int = 10,
        kind: str | None = None,
        *,
        as_of: str = "",
        type: Names = (),
        status: Names = (),
        source: Names = (),
        tag: Names = (),
        since: str = "",
        until: str = "",
        profile: str = "",
        lens: str = "",
        weights: Weights | None = None,
        fusion: str = SCORE,
    ) -> Hits:
        """Claims and passages of sources, best first. `kind` is "claim" or "passage"."""
        filters = lookup.parse_filters(
            kind,
            type=type,
            status=status,
            source=source,
            tag=tag,
            since=since,
            until=until,
            as_of=as_of,
        )
        ranking = Ranking(profile, lens, weights or {}, fusion)
        return lookup.search(self._graph.search, query, limit, filters, ranking)

    def context(
        self,
        query: str = "",
        *,
        budget: int | None = None,
        format: str = "markdown",
        unreviewed: bool = False,
        limit: int = 20,
        max_ideas: int | None = None,
        as_of: str = "",
        since: str = "",
        until: str = "",
        source: Names = (),
    ) -> Context:
        """What bears on `query`, or else where things stand, within `budget` tokens."""
        return lookup.context(
            self._graph.scopes(),
            query,
            budget=budget,
            format=format,
            unreviewed=unreviewed,
            limit=limit,
            max_ideas=max_ideas,
            as_of=as_of,
            since=since,
            until=until,
            source=source,
        )

    def thread(self, name: str, *, limit: int = 20) -> Thread:
        """One subject from note to note. `name` is some words, a thread's id, or `FILE:LINE`."""
        return lookup.thread(self._graph.search, self._graph.store, name, limit=limit)

    def threads(self, *, limit: int = 20) -> list[ThreadSummary]:
        """The threads that had news lately, the latest first."""
        return lookup.threads(self._graph.store, limit=limit)

    def index(
        self,
        *,
        semantic: bool = False,
        models: Mapping[str, str] | None = None,
        progress: Progress | None = None,
    ) -> Counts:
        """Adopt a graph file that has no journal yet, and bring the index up to date.

        `semantic` also downloads the models, by lens, and embeds whatever is not yet embedded.
        """
        self._graph.build_index(semantic=semantic, models=models, progress=progress)
        return self._graph.store.read(Graph.counts)
