"""The items that answer a question, the best first, and whether any really does."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np

from mygraph.core.printing import without_addresses
from mygraph.core.words import words
from mygraph.search.corpus import Corpus, Mask, Scores, best
from mygraph.search.hits import Hits
from mygraph.search.periods import Period, periods_in
from mygraph.search.postings import saturated
from mygraph.search.question import Question
from mygraph.search.semantics import SemanticModels, text_to_embed
from mygraph.search.terms import phrases
from mygraph.search.threads import tables
from mygraph.search.threads.arrays import ItemArrays
from mygraph.search.threads.coverage import (
    AS_WRITTEN,
    Unanswered,
    coverage,
    doubt_of,
    hinted_terms,
    subject_terms,
)
from mygraph.search.threads.intent import HISTORY, NEWEST, OLDEST, Intent, intent_of
from mygraph.search.threads.tables import IndexedItem, Mark
from mygraph.search.traits import ordinal
from mygraph.sources.cues import Cue
from mygraph.sources.dates import MONTH_NAMES
from mygraph.sources.items import ATTENDANCE
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout

# An item's score is its own BM25, with so much of its best passage's and of its note's.
_OF_A_PASSAGE, _OF_THE_NOTE = 1.2, 0.3
_LENGTH_MATTERS, _IN_THE_SUBJECT, _SIDE_BY_SIDE = 0.4, 2, 0.5
# On the scale where the best item by words has 1: what its best passage's score in search adds,
# and once more the lenses that find what shares no word with the question.
_OF_SEARCH = 0.6
_OF_A_LENS = {"semantic": 0.5, "paraphrase": 0.2, "graph": 0.3, "entity": 0.2}
_IN_A_TASK, _OF_THE_DAY, _RERANK = 0.6, 0.3, 0.8
# What the newest or the oldest good match gains, and one that is worded as the answer would be.
_FRESH = {NEWEST: 0.4, OLDEST: 0.4, HISTORY: 0, "": 0.1}
_GOOD, _CUED = 0.6, 0.3
_RERANKED, _SPAN = 24, 10  # items; and logits, from as good as the best to worth nothing
_FEW_DAYS = 6  # that have notes
_FOLLOWED, _RARE = 3, 15  # items
_NAME = re.compile(r"(?<=\W)[A-Z]\w{3,}|^[A-Z]\w{3,}")
_TOKENS_PER_WORD = 2
_MINUTES = ("meeting", "minutes", "agenda", "weekly", *ATTENDANCE)


@dataclass(frozen=True)
class Match:
    item: IndexedItem
    score: float  # 1 for the best
    coverage: float  # how much of the question's subject it holds
    size: int  # about so many tokens
    lines: Mapping[int, float]  # how well each row matches
    is_boilerplate: bool  # Then that is what was asked for.


@dataclass(frozen=True)
class Answer:
    intent: Intent
    hits: Hits  # of search, for the claims among them
    matches: list[Match]
    days: Sequence[Period]  # to which the question keeps, if it does
    doubt: Unanswered | None
    is_of_few_days: bool = False  # Then all that they have may bear on it.

    def is_of_its_time(self, day: str) -> bool:
        return _is_within(day, self.days)


class ItemRanking:
    """For one question."""

    def __init__(self, question: Question, items: ItemArrays) -> None:
        days = items.day[items.is_dated] if items.is_dated.any() else [date.today().toordinal()]
        intent = intent_of(question.text, int(np.min(days)), int(np.max(days)))
        self._question, self._items, self._intent = question, items, intent
        self._terms = [*subject_terms(question, items, intent)]
        self._allowed = items.any(question.allowed)
        self._lines: Scores = np.zeros(items.passages, np.float32)  # a score for each passage
        self._scores: Scores = np.zeros(items.size, np.float32)

    def answer(self, limit: int, hits: Hits, lenses: Mapping[str, Scores]) -> Answer:
        """`lenses` has what search made of each passage. Without it, only words count."""
        items, intent, logit = self._items, self._intent, None
        self._score_words()
        days = self._meeting_day() if intent.meeting else intent.periods
        if days:
            self._allowed &= items.within(days) | self._mentioning_the_day()
            if not (self._allowed.any() or any(_is_within(hit.date, days) for hit in hits)):
                reason = f"My notes have nothing dated {intent.when}."
                return Answer(
                    intent, Hits([], "", {}), [], days, Unanswered(reason, is_strong=True)
                )
        self._scores = _scaled(self._scores * self._allowed)
        is_brief = bool(days) and len({*items.day[self._allowed].tolist()}) <= _FEW_DAYS
        if self._terms:
            self._add_signals(lenses, is_timed=is_brief)
            logit = self._rerank() if lenses else None
            self._prefer_what_suits()
            if not days:
                self._follow_names()
        else:
            self._scores = self._without_subject(is_timed=bool(days))
        cued = items.marked(intent.wanted)
        self._lines = self._lines * (1 + cued / 2) + cued / 10
        matches = [self._match(number) for number in best(_scaled(self._scores), limit)]
        covered = max((match.coverage for match in matches[:10]), default=0)
        doubt = doubt_of(self._question, items, intent, self._terms, covered, logit)
        return Answer(intent, hits, matches, days, doubt, is_brief)

    def _score_words(self) -> None:
        items, question = self._items, self._question
        own, notes = np.zeros_like(self._scores), np.zeros_like(self._scores)
        damping = 1 + _LENGTH_MATTERS * (items.relative_length - 1)
        worth = items.passage_worth * np.where(items.marked(Mark.SUBJECT), _IN_THE_SUBJECT, 1)
        terms = [*self._terms, *hinted_terms(question, items, self._intent)]
        is_on_subject = np.zeros(items.size, np.bool_)
        for term in self._terms:
            is_on_subject |= items.any(term.counts > 0)
        for term in terms:
            counts = term.counts[: items.passages] * worth
            self._lines += term.weight * saturated(counts)
            counts = items.sum(counts)
            own += term.weight * saturated(counts / damping)
            notes += term.weight * saturated(np.bincount(items.note, counts) * 1.0)[items.note]
        weights = {term.word: term.weight for term in terms}
        pairs = {" ".join(two): two for two in pairwise(question.words) if {*two} <= weights.keys()}
        for pair, found in question.lookup(pairs).items():
            places = found.prose.places[found.prose.places < items.passages]
            weight = min(weights[word] for word in pairs[pair])
            self._lines[places] += _SIDE_BY_SIDE * weight * items.passage_worth[places]
        # A word that only frames the question, as "now" does, finds no item on its own.
        self._scores = own + _OF_A_PASSAGE * items.max(self._lines) + _OF_THE_NOTE * notes
        self._scores *= is_on_subject
        self._lines = _scaled(self._lines)

    def _add_signals(self, lenses: Mapping[str, Scores], *, is_timed: bool) -> None:
        items, allowed = self._items, self._allowed
        if self._intent.wants_open:
            tasks = items.max(self._lines * items.marked(Cue.TASK))
            self._scores += _IN_A_TASK * _scaled(tasks * allowed)
        if is_timed or self._intent.wants_attendance:
            # The date may be all that the question and its answer have in common.
            found = self._without_subject(is_timed=is_timed)
            self._scores += found * (
                1 if self._intent.wants_attendance and is_timed else _OF_THE_DAY
            )
        lines = _OF_SEARCH * _scaled(self._question.so_far[: items.passages] * items.passage_worth)
        for lens in (lens for lens in _OF_A_LENS if lens in lenses):
            lines += _OF_A_LENS[lens] * lenses[lens][: items.passages] * items.passage_worth
        self._scores += items.max(lines) * allowed
        self._lines += lines

    def _rerank(self) -> float | None:
        """Returns the best logit, if there is a cross-encoder."""
        found = best(self._scores, _RERANKED)
        texts = map(self._telling_text, found)
        question = self._question
        logits = question.semantic_models.relevance(question.text, texts) if found else None
        if logits is None:
            return None
        nearness = np.maximum(1 + (logits - logits.max()) / _SPAN, 0)
        self._scores[found] += _RERANK * nearness * self._scores.max()
        return float(logits.max())

    def _telling_text(self, number: int) -> str:
        question, places = self._question, self._items.places(number)
        start = max(places.start, max(places, key=lambda place: self._lines[place]) - 1)
        following = map(question.text_of, range(start + 1, min(start + 6, places.stop)))
        opening = text_to_embed(question.graph, question.corpus, start)
        return " ".join((opening, *map(without_addresses, following)))[:900]

    def _prefer_what_suits(self) -> None:
        items, intent = self._items, self._intent
        order = intent.order or (NEWEST if intent.wants_open else "")
        is_good = self._scores >= _GOOD * self._scores.max(initial=0)
        self._scores *= 1 + _FRESH[order] * items.freshness(is_good, newest=order != OLDEST)
        self._scores *= 1 + _CUED * items.any(items.marked(intent.wanted))
        for term in self._terms[: len(intent.literals)]:
            holds = items.any(term.counts >= AS_WRITTEN) & self._allowed
            self._scores[holds] = self._scores[holds] / 2 + self._scores[~holds].max(initial=0)

    def _follow_names(self) -> None:
        """A later item whose subject has the same rare name may be the news, in other words."""
        items, question = self._items, self._question
        is_subject = items.marked(Mark.SUBJECT)
        for number in best(self._scores, _FOLLOWED):
            first = int(items.firsts[number])
            names = phrases(
                " ".join(_NAME.findall(without_addresses(question.text_of(first))[:200]))
            )
            for name in names if is_subject[first] else ():
                having = self._having([name])
                about = items.any(having[: items.passages] & is_subject) & self._allowed
                is_rare = np.count_nonzero(items.any(having)) <= _RARE
                if is_rare and (about := about & (items.day > items.day[number])).any():
                    newest = np.flatnonzero(about)[items.day[about].argmax()]
                    lifted = _GOOD * self._scores[number]
                    self._scores[newest] = max(self._scores[newest], lifted)

    def _without_subject(self, *, is_timed: bool) -> Scores:
        """Whatever is of the kind asked for, the newest first."""
        items, intent = self._items, self._intent
        if intent.wants_attendance:
            is_listed = self._having(ATTENDANCE) & (items.corpus.traits["length"] < 40)
            scores = items.any(is_listed) * np.float32(1)
        else:
            said = items.sum((items.passage_worth == 1) * 1.0)
            scores = (said > 0) * (3 + np.minimum(said, 3))
            is_cued = items.any(items.marked(intent.wanted or Cue.OUTCOME | Cue.TASK))
            scores *= np.where(is_cued, 1, 0.5 * is_timed if intent.wanted else 0.9)
        scores *= self._allowed
        fresh = items.freshness(scores > 0, newest=intent.order != OLDEST)
        return _scaled(scores * (1 + (0.3 if is_timed else 3) * fresh))

    def _meeting_day(self) -> list[Period]:
        """Of the last meeting, or of the first. Only its own series stays allowed."""
        items, intent = self._items, self._intent
        held = self._allowed & items.within(intent.periods or [(1, date.today().toordinal())])
        if not held.any():
            return [*intent.periods]
        self._allowed = held & self._series_meant(held)
        days = sorted({*items.day[self._allowed].tolist()}, reverse=intent.meeting == NEWEST)
        return [(day, day) for day in days[: intent.meetings_back + 1][-1:]]

    def _series_meant(self, held: Mask) -> Mask:
        """The one that the question names, or that speaks of its subject, or the newest minutes."""
        items, corpus = self._items, self._question.corpus
        named = [corpus.note[self._having([word])] for word in self._intent.whose]
        minutes = corpus.note[self._having(_MINUTES)]
        fittest, found = (-1.0, 0.0, False, 0), held
        for name, rows in tables.notes_by_series(self._question.graph).items():
            notes = np.searchsorted(corpus.note_rows, rows)
            if not (among := held & np.isin(items.note, notes)).any():
                continue
            in_name = sum(word in words(name) for word in self._intent.whose)
            in_notes = sum(float(np.isin(notes, each).mean()) for each in named)
            is_minutes = bool(np.isin(notes, minutes).mean() > 0.5)
            fit = 2 * in_name + in_notes, float(self._scores[among].max()), is_minutes
            if (key := (*fit, int(items.day[among].max()))) > fittest:
                fittest, found = key, among
        return found

    def _mentioning_the_day(self) -> Mask:
        """What is due on 6 August was written before."""
        items, question = self._items, self._question
        found = np.zeros(items.passages, np.bool_)
        for day in [first for first, last in self._intent.periods if first == last][-5:]:
            when = date.fromordinal(day)
            month = MONTH_NAMES[when.month - 1]
            ways = (f"{when:%Y %m %d}", f"{when.day} {month}", f"{month} {when.day}")
            for place in np.flatnonzero(self._having(ways)[: items.passages])[-100:]:
                said = periods_in(question.text_of(int(place)), day, day)
                found[place] = (day, day) in said and items.passage_worth[place] == 1
        return items.any(found)

    def _having(self, wanted: Sequence[str]) -> Mask:
        """Whether each passage and claim has any of them, in its text or a heading above."""
        found = np.zeros(self._question.corpus.size, np.bool_)
        for each in self._question.lookup(wanted).values():
            found[each.prose.places] = True
        return found

    def _match(self, number: int) -> Match:
        items = self._items
        item, places = items.item(self._question.graph, number), items.places(number)
        top = max(places, key=lambda place: (self._lines[place], items.passage_worth[place]))
        return Match(
            item=item,
            score=float(self._scores[number] / self._scores.max()),
            coverage=coverage(items, self._terms, number),
            size=_TOKENS_PER_WORD * int(items.corpus.traits["length"][places].sum()),
            lines=dict(enumerate(self._lines[places].tolist(), item.first)),
            is_boilerplate=self._intent.wants_attendance or bool(items.passage_worth[top] < 0.5),
        )


def answer_by_words(graph: Graph, layout: Layout, text: str, limit: int) -> Answer:
    """Without search's lenses, models or claims, which take longer to load than a hook may wait."""
    corpus, models = Corpus(graph, with_claims=False), SemanticModels(layout)
    question = Question(text, graph, corpus, np.ones(corpus.size, np.bool_), models)
    return ItemRanking(question, ItemArrays(graph, corpus)).answer(limit, Hits([], "", {}), {})


def _is_within(day: str, periods: Sequence[Period]) -> bool:
    return any(first <= ordinal(day) <= last for first, last in periods)


def _scaled(scores: Scores) -> Scores:
    return (scores / (scores.max(initial=0) or 1)).astype(np.float32)
