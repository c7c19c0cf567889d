"""What notes repeat from a template, or from each other, found by counting."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from mygraph.core.words import words
from mygraph.reports.analytics.phrases import stems, without_asides
from mygraph.reports.analytics.snippets import Snippet
from mygraph.sources.items import is_generic_wording

_FEWEST_ROUTINE, _LONGEST_HEADING = 8, 50  # notes, and characters
_FEWEST_SECTIONS = 3  # notes
_FEWEST_COPIES, _OPENING = 4, 8  # snippets, and words
_OF_A_LINE, _OF_A_TITLE = 1 / 4, 1 / 2  # of a folder's notes. A subject's title may recur often.
_FIGURES = re.compile(r"\d+")
# Mean cosine. In real minutes, the text under a subject's heading had 0.05 to 0.3.
_UNALIKE = 0.035
_WORDS_OF_A_HEADING, _ECHOED = 5, 0.1


@dataclass(frozen=True)
class Template:
    frames: set[str]  # the headings and labels that are no subjects
    sections: set[str]  # those of them that stand over other subjects, note after note


def without_routine(snippets: Sequence[Snippet]) -> tuple[list[Snippet], Template]:
    """What is left to cluster, and what was taken out."""
    kept, frames = _without_common(snippets)
    sections = _sections(snippets, _OF_A_LINE)
    frames |= _frames(kept) | sections

    def subjects(titles: Sequence[str]) -> Iterator[str]:
        for title in titles:
            label, _, rest = title.partition(": ")
            if title not in frames:
                yield rest if rest and label in frames else title

    left = [replace(s, titles=(*subjects(s.titles),)) for s in _without_copies(kept)]
    return left, Template(frames, sections)


def _folder(snippet: Snippet) -> str:
    return str(PurePath(snippet.path).parent)


def _wording(line: str) -> tuple[str, ...]:
    """Without its figures, which change from note to note as a date does."""
    return tuple(words(_FIGURES.sub("", line)))


def _without_common(snippets: Sequence[Snippet]) -> tuple[list[Snippet], set[str]]:
    """Less the lines, titles and labels ("Next release:") that many notes of a folder have.

    Also returns those titles and labels.
    """
    notes: dict[tuple[str, ...], set[tuple[str, str]]] = defaultdict(set)  # or entries
    for snippet in snippets:
        folder = _folder(snippet)
        for line in ("", *snippet.titles, *snippet.text.split("\n")):
            for part in {line, line.partition(":")[0]}:
                notes[folder, *_wording(part)].add((snippet.path, snippet.date))

    def is_common(text: str, folder: str, share: float) -> bool:
        most = max(_FEWEST_ROUTINE, share * len(notes[(folder,)]))
        return len(notes[folder, *_wording(text)]) >= most

    kept, frames = [], set()
    for snippet in snippets:
        folder, lines = _folder(snippet), []
        for line in snippet.text.split("\n"):
            label, colon, rest = line.partition(":")
            if colon and is_common(label, folder, _OF_A_LINE):
                frames.add(label)
                line = rest.strip()
            if not is_common(line, folder, _OF_A_LINE):
                lines.append(line)
        short = (title for title in snippet.titles if len(title) <= _LONGEST_HEADING)
        frames.update(title for title in short if is_common(title, folder, _OF_A_TITLE))
        if snippet.claim or lines:
            kept.append(snippet if snippet.claim else replace(snippet, text="\n".join(lines)))
    return kept, frames


def _without_copies(snippets: Sequence[Snippet]) -> list[Snippet]:
    """Less those that are mostly stock lines, as of a template that was used for a few weeks.

    Copies are so alike that even a few would make a cluster.
    """

    def openings(snippet: Snippet) -> dict[tuple[str, ...], int]:
        folder, lines = _folder(snippet), snippet.text.split("\n")
        return {(folder, *_wording(x)[:_OPENING]): len(x) for x in lines}

    each = [*map(openings, snippets)]
    copies = Counter(opening for lengths in each for opening in lengths)

    def is_stock(lengths: dict[tuple[str, ...], int]) -> bool:
        copied = sum(n for opening, n in lengths.items() if copies[opening] >= _FEWEST_COPIES)
        return 2 * copied > sum(lengths.values())

    return [
        s for s, lengths in zip(snippets, each, strict=True) if s.claim or not is_stock(lengths)
    ]


def _sections(snippets: Sequence[Snippet], share: float) -> set[str]:
    """Headings with subjects under them in a few notes, which this share of a folder's have.

    Only outer ones: a standing subject, with its own parts, comes under one of those.
    """

    def notes_with(titles: Iterable[tuple[str, Snippet]]) -> Counter[tuple[str, ...]]:
        uses = {((_folder(s), *_wording(title)), s.path, s.date) for title, s in titles}
        return Counter(key for key, *_ in uses)

    titles = [(title, snippet) for snippet in snippets for title in ("", *snippet.titles)]
    anywhere = notes_with(titles)
    above = notes_with((snippet.section, snippet) for snippet in snippets)
    common = {
        key[1:]
        for key, notes in above.items()
        if key[1:] and notes >= _FEWEST_SECTIONS
        if not share or anywhere[key] >= max(_FEWEST_ROUTINE, share * anywhere[key[:1]])
    }
    return {title for title in {title for title, _ in titles} if _wording(title) in common}


def _frames(snippets: Sequence[Snippet]) -> set[str]:
    """Headings such as "Agenda": several notes have them, over texts with little in common."""
    under: dict[str, list[int]] = defaultdict(list)
    for number, snippet in enumerate(snippets):
        for title in snippet.titles:
            under[title].append(number)
    sections = _sections(snippets, share=0)
    sizes = Counter(snippet.path for snippet in snippets)
    bodies = [stems(snippet.text) for snippet in snippets]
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
        named = {*stems(without_asides(title))}
        lines = (snippets[n].text.split("\n") for n in numbers)
        texts = ("\n".join(line.removeprefix(title) for line in own) for own in lines)
        echoes = sum(len(named.intersection(stems(text))) * 2 >= len(named) for text in texts)
        is_echoed = bool(named) and echoes >= _ECHOED * len(numbers)
        return is_echoed or len(named) > _WORDS_OF_A_HEADING

    def is_frame(title: str, numbers: list[int]) -> bool:
        members = [snippets[number] for number in numbers]
        if len({(each.path, each.source, each.date) for each in members}) >= _FEWEST_COPIES:
            return likeness(numbers) < _UNALIKE or not is_taken_up(title, numbers)
        if title in sections:
            return not is_taken_up(title, numbers)
        # A heading that is reworded from week to week stands over several subjects in one note.
        parts = {each.titles[each.titles.index(title) + 1 :][:1] for each in members}
        is_of_a_part = len(members) < sizes[members[0].path]
        return is_of_a_part and len(parts) >= _FEWEST_COPIES and not is_taken_up(title, numbers)

    return {
        title
        for title, numbers in under.items()
        if is_generic_wording(without_asides(title)) or is_frame(title, numbers)
    }
