"""A note's sentences, each with its marker, its tokens, and who said it if the owner did not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mygraph.core.source import Span
from mygraph.core.words import plain_spaces
from mygraph.extract.rules import labels
from mygraph.extract.rules.draft import ProposalDraft
from mygraph.extract.rules.markers import Marker, leading_marker
from mygraph.extract.rules.outline import MAX_OPENING, Outline
from mygraph.extract.rules.tokens import Token, tokens_of
from mygraph.sources.document import HEADING, ITEM, PARAGRAPH, Block
from mygraph.sources.reading import TALK

UNKNOWN = "?"  # the speaker of a letter that nobody has signed
_TURN = re.compile(r"[*_]{0,2}(?:user|human|me|you|assistant)[*_]{0,2}:[*_]{0,2}\s+", re.I)
_NAME = r"(?P<name>[A-ZÀ-Þ][\w.'’-]*(?: [A-ZÀ-Þ][\w.'’-]*){0,3})"
_SENDER = re.compile(
    rf"(?:From: \"?|.{{0,60}}?\b(?i:mail|letter|message|note|reply) from ){_NAME}"
    rf"(?:\"? ?<\S+|.{{0,40}}:)?$"
)
_WROTE = re.compile(rf"{_NAME}(?: <\S+)? (?:wrote|writes|said|says|replied)(?: \w+){{0,2}}:$")
_GREETING = re.compile(r"(?:Dear|Hi|Hello|Hey|Good morning)\b[^,.!?\n]{0,40}[,!](?:\s|$)")
_SIGN_OFF = re.compile(
    r"(?:(?:Best|Kind|Warm|Many|Yours|With) \w+|Best|Regards|Cheers|Thanks|Sincerely|Yours|Love)"
    rf"[,.!]?(?: {_NAME})?$"
)
_LONGEST_LETTER = 60  # blocks


@dataclass(frozen=True, eq=False)
class Sentence:
    block: Block
    span: Span  # with the speaker's label and the marker
    start: int  # of its own words, after those
    tokens: list[Token]
    marker: Marker | None
    speaker: str

    @property
    def is_first(self) -> bool:
        return self.span.start == self.block.start


def read_sentences(draft: ProposalDraft) -> dict[Block, list[Sentence]]:
    """Of each heading, item and paragraph, in the order written."""
    outline, is_person = draft.outline, draft.people.person
    is_talk = draft.document.kind in TALK
    speakers = {} if is_talk else dict(_letters(outline))
    found: dict[Block, list[Sentence]] = {}
    for block in outline.blocks:
        if block.kind not in (HEADING, ITEM, PARAGRAPH):
            continue
        named = block.speaker if is_talk else speakers.get(block)
        speaker = speakers[block] = named or _speaker(draft, block, speakers)
        turn = _TURN.match(outline.raw(block)) if block.speaker else None
        said = block.start + turn.end() if turn else draft.people.said(block)
        found[block] = []
        if block.time and not block.speaker:
            continue  # A thread's subject repeats words that are somebody's.
        for span in draft.sentences(block):
            start = max(span.start, said)
            raw = plain_spaces(draft.document.text_of(Span(start, span.end)))
            if len(raw) <= MAX_OPENING and (tokens := tokens_of(raw, is_person)):
                marker = leading_marker(raw, is_item=block.kind == ITEM and start == block.start)
                start += marker.length if marker else 0
                found[block].append(Sentence(block, span, start, tokens, marker, speaker))
    return found


def _speaker(draft: ProposalDraft, block: Block, known: dict[Block, str]) -> str:
    """A turn goes on in the lines under it, and in the paragraphs after it."""
    if own := draft.people.speaker(block):
        return own
    if draft.people.has_label(block) and not leading_marker(
        draft.outline.raw(block), is_item=False
    ):
        return ""
    before = draft.outline.preceding.get(block)
    if before and before.kind == block.kind == PARAGRAPH and known.get(before):
        return known[before] if draft.people.speaker(before) else ""
    return known.get(block.parent, "") if block.parent and block.kind != HEADING else ""


def _letters(outline: Outline) -> Iterator[tuple[Block, str]]:
    """The blocks of each pasted letter, with its writer. It ends at a signature or a heading."""
    letter: list[Block] = []
    writer = ""
    for block in outline.blocks:
        text = outline.plain(block) if block.kind == PARAGRAPH else ""
        is_over = block.kind == HEADING or len(letter) >= _LONGEST_LETTER
        is_over = is_over or bool(letter and _leaves_quotation(letter[-1], block))
        if letter and (is_over or block.speaker != letter[0].speaker):
            # A greeting alone, as in a chat, does not make a letter.
            yield from ((each, writer) for each in letter if writer)
            letter, writer = [], ""
        if letter and (signed := _SIGN_OFF.match(text)):
            name = signed["name"] or _name_after(outline, block)
            # "From: Marc Dubois" says more than the "Marc" below.
            name = writer if name in writer.split() else name
            yield from ((each, name or writer or UNKNOWN) for each in letter)
            letter, writer = [], ""
        elif letter or _GREETING.match(text):
            letter.append(block)
            writer = writer or (UNKNOWN if text.startswith("Dear") else "")
        elif len(text) < 200 and (sender := _SENDER.match(text) or _WROTE.search(text)):
            letter, writer = [block], sender["name"]
    yield from ((each, writer) for each in letter if writer)


def _leaves_quotation(last: Block, block: Block) -> bool:
    return last.quoted and not block.quoted


def _name_after(outline: Outline, sign_off: Block) -> str:
    after = outline.following.get(sign_off)
    signed = re.fullmatch(_NAME, labels.plain(outline.raw(after))) if after else None
    return signed["name"] if signed else ""
