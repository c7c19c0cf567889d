"""What the owner can say of anything that waits, and the one function that carries it out."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from mygraph.changes.merge import Merged
from mygraph.changes.review.edit import editable
from mygraph.changes.review.merger import ReviewMerger
from mygraph.changes.review.pending import (
    CandidateGroup,
    LostQuotes,
    OpenProposal,
    Pending,
    UnreviewedClaim,
)
from mygraph.changes.review.refused import HeldBack
from mygraph.changes.review.second_looks import (
    lost_quote_ops,
    proposal_ops,
    refusal_of,
    unreviewed_ops,
)
from mygraph.changes.review.suggestions import own_tie
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.change import NODE, PROPOSAL, Op
from mygraph.core.printing import counted
from mygraph.core.vocabulary import (
    ACCEPT,
    DONE,
    REJECT,
)
from mygraph.search import tables
from mygraph.search.reversals import Reversal, can_reverse, reversals_of
from mygraph.store import bulk, logs
from mygraph.store.graph import Graph
from mygraph.store.history import continuing
from mygraph.store.inbox import Arrival, CandidateOutline, InboxRow
from mygraph.store.store import Store
from mygraph.store.tally import Tally, roles_of, tally_of

# Each takes a search. `context` warns of a conflict whether or not it was found here.
_MAX_COMPARED = 2000
# More notes are taken in by several changes, since a change is held in memory many times over.
_NOTES_IN_A_CHANGE = 1000


@dataclass(frozen=True)
class Verdict:
    """The owner's word on one thing that waits."""

    pending: Pending
    action: str
    tie: Tie | None = None  # a suggested link that is accepted with a candidate


@dataclass(frozen=True)
class UnderReview:
    """The part of the inbox that a review covers."""

    rows: Sequence[InboxRow] = ()  # each with the action that it has been given so far
    source_ids: Collection[str] = ()  # of the notes to take in, if they were read and not merged
    seen_again: Sequence[Candidate] = ()  # what those notes say that is known already


@dataclass(frozen=True)
class Outdated:
    """A claim that is still current, though its note has lost its words."""

    id: str
    label: str
    now_reads: str  # the likest sentence that the note has now


@dataclass(frozen=True)
class Outcome:
    """What a review did, as it is reported."""

    merged: Merged = field(default_factory=Merged)
    new_sources: int = 0  # of the merged nodes
    accepted: int = 0  # candidates, of which a claim has one for each note and each link
    rejected: int = 0
    kept: Tally = field(default_factory=Tally)  # the same, as the owner counts them
    dropped: Tally = field(default_factory=Tally)
    waiting: Tally = field(default_factory=Tally)  # all that the inbox holds now
    pending: int = 0  # the total of what was under review and still waits
    inbox: int = 0  # the total of `waiting`
    change: str | None = None
    conflicts: tuple[Reversal, ...] = ()  # between what was accepted and what else stands
    gone: int = 0  # claims whose quotes have left their notes, and that wait for a verdict
    unreviewed: int = 0  # from imports and agents, with agents' proposals
    second_looks: int = 0  # of those two kinds, how many were decided
    outdated: tuple[Outdated, ...] = ()  # the statements among those that are gone
    held_back: tuple[HeldBack, ...] = ()


@dataclass(frozen=True)
class Applied:
    """The outcome, with what callers need for undo and for the eval log."""

    outcome: Outcome
    changes: list[str]  # their ids
    added: dict[str, Merged]  # by source

    def followed_by(self, later: "Applied") -> "Applied":
        """The two as one."""
        outcome = replace(
            later.outcome,
            merged=self.outcome.merged + later.outcome.merged,
            new_sources=self.outcome.new_sources + later.outcome.new_sources,
            held_back=(*self.outcome.held_back, *later.outcome.held_back),
        )
        more = {key: self.added.get(key, Merged()) + part for key, part in later.added.items()}
        return Applied(outcome, self.changes + later.changes, self.added | more)


def apply_verdicts(
    store: Store,
    verdicts: Sequence[Verdict] = (),
    under_review: UnderReview | None = None,
    *,
    reason: str = "review",
    part_of: str | None = None,
) -> Applied:
    """Commit verdicts, and clear what they decide from the inbox.

    `verdicts` are given now, and those of `under_review` were given earlier. On a candidate the
    owner's newest word counts: one given now, else one saved in the inbox, else the row's own.
    One undo takes back all the changes, with the one that they are `part_of`.
    """
    under_review = under_review or UnderReview()
    in_graph = [each for each in verdicts if not isinstance(each.pending, CandidateGroup)]
    changes, refused = _apply_in_graph(store, in_graph, part_of) if in_graph else ([], [])
    if given := [row for verdict in verdicts for row in _decided_rows(verdict)]:
        _prepare_inbox(store, given)
        keys = {row.outline.key for row in given}
        others = [row for row in under_review.rows if row.outline.key not in keys]
        under_review = replace(under_review, rows=[*given, *others])
    merged = _merge_inbox(store, under_review, reason, part_of or _first(changes))
    for action in dict.fromkeys(row.verdict for row in given):
        log_verdicts(store, (row for row in given if row.verdict == action), action)
    changes += merged.changes
    outcome = replace(
        merged.outcome,
        change=part_of or _first(changes),
        second_looks=len(in_graph) - len(refused),
        held_back=(*refused, *merged.outcome.held_back),
    )
    return Applied(outcome, changes, merged.added)


def log_verdicts(store: Store, decided: Iterable[InboxRow], action: str) -> None:
    """Tell the eval log what was said of these candidates."""
    events = (
        {
            "kind": "review",
            "verdict": action,
            "candidate_id": row.outline.id,
            "source_id": row.outline.source_id,
            "extractor_confidence": row.outline.confidence,
            **({"user_edit": editable(row.candidate)} if row.outline.is_edited else {}),
        }
        for row in decided
    )
    logs.record_eval(store.layout, events)


def _first(changes: Sequence[str]) -> str | None:
    return changes[0] if changes else None


# Candidates, which become one change with the notes that they quote.


def _decided_rows(verdict: Verdict) -> list[InboxRow]:
    if not isinstance(verdict.pending, CandidateGroup) or verdict.action == DONE:
        return []
    candidates = (row.candidate for row in verdict.pending.rows)
    tied = (replace(candidate, tie=verdict.tie or own_tie(candidate)) for candidate in candidates)
    return [InboxRow.of(candidate, verdict.action) for candidate in tied]


def _prepare_inbox(store: Store, given: Sequence[InboxRow]) -> None:
    """Another review may be open: take in the notes it has read, and drop its older verdicts."""
    inbox = store.inbox()
    # Apart, since undoing the change that took a note in also withdraws its candidates.
    if arriving := {arrival.source.id for arrival in inbox.arrivals()}:
        with store.unattended():
            _merge_inbox(store, UnderReview(source_ids=arriving), "review", None)
    saved = inbox.verdicts()
    inbox.reopen([row for row in given if saved.get(row.outline.key)])


def _merge_inbox(
    store: Store, under_review: UnderReview, reason: str, part_of: str | None
) -> Applied:
    if not under_review.rows and not under_review.source_ids:
        waiting = store.inbox().tally()
        return Applied(Outcome(waiting=waiting, inbox=waiting.total), [], {})
    with store.writing():
        # A review can stay open for hours, so the inbox has the last word on what still waits.
        inbox = store.inbox()
        arrivals = [a for a in inbox.arrivals() if a.source.id in under_review.source_ids]
        saved = inbox.verdicts()
        rows = [
            row.with_verdict(saved[row.outline.key] or row.verdict)
            for row in under_review.rows
            if row.outline.key in saved
            # A review that is still open merges its own verdicts, so that one undo covers them.
            if not (store.is_unattended and saved[row.outline.key])
        ]
        outdated = inbox.outdated_ids()  # It forgets those of each part that is settled.
        merger = ReviewMerger(store, reason, part_of)
        *leading, last = [*bulk.batches(arrivals, _NOTES_IN_A_CHANGE)] or [[]]
        for notes in leading:
            change, settled = merger.commit(notes, _accepted_from(notes, rows))
            store.settle(change, merger.taken_in(notes), settled)
        # The last change has all else, such as the links that led to a later part.
        left = [r for r in merger.as_they_stand(rows) if r.outline.key not in merger.settled]
        change, settled = merger.commit(last, left, under_review.seen_again)
        # Without a change, a relation whose end was only undone can wait for it to come back.
        stranded = _stranded(store, merger.as_they_stand(left), settled, outdated) if change else []
        settled |= {outline.key for outline in stranded}
        store.settle(change, merger.taken_in(last), settled)
        store.read(tables.catch_up)
    rows, settled = merger.as_they_stand(rows), merger.settled | settled
    skipped = {"kind": "merge_edge_skipped", "reason": "an end is not in the graph"}
    events = [*merger.events, *(skipped | {"edge": it.id} for it in stranded)]
    logs.record_eval(store.layout, events)
    waiting = store.inbox().tally()
    accepted_rows = [r for r in rows if r.verdict == ACCEPT and r.outline.key in merger.settled]
    rejected_rows = [row for row in rows if row.verdict == REJECT]
    # Only of what was settled, as the log has it: a name may wait on, from another note.
    roles = roles_of(r.waiter for r in rows if r.outline.key in settled or r.verdict == REJECT)
    outcome = Outcome(
        merged=sum(merger.added.values(), Merged()),
        new_sources=merger.new_sources,
        accepted=len(accepted_rows),
        rejected=len(rejected_rows),
        kept=Tally.of(roles, (row.outline.id for row in accepted_rows)),
        dropped=Tally.of(roles, (row.outline.id for row in rejected_rows)),
        waiting=waiting,
        pending=tally_of(row.waiter for row in rows if row.outline.key not in settled).total,
        inbox=waiting.total,
        conflicts=store.read(lambda graph: _conflicts(graph, rows)),
        held_back=tuple(merger.refused.values()),
    )
    return Applied(outcome, merger.changes, merger.added)


def _accepted_from(notes: Sequence[Arrival], rows: Sequence[InboxRow]) -> list[InboxRow]:
    """Less those with a tie, which may lead to a claim of a later part and would then be lost."""
    ids = {note.source.id for note in notes}
    theirs = (row for row in rows if row.outline.source_id in ids)
    return [row for row in theirs if row.verdict == ACCEPT and not row.outline.has_tie]


def _stranded(
    store: Store, rows: Sequence[InboxRow], settled: set[str], outdated: set[str]
) -> list[CandidateOutline]:
    """What needs a node that is neither in nor still waiting. It may be another note's link."""
    inbox = store.inbox()
    rejected = {row.outline.id for row in rows if row.verdict == REJECT and row.outline.is_node}
    near = (*rows, *inbox.touching(rejected | outdated))
    left = {row.outline.key: row.outline for row in near if row.outline.key not in settled}.values()
    lacking = {need for it in left for need in it.needs} - {it.id for it in left if it.is_node}
    lacking -= store.read(lambda graph: graph.held(NODE, lacking))
    elsewhere = (row.outline for row in inbox.touching(lacking))
    lacking -= {it.id for it in elsewhere if it.is_node and it.key not in settled}
    return [it for it in left if not lacking.isdisjoint(it.needs)]


def _conflicts(graph: Graph, rows: Sequence[InboxRow]) -> tuple[Reversal, ...]:
    ids = dict.fromkeys(r.outline.id for r in rows if r.verdict == ACCEPT and r.outline.is_node)
    lasting = (node for node in map(graph.node, reversed(ids)) if node and can_reverse(node))
    last = [*islice(lasting, _MAX_COMPARED)]
    pairs = (pair for node in reversed(last) for pair in reversals_of(graph, node))
    return tuple({frozenset((pair.older, pair.newer)): pair for pair in pairs}.values())


# What is in the graph already.


def _apply_in_graph(
    store: Store, verdicts: Sequence[Verdict], part_of: str | None
) -> tuple[list[str], list[HeldBack]]:
    """Each proposal that is accepted is a change of its own, since two may be about one claim."""
    claims = [(v.pending, v.action) for v in verdicts if isinstance(v.pending, UnreviewedClaim)]
    lost = [(v.pending, v.action) for v in verdicts if isinstance(v.pending, LostQuotes)]
    proposed = [(v.pending, v.action) for v in verdicts if isinstance(v.pending, OpenProposal)]
    declined = [shown.proposal.key for shown, action in proposed if action == REJECT]
    reason = f"look again at {counted(len(claims) + len(lost) + len(declined), 'claim')}"
    with store.writing():
        change = store.commit(
            continuing(reason, part_of),
            lambda graph: [
                *unreviewed_ops(graph, claims),
                *lost_quote_ops(graph, lost),
                *(Op.delete(PROPOSAL, key) for key in declined),
            ],
        )
        changes, refused = [change.id] if change else [], []
        for shown in (shown for shown, action in proposed if action == ACCEPT):
            reason = continuing("accept a proposal", part_of or _first(changes))
            if part := store.read(partial(refusal_of, shown)):
                part.tell()
                refused.append(part)
            elif change := store.commit(reason, partial(proposal_ops, shown)):
                changes.append(change.id)
    return changes, refused
