"""A claim or a thread as a row: what it says, why it is listed, and what can be done."""

from dataclasses import replace
from datetime import date

from mygraph.core.printing import counted
from mygraph.core.records import is_day
from mygraph.core.vocabulary import UNDATED
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.digest.claims import Claim
from mygraph.reports.digest.rows import Action, Quote, Row
from mygraph.reports.digest.threads import Matter, NoteThreads

_STEPS_OF_A_ROW = 4


class RowWriter:
    """Ages count back from `until`."""

    def __init__(self, snapshot: Snapshot, threads: NoteThreads, until: str) -> None:
        self._snapshot, self._threads, self._until = snapshot, threads, until

    def _claim_row(self, claim: Claim, notes: list[str], actions: list[Action]) -> Row:
        quotes = [Quote.of_claim(mention.cited) for mention in claim.mentions[::-1]]
        if later := self._threads.later(claim):
            if later.is_closed:
                notes.append(f"its thread was closed on {later.last.day}")
            elif later.latest_words:
                notes.append(f"later, on {later.last.day}: “{later.latest_words}”")
            quotes = [*self._threads.quotes([later.last]), *quotes]
        cited = claim.latest.cited
        if matter := self._threads.matter_of(claim.latest.item):
            actions.append(follow(matter))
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

    def decision(self, claim: Claim) -> Row:
        node = claim.node
        day = claim.day or UNDATED
        notes = [day if day not in claim.latest.cited.place else ""]
        if claim.has_ended:
            ending = node.state if claim.is_waiting else node.status
            notes.append(f"{ending} on {node.ended_at}" if node.ended_at else f"since {ending}")
        elif node.state == "proposed":
            notes.append("only proposed")
        return self._claim_row(claim, notes, [])

    def open_claim(self, claim: Claim) -> Row:
        node, age = claim.node, self._age(claim.first_day)
        notes = [f"open for {age}" if age else "new" if claim.day else UNDATED]
        if node.due:
            notes.append(f"{'was due' if node.due < self._until else 'due'} {node.due}")
        row = self._claim_row(claim, notes, _settling(claim))
        return replace(row, owner=claim.owner) if node.is_task else row

    def _thread_row(self, matter: Matter, words: str, note: str) -> Row:
        quotes = self._threads.quotes(matter.timeline.steps[: -_STEPS_OF_A_ROW - 1 : -1])
        cited = Quote.of_item(matter.state[0])
        if matter.is_closed and not matter.last.news:
            # What was said before it was closed would read as if it were still so.
            words, cited = "", next(iter(quotes), cited)
        if len(matter.days) > 1:
            times = "twice" if len(matter.days) == 2 else f"{len(matter.days):,} times"
            note += f" · came up {times} since {matter.days[0]}"
        words = words and f"“{words}”"
        return Row(
            id=matter.timeline.id,
            subject=matter.subject,
            text=f"Closed. {words}".strip() if matter.is_closed else words,
            place=cited.place,
            note=note,
            quotes=quotes,
            actions=(follow(matter),),
        )

    def change(self, matter: Matter) -> Row:
        what = "closed" if matter.is_closed else "news" if len(matter.days) > 1 else "new"
        return self._thread_row(matter, self._threads.news(matter), f"{what} on {matter.last.day}")

    def recurring(self, matter: Matter) -> Row:
        return self._thread_row(matter, matter.latest_words, f"last listed on {matter.days[-1]}")

    def quiet(self, found: Matter | Claim) -> Row:
        if isinstance(found, Claim):
            note = f"not mentioned in the {self._age(found.day)} since"
            return self._claim_row(found, [note], _settling(found))
        note = f"no news for {self._age(found.last.day)}"
        if found.days[-1] > found.last.day:
            note += f", last listed on {found.days[-1]}"
        return self._thread_row(found, self._threads.left_open(found), note)

    def conflict(self, conflict: tuple[Claim, Claim, str]) -> Row:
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

    def gone(self, node_id: str) -> Row:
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

    def _age(self, day: str) -> str:
        if not (is_day(day) and self._until):
            return ""
        days = (date.fromisoformat(self._until) - date.fromisoformat(day)).days
        return counted(days, "day") if days > 0 else ""


def follow(matter: Matter) -> Action:
    return Action.of("Print its whole thread", "thread", matter.timeline.id)


def _settling(claim: Claim) -> list[Action]:
    """The ways to end a task or a question."""
    if claim.is_waiting:
        return []
    if claim.node.is_task:
        return [Action.of("Mark it done", "edit --state done", claim.node.id)]
    answer = "Record the answer that you then type, ending with Ctrl-D"
    return [
        Action.of(answer, "remember - --answers", claim.node.id),
        Action.of("Retire the question, unanswered", "retract", claim.node.id),
    ]
