"""Gives a vector to each text that lacks one, saving as it goes, so that a run can be stopped."""

from functools import partial

import numpy as np

from mygraph.search.corpus import Corpus, Places
from mygraph.search.finder import Progress
from mygraph.search.meanings import Space, text_to_embed
from mygraph.search.searcher import Searcher
from mygraph.store.graph import Graph
from mygraph.store.reader import Reader

_BATCH = 125


def embed(store: Reader, searcher: Searcher, progress: Progress, most: int | None = None) -> int:
    """Returns how many texts still lack a vector. With more than `most` of them, does nothing."""
    left = 0
    for space in searcher.meanings.spaces():
        corpus = store.read(searcher.corpus)
        lacking = space.lacking(corpus)
        if most is not None and len(lacking) > most:
            left += len(lacking)
        else:
            _embed(store, searcher, space, corpus, lacking, progress)
        if most is None:
            space.neighbours.grow(len(space.vectors.keys()), partial(progress, "Linking"))
    return left


def erase_unused(store: Reader, searcher: Searcher) -> None:
    for space in searcher.meanings.spaces():
        space.neighbours.discard()
        space.vectors.keep_only(store.read(searcher.corpus).traits["meaning"])


def _embed(
    store: Reader,
    searcher: Searcher,
    space: Space,
    corpus: Corpus,
    places: Places,
    progress: Progress,
) -> None:
    def texts(wanted: Places, graph: Graph) -> dict[int, str]:
        # The store is not held while the model runs, so another process may have changed it.
        now = searcher.corpus(graph)
        keys = now.traits["meaning"]
        found = (
            wanted
            if now is corpus
            else np.flatnonzero(np.isin(keys, corpus.traits["meaning"][wanted]))
        )
        return {int(keys[place]): text_to_embed(graph, now, place) for place in found.tolist()}

    for done in range(0, len(places), _BATCH):
        progress("Embedding", done, len(places))
        if batch := store.read(partial(texts, places[done : done + _BATCH])):
            space.vectors.add(
                np.array([*batch], np.int64), space.encoder.passages([*batch.values()])
            )
    if len(places):
        progress("Embedding", len(places), len(places))
