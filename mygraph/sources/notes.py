"""A source's stored text as a Document. The text and its kind are all that it takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mygraph.core.ids import is_notion_page, title_of
from mygraph.core.printing import one_line
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.records import is_day
from mygraph.core.source import Passage, SourceText
from mygraph.core.vocabulary import CHAT_KINDS
from mygraph.core.words import plain_spaces
from mygraph.sources.bookkeeping import notion_properties, page_properties, without_page_marks
from mygraph.sources.chats import when
from mygraph.sources.dating import dated
from mygraph.sources.document import HEADING, Block, Document, Property
from mygraph.sources.reading import MAIL, MARK, MARKDOWN, ORG, PDF, SLACK, SOURCE_CODE, TALK
from mygraph.sources.talk import sections

_SECTION = re.compile(rf"^{MARK}(\S+) ?(\S*)\n", re.MULTILINE)


def parse_note(
    path: str, text: str, kind: str = MARKDOWN, part: str = "", date_order: str = ""
) -> Document:
    document = parse_undated(path, text, kind, part)
    if kind in (*CHAT_KINDS, MAIL, SLACK):
        days = (block.time[:10] for block in document.blocks)
        return replace(document, date=next(filter(is_day, days), ""))
    return document if kind == SOURCE_CODE else dated(document, part or path, date_order)


def parse_undated(path: str, text: str, kind: str, part: str = "") -> Document:
    """Enough to find a quote in."""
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
        page = page_properties(text, body_start)
        notion = dict(notion_properties(text)) if is_notion_page(part or path) else {}
        properties = notion | page | properties
        if kind in TALK:
            blocks = list(_in_turns(text, body_start))
        else:
            blocks = read_blocks(without_page_marks(text, page, is_org=kind == ORG), body_start)
            assign_speakers(blocks, text)
    source = SourceText(text, _passages(text, blocks))
    return Document(path, name, kind, source, tuple(blocks), properties, "")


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
