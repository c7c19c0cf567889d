"""Name a group of snippets by the phrases that tell it from the rest."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mygraph.core.words import MARKS, STOP_WORDS, UNSPACED, content_words, is_unspaced, wordlist
from mygraph.reports.analytics.snippets import Snippet
from mygraph.sources.items import is_generic_wording

# Words that any subject uses. Search keeps them, since a query may turn on one.
_VAGUE = STOP_WORDS | wordlist(
    """able above across actually against ago almost along already although always among another
    anyone anything around aren't away back bad basically become becomes below best better between
    big bit can't cannot come comes couldn't currently day days didn't different doesn't don't done
    down during each easier easy eg either else enough especially etc even ever every everyone
    everything example far few find first get gets getting give given gives go goes going good got
    great haven't he's help helps hey hi however ie important instead interesting isn't keep kind
    know last least less let like likely little long look looks lot lots made make makes making
    many may maybe mean means might misc much must need needed needs never new next nothing now
    often oh ok okay one ones others per perhaps possible pretty probably put quite rather really
    resources right said say says see seem seems several she's shouldn't since someone something
    sometimes sort start still sure take takes tell thank thanks that's there's they're thing
    things think though three through today try trying two under until upon use used useful uses
    using usually via vs want wanted wants wasn't way ways well what's whether within without won't
    wouldn't wow yeah yes yet you'd you'll you're you've yourself"""
)
# Japanese grammar is written in hiragana, and these characters are much of Chinese grammar.
_PARTICLES = "\u3040-\u309f的了是在和与及或也都就很把被这那我你他她们吗呢做"
_SPACED = rf"(?:(?![{UNSPACED}])[\w{MARKS}])+"
_TOKEN = re.compile(rf"(?:(?![{_PARTICLES}\u30fb])[{UNSPACED}])+|{_SPACED}(?:['’]{_SPACED})*")
_MOST_PAIRS = 7
_MOST_WORDS = 3

Key = tuple[str, ...]

_LONGEST_NAME = 45
_LONGEST_TITLE = 75
_KEYWORDS = 6
_ASIDE = re.compile(r" \(.*?\)| #\d+| [—–] .*")
# Mean cosine. In real minutes, the text under a subject's heading had 0.05 to 0.3.
_UNALIKE = 0.035
_WORDS_OF_A_HEADING, _ECHOED = 5, 0.1


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """Empty for a word that says nothing about a subject."""
    word = word.casefold().replace("’", "'")
    if (
        {word, word.partition("'")[0]} & _VAGUE
        or len(word) < 2
        or not word.strip("_")[:1].isalpha()
    ):
        return ""
    return word if "_" in word else min(content_words(word), default="")


def stems(text: str) -> list[str]:
    """In an unspaced script, each pair of characters is one."""
    found: list[str] = []
    for word in _TOKEN.findall(text):
        found += _pairs(word) if is_unspaced(word[0]) else filter(None, [_stem(word)])
    return found


def phrases(text: str, known: Container[str]) -> Iterator[tuple[Key, str]]:
    """Each short run of `known` stems, and how it is written."""
    run: list[tuple[str, int]] = []  # stems, and where they start
    last = 0
    for token in _TOKEN.finditer(text):
        word, at = token[0], token.start()
        if is_unspaced(word[0]):
            parts = [(pair, at + n, at + n + 2) for n, pair in enumerate(_pairs(word))]
            most, is_joined = _MOST_PAIRS, False
        else:
            parts = [(_stem(word), at, token.end())]
            most, is_joined = _MOST_WORDS, text[last:at] in (" ", "-")
        run, last = run if is_joined else [], token.end()
        for stem, start, end in parts:
            run = [*run[1 - most :], (stem, start)] if stem in known else []
            for first, (_, opening) in enumerate(run):
                yield tuple(s for s, _ in run[first:]), text[opening:end]
        if most == _MOST_PAIRS:
            run = []


def _pairs(word: str) -> list[str]:
    return [word[n : n + 2] for n in range(len(word) - 1)]


class PhraseUse(NamedTuple):
    weight: float
    form: str


class Vocabulary:
    """The terms and phrases of some snippets, which are known by their numbers."""

    def __init__(self, snippets: Sequence[Snippet]) -> None:
        template = _template(snippets, [stems(snippet.text) for snippet in snippets])
        lines = [[line for line in s.text.split("\n") if line not in template] for s in snippets]
        copies = Counter(line for own in lines for line in own)
        bodies = [stems("\n".join(own)) for own in lines]
        kept = [[title for title in s.titles if title not in template] for s in snippets]
        self.terms = [
            body + stems("\n".join(titles)) for body, titles in zip(bodies, kept, strict=True)
        ]
        # A rare stem names nothing, and unspaced text has millions of phrases with one.
        spread = Counter(stem for terms in self.terms for stem in {*terms})
        known = {stem for stem, count in spread.items() if count > 1 + len(snippets) // 1000}
        # Nor may the text under it bring a template's heading back.
        headings = {tuple(stems(title)) for title in template}
        self._uses: list[dict[Key, PhraseUse]] = []
        for own, titles in zip(lines, kept, strict=True):
            # A line that is carried from one note to the next was still written only once.
            weighted = sorted((copies[line] ** -0.5, line) for line in own)
            weighted += [(0.5 if _is_sentence(title) else 1, title) for title in titles]
            uses = {
                key: PhraseUse(w, form)
                for w, line in weighted
                for key, form in phrases(line, known)
            }
            # A title is the owner's own name for a subject, whatever words it has.
            for title in (
                _ASIDE.sub("", title).rstrip(".") for title in titles if not _is_sentence(title)
            ):
                if len(title) <= _LONGEST_TITLE and (key := tuple(stems(title))):
                    uses[key] = PhraseUse(1.5, title)
            self._uses.append(
                {k: u for k, u in uses.items() if not (k in headings or is_generic_wording(u.form))}
            )
        self._spread = Counter(key for uses in self._uses for key in uses)

    def subject(self, members: Sequence[int]) -> Key:
        return next(self._telling(members), ((), 0))[0]

    def describe(self, members: Sequence[int]) -> tuple[str, list[str]]:
        """A name, of the best phrase and any that are nearly as good; and keywords."""
        best = [*islice(self._telling(members), _KEYWORDS)]
        keywords = [self._form(key, members) for key, _ in best]
        name = keywords[0]
        for keyword, (_, worth) in zip(keywords[1:3], best[1:], strict=False):
            if worth >= best[0][1] / 2 and len(name + keyword) < _LONGEST_NAME:
                name += f", {keyword}"
        return name, keywords

    def _telling(self, members: Sequence[int]) -> Iterator[tuple[Key, float]]:
        """Phrases that many members have and few others do, no two of which share a word."""
        weights: dict[Key, list[float]] = defaultdict(list)
        for number in members:
            for key, use in self._uses[number].items():
                weights[key].append(use.weight)
        # A phrase says more than one of its words does.
        worth = {
            key: sum(found) * math.sqrt(len(found) / self._spread[key]) * len(key) ** 0.3
            for key, found in weights.items()
            if len(found) > 1
        }
        used: list[str] = []
        for key in sorted(worth, key=lambda key: (-worth[key], key)):
            if not any(_is_akin(stem, other) for stem in key for other in used):
                used += key
                yield key, worth[key]

    def _form(self, key: Key, members: Sequence[int]) -> str:
        forms: dict[str, float] = defaultdict(float)
        for use in filter(None, (self._uses[number].get(key) for number in members)):
            forms[use.form] += use.weight
        return max(forms, key=forms.__getitem__)


def _is_akin(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and long.startswith(short))


def _is_sentence(title: str) -> bool:
    """What a text stands under may be a list item or a line that leads in."""
    return title.endswith((".", ":", ",", "。", "："))


def _template(snippets: Sequence[Snippet], bodies: Sequence[list[str]]) -> set[str]:
    """Headings such as "Agenda": many notes have them, over texts with little in common."""
    under: dict[str, list[int]] = defaultdict(list)
    for number, snippet in enumerate(snippets):
        for title in snippet.titles:
            under[title].append(number)
    spread = Counter(stem for body in bodies for stem in {*body})

    def likeness(numbers: list[int]) -> float:
        """The mean cosine of all pairs, from the length of their sum."""
        total: dict[str, float] = defaultdict(float)
        for number in numbers:
            rarity = {stem: 1 + math.log(len(bodies) / spread[stem]) for stem in bodies[number]}
            length = math.hypot(*rarity.values())
            for stem, weight in rarity.items():
                total[stem] += weight / length
        return (math.hypot(*total.values()) ** 2 - len(numbers)) / len(numbers) / (len(numbers) - 1)

    def is_taken_up(title: str, numbers: list[int]) -> bool:
        """The text under a subject uses its words. A long title is a subject in any case."""
        named = {*stems(_ASIDE.sub("", title))}
        texts = (snippets[n].text.replace(title, "") for n in numbers)
        echoes = sum(len(named.intersection(stems(text))) * 2 >= len(named) for text in texts)
        is_echoed = bool(named) and echoes >= _ECHOED * len(numbers)
        return is_echoed or len(named) > _WORDS_OF_A_HEADING

    return {
        title
        for title, numbers in under.items()
        if len({(snippets[n].path, snippets[n].source, snippets[n].date) for n in numbers}) > 3
        and (likeness(numbers) < _UNALIKE or not is_taken_up(title, numbers))
    } | {title for title in under if is_generic_wording(title)}
