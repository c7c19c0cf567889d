"""Name a group of snippets by the phrases that tell it from the rest."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from mygraph.reports.analytics.phrases import Key, phrases, stems
from mygraph.reports.analytics.snippets import Snippet

_LONGEST_NAME = 45
_LONGEST_TITLE = 75
_KEYWORDS = 6
_ASIDE = re.compile(r" \(.*?\)| #\d+| [—–] .*")
# Mean cosine. In real minutes, the text under a subject's heading had 0.05 to 0.3.
_UNALIKE = 0.035


class PhraseUse(NamedTuple):
    weight: float
    form: str


class Vocabulary:
    """The terms and phrases of some snippets, which are known by their numbers."""

    def __init__(self, snippets: Sequence[Snippet]) -> None:
        lines = [snippet.text.split("\n") for snippet in snippets]
        copies = Counter(line for own in lines for line in own)
        bodies = [stems(snippet.text) for snippet in snippets]
        template = _template(snippets, bodies)
        kept = [[title for title in s.titles if title not in template] for s in snippets]
        self.terms = [
            body + stems("\n".join(titles)) for body, titles in zip(bodies, kept, strict=True)
        ]
        # A rare stem names nothing, and unspaced text has millions of phrases with one.
        spread = Counter(stem for terms in self.terms for stem in {*terms})
        known = {stem for stem, count in spread.items() if count > 1 + len(snippets) // 1000}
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
            self._uses.append(uses)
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

    return {
        title
        for title, numbers in under.items()
        if len({(snippets[n].path, snippets[n].source) for n in numbers}) > 3
        and likeness(numbers) < _UNALIKE
    }
