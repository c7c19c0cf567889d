"""Of two matches, the one that says more. "Sounds good" and a bare question answer nothing."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.question import Question

_ENOUGH_WORDS = 40


def look(question: Question) -> Scores:
    corpus = question.corpus
    detail = np.minimum(corpus.traits["length"].astype(np.float32) / _ENOUGH_WORDS, 1)
    detail[corpus.passages :] = 1  # a claim is short on purpose
    return question.so_far * detail
