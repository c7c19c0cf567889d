"""A review by steps: one answer for a thread or a note, with a way to look inside, and back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from mygraph.changes.review.cards import CardMaker
from mygraph.changes.review.pending import CandidateGroup
from mygraph.changes.review.session import Review
from mygraph.changes.review.step_cards import StepCard, StepCardMaker
from mygraph.changes.review.steps import Followers, PlacedClaim, Step, steps_of
from mygraph.changes.review.suggestions import dated, own_tie
from mygraph.core.candidates import Tie
from mygraph.core.errors import InputError
from mygraph.core.records import Node
from mygraph.core.vocabulary import ACCEPT, REJECT, STATEMENT_TYPES, UNDECIDED
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow

# Of the claims kept so far, the last few are those that the owner has in mind.
_RECENT_CLAIMS = 300


class Walk:
    """Each answer is saved in the inbox, as those of `review` are."""

    def __init__(self, review: Review) -> None:
        self.review = review
        review.take_in_notes()
        self._open = [row for row in review.rows if not row.verdict]
        self.steps = review.store.read(lambda graph: steps_of(graph, self._open))
        self.position = 0
        self._followers = Followers(self._open)
        self._trail: list[tuple[int, list[InboxRow]]] = []  # each answer's step and rows

    def step(self) -> Step | None:
        """What is left of the current one, with a warning on whatever has left its note."""
        while self.position < len(self.steps):
            if (step := self._as_it_stands(self.steps[self.position])).claims:
                return step
            self.position += 1
        return None

    def card(self, step: Step) -> StepCard:
        kept = [row for _, rows in self._trail for row in rows if row.verdict == ACCEPT]
        settled = {tie.dst for row in kept if (tie := row.candidate.tie)}
        claims = {row.outline.id: row for row in kept if row.outline.type in STATEMENT_TYPES}
        recent = [*claims.values()][-_RECENT_CLAIMS:]
        accepted = [*filter(None, (dated(CandidateGroup([r]), self.review.node) for r in recent))]

        def made(graph: Graph) -> StepCard:
            maker = StepCardMaker(graph, CardMaker(graph, self._coming), self._followers)
            return maker.card(step, accepted, settled)

        return self.review.store.read(made)

    def decide(self, step: Step, off: Collection[int], ties: Mapping[int, Tie]) -> None:
        """Accept its claims, but reject those that are `off`. Both go by the claims' numbers."""
        shown = {doubt for claim in step.claims for doubt in claim.group.gone}
        kept = [claim for number, claim in enumerate(step.claims, 1) if number not in off]
        gone = self.review.gone([row for claim in kept for row in claim.group.rows])
        # A step may be on show for long, and a note be edited meanwhile.
        if news := [doubt.detail for doubt in gone.values() if doubt not in shown]:
            raise InputError(f"Not accepted: {news[0]}.")
        for number, claim in enumerate(step.claims, 1):
            rows = claim.group.rows
            if number in off:
                self.review.record(rows, REJECT)
            else:
                standing = [row for row in rows if row not in gone] or rows
                self.review.record(standing, ACCEPT, ties.get(number) or own_tie(claim.group.first))
        self.advance()

    def decide_all(self, step: Step, action: str) -> int:
        """What has left its note is not accepted so. Returns how many were decided."""
        gone = self.review.gone(step.rows) if action == ACCEPT else {}
        rows = [row for row in step.rows if row not in gone]
        self.review.record(rows, action)
        self.advance()
        return len({row.outline.id for row in rows})

    def halve(self, step: Step) -> None:
        """Make two steps of the current one."""
        middle = (len(step.claims) + 1) // 2
        self.steps[self.position : self.position + 1] = (
            replace(step, claims=step.claims[:middle]),
            replace(step, claims=step.claims[middle:], is_continued=True),
        )

    def look_inside(self, claims: Sequence[PlacedClaim]) -> Review:
        """The review, narrowed to these, to be decided or edited one at a time."""
        self.review.narrow([claim.group for claim in claims])
        return self.review

    def advance(self) -> None:
        """Go on from this step, whatever was decided in it. Links follow their claims."""
        decided = [row for row in self._open if row.verdict]
        if any(row.candidate.replaces for row in decided):  # An edit may have changed an id.
            self._followers = Followers([*decided, *(r for r in self._open if not r.verdict)])
        accepted = [row for row in decided if row.verdict == ACCEPT]
        kept = self.review.store.read(
            lambda g: self._followers.kept_with(g, accepted, self.review.node)
        )
        self.review.record([row for row in kept if not row.verdict], ACCEPT)
        rejected = {row.outline.id for row in self.review.rows if row.verdict == REJECT}
        dropped = self._followers.dropped_with(rejected) if decided else []
        self.review.record([row for row in dropped if not row.verdict], REJECT)
        self._trail.append((self.position, [row for row in self._open if row.verdict]))
        self._open = [row for row in self._open if not row.verdict]
        self.position += 1

    def skip(self, step: Step) -> None:
        """Leave it in the inbox, and out of any bulk verdict."""
        self.review.leave(step.rows)
        self.advance()

    def back(self) -> bool:
        """Take back the last answer. False if there is none."""
        if not self._trail:
            return False
        self.position, rows = self._trail.pop()
        self.review.record(rows, UNDECIDED)
        self.review.take_up(self.steps[self.position].rows)
        self._open += rows
        return True

    def _as_it_stands(self, step: Step) -> Step:
        rows = [row for row in step.rows if not row.verdict]
        gone = self.review.gone(rows)
        offered = {row for row in rows if row.outline.is_node or self._may_have_ends(row)}
        groups = (CandidateGroup([r for r in c.group.rows if r in offered]) for c in step.claims)
        claims = (
            replace(c, group=g.warned_of(gone)) for c, g in zip(step.claims, groups, strict=True)
        )
        return replace(step, claims=tuple(claim for claim in claims if claim.group.rows))

    def _may_have_ends(self, link: InboxRow) -> bool:
        ends = [self._coming(end) for end in link.outline.ends]
        return not any(isinstance(end, InboxRow) and end.verdict == REJECT for end in ends)

    def _coming(self, node_id: str) -> Node | InboxRow | None:
        return self.review.node(node_id) or self._waiting.get(node_id)

    @cached_property
    def _waiting(self) -> dict[str, InboxRow]:
        return {row.outline.id: row for row in self.review.rows if row.outline.is_node}
