"""Markdown to an outline of blocks, each with its exact place in the text.

markdown-it parses the blocks only, since it gives no offsets for inline markup.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.token import Token

from mygraph.core.proof.normalise import COMMENT, strip_markup
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.core.words import STOP_WORDS, plain_spaces
from mygraph.sources.bookkeeping import org_quotes, without_bookkeeping
from mygraph.sources.document import CODE, HEADING, ITEM, PARAGRAPH, TABLE_ROW, Block

TAG = re.compile(r"(?<!\S)#(?!\d+\b|(?=[a-fA-F]*\d)[\da-fA-F]{3,8}\b)(\w[\w/-]*\w|\w)(?![\w\[!])")
# What a transcript or a chat log puts before a speaker: `[00:00:31]`, `25/03/2025, 10:02 -`.
TIMESTAMP = (
    r"[\[(]?(?:\d{1,4}[-./]\d\d?[-./]\d{1,4}(?:, | |T))?\d\d?:\d\d(?::\d\d)?(?:\.\d{1,3})?"
    r"(?:\s?[AaPp][Mm])?[\])]?(?: [-–—])?"
)
_TIMED_TURN = re.compile(rf"{TIMESTAMP} +(?:<[^<>\n]{{1,40}}>|[^:\n]{{1,60}}:[*_]{{0,2}}(?:\s|$))")
_BULLET = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
_BULLETS = ("- ", "* ", "+ ")
_LEAD = re.compile(
    rf"[ \t]*(?:>[ \t]*|{_BULLET}|[•◦▪][ \t]+)*(?:#{{1,6}}[ \t]+)?"
    r"(?:\[([ xX/>-])\](?:[ \t]+|$))?"
)
# Exporters write list items that Markdown would not see: `[x] Task` and `• Point`.
_BARE_ITEM = re.compile(r"^([ \t]*)(?:(?=\[[ xX]\] )|[•◦▪][ \t])", re.MULTILINE)
_TILDES = re.compile(r"^([ \t>]*(?:[-*+] +)?)(~{3,})(.*)", re.MULTILINE)
_LABELLED = re.compile(
    r"[*_]{0,2}(?![a-z])[^\W\d][\w ]{0,24}[*_]{0,2}(?::[*_]{0,2}(?:\s|$)|：)"
    r"|[\w-]+:: |!\["
)
_FIELD = re.compile(r"(?:[\w -]{1,40}:|:[\w-]+): +\S")  # of Logseq, Dataview or Org
_DECORATION = re.compile(r"\]\(\S+\)|[\[\]~`]")
_NAMES_TICKET = re.compile(r"#\d+\)?(?:$| ?[(—–-])")
_TURN = re.compile(
    r"[*_]{0,2}(?:(user|human|me|you)|assistant|ai|chatgpt|claude|gemini|copilot)(?: said)?"
    r"[*_]{0,2}(?::|$)",
    re.IGNORECASE,
)
_BOLD_LEVEL = 7
_MAX_NESTING = 100  # A list takes two levels.
# A hard-wrapped line is longer than this, so a shorter one was ended on purpose.
_SHORT_LINE = 50


def read_blocks(text: str, body_start: int) -> list[Block]:
    blocks = list(_parse(text, body_start))
    _nest(blocks, text)
    return blocks


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING + 3, "html": False})
    parser.enable("table").disable("code")
    parser.block.ruler.before("table", "too_deep", _too_deep)
    parser.block.ruler.before("table", "indented_code", _indented_code)
    return parser


class _Tokens(list[Token]):
    """Keeps none for a table's cells or for inline text, which would take most of the memory."""

    def append(self, token: Token) -> None:
        if token.tag not in ("", "td", "th") and token.type != "paragraph_close":
            super().append(token)


def _too_deep(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """At its own limit, markdown-it would drop the rest of the note."""
    return state.level >= _MAX_NESTING and paragraph(state, line, end, silent)


def _indented_code(state: StateBlock, line: int, end: int, _silent: bool) -> bool:
    """CommonMark's indented code, except that an over-indented item in a list is an item."""
    if state.sCount[line] - state.blkIndent < 4:
        return False
    content = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    in_list = state.level or (state.tokens and state.tokens[-1].type.endswith("list_close"))
    if in_list and re.match(_BULLET, content):
        return False
    last = line
    for following in range(line + 1, end):
        if not state.isEmpty(following):
            if state.sCount[following] - state.blkIndent < 4:
                break
            last = following
    state.line = last + 1
    state.push("code_block", "code", 0).map = [line, state.line]
    return True


def _parse(text: str, body_start: int) -> Iterator[Block]:
    starts = SourceText(text, ()).line_starts
    # The parser gives only line numbers, so it may read a tidied text that has the same lines.
    visible = COMMENT.sub(_blank_comment, plain_spaces(text))
    visible = without_bookkeeping(visible)
    body = _without_false_fences(_BARE_ITEM.sub(r"\1- ", visible[body_start:]))
    tidy = "\n" * text.count("\n", 0, body_start) + body

    def block(kind: str, first: int, last: int) -> Block:
        end = min(starts[last] - 1, len(text))
        lead = _LEAD.match(visible, starts[first], end) if kind != CODE else None
        start = lead.end() if lead else starts[first]
        content = visible[start:end].rstrip()
        if kind == HEADING:
            content = re.sub(r" #+$|\n[ \t>]*[-=]+$", "", content).rstrip()
        return Block(kind, start, start + len(content), checkbox=(lead and lead[1]) or "")

    items: list[Block | None] = []  # the first block of each list item that is open
    quotes, set_off = 0, org_quotes(text)
    _parser().block.parse(tidy, _parser(), {}, tokens := _Tokens())
    for token in tokens:
        quotes += token.nesting if token.tag == "blockquote" else 0
        if token.type == "list_item_open":
            items.append(None)
        elif token.type == "list_item_close":
            items.pop()
        if not token.map:
            continue
        first, last = token.map
        if token.type == "paragraph_open":
            cuts = [first, *_line_breaks(visible, starts, first, last), last]
            found = [block(PARAGRAPH, *lines) for lines in pairwise(cuts)]
        elif token.type == "heading_open":
            found = [block(HEADING, first, last)]
            found[0].level = int(token.tag[1])
        elif token.type in ("fence", "code_block", "tr_open"):
            found = [block(TABLE_ROW if token.type == "tr_open" else CODE, first, last)]
        else:
            continue
        for part in found:
            if part.end > part.start:
                part.quoted = quotes > 0 or any(a < part.start < b for a, b in set_off)
                if part is found[0] or not _is_title(visible[part.start : part.end]):
                    part.parent = next(filter(None, reversed(items)), None)
                if items and items[-1] is None and part.kind in (PARAGRAPH, HEADING):
                    part.kind, items[-1] = ITEM, part
                elif part.kind == PARAGRAPH and visible[part.start - 2 : part.start] in _BULLETS:
                    part.kind = ITEM
                yield part


def _without_false_fences(text: str) -> str:
    """Exporters write an empty strikethrough as `~~~~`, which would turn the rest into code."""
    real: set[int] = set()
    opening: re.Match[str] | None = None
    for line in _TILDES.finditer(text):
        tildes, info = line[2], line[3].strip()
        if opening and not info and len(tildes) >= len(opening[2]):
            real.update((opening.start(), line.start()))
            opening = None
        elif not opening and re.fullmatch(r"[\w{][^~]*" if len(tildes) == 4 else r"[^~]*", info):
            opening = line
    return _TILDES.sub(
        lambda line: (
            line[0] if line.start() in real else line[1] + ("x" if line[3].strip() else "")
        ),
        text,
    )


def _blank_comment(comment: re.Match[str]) -> str:
    """Hide a comment that has its lines to itself; one inside a line cannot open a block."""
    text, start = comment.string, comment.start()
    alone = text[start - 1 : start] in ("", "\n") and "```" not in comment[0]
    alone = alone and text[comment.end() : comment.end() + 1] in ("", "\n")
    return re.sub(r"[^\n]", " ", comment[0]) if alone else comment[0]


def _line_breaks(text: str, starts: list[int], first: int, last: int) -> Iterator[int]:
    """The lines of a paragraph that begin a thought of their own, as people type notes."""
    for line in range(first + 1, last):
        previous = text[starts[line - 1] : starts[line]].strip()
        current = text[starts[line] : starts[line + 1]].lstrip(" \t>")
        runs_on = previous.endswith(",") or previous.rsplit(" ", 1)[-1].lower() in STOP_WORDS
        is_new = len(previous) < _SHORT_LINE and current[:1].isupper() and not runs_on
        is_new = is_new or current.startswith(_BULLETS)  # an item, indented too far
        is_new = is_new or _is_title(text[starts[line] : starts[line + 1]].rstrip())
        is_new = is_new or (_is_title(previous) and not current[:1].islower())
        is_new = is_new or bool(_TIMED_TURN.match(current))
        if is_new or _LABELLED.match(current) or previous.lstrip("> ").startswith("[!"):
            yield line


def _nest(blocks: list[Block], text: str) -> None:
    """Hang each block on its list item, on the line that introduces its list, or its heading."""
    headings: list[Block] = []
    lead_in: Block | None = None
    outer: Block | None = None  # the last item, if it is in no other
    for block in blocks:
        content = text[block.start : block.end]
        if block.parent is None:
            # People indent by two under "1.", where CommonMark asks for three.
            is_listed = block.kind == ITEM and not block.quoted
            if outer and is_listed and _indent(block, text) >= _indent(outer, text) + 2:
                block.parent = outer
            else:
                outer = block if block.kind == ITEM else None
        if block.parent is None:
            if block.kind == PARAGRAPH and _is_title(content):
                block.kind, block.level = HEADING, _BOLD_LEVEL
            introduces = content.rstrip("*_").endswith((":", "：")) or len(content.split()) < 5
            introduces = introduces and not _FIELD.match(content)
            is_introduced = lead_in is not None and not lead_in.children
            is_prose = block.kind == PARAGRAPH and not (introduces or is_introduced)
            if is_prose and headings and _is_ended(headings[-1], content, text):
                headings.pop()
            if block.kind == HEADING:
                headings = [heading for heading in headings if heading.level < block.level]
            above = headings[-1] if headings else None
            block.parent = lead_in if block.kind == ITEM and lead_in else above
            if block.kind == HEADING:
                headings.append(block)
            if block.kind != ITEM:
                lead_in = block if block.kind == PARAGRAPH and introduces else None
        if block.parent:
            block.parent.children.append(block)


def _indent(block: Block, text: str) -> int:
    lead = text[text.rfind("\n", 0, block.start) + 1 : block.start]
    return len(lead) - len(lead.lstrip(" "))


def _is_ended(heading: Block, prose: str, text: str) -> bool:
    """A bold line above a list is the title of that list, and not of the prose after it.

    A link to a ticket heads a whole discussion, up to the next paragraph that opens in bold.
    """
    below = heading.children
    if heading.level != _BOLD_LEVEL or not below or below[0].kind != ITEM:
        return False
    return "](" not in text[heading.start : heading.end] or prose.lstrip("`~[").startswith("**")


def _is_title(line: str) -> bool:
    """Whether a paragraph serves as a heading: it is all bold, or names a numbered ticket."""
    if len(line) > 1000 or "\n" in line or not line.startswith(("**", "[", "~~", "`", '"', "“")):
        return False
    bare = _DECORATION.sub("", line).strip()
    shown = strip_markup(line).replace("~~", "").strip()
    is_bold = bare.startswith("**") and bare.endswith("**") and bare.count("**") % 2 == 0
    is_bold = is_bold and not re.search(r"\w", "".join(bare.split("**")[::2]))
    # "**Decision:**" introduces the next list only, and "**Keep it simple.**" is a sentence.
    is_prose = shown.endswith((".", "!", ":")) and "](" not in line
    return (is_bold and not is_prose) or bool(_NAMES_TICKET.search(shown)) or _is_bold_link(line)


def _is_bold_link(line: str) -> bool:
    return bool(re.match(r"[~`]*(?:\[[~`]*\*\*|\*\*[~`]*\[)", line)) and not line.endswith(".")


def assign_speakers(blocks: list[Block], text: str) -> None:
    """In a pasted chat, every block belongs to the turn that it stands in."""
    turns = {
        block: USER if turn[1] else ASSISTANT
        for block in blocks
        if block.kind != CODE and (turn := _TURN.match(text, block.start, block.end))
    }
    if len(set(turns.values())) == 2 or any(
        text[b.start : b.end].strip("*_").lower().startswith(f"{ASSISTANT}:") for b in turns
    ):
        speaker = ""
        for block in blocks:
            speaker = block.speaker = turns.get(block, speaker)
