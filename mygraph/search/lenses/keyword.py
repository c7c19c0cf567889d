"""BM25 over stems, and over pairs of characters in scripts that have no spaces."""

from mygraph.search.corpus import Scores
from mygraph.search.question import Question


def look(question: Question) -> Scores:
    return question.bm25 / question.unit
