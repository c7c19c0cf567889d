"""Reads a note's attendance lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from mygraph.core.source import Span
from mygraph.core.words import plain_spaces
from mygraph.extract.rules import labels
from mygraph.extract.rules.names import is_group, is_initials, is_name
from mygraph.extract.rules.outline import MAX_OPENING, Outline
from mygraph.sources.document import HEADING, ITEM, PARAGRAPH, TABLE_ROW, Block

HANDLE = re.compile(r"(?<![\w@/.])@([^\W\d_](?:[\w.-]{0,38}[^\W_])?)(?![\w/@])")
_HONORIFIC = re.compile(r"^(?:Dr|Prof|Mrs?|Ms|Mx|Rev|Cllr|Councill?or)\.? ")

_HEADING = re.compile(
    r"[\W_]{0,8}(?:(?:meeting|also|others?|those|people|members|directors|board|team|staff|guests"
    r"|voting|committee|list of|in|who is|who was) ){0,3}"
    r"(?:attendees?|attendance|attending|attended(?: by)?|present|participants?|roll[ -]?call"
    r"|deciders|decision[ -]makers|who(?:['’]s| is| was) (?:here|there)|teilnehmer|teilnehmende"
    r"|anwesende?|présents|asistentes|presentes|участники|出席者|参加者|参会人员?"
    r"|(?P<weak>people|who|members|guests|(?:co-)?chairs?|scribes?|facilitators?|moderators?"
    r"|note[ -]?takers?|minutes (?:taken )?by))"
    r"(?: list| today| were)?(?: ?\([^()]{0,60}\))?(?: :\w+:)?"
    r"(?:[^\w\n:：+]{0,8}(?:::?|[：+]|$|(?=\n))|[*_]{0,2} [-–—] )[*_]{0,2}",
    re.IGNORECASE,
)
PEOPLE_KEYS = ("attendees", "attendance", "present", "participants", "people", "deciders")
_AWAY = (
    r"absent\w*|absences|apolog\w+|regrets?|excused|not (?:present|attending|here)|missing|ooo"
    r"|(?:could|did|can)(?: ?not|n?['’]t) \w+|on (?:leave|holiday|vacation)|no[ -]show"
)
_ABSENT = re.compile(rf"\b(?:{_AWAY})\b|~~|[❌✗✘]", re.IGNORECASE)
_ABSENTEES = re.compile(rf"(?:^|(?<=[.;,|] ))(?:\w+ )?(?:{_AWAY})(?:[\w ]{{0,20}}:| from)", re.I)
# Prose ends a list. A template's hint, as in "Please add yourself.", does not.
_SENTENCE = re.compile(r"(?!.*\b(?i:your|add|sign))\w+ (?!(?:and|de|van|von) )[a-z]+ .*\.$")
_PROFILE = re.compile(r"\[([^\[\]]+)\]\(https://git(?:hub|lab)\.com/([\w-]+)/?\)")
_EMAIL = re.compile(r"<?\b[\w.+-]{1,64}@[\w-]+\.[\w.]+>?")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|:\w+:")
_OUTSIDE_BRACKETS = r"(?![^()]{0,80}\))"
_BETWEEN = re.compile(rf"(?:[,;、，；&•·|+]| and | und ){_OUTSIDE_BRACKETS}")
_SURNAME_FIRST = re.compile(r"^ ?([\w'’-]+), ([\w-]+)")
_REMARK = re.compile(r"[/|]| [-–—]+ |[–—,:]| (?:from|of|at|via|as|for|@) ")


@dataclass(frozen=True)
class Entry:
    """One person as a note writes them: a name, handles without their `@`, or both."""

    name: str
    handles: tuple[str, ...]
    span: Span


def attendance_lists(outline: Outline) -> list[list[Entry]]:
    """Those who came, list by list. A line that names the chair or the scribe is a list too."""
    document = outline.document
    lists = [
        [found for value in entry.values for found in _line(value, entry.span)]
        for key, entry in document.properties.items()
        if key in PEOPLE_KEYS and entry.span.end - entry.span.start <= MAX_OPENING
    ]
    headings = [
        (index, heading)
        for index, block in enumerate(outline.blocks)
        if (heading := _HEADING.match(outline.raw(block)))
    ]
    # "People" also heads essays, and a chair is also furniture.
    is_meeting = document.date or any(lists) or any(not found["weak"] for _, found in headings)
    for index, heading in headings:
        if is_meeting or not heading["weak"] or heading[0].lower().strip("*_") == "people:":
            lists.append([*_listed(outline, index, heading.end())])
    return [entries for entries in lists if entries]


def people_in(line: str) -> list[Entry]:
    """Those whom a line of an attendance list names."""
    return _line(line, Span(0, len(line)))


def _listed(outline: Outline, index: int, start: int) -> Iterator[Entry]:
    block = outline.blocks[index]
    inline = [*_lines(outline, block, start)]
    yield from inline
    # Once the line has named people, a list that merely follows it is the meeting's business.
    if block.children and (block.kind == ITEM or not inline):
        yield from _among(outline, block.children)
    elif block.kind not in (ITEM, HEADING):
        # Bare lines and a table stand beside their label, not under it.
        after = (outline.blocks[i] for i in range(index + 1, len(outline.blocks)))
        beside = takewhile(lambda other: _goes_on(outline, other), islice(after, 100))
        yield from _among(outline, [] if inline else [*beside])


def _goes_on(outline: Outline, block: Block) -> bool:
    if block.kind in (HEADING, ITEM) or block.children:
        return False
    return block.kind == TABLE_ROW or any(_lines(outline, block))


def _among(outline: Outline, blocks: Sequence[Block]) -> Iterator[Entry]:
    yield from _table(outline, [block for block in blocks if block.kind == TABLE_ROW])
    is_ticked = any(block.checkbox.strip() for block in blocks)
    is_column = sum(block.kind == ITEM for block in blocks) > 1
    for block in blocks:
        text = outline.plain(block)
        if _ABSENT.match(text) and not block.children and len(text.split()) < 3 and text[-1] == ":":
            return
        if block.kind == PARAGRAPH and _SENTENCE.match(text):
            return
        if block.kind == TABLE_ROW or (is_ticked and block.checkbox == " "):
            continue
        if _HEADING.match(outline.raw(block)) or (block.children and _ABSENT.search(text)):
            continue  # The former is read as a list of its own.
        own = [] if block.kind == HEADING else [*_lines(outline, block, is_column=is_column)]
        # Under a person stand remarks. Under "Guests", a company or a hint stand people.
        is_company = block.kind != HEADING and len(own) == 1 and not own[0].handles
        is_company = is_company and all(" " not in entry.name for entry in own)
        is_hint = block.kind == PARAGRAPH and not own and not text.endswith(":")
        has_people = is_company or is_hint or is_group(text)
        below = [*_among(outline, block.children)] if has_people else []
        yield from below if 2 * len(below) > len(block.children) else own


def _table(outline: Outline, rows: Sequence[Block]) -> Iterator[Entry]:
    cells = [outline.raw(row).strip("| ").split("|") for row in rows]
    header = [labels.plain(cell).lower() for cell in cells[0]] if cells else []

    def column(pattern: str) -> int | None:
        return next((i for i, title in enumerate(header) if re.match(pattern, title)), None)

    name = column("(?:full )?name|attendee|participant|person|member|who")
    # Markdown makes a header of the first row, whatever it holds.
    first = 0 if name is None and any(" " in title for title in header[:1]) else 1
    handle, came = column("handle|git|user|nick"), column("present|attend(?:ed|ance|ing)")
    for row, values in zip(rows[first:], cells[first:], strict=True):
        cell = dict(enumerate(map(str.strip, values)))
        is_away = came is not None and cell.get(came, "").lower() in ("", "-", "n", "no")
        if not is_away and not _ABSENT.search(outline.raw(row)):
            known_as = labels.plain(cell.get(handle, "")) if handle is not None else ""
            line = f"{cell.get(name or 0, '')} @{known_as.lstrip('@')}".removesuffix(" @")
            yield from _line(line, Span(row.start, row.end), is_column=True)


def _lines(
    outline: Outline, block: Block, start: int = 0, *, is_column: bool = False
) -> Iterator[Entry]:
    if block.end - block.start > MAX_OPENING:
        return
    text = outline.raw(block)[start:]
    # Lines that have commas are one wrapped list. Others have a person each.
    for line in [text] if ",\n" in text or text.count(",") > 2 else text.split("\n"):
        yield from _line(line, Span(block.start, block.end), is_column=is_column)


def _line(raw: str, span: Span, *, is_column: bool = False) -> list[Entry]:
    """`is_column` says that its neighbours have one person each."""
    raw = re.sub(r"~~[^~]*~~", "", _PROFILE.sub(r"\1 @\2", plain_spaces(raw)))
    raw = re.sub(r"(?<=[^\W_])(?=`@)", " ", raw)  # or it would read as an email address
    text = _ABSENTEES.split(_EMAIL.sub("", labels.plain(raw)))[0]
    label, colon, rest = text.partition(": ")
    if colon and "(" not in label and "@" not in label:
        is_company = is_name(label) and " " not in label and re.match(r"\w+(?:,| [A-Z])", rest)
        text = rest if is_group(label) or is_company else label
        is_column = False
    parts = [part for part in _parts(text, is_column) if part.strip(" .")]
    present = [part for part in parts if not _ABSENT.search(part)]
    entries = [entry for part in present if (entry := _entry(part, span))]
    # A sentence may hold a word or two that look like names.
    is_prose = any(len(_REMARK.split(_ASIDE.sub("", part))[0].split()) > 6 for part in parts)
    is_phrase = len(parts) == 1 and any(e.name.islower() and " " in e.name for e in entries)
    return [] if is_prose or is_phrase or 2 * len(entries) < len(present) else entries


def _parts(text: str, is_column: bool) -> list[str]:
    """A piece for each person. A comma may also stand before a role or a company."""
    parts = _BETWEEN.split(text)
    if ";" in text and "," in text:
        parts = re.split(f";{_OUTSIDE_BRACKETS}", text)
        return [part if is_group(part) else _SURNAME_FIRST.sub(r"\2 \1", part) for part in parts]
    if "@" not in text and not is_column and text.count(" / ") > 1:
        return text.split(" / ")
    has_remark = re.search(r"/| [-–—] ", _ASIDE.sub("", parts[0])) and "@" not in parts[0]
    named = [part for part in parts if not HANDLE.fullmatch(part.strip())]
    has_company = len(named) == 2 and " " in parts[0].strip() and "@" not in "".join(named)
    has_company = has_company and not re.search(" and |&", text)
    if is_column and (has_remark or has_company):
        return [text]
    return text.split() if all(word[0] == "@" for word in text.split()) else parts


def _entry(part: str, span: Span) -> Entry | None:
    part = re.sub(r"^[^\w@(\[{<]*(?:and )?", "", part)
    handles = tuple(handle for handle in HANDLE.findall(part) if not _is_blank(handle))
    bare = HANDLE.sub("", part)
    options = [*filter(str.strip, _REMARK.split(_ASIDE.sub("", bare)))][:1]
    # In "@ines (Ines Duarte)" the brackets have the name, and in "@ines (chair)" they have not.
    if part.startswith("@") and handles:
        options = [*options, *(aside[1:-1] for aside in _ASIDE.findall(bare)[:1])]
        options = [
            name
            for name in options
            if not name.islower()
            and (" " in name.strip() or name.strip()[:1] in handles[0].title())
        ]
    names = (_HONORIFIC.sub("", re.sub(r"^[\s@]+|[^\w?>}]+$", "", name)) for name in options)
    name = next(filter(is_name, names), "")
    if is_initials(name) and not handles:
        return None
    if name or (handles and part.startswith("@")):
        return Entry(name, handles, span)
    return None


def _is_blank(handle: str) -> bool:
    """Whether it is a template's `@username`, or calls everyone."""
    return bool(re.search(r"(?i)user_?name|handle|^(?:your|name$|all$|here$|channel$)", handle))
