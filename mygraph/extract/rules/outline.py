"""What a note's outline says about its blocks: their subject, and whether to read them at all."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

from mygraph.core.source import Span
from mygraph.core.vocabulary import CHAT_KINDS, PASTED, TASK
from mygraph.core.words import plain_spaces, sentences, words
from mygraph.extract.rules import labels
from mygraph.extract.rules.lexicon import UNTITLED
from mygraph.extract.rules.markers import CANCELLED, bare_marker, leading_marker
from mygraph.extract.rules.word_classes import is_imperative
from mygraph.sources.dates import find_date
from mygraph.sources.document import CODE, HEADING, ITEM, PARAGRAPH, Block, Document
from mygraph.sources.items import ATTENDANCE, Item, is_generic, is_ticket, key_in, split_into_items
from mygraph.sources.outline import Line, outline, speaker_in
from mygraph.sources.reading import ORG, SOURCE_CODE, TALK

CHAT, RECORD, HOW_TO, DATED, ADVICE, PAGE = "chat", "record", "how-to", "dated", "advice", "page"

# A block is judged by this much of it, or a huge one would cost its length for each claim below it.
MAX_OPENING = 2400

_SPECIMEN = re.compile(r"(?:\w+ ){0,2}templates?|examples?|for example|e\.g\.", re.IGNORECASE)
_SET_ASIDE_IN_ORG = re.compile(rf"{CANCELLED.pattern}|(?:KILL|COMMENT) ")
_ROUTINE = re.compile(r"\b(?:agenda|checklist|triage)\b", re.IGNORECASE)
_YOU = re.compile(r"\byou(?:r|rs|rself)?\b", re.IGNORECASE)
_WE = re.compile(r"\b(?:we|our)\b", re.IGNORECASE)
_I = re.compile(r"\b(?:I|[Mm]y)\b")
_HOW_TO = re.compile(r"(?i)how(?:-| )(?:to|i|do)\b|til\b|today i learn")
_TEACHES = re.compile(rf"{_HOW_TO.pattern}|\w{{2,}}ing \S+ \S")
_HOW_TO_FOLDERS = {"til", "tils", "howto", "how-to", "today-i-learned"}
_SHORTEST_TIP, _LONGEST_TIP = 100, 3000  # characters
_PARTS_OF_A_RECORD = {"status", "context", "consequences"}
_TITLE_LIKE = re.compile(r"""[~*`]{0,4}(?:\[|["“]|#\d|\*\*)""")
_TICKET = re.compile(r"""[~*`]{0,5}(?:\[(?!\[)[^\n]{12,300}?\]\(http|["“][^\n]{12,300}["”] \[)""")
_LEADS_IN = re.compile(r"(?i)\b(?:to|that|should|will|following|agreed|decided):?$")
_BROUGHT_BY = re.compile(r"^\[[A-Z][^\W\d]+(?:[/, ]+[A-Z][^\W\d]+)*\]:?(?: |$)")
_NUMBERED = re.compile(r"#\d+ ?[—–:-]")
_MAX_TITLE = 600
_MAX_TITLE_WORDS = 8
_MAX_LINKED_TITLE_WORDS = 24
_FEWEST_REPEATS = 3


@dataclass(frozen=True)
class Subject:
    """What a stretch of a note is about. It has no block if it is the file's name."""

    name: str
    block: Block | None
    is_title: bool = False
    key: str = ""  # its ticket
    is_name: bool = True  # or else a sentence, which makes no topic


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
            if block.kind != CODE and block.speaker != PASTED
            if not document.source.is_echo(block.start, block.end)
        ]
        self._readable = set(self.blocks)
        self._plain: dict[Block, str] = {}
        self._subjects: dict[Block, Subject | None] = {}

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
    def genre(self) -> str:
        """The same words mean different things in minutes, in a guide and in a chat."""
        if self.document.kind in TALK:
            return DATED
        if any(block.speaker for block in self.blocks):
            return CHAT
        headings = {
            word
            for block in self.blocks
            if block.kind == HEADING
            for word in words(self.plain(block))[:1]
        }
        parts = headings | self.document.properties.keys()
        is_meeting = not parts.isdisjoint(ATTENDANCE)
        if "decision" in headings and parts & _PARTS_OF_A_RECORD and not is_meeting:
            return RECORD
        if not is_meeting and self._is_how_to():
            return HOW_TO
        if any(line.day for line in self._lines.values()):
            return DATED
        return ADVICE if self._is_advice() else PAGE

    def day_of(self, block: Block) -> str:
        """That of its message or dated entry, or else of its note."""
        return self._lines[block.start].day if block.start in self._lines else ""

    def item_of(self, block: Block) -> Item | None:
        return self._items.get(block.start)

    @cached_property
    def title_block(self) -> Block | None:
        first = next((block for block in self.blocks[:3] if block.kind == HEADING), None)
        return first if first and first.level == 1 else None

    @cached_property
    def title(self) -> Subject | None:
        # A chat's title is an assistant's guess, and a program's name is no subject.
        if self.document.kind in (*CHAT_KINDS, SOURCE_CODE):
            return None
        block = self.title_block
        options = [
            *((labels.plain(value), None) for value in self.document.values("title")[:1]),
            *([(self.plain(block), block)] if block else []),
            # A transcript's file is named by a program, and a mail's by its subject if at all.
            *([] if self.document.kind in TALK else [(labels.plain(self.document.name), None)]),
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
                return Subject(name, place, is_title=True)
        return None

    def subject_of(self, block: Block) -> Subject | None:
        """The nearest ticket above it; else a heading or list entry of its item; else the note."""
        if self.genre == RECORD and self.title:
            return self.title
        above = [p for p in block.ancestors() if p is not self.title_block and p in self._readable]
        # A line straight after a task is in that entry only by Markdown's rules.
        above = [p for p in above if not (p.checkbox and block.kind != ITEM)]
        # People forget to indent: a bare ticket on the line before starts a new matter.
        before = self.preceding.get(block)
        is_beside = before and before.parent is block.parent and block.kind == ITEM
        if before and is_beside and not block.checkbox and _NUMBERED.match(self.plain(before)):
            above.insert(0, before)
        tickets = [p for p in above if is_ticket(key_in(self.raw(p))) and self._is_set_off(p)]
        head = item.head.passage.start if (item := self.item_of(block)) and item.head else 0
        entries = [p for p in reversed(above) if p.kind != HEADING]
        headings = [p for p in above if p.kind == HEADING]
        inside = (p for p in (*headings, *entries) if p.start >= head)
        options = (self._as_subject(p) for p in (*tickets, *inside, *entries, *headings))
        return next(filter(None, options), self.title)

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
        if self.document.kind == ORG and self.raw(block).startswith(": "):
            return True  # a program's output
        names = (self.plain(parent).strip(": ") for parent in block.ancestors())
        return any(_SPECIMEN.fullmatch(name) for name in names)

    def is_cancelled(self, block: Block) -> bool:
        """Whether it is a task that Logseq or Org has as cancelled, or is a part of one."""
        items = (each for each in (block, *block.ancestors()) if each.kind == ITEM)
        set_aside = _SET_ASIDE_IN_ORG if self.document.kind == ORG else CANCELLED
        return any(set_aside.match(self.raw(each)) for each in items)

    def is_routine(self, block: Block) -> bool:
        """Whether a checkbox here ticks off an agenda or a checklist, rather than a task."""
        above = (parent for parent in block.ancestors() if parent is not self.title_block)
        return any(_ROUTINE.search(self.plain(parent)) for parent in above)

    @cached_property
    def _lines(self) -> dict[int, Line]:
        document = self.document
        lines = outline(document.source, document.name, document.date)
        return {line.passage.start: line for line in lines}

    @cached_property
    def _template(self) -> set[str]:
        """The lines that a log repeats in its entries, such as "What went well?"."""
        uses = Counter(said for said, _ in {(x.wording, x.day) for x in self._lines.values()})
        days = len({line.day for line in self._lines.values()})
        return {said for said, count in uses.items() if count >= max(_FEWEST_REPEATS, days / 2)}

    @cached_property
    def _items(self) -> dict[int, Item]:
        items = split_into_items([*self._lines.values()], self._template)
        return {line.passage.start: item for item in items for line in item.lines}

    def _is_how_to(self) -> bool:
        """By its folder, or else by its title or its code. A team's note says "we"."""
        document, title = self.document, self.title
        folders = {part.lower() for part in PurePath(document.path).parts[-3:-1]}
        if not title or not folders.isdisjoint(_HOW_TO_FOLDERS):
            return bool(title)
        first = self.plain(self.title_block) if self.title_block else ""
        is_diary = find_date(document.name) and labels.is_furniture(labels.title(document.name))
        is_numbered = re.match(r"0\d{2,3}\b", document.name)  # as decision records are
        if is_diary or is_numbered or find_date(first) or labels.is_furniture(first or title.name):
            return False
        is_told = _TEACHES.match(title.name) or (is_imperative(title.name) and " " in title.name)
        has_code = any(block.kind == CODE for block in document.blocks)
        ours, mine = (len(each.findall(document.source.text)) for each in (_WE, _I))
        is_own = ours <= max(mine // 2, 3 if is_told else 0)
        is_tip = is_told and _SHORTEST_TIP < len(document.source.text) < _LONGEST_TIP
        if not is_own or not (has_code or is_tip or _HOW_TO.match(title.name)):
            return False
        is_log = any(line.opens_entry for line in self._lines.values())
        return not is_log and not any(b.checkbox or self._is_commitment(b) for b in self.blocks)

    def _is_commitment(self, block: Block) -> bool:
        marker = leading_marker(self.raw(block), is_item=False)
        return (marker.kind if marker else bare_marker(self.plain(block))) in ("decision", TASK)

    def _is_advice(self) -> bool:
        """Whether the note tells a reader what to do, rather than recording what happened."""
        texts = [self.plain(block) for block in self.blocks if block.kind != HEADING]
        addressing = [bool(_YOU.search(text)) for text in texts]
        telling = sum(you or is_imperative(t) for you, t in zip(addressing, texts, strict=True))
        # Imperatives alone are not enough: a list of one's own goals is made of them.
        return sum(addressing) >= 2 and telling >= 4 and telling * 5 >= len(texts)

    def _is_set_off(self, block: Block) -> bool:
        raw, text = self.raw(block), self.plain(block)
        is_numbered = re.search(r"#\d+|/(?:issues|pull|browse)/\w", raw) and raw.endswith(")")
        return bool(block.kind == HEADING or is_numbered or (_TITLE_LIKE.match(raw) and text))

    def _as_subject(self, block: Block) -> Subject | None:
        # A `cache` of the method would be a cycle, and keep the outline long after its last use.
        if block not in self._subjects:
            self._subjects[block] = self._subject_in(block)
        return self._subjects[block]

    def _subject_in(self, block: Block) -> Subject | None:
        raw, line = self.raw(block), self._lines[block.start]
        key = key_in(raw) if is_ticket(key_in(raw)) else ""
        is_frame = line.opens_entry or line.wording in self._template or is_generic(line)
        is_prose = block.kind == PARAGRAPH and (block.quoted or raw.endswith("."))
        if opening_of(block).end < block.end or ((is_frame or is_prose) and not key):
            return None
        lead_in = re.match(r"\*\*[^*]+\*\*", raw) if block.kind == ITEM else None
        is_set_off = self._is_set_off(block) and not speaker_in(raw)
        first = raw if is_set_off else raw[: next(sentences(raw, 0, len(raw)), Span(0, 0)).end]
        text = labels.plain(lead_in[0] if lead_in else first)
        name = labels.title(_BROUGHT_BY.sub("", text))
        # A bare link names nothing, and nor does whoever posted it.
        said = name.partition(": ")[2] if speaker_in(name) and labels.has_address(name) else name
        if not labels.substance(said) or labels.is_furniture(name) or labels.is_placeholder(name):
            return None
        if bare_marker(name) or leading_marker(raw, is_item=False) or _LEADS_IN.search(text):
            return None
        size = len(name.split())
        is_sentence = (text.endswith((".", "?", "!")) and not raw.endswith("`")) or _is_remark(name)
        is_name = size <= _MAX_LINKED_TITLE_WORDS if is_set_off else size <= _MAX_TITLE_WORDS
        is_name = is_name and (is_set_off or not is_sentence) and not labels.has_address(name)
        if not is_name and labels.points_outside(name):
            return None
        return Subject(name, block, key=key, is_name=is_name)


def _is_remark(text: str) -> bool:
    is_clause = not {"we", "i", "you", "is", "are"}.isdisjoint(words(text))
    return is_clause or labels.points_outside(text)
