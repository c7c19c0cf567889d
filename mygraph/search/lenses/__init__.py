"""The signals of search. Their names are here, so that settings need not import numpy.

A lens is a function in this package, listed in `searcher.py`. It gives a score for every passage
and claim, on a scale where 1 is as good as the best match of the query's words, or None if it has
nothing to say.
"""

# These find things by themselves.
FINDING = ("keyword", "typo", "code", "semantic", "paraphrase")
# These build on what has been found, in this order.
FOLLOWING = (
    *("expansion", "sequence", "type", "note", "detail", "speaker", "dates", "recency", "periodic"),
    *("repeats", "rerank", "entity", "graph", "causal", "literal"),
)
LENSES = FINDING + FOLLOWING
