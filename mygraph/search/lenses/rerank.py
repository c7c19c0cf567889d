"""A cross-encoder reads the query beside each of the best few."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.question import Question

_READ = 20
_SPAN = 10  # logits, from as good as the best to worth nothing
_BESIDE_THE_POINT = -10


def look(question: Question) -> Scores | None:
    found = question.best(_READ)
    logits = question.meanings.relevance(question, found) if found else None
    if logits is None:
        return None
    question.is_doubtful = bool(logits.max() < _BESIDE_THE_POINT and not question.bm25[found].any())
    scores = question.corpus.zeros()
    scores[found] = np.maximum(1 + (logits - logits.max()) / _SPAN, 0) * question.so_far[found[0]]
    return scores
