"""Name a group of snippets by the phrases that tell it from the rest."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from mygraph.reports.analytics.phrases import Key, Nouns, phrases, stems, without_asides
from mygraph.reports.analytics.routine import Template
from mygraph.reports.analytics.snippets import Snippet
from mygraph.sources.items import is_generic_wording

_LONGEST_NAME = 45
_LONGEST_TITLE = 75
_KEYWORDS = 6
_WORDS_OF_AN_ECHO = 3
_AS_A_TITLE, _FULLER = 1.5, 1.01
_AS_A_NOUN = 0.3  # of its uses, from which a word is as good a name as any
# For each member. In real notes, clusters below this shared only a word such as "feel".
_LEAST_WORTH = 0.2


class PhraseUse(NamedTuple):
    weight: float
    form: str


class Vocabulary:
    """The terms and phrases of some snippets, which are known by their numbers."""

    def __init__(
        self, snippets: Sequence[Snippet], template: Template, people: Collection[str]
    ) -> None:
        """Neither the template's headings nor `people` are subjects."""
        frames = template.frames
        lines = [[line for line in s.text.split("\n") if line not in frames] for s in snippets]
        copies = Counter(line for own in lines for line in own)
        titled = Counter(title for snippet in snippets for title in snippet.titles)
        who = {stem for name in people for stem in stems(name)}
        self.terms = [
            [stem for stem in stems("\n".join((*own, *snippet.titles))) if stem not in who]
            for own, snippet in zip(lines, snippets, strict=True)
        ]
        self._nouns = Nouns([*copies, *titled])
        # A rare stem names nothing, and unspaced text has millions of phrases with one.
        spread = Counter(stem for terms in self.terms for stem in {*terms})
        known = {stem for stem, count in spread.items() if count > 1 + len(snippets) // 1000}
        # Nor may the text under it bring a template's heading back.
        headings = {tuple(stems(title)) for title in frames}
        pairs = {pair for title in template.sections for pair in pairwise(stems(title))}

        def is_own(key: Key, use: PhraseUse) -> bool:
            is_echo = len(key) <= _WORDS_OF_AN_ECHO and not pairs.isdisjoint(pairwise(key))
            return not (key in headings or is_echo or _is_generic(use.form))

        self._uses: list[dict[Key, PhraseUse]] = []
        for own, snippet in zip(lines, snippets, strict=True):
            titles = snippet.titles
            # A line that is carried from one note to the next was still written only once.
            weighted = sorted((copies[line] ** -0.5, line) for line in own)
            weighted += [(0.5 if _is_sentence(title) else 1, title) for title in titles]
            uses = {
                key: PhraseUse(w, form)
                for w, line in weighted
                for key, form in phrases(line, known)
            }
            # A title is the owner's own name for a subject, whatever words it has.
            for title in (without_asides(title) for title in titles if not _is_sentence(title)):
                if len(title) <= _LONGEST_TITLE and (key := tuple(stems(title))):
                    uses[key] = PhraseUse(_AS_A_TITLE, title)
            self._uses.append({k: u for k, u in uses.items() if is_own(k, u)})
        self._spread = Counter(key for uses in self._uses for key in uses)

    def subject(self, members: Sequence[int]) -> Key:
        """Empty if no phrase tells these from the rest."""
        key, worth = next(self._telling(members), ((), 0))
        return key if worth >= _LEAST_WORTH * len(members) else ()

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
        for key in worth:
            if max(weights[key]) < _AS_A_TITLE:
                share = self._nouns.share(self._form(key, members))
                worth[key] *= min(1, share / _AS_A_NOUN) ** (1 / len(key))
        # "Docker image" is a better name than "Docker", if that is how it is mostly said.
        for pair in [key for key in worth if len(key) == 2]:
            for word in (pair[:1], pair[1:]):
                if word in worth and 2 * len(weights[pair]) >= len(weights[word]):
                    worth[pair] = max(worth[pair], worth[word] * _FULLER)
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


def _is_generic(phrase: str) -> bool:
    return is_generic_wording(phrase.replace("'s ", " "))


def _is_akin(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and long.startswith(short))


def _is_sentence(title: str) -> bool:
    """What a text stands under may be a list item or a line that leads in."""
    return title.endswith((".", ":", ",", "?", "!", "。", "："))
