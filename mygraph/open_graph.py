"""The handle that front ends pass to the functions that do the work."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar, cast

from mygraph.core.decoding import Encoding
from mygraph.core.errors import MykgError, UsageError
from mygraph.core.places import real_path
from mygraph.core.progress import Progress
from mygraph.core.records import Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import DATE_ORDERS, PROJECT, USER
from mygraph.search.service import SearchService
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout
from mygraph.store.store import Store

if TYPE_CHECKING:
    from mygraph.search.context.briefing import Scope
    from mygraph.search.profiles import Weights

PathLike = str | os.PathLike[str]
Profiles = Mapping[str, "Weights"]
P = ParamSpec("P")
T = TypeVar("T")


class OpenGraph:
    """One space's store and search service, for one thread. Closing it writes the graph file."""

    def __init__(
        self,
        path: PathLike,
        space: str | None = None,
        *,
        project: bool = False,
        profiles: Profiles | None = None,
        encoding: Encoding | None = None,
        date_order: str = "",
    ) -> None:
        """With `project`, the space is a project's, and `user` is the user's own graph."""
        root = Layout(real_path(path))
        layout = root if space is None else root.space(space)
        self.path = layout.graph
        self.store = Store(layout, reread)
        if encoding:
            self.store.encoding = encoding
        if date_order not in ("", *DATE_ORDERS):
            raise UsageError(f'date_order is {date_order!r}. Set it to "dmy" or "mdy".')
        self.store.date_order = date_order
        self.search = SearchService(self.store, profiles or {})
        self.user: OpenGraph | None = None
        if project and layout.parent:
            self.user = OpenGraph(layout.parent.graph, profiles=profiles)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()
        if self.user:
            self.user.close()

    def scopes(self) -> list[Scope]:
        """The graphs that context draws on: this one, and then the user's behind a project's."""
        from mygraph.search.context.briefing import Scope

        if not self.user:
            return [Scope("", self.store, self.search)]
        return [
            Scope(PROJECT, self.store, self.search),
            Scope(USER, self.user.store, self.user.search),
        ]

    def build_index(
        self,
        *,
        semantic: bool = False,
        models: Mapping[str, str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Adopt a bare graph file and index it. `semantic` also downloads models and embeds."""
        with self.store.writing():
            self.store.read(_catch_up)
        if semantic:
            self.search.set_up(models or {}, progress)

    def catch_up(self) -> None:
        """Do what agents' writes leave for later: index and embed them for search."""
        self.store.read(_catch_up)
        self.search.embed_new()


def indexes_new_text(
    write: Callable[Concatenate[OpenGraph, P], T],
) -> Callable[Concatenate[OpenGraph, P], T]:
    """Decorate a write that may bring more text than the next search or hook should stop for."""

    @wraps(write)
    def write_and_index(graph: OpenGraph, /, *args: P.args, **options: P.kwargs) -> T:
        size = graph.store.journal.size()
        result = write(graph, *args, **options)
        if graph.store.journal.size() != size:
            graph.store.read(_catch_up)
            graph.search.embed_new(cast("Progress | None", options.get("progress")))
        return result

    return write_and_index


def _catch_up(graph: Graph) -> None:
    from mygraph.search.threads import tables

    tables.catch_up(graph)


def reread(source: Node) -> SourceText | None:
    """The source's text from its file, if that still has this version."""
    from mygraph.sources.folders import file_at
    from mygraph.sources.notes import parse_note
    from mygraph.sources.reading import TEXT, Reading
    from mygraph.sources.recognise import read_file, read_one

    path = Path(source.path)
    try:
        found = read_file(file_at(path, "", is_named=True, encoding=source.encoding))
        if not source.part:
            found = iter([read_one(path, any_text=source.kind == TEXT, encoding=source.encoding)])
        for note in found:
            if isinstance(note, Reading) and note.hash == source.hash:
                return parse_note(
                    note.path, note.text, note.kind, note.part, source.date_order
                ).source
    except (MykgError, ValueError):
        pass
    return None
