"""Review one card at a time: in order, with bulk verdicts and a way back."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mygraph.changes.review import edit
from mygraph.changes.review.cards import CardMaker, ReviewCard
from mygraph.changes.review.pending import (
    CandidateGroup,
    InGraph,
    candidate_groups,
    gone_from_notes,
)
from mygraph.changes.review.suggestions import dated, own_tie
from mygraph.changes.review.verdicts import (
    Applied,
    UnderReview,
    Verdict,
    apply_verdicts,
    log_verdicts,
)
from mygraph.core.candidates import Candidate, Doubt, Tie
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError
from mygraph.core.records import Json, Node
from mygraph.core.vocabulary import ACCEPT, HIGH, UNDECIDED
from mygraph.search.reversals import Statement
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow
from mygraph.store.store import Store

log = logging.getLogger(__name__)

POLICIES = ("none", "high", "all")
CARD, KIND, SOURCE = "card", "kind", "source"  # how far a verdict reaches
# Of a card's quotes. Each takes reading its note, and a name may be in thousands.
_IN_CONTEXT = 5
# The last few answers are the ones that the owner has in mind.
_RECENT_ANSWERS = 300


@dataclass(frozen=True)
class ReviewStep:
    """A card, and where it stands in a review."""

    card: ReviewCard
    candidate: Candidate  # the first of those on the card
    known: Node | None  # the graph's claim with this id
    position: int
    total: int
    left_of_kind: int
    left_in_source: int


class Review:
    """A walk through candidates. Each verdict is saved in the inbox, so a kill loses none."""

    def __init__(
        self,
        store: Store,
        rows: Sequence[InboxRow],
        sources: Sequence[Node],
        reason: str = "review",
    ) -> None:
        """`sources` are those that were read but are not in the graph yet. `reason` is logged."""
        self._source_ids, self._reason = {source.id for source in sources}, reason
        self._taken_in: Applied | None = None
        self.store, self._inbox, self.rows = store, store.inbox(), rows
        self._groups = candidate_groups(rows)
        self._at = 0
        self._trail: list[tuple[int, list[InboxRow]]] = []  # each answer's place and rows
        self._skipped: set[InboxRow] = set()  # No bulk verdict covers them.
        self._warned: dict[InboxRow, Doubt] = {}  # those of this card that were shown as gone
        self._known: dict[str, Node | None] = {source.id: source for source in sources}
        # Kept up to date, so that a card costs the same however many candidates wait.
        self._accepted: dict[str, list[InboxRow]] = {}
        self._open_of_type, self._open_in_source = Counter[str](), Counter[str]()
        for row in rows:
            self._tally(row, 1)

    def take_in_notes(self) -> None:
        """Ahead of the verdicts, so that their threads are known. One undo still covers both."""
        notes = UnderReview(source_ids=self._source_ids)
        self._taken_in = apply_verdicts(self.store, under_review=notes, reason=self._reason)

    def merge(self, seen_again: Sequence[Candidate] = (), part_of: str | None = None) -> Applied:
        """Commit the verdicts, with the notes that were read."""
        first = self._taken_in
        applied = apply_verdicts(
            self.store,
            under_review=UnderReview(self.rows, self._source_ids, seen_again),
            reason="review" if first and first.changes else self._reason,
            part_of=part_of or (first.outcome.change if first else None),
        )
        return first.followed_by(applied) if first else applied

    def step(self) -> ReviewStep | None:
        """The next claim to decide. A relation is offered only once both its ends are in."""
        while self._at < len(self._groups):
            self._warned = self.gone(self._current())
            self._groups[self._at] = self._groups[self._at].warned_of(self._warned)
            if (rows := self._current()) and self._is_ready(rows[0]):
                return self.store.read(self._step)
            self._at += 1
        return None

    def decide(self, action: str, scope: str = CARD, tie: Tie | None = None) -> int:
        """Give a verdict on this card, and perhaps on all that is left of its kind or source.

        What has a warning is never accepted unseen: it stays to be shown. Returns how many
        candidates were decided.
        """
        group = self._current()
        first = group[0].candidate
        if action == ACCEPT:
            self._warn_of_news(group)
        rest = [
            row
            for row in (self.rows if scope != CARD else ())
            if not row.verdict and row not in self._skipped
            if not (action == ACCEPT and row.outline.doubts)
            if (scope == KIND and row.outline.type == first.type)
            or (scope == SOURCE and row.outline.source_id == first.source_id)
        ]
        # Whoever rejects in bulk from a card that is gone means the others that are gone too.
        if action == ACCEPT or group[0] not in self._warned:
            rest = self._still_said(rest)
        tie = tie or (own_tie(first) if action == ACCEPT else None)
        chosen = list(dict.fromkeys((*(group[:1] if scope == SOURCE else group), *rest)))
        self._trail.append((self._at, chosen))
        self.record(chosen, action, tie)
        return len(chosen)

    def skip(self) -> None:
        """Leave this card in the inbox."""
        self.leave(self._current())
        self._trail.append((self._at, []))
        self._at += 1

    def back(self) -> bool:
        """Take back the last answer. False if there is none."""
        if not self._trail:
            return False
        self._at, chosen = self._trail.pop()
        if not chosen:  # It was skipped.
            self.take_up(self._current())
        self.record(chosen, UNDECIDED)
        return True

    def narrow(self, groups: Sequence[CandidateGroup]) -> None:
        """Start again, with only these as its cards."""
        self._groups, self._at, self._trail = [*groups], 0, []
        self.take_up([row for group in groups for row in group.rows])

    def record(self, rows: Sequence[InboxRow], action: str, tie: Tie | None = None) -> None:
        """Give and save a verdict. The first row gets `tie`."""
        if rows:
            self._give(rows, action, tie)
            self._inbox.save((row.outline.key, row) for row in rows)

    def leave(self, rows: Sequence[InboxRow]) -> None:
        """Keep these out of bulk verdicts."""
        log_verdicts(self.store, rows, "skip")
        for row in (row for row in rows if row not in self._skipped):
            self._tally(row, -1)
            self._skipped.add(row)

    def take_up(self, rows: Sequence[InboxRow]) -> None:
        """The reverse of `leave`."""
        for row in self._skipped.intersection(rows):
            self._tally(row, 1)
            self._skipped.discard(row)

    def editable(self) -> str:
        """This card as JSON, for `edit`."""
        fields = edit.editable(self._current()[0].candidate)
        return json.dumps(fields, ensure_ascii=False, indent=2) + "\n"

    def edit(self, text: str) -> None:
        """Replace this card with its edited JSON. Raises InputError if that fails validation."""
        if changes := edit.changed_fields(self.editable(), text):
            self._revise(changes)

    def same_as(self, node: Node) -> None:
        """Turn this card into more evidence for a node that is already in the graph."""
        self._revise(edit.merging_into(node, self._current()[0].candidate))

    def accept_by_policy(self, policy: str) -> None:
        """These verdicts are not saved: nobody gave them, and the same flag gives them again."""
        wanted = [
            row
            for row in self.rows
            if not row.verdict and policy != "none"
            if policy == "all" or (row.outline.confidence == HIGH and not row.outline.doubts)
        ]
        chosen = self._still_said(wanted)
        if left := len(wanted) - len(chosen):
            log.warning(
                "Not accepted: %s whose quotes are no longer in the notes. "
                f"`{command_line('ingest')}` reads what the notes say now.",
                "1 claim or link" if left == 1 else f"{left:,} claims and links",
            )
        self._give([row for row in chosen if row.outline.is_node], ACCEPT)
        self._give([row for row in chosen if not row.verdict and self._is_ready(row)], ACCEPT)

    def _current(self) -> list[InboxRow]:
        return [row for row in self._groups[self._at].rows if not row.verdict]

    def gone(self, rows: Sequence[InboxRow]) -> dict[InboxRow, Doubt]:
        return self.store.read(lambda g: gone_from_notes(g, rows, self.node)) if rows else {}

    def _still_said(self, rows: Sequence[InboxRow]) -> list[InboxRow]:
        gone = self.gone(rows)
        return [row for row in rows if row not in gone]

    def _warn_of_news(self, group: list[InboxRow]) -> None:
        """A card may be on show for long, and its note be edited meanwhile."""
        before, self._warned = self._warned, self.gone(group)
        if news := [doubt.detail for row, doubt in self._warned.items() if row not in before]:
            raise InputError(
                f"Not accepted: {news[0]}. Answer again if you still want to accept it."
            )

    def node(self, node_id: str) -> Node | None:
        """A node that is in the graph, or will be."""
        if accepted := self._accepted.get(node_id):
            return accepted[0].candidate.node
        if node_id not in self._known:
            self._known[node_id] = self.store.read(lambda graph: graph.node(node_id))
        return self._known[node_id]

    def _is_ready(self, row: InboxRow) -> bool:
        return all(self._accepted.get(need) or self.node(need) for need in row.outline.needs)

    def _tally(self, row: InboxRow, step: int) -> None:
        if not row.verdict:
            self._open_of_type[row.outline.type] += step
            self._open_in_source[row.outline.source_id] += step
        elif row.verdict == ACCEPT and row.outline.is_node:
            accepted = self._accepted.setdefault(row.outline.id, [])
            if step > 0:
                accepted.append(row)
            else:
                accepted.remove(row)

    def _give(self, rows: Sequence[InboxRow], action: str, tie: Tie | None = None) -> None:
        """The first row gets `tie`. The others lose any that an undo has brought back with them."""
        for row in rows:
            self._tally(row, -1)
            own = tie if row is rows[0] else None
            if own or row.outline.has_tie:
                row.candidate = replace(row.candidate, tie=own)
            row.verdict = action
            self._tally(row, 1)
        log_verdicts(self.store, rows, action or "back")

    def _step(self, graph: Graph) -> ReviewStep:
        group = replace(self._groups[self._at], rows=self._current())
        first, maker = group.first, CardMaker(graph, self.node)
        card = maker.in_full(maker.brief(group), group, most_in_context=_IN_CONTEXT)
        return ReviewStep(
            card=maker.with_hints(card, group, *self._recently_accepted()),
            candidate=first,
            known=graph.vouched_for(first.id) if first.node else None,
            position=self._at + 1,
            total=len(self._groups),
            left_of_kind=self._open_of_type[first.type],
            left_in_source=self._open_in_source[first.source_id],
        )

    def _recently_accepted(self) -> tuple[list[Statement], set[str]]:
        """The statements that were accepted one by one, and the ids that their ties settle."""
        answers = (rows for _, rows in self._trail[-_RECENT_ANSWERS:])
        taken = [rows for rows in answers if rows and rows[0].verdict == ACCEPT]
        alone = (rows for rows in taken if all(r.outline.id == rows[0].outline.id for r in rows))
        claims = (dated(CandidateGroup(rows), self.node) for rows in alone)
        settled = {tie.dst for rows in taken if (tie := rows[0].candidate.tie)}
        return [claim for claim in claims if claim], settled

    def _revise(self, changes: Json) -> None:
        revised = self.store.read(
            lambda graph: edit.revised_rows(graph, self._current(), changes, self.rows, self.node)
        )
        keys = [row.outline.key for row in revised]
        for row, candidate in revised.items():
            self._tally(row, -1)
            row.candidate = candidate
            self._tally(row, 1)
        self._inbox.save(zip(keys, revised, strict=True))


class SecondLook:
    """A round of questions about what is in the graph already."""

    def __init__(self, store: Store, pending: Sequence[InGraph]) -> None:
        self.pending = pending
        self.verdicts: list[Verdict] = []
        self.has_quit = False
        self.store = store

    def card(self, pending: InGraph) -> ReviewCard:
        def in_full(graph: Graph) -> ReviewCard:
            maker = CardMaker(graph, graph.node)
            return maker.in_full(maker.brief(pending), pending)

        return self.store.read(in_full)

    def decide(self, pending: InGraph, action: str) -> None:
        """Note a verdict. They are applied together once the round ends."""
        self.verdicts.append(Verdict(pending, action))
