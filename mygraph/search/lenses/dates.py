"""Text from the days that the query names, or from just after: people write of a day later."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.periods import periods_in
from mygraph.search.question import Question

_DAYS_AFTER, _DAYS_BEFORE = 7, 2  # in which the boost falls by half
_FLOOR = 0.3  # The date may be all that the query and the text have in common.


def look(question: Question) -> Scores | None:
    traits = question.corpus.traits
    if not traits["is_dated"].any():
        return None
    days = traits["day"]
    known = days[traits["is_dated"]]
    if not (periods := periods_in(question.text, int(known.min()), int(known.max()))):
        return None
    lapse = np.full(len(days), 60, np.float32)
    for first, last in periods:
        away = np.maximum((days - last) / _DAYS_AFTER, (first - days) / _DAYS_BEFORE)
        np.minimum(lapse, np.maximum(away, 0), out=lapse)
    is_near = traits["is_dated"] & (lapse < 4)
    return np.where(is_near, (question.so_far + _FLOOR) * np.exp2(-lapse), 0)
