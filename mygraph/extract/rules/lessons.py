"""What a how-to note teaches: the sentence that says it best, with the command after it."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import dedent

from mygraph.core.source import Span
from mygraph.extract.rules.classifier import LESSON
from mygraph.extract.rules.draft import MAX_QUOTE
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.statements import LIKELY, Statement, StatementFinder
from mygraph.sources.document import CODE, HEADING

_SECOND_LESSON = 0.5  # the score that it takes. The best sentence is taken whatever its own.
_LONGEST_COMMAND = 300


def lessons_in(outline: Outline, finder: StatementFinder) -> Iterator[tuple[Statement, str]]:
    """One or two findings, each with its command if it has one."""
    scores = {
        sentence: scores[LESSON]
        for sentence, scores in finder.scores.items()
        if sentence.block.kind != HEADING and sentence.span.end - sentence.span.start <= MAX_QUOTE
    }
    for rank, sentence in enumerate(sorted(scores, key=scores.__getitem__, reverse=True)[:2]):
        if rank and scores[sentence] < _SECOND_LESSON:
            return
        found = finder.statement(sentence, "finding", LIKELY)
        code = outline.following.get(sentence.block)
        if code and code.kind == CODE and sentence.span.end == sentence.block.end:
            lines = outline.document.text_of(code).split("\n")
            kept = (line for line in lines if not line.lstrip().startswith(("```", "~~~")))
            command = dedent("\n".join(kept)).strip()
            if len(command) <= _LONGEST_COMMAND:
                yield replace(found, span=Span(found.span.start, code.end)), command
                continue
        yield found, ""
