"""What a lens is given: the query, the memory, and how the lenses before it have scored."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product

import numpy as np

from mygraph.core.records import Node
from mygraph.core.words import STOP_WORDS, is_unspaced, wordlist, words
from mygraph.search.corpus import Corpus, Mask, Places, Scores, best, numbers_in
from mygraph.search.periods import RECENT, periods_in
from mygraph.search.postings import Postings, postings
from mygraph.search.semantics import SemanticModels
from mygraph.search.terms import folded, forms_of, phrases, stems
from mygraph.store import listings
from mygraph.store.graph import Graph

_MAX_WORDS, _MAX_NAME_WORDS = 100, 5
# So many days make a lapse of 1. People write of a day after it more than before.
_DAYS_AFTER, _DAYS_BEFORE, _FAR = 7, 2, 60
# A few notes cannot show how common these are in English, or how many senses they have.
_LIGHT = wordlist(
    """many much lot any anything something thing things way ways kind good better best bad well
    really get got make take go give put run use need want know think say tell talk keep come see
    look try ever still"""
)
_LIGHT_WORTH = 0.6
_LONG_QUERY, _MOST_TERMS = 200, 32


class Question:
    def __init__(
        self,
        text: str,
        graph: Graph,
        corpus: Corpus,
        allowed: Mask,
        semantic_models: SemanticModels,
    ) -> None:
        self.text, self.graph, self.corpus, self.semantic_models = (
            text,
            graph,
            corpus,
            semantic_models,
        )
        self.allowed = allowed
        self.so_far = corpus.zeros()
        self.is_doubtful = False  # whether the reranker found even the best hit beside the point
        self.words = [word.removesuffix("'s") for word in words(folded(text))[:_MAX_WORDS]]
        self._postings: dict[object, Postings] = {}
        self._texts: dict[int, str] = {}

    @cached_property
    def terms(self) -> dict[str, Postings]:
        """The query's words, one for each stem. Of a pasted page, the rarest."""
        # "Latest" asks for new text, and not for text that has that word.
        found = self.lookup(phrases(RECENT.sub(" ", self.text), _LONG_QUERY) or phrases(self.text))
        distinct = {id(each): (word, each) for word, each in found.items()}.values()
        by_use = sorted(distinct, key=lambda term: len(term[1].prose.places) or self.corpus.size)
        return dict(by_use[:_MOST_TERMS])

    @cached_property
    def bm25(self) -> Scores:
        scores = self.corpus.zeros()
        for term in self.terms.values():
            scores[term.prose.places] += term.prose.gains
        return scores

    @cached_property
    def unit(self) -> float:
        """The BM25 score that counts as 1: the best, or that of the rarest word if it is more."""
        rarest = max((term.prose.rarity for term in self.terms.values()), default=1)
        return max(float(self.bm25.max(where=self.allowed, initial=0)), rarest)

    @cached_property
    def names(self) -> dict[str, list[Node]]:
        """The nodes whose label or alias stands in the query."""
        rows = listings.with_names(self.graph, runs(self.words, _MAX_NAME_WORDS), limit=20)
        found: dict[str, list[Node]] = {}
        for name, node_id in rows:
            if name not in STOP_WORDS and (node := self.graph.node(node_id)):
                found.setdefault(name, []).append(node)
        return found

    @cached_property
    def lapse(self) -> Scores | None:
        """How far each text is from the days that the query names, if it names any."""
        days, is_dated = self.corpus.traits["day"], self.corpus.traits["is_dated"]
        known = days[is_dated]
        if not len(known) or not (periods := periods_in(self.text, known.min(), known.max())):
            return None
        lapse = np.full(len(days), _FAR, np.float32)
        for (first, last), said in product(periods, (days, self.corpus.traits["first_day"])):
            away = np.maximum((said - last) / _DAYS_AFTER, (first - said) / _DAYS_BEFORE)
            np.minimum(lapse, np.maximum(away, 0), out=lapse)
        return np.where(is_dated, lapse, _FAR)

    def lookup(self, wanted: Iterable[str]) -> dict[str, Postings]:
        forms = {phrase: forms_of(phrase) for phrase in wanted}
        every = [form for group in forms.values() for form in group]
        tokens, found = dict(zip(every, stems(every) if every else [], strict=True)), {}
        for phrase, group in forms.items():
            if (key := tuple(tuple(tokens[form]) for form in group)) not in self._postings:
                ways = dict(zip(key, group, strict=True))
                self._postings[key] = postings(self.graph, self.corpus, ways, self.worth(phrase))
            found[phrase] = self._postings[key]
        return found

    def worth(self, word: str) -> float:
        return _LIGHT_WORTH if word in _LIGHT else 1

    def is_acronym(self, letters: str) -> bool:
        """Whether the memory has them as a word, and writes it in capitals."""
        if letters in STOP_WORDS or not letters.isalpha():
            return False
        places = self.lookup([letters])[letters].prose.places[:3]
        return any(re.search(rf"\b{letters.upper()}s?\b", self.text_of(int(at))) for at in places)

    def is_known(self, word: str) -> bool:
        """False of a term of the query that is nowhere in the memory."""
        return word not in self.terms or len(self.terms[word].prose.places) > 0

    def share(self, name: str) -> float:
        """How much of what the query says is in these words."""
        inside = set(phrases(name))
        rarities = {word: term.prose.rarity for word, term in self.terms.items()}
        return sum(rarities.get(word, 0) for word in inside) / (sum(rarities.values()) or 1)

    def best(self, count: int) -> list[int]:
        return best(self.so_far, count)

    def claim_id(self, place: int) -> str:
        return self.corpus.claim_id(self.graph, place)

    def places_of(self, node_ids: Iterable[str]) -> Places:
        (rows,) = self.graph.db.execute(
            "SELECT group_concat(row) FROM json_each(?) JOIN search_nodes n ON n.id = value",
            (json.dumps([*node_ids]),),
        ).fetchone()
        places = self.corpus.of_claims(numbers_in(rows))
        return places[places >= 0]

    def text_of(self, place: int) -> str:
        """A passage, or a claim's label and body with its first quote."""
        if place not in self._texts:
            if place < self.corpus.passages:
                query = "SELECT text FROM search_texts WHERE row = ?"
                text = self.graph.db.execute(query, (self.corpus.row(place),)).fetchone()[0]
            else:
                node = self.graph.node(self.claim_id(place))
                parts = (node.label, node.body, *self.graph.quotes(node.id, 1)) if node else ()
                text = "\n".join(part[:1500] for part in parts if part)
            self._texts[place] = text
        return self._texts[place]

    def with_headings(self, place: int) -> str:
        if place >= self.corpus.passages:
            return self.text_of(place)
        query = "SELECT headings || char(10) || text FROM search_texts WHERE row = ?"
        return str(self.graph.db.execute(query, (self.corpus.row(place),)).fetchone()[0])

    def ways_in(self, notes: Iterable[int]) -> Places:
        """Of each note, its best passage so far, or else its first."""
        spans = (self.corpus.firsts[note : note + 2] for note in notes)
        return np.array([a + self.so_far[a:b].argmax() for a, b in spans if a < b], np.int64)

    def by_note(self, values: Scores) -> Scores:
        """Each passage and claim takes its note's value."""
        return np.append(values, np.float32(0)).take(self.corpus.note)


def runs(found: list[str], longest: int) -> Iterator[str]:
    """Every run of up to `longest` words; in unspaced scripts, of characters too."""
    for start, word in enumerate(found):
        for end in range(start + 1, min(start + longest, len(found)) + 1):
            yield " ".join(found[start:end])
        if is_unspaced(word[0]):
            spans = ((at, size) for at in range(min(len(word), 200)) for size in range(2, 11))
            yield from (word[at : at + size] for at, size in spans if at + size <= len(word))
