"""Words that are spelt nearly as the query's are. The slip may be in the query or in the note."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
from rapidfuzz.distance import OSA

from mygraph.search import spellings
from mygraph.search.corpus import Scores
from mygraph.search.postings import Occurrences, saturated
from mygraph.search.question import Question

_MOST_WORDS, _MOST_TRIED, _MOST_SPELLINGS = 10, 8, 4
_DOUBT = 0.75  # what each slip leaves of a match
_RARE = 2  # a spelling in more places than this is a word of its own


def look(question: Question) -> Scores:
    scores = question.corpus.zeros()
    spelt = [word for word in question.terms if spellings.SPELT.fullmatch(word)]
    for word in spelt[-_MOST_WORDS:]:
        own = question.terms[word].prose
        is_known = question.is_known(word)
        if is_known and len(word) < 6:
            continue
        near = _near(question, word, 1 if is_known or len(word) < 7 else 2)
        gains = question.corpus.zeros()
        for other, found in question.lookup(near).items():
            for each in (found.prose, found.code):
                if is_known and len(each.places) > _RARE:
                    continue
                worth = min(each.rarity, own.rarity) * _DOUBT ** near[other]
                gains[each.places] = np.maximum(gains[each.places], worth * saturated(each.counts))
        gains[own.places] = 0
        scores += gains
    for each in _spaced_otherwise(question):
        scores[each.places] += _DOUBT * each.gains
    return scores / question.unit


def _spaced_otherwise(question: Question) -> Iterator[Occurrences]:
    """A space is as easily added or lost as a letter: "white board" and "loadbalancer"."""
    words, db = question.words[:_MOST_WORDS], question.graph.db
    wanted = spellings.among(db, [one + other for one, other in pairwise(words)])
    for word in words:
        if spellings.SPELT.fullmatch(word) and not question.is_known(word):
            halves = [(word[:at], word[at:]) for at in range(3, len(word) - 2)]
            known = spellings.among(db, [*chain(*halves)])
            wanted += [
                " ".join(two) for two in halves if all(len(h) < 4 or h in known for h in two)
            ]
    return (found.prose for found in question.lookup(wanted).values())


def _near(question: Question, word: str, most: int) -> dict[str, int]:
    """The nearest spellings, each with its number of slips."""
    like = spellings.like(question.graph.db, word, most)
    slips = {other: OSA.distance(word, other, score_cutoff=most) for other in like}
    # The list of words keeps those that have since been edited away.
    found = question.lookup([other for other in slips if slips[other] <= most][:_MOST_TRIED])
    slips = {k: slips[k] for k, v in found.items() if len(v.prose.places) or len(v.code.places)}
    fewest = min([most, *slips.values()])
    return dict([pair for pair in slips.items() if pair[1] == fewest][:_MOST_SPELLINGS])
