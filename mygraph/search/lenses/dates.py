"""Text from the days that the query names, or from near them."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.question import Question

_FLOOR = 0.3  # The date may be all that the query and the text have in common.


def look(question: Question) -> Scores | None:
    if (lapse := question.lapse) is None:
        return None
    return np.where(lapse < 4, (question.so_far + _FLOOR) * np.exp2(-lapse), 0)
