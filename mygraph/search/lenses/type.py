"""Claims of the type that the query asks for, as "what did we decide?" asks for decisions."""

import numpy as np

from mygraph.model.vocabulary import TASK
from mygraph.model.words import STOP_WORDS, wordlist, words
from mygraph.search.corpus import Scores
from mygraph.search.periods import without_dates
from mygraph.search.question import Question
from mygraph.search.traits import type_code

_ASKING_FOR = {
    "decision": wordlist("decide decided decision decisions agree agreed choose chose settled"),
    "goal": wordlist("goal goals aim aims objective objectives"),
    "question": wordlist("question questions unresolved undecided unanswered"),
    "preference": wordlist("prefer prefers preference preferences"),
    "blocker": wordlist("blocker blockers blocking blocked blocks"),
    "idea": wordlist("idea ideas proposal proposals proposed"),
    "finding": wordlist("finding findings"),
    TASK: wordlist("task tasks todo todos"),
}
_NO_SUBJECT = STOP_WORDS | wordlist(
    """list show tell give make made take taken open still far key main important current
    currently latest last recent recently lately now meeting meetings"""
)
_ALL_OF_THEM, _AMONG_MATCHES = 2, 0.5
_HALF_DAYS = 60


def look(question: Question) -> Scores | None:
    asked = [name for name, signs in _ASKING_FOR.items() if not signs.isdisjoint(question.words)]
    is_asked = np.isin(question.corpus.traits["type"], [*map(type_code, asked)])
    if not is_asked.any():
        return None
    rest = {word.removesuffix("'s") for word in words(without_dates(question.text))}
    if rest.difference(_NO_SUBJECT, *_ASKING_FOR.values()):
        return np.where(is_asked, _AMONG_MATCHES * question.so_far, 0)
    if (lapse := question.lapse) is not None:
        is_asked &= lapse == 0
    # With no subject, the newest come first.
    days = question.corpus.traits["day"]
    return np.where(
        is_asked,
        _ALL_OF_THEM
        + _HALF_DAYS / (_HALF_DAYS + days[is_asked].max(initial=0) - days).clip(_HALF_DAYS),
        0,
    )
