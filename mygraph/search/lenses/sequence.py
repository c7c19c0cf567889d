"""A passage is read with its neighbours: a reply rarely repeats the words of the question."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.question import Question

# What a passage takes from the one that is so many places before it.
_TAKES = {1: 0.4, -1: 0.35, 2: 0.35, -2: 0.2}
_FROM_A_QUESTION = 0.75
_OF_THE_WHOLE = 0.25


def look(question: Question) -> Scores:
    """It gains most by the words that its neighbours have and it lacks."""
    corpus = question.corpus
    scores = corpus.zeros()
    for term in question.terms.values():
        own = corpus.zeros()
        own[term.prose.places] = term.prose.gains
        scores += np.maximum(_spilt(question, own)[corpus.home] - own, 0)
    scores = scores / question.unit + _OF_THE_WHOLE * _spilt(question, question.so_far)[corpus.home]
    # Only a reply can be an answer without matching anything itself.
    is_reply = (np.roll(corpus.traits["asks"], 1) | (corpus.traits["speaker"] > 0))[corpus.home]
    return np.where((is_reply & ~corpus.traits["is_bare"]) | (question.so_far > 0), scores, 0)


def _spilt(question: Question, own: Scores) -> Scores:
    corpus = question.corpus
    givers = np.flatnonzero(own[: corpus.passages])
    spilt = corpus.zeros()
    for distance, share in _TAKES.items():
        takers = np.clip(givers + distance, 0, corpus.passages - 1)
        is_near = (corpus.note[takers] == corpus.note[givers]) & (takers - givers == distance)
        asks = corpus.traits["asks"][givers] & (distance == 1)
        given = (own[givers] * np.where(asks, _FROM_A_QUESTION, share))[is_near]
        spilt[takers[is_near]] = np.maximum(spilt[takers[is_near]], given)
    return spilt
