"""BM25 over whole notes: a passage is likelier to matter in a note that is about the subject."""

import numpy as np

from mygraph.search.corpus import Scores
from mygraph.search.postings import rarity, saturated
from mygraph.search.question import Question

_LENGTH_MATTERS = 0.75


def look(question: Question) -> Scores | None:
    corpus, count = question.corpus, len(question.corpus.note_ids)
    notes = np.zeros(count, np.float32)
    damping = 1 + _LENGTH_MATTERS * (corpus.note_lengths[:count] - 1)
    for term in question.terms.values():
        is_passage = term.prose.places < corpus.passages
        where = corpus.note[term.prose.places[is_passage]]
        counts = np.bincount(where, term.prose.counts[is_passage], count)
        notes += rarity(int(np.count_nonzero(counts)), count) * saturated(counts / damping)
    if not notes.any():
        return None
    return question.by_note(notes / notes.max()) * (question.so_far > 0)
