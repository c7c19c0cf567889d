"""What the query names: a note by its title, or a person or thing by any of its names."""

import numpy as np

from mygraph.model.vocabulary import SOURCE
from mygraph.search.corpus import Scores
from mygraph.search.mentions import notes_named, titles_in
from mygraph.search.notes import title_key
from mygraph.search.question import Question
from mygraph.search.terms import indexable

_BEHIND_THE_BEST = 0.95
_SHARE = 0.3


def look(question: Question) -> Scores:
    text, top = question.text[:1000], max(1, question.so_far.max())
    notes = np.zeros(len(question.corpus.note_ids), np.float32)
    for title, named in titles_in(question, text).items():
        notes[named] = np.maximum(notes[named], question.share(title))
    scores = question.by_note(notes) * question.so_far * _SHARE
    for name, nodes in question.names.items():
        for node in (node for node in nodes if node.type != SOURCE):
            others = {*map(title_key, (node.label, *node.aliases))} - {title_key(name), ""}
            found = [
                each.prose.places
                for each in question.lookup(map(indexable, sorted(others)[:8])).values()
            ]
            places = np.concatenate([question.places_of([node.id]), *found])
            # Another name counts as the one in the query would have.
            lift = question.share(name) * top * _BEHIND_THE_BEST - question.so_far[places] / 2
            scores[places] = np.maximum(scores[places], lift)
    # A query that names two things wants both, though the longer name matches more words.
    best = (question.so_far + scores).max() * _BEHIND_THE_BEST
    for place in question.ways_in(notes_named(question, text)):
        scores[place] = max(scores[place], best - question.so_far[place])
    return scores
