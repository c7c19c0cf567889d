"""Lenses that ask a model. Without `mykg index --semantic` they have nothing to say."""

import re

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.question import Question
from mygraph.search.semantics import text_to_embed

_ASKED = re.compile(r"[^.!]{0,150}\?")
_RERANKED = 20
_SPAN = 10  # logits, from as good as the best to worth nothing
_BESIDE_THE_POINT = -10


def by_semantic(question: Question) -> Scores | None:
    """Nearness in meaning, by a sentence embedding."""
    return _nearness("semantic", question)


def by_paraphrase(question: Question) -> Scores | None:
    """A second opinion on meaning, from another embedding model."""
    return _nearness("paraphrase", question)


def _nearness(lens: str, question: Question) -> Scores | None:
    """A text that is not embedded yet is taken to be as near as its words are, or it would sink."""
    scores = question.semantic_models.nearness(
        lens, question.text, question.corpus, question.allowed
    )
    if scores is None:
        return None
    return np.where(np.isnan(scores), question.so_far / max(question.so_far.max(), 1), scores)


def by_rerank(question: Question) -> Scores | None:
    """A cross-encoder reads the query beside each of the best few."""
    found = question.best(_RERANKED)
    texts = (_with_its_question(question, place) for place in found)
    logits = question.semantic_models.relevance(question.text, texts) if found else None
    if logits is None:
        return None
    question.is_doubtful = bool(logits.max() < _BESIDE_THE_POINT and not question.bm25[found].any())
    scores = question.corpus.zeros()
    scores[found] = np.maximum(1 + (logits - logits.max()) / _SPAN, 0) * question.so_far[found[0]]
    return scores


def _with_its_question(question: Question, place: int) -> str:
    """A reply may make no sense without it."""
    corpus, text = question.corpus, text_to_embed(question.graph, question.corpus, place)
    if not 0 < place < corpus.passages or corpus.note[place - 1] != corpus.note[place]:
        return text
    asked = _ASKED.findall(question.text_of(place - 1))
    return f"{asked[-1].strip()} {text}" if asked else text
