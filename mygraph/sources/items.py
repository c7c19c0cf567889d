"""Cuts a source into items: the pieces that a person would point to, each with its subject."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from mygraph.core.ids import name_key
from mygraph.core.vocabulary import USER
from mygraph.sources.dates import find_date
from mygraph.sources.document import HEADING, ITEM, PARAGRAPH
from mygraph.sources.outline import Line

_TRACKER = re.compile(
    r"([\w.-]+)/(?:-/)?(?:issues?|pulls?|merge_requests|pull-requests)/(\d+)|([\w.-]+)#(\d+)\b"
)
# Less the names of standards and models, which look like tickets.
_PROJECT_TICKET = re.compile(
    r"\b(?!(?:UTF|SHA|ISO|AES|RSA|TLS|GPT|COVID|IEEE)-)[A-Z]{2,10}(?:-\d{4}(?=-\d))?-\d{1,7}\b"
)
_BARE_NUMBER = re.compile(r"(?<![\w&/])#\d{1,7}\b")
_ONLY_A_LINK = re.compile(
    r"\W*(?:\[\[([^\]|#]+)[^\]]*\]\]|(?:\[[^\]]*\]\()?https?://([^\s)#]+)\S*)\W*"
)
_LINK_LINE = re.compile(r"\W*(?:\w{1,12}: ?)?(?:\[[^\]]*\]\(|<)?https?://\S+\W*")
# In characters. A list that is longer than a small one has several subjects.
_SMALL_LIST, _LARGE_LIST, _RUN = 350, 1500, 1200
_WORDS_OF_A_LABEL = 3
_MOST_SHARING = 2  # items of one note that may have one key


@dataclass(frozen=True)
class Item:
    """An agenda item, a section, a log's entry, a question with its reply, or a short note."""

    lines: tuple[Line, ...]
    head: Line | None = None  # the line that names its subject
    section: Line | None = None  # the template's heading under which it stands
    key: str = ""  # the ticket, address or wikilink that it is about
    title: Line | None = None  # of its note, if that names a subject and is not its `head`

    @property
    def subject(self) -> str:
        return self.head.plain if self.head else ""

    @property
    def day(self) -> str:
        return self.lines[0].day

    @property
    def body(self) -> list[Line]:
        """What it says of its subject."""
        return [x for x in self.lines if x is not self.head and not _LINK_LINE.fullmatch(x.text)]


def split_into_items(lines: Sequence[Line], template: Container[str] = ()) -> list[Item]:
    """`template` has the wording of the lines that this note's neighbours repeat."""
    roots = [line for line in lines if not line.parent]
    if any(line.passage.speaker for line in roots):
        return [*_exchanges(roots)]
    items = [*_Splitter(template, roots).among(roots)]
    subjects = Counter(key for key, _ in {(item.key, item.subject) for item in items})
    return [
        item if subjects[item.key] <= _MOST_SHARING else replace(item, key="") for item in items
    ]


def key_in(text: str) -> str:
    """The one ticket that a line names, however it is written; or the link that is all of it."""
    tracked = {f"{a or c}#{b or d}".lower() for a, b, c, d in _TRACKER.findall(text)}
    # A link's text may give the ticket by a shorter name than its address does.
    tickets = {ticket.partition("#")[2]: ticket for ticket in sorted(tracked, key=len)}.values()
    found = {*tickets} or {*_PROJECT_TICKET.findall(text)} or {*_BARE_NUMBER.findall(text)}
    if found:
        return found.pop() if len(found) == 1 else ""
    link = _ONLY_A_LINK.fullmatch(text)
    return name_key(link[1] or link[2]).rstrip("/") if link else ""


def is_ticket(key: str) -> bool:
    return "#" in key or key.isupper()


def _exchanges(roots: Sequence[Line]) -> Iterator[Item]:
    """Each turn of the user's, with the reply."""
    run: list[Line] = []
    for line in roots:
        if run and line.passage.speaker == USER != run[-1].passage.speaker:
            yield Item(tuple(run))
            run = []
        run += line.walk()
    if run:
        yield Item(tuple(run))


class _Splitter:
    def __init__(self, template: Container[str], roots: Sequence[Line]) -> None:
        self._template = template
        is_titled = len(roots) == 1 and roots[0].kind == HEADING and not self._is_frame(roots[0])
        self._title = roots[0] if is_titled else None

    def among(
        self, siblings: Sequence[Line], head: Line | None = None, section: Line | None = None
    ) -> Iterator[Item]:
        """Headings and list items have subjects of their own. Prose and turns run on."""
        run: list[Line] = []
        is_talk, key = _are_turns(siblings), _key_of(head) if head else ""
        for line in siblings:
            is_divided = self._is_divided(line)
            is_own = line.kind == HEADING or line.opens_entry or (line.kind == ITEM and not is_talk)
            is_full = bool(run) and line.end - run[0].passage.start > _RUN
            if run and (is_divided or is_own or is_full):
                yield Item(tuple(run), head, section, key)
                run = []
            own_section = line if self._is_template(line) else section
            own_head = None if self._is_frame(line) else line
            if is_divided:
                yield Item((line,), section=own_section)
                yield from self.among(line.children, own_head, own_section)
            elif own_section is line and line.children:
                yield Item(tuple(line.walk()), section=line)
            elif is_own:
                title = None if line is self._title else self._title
                yield Item(tuple(line.walk()), own_head, section, _key_of(line), title)
            else:
                run += line.walk()
        if run:
            yield Item(tuple(run), head, section, key)

    def _is_frame(self, line: Line) -> bool:
        """Whether it only frames the matters under it, as "Announcements" and a date do."""
        if line.kind == HEADING and not _key_of(line) and find_date(line.plain)[0]:
            return True
        is_entry = line.opens_entry and len(line.wording.split()) < 3
        return is_entry or self._is_template(line) or not (line.wording or _key_of(line))

    def _is_template(self, line: Line) -> bool:
        """A ticket that comes up at every meeting is still a subject."""
        return line.wording in self._template and not is_ticket(_key_of(line))

    def _is_divided(self, line: Line) -> bool:
        """Whether the lines under it are on several subjects."""
        below = line.children
        if not below:
            return False
        headings = [child for child in below if child.kind == HEADING or child.opens_entry]
        is_frame = self._is_frame(line)
        if headings:
            # A decision record is one subject, in the parts that its template has.
            is_record = all(self._is_template(each) and not each.opens_entry for each in headings)
            return is_frame or not is_record or any(map(_lists_tickets, headings))
        if not is_frame and is_ticket(_key_of(line)):
            return False
        if _lists_tickets(line):
            return True
        size = sum(len(each.plain) for child in below for each in child.walk())
        nested = sum(bool(child.children) for child in below if child.kind == ITEM)
        if is_frame:
            return size > _SMALL_LIST or nested > 0 or not self._is_template(line)
        return line.kind != ITEM and nested > 1 and size > _LARGE_LIST and not _are_turns(below)


def _key_of(line: Line) -> str:
    """Its own, or that of the address on the line below it."""
    first = line.children[0] if line.children else None
    if first and first.kind == PARAGRAPH and _LINK_LINE.fullmatch(first.text):
        return key_in(line.text) or key_in(first.text)
    return key_in(line.text)


def _lists_tickets(line: Line) -> bool:
    named = (key_in(child.text) for child in line.children if child.kind == ITEM)
    keys = set(filter(is_ticket, named))
    is_label = len(line.wording.split()) <= _WORDS_OF_A_LABEL
    return (
        len(keys) > (1 if is_label else 2)
        and 2 * len(keys) >= len(line.children)
        and not _are_turns(line.children)
    )


def _are_turns(lines: Sequence[Line]) -> bool:
    """Speakers take turns, so their names recur. The labels of a list, such as `Cost:`, do not."""
    names = [line.speaker for line in lines if line.speaker and not line.children]
    return len(set(names)) < len(names) and 2 * len(names) > len(lines)
