"""Runs the lenses over a query, and fuses their scores into one ranking."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np

from mygraph.core.change import FORGOTTEN
from mygraph.core.ids import name_key
from mygraph.core.vocabulary import STATEMENT_TYPES
from mygraph.core.words import words
from mygraph.search import profiles, spellings, tables
from mygraph.search.corpus import Corpus, Mask, Scores, best, numbers_in
from mygraph.search.drift.now import PRIVATE
from mygraph.search.hits import RELEVANT, Hit, Hits, claim_hit, passage_hit
from mygraph.search.lenses import (
    FINDING,
    FOLLOWING,
    LENSES,
    connections,
    dating,
    kinds,
    meaning,
    wording,
)
from mygraph.search.lenses.kinds import TYPE_WORDS
from mygraph.search.question import Question
from mygraph.search.request import CLAIM, PASSAGE, Filters, Ranking
from mygraph.search.resolve import known_sources, resolve_type
from mygraph.search.semantics import SemanticModels
from mygraph.search.threads import tables as item_tables
from mygraph.search.threads.arrays import ItemArrays
from mygraph.search.threads.ranking import Answer, ItemRanking
from mygraph.search.traits import ordinal
from mygraph.search.withdrawn import Withdrawn
from mygraph.store import listings
from mygraph.store.graph import END_OF_TIME, Graph
from mygraph.store.layout import Layout

log = logging.getLogger(__name__)

_RANK_OFFSET, _RANKED = 60, 1000  # the offset is that of Cormack and others (2009)
_MOSTLY = 0.7
_MAX_QUERY = 20_000
_LEFT_TO_ITEMS = {"rerank": 0}

# Each lens's function, by the name that it has in `LENSES`.
LOOKS: dict[str, Callable[[Question], Scores | None]] = {
    "keyword": wording.by_keyword,
    "typo": wording.by_typo,
    "code": wording.by_code,
    "semantic": meaning.by_semantic,
    "paraphrase": meaning.by_paraphrase,
    "expansion": wording.by_expansion,
    "sequence": connections.by_sequence,
    "type": kinds.by_type,
    "note": wording.by_note,
    "detail": kinds.by_detail,
    "speaker": kinds.by_speaker,
    "dates": dating.by_dates,
    "recency": dating.by_recency,
    "periodic": dating.by_periodic,
    "repeats": kinds.by_repeats,
    "rerank": meaning.by_rerank,
    "entity": connections.by_entity,
    "graph": connections.by_graph,
    "causal": connections.by_causal,
    "literal": wording.by_literal,
}


class Searcher:
    """Keeps what is slow to load from one search to the next."""

    def __init__(self, layout: Layout, own: Mapping[str, profiles.Weights]) -> None:
        self._own = own
        self.semantic_models = SemanticModels(layout)
        self._corpus: Corpus | None = None
        self._items: ItemArrays | None = None
        self._masks: dict[str, Mask] = {}
        self._withdrawn: dict[str, Withdrawn] = {}
        self._told: set[str] = set()

    def corpus(self, graph: Graph) -> Corpus:
        tables.catch_up(graph)
        if not self._corpus or self._corpus.stamp != graph.index.get(tables.STAMP):
            self._corpus, self._masks, self._withdrawn = Corpus(graph), {}, {}
            self._items = None
        return self._corpus

    def search(
        self, graph: Graph, text: str, limit: int, filters: Filters, ranking: Ranking
    ) -> Hits:
        return self._search(self._question(graph, text, filters), limit, filters, ranking)[0]

    def answer(self, graph: Graph, text: str, limit: int, filters: Filters) -> Answer:
        """What a question asks, with the hits and the items for it."""
        item_tables.catch_up(graph)
        question = self._question(graph, text, filters)
        self._items = self._items or ItemArrays(graph, question.corpus)
        hits, lenses = self._search(question, limit, filters, Ranking(weights=_LEFT_TO_ITEMS))
        return ItemRanking(question, self._items).answer(limit, hits, lenses)

    def _question(self, graph: Graph, text: str, filters: Filters) -> Question:
        corpus = self.corpus(graph)
        mask = self._mask(graph, corpus, filters)
        return Question(text[:_MAX_QUERY], graph, corpus, mask, self.semantic_models)

    def _search(
        self, question: Question, limit: int, filters: Filters, ranking: Ranking
    ) -> tuple[Hits, dict[str, Scores]]:
        """With each lens's part of the scores."""
        graph, corpus, text = question.graph, question.corpus, question.text
        is_blank = not question.allowed.any() or not text
        profile = ranking.profile or profiles.by_intent(
            question.text, not is_blank and _has_unknown_words(question)
        )
        weights = profiles.weights_of(profile, self._own) | {**ranking.weights}
        if ranking.lens:
            self.semantic_models.require(ranking.lens)
            # One that builds on other hits is given those of the keyword lens.
            profile, weights = "", {"keyword": ranking.lens in FOLLOWING, ranking.lens: 1}
        if is_blank or limit < 1:
            return Hits([], profile, {}), {}
        parts, failures = self._fuse(question, weights, ranking.fusion)
        if ranking.lens:
            parts = {ranking.lens: parts.get(ranking.lens, corpus.zeros())}
            question.so_far = parts[ranking.lens]
        found, passed = _best_hits(
            question, limit, filters.day, self._withdrawn_on(graph, filters.day)
        )
        hits = Hits((_explained(hit, at, parts) for at, hit in found.items()), profile, failures)
        if hits:
            hits.is_doubtful = question.is_doubtful or _misses_the_point(question, hits[0])
            is_more = question.so_far >= RELEVANT * hits[0].score
            is_more[passed] = False
            hits.more_claims = int(is_more[corpus.passages :].sum())
        return hits, parts

    def _mask(self, graph: Graph, corpus: Corpus, filters: Filters) -> Mask:
        # A relative path depends on where the user stands.
        if filters.sources or len(self._masks) > 16:
            self._masks.clear()
        if (key := repr(filters)) not in self._masks:
            self._masks[key] = allowed(graph, corpus, filters)
        return self._masks[key]

    def _withdrawn_on(self, graph: Graph, day: str) -> Withdrawn:
        if day not in self._withdrawn:
            self._withdrawn = {day: Withdrawn(graph, day)}
        return self._withdrawn[day]

    def _fuse(
        self, question: Question, weights: profiles.Weights, fusion: str
    ) -> tuple[dict[str, Scores], dict[str, str]]:
        parts, failures = {}, {}
        for lens in (lens for lens in LENSES if weights.get(lens)):
            try:
                scores = LOOKS[lens](question)
            except sqlite3.DatabaseError:
                raise  # The store mends its index, and asks again.
            except Exception as error:
                failures[lens] = str(error) or type(error).__name__
                if lens not in self._told:
                    log.warning("Searching without the %s lens. %s", lens, failures[lens])
                self._told.add(lens)
                continue
            if scores is not None:
                scores = scores * question.allowed
                scores = _by_rank(scores) if fusion == profiles.RANK else scores
                parts[lens] = (weights[lens] * scores).astype(np.float32, copy=False)
                question.so_far = question.so_far + parts[lens]
        return parts, failures


def _by_rank(scores: Scores) -> Scores:
    """Reciprocal ranks, on a scale where the first is 1."""
    places, ranked = best(scores, _RANKED), np.zeros_like(scores)
    ahead = np.searchsorted(-scores[places], -scores[places])
    ranked[places] = (_RANK_OFFSET + 1) / (_RANK_OFFSET + 1 + ahead)
    return ranked


def _has_unknown_words(question: Question) -> bool:
    """Whether a third of them are nowhere in the memory."""
    unknown = [word for word in question.terms if not question.is_known(word)]
    return 3 * len([*filter(spellings.SPELT.fullmatch, unknown)]) >= max(1, len(question.terms))


def _misses_the_point(question: Question, best: Hit) -> bool:
    """Whether the words that say most are nowhere, and no lens has stood in for them."""
    # "Choose" asks for a decision, and not for that word.
    asked = (word for word in question.terms if word not in TYPE_WORDS)
    unknown = " ".join(word for word in asked if not question.is_known(word))
    return question.share(unknown) > 0.5 and best.lenses.keys().isdisjoint(FINDING[1:])


def _best_hits(
    question: Question, limit: int, day: str, withdrawn: Withdrawn
) -> tuple[dict[int, Hit], list[int]]:
    """By the place that scored, with every place that they stand for.

    A passage that says little more than a claim's quote gives way to that claim.
    """
    corpus, hit_at = question.corpus, cache(lambda place: _hit(question, place, day, withdrawn))
    places = question.best(2 * limit + 10)
    claims_in = defaultdict(list)
    for place in places:
        if (home := int(corpus.home[place])) != place and question.allowed[home]:
            claims_in[home].append(place)

    def shown_for(place: int) -> int:
        for claim in claims_in.get(place, ()):
            hit, text = hit_at(claim), question.text_of(place)
            is_most = hit.excerpt in text and len(words(hit.excerpt)) >= _MOSTLY * len(words(text))
            if is_most and hit.type in STATEMENT_TYPES:
                return claim
        return place

    found: dict[int, int] = {}
    passed = []
    for place in places:
        if (shown := shown_for(place)) in found or len(found) < limit:
            if hit_at(shown).status != FORGOTTEN and hit_at(shown).state != PRIVATE:
                found.setdefault(shown, place)
            passed += [place, shown]
    return {place: hit_at(shown) for shown, place in found.items()}, passed


def _explained(hit: Hit, place: int, parts: dict[str, Scores]) -> Hit:
    lenses = {lens: round(float(part[place]), 4) for lens, part in parts.items() if part[place]}
    return replace(hit, score=round(float(sum(p[place] for p in parts.values())), 4), lenses=lenses)


def _hit(question: Question, place: int, day: str, withdrawn: Withdrawn) -> Hit:
    corpus, traits = question.corpus, question.corpus.traits
    if place >= corpus.passages:
        return claim_hit(question.graph, question.claim_id(place), day, question.text)
    said = date.fromordinal(traits["day"][place]).isoformat() if traits["is_dated"][place] else ""
    source_id, start = corpus.note_ids[corpus.note[place]], int(traits["start"][place])
    hit = passage_hit(question.graph, source_id, corpus.row(place), start, said)
    return replace(hit, status=withdrawn.status_of(source_id, hit.text, hit.headings))


def allowed(graph: Graph, corpus: Corpus, filters: Filters) -> Mask:
    """Which passages and claims a search may return."""
    tags = [name_key(tag).removeprefix("#") for tag in filters.tags]
    sources = [source for name in filters.sources for source in known_sources(graph, name)]
    tagged = [source for tag in tags for source in tables.notes_named(graph, "tag", tag)]
    mask = np.zeros(corpus.size, np.bool_)
    if filters.kind != CLAIM and not (filters.types or filters.statuses):
        days = corpus.traits["day"]
        last = ordinal(min(filters.until or END_OF_TIME, filters.day))
        mask = (days >= ordinal(filters.since)) & (days <= last)
        for is_given, chosen in ((filters.sources, set(sources)), (tags, set(tagged))):
            if is_given:
                mask &= np.array([*(key in chosen for key in corpus.note_ids), False])[corpus.note]
        mask[corpus.passages :] = False
    if filters.kind != PASSAGE:
        wanted = listings.NodeFilter(
            day=filters.day,
            unreviewed=filters.unreviewed,
            statuses=filters.statuses,
            types=[resolve_type(graph, name) for name in filters.types],
            sources=sources,
            tags=tags,
            tagged_sources=tagged,
            since=filters.since,
            until=filters.until,
        )
        nodes = listings.matching(graph, wanted)
        query = f"SELECT group_concat(row) FROM ({nodes.sql}) JOIN search_nodes USING (id)"
        (rows,) = graph.db.execute(query, nodes.values).fetchone()
        places = corpus.of_claims(numbers_in(rows))
        mask[places[places >= 0]] = True
    return mask if filters.bare_names else mask & ~corpus.traits["is_bare"]
