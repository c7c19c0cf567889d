"""What the owner can say of anything that waits, and the one function that carries it out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from mygraph.changes.amendments import approval_ops, effects, retired
from mygraph.changes.merge import Merge, Merged
from mygraph.changes.review.edit import editable
from mygraph.changes.review.pending import (
    CandidateGroup,
    LostQuotes,
    OpenProposal,
    Pending,
    UnreviewedClaim,
    has_other_evidence,
    joins_accepted,
)
from mygraph.changes.review.refused import HeldBack, refused_parts, why_refused
from mygraph.changes.review.suggestions import own_tie
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.change import EDGE, NODE, PROPOSAL, VERDICT, Change, Op
from mygraph.core.errors import StoreError
from mygraph.core.printing import counted
from mygraph.core.records import Json, Node, now
from mygraph.core.vocabulary import (
    ACCEPTED,
    DONE,
    ENDINGS,
    MENTIONED_IN,
    RETIRED,
    RETRACTED,
    SUPERSEDED,
    SUPERSEDES,
    UNREVIEWED,
)
from mygraph.search import tables
from mygraph.search.reversals import Reversal, can_reverse, reversals_of
from mygraph.store import bulk, logs
from mygraph.store.disk import UNCHANGED
from mygraph.store.graph import Graph
from mygraph.store.history import continuing
from mygraph.store.inbox import Arrival, CandidateOutline, InboxRow
from mygraph.store.store import Store
from mygraph.store.tally import Tally, roles_of, tally_of

# The actions. The inbox stores them as they are spelt here. A task that has left its note can
# also be DONE.
ACCEPT, REJECT = "accept", "reject"
UNDECIDED = ""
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
        merging = _Merging(store, reason, part_of)
        *leading, last = [*bulk.batches(arrivals, _NOTES_IN_A_CHANGE)] or [[]]
        for notes in leading:
            change, settled = merging.commit(notes, _accepted_from(notes, rows))
            store.settle(change, merging.taken_in(notes), settled)
        # The last change has all else, such as the links that led to a later part.
        left = [r for r in merging.as_they_stand(rows) if r.outline.key not in merging.settled]
        change, settled = merging.commit(last, left, under_review.seen_again)
        # Without a change, a relation whose end was only undone can wait for it to come back.
        stranded = (
            _stranded(store, merging.as_they_stand(left), settled, outdated) if change else []
        )
        settled |= {outline.key for outline in stranded}
        store.settle(change, merging.taken_in(last), settled)
        store.read(tables.catch_up)
    rows, settled = merging.as_they_stand(rows), merging.settled | settled
    skipped = {"kind": "merge_edge_skipped", "reason": "an end is not in the graph"}
    events = [*merging.events, *(skipped | {"edge": it.id} for it in stranded)]
    logs.record_eval(store.layout, events)
    waiting = store.inbox().tally()
    accepted_rows = [r for r in rows if r.verdict == ACCEPT and r.outline.key in merging.settled]
    rejected_rows = [row for row in rows if row.verdict == REJECT]
    # Only of what was settled, as the log has it: a name may wait on, from another note.
    roles = roles_of(r.waiter for r in rows if r.outline.key in settled or r.verdict == REJECT)
    outcome = Outcome(
        merged=sum(merging.added.values(), Merged()),
        new_sources=merging.new_sources,
        accepted=len(accepted_rows),
        rejected=len(rejected_rows),
        kept=Tally.of(roles, (row.outline.id for row in accepted_rows)),
        dropped=Tally.of(roles, (row.outline.id for row in rejected_rows)),
        waiting=waiting,
        pending=tally_of(row.waiter for row in rows if row.outline.key not in settled).total,
        inbox=waiting.total,
        conflicts=store.read(lambda graph: _conflicts(graph, rows)),
        held_back=tuple(merging.refused.values()),
    )
    return Applied(outcome, merging.changes, merging.added)


def _accepted_from(notes: Sequence[Arrival], rows: Sequence[InboxRow]) -> list[InboxRow]:
    """Less those with a tie, which may lead to a claim of a later part and would then be lost."""
    ids = {note.source.id for note in notes}
    theirs = (row for row in rows if row.outline.source_id in ids)
    return [row for row in theirs if row.verdict == ACCEPT and not row.outline.has_tie]


class _Merging:
    """Commits the changes of one review, and adds up what they did. One undo covers them all."""

    def __init__(self, store: Store, reason: str, part_of: str | None) -> None:
        self._store, self._reason, self._part_of = store, reason, part_of
        self.changes: list[str] = []
        self.added: dict[str, Merged] = {}
        self.new_sources = 0
        self.settled: set[str] = set()
        self.events: list[Json] = []
        self.refused: dict[str, HeldBack] = {}  # by a source's id or a candidate's key

    def commit(
        self,
        arrivals: Sequence[Arrival],
        rows: Sequence[InboxRow],
        seen_again: Sequence[Candidate] = (),
    ) -> tuple[Change | None, set[str]]:
        """All that the store does not refuse. Returns the change, and the keys that it settles."""
        try:
            return self._commit(arrivals, rows, seen_again)
        except StoreError:
            accepted = _candidates_with(rows, ACCEPT)
            refused = self._store.read(lambda graph: refused_parts(graph, arrivals, accepted))
            if not refused:
                raise
        # Without its verdict, each is shown again and can be rejected.
        self._store.inbox().reopen([row for row in rows if row.outline.key in refused])
        self.refused |= refused
        arrivals = [arrival for arrival in arrivals if arrival.source.id not in refused]
        done = self._commit(arrivals, self.as_they_stand(rows), seen_again)
        for part in refused.values():
            part.tell()
        return done

    def as_they_stand(self, rows: Sequence[InboxRow]) -> list[InboxRow]:
        return [r.with_verdict(UNDECIDED) if r.outline.key in self.refused else r for r in rows]

    def taken_in(self, arrivals: Sequence[Arrival]) -> list[str]:
        return [each.source.id for each in arrivals if each.source.id not in self.refused]

    def _commit(
        self, arrivals: Sequence[Arrival], rows: Sequence[InboxRow], seen_again: Sequence[Candidate]
    ) -> tuple[Change | None, set[str]]:
        def planned(graph: Graph) -> Merge:
            merge = Merge(graph)
            for arrival in arrivals:
                merge.arrive(arrival)
            merge.accept(_candidates_with(rows, ACCEPT))
            merge.reject(_candidates_with(rows, REJECT))
            merge.see_again(seen_again)
            merge.pass_over(_perhaps_decided(graph, [row for row in rows if not row.verdict]))
            return merge

        merge = self._store.read(planned)
        reason = continuing(self._reason, self._part_of or _first(self.changes))
        try:
            change = self._store.commit(reason, lambda _: merge.ops())
        except StoreError as error:
            if not self.changes:
                raise
            told = str(error).replace(UNCHANGED, "Only some of the notes were saved.")
            raise StoreError(told) from error.__cause__
        if change:
            self.changes.append(change.id)
        for source_id, more in merge.added.items():
            self.added[source_id] = self.added.get(source_id, Merged()) + more
        self.new_sources += merge.new_sources
        self.settled |= merge.settled
        self.events += merge.events
        return change, merge.settled


def _candidates_with(rows: Sequence[InboxRow], action: str) -> list[Candidate]:
    return [row.read() for row in rows if row.verdict == action]


def _perhaps_decided(graph: Graph, rows: Sequence[InboxRow]) -> list[Candidate]:
    """Only one with a verdict in the graph, or whose ends are there, can have been dealt with."""
    refused = graph.held(VERDICT, (row.outline.key for row in rows))
    ends = graph.held(NODE, {end for row in rows for end in row.outline.ends})
    near = (row for row in rows if row.outline.key in refused or ends.issuperset(row.outline.ends))
    return [row.candidate for row in near]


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
                *_unreviewed_ops(graph, claims),
                *_lost_quote_ops(graph, lost),
                *(Op.delete(PROPOSAL, key) for key in declined),
            ],
        )
        changes, refused = [change.id] if change else [], []
        for shown in (shown for shown, action in proposed if action == ACCEPT):
            reason = continuing("accept a proposal", part_of or _first(changes))
            if part := store.read(partial(_refusal_of, shown)):
                part.tell()
                refused.append(part)
            elif change := store.commit(reason, partial(_proposal_ops, shown)):
                changes.append(change.id)
    return changes, refused


def _refusal_of(shown: OpenProposal, graph: Graph) -> HeldBack | None:
    proposal, cause = shown.proposal, why_refused(graph, _proposal_ops(shown, graph))
    return HeldBack(proposal.key, effects(graph, proposal.amendment)[0], cause) if cause else None


def _proposal_ops(shown: OpenProposal, graph: Graph) -> list[Op]:
    """Nothing, if it has gone, or if a note in it was reworded after the owner was shown it."""
    proposal = shown.proposal
    notes = (graph.node(node.id) for node in proposal.amendment.nodes)
    if not graph.record(PROPOSAL, proposal.key) or any(
        note and note.status == UNREVIEWED and graph.version_of(NODE, note.id) > shown.version
        for note in notes
    ):
        return []
    return [Op.delete(PROPOSAL, proposal.key), *approval_ops(graph, proposal.amendment)]


def _unreviewed_ops(graph: Graph, decided: Sequence[tuple[UnreviewedClaim, str]]) -> Iterator[Op]:
    """Only what was shown: whatever an agent has written since then goes on waiting."""
    shown = [
        (c, action) for c, action in decided if graph.version_of(NODE, c.claim_id) <= c.version
    ]
    kept = {claim.claim_id for claim, action in shown if action == ACCEPT}
    superseded = []
    for claim, action in shown:
        if not (node := graph.node(claim.claim_id)):
            continue
        edges = claim.covered_edges(graph)
        if action == ACCEPT:
            if node.status not in RETIRED:
                yield Op.put(_confirmed(node))
            for key, edge in edges.items():
                if edge.type == SUPERSEDES or joins_accepted(graph, edge, kept):
                    yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())
                    if edge.type == SUPERSEDES:
                        superseded.append(edge.dst)
        elif action == REJECT and node.status == UNREVIEWED:
            yield Op.put(retired(node, RETRACTED))
        elif action == REJECT:  # Only what was added goes.
            yield from (Op.delete(EDGE, key) for key in edges)
    yield from (Op.put(retired(node, SUPERSEDED)) for node in map(graph.node, superseded) if node)


def _lost_quote_ops(graph: Graph, decided: Sequence[tuple[LostQuotes, str]]) -> Iterator[Op]:
    """Dropping a claim's last quote retracts the claim, and the quote stays as its history."""
    dropped = {k: e for lost, action in decided if action == REJECT for k, e in lost.edges.items()}
    bare = {edge.src for edge in dropped.values() if edge.type == MENTIONED_IN}
    bare = {node_id for node_id in bare if not has_other_evidence(graph, node_id, dropped)}
    yield from (Op.put(retired(node, RETRACTED)) for node in map(graph.node, sorted(bare)) if node)
    for lost, action in decided:
        if action == DONE and (task := graph.node(lost.claim_id or "")) and task.is_task:
            yield Op.put(replace(task, state=DONE, confirmed_at=now()))
        for key, edge in lost.edges.items():
            if graph.edge(key) != edge:
                continue  # Another run has dealt with it meanwhile.
            if action == ACCEPT:
                yield Op(EDGE, key, replace(edge, kept=True).to_json())
            elif action == REJECT and bare.isdisjoint((edge.src, edge.dst)):
                yield Op.delete(EDGE, key)


def accept_ops(graph: Graph, node_ids: Collection[str], sources: Collection[str]) -> Iterator[Op]:
    """Accept these claims, with their own quotes, and their links to claims that are accepted.

    With `sources`, only the quotes and links from those.
    """
    for node in filter(None, map(graph.node, node_ids)):
        yield Op.put(_confirmed(node))
        for key, edge in graph.touching(node.id).items():
            is_meant = edge.status == UNREVIEWED and (not sources or edge.source_id in sources)
            if is_meant and joins_accepted(graph, edge, node_ids):
                yield Op(EDGE, key, replace(edge, status=ACCEPTED).to_json())


def _confirmed(node: Node) -> Node:
    state = "" if node.state in ENDINGS else node.state  # The owner's word outranks the record's.
    return replace(node, status=ACCEPTED, ended_at="", confirmed_at=now(), state=state)
