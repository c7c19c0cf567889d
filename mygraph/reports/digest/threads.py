"""The threads that are about a matter, and where each stands."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from mygraph.core.printing import one_line
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.records import today
from mygraph.core.vocabulary import CHAT_KINDS, RELAYED, REMARK
from mygraph.core.words import content_words
from mygraph.reports.digest.claims import Claim
from mygraph.reports.digest.rows import Quote
from mygraph.search.threads import tables
from mygraph.search.threads.excerpts import GAP, Excerpt, Excerpter, LineChoice, wording
from mygraph.search.threads.printing import title_of
from mygraph.search.threads.tables import IndexedItem
from mygraph.search.threads.timeline import Threads, Timeline
from mygraph.sources.cues import Cue, heads_tasks, names_a_task
from mygraph.sources.items import is_generic_wording, is_ticket
from mygraph.sources.outline import speaker_in, without_emoji_names
from mygraph.store.graph import Graph

_MOST_ITEMS = 6000
_OF_A_STATE, _OF_A_STEP = 70, 160  # tokens
_NOT_NOTES = (*CHAT_KINDS, REMARK, RELAYED)
_WORDS_OF_A_HEADING, _STEPS_READ = 5, 8
_DAYS_FOR_A_STEP = 4
_FEWEST_TICKS, _FEWEST_LINES = 3, 3
_FEWEST_DAYS, _NEARLY_ALL = 8, 0.75
_LABEL_OR_TICKET = re.compile(r"^\w{1,4}:|\S*#\d+")
_NOISE = re.compile(r"~~|<?https?://\S+|^\s*\[[ xX]\] ")
_DATE_FIRST = re.compile(r"\d{4}-\d\d-\d\d\b")
_DONE = re.compile(r"\(done\)\W*$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Matter:
    timeline: Timeline
    subject: str
    state: list[Excerpt]  # of its latest item that says something
    is_closed: bool  # Its last mention is ticked, struck out or called done.

    @cached_property
    def days(self) -> list[str]:
        return sorted({item.day for item in self.timeline.items})

    @cached_property
    def latest_words(self) -> str:
        return self.words_of(self.state)

    def words_of(self, excerpts: Iterable[Excerpt]) -> str:
        """Less the subject, which may be their first line."""
        lines = "\n".join(excerpt.text for excerpt in excerpts).split("\n")
        is_subject = plain(lines[0]).startswith(self.subject.removesuffix("…"))
        said = (line for line in lines[is_subject:] if _LABEL_OR_TICKET.sub("", line).strip())
        return plain("\n".join(said)).removeprefix(GAP).strip(" ·")

    @property
    def is_task(self) -> bool:
        """Whether its subject is itself something that someone is to do."""
        return names_a_task(self.subject)

    @property
    def is_discussed(self) -> bool:
        """Not a line that is copied until it is ticked, nor a heading that is mostly empty."""
        steps = self.timeline.steps
        is_often_told = len(steps) > 1 and len(steps) * _DAYS_FOR_A_STEP >= len(self.days)
        return is_often_told and not self.is_task and any(i.last > i.first for i in steps)

    @property
    def last(self) -> IndexedItem:
        return self.timeline.state[-1]

    @property
    def is_open(self) -> bool:
        return self.timeline.is_open and not self.is_closed


def plain(text: str) -> str:
    """Several lines of a note as one, without their markup."""
    lines = (_NOISE.sub("", strip_markup(line)).strip() for line in text.splitlines())
    return one_line(without_emoji_names(" · ".join(filter(None, lines)))).replace(f"· {GAP} ·", "…")


def _says_little(line: str) -> bool:
    return len(content_words(_LABEL_OR_TICKET.sub("", line))) < (3 if speaker_in(line) else 1)


class NoteThreads:
    """Those of the newest dated items. A chat is left out, since an assistant wrote most of it."""

    def __init__(self, graph: Graph, *, has_notes: bool) -> None:
        self._graph, self._excerpter = graph, Excerpter(graph)
        self.items: list[IndexedItem] = []
        self._names: dict[int, tuple[str, str]] = {}
        if has_notes:  # Indexing a large graph for search, only to find no item, takes long.
            tables.catch_up(graph)
            newest = tables.newest(graph, "", today(), (), _MOST_ITEMS)
            self.items = [i for i in newest if self._excerpter.source_of(i).kind not in _NOT_NOTES]
            self._names = tables.names_of(graph, self.items)
        self._matter = cache(self._read)

    @cached_property
    def matters(self) -> list[Matter]:
        """Those that came up on several days, the latest first."""
        timelines = dict.fromkeys(self._threads.of(i) for i in self.items if self.recurs(i))
        found: dict[tuple[str, str], Matter] = {}
        for matter in filter(None, map(self._matter, timelines)):
            # A heading and the ticket under it may have a thread each.
            found.setdefault((matter.last.series, matter.subject), matter)
        return [*found.values()]

    def matter_of(self, item: IndexedItem | None) -> Matter | None:
        return self._matter(self._threads.of(item)) if item and self.recurs(item) else None

    def new_since(self, day: str) -> list[Matter]:
        """Those that have come up once, at some length, the longest first."""
        items = [i for i in self.items if i.day >= day and i.thread and not self.recurs(i)]
        items = [i for i in items if i.news and i.last - i.first + 1 >= _FEWEST_LINES]
        items.sort(key=lambda item: item.first - item.last)
        timelines = dict.fromkeys(map(self._threads.of, items))
        return [*filter(None, map(self._matter, timelines))]

    def later(self, claim: Claim) -> Matter | None:
        """Its thread, if that has had news since or has been closed."""
        matter = self.matter_of(claim.latest.item)
        return matter if matter and matter.last.day > claim.day else None

    def news(self, matter: Matter) -> str:
        """Its latest words, less those that were only copied from the time before."""
        if len(matter.days) == 1:  # Only its start says what a new one is about.
            return matter.words_of(self._excerpts([matter.last], _OF_A_STEP))
        # Of a long discussion, its end says most about where it got to.
        lateness = {row: row for row in range(matter.last.first, matter.last.last + 1)}
        new = LineChoice(_OF_A_STATE, scores=lateness, given=self._said_before(matter))
        return matter.words_of(self._excerpter.excerpts(matter.last, new))

    def left_open(self, matter: Matter) -> str:
        """The tasks and questions among its latest words. A copied one gives way to a new one."""
        for given in (self._said_before(matter), ()):
            wanted = LineChoice(_OF_A_STATE, only=Cue.TASK | Cue.QUESTION, given=given)
            if words := matter.words_of(self._excerpter.excerpts(matter.last, wanted)):
                return words
        return matter.latest_words

    def _said_before(self, matter: Matter) -> set[str]:
        before = [item for item in matter.timeline.items if item.day < matter.last.day][-3:]
        lines = (line for each in self._excerpts(before, None) for line in each.text.split("\n"))
        return {*map(wording, lines)} - {""}

    def setting_of(self, item: IndexedItem) -> str:
        """Its subject, or if it has none, what it says."""
        found = [*self._excerpts([item], _OF_A_STEP)]
        return " ".join(
            e.text if is_generic_wording(e.subject) else e.subject or e.text for e in found
        )

    def recurs(self, item: IndexedItem) -> bool:
        return bool(item.thread) and len({i.day for i in self._threads.of(item).items}) > 1

    def key_of(self, item: IndexedItem) -> str:
        return self._names.get(item.first, ("", ""))[0]

    def quotes(self, items: list[IndexedItem]) -> tuple[Quote, ...]:
        wanted = LineChoice(_OF_A_STEP)
        found = (each for item in items for each in self._excerpter.excerpts(item, wanted))
        return tuple(map(Quote.of_item, found))

    def is_routine(self, item: IndexedItem | None) -> bool:
        """Whether it is a chore that has been ticked off in several earlier notes."""
        earlier = self._threads.of(item).items[:-1] if item and item.thread else ()
        return len({each.day for each in earlier if each.cues & Cue.DONE}) >= _FEWEST_TICKS

    def days_after(self, item: IndexedItem) -> int:
        """On how many later days its folder has notes."""
        return sum(day > item.day for day in self._days[item.series])

    @cached_property
    def _threads(self) -> Threads:
        return Threads(self._graph, today(), self._excerpter.is_shown)

    @cached_property
    def _days(self) -> dict[str, set[str]]:
        days = defaultdict(set)
        for item in self.items:
            days[item.series].add(item.day)
        return days

    def _read(self, timeline: Timeline) -> Matter | None:
        telling = [item for item in timeline.state if item.news][-1:] or timeline.state[-1:]
        state = [*self._excerpts(telling, _OF_A_STATE)]
        # Items with other subjects may stand under its heading, and so be on its timeline.
        own = [item for item in timeline.items if item.thread == timeline.id] or timeline.items
        naming = telling[0] if telling[0] in own else own[-1]
        named = [*self._excerpts([naming], _OF_A_STATE)]
        if not (state and named) or any(each.is_gone for each in state):
            return None
        key = self.key_of(naming)
        subject = plain(title_of(named)).rstrip(":")
        as_a_turn = f"{subject} "  # "[Ana]" alone is a speaker too.
        if _says_little(as_a_turn) and (key or speaker_in(as_a_turn)):
            # "URL: shop#12" is known by the heading above it, and "Ana: to do" is no matter.
            subject = plain(named[0].under) or subject or one_line(key) if key else ""
        elif _DATE_FIRST.match(subject) and not key:
            subject = ""  # "2020-05-11: still waiting" is a report on the matter above it.
        is_matter = subject and (is_ticket(key) or not self._is_heading(timeline, subject))
        last = timeline.items[-1]
        ends = (each.text or each.subject for each in self._excerpts([last], _OF_A_STATE))
        is_closed = bool(last.cues & Cue.DONE) or any(map(_DONE.search, ends))
        return Matter(timeline, subject, state, is_closed) if is_matter else None

    def _excerpts(self, items: list[IndexedItem], room: int | None) -> Iterator[Excerpt]:
        return (e for item in items for e in self._excerpter.excerpts(item, LineChoice(room)))

    def _is_heading(self, timeline: Timeline, subject: str) -> bool:
        """As "Main topic" is: a few words, which what is said under them does not take up."""
        named, days = content_words(subject), {item.day for item in timeline.items}
        every = self._days[timeline.items[-1].series]
        if is_generic_wording(subject) or heads_tasks(subject):
            return True
        if len(days) >= max(_FEWEST_DAYS, _NEARLY_ALL * len(every)):
            return True
        if len(named) > _WORDS_OF_A_HEADING:
            return False
        steps = self._excerpts(timeline.steps[-_STEPS_READ:], _OF_A_STEP)
        said = [content_words(each.text) for each in steps if each.subject]
        echoes = sum(len(named & stems) * 2 >= len(named) for stems in said)
        return len(timeline.items) > 2 and echoes * 3 < len(said)
