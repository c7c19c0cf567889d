"""What was decided, what changed, what is open, and what a later note puts in doubt."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import TypeVar

from mygraph.core.candidates import Candidate
from mygraph.core.printing import counted, listed
from mygraph.core.records import is_day
from mygraph.core.vocabulary import ACCEPTED, HIGH, MENTIONED_IN, STATEMENT_TYPES
from mygraph.core.words import content_words
from mygraph.reports.analytics.attention import answered_questions
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.digest.claims import Claim, claims_of
from mygraph.reports.digest.conflicts import conflicts
from mygraph.reports.digest.rows import (
    FIRST_SCREEN,
    NO_OWNER,
    Action,
    Digest,
    Quote,
    Row,
    Section,
    Track,
)
from mygraph.reports.digest.threads import Matter, NoteThreads
from mygraph.search.threads.joining import days_before
from mygraph.sources.cues import Cue
from mygraph.store.graph import Graph

T = TypeVar("T")
_LATELY, _LONG_AGO = 30, 180  # days
_FEWEST_WORDS = 4  # that are news. "Yes please" is not.
_FEWEST_RETURNS, _FEWEST_MISSED = 3, 3  # days with notes
# For how many later days with notes one is current, however far apart those are.
_OF_A_QUESTION, _OF_A_FIRM_TASK = 8, 3
_TRACKS, _OWNERS = 10, 6
_STEPS_OF_A_ROW, _STEPS_OF_A_TRACK = 4, 100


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

    def digest(self) -> Digest:
        decided, recurring = self._decided(), self._recurring()
        recent = [*filter(self._is_recent, decided)]
        shown = {*(recent or _last_decided([c for c in decided if not self._later(c)]))}
        told = {*recurring, *map(self._matter, recent)}
        answered = answered_questions(self._snapshot)
        standing = [c for c in self._claims if not (c.has_ended or c.node.is_done)]
        undone = [c for c in standing if not c.is_settled_in_place and c.node.id not in answered]
        tasks = [
            c for c in undone if c.node.is_task and not self._threads.is_routine(c.latest.item)
        ]
        questions = [claim for claim in undone if claim.node.type == "question"]
        current, older = self._by_owner(tasks)
        long_ago = days_before(self._since, _LONG_AGO)
        sections = [
            self._section(
                "decided",
                "Last decided" if shown and not recent else "Decided lately",
                "Each with the latest word on its thread, if there is one.",
                self._decision_row,
                *_parted(decided, shown.__contains__),
            ),
            self._section(
                "changed",
                "What changed",
                "Matters from earlier notes that were closed, or have news.",
                self._change_row,
                [matter for matter in self._changed() if matter not in told],
            ),
            self._section(
                "tasks",
                "Open tasks",
                f"No later note says that they are done. {_shares(current)}".strip(),
                self._open_row,
                current,
                older,
            ),
            self._section(
                "questions",
                "Open questions",
                "No later note takes these up.",
                self._open_row,
                *_parted(questions, self._is_current),
            ),
            self._section(
                "recurring",
                "Keeps coming back",
                "Still on the agenda, with no outcome so far.",
                self._recurring_row,
                recurring,
            ),
            self._section(
                "quiet",
                "Went quiet while open",
                "The last word left something to do, and later notes do not mention it.",
                self._quiet_row,
                *_parted(self._quiet(), lambda matter: matter.days[-1] >= long_ago),
            ),
            self._section(
                "conflicts",
                "Possible reversals",
                "A later note seems to disagree. Only you can say whether it replaces the earlier.",
                self._conflict_row,
                [*conflicts(self._graph, self._claims)],
            ),
            self._section(
                "gone",
                "Evidence that has left its note",
                "You accepted these, and the note no longer says them.",
                self._gone_row,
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

    def _matter(self, claim: Claim) -> Matter | None:
        return self._threads.matter_of(claim.latest.item)

    def _later(self, claim: Claim) -> Matter | None:
        """Its thread, if that has had news since or has been closed."""
        matter = self._matter(claim)
        return matter if matter and matter.last.day > claim.day else None

    def _is_recent(self, claim: Claim) -> bool:
        """Among dated notes, an undated one is never taken for the newest."""
        return max(claim.first_day, claim.node.ended_at) >= self._since

    def _is_current(self, claim: Claim) -> bool:
        """Of a task or a question: whether it is the latest word on a live matter."""
        matter, item = self._matter(claim), claim.latest.item
        if not claim.day or claim.node.due >= self._until > "":
            return True
        if matter and matter.last.day > claim.day:
            return False
        lasts = _OF_A_FIRM_TASK if claim.node.confidence == HIGH else 0
        lasts = lasts if claim.node.is_task else _OF_A_QUESTION
        if item and self._threads.days_after(item) <= lasts:
            return True
        return (matter.days[-1] if matter else claim.day) >= self._since

    def _age(self, day: str) -> str:
        if not (is_day(day) and self._until):
            return ""
        days = (date.fromisoformat(self._until) - date.fromisoformat(day)).days
        return counted(days, "day") if days > 0 else ""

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

    def _changed(self) -> list[Matter]:
        """Long matters first, and of those what is newest or has come to an end."""
        found = [
            matter
            for matter in self._threads.matters
            if matter.last.day >= self._since and matter.last.day > matter.days[0]
            if matter.is_closed or len(content_words(matter.latest_words)) >= _FEWEST_WORDS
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
            owners[_owner(task)].append(task)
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
        ]
        return sorted(found, key=lambda matter: -len(matter.days))

    def _quiet(self) -> list[Matter]:
        """Those that were discussed most, and dropped most recently, first."""
        missed = {
            matter: self._threads.days_after(matter.timeline.items[-1])
            for matter in self._threads.matters
            if matter.is_open and matter.days[-1] < self._since
            if matter.last.cues & (Cue.TASK | Cue.QUESTION) and not matter.last.cues & Cue.OUTCOME
        }
        found = [
            matter
            for matter, days in missed.items()
            if days >= _FEWEST_MISSED and not self._threads.is_taken_up_later(matter)
        ]
        return sorted(found, key=lambda matter: missed[matter] ** 2 / len(matter.days))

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

        main = sorted(self._threads.matters, key=weight, reverse=True)[: min(self._limit, _TRACKS)]
        return [
            Track(
                id=matter.timeline.id,
                subject=matter.subject,
                state="closed" if matter.is_closed else "open" if matter.is_open else "",
                days=matter.days,
                steps=self._threads.quotes(matter.timeline.steps[-_STEPS_OF_A_TRACK:]),
                actions=(_follow(matter),),
            )
            for matter in sorted(main, key=lambda matter: matter.days[0])
        ]

    def _claim_row(self, claim: Claim, notes: list[str], actions: list[Action]) -> Row:
        quotes = [Quote.of_claim(mention.cited) for mention in claim.mentions[::-1]]
        if later := self._later(claim):
            if later.is_closed:
                notes.append(f"its thread was closed on {later.last.day}")
            elif later.latest_words:
                notes.append(f"later, on {later.last.day}: “{later.latest_words}”")
            quotes = [*self._threads.quotes([later.last]), *quotes]
        cited = claim.latest.cited
        if matter := self._matter(claim):
            actions.append(_follow(matter))
        elif cited.line:
            actions.append(Action.of("Print the lines round it", "show", cited.place))
        return Row(
            id=claim.node.id,
            subject=claim.parts[0],
            text=claim.parts[1],
            place=cited.place,
            note=" · ".join(filter(None, notes)),
            is_unreviewed=claim.is_unreviewed,
            quotes=tuple(quotes),
            actions=tuple(actions),
        )

    def _decision_row(self, claim: Claim) -> Row:
        node = claim.node
        notes = [claim.day if claim.day not in claim.latest.cited.place else ""]
        if claim.has_ended:
            ending = node.state if claim.is_waiting else node.status
            notes.append(f"{ending} on {node.ended_at}" if node.ended_at else f"since {ending}")
        elif node.state == "proposed":
            notes.append("only proposed")
        return self._claim_row(claim, notes, [])

    def _open_row(self, claim: Claim) -> Row:
        node, age = claim.node, self._age(claim.first_day)
        notes = [f"open for {age}" if age else "new" if claim.day else ""]
        if node.due:
            notes.append(f"{'was due' if node.due < self._until else 'due'} {node.due}")
        if claim.is_waiting:
            actions = []
        elif node.is_task:
            actions = [Action.of("Mark it done", "edit --state done", node.id)]
        else:
            answer = "Record the answer that you then type, ending with Ctrl-D"
            actions = [
                Action.of(answer, "remember - --answers", node.id),
                Action.of("Retire the question, unanswered", "retract", node.id),
            ]
        row = self._claim_row(claim, notes, actions)
        return replace(row, owner=_owner(claim)) if node.is_task else row

    def _thread_row(self, matter: Matter, note: str) -> Row:
        quotes = self._threads.quotes(matter.timeline.steps[: -_STEPS_OF_A_ROW - 1 : -1])
        # What was said before it was closed would read as if it were still so.
        is_stale = matter.is_closed and not matter.last.news
        words = "" if is_stale or not matter.latest_words else f"“{matter.latest_words}”"
        cited = quotes[0] if is_stale and quotes else Quote.of_item(matter.state[0])
        return Row(
            id=matter.timeline.id,
            subject=matter.subject,
            text=f"Closed. {words}".strip() if matter.is_closed else words,
            place=cited.place,
            note=note,
            quotes=quotes,
            actions=(_follow(matter),),
        )

    def _change_row(self, matter: Matter) -> Row:
        what = "closed" if matter.is_closed else "news"
        return self._thread_row(matter, f"{what} on {matter.last.day} · {_history(matter)}")

    def _recurring_row(self, matter: Matter) -> Row:
        return self._thread_row(matter, f"{_history(matter)}, last on {matter.days[-1]}")

    def _quiet_row(self, matter: Matter) -> Row:
        quiet = f"quiet for {self._age(matter.days[-1])}"
        return self._thread_row(matter, f"{quiet} · {_history(matter)}")

    def _conflict_row(self, conflict: tuple[Claim, Claim, str]) -> Row:
        old, new, reason = conflict
        actions = []
        if not (old.is_waiting or new.is_waiting):
            retire = "Retire the earlier one in favour of the later"
            actions = [
                Action.of(retire, "supersede", old.node.id, new.node.id),
                Action.of("Keep both, and stop listing this pair", "confirm", old.node.id),
            ]
        return Row(
            id=old.node.id,
            subject=new.parts[0] or old.parts[0],
            text="",
            place="",
            note=reason,
            is_unreviewed=old.is_unreviewed or new.is_unreviewed,
            actions=tuple(actions),
            sides=(Quote.of_claim(old.latest.cited), Quote.of_claim(new.latest.cited)),
        )

    def _gone_row(self, node_id: str) -> Row:
        snapshot = self._snapshot
        lost = [snapshot.cite(e) for e in snapshot.mentions(node_id) if e.key in snapshot.gone]
        return Row(
            id=node_id,
            subject="",
            text=snapshot.nodes[node_id].label,
            place=lost[0].place,
            note="no longer in the note",
            quotes=tuple(map(Quote.of_claim, lost)),
            actions=(
                Action.of("Keep it: it still holds", "confirm", node_id),
                Action.of("Retire it: it no longer holds", "retract", node_id),
            ),
        )


def _parted(found: list[T], test: Callable[[T], bool]) -> tuple[list[T], list[T]]:
    return [each for each in found if test(each)], [each for each in found if not test(each)]


def _last_decided(decisions: list[Claim]) -> list[Claim]:
    """The firmest of each of the last few notes that have a firm one."""
    by_note: dict[tuple[str, str], Claim] = {}
    for claim in decisions:
        node, note = claim.node, (claim.latest.cited.source_id, claim.day)
        is_firm = node.state == ACCEPTED or (node.confidence == HIGH and not node.state)
        if is_firm and claim.day and not claim.has_ended:
            held = by_note.setdefault(note, claim)
            by_note[note] = claim if node.confidence == HIGH != held.node.confidence else held
    return [*by_note.values()][:FIRST_SCREEN]


def _shares(tasks: list[Claim]) -> str:
    counts = Counter(owner for task in tasks for owner in task.node.owners).most_common(_OWNERS)
    if not counts or len(tasks) <= FIRST_SCREEN:
        return ""
    return listed([f"{owner} has {count:,}" for owner, count in counts]) + "."


def _owner(task: Claim) -> str:
    return listed(task.node.owners) or NO_OWNER


def _follow(matter: Matter) -> Action:
    return Action.of("Print its whole thread", "thread", matter.timeline.id)


def _history(matter: Matter) -> str:
    return f"came up {len(matter.days):,} times since {matter.days[0]}"
