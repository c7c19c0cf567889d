"""What a note's outline says about its blocks: their subject, and whether to read them at all."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import PurePath

from mygraph.core.source import Span
from mygraph.core.vocabulary import CHAT_KINDS
from mygraph.core.words import plain_spaces, words
from mygraph.extract.rules import labels, wording
from mygraph.extract.rules.lexicon import UNTITLED, bare_marker, leading_marker
from mygraph.sources.document import CODE, HEADING, ITEM, Block, Document
from mygraph.sources.reading import SOURCE_CODE

# A block is judged by this much of it, or a huge one would cost its length for each claim below it.
MAX_OPENING = 2400

_SPECIMEN = re.compile(r"(?:\w+ ){0,2}templates?|examples?|for example|e\.g\.", re.IGNORECASE)
_ROUTINE = re.compile(r"\b(?:agenda|checklist|triage)\b", re.IGNORECASE)
_STATUS = re.compile(r"status\W+(\w+)", re.IGNORECASE)
_TITLE_LIKE = re.compile(r"""[~*`]{0,4}(?:\[|["“]|#\d|\*\*)""")
_TICKET = re.compile(r"""[~*`]{0,5}(?:\[(?!\[)[^\n]{12,300}?\]\(http|["“][^\n]{12,300}["”] \[)""")
_NUMBERED = re.compile(r"#\d+ ?[—–:-]")
_MAX_TITLE = 600
_MAX_TITLE_WORDS = 8
_MAX_LINKED_TITLE_WORDS = 24


@dataclass(frozen=True)
class BlockSubject:
    """What a stretch of a note is about. It has no block if it is the file's name."""

    name: str
    block: Block | None
    is_title: bool = False


def opening_of(part: Block | Span) -> Span:
    """As much of a block as the rules look at."""
    return Span(part.start, min(part.end, part.start + MAX_OPENING))


class Outline:
    """A document's readable blocks, with their plain text, titles and subjects."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.blocks = [
            block
            for block in document.blocks
            if block.kind != CODE and not document.source.is_echo(block.start, block.end)
        ]
        self._readable = set(self.blocks)
        self._plain: dict[Block, str] = {}
        self._as_title = cache(self._title_in)

    def raw(self, block: Block) -> str:
        return plain_spaces(self.document.text_of(opening_of(block)))

    def plain(self, block: Block) -> str:
        if block not in self._plain:
            self._plain[block] = labels.plain(self.raw(block))
        return self._plain[block]

    @cached_property
    def is_template(self) -> bool:
        path = PurePath(self.document.path.lower())
        in_folder = path.parent.name.strip("_ 0123456789-") in ("template", "templates")
        return in_folder or (
            "template" in words(self.document.name)[-1:] and self.document.kind not in CHAT_KINDS
        )

    @cached_property
    def is_advice(self) -> bool:
        """Whether the note tells a reader what to do, rather than recording what happened."""
        if self.document.date or any(block.speaker for block in self.blocks):
            return False
        texts = [self.plain(block) for block in self.blocks if block.kind != HEADING]
        addressing = [bool(wording.addresses_reader(text)) for text in texts]
        telling = sum(
            you or wording.is_imperative(t) for you, t in zip(addressing, texts, strict=True)
        )
        # Imperatives alone are not enough: a list of one's own goals is made of them.
        return sum(addressing) >= 2 and telling >= 4 and telling * 5 >= len(texts)

    @cached_property
    def status(self) -> str:
        """A decision record's status, in lower case. Another note's is not about its decisions."""
        headings = {self.plain(b).lower().split(" ")[0] for b in self.blocks if b.kind == HEADING}
        if "decision" not in headings:
            return ""
        lines = [f"status: {value}" for value in self.document.values("status")]
        for block in self.blocks[:12]:
            if block.parent is None or block.parent is self.title_block:
                below = self.plain(block.children[0]) if block.children else ""
                lines.append(f"{self.plain(block)} {below}")
        return next((found[1].lower() for line in lines if (found := _STATUS.match(line))), "")

    @cached_property
    def title_block(self) -> Block | None:
        first = next((block for block in self.blocks[:3] if block.kind == HEADING), None)
        return first if first and first.level == 1 else None

    @cached_property
    def title(self) -> BlockSubject | None:
        # A chat's title is an assistant's guess, and a program's name is no subject.
        if self.document.kind in (*CHAT_KINDS, SOURCE_CODE):
            return None
        block = self.title_block
        options = [
            *((labels.plain(value), None) for value in self.document.values("title")[:1]),
            *([(self.plain(block), block)] if block else []),
            (labels.plain(self.document.name), None),
        ]
        for text, place in options:
            if len(text) > _MAX_TITLE or (place and opening_of(place).end < place.end):
                continue
            name = labels.title(text)
            if self.document.date and len(text.split()) < 10:
                name = labels.without_furniture(name)
            is_untitled = name.lower().rstrip("0123456789 -_") in UNTITLED or labels.is_placeholder(
                name
            )
            if (
                labels.substance(name)
                and not is_untitled
                and not leading_marker(text, is_item=False)
            ):
                return BlockSubject(name, place, is_title=True)
        return None

    def subject_of(self, block: Block) -> BlockSubject | None:
        """The outermost list item that is set off as a title, else the nearest heading, else
        the outermost item that is short enough to be one, else the note."""
        above = [p for p in block.ancestors() if p is not self.title_block and p in self._readable]
        items = [parent for parent in reversed(above) if parent.kind == ITEM]
        # A line straight after a task is in that item only by Markdown's rules.
        items = [item for item in items if not (item.checkbox and block.kind != ITEM)]
        titled = [item for item in items if self._is_set_off(item)]
        # People forget to indent: a bare ticket on the line before starts a new matter.
        for inner in (block, *above):
            before = self.preceding.get(inner)
            if inner.kind != ITEM or inner in titled or inner.checkbox:
                break
            if before and before.parent is inner.parent and _NUMBERED.match(self.plain(before)):
                titled.insert(0, before)
                break
        headings = [parent for parent in above if parent.kind == HEADING]
        for parent in (*titled, *headings, *items):
            if name := self._as_title(parent, is_set_off=parent in titled or parent in headings):
                return BlockSubject(name, parent)
        return self.title

    @cached_property
    def following(self) -> dict[Block, Block]:
        return dict(pairwise(self.document.blocks))

    @cached_property
    def preceding(self) -> dict[Block, Block]:
        return {after: before for before, after in self.following.items()}

    def is_ticket(self, block: Block) -> bool:
        """Whether a block is the title of something kept elsewhere: it opens with a link to it."""
        return bool(_TICKET.match(self.raw(block)))

    def is_specimen(self, block: Block) -> bool:
        """Whether the block is a template or an example, and so nobody's claim."""
        names = (self.plain(parent).strip(": ") for parent in block.ancestors())
        return any(_SPECIMEN.fullmatch(name) for name in names)

    def is_routine(self, block: Block) -> bool:
        """Whether a checkbox here ticks off an agenda or a checklist, rather than a task."""
        above = (parent for parent in block.ancestors() if parent is not self.title_block)
        return any(_ROUTINE.search(self.plain(parent)) for parent in above)

    def _is_set_off(self, item: Block) -> bool:
        raw, text = self.raw(item), self.plain(item)
        is_numbered = re.search(r"#\d+|/(?:issues|pull|browse)/\w", raw) and raw.endswith(")")
        return bool(is_numbered or (_TITLE_LIKE.match(raw) and not text[:1].islower()))

    def _title_in(self, block: Block, *, is_set_off: bool) -> str | None:
        text, raw = self.plain(block), self.raw(block)
        if opening_of(block).end < block.end:
            return None
        lead_in = re.match(r"\*\*[^*]+\*\*", raw) if block.kind == ITEM else None
        name = labels.title(labels.plain(lead_in[0]) if lead_in else text)
        # A bare link names nothing, and nor does whoever posted it.
        speaker, said = wording.split_speaker(name)
        is_empty = not labels.substance(said if speaker and labels.has_address(said) else name)
        if is_empty or labels.is_furniture(name) or labels.is_placeholder(name):
            return None
        if bare_marker(name) or leading_marker(raw, is_item=False) or wording.owners_of(name):
            return None
        if is_set_off:
            return name if len(name.split()) <= _MAX_LINKED_TITLE_WORDS else None
        is_stopped = text.endswith((".", "?", "!", ":")) and not raw.endswith("`")
        is_sentence = is_stopped or _is_remark(name)
        return name if len(name.split()) <= _MAX_TITLE_WORDS and not is_sentence else None


def _is_remark(text: str) -> bool:
    return labels.points_outside(text) or not {"we", "i", "you", "is", "are"}.isdisjoint(
        words(text)
    )
