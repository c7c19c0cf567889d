"""What was decided, what changed, what is open, and what a later note puts in doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from mygraph.core.candidates import Candidate
from mygraph.core.printing import listed
from mygraph.core.records import is_day
from mygraph.core.vocabulary import ACCEPTED, HIGH, MENTIONED_IN, STATEMENT_TYPES
from mygraph.core.words import content_words
from mygraph.reports.analytics.attention import answered_questions
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.digest.claims import Claim, claims_of
from mygraph.reports.digest.conflicts import conflicts
from mygraph.reports.digest.later import LaterNotes
from mygraph.reports.digest.row_writer import RowWriter, follow
from mygraph.reports.digest.rows import (
    FIRST_SCREEN,
    NO_OWNER,
    Digest,
    Row,
    Section,
    Track,
)
from mygraph.reports.digest.threads import Matter, NoteThreads
from mygraph.search.threads.joining import days_before
from mygraph.search.threads.tables import IndexedItem
from mygraph.sources.cues import Cue
from mygraph.store.graph import Graph

T = TypeVar("T")
_LATELY, _LONG_AGO = 30, 180  # days
_FEWEST_WORDS = 4  # that are news. "Yes please" is not.
_FEWEST_RETURNS, _FEWEST_MISSED = 3, 3  # days with notes
_OF_A_FIRM_ONE = 3  # For so many later days with notes it is current, however far apart they are.
_TRACKS, _OWNERS, _STEPS_OF_A_TRACK = 10, 6, 100
_SOON = re.compile(r"(?i)\b(?:today|tonight|tomorrow|(?:this|next) (?:week|meeting|time))\b")
_PUT_ASIDE = re.compile(
    r"(?i)\b(?:backlog|postponed|deferred|shelved|parked|dropped|low priority|not needed"
    r"|no longer|(?:to|will) close)\b"
)


def digest_of(
    graph: Graph, snapshot: Snapshot, waiting: Sequence[Candidate], since: str, limit: int
) -> Digest:
    """`since` is a day, or empty for the last month that has notes. A list has `limit` rows."""
    return _Digester(graph, snapshot, waiting, since, limit).digest()


class _Digester:
    def __init__(
        self, graph: Graph, snapshot: Snapshot, waiting: Sequence[Candidate], since: str, limit: int
    ) -> None:
        self._graph, self._snapshot, self._limit = graph, snapshot, limit
        self._threads = NoteThreads(graph, has_notes=snapshot.has_notes)
        self._claims = claims_of(graph, snapshot, waiting)
        # From the newest note and not from today, so that a holiday does not empty the report.
        days = [item.day for item in self._threads.items[:1]] or [c.day for c in self._claims[:1]]
        self._until = next(filter(is_day, days), "")
        self._since = since or days_before(self._until, _LATELY)
        self._long_ago = days_before(self._since, _LONG_AGO)
        self._is_since_given = bool(since)

    def digest(self) -> Digest:
        rows = RowWriter(self._snapshot, self._threads, self._until)
        decided, recurring = self._decided(), self._recurring()
        recent = [*filter(self._is_recent, decided)]
        reversals = [*conflicts(self._graph, self._claims)]
        doubted = {old for old, _, _ in reversals}
        undoubted = [claim for claim in decided if claim not in doubted]
        shown = dict.fromkeys([*recent, *self._last_decided(undoubted, FIRST_SCREEN - len(recent))])
        told = {*recurring, *(self._threads.matter_of(claim.latest.item) for claim in recent)}
        answered = answered_questions(self._snapshot)
        standing = [c for c in self._claims if not (c.has_ended or c.node.is_done)]
        undone = [c for c in standing if not c.is_settled_in_place and c.node.id not in answered]
        tasks = [
            c for c in undone if c.node.is_task and not self._threads.is_routine(c.latest.item)
        ]
        questions = [claim for claim in undone if claim.node.type == "question"]
        current, older = self._by_owner(tasks)
        changed = [matter for matter in self._changed() if matter not in told]
        listed_items = {claim.latest.item for claim in (*shown, *current)}
        new = self._threads.new_since(self._since)
        new = [matter for matter in new if listed_items.isdisjoint(matter.timeline.items)]
        sections = [
            self._section(
                "decided",
                "Latest decisions" if len(shown) > len(recent) else "Decided lately",
                "Each with the latest word on its thread, if there is one.",
                rows.decision,
                [*shown],
                [claim for claim in decided if claim not in shown],
            ),
            self._section(
                "changed",
                "What changed",
                "Earlier matters that were closed or have news, and then new ones.",
                rows.change,
                [*changed, *new],
            ),
            self._section(
                "tasks",
                "Open tasks",
                f"No later note says that they are done. {_shares(current)}".strip(),
                rows.open_claim,
                current,
                older,
            ),
            self._section(
                "questions",
                "Open questions",
                "No later note takes these up.",
                rows.open_claim,
                *_parted(questions, self._is_current),
            ),
            self._section(
                "recurring",
                "Keeps coming back",
                "Still on the agenda, with no outcome so far.",
                rows.recurring,
                recurring,
            ),
            self._section(
                "quiet",
                "Went quiet while open",
                "The last word left something to do, and later notes do not mention it.",
                rows.quiet,
                *self._quiet(older),
            ),
            self._section(
                "conflicts",
                "Possible reversals",
                "A later note seems to disagree. Only you can say whether it replaces the earlier.",
                rows.conflict,
                reversals,
            ),
            self._section(
                "gone",
                "Evidence that has left its note",
                "You accepted these, and the note no longer says them.",
                rows.gone,
                self._gone(),
            ),
        ]
        unreviewed = sum(claim.is_unreviewed for claim in self._claims)
        return Digest(self._since, self._until, sections, self._tracks(), unreviewed)

    def _section(
        self,
        name: str,
        title: str,
        about: str,
        row: Callable[[T], Row],
        found: Sequence[T],
        older: Sequence[T] = (),
    ) -> Section:
        rows, older_rows = ([*map(row, each[: self._limit])] for each in (found, older))
        return Section(name, title, about, rows, len(found), older_rows, len(older))

    def _is_recent(self, claim: Claim) -> bool:
        """Among dated notes, an undated one is never taken for the newest."""
        return max(claim.first_day, claim.node.ended_at) >= self._since

    def _is_current(self, claim: Claim) -> bool:
        """Of a task or a question: whether it is the latest word on a live matter."""
        item = claim.latest.item
        if not claim.day or claim.node.due >= self._until > "":
            return True
        if self._threads.later(claim) or self._has_lapsed(claim):
            return False
        if item and self._threads.days_after(item) <= (_OF_A_FIRM_ONE if claim.is_firm else 0):
            return True
        matter = self._threads.matter_of(item)
        return (matter.days[-1] if matter and claim.is_firm else claim.day) >= self._since

    def _has_lapsed(self, claim: Claim) -> bool:
        """Whether it was an arrangement for a time that a later note has passed."""
        item = claim.latest.item
        if not (item and self._threads.days_after(item)):
            return False
        if _SOON.search(claim.latest.cited.excerpt):
            return claim.node.confidence != HIGH  # A firm one is overdue instead.
        return bool(_SOON.search(self._threads.setting_of(item)))

    def _decided(self) -> list[Claim]:
        """The firm ones first, and of one item's only the first before those of other items."""
        decisions = [claim for claim in self._claims if claim.node.type == "decision"]
        seen, ranks = set(), {}
        for claim in sorted(decisions, key=lambda claim: claim.node.confidence != HIGH):
            is_doubted = claim.has_ended or bool(claim.latest.cited.warnings)
            place = claim.latest.item or claim
            is_minor = is_doubted or place in seen or claim.node.confidence != HIGH
            ranks[claim] = is_minor and self._is_recent(claim)
            seen.add(place)
        return sorted(decisions, key=ranks.__getitem__)

    def _last_decided(self, decisions: list[Claim], count: int) -> list[Claim]:
        """One from each of the last notes that have a firm one, for a month with few."""
        by_note: dict[tuple[str, str], Claim] = {}
        for claim in decisions:
            node, note = claim.node, (claim.latest.cited.source_id, claim.day)
            is_firm = node.state == ACCEPTED or (node.confidence == HIGH and not node.state)
            if is_firm and not claim.has_ended and claim.day and not self._is_recent(claim):
                held = by_note.setdefault(note, claim)
                by_note[note] = claim if node.confidence == HIGH != held.node.confidence else held
        found = [*by_note.values()]
        if count < FIRST_SCREEN:  # Old ones would only dilute those that there are.
            found = [claim for claim in found if claim.day >= self._long_ago]
        return [] if self._is_since_given else found[: max(count, 0)]

    def _changed(self) -> list[Matter]:
        """Long matters first, and of those what is newest or has come to an end."""
        found = [
            matter
            for matter in self._threads.matters
            if matter.last.day >= self._since and matter.last.day > matter.days[0]
            if matter.is_closed or len(content_words(self._threads.news(matter))) >= _FEWEST_WORDS
        ]

        def weight(matter: Matter) -> float:
            has_ended = matter.is_closed or bool(matter.last.cues & Cue.OUTCOME)
            return len(matter.days) * (1 + has_ended) / (2 + self._threads.days_after(matter.last))

        return sorted(found, key=weight, reverse=True)

    def _by_owner(self, tasks: list[Claim]) -> tuple[list[Claim], list[Claim]]:
        """The current ones, of the owner with the newest task first; and the older ones."""
        current, older = _parted(tasks, self._is_current)
        owners: dict[str, list[Claim]] = defaultdict(list)
        for task in current:
            owners[task.owner].append(task)
        unowned = owners.pop(NO_OWNER, [])
        unowned.sort(key=lambda task: task.node.confidence != HIGH)
        return [*(task for own in owners.values() for task in own), *unowned], older

    def _recurring(self) -> list[Matter]:
        found = [
            matter
            for matter in self._threads.matters
            if matter.is_open and len(matter.days) >= _FEWEST_RETURNS
            if matter.days[-1] >= self._since and not matter.timeline.outcome
            if self._threads.days_after(matter.timeline.items[-1]) <= 1
            if not _PUT_ASIDE.search(matter.latest_words)
        ]
        return sorted(found, key=lambda matter: -len(matter.days))

    def _quiet(self, tasks: list[Claim]) -> tuple[list[Matter | Claim], list[Matter | Claim]]:
        """Those worth a reminder, and the rest. Of each, the most discussed and recent first."""
        later, threads = LaterNotes(self._graph, self._threads), self._threads
        found: dict[Matter | Claim, tuple[IndexedItem, float]] = {}
        for matter in threads.matters:
            cues, listed_last = matter.last.cues, matter.timeline.items[-1]
            is_open = matter.is_open and cues & (Cue.TASK | Cue.QUESTION) and not cues & Cue.OUTCOME
            is_quiet = listed_last.day < self._since and self._is_missed(listed_last)
            if is_open and is_quiet and not later.take_up(listed_last, matter.subject):
                found[matter] = matter.last, len(matter.timeline.steps) + len(matter.days) / 4
        seen = set()
        for task in tasks:
            item, subject = task.latest.item, task.parts[0]
            if not (item and subject and task.is_firm) or task.day < self._long_ago:
                continue
            is_once = (task.day, item.thread or item) not in seen and not threads.recurs(item)
            # What was due within days and is never heard of again was most likely done.
            is_quiet = self._is_missed(item) and not _SOON.search(task.node.label)
            if is_once and is_quiet and not later.take_up(item, subject, task.node.label):
                found[task] = item, 1
                seen.add((task.day, item.thread or item))

        def rank(each: Matter | Claim) -> float:
            item, weight = found[each]
            return threads.days_after(item) / weight

        def is_worth_it(each: Matter | Claim) -> bool:
            if isinstance(each, Claim):
                return True
            is_bare = not each.latest_words and not each.is_task
            is_aside = _PUT_ASIDE.search(each.latest_words)
            return each.last.day >= self._long_ago and not (is_bare or is_aside)

        return _parted(sorted(found, key=rank), is_worth_it)

    def _is_missed(self, item: IndexedItem) -> bool:
        return self._threads.days_after(item) >= _FEWEST_MISSED

    def _gone(self) -> list[str]:
        snapshot = self._snapshot
        lost = (e for e in snapshot.edges if snapshot.gone and e.key in snapshot.gone)
        ids = dict.fromkeys(edge.src for edge in lost if edge.type == MENTIONED_IN)
        return [key for key in ids if snapshot.nodes[key].type in STATEMENT_TYPES]

    def _tracks(self) -> list[Track]:
        """The threads with the most steps. One counts for less the longer ago it ended."""

        def weight(matter: Matter) -> float:
            missed = self._threads.days_after(matter.timeline.items[-1])
            return (len(matter.timeline.steps) + len(matter.days) / 4) / (1 + missed / 8)

        discussed = [matter for matter in self._threads.matters if matter.is_discussed]
        main = sorted(discussed, key=weight, reverse=True)[: min(self._limit, _TRACKS)]
        return [
            Track(
                id=matter.timeline.id,
                subject=matter.subject,
                state="closed" if matter.is_closed else "open" if matter.is_open else "",
                days=matter.days,
                steps=self._threads.quotes(matter.timeline.steps[-_STEPS_OF_A_TRACK:]),
                actions=(follow(matter),),
            )
            for matter in sorted(main, key=lambda matter: matter.days[0])
        ]


def _parted(found: list[T], test: Callable[[T], bool]) -> tuple[list[T], list[T]]:
    return [each for each in found if test(each)], [each for each in found if not test(each)]


def _shares(tasks: list[Claim]) -> str:
    counts = Counter(owner for task in tasks for owner in task.node.owners).most_common(_OWNERS)
    if not counts or len(tasks) <= FIRST_SCREEN:
        return ""
    return listed([f"{owner} has {count:,}" for owner, count in counts]) + "."
