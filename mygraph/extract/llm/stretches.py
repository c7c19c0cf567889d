"""A note as a row of stretches, each named by its words, so that reading it can stop and go on."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from mygraph.core.ids import digest
from mygraph.core.source import Span
from mygraph.extract.llm.parts import Cutter, tokens
from mygraph.sources.document import CODE, Document
from mygraph.sources.outline import Line
from mygraph.sources.reading import MARK, SOURCE_CODE

# A quote is found with or without a link's address, which is most of some lines.
_LINK = re.compile(
    r"(?<![!`\]\w\[])\[((?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){1,1000})\]\((?:https?://|#)[^\s()]*\)"
)


@dataclass(frozen=True, eq=False)
class Stretch:
    """A line of a note's outline, a part of a very long one, or the front matter."""

    key: str  # It lasts until these words, the line above them or their date change.
    span: Span
    text: str  # as a model is shown it
    line: Line
    is_front_matter: bool = False


def stretches_of(document: Document, lines: list[Line], room: int | None) -> list[Stretch]:
    """Of at most `room` tokens each. Together they hold all of the note's words."""
    cutter, alike, found = Cutter(document), Counter[str](), []
    text = cutter.text
    starts = list(accumulate(map(partial(_start_of, text), [None, *lines], lines), max))
    spans = [Span(*ends) for ends in zip([0, *starts], [*starts, len(text)], strict=True)]
    for number, (line, whole) in enumerate(zip([*lines[:1], *lines], spans, strict=False)):
        is_long = room and tokens(text[whole.start : whole.end]) > room
        for span in cutter.spans(room, whole) if room and is_long else [whole]:
            if not (words := text[span.start : span.end]).strip():
                continue
            name = digest(words.strip(), line.parent.text if line.parent else "", line.day)
            alike[name] += 1
            is_code = line.kind == CODE or document.kind == SOURCE_CODE
            shown = words if is_code else _LINK.sub(r"\1", words)
            key = digest(name, str(alike[name]), length=12)
            found.append(Stretch(key, span, shown, line, is_front_matter=not number))
    return found


def _start_of(text: str, before: Line | None, line: Line) -> int:
    """The mark that opens a turn or a page goes with what follows it."""
    low = before.passage.end if before else 0
    mark = text.rfind(MARK, low, line.start)
    return max(low, mark if mark >= 0 else line.start)
