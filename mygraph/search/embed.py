"""Gives a vector to each text that lacks one, the newest first.

Each batch is saved, so search can use it at once, and a run can be stopped.
"""

from functools import partial

import numpy as np

from mygraph.core.progress import Progress
from mygraph.search.corpus import Corpus, Places
from mygraph.search.nearest import Neighbours
from mygraph.search.searcher import Searcher
from mygraph.search.semantics import Embedding, text_to_embed
from mygraph.search.vectors import Vectors
from mygraph.store.graph import Graph
from mygraph.store.reader import Reader

_BATCH = 125


def embed(store: Reader, searcher: Searcher, progress: Progress, most: int | None = None) -> int:
    """Returns how many texts still lack a vector. With more than `most` of them, does nothing."""
    left = 0
    for model in searcher.semantic_models.embeddings():
        corpus = store.read(searcher.corpus)
        lacking = model.lacking(corpus)
        if most is not None and len(lacking) > most:
            left += len(lacking)
            continue
        done = 0
        while len(lacking):
            progress("Embedding", done, done + len(lacking))
            batch, lacking = lacking[:_BATCH], lacking[_BATCH:]
            _embed(store, searcher, model, corpus, batch)
            done += len(batch)
            if most is None and (now := store.read(searcher.corpus)) is not corpus:
                corpus, lacking = now, model.lacking(now)  # Another process has written.
        if done:
            progress("Embedding", done, done)
        if most is None:
            model.neighbours.grow(store.lock, partial(progress, "Linking"))
    return left


def erase_unused(store: Reader, searcher: Searcher) -> None:
    """In every file of vectors, whichever models are now in use."""
    for vectors in map(Vectors, store.layout.vectors.glob("*.sqlite")):
        Neighbours(vectors).discard()
        if not vectors.discard_if_damaged():
            vectors.keep_only(store.read(searcher.corpus).traits["meaning"])


def _embed(
    store: Reader, searcher: Searcher, model: Embedding, corpus: Corpus, places: Places
) -> None:
    """The store is not held while the model runs, so another process may change or purge it."""

    def texts(graph: Graph) -> dict[int, str]:
        now = searcher.corpus(graph)
        keys, wanted = now.traits["meaning"], corpus.traits["meaning"][places]
        found = places if now is corpus else np.flatnonzero(np.isin(keys, wanted))
        return {int(keys[place]): text_to_embed(graph, now, place) for place in found.tolist()}

    batch = store.read(texts)
    keys, vectors = np.array([*batch], np.int64), model.encoder.passages([*batch.values()])
    with store.lock.held():
        if (now := store.read(searcher.corpus)) is not corpus:
            is_wanted = np.isin(keys, now.traits["meaning"])
            keys, vectors = keys[is_wanted], vectors[is_wanted]
        if len(keys):
            model.vectors.add(keys, vectors)
