"""Newer text first among matches. It only multiplies, so it never lifts what does not match."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.hits import RELEVANT
from mygraph.search.question import Question

_HALF_DAYS = 7, 180  # to tell this week from last, and this year from last


def look(question: Question) -> Scores | None:
    days, is_dated = question.corpus.traits["day"], question.corpus.traits["is_dated"]
    # Age counts from the newest good match, so that an old memory has a "latest" too.
    is_good = is_dated & (question.so_far > question.so_far.max() * RELEVANT)
    if not is_good.any():
        return None
    age = np.maximum(days[is_good].max() - days, 0).astype(np.float32)
    freshness = sum(1 / (1 + age / half) for half in _HALF_DAYS) / len(_HALF_DAYS)
    return np.where(is_dated, question.so_far * freshness, 0)
