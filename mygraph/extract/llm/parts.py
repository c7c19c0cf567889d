"""Share out a model's window, and cut a note to fit: at headings, then blocks, then sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from mygraph.core.ids import digest
from mygraph.core.printing import called, one_line
from mygraph.core.source import Span
from mygraph.core.vocabulary import PASTED
from mygraph.core.words import sentences
from mygraph.sources.document import HEADING, Document
from mygraph.sources.reading import SOURCE_CODE

_INSTRUCTIONS = 1250

_SPACE = re.compile(r"\s+")


def tokens(text: str) -> int:
    """More than most tokenizers count: English runs to four bytes a token, Chinese to three."""
    return len(text.encode()) // 3 + 1


@dataclass(frozen=True)
class TokenBudget:
    """How many tokens of a model's window each use may take."""

    reply: int
    note: int
    lists: int  # known claims, refusals or a draft, together

    @classmethod
    def within(cls, window: int) -> Self:
        # A reply repeats the note's words as JSON, and a hosted model thinks first. Past 3,000
        # tokens of note, models pass over more of what it says.
        reply = min(16_000, window // 2)
        note = min(3000, reply // 4)
        return cls(reply, note, min(6000, window - reply - note - _INSTRUCTIONS))


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines, as many as there is room for."""
    kept = []
    for line in lines:
        if (room := room - tokens(line)) < 0:
            break
        kept.append(line)
    return kept


def tagged(text: str) -> str:
    """A note's words between tags that they cannot close."""
    tag = "note" if "</note" not in text.lower() else f"note-{digest(text, length=8)}"
    return f"<{tag}>\n{text}\n</{tag}>"


@dataclass(frozen=True)
class NotePart:
    """A stretch of a note, without any context of ours that was pasted into it."""

    name: str
    span: Span
    text: str
    # The note's date, and the headings and speaker in force where the part begins.
    setting: str


def parts_of(document: Document, room: int) -> list[NotePart]:
    """Parts of at most `room` tokens, which together hold all of the note's words."""
    cutter = Cutter(document)
    spans = cutter.spans(room, Span(0, len(cutter.text)))
    name = one_line(document.name)
    found = (NotePart(name, s, cutter.text[s.start : s.end], _setting(document, s)) for s in spans)
    return [part for part in found if part.text.strip()]


def _setting(document: Document, span: Span) -> str:
    facts = [f"It is dated {document.date}."] if document.date else []
    if span.start:
        source = document.source
        first = next((p for p in source.passages_in(span) if p.headings or p.speaker), None)
        facts.append("This is a later part of it.")
        if first and first.headings:
            facts.append(f"It continues under: {one_line(' > '.join(first.headings), 300)}.")
        if first and first.speaker == PASTED:
            facts.append("It continues a text that the user pasted.")
        elif first and first.speaker:
            facts.append(f"The speaker is {called(first.speaker)}.")
    return " ".join(facts)


class Cutter:
    """Cuts a note's text, in which any pasted context of ours is blank."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.text = document.source.text
        for start, end in document.source.echoes:
            blank = re.sub(r"[^\n]", " ", self.text[start:end])
            self.text = self.text[:start] + blank + self.text[end:]

    def spans(self, room: int, within: Span) -> Iterator[Span]:
        start = within.start
        while start < within.end:
            end = min(self._furthest(start, room), within.end)
            if end < within.end:
                end = self._best_cut(start, end)
            yield Span(start, end)
            start = end

    def _furthest(self, start: int, room: int) -> int:
        ends = range(start + 1, min(len(self.text), start + 3 * room) + 1)
        return start + bisect_right(ends, room, key=lambda end: tokens(self.text[start:end]))

    def _best_cut(self, start: int, end: int) -> int:
        """The last of the strongest breaks. None in the first third, or parts would be tiny."""
        low, (places, ranks) = start + (end - start) // 3 + 1, self._breaks
        if within := range(bisect_left(places, low), bisect_right(places, end)):
            return places[min(reversed(within), key=ranks.__getitem__)]
        starts = [sentence.start for sentence in sentences(self.text, low, end)][1:]
        line = self.text.rfind("\n", low, end) + 1
        spaces = [space.end() for space in _SPACE.finditer(self.text, low, end)]
        return starts[-1] if starts else line or (spaces[-1] if spaces else end)

    @cached_property
    def _breaks(self) -> tuple[list[int], list[int]]:
        """Where each block's line starts, and how weak a break that is."""
        source, places, ranks = self._document.source, [], []
        if self._document.kind == SOURCE_CODE:
            starts = [source.line_starts[source.line_at(p.start) - 1] for p in source.passages]
            return starts, [len(passage.headings) for passage in source.passages]
        follows_heading = False
        for block in self._document.blocks:
            depth = sum(parent.kind != HEADING for parent in block.ancestors())
            if not follows_heading:
                places.append(source.line_starts[source.line_at(block.start) - 1])
                ranks.append(block.level if block.kind == HEADING else 10 + depth)
            follows_heading = block.kind == HEADING
        return places, ranks
