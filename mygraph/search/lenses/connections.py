"""Lenses that pass a score on to what is next to a hit, named by it or linked to it."""

import re
from urllib.parse import unquote

import numpy as np

from mygraph.core.printing import without_addresses
from mygraph.core.vocabulary import SOURCE
from mygraph.core.words import STOP_WORDS, content_words, is_unspaced, words
from mygraph.search.causes import CAUSE, asked_side, statements
from mygraph.search.corpus import Scores
from mygraph.search.periods import LAST_MEETING
from mygraph.search.postings import rarity
from mygraph.search.question import Question, runs
from mygraph.search.terms import MAX_TITLE_WORDS, indexable, title_words
from mygraph.store import links

# What a passage takes from the one that is so many places before it.
_TAKES = {1: 0.4, -1: 0.35, 2: 0.35, -2: 0.2}
_FROM_A_QUESTION = 0.75
_OF_THE_WHOLE = 0.25

_BEHIND_THE_BEST = 0.95
_BY_TITLE = 0.8

_SEEDS, _MOST_EDGES = 3, 30
_ALONG_AN_EDGE = 0.5

_READ, _CAUSAL_SEEDS, _MOST_CAUSES = 30, 3, 20
_A_STEP_FURTHER = 0.8

_MOST_ALIKE = 5  # a title that more notes share, such as README, names none of them
_FILE_LINK = re.compile(r"\]\(<?(?:[^()]{0,200}/)?([^()/]{1,200})\.md\b")


def by_sequence(question: Question) -> Scores:
    """A passage is read with its neighbours: a reply rarely repeats the words of the question.

    It gains most by the words that its neighbours have and it lacks.
    """
    corpus = question.corpus
    scores = corpus.zeros()
    for term in question.terms.values():
        own = corpus.zeros()
        own[term.prose.places] = term.prose.gains
        scores += np.maximum(_spilt(question, own)[corpus.home] - own, 0)
    scores = scores / question.unit + _OF_THE_WHOLE * _spilt(question, question.so_far)[corpus.home]
    # Only a reply can be an answer without matching anything itself.
    is_reply = (np.roll(corpus.traits["asks"], 1) | (corpus.traits["speaker"] > 0))[corpus.home]
    return np.where((is_reply & ~corpus.traits["is_bare"]) | (question.so_far > 0), scores, 0)


def _spilt(question: Question, own: Scores) -> Scores:
    corpus = question.corpus
    givers = np.flatnonzero(own[: corpus.passages])
    spilt = corpus.zeros()
    for distance, share in _TAKES.items():
        takers = np.clip(givers + distance, 0, corpus.passages - 1)
        is_near = (corpus.note[takers] == corpus.note[givers]) & (takers - givers == distance)
        asks = corpus.traits["asks"][givers] & (distance == 1)
        given = (own[givers] * np.where(asks, _FROM_A_QUESTION, share))[is_near]
        spilt[takers[is_near]] = np.maximum(spilt[takers[is_near]], given)
    return spilt


def by_entity(question: Question) -> Scores:
    """What the query names: a note by its title, or a person or thing by any of its names."""
    text, top = LAST_MEETING.sub("", question.text[:1000]), max(1, question.so_far.max())
    corpus = question.corpus
    notes = np.zeros(len(corpus.note_ids), np.float32)
    for named in titles_in(question, text).values():
        # A common word can be a rare title.
        worth = rarity(int(np.diff(corpus.firsts)[named].sum()), corpus.size) / question.unit
        notes[named] = np.maximum(notes[named], min(1, worth))
    scores = question.by_note(notes) * (question.so_far > 0) * top * _BY_TITLE
    for name, nodes in question.names.items():
        for node in (node for node in nodes if node.type != SOURCE):
            others = {*(" ".join(words(each)) for each in (node.label, *node.aliases))} - {name, ""}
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


def by_graph(question: Question) -> Scores:
    """One step on from the best hits: along a claim's edges, and to the notes that a text names."""
    corpus, scores = question.corpus, question.corpus.zeros()
    seeds = question.best(_SEEDS)
    for seed in seeds:
        top, own = question.so_far[seeds[0]], question.so_far[seed]
        if seed >= corpus.passages:
            related = links.related(question.graph, question.claim_id(seed), _MOST_EDGES)
            places = question.places_of(related)
            # A hub's neighbours have little to do with each other.
            own = own * _ALONG_AN_EDGE / max(1, len(places)) ** 0.5
        else:
            notes = notes_named(question, question.text_of(seed)) - {corpus.note[seed]}
            places = question.ways_in(notes)
        # What a hit leads to comes after that hit.
        lift = own * (own / top) ** 2 - question.so_far[places]
        scores[places] = np.maximum(scores[places], lift)
    return scores


def by_causal(question: Question) -> Scores | None:
    """Which way the query asks: for the causes of something, or for its effects."""
    if not (asked := asked_side(question.text)):
        return None
    side, subject = asked[0], content_words(asked[1])
    scores, found = question.corpus.zeros(), question.best(_READ)
    for place in found if subject else ():
        leanings = [
            # Asked for a cause, the subject must stand in the effect.
            (len(subject & content_words(effect)) - len(subject & content_words(cause)))
            * (1 if side == CAUSE else -1)
            for cause, effect in statements(question.text_of(place))
        ]
        leaning = max(leanings, key=lambda lean: (abs(lean), lean), default=0) / len(subject)
        scores[place] = question.so_far[place] * leaning
    # The best match is the subject itself. A weaker one may be on the wrong side of it.
    claims = [place for place in found if place >= question.corpus.passages][:_CAUSAL_SEEDS]
    for seed in claims:
        toward, away = reversed(links.DIRECTIONS) if side == CAUSE else links.DIRECTIONS
        answers, others = _linked(question, toward, [seed]), _linked(question, away, [seed])
        if answers or others:
            further = [*set(_linked(question, toward, answers)) - {seed, *answers}]
            scores[others] = -question.so_far[others] / 2
            scores[answers] += question.so_far[seed]
            scores[further] += question.so_far[seed] * _A_STEP_FURTHER
            break
    return scores


def _linked(question: Question, direction: links.Direction, places: list[int]) -> list[int]:
    ids = (
        end
        for place in places
        for end in links.ends(
            question.graph, question.claim_id(place), "CAUSES", direction, _MOST_CAUSES
        )
    )
    return [*map(int, question.places_of(ids))]


def titles_in(question: Question, text: str) -> dict[str, list[int]]:
    """The titles among its words, less those inside a longer one, each with its notes."""
    titles = question.corpus.titles(question.graph)
    found = dict.fromkeys(run for run in runs(title_words(text), MAX_TITLE_WORDS) if run in titles)
    return {
        title: titles[title]
        for title in found
        if len(titles[title]) <= _MOST_ALIKE
        and not set(title.split()) <= STOP_WORDS
        and not any(f" {title} " in f" {other} " for other in found if other != title)
    }


def notes_named(question: Question, text: str) -> set[int]:
    linked = " . ".join(map(unquote, _FILE_LINK.findall(text)))
    text = f"{without_addresses(text)} [[{linked}"[:3000]
    found = titles_in(question, text)
    return {note for title, notes in found.items() if _is_name(title, text) for note in notes}


def _is_name(title: str, text: str) -> bool:
    """A common word is no mention. It must be linked, or have a capital that a name would."""
    if is_unspaced(title[0]):
        return True
    written = r"s?(?:'s)?\W+".join(map(re.escape, title.split()))
    for found in re.finditer(rf"\b{written}s?\b", text.replace("’", "'"), re.IGNORECASE):
        before, after = text[: found.start()].rstrip(), text[found.end() :]
        if before.rfind("[[") > before.rfind("]]"):
            return True
        is_part = re.search(r"[A-Z]\w*$", before[-40:]) or re.match(r" [A-Z]", after)
        stands_out = " " in title or (before[-1:] not in ".!?" and not is_part)
        if found[0] != found[0].lower() and stands_out:
            return True
    return False
