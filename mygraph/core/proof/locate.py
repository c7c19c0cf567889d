"""Find a quote in a source. There is no fuzzy match: a dropped "not" must never pass."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mygraph.core.candidates import Quote
from mygraph.core.patterns import regex
from mygraph.core.printing import one_line, without_addresses
from mygraph.core.proof.normalise import COMMENT, HIDDEN, Folded, fold, mask_markup, strip_markup
from mygraph.core.records import Proof
from mygraph.core.source import Passage, SourceText, Span
from mygraph.core.vocabulary import ASSISTANT, PASTED
from mygraph.core.words import content_words, is_unspaced, sentences, words

MIN_WORDS = 3
MIN_UNSPACED = 4
# Enough for any real sentence; it keeps one huge line from making the checks quadratic.
REACH = 1000
# Each hint compares every sentence. After this many comparisons, refusals go without.
_HINT_WORK = 2_000_000
_MOST_SUBJECTS = 5
_TURN = regex(r"\[(\w{2,24})\] |\**(\w{2,24})\**:")
# Places inside one word that are not between two letters: can|'t, 3|.5, C|++, non-|smoker, -|5.
_INSIDE_WORD = regex(
    r"(?<=\w)(?=['’](?!s\b)\w)|(?<=\w['’])(?=\w)|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)"
    r"|(?<=\w)(?=\+\+|#(?!\w))|(?<=\bnon-)(?=\w)|(?<= -)(?=\d)"
)


@dataclass(frozen=True)
class LocatedQuote:
    """A located quote. `excerpt` is the source's own slice, not the words proposed."""

    excerpt: str
    proof: Proof
    ambiguous: bool = False


class Locator:
    """Finds quotes in one source, and keeps what it has worked out about the text."""

    def __init__(self, source: SourceText) -> None:
        self.source = source
        self._split: dict[Passage, list[Span]] = {}
        self._compared = 0

    def find(self, quote: Quote) -> LocatedQuote | None:
        """The quote's place, whatever its form and markup; None if its words are not there."""
        source = self.source
        if quote.start is not None and self._stands_at(quote.text, quote.start):
            return self._found(Span(quote.start, quote.start + len(quote.text)))
        spans = self.places(quote.text)
        if not spans:
            return None
        at_line = [
            span
            for span in spans
            if source.line_at(span.start) <= (quote.line or 0) <= source.line_at(span.end)
        ]
        spans = at_line or spans
        return self._found(spans[0], ambiguous=len(spans) > 1)

    def nearest(self, text: str) -> str:
        """The sentence most like `text`, as a hint for repairing a refused quote."""
        if self._compared > _HINT_WORK:
            return ""
        self._compared += len(self._sentences)
        wanted = content_words(text)
        span, found = max(
            self._sentences,
            key=lambda entry: len(wanted & entry[1]) / (len(wanted | entry[1]) + 1),
            default=(Span(0, 0), set[str]()),
        )
        end = min(span.end, span.start + REACH)
        return one_line(self.source.text[span.start : end], 400) if found else ""

    def widened(self, found: LocatedQuote) -> str:
        """A quote that is too short, with its sentence and if need be the lines before it."""
        text, (start, end) = self.source.text, self.sentence_at(found.proof.start)
        low, end = found.proof.start - REACH, min(end, found.proof.end + REACH)
        start = max(start, low)
        for line in range(found.proof.line - 1, max(found.proof.line - 4, -1), -1):
            if not is_long_enough(text[start:end]):
                start = max(self.source.line_starts[line], low)
        return one_line(text[start:end].lstrip("#-*> \t"), 400)

    def sentence_at(self, offset: int) -> Span:
        passage = self.source.passage_at(offset)
        if passage not in self._split:
            self._split[passage] = list(sentences(self.source.text, passage.start, passage.end))
        spans = self._split[passage]
        index = bisect_right(spans, offset, key=lambda span: span.end)
        return spans[index] if index < len(spans) else Span(offset, offset + 1)

    @cached_property
    def vocabulary(self) -> set[str]:
        return content_words(self.source.text)

    @cached_property
    def subjects(self) -> dict[str, list[str]]:
        """By word, the headings and list items that have it. A word of many singles out none."""
        found = defaultdict(list)
        for heading in dict.fromkeys(h for p in self.source.passages for h in p.headings[-1:]):
            for word in content_words(without_addresses(heading)):
                found[word].append(heading)
        return {word: each for word, each in found.items() if len(each) <= _MOST_SUBJECTS}

    @cached_property
    def speakers(self) -> set[str]:
        """Names recur at the head of turns, as a list's labels do not."""
        text = self.source.text
        turns = Counter(speaker_of(text[p.start : p.end]) for p in self.source.passages)
        return {name for name, count in turns.items() if name and count > 1}

    @cached_property
    def casefolded(self) -> str:
        return self.source.text.casefold()

    def is_commented_out(self, offset: int) -> bool:
        before = bisect_left(self._comments, offset, key=lambda comment: comment.start)
        return before > 0 and offset < self._comments[before - 1].end

    @cached_property
    def _comments(self) -> list[Span]:
        return [Span(*comment.span()) for comment in COMMENT.finditer(self.source.text)]

    def _stands_at(self, text: str, start: int) -> bool:
        """Whether an extractor's own offset is right. It spares folding the whole note."""
        whole, end = self.source.text, start + len(text)
        return (
            bool(text)
            and whole.startswith(text, start)
            and _is_boundary(whole, start)
            and _is_boundary(whole, end)
        )

    def places(self, text: str) -> list[Span]:
        """Wherever these words stand, in the order written."""
        literal, bare = fold(text).text, fold(mask_markup(text)).text
        places = list(_matches(self._literal, literal))
        exact = places.copy()
        covered = {offset for span in places for offset in span}
        for needle in dict.fromkeys((literal, bare)):
            for span in _matches(self._bare, needle):
                whole = self._with_markup(span)
                before = bisect_right(exact, span.start, key=lambda place: place.start)
                is_inside = before and span.end <= exact[before - 1].end
                if not is_inside and covered.isdisjoint((*span, *whole)):
                    places.append(whole)
                    covered.update(span)
        return sorted(span for span in places if not self.source.is_echo(*span))

    def _with_markup(self, span: Span) -> Span:
        """Take in the markers at the ends of a span that cuts through markup."""
        masked, (start, end) = self._masked, span
        if HIDDEN in masked[start:end]:
            while masked[start - 1 : start] == HIDDEN and self.source.text[start - 1] not in "> \t":
                start -= 1
            while masked[end : end + 1] == HIDDEN:
                end += 1
        return Span(start, end)

    def _found(self, span: Span, ambiguous: bool = False) -> LocatedQuote:
        source = self.source
        # A quote that runs into an assistant's turn, or into a paste, is not the user's.
        first, *others = source.passages_in(span)
        speakers = {passage.speaker for passage in (first, *others)}
        speaker = next((each for each in (ASSISTANT, PASTED) if each in speakers), first.speaker)
        time = first.time or first.day
        proof = Proof(source.hash, *span, source.line_at(span.start), speaker, time, first.page)
        return LocatedQuote(source.text[span.start : span.end], proof, ambiguous)

    @cached_property
    def _masked(self) -> str:
        return mask_markup(self.source.text)

    @cached_property
    def _literal(self) -> Folded:
        return fold(self.source.text)

    @cached_property
    def _bare(self) -> Folded:
        return fold(self._masked)

    @cached_property
    def _sentences(self) -> list[tuple[Span, set[str]]]:
        text = self.source.text
        return [
            (span, content_words(text[span.start : span.end]))
            for passage in self.source.passages
            if not self.source.is_echo(passage.start, passage.end)
            for span in sentences(text, passage.start, passage.end)
        ]


def speaker_of(passage: str) -> str:
    """In lower case, the name in `Ana: yes` or `[Ana] yes`."""
    named = _TURN.match(passage)
    return (named[1] or named[2]).casefold() if named else ""


def is_long_enough(excerpt: str) -> bool:
    """Whether a quote has enough words to be evidence by itself."""
    found = words(strip_markup(excerpt))
    unspaced = sum(len(word) for word in found if is_unspaced(word[0]))
    return len(found) >= MIN_WORDS or unspaced >= MIN_UNSPACED


def names_any(text: str, names: Sequence[str]) -> bool:
    """Whether `text` holds one of `names`, as whole words."""
    forms = (fold(text), fold(mask_markup(text)))
    return any(any(_matches(form, fold(name).text)) for name in names for form in forms)


def _matches(haystack: Folded, needle: str) -> Iterator[Span]:
    for start in haystack.occurrences(needle):
        ends = (start, start + len(needle))
        if all(_is_boundary(haystack.text, i) and not haystack.splits_character(i) for i in ends):
            yield haystack.origin(*ends)


def _is_boundary(text: str, index: int) -> bool:
    if index in (0, len(text)):
        return True
    before, after = text[index - 1], text[index]
    if is_unspaced(before) or is_unspaced(after):
        return True
    joined = len(words(before + after)) == len(words(before)) == len(words(after)) == 1
    return not joined and not _INSIDE_WORD.match(text, index)
