"""Lenses that match the query's words, however they are spelt."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from mygraph.core.printing import without_addresses
from mygraph.core.words import STOP_WORDS, words
from mygraph.search import spellings
from mygraph.search.corpus import Scores
from mygraph.search.postings import Occurrences, rarity, saturated
from mygraph.search.question import Question
from mygraph.search.terms import identifiers, literals, phrases

_MOST_WORDS, _MOST_TRIED, _MOST_SPELLINGS = 10, 8, 4
_DOUBT = 0.75  # what each slip leaves of a match
_RARE = 2  # a spelling in more places than this is a word of its own

_MOST_NAMES, _MOST_READ = 16, 500

_LENGTH_MATTERS = 0.75

_HITS, _WORDS_TRIED, _WORDS_ADDED = 5, 20, 8


def by_keyword(question: Question) -> Scores:
    """BM25 over stems, and over pairs of characters in scripts that have no spaces."""
    return question.bm25 / question.unit


def by_literal(question: Question) -> Scores | None:
    """A ticket or a version that stands as the query has it comes before any near miss."""
    if not (wanted := literals(question.text)):
        return None
    scores = question.corpus.zeros()
    for literal in wanted:
        scores[holding_literal(question, literal)] += 1
    return scores * max(1, question.so_far.max())


def holding_literal(question: Question, literal: str) -> list[int]:
    """The places that have it, in their text or in a heading above. `#16` is in `issues/16` too."""
    number = literal.removeprefix("#")
    lead = r"(?:#|/(?:issues?|pulls?|merge_requests)/)" if number != literal else r"(?<![\w.])v?"
    zeros = r"(?:\.0)?" if "." in number else ""
    pattern = re.compile(rf"(?i){lead}{re.escape(number)}{zeros}(?!\w|\.\d)")
    spelt = " ".join(words(number))
    found = question.lookup([spelt, f"v{spelt}"]).values()
    places = sorted({int(at) for each in found for at in (*each.prose.places, *each.code.places)})
    return [at for at in places[-_MOST_READ:] if pattern.search(question.with_headings(at))]


def by_typo(question: Question) -> Scores:
    """Words spelt nearly as the query's are. The slip may be in the query or in the note."""
    scores = question.corpus.zeros()
    spelt = [word for word in question.terms if spellings.SPELT.fullmatch(word)]
    for word in spelt[-_MOST_WORDS:]:
        own = question.terms[word].prose
        is_known = question.is_known(word)
        if is_known and len(word) < 6:
            continue
        near = near_spellings(question, word, 1 if is_known or len(word) < 7 else 2)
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
    asked, db = question.words[:_MOST_WORDS], question.graph.db
    wanted = spellings.among(db, [one + other for one, other in pairwise(asked)])
    for word in asked:
        if spellings.SPELT.fullmatch(word) and not question.is_known(word):
            halves = [(word[:at], word[at:]) for at in range(3, len(word) - 2)]
            known = spellings.among(db, [*chain(*halves)])
            wanted += [
                " ".join(two) for two in halves if all(len(h) < 4 or h in known for h in two)
            ]
    return (found.prose for found in question.lookup(wanted).values())


def near_spellings(question: Question, word: str, most: int) -> dict[str, int]:
    """The nearest spellings, each with its number of slips."""
    from rapidfuzz.distance import OSA

    like = spellings.like(question.graph.db, word, most)
    slips = {other: OSA.distance(word, other, score_cutoff=most) for other in like}
    # The list of words keeps those that have since been edited away.
    found = question.lookup([other for other in slips if slips[other] <= most][:_MOST_TRIED])
    slips = {k: slips[k] for k, v in found.items() if len(v.prose.places) or len(v.code.places)}
    fewest = min([most, *slips.values()])
    return dict([pair for pair in slips.items() if pair[1] == fewest][:_MOST_SPELLINGS])


def by_code(question: Question) -> Scores:
    """Identifiers, whole and in parts: `parse_config`, `parseConfig` and "parse config" meet."""
    named = identifiers(question.text)[:_MOST_NAMES]
    plain = [word for word in question.words if word.isascii() and word.isalnum()][:_MOST_NAMES]
    joined = ["".join(parts) for parts in named]
    joined += [a + b for a, b in pairwise(plain) if not {a, b} <= STOP_WORDS]
    joined += [a + b + c for (a, b), (_, c) in pairwise(pairwise(plain))]
    parts = {part for parts in named for part in parts} - STOP_WORDS - question.terms.keys()

    scores = question.corpus.zeros()
    for found in question.lookup(dict.fromkeys(joined)).values():
        scores[found.code.places] += found.code.gains
    for word, found in (question.terms | question.lookup(sorted(parts))).items():
        # A word inside an identifier counts where the keyword lens has not seen it already.
        gains = question.corpus.zeros()
        gains[found.code.places] = found.code.gains * min(1, found.prose.rarity / found.code.rarity)
        if word in parts:
            gains[found.prose.places] = np.maximum(gains[found.prose.places], found.prose.gains)
        else:
            gains[found.prose.places] = 0
        scores += gains
    return scores / question.unit


def by_note(question: Question) -> Scores | None:
    """BM25 over whole notes: a passage is likelier to matter in a note on the subject."""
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


def by_expansion(question: Question) -> Scores:
    """More words for the query: other names of what it names, and the best hits' rare words."""
    votes = Counter[str]()
    for place in question.best(_HITS):
        for word in phrases(without_addresses(question.text_of(place)), 100):
            votes[word] += len(word) > 2
    for nodes in question.names.values():
        for name in (name for node in nodes for name in (node.label, *node.aliases)):
            votes.update(dict.fromkeys(phrases(name), _HITS))
    known = {id(term) for term in question.terms.values()}
    found = question.lookup(word for word, count in votes.most_common(_WORDS_TRIED) if count > 1)
    added = [word for word in found if id(found[word]) not in known]
    added.sort(key=lambda word: -votes[word] * found[word].prose.rarity)

    scores = question.corpus.zeros()
    for word in added[:_WORDS_ADDED]:
        scores[found[word].prose.places] += found[word].prose.gains * min(1, votes[word] / _HITS)
    return scores / max(question.unit, scores.max())
