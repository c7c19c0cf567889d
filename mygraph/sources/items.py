"""Cuts a source into items: the pieces that a person would point to, each with its subject."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from mygraph.core.ids import name_key
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.core.words import STOP_WORDS, content_words, wordlist, words
from mygraph.sources.cues import lists_tasks
from mygraph.sources.document import HEADING, ITEM, PARAGRAPH, PROPERTY
from mygraph.sources.outline import Line, speaker_in

_TRACKER = re.compile(
    r"(?<![\w.-])([\w.-]++)(?:/(?:-/)?(?:issues?|pulls?|merge_requests|pull-requests)/|#)(\d+)\b"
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
_SMALL_LIST, _STANDING_SUBJECT, _LARGE_LIST, _RUN = 350, 600, 1500, 1200
_FEWEST_ALONE = 3  # words. Fewer on their own, such as "Looks good", are a remark.
ATTENDANCE = ("attendees", "attendance", "present", "participants", "attending", "roll")
# Counting finds a template's headings, but cannot tell these from standing subjects such as "Roof".
_GENERIC = (
    STOP_WORDS
    | {*ATTENDANCE}
    | wordlist(
        """absent action actions agenda announcement announcements aob apologies backlog background
    blockers business call calendar celebrations consequences context date decision decisions
    discuss discussion discussions done follow general habits highlights ideas important intro
    introductions item items journal links list log main meeting meetings minutes misc new news next
    note notes old open outcome past plan points previous progress questions quick reports
    scribe scribes status steps summary tasks thoughts today todo todos tomorrow topic topics
    upcoming update updates ups week wins work yesterday"""
    )
)
_GENERIC_STEMS = {word.removesuffix("s") for word in _GENERIC}
_WORDS_OF_A_LABEL = 3
_MOST_SHARING = 2  # items of one note that may have one key


@dataclass(frozen=True)
class Item:
    """An agenda item, a section, a log's entry, a question with its reply, or a short note."""

    lines: tuple[Line, ...]
    head: Line | None = None  # the line that names its subject
    section: Line | None = None  # the template's heading under which it stands
    key: str = ""  # the ticket, address or wikilink that it is about
    topic: str = ""  # the words by which a later item is known to continue it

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
    if properties := tuple(line for line in lines if line.kind == PROPERTY):
        return [Item(properties), *split_into_items(lines[len(properties) :], template)]
    roots = [line for line in lines if not line.parent]
    if any(line.passage.speaker in (USER, ASSISTANT) for line in roots):
        return [*_exchanges(roots)]
    items: list[Item] = []
    for is_talk, run in groupby(roots, _is_of_talk):
        part = [*run]
        items += _runs_of_turns(part) if is_talk else _Splitter(template, lines).among(part)
    subjects = Counter(key for key, _ in {(item.key, item.subject) for item in items})
    return [
        item if subjects[item.key] <= _MOST_SHARING else replace(item, key="") for item in items
    ]


@lru_cache(maxsize=1024)
def key_in(text: str) -> str:
    """The one ticket that a line names, however it is written; or the link that is all of it."""
    tracked = {f"{project}#{number}".lower() for project, number in _TRACKER.findall(text)}
    # A link's text may give the ticket by a shorter name than its address does.
    tickets = {ticket.partition("#")[2]: ticket for ticket in sorted(tracked, key=len)}.values()
    found = {*tickets} or {*_PROJECT_TICKET.findall(text)} or {*_BARE_NUMBER.findall(text)}
    if found:
        return found.pop() if len(found) == 1 else ""
    link = _ONLY_A_LINK.fullmatch(text)
    return name_key(link[1] or link[2]).rstrip("/") if link else ""


def tickets_in(text: str) -> set[tuple[str, str]]:
    """The project and number of each ticket that is written with its project."""
    return {(project.lower(), number) for project, number in _TRACKER.findall(text)}


def is_ticket(key: str) -> bool:
    return "#" in key or key.isupper()


def _exchanges(roots: Sequence[Line]) -> Iterator[Item]:
    """Each turn of the user's, with the reply."""
    run: list[Line] = []
    for line in roots:
        if run and run[-1].passage.speaker == ASSISTANT != line.passage.speaker:
            yield Item(tuple(run))
            run = []
        run += line.walk()
    if run:
        yield Item(tuple(run))


def _is_of_talk(line: Line) -> bool:
    """Or else of the notes round a transcript."""
    return bool(line.passage.speaker or line.passage.time)


def _runs_of_turns(roots: Sequence[Line]) -> Iterator[Item]:
    """Of people's talk. The subject of a mail or a thread is the one line that nobody speaks."""
    run: list[Line] = []
    head = None

    def item() -> Item:
        key, topic = (_key_of(head), head.topic) if head else ("", "")
        return Item(tuple(run), head, key=key, topic=topic)

    for line in (each for root in roots for each in root.walk()):
        is_subject = not line.passage.speaker
        is_full = bool(run) and run[-1] is not head and line.start - run[0].start > _RUN
        if run and (is_subject or is_full or line.day != run[0].day):
            yield item()
            run = []
        head = line if is_subject else head
        run.append(line)
    yield item()


class _Splitter:
    def __init__(self, template: Container[str], lines: Sequence[Line]) -> None:
        self._template = template
        roots = [line for line in lines if not line.parent]
        is_titled = len(roots) == 1 and roots[0].kind == HEADING and not self._is_frame(roots[0])
        self._title = roots[0].topic if is_titled else ""
        lists = (line for line in lines if line.wording.partition(" ")[0] in ATTENDANCE)
        self._present = {
            word for line in lists for each in line.walk() for word in words(each.plain)
        }

    def among(
        self, siblings: Sequence[Line], head: Line | None = None, section: Line | None = None
    ) -> Iterator[Item]:
        """Headings and list items have subjects of their own. Prose and turns run on."""
        run: list[Line] = []
        # Under a subject that is cut only for its tickets and tasks, the rest stays together.
        is_talk = _are_turns(siblings, is_agenda=not head) or bool(head and _is_small(head))
        for line in siblings:
            is_divided = self._is_divided(line)
            is_own = line.kind == HEADING or line.opens_entry or _is_tracked(line, is_talk)
            is_own |= line.kind == ITEM and not is_talk
            is_full = bool(run) and line.end - run[0].passage.start > _RUN
            if run and (is_divided or is_own or is_full):
                yield self._item(run, head, section)
                run = []
            is_section = line.children and (self._is_template(line) or is_generic(line))
            own_section = line if is_section else section
            own_head = None if self._is_frame(line) else line
            if is_divided:
                yield Item((line,), section=own_section)
                yield from self.among(line.children, own_head, own_section)
            elif is_own or is_section:
                yield self._item([*line.walk()], own_head, own_section)
            else:
                run += line.walk()
        if run:
            yield self._item(run, head, section)

    def _item(self, lines: list[Line], head: Line | None, section: Line | None) -> Item:
        if not head:
            return Item(tuple(lines), section=section)
        # "Roof: the tiles came" is about the roof, but "Ana: the tiles came" is not about Ana.
        label, topic = speaker_in(head.topic), head.topic
        if head.kind == ITEM and label and label.casefold() not in self._present:
            topic = topic.partition(":")[0] if len(label) > 3 and not label.isupper() else topic
        elif head.kind == ITEM and not (head.children or head.checkbox):
            topic = topic if len(content_words(topic)) >= _FEWEST_ALONE else ""
        # The "Options" of one proposal are not those of another.
        topic = topic and f"{topic} {self._title}"
        return Item(tuple(lines), head, section, _key_of(head), topic)

    def _is_frame(self, line: Line) -> bool:
        """Whether it only frames the matters under it, as "Announcements" and a date do."""
        if _is_dated(line) or is_generic(line) or not (line.wording or _key_of(line)):
            return True
        # A few lines under "Hiring" each week are a standing subject.
        is_standing = line.children and _is_small(line) and not line.plain.endswith("?")
        return self._is_template(line) and not is_standing

    def _is_template(self, line: Line) -> bool:
        """A ticket or a task that comes up at every meeting is still a subject."""
        return line.wording in self._template and not (line.checkbox or is_ticket(_key_of(line)))

    def _is_divided(self, line: Line) -> bool:
        """Whether the lines under it are on several subjects."""
        below, is_frame = line.children, self._is_frame(line)
        headings = [child for child in below if child.kind == HEADING or child.opens_entry]
        if headings:
            # A decision record is one subject, in the parts that its template has.
            is_record = all(self._is_template(each) or is_generic(each) for each in headings)
            is_log = any(each.opens_entry or _lists_tickets(each) for each in headings)
            return is_frame or is_log or not is_record
        if not below or (not is_frame and is_ticket(_key_of(line))):
            return False
        is_talk = _are_turns(below, is_agenda=is_frame)
        is_list = is_frame or self._is_template(line)
        if _lists_tickets(line) or (is_list and any(_is_tracked(each, is_talk) for each in below)):
            return True
        nested = sum(bool(child.children) for child in below if child.kind == ITEM)
        if is_frame:
            return _is_dated(line) or nested > 0 or _size(line) > _SMALL_LIST or lists_tasks(line)
        return line.kind != ITEM and nested > 1 and _size(line) > _LARGE_LIST and not is_talk


def _is_dated(line: Line) -> bool:
    if line.kind == HEADING and not _key_of(line) and line.date:
        return True
    return line.opens_entry and len(line.wording.split()) < 3


def is_generic(line: Line) -> bool:
    return bool(line.children and line.wording) and {*line.wording.split()} <= _GENERIC


def is_generic_wording(text: str) -> bool:
    """As "Next steps" is, which could head anything."""
    return set() < {word.removesuffix("s") for word in words(text)} - {""} <= _GENERIC_STEMS


def _is_tracked(line: Line, is_talk: bool) -> bool:
    """Whether it is a task or a ticket, which is followed from note to note on its own."""
    if line.kind != ITEM or (is_talk and line.speaker):
        return False
    return bool(line.checkbox) or is_ticket(key_in(line.text))


def _is_small(line: Line) -> bool:
    has_parts = any(child.kind == HEADING for child in line.children)
    return not has_parts and _size(line) <= _STANDING_SUBJECT


def _size(line: Line) -> int:
    return sum(len(each.plain) for child in line.children for each in child.walk())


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


def _are_turns(lines: Sequence[Line], *, is_agenda: bool = False) -> bool:
    """Speakers take turns, so their names recur. The labels of a list, such as `Cost:`, do not.

    On an agenda, `[Ana]` says who brings a matter up.
    """
    turns = (line for line in lines if not (is_agenda and line.text.startswith("[")))
    names = [line.speaker for line in turns if line.speaker and not line.children]
    return len(set(names)) < len(names) and 2 * len(names) > len(lines)
