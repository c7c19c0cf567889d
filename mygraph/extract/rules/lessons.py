"""What a how-to note teaches: the sentence that says it best, with the command after it."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from textwrap import dedent

from mygraph.core.source import Span
from mygraph.core.words import content_words
from mygraph.extract.rules.classifier import LESSON
from mygraph.extract.rules.draft import MAX_QUOTE
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.sentences import Sentence
from mygraph.extract.rules.statements import LIKELY, Statement, StatementFinder
from mygraph.sources.document import CODE, HEADING, Block

_FIRST_LESSON, _SECOND_LESSON = 0.005, 0.5  # the scores that they take
_FOR_A_COMMAND = 1.5
_LONGEST_COMMAND = 1500  # characters


def lessons_in(outline: Outline, finder: StatementFinder) -> Iterator[tuple[Statement, str]]:
    """One or two findings, each with its command if it has one."""
    commands = {sentence: _command_after(outline, sentence) for sentence in finder.scores}
    scores = {
        sentence: scores[LESSON]
        for sentence, scores in finder.scores.items()
        if sentence.block.kind != HEADING and sentence.span.end - sentence.span.start <= MAX_QUOTE
    }
    title, text = (
        content_words(outline.title.name if outline.title else ""),
        outline.document.source.text,
    )

    def worth(sentence: Sentence) -> float:
        """What a note teaches tends to come early, with a command, in the words of its title."""
        code = commands[sentence]
        said = content_words(text[sentence.span.start : code.end if code else sentence.span.end])
        fit = 1 + 2 * len(title & said) / max(len(title), 1)
        lateness = 1 + sentence.span.start / len(text)
        return sqrt(scores[sentence]) * fit * (_FOR_A_COMMAND if code else 1) / lateness

    for rank, sentence in enumerate(sorted(scores, key=worth, reverse=True)[:2]):
        if scores[sentence] < (_SECOND_LESSON if rank else _FIRST_LESSON):
            return
        found = finder.with_antecedent(finder.statement(sentence, "finding", LIKELY))
        if code := commands[sentence]:
            lines = outline.document.text_of(code).split("\n")
            kept = (line for line in lines if not line.lstrip().startswith(("```", "~~~", "#+")))
            command = dedent("\n".join(kept)).strip()
            yield replace(found, span=Span(found.span.start, code.end)), command
        else:
            yield found, ""


def _command_after(outline: Outline, sentence: Sentence) -> Block | None:
    code = outline.following.get(sentence.block)
    is_next = code and code.kind == CODE and sentence.span.end == sentence.block.end
    return code if code and is_next and code.end - code.start <= _LONGEST_COMMAND else None
