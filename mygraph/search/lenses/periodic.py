"""Matches from the weekday or the time of day that the query names."""

import time

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.periods import DAYS, HOURS
from mygraph.search.question import Question


def look(question: Question) -> Scores | None:
    named = {word.removesuffix("s") for word in question.words}
    days = [day for word in named for day in DAYS.get(word, ())]
    hours = [hour for word in named for hour in HOURS.get(word, ())]
    if not days and not hours:
        return None
    traits = question.corpus.traits
    # Messages are timed in UTC. Their owner is taken to have been where this machine is.
    is_timed = traits["minute"] >= 0
    local = np.where(is_timed, traits["minute"] + time.localtime().tm_gmtoff // 60, 0)
    on_the_day = np.isin((traits["day"] + local // 1440 - 1) % 7, days) & traits["is_dated"]
    at_the_hour = np.isin(local % 1440 // 60, hours) & is_timed
    return np.where(on_the_day, question.so_far, 0) + np.where(at_the_hour, question.so_far, 0)
