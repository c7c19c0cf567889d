"""Vectors and relevance scores from a model that `hub.fetch` has got ready."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from mygraph.core.errors import ModelError, missing_extra
from mygraph.search.embedding.card import Card, is_whole, place_of
from mygraph.search.embedding.runtime import Runner

_LOADING = Lock()
# From a vector for each token of each text, to one for each text. No batch is padded.
_POOL: dict[str, Callable[[NDArray[np.float32]], NDArray[np.float32]]] = {
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "cls": lambda states: states[:, 0],
    "lasttoken": lambda states: states[:, -1],
    "weightedmean": lambda states: np.arange(1, states.shape[1] + 1, dtype=np.float32) @ states,
}


class Encoder:
    """Unit vectors, whose dot product is high when a passage bears on a query."""

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._runner, shape = _open(name, folder)
        if shape[-1] == 1 or self._runner.card.classifies:
            raise ModelError(
                f"The model {name} scores texts, and gives no vectors. "
                "Choose an embedding model, such as intfloat/e5-small-v2."
            )
        self.dimensions, self.version = shape[-1], self._runner.card.version

    def passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._vectors(self._runner.card.passage_prefix, texts)

    def query(self, text: str) -> NDArray[np.float32]:
        return self._vectors(self._runner.card.query_prefix, [text]).ravel()

    def _vectors(self, prefix: str, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for positions, states in _run(self._name, self._runner, [prefix + text for text in texts]):
            if states.ndim == 3:  # Some exported graphs have done their own pooling.
                states = _POOL[self._runner.card.pooling](states)
            vectors[positions] = states
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors


class CrossEncoder:
    """Reads the query and a text together, which is slower than comparing vectors, and surer."""

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._runner, shape = _open(name, folder)
        if shape != (1, 1):
            raise ModelError(
                f"The model {name} does not give one score to a pair of texts. "
                "Choose a cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2."
            )

    def scores(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """Raw logits: the higher, the better the text answers the query."""
        scores = np.empty(len(texts), np.float32)
        for positions, logits in _run(self._name, self._runner, texts, query):
            scores[positions] = logits[:, 0]
        return scores


def _open(name: str, folder: Path) -> tuple[Runner, tuple[int, ...]]:
    """The model, and the shape of its output for one text, which tells its kind."""
    if not (find_spec("onnxruntime") and find_spec("tokenizers")):
        raise missing_extra(f"The model {name}", "semantic")
    place = place_of(name, folder)
    if not is_whole(place):
        raise ModelError(f"The model {name} is not in {folder}. Fetch it first.")
    try:
        with _LOADING:
            return _loaded(place, place.stat().st_mtime_ns)
    except Exception as error:  # The native libraries' errors have no other root.
        raise _cannot_load(name, place, error) from error


def version_of(name: str, folder: Path) -> str:
    """Of a model that is ready, without loading it."""
    place = place_of(name, folder)
    try:
        return Card.read(place).version
    except (OSError, AttributeError, TypeError, ValueError) as error:
        raise _cannot_load(name, place, error) from error


def _cannot_load(name: str, place: Path, error: Exception) -> ModelError:
    return ModelError(
        f"Cannot load the model {name}: {error}. Delete {place} and fetch the model again."
    )


@lru_cache(maxsize=4)
def _loaded(place: Path, _fetched_at: int) -> tuple[Runner, tuple[int, ...]]:
    """Once in a process, however many graphs a server has open."""
    runner = Runner(place)
    return runner, runner.trial()


def _run(
    name: str, runner: Runner, texts: Sequence[str], query: str | None = None
) -> Iterator[tuple[list[int], NDArray[np.float32]]]:
    """A model can pass its trial and still fail, as on a token that it has no weights for."""
    try:
        yield from runner.outputs(texts, query)
    except Exception as error:
        raise ModelError(
            f"The model {name} failed on a text: {error}. Choose another model."
        ) from error
