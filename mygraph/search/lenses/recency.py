"""Newer text first among matches. It only multiplies, so it never lifts what does not match."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.question import Question

_HALF_DAYS = 90


def look(question: Question) -> Scores | None:
    days, is_dated = question.corpus.traits["day"], question.corpus.traits["is_dated"]
    # Age counts from the newest good match, so that an old memory has a "latest" too.
    good = [place for place in question.best(50) if is_dated[place]]
    if not good:
        return None
    age = np.maximum(days[good].max() - days, 0).astype(np.float32)
    return np.where(is_dated, question.so_far / (1 + age / _HALF_DAYS), 0)
