"""Search as the rest of mykg uses it. Nothing here imports numpy until it is needed."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError
from mygraph.core.printing import counted
from mygraph.core.progress import Progress, unwatched
from mygraph.search import models
from mygraph.store.graph import Graph
from mygraph.store.reader import Reader

if TYPE_CHECKING:
    from mygraph.search.hits import Hits
    from mygraph.search.profiles import Weights
    from mygraph.search.request import Filters, Ranking
    from mygraph.search.searcher import Searcher
    from mygraph.search.threads.ranking import Answer

T = TypeVar("T")
log = logging.getLogger(__name__)

_WHILE_THE_USER_WAITS = 50


class SearchService:
    def __init__(self, store: Reader, profiles: Mapping[str, Weights]) -> None:
        self._store, self._profiles = store, profiles
        self._checked: object = None
        # While this is there, a write leaves the embedding to `index --semantic`.
        self._unfinished = store.layout.vectors / "unfinished"

    @cached_property
    def _searcher(self) -> Searcher:
        from mygraph.search.searcher import Searcher

        return Searcher(self._store.layout, self._profiles)

    def search(self, text: str, limit: int, filters: Filters, ranking: Ranking) -> Hits:
        searcher = self._ready()
        return self._store.read(lambda graph: searcher.search(graph, text, limit, filters, ranking))

    def answer(
        self, text: str, limit: int, filters: Filters, use: Callable[[Graph, Answer], T]
    ) -> T:
        """`use` gets the answer within the same reading, so that its rows are still there."""
        searcher = self._ready()
        return self._store.read(
            lambda graph: use(graph, searcher.answer(graph, text, limit, filters))
        )

    def _ready(self) -> Searcher:
        if self._has_models():
            with suppress(MykgError):  # The lens will meet the same fault, and report it.
                self._embed_a_few()
        return self._searcher

    def set_up(self, names: Mapping[str, str], progress: Progress | None) -> None:
        """The only way in which a model is ever downloaded."""
        from mygraph.search.embed import embed

        # Other models would cost the user every vector, so only a setting changes them.
        kept: dict[str, str] = {}
        with suppress(MykgError):
            kept = models.chosen(self._store.layout)
        tell = progress or unwatched
        self._searcher.semantic_models.set_up(
            models.DEFAULTS | kept | {**names}, lambda name: tell(f"Fetching {name}", 0, 0)
        )
        self._unfinished.touch()
        embed(self._store, self._searcher, tell)
        self._unfinished.unlink(missing_ok=True)

    def load(self) -> None:
        """Whatever would make the first search slow, but without touching the index."""
        self._searcher.semantic_models.load()

    def embed_new(self, progress: Progress | None = None) -> None:
        """After a write, which stands whatever happens here."""
        if self._has_models():
            from mygraph.search.embed import embed

            most = _WHILE_THE_USER_WAITS if self._unfinished.exists() else None
            try:
                embed(self._store, self._searcher, progress or unwatched, most)
            except Exception as error:
                log.warning(
                    "The new text is saved, but search by meaning cannot find it yet. %s", error
                )

    def erase_unused(self) -> None:
        if self._has_models():
            from mygraph.search.embed import erase_unused

            erase_unused(self._store, self._searcher)

    def _embed_a_few(self) -> None:
        """Those that an edit, an undo or another version of the model has brought."""
        from mygraph.search.embed import embed

        files = [model.vectors.path for model in self._searcher.semantic_models.embeddings()]
        state = self._store.read(self._searcher.corpus).stamp, files
        if state == self._checked:
            return
        self._checked = state
        if left := embed(self._store, self._searcher, unwatched, _WHILE_THE_USER_WAITS):
            log.warning(
                "Only words can find %s until `%s` has finished.",
                counted(left, "text"),
                command_line("index --semantic"),
            )

    def _has_models(self) -> bool:
        return self._store.layout.vectors.is_dir()
