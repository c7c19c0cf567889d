"""A source's stored text as a Document. The text and its kind are all that it takes."""

import re
from collections.abc import Iterator, Sequence

from mygraph.core.ids import title_of
from mygraph.core.printing import one_line
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.source import Passage, SourceText
from mygraph.core.vocabulary import CHAT_KINDS
from mygraph.core.words import plain_spaces
from mygraph.sources.bookkeeping import page_properties
from mygraph.sources.chats import when
from mygraph.sources.dates import find_date
from mygraph.sources.document import HEADING, Block, Document, Property
from mygraph.sources.reading import MAIL, MARK, MARKDOWN, PDF, SLACK, SOURCE_CODE, TALK
from mygraph.sources.talk import sections

_DATE_LINE = re.compile(r"[^\n]{0,20}(?<![\w#])date\W{1,6}\w", re.IGNORECASE)
_SECTION = re.compile(rf"^{MARK}(\S+) ?(\S*)\n", re.MULTILINE)


def parse_note(path: str, text: str, kind: str = MARKDOWN, part: str = "") -> Document:
    # Imported here so that a run which skips every note never loads the parsers.
    from mygraph.sources.code import read_code
    from mygraph.sources.frontmatter import read_front_matter
    from mygraph.sources.markdown import assign_speakers, read_blocks

    name = title_of(part or path, kind)
    properties: dict[str, Property] = {}
    if kind == SOURCE_CODE:
        blocks, passages = read_code(part or path, text)
        return Document(path, name, kind, SourceText(text, tuple(passages)), tuple(blocks), {}, "")
    if kind in (PDF, *CHAT_KINDS):
        blocks = list(_in_sections(text, kind))
    else:
        properties, body_start = read_front_matter(plain_spaces(text))
        logseq, body_start = page_properties(text, body_start)
        properties = logseq | properties
        if kind in TALK:
            blocks = list(_in_turns(text, body_start))
        else:
            blocks = read_blocks(text, body_start)
            assign_speakers(blocks, text)
    opening = [(block.kind, text[block.start : block.end]) for block in blocks[:8]]
    dated = [
        *(v for key in ("date", "created") if key in properties for v in properties[key].values),
        name,
        *(line for kind, line in opening if _DATE_LINE.match(line)),
        *(line for kind, line in opening[:1] if kind == HEADING),
    ]
    is_timed = kind in (*CHAT_KINDS, MAIL, SLACK)
    day = _first_date([block.time for block in blocks] if is_timed else dated)
    source = SourceText(text, _passages(text, blocks))
    return Document(path, name, kind, source, tuple(blocks), properties, day)


def last_time(text: str) -> str:
    """Of a chat's messages, in UTC."""
    return max((when(section.time) for section in sections(text)), default="")


def _in_sections(text: str, kind: str) -> Iterator[Block]:
    """Each turn or page on its own, so that a code fence left open in one spoils no other."""
    from mygraph.sources.markdown import read_blocks

    marks = list(_SECTION.finditer(text))
    for mark, end in zip(marks, [*(m.start() for m in marks[1:]), len(text)], strict=False):
        for block in read_blocks(text[mark.end() : end], 0):
            block.start, block.end = block.start + mark.end(), block.end + mark.end()
            if kind == PDF:
                block.page = int(mark[2])
            else:
                block.speaker, block.time = mark[1], mark[2]
            yield block


def _in_turns(text: str, body_start: int) -> Iterator[Block]:
    """Each turn on its own too, and under the subject of its thread if it has one."""
    from mygraph.sources.markdown import read_blocks

    subject = None
    for section in sections(text):
        start, end = section.span
        if section.level:
            yield (subject := Block(HEADING, start, end, section.level, time=section.time))
            continue
        for block in read_blocks(text[start:end], 0 if start else body_start):
            block.start, block.end = block.start + start, block.end + start
            block.speaker, block.time = section.speaker, section.time
            if subject and not block.parent:
                block.parent = subject
                subject.children.append(block)
            yield block


def _passages(text: str, blocks: Sequence[Block]) -> tuple[Passage, ...]:
    titles = {
        block: one_line(strip_markup(text[block.start : min(block.end, block.start + 1000)]), 200)
        for block in blocks
        if block.children
    }

    def passage(block: Block) -> Passage:
        above = tuple(reversed([titles[parent] for parent in block.ancestors()]))
        return Passage(block.start, block.end, above, block.speaker, block.time, block.page)

    return tuple(map(passage, blocks))


def _first_date(texts: Sequence[str]) -> str:
    return next(filter(None, (find_date(text)[0] for text in texts)), "")
