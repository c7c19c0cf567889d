"""One version of a source, as it is stored and quoted."""

import hashlib
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from mygraph.core.patterns import regex
from mygraph.core.vocabulary import CONTEXT_TITLE, NO_ANSWER

NOTICE = "mykg-notice"  # the tag round what a hook tells an assistant that it did
_BREAK = r"\n(?:> ?)?"  # The whole may have been pasted as a quotation.
_OUR_CONTEXT = regex(
    rf"(?:# )?{re.escape(CONTEXT_TITLE)}(?:: {NO_ANSWER})?(?:{_BREAK})+\*?Generated: .*"
    rf"(?:(?:{_BREAK})+(?:Claims (?:and passages )?from my notes|My notes |Nothing in my).*)?"
    rf"(?:(?:{_BREAK})+## .*(?:{_BREAK})?(?:{_BREAK}(?:- | +> |  - ).*)+)*"
    rf"(?:(?:{_BREAK})+\*End of context\.\*)?"
    # As XML, whole or cut short; and as JSON.
    rf'|<mykg-context title="{re.escape(CONTEXT_TITLE)}".*'
    r"(?:(?s:(?!</?mykg-context).)*+</mykg-context>|(?:\n[ \t]*<.*)*)"
    rf'|"title": "{re.escape(CONTEXT_TITLE)}",(?:\n[ \t]*["{{}}\[\]].*)*'
    rf"|<{NOTICE}>(?s:(?!</?{NOTICE}>).)*+</{NOTICE}>"
)


def without_echoes(text: str) -> str:
    """The text without mykg's own context blocks and notices."""
    return _OUR_CONTEXT.sub("\n", text)


def with_echoes_hidden(text: str) -> str:
    """At the same length, with each of those as one line that says nothing."""
    return _OUR_CONTEXT.sub(lambda echo: "_" * len(echo[0]), text)


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    """A paragraph, list item or other block, with the headings and list items above it."""

    start: int
    end: int
    headings: tuple[str, ...] = ()
    speaker: str = ""
    time: str = ""
    page: int = 0
    day: str = ""  # of the entry that it is in, if its note is a log


@dataclass(frozen=True)
class SourceText:
    """The text of one version of a source, and its passages."""

    text: str
    passages: tuple[Passage, ...]

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def echoes(self) -> list[Span]:
        """Our own context, pasted into a chat or saved among the notes, is no new evidence."""
        if CONTEXT_TITLE not in self.text and NOTICE not in self.text:
            return []
        return [Span(*echo.span()) for echo in _OUR_CONTEXT.finditer(self.text)]

    def is_echo(self, start: int, end: int) -> bool:
        first = bisect_right(self.echoes, start, key=lambda echo: echo.end)
        return first < len(self.echoes) and self.echoes[first].start < end

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def passages_in(self, span: Span) -> list[Passage]:
        first, last = (bisect_right(self.passages, at - 1, key=lambda p: p.start) for at in span)
        return [self.passage_at(span.start), *self.passages[first:last]]

    def passage_at(self, offset: int) -> Passage:
        """The passage that holds `offset`; between passages, the line that holds it."""
        index = bisect_right(self.passages, offset, key=lambda passage: passage.start) - 1
        if index >= 0 and offset < self.passages[index].end:
            return self.passages[index]
        line = self.line_at(offset)
        near = self.passages[index + 1] if index + 1 < len(self.passages) else Passage(0, 0)
        end = self.line_starts[line] - 1
        return near if offset <= near.start <= end else Passage(self.line_starts[line - 1], end)
