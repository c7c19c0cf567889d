"""Where the words of a question's subject stand in the memory, and whether that covers it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mygraph.core.printing import one_line
from mygraph.core.words import wordlist
from mygraph.search.corpus import Scores
from mygraph.search.lenses.kinds import TYPE_WORDS
from mygraph.search.lenses.wording import holding_literal, near_spellings
from mygraph.search.postings import rarity
from mygraph.search.question import Question
from mygraph.search.spellings import SPELT
from mygraph.search.terms import identifiers
from mygraph.search.threads.arrays import ItemArrays
from mygraph.search.threads.intent import Intent
from mygraph.search.traits import speaker_key

AS_WRITTEN = 3  # the count of a ticket or a version where it stands just as the question has it
_MOST_WORDS = 32
_OF_A_LITERAL, _OF_ANOTHER_FORM, _OF_A_SLIP = 2, 0.7, 0.5
_OF_A_HINT = 0.25
_NEARBY = 5  # passages
_COVERED = 0.44  # of the question. Below that, a thing that no note mentions is its point.
_COVERED_IN_FEW, _FEW_WORDS = 0.25, 3000
_SEASONS = wordlist("spring summer autumn fall winter christmas easter")  # Notes go by dates.
# The cross-encoder's logits.
_SURELY_RELEVANT, _SURELY_NOT = 0, -9


@dataclass(frozen=True)
class Term:
    """A word of the question's subject, with whatever may stand for it."""

    word: str
    counts: Scores  # in each passage and claim
    weight: float


@dataclass(frozen=True)
class Unanswered:
    """Why the notes seem not to answer."""

    reason: str
    is_strong: bool


def subject_terms(question: Question, items: ItemArrays, intent: Intent) -> Iterator[Term]:
    def counts_of(*words: str) -> Scores:
        counts = question.corpus.zeros()
        for found in question.lookup(words).values():
            for each, worth in ((found.code, _OF_ANOTHER_FORM), (found.prose, 1)):
                counts[each.places] = np.maximum(counts[each.places], worth * each.counts)
        return counts

    def term(word: str, counts: Scores, worth: float) -> Term:
        # A line that is copied from note to note does not make its words common.
        openings = question.corpus.traits["meaning"][items.firsts[items.any(counts > 0)]]
        weight = worth * rarity(len(set(openings.tolist())), items.size)
        return Term(word, counts * question.allowed, weight)

    for literal in intent.literals:
        # Asked about 3.10, one would hear of 3.10.2 too, but only after that.
        is_version = "." in literal
        counts = _OF_A_SLIP * counts_of(*[literal.replace(".", " ")] if is_version else [])
        counts = np.minimum(counts, _OF_A_SLIP)
        counts[holding_literal(question, literal)] = AS_WRITTEN
        yield term(literal, counts, _OF_A_LITERAL)
    words = intent.words[:_MOST_WORDS]
    joined = _joined_forms(question, words)
    for word in words:
        counts = counts_of(word)
        if not counts.any() and SPELT.fullmatch(word):
            near = near_spellings(question, word, 1 if len(word) < 9 else 2)
            counts = _OF_A_SLIP * counts_of(*(each for each in near if each[0] == word[0]))
        if others := [*joined[word], *_initials(question, word), *_halves(question, word)]:
            counts = np.maximum(counts, _OF_ANOTHER_FORM * counts_of(*others))
        yield term(word, counts, question.worth(word))


def hinted_terms(question: Question, items: ItemArrays, intent: Intent) -> Iterator[Term]:
    """They count for a little where they stand, and their absence shows nothing."""
    for word, found in question.lookup(intent.hints[:_MOST_WORDS]).items():
        counts = question.corpus.zeros()
        counts[found.prose.places] = found.prose.counts
        weight = rarity(int(np.count_nonzero(items.any(counts > 0))), items.size)
        yield Term(word, counts, _OF_A_HINT * weight)


def coverage(items: ItemArrays, terms: Sequence[Term], number: int) -> float:
    """How much of the subject stands within a few lines, in one item."""
    places = items.places(number)
    held = np.zeros(len(places))
    for term in terms:
        near = np.convolve(term.counts[places.start : places.stop] > 0, np.ones(_NEARBY))
        held += term.weight * (near[_NEARBY // 2 :][: len(places)] > 0)
    return float(held.max() / sum(term.weight for term in terms)) if terms else 1


def doubt_of(
    question: Question,
    items: ItemArrays,
    intent: Intent,
    terms: Sequence[Term],
    covered: float,
    logit: float | None,
) -> Unanswered | None:
    """`covered` is the best items' coverage, and `logit` the cross-encoder's best, if there is one.

    A name is not put in other words, so it must be there. Any other word may well be.
    """
    terms = [term for term in terms if term.word not in TYPE_WORDS | _SEASONS]
    unknown = [term.word for term in terms if not term.counts.any()]
    named = {*intent.literals, *(word for name in intent.names for word in name)}
    missing = [word for word in unknown if word in named]
    missing = missing or [" ".join(n) for n in intent.names if _is_absent(question, n, terms)]
    if missing:
        return Unanswered(
            f"My notes never mention {_spelt(intent, missing)}.", missing[0] in unknown
        )
    if not terms or (logit is not None and logit > _SURELY_RELEVANT):
        return None
    if intent.periods or intent.meeting:  # Then the date says more than the words.
        return None
    if len(unknown) == len(terms) and (logit is None or logit < _SURELY_NOT):
        return Unanswered(f"My notes never mention {_spelt(intent, unknown)}.", is_strong=True)
    claims = slice(items.passages, None)
    in_claims = sum((t.weight * (t.counts[claims] > 0) for t in terms), np.zeros(1)).max(initial=0)
    covered = max(covered, in_claims / sum(term.weight for term in terms))
    # A few notes lack most words, so there a missing one must be nearly all of the question.
    is_small = items.corpus.traits["length"].sum() < _FEW_WORDS
    if covered < (_COVERED_IN_FEW if is_small else _COVERED) and (
        nouns := [word for word in unknown if word in intent.nouns]
    ):
        return Unanswered(f"My notes never mention {_spelt(intent, nouns)}.", is_strong=False)
    if logit is not None and logit < _SURELY_NOT and covered < 1:
        return Unanswered("My notes seem not to cover this.", is_strong=False)
    names = [term for term in terms if term.word in named and SPELT.fullmatch(term.word)]
    is_comparison = not {"and", "or", "than", "vs", "versus"}.isdisjoint(question.words)
    if len(intent.names) == 2 and names and not is_comparison and not _are_together(items, names):
        spelt = _spelt(intent, [term.word for term in names], "with")
        return Unanswered(f"My notes never mention {spelt}.", is_strong=False)
    return None


def _is_absent(question: Question, name: Sequence[str], terms: Sequence[Term]) -> bool:
    """A name of several words keeps their order. But "DNS TTL" may be "the TTL of the DNS"."""
    run = " ".join(name)
    if len(name) < 2 or len(question.lookup([run])[run].prose.places):
        return False
    held = [term.counts > 0 for term in terms if term.word in name]
    has_acronym = any(map(question.is_acronym, name))
    return not (has_acronym and held and np.logical_and.reduce(held).any())


def _are_together(items: ItemArrays, terms: Sequence[Term]) -> bool:
    """In one item, or in one claim."""
    held = (np.append(items.any(t.counts > 0), t.counts[items.passages :] > 0) for t in terms)
    return bool(np.logical_and.reduce([*held]).any())


def _spelt(intent: Intent, words: list[str], joint: str = "or") -> str:
    """As the question has them."""
    found = (re.search(re.escape(word), intent.text, re.IGNORECASE) for word in words[:3])
    written = (each[0] if each else word for each, word in zip(found, words, strict=False))
    return f" {joint} ".join(f"“{one_line(word, 40)}”" for word in written)


def _joined_forms(question: Question, words: Sequence[str]) -> dict[str, list[str]]:
    """Words written as one or apart, and the initials of several: "LTS" for "long-term support"."""
    found: dict[str, list[str]] = {word: [] for word in words}
    for parts in identifiers(question.text):
        found.get("".join(parts), []).append(" ".join(parts))
    for size in (2, 3, 4):
        for start in range(len(question.words) - size + 1):
            run = question.words[start : start + size]
            if all(word in found for word in run):
                initials = "".join(word[0] for word in run)
                forms = ["".join(run)] if size == 2 else []
                forms += [initials] if question.is_acronym(initials) else []
                for word in run:
                    found[word] += forms
    return found


def _halves(question: Question, word: str) -> list[str]:
    """One word that the notes write as two, as "load balancer"."""
    is_tried = SPELT.fullmatch(word) and not len(question.lookup([word])[word].prose.places)
    return [f"{word[:at]} {word[at:]}" for at in range(3, len(word) - 2)] if is_tried else []


def _initials(question: Question, name: str) -> list[str]:
    """Minutes list "Ana Silva" among those present, and then call her "AS"."""
    traits, places = question.corpus.traits, question.lookup([name])[name].prose.places
    short = places[traits["length"][places] < 8][:5]
    texts = "\n".join(question.text_of(int(place)) for place in short)
    spelt = re.escape(name.capitalize())
    found = {name[0] + letter for letter in re.findall(rf"\b{spelt} ([A-Z])[a-z]", texts)}
    found |= {letter + name[0] for letter in re.findall(rf"\b(\w)[a-z]+ {spelt}\b", texts)}
    return [each.lower() for each in sorted(found) if speaker_key(each) in traits["speaker"]]
