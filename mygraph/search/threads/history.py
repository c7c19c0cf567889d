"""A thread as people read it: its subject, each step in its own words, and where it stands."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError
from mygraph.core.printing import counted, masked, one_line
from mygraph.core.words import content_words
from mygraph.search.threads import tables
from mygraph.search.threads.excerpts import Excerpt, Excerpter, LineChoice
from mygraph.search.threads.printing import cited, quoted, said_in, title_of
from mygraph.search.threads.tables import IndexedItem
from mygraph.search.threads.timeline import Threads, Timeline
from mygraph.store.graph import Graph

if TYPE_CHECKING:
    from mygraph.search.threads.ranking import Answer

_OF_A_STEP, _OF_THE_STATE, _IN_A_LIST = 210, 600, 60  # tokens
_MOST_LOOKED_AT, _MOST_OTHERS = 3000, 5
_FEWEST_STEPS = 3  # of a thread that tells more than the items with the same words do
_NEARLY_ALL, _MOST = 0.9, 0.35  # of the words asked for


@dataclass(frozen=True)
class ThreadSummary:
    id: str  # empty for items that only have some words in common
    subject: str
    first_date: str
    last_date: str
    mentions: int
    is_open: bool
    state: tuple[Excerpt, ...]  # the latest that says something

    def __str__(self) -> str:
        days = " to ".join(dict.fromkeys(filter(None, (self.first_date, self.last_date))))
        facts = [counted(self.mentions, "mention"), days, "open" if self.is_open else "", self.id]
        return f"{one_line(self.subject, 200)} ({one_line(', '.join(filter(None, facts)))})"


@dataclass(frozen=True)
class Thread(ThreadSummary):
    """`str()` gives its timeline as text."""

    steps: tuple[Excerpt, ...]  # the oldest first, less those that only repeat or name the subject
    omitted: int  # earlier steps, beyond the limit
    others: tuple[ThreadSummary, ...]  # that fit the same words

    def __str__(self) -> str:
        return masked("\n".join(self._lines())) + "\n"

    def _lines(self) -> Iterator[str]:
        yield from (f"# {super().__str__()}", "")
        if self.omitted:
            yield f"- ({counted(self.omitted, 'earlier step')} not shown)"
        for step in self.steps:
            is_latest = step is self.steps[-1] and step.date and len(self.steps) > 1
            yield f"- {'latest: ' if is_latest else ''}{cited(step, self.subject)}"
            yield from quoted(said_in(step, self.subject), "  ")
        if self.state and self.state[-1].date < self.last_date:
            yield f"- last mentioned on {one_line(self.last_date)}, with nothing new"
        if self.others:
            yield from ("", "## Other Threads on This", *(f"- {each}" for each in self.others))


class Histories:
    def __init__(self, graph: Graph) -> None:
        tables.catch_up(graph)
        self._graph, self._excerpter = graph, Excerpter(graph)
        self._threads = Threads(graph, is_shown=self._excerpter.is_shown)

    def recent(self, limit: int) -> list[ThreadSummary]:
        """Those with several items, the one with the latest news first."""
        items = tables.newest(self._graph, "", date.today().isoformat(), (), _MOST_LOOKED_AT)
        found: dict[str, ThreadSummary] = {}
        for item in items:
            timeline = self._threads.of(item)
            is_news = item.news and timeline.is_step(item) and _days(timeline.items) > 1
            if is_news and timeline.id not in found and (summary := self._summary(timeline)):
                found[timeline.id] = summary
            if len(found) == limit:
                break
        return sorted(found.values(), key=lambda each: each.state[-1].date, reverse=True)

    def timeline_at(self, thread_id: str) -> Timeline:
        timeline = self._threads.timeline(self._threads.survivor(thread_id))
        if not timeline.items:
            raise NotFoundError(
                f"No thread has the id {thread_id!r}. `{command_line('thread')}` lists some."
            )
        return timeline

    def of_item(self, item: IndexedItem, limit: int) -> Thread:
        return self.told(self._threads.of(item), limit)

    def named_by(self, answer: "Answer", limit: int) -> Thread:
        """The thread that fits some words best. Where they name none, the items that have them."""
        asked = one_line(answer.intent.text, 100)
        matches = [match for match in answer.matches if match.coverage >= _MOST]
        if answer.doubt and answer.doubt.is_strong:
            matches = []
        worth: dict[Timeline, float] = {}
        about: set[IndexedItem] = set()  # those with all the words in their subject
        for match in matches:
            timeline = self._threads.of(match.item)
            if timeline not in worth and (summary := self._summary(timeline)):
                named = _share(answer.intent.words, summary.subject)
                worth[timeline] = match.score * (1 + named) * (2 + math.log(summary.mentions))
                about.update(timeline.items if named == 1 else ())
        timelines = sorted(worth, key=lambda each: -worth[each])
        if not timelines:
            raise NotFoundError(
                f"No thread is about {asked!r}. `{command_line('thread')}` lists some."
            )
        best, subject = timelines[0], ""
        having = [match.item for match in matches if match.coverage >= _NEARLY_ALL]
        is_own = any(item in about for item in best.items) and len(best.items) > 1
        if not is_own and (section := self._section_named(answer.intent.words, having)):
            best, subject = section
        elif not is_own and _days(best.steps) < min(_FEWEST_STEPS, _days(having)):
            having = [*about] if len(about) >= _FEWEST_STEPS else having
            items = sorted({*having, *best.items}, key=lambda item: (item.day, item.first))
            best, subject = Timeline("", tuple(items)), f"Items that mention “{asked}”"
        near = (each for each in timelines if worth[each] >= worth[timelines[0]] / 3)
        others = [each for each in near if each != best and len(each.items) > 1]
        scores = {row: score for match in matches for row, score in match.lines.items()}
        return self.told(best, limit, subject, others[:_MOST_OTHERS], None if best.id else scores)

    def told(
        self,
        timeline: Timeline,
        limit: int,
        subject: str = "",
        others: Sequence[Timeline] = (),
        scores: dict[int, float] | None = None,
    ) -> Thread:
        """With its last `limit` steps. `scores` choose among the lines of a long one."""
        steps, state = [], []
        shown = timeline.steps if timeline.id else timeline.items
        for item in shown[-limit:]:
            is_state = item in timeline.state if timeline.id else item == shown[-1]
            room = _OF_THE_STATE if is_state and not scores else _OF_A_STEP
            wanted = LineChoice(room, scores or {}, with_boilerplate=not item.news)
            excerpts = self._excerpts(item, wanted)
            steps += excerpts
            state += excerpts if is_state else []
        if not steps:
            raise NotFoundError("That thread's words are private, or were removed.")
        is_section = timeline.id and all(item.thread != timeline.id for item in timeline.items)
        is_section = is_section and timeline.id == timeline.items[-1].section
        return Thread(
            id=timeline.id,
            subject=subject or (steps[-1].under if is_section else self._title(timeline, steps)),
            first_date=timeline.items[0].day,
            last_date=timeline.items[-1].day,
            mentions=timeline.mentions,
            is_open=timeline.is_open and bool(timeline.id) and not is_section,
            state=tuple(state),
            steps=tuple(steps),
            omitted=max(len(shown) - limit, 0),
            others=tuple(filter(None, map(self._summary, others))),
        )

    def _excerpts(self, item: IndexedItem, wanted: LineChoice) -> list[Excerpt]:
        """Masked here, since a program reads them without printing the thread."""
        found = self._excerpter.excerpts(item, wanted, self._threads.id_of(item))
        return [each.with_secrets_masked() for each in found]

    def _title(self, timeline: Timeline, shown: list[Excerpt]) -> str:
        """The latest subject of its own items. Others may only stand under its heading."""
        return title_of([each for each in shown[::-1] if each.thread == timeline.id] or shown[::-1])

    def _section_named(
        self, words: Sequence[str], items: list[IndexedItem]
    ) -> tuple[Timeline, str] | None:
        """A template's heading, such as a standing agenda item, is a thread when it is named."""
        for item in {item.section: item for item in items if item.section}.values():
            for excerpt in self._excerpter.excerpts(item, LineChoice(_IN_A_LIST))[:1]:
                heading = content_words(excerpt.under)
                if _share(words, excerpt.under) == 1 and len(heading) <= 2 * len(words) + 1:
                    return self._threads.timeline(item.section), excerpt.under
        return None

    def _summary(self, timeline: Timeline) -> ThreadSummary | None:
        """None if no word of its state may be shown."""
        wanted = LineChoice(_IN_A_LIST, with_boilerplate=len(timeline.steps) > 1)
        state = [each for item in timeline.state for each in self._excerpts(item, wanted)]
        if not state:
            return None
        return ThreadSummary(
            id=timeline.id,
            subject=self._title(timeline, state),
            first_date=timeline.items[0].day,
            last_date=timeline.items[-1].day,
            mentions=timeline.mentions,
            is_open=timeline.is_open,
            state=tuple(state),
        )


def _days(items: Sequence[IndexedItem]) -> int:
    return len({item.day for item in items})


def _share(words: Sequence[str], text: str) -> float:
    """Of the words, those that the text has."""
    wanted = content_words(" ".join(words))
    return len(wanted & content_words(text)) / len(wanted) if wanted else 0
