"""Review step by step: in order, with bulk verdicts and a way back."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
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
from mygraph.changes.review.verdicts import ACCEPT, UNDECIDED, Verdict, log_verdicts
from mygraph.core.candidates import Candidate, Doubt, Tie
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError
from mygraph.core.printing import counted
from mygraph.core.records import Json, Node
from mygraph.core.vocabulary import HIGH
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

    def __init__(self, store: Store, rows: Sequence[InboxRow], sources: Iterable[Node]) -> None:
        """`sources` are those that were read but are not in the graph yet."""
        self._store, self._inbox, self._rows = store, store.inbox(), rows
        self._groups = candidate_groups(rows)
        self._at = 0
        self._trail: list[tuple[int, list[InboxRow]]] = []  # each answer's place and rows
        self._skipped: set[InboxRow] = set()  # No bulk verdict covers them.
        self._warned: dict[InboxRow, Doubt] = {}  # those of this card that were shown as gone
        self._known: dict[str, Node | None] = {source.id: source for source in sources}
        # Kept up to date, so that a card costs the same however many candidates wait.
        self._accepted: dict[str, list[Node]] = {}
        self._open_of_type, self._open_in_source = Counter[str](), Counter[str]()
        for row in rows:
            self._tally(row, 1)

    def step(self) -> ReviewStep | None:
        """The next claim to decide. A relation is offered only once both its ends are in."""
        while self._at < len(self._groups):
            self._warned = self._gone(self._current())
            self._groups[self._at] = self._groups[self._at].warned_of(self._warned)
            if (rows := self._current()) and self._is_ready(rows[0]):
                return self._store.read(self._step)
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
            for row in (self._rows if scope != CARD else ())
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
        self._give(chosen, action, tie)
        self._inbox.save((row.outline.key, row) for row in chosen)
        return len(chosen)

    def skip(self) -> None:
        """Leave this card in the inbox."""
        log_verdicts(self._store, (row.candidate for row in self._current()), "skip")
        for row in self._current():
            self._tally(row, -1)
            self._skipped.add(row)
        self._trail.append((self._at, []))
        self._at += 1

    def back(self) -> bool:
        """Take back the last answer. False if there is none."""
        if not self._trail:
            return False
        self._at, chosen = self._trail.pop()
        if not chosen:  # It was skipped.
            for row in self._current():
                self._tally(row, 1)
                self._skipped.discard(row)
        self._give(chosen, UNDECIDED)
        self._inbox.save((row.outline.key, row) for row in chosen)
        return True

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
            for row in self._rows
            if not row.verdict and policy != "none"
            if policy == "all" or (row.outline.confidence == HIGH and not row.outline.doubts)
        ]
        chosen = self._still_said(wanted)
        if left := len(wanted) - len(chosen):
            log.warning(
                "Not accepted: %s whose words have left the notes since they were read. "
                f"`{command_line('ingest')}` reads what the notes say now.",
                counted(left, "candidate"),
            )
        self._give([row for row in chosen if row.candidate.node], ACCEPT)
        self._give([row for row in chosen if not row.verdict and self._is_ready(row)], ACCEPT)

    def _current(self) -> list[InboxRow]:
        return [row for row in self._groups[self._at].rows if not row.verdict]

    def _gone(self, rows: Sequence[InboxRow]) -> dict[InboxRow, Doubt]:
        return self._store.read(lambda g: gone_from_notes(g, rows, self._node)) if rows else {}

    def _still_said(self, rows: Sequence[InboxRow]) -> list[InboxRow]:
        gone = self._gone(rows)
        return [row for row in rows if row not in gone]

    def _warn_of_news(self, group: list[InboxRow]) -> None:
        """A card may be on show for long, and its note be edited meanwhile."""
        before, self._warned = self._warned, self._gone(group)
        if news := [doubt.detail for row, doubt in self._warned.items() if row not in before]:
            raise InputError(f"Not accepted: {news[0]}. Answer again to decide all the same.")

    def _node(self, node_id: str) -> Node | None:
        """A node that is in the graph, or will be."""
        if accepted := self._accepted.get(node_id):
            return accepted[0]
        if node_id not in self._known:
            self._known[node_id] = self._store.read(lambda graph: graph.node(node_id))
        return self._known[node_id]

    def _is_ready(self, row: InboxRow) -> bool:
        return all(map(self._node, row.outline.needs))

    def _tally(self, row: InboxRow, step: int) -> None:
        if not row.verdict:
            self._open_of_type[row.outline.type] += step
            self._open_in_source[row.outline.source_id] += step
        elif row.verdict == ACCEPT and (node := row.candidate.node):
            accepted = self._accepted.setdefault(node.id, [])
            if step > 0:
                accepted.append(node)
            else:
                accepted.remove(node)

    def _give(self, rows: Sequence[InboxRow], action: str, tie: Tie | None = None) -> None:
        """The first row gets `tie`. The others lose any that an undo has brought back with them."""
        for row in rows:
            self._tally(row, -1)
            if row.candidate.tie != (own := tie if row is rows[0] else None):
                row.candidate = replace(row.candidate, tie=own)
            row.verdict = action
            self._tally(row, 1)
        log_verdicts(self._store, (row.candidate for row in rows), action or "back")

    def _step(self, graph: Graph) -> ReviewStep:
        group = replace(self._groups[self._at], rows=self._current())
        first, maker = group.first, CardMaker(graph, self._node)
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
        claims = (dated(CandidateGroup(rows), self._node) for rows in alone)
        settled = {tie.dst for rows in taken if (tie := rows[0].candidate.tie)}
        return [claim for claim in claims if claim], settled

    def _revise(self, changes: Json) -> None:
        revised = self._store.read(
            lambda graph: edit.revised_rows(graph, self._current(), changes, self._rows, self._node)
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
        self._store = store

    def card(self, pending: InGraph) -> ReviewCard:
        def in_full(graph: Graph) -> ReviewCard:
            maker = CardMaker(graph, graph.node)
            return maker.in_full(maker.brief(pending), pending)

        return self._store.read(in_full)

    def decide(self, pending: InGraph, action: str) -> None:
        """Note a verdict. They are applied together once the round ends."""
        self.verdicts.append(Verdict(pending, action))
