"""The models' part in search: embedding what is new, and comparing a query with it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import numpy as np

from mygraph.core.commands import command_line
from mygraph.core.errors import ModelError, UsageError
from mygraph.search import models, tables
from mygraph.search.corpus import Corpus, Mask, Places, Scores, positions
from mygraph.search.embedding import hub
from mygraph.search.embedding.card import local_folder, place_of
from mygraph.search.embedding.encoder import CrossEncoder, Encoder, version_of
from mygraph.search.models import EMBEDDING, RERANK, models_folder
from mygraph.search.nearest import Neighbours
from mygraph.search.traits import embedded_text
from mygraph.search.vectors import Vectors
from mygraph.store.disk import remove
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout

_NEAREST = 100


class Embedding:
    """One version of an embedding model, with its vectors. Their file is named for both."""

    def __init__(self, name: str, version: str, layout: Layout) -> None:
        self.name, self.version = name, version
        stem = "-".join(filter(None, (place_of(name, layout.vectors).name, version)))
        self.vectors = Vectors(layout.vectors / f"{stem}.sqlite")
        self.neighbours = Neighbours(self.vectors)
        self._rows: tuple[object, Places, Mask] | None = None

    @cached_property
    def encoder(self) -> Encoder:
        encoder = Encoder(_ready(self.name), models_folder())
        if encoder.version != self.version:
            raise ModelError(f"The model {self.name} has just been replaced. Try again.")
        return encoder

    def lacking(self, corpus: Corpus) -> Places:
        """One place for each text that has no vector: the newest first, and undated notes last."""
        places, traits = np.flatnonzero(~self._has_vector(corpus)), corpus.traits
        # A claim that no note holds has the day on which it was made.
        is_dated = traits["is_dated"][places] | (corpus.home[places] >= corpus.passages)
        places = places[np.lexsort((-traits["day"][places], ~is_dated))]
        return places[np.sort(np.unique(traits["meaning"][places], return_index=True)[1])]

    def cosines(self, corpus: Corpus, text: str) -> Scores:
        """NaN where there is no vector yet, and -1 where the HNSW graph did not come upon it."""
        query, wanted = self.encoder.query(text), corpus.traits["meaning"]
        state = corpus.stamp, self.neighbours.refresh()
        if not self._rows or self._rows[0] != state:
            self._rows = state, _rows_of(self.neighbours.keys(), wanted), self._has_vector(corpus)
        found = np.append(self.neighbours.exact(query), np.float32(-1))[self._rows[1]]
        if near := self.neighbours.approximate(query):
            found = np.maximum(found, np.append(near[1], np.float32(-1))[_rows_of(near[0], wanted)])
        return np.where(self._rows[2], found, np.float32("nan"))

    def _has_vector(self, corpus: Corpus) -> Mask:
        return np.isin(corpus.traits["meaning"], self.vectors.keys())


class SemanticModels:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._embeddings: dict[str, Embedding] = {}
        self._judges: dict[str, CrossEncoder] = {}

    def set_up(self, names: Mapping[str, str], announce: Callable[[str], None]) -> None:
        """Fetch the models, make them this graph's, and drop the vectors of any others."""
        names = {lens: str(local_folder(name) or name) for lens, name in names.items()}
        for lens, name in (pair for pair in names.items() if pair[1]):
            if not hub.is_ready(name, models_folder()):
                announce(name)
                hub.fetch(name, models_folder())
            (CrossEncoder if lens == RERANK else Encoder)(name, models_folder())
        models.choose(self._layout, names)
        kept = ("models.json", *(f"{model.vectors.path.stem}." for model in self.embeddings()))
        for file in self._layout.vectors.iterdir():
            if not file.name.startswith(kept):
                remove(file)
        for model in self.embeddings():
            if model.vectors.discard_if_damaged():
                model.neighbours.discard()
        self._embeddings.clear()

    def load(self) -> None:
        for lens, name in models.chosen(self._layout).items():
            if name:
                (CrossEncoder if lens == RERANK else Encoder)(_ready(name), models_folder())

    def embeddings(self) -> list[Embedding]:
        return [*filter(None, map(self._embedding, EMBEDDING))]

    def require(self, lens: str) -> None:
        if lens in models.DEFAULTS and not models.chosen(self._layout).get(lens):
            setting = f"Set {lens}_model, then run" if lens == "paraphrase" else "Run"
            raise UsageError(
                f"The {lens} lens of search has no model yet. "
                f"{setting} `{command_line('index --semantic')}`."
            )

    def nearness(self, lens: str, query: str, corpus: Corpus, allowed: Mask) -> Scores | None:
        """From 0 for the cosine that many reach, to 1 for the best: models differ in both.

        NaN for a text that is not embedded yet.
        """
        if not (model := self._embedding(lens)):
            return None
        cosines = model.cosines(corpus, query)
        known = cosines[allowed & (cosines > -1)]
        if not len(known):
            return None
        rank = min(_NEAREST, len(known) // 2 + 1)
        floor = np.partition(known, -rank)[-rank] if len(known) > 1 else 0
        return np.maximum(cosines - floor, 0) / max(known.max() - floor, 1e-6)

    def relevance(self, query: str, texts: Iterable[str]) -> Scores | None:
        """The cross-encoder's logits. None if there is none, and then `texts` are not read."""
        if not (name := models.chosen(self._layout).get(RERANK)):
            return None
        if name not in self._judges:
            self._judges[name] = CrossEncoder(_ready(name), models_folder())
        return self._judges[name].scores(query[:500], [*texts])

    def _embedding(self, lens: str) -> Embedding | None:
        if not (name := models.chosen(self._layout).get(lens)):
            return None
        version = version_of(_ready(name), models_folder())
        if name not in self._embeddings or self._embeddings[name].version != version:
            self._embeddings[name] = Embedding(name, version, self._layout)
        return self._embeddings[name]


def text_to_embed(graph: Graph, corpus: Corpus, place: int) -> str:
    if place < corpus.passages:
        query = "SELECT text, headings FROM search_texts WHERE row = ?"
        return embedded_text(*graph.db.execute(query, (corpus.row(place),)).fetchone())
    node = graph.node(corpus.claim_id(graph, place))
    return embedded_text(tables.claim_text(node), "") if node else ""


def _ready(name: str) -> str:
    if not hub.is_ready(name, models_folder()):
        raise ModelError(
            f"The model {name} is not on this machine. Run `{command_line('index --semantic')}`."
        )
    return name


def _rows_of(keys: Places, wanted: Places) -> Places:
    """Where each wanted key is among `keys`, or -1."""
    order = np.argsort(keys)
    return np.append(order, -1).take(positions(keys[order], wanted))
