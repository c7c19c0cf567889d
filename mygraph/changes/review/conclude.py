"""End a review: commit its sources and verdicts as one change, and clear them from the inbox."""

from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from mygraph.changes.merge import Merge, Merged
from mygraph.changes.review.refused import HeldBack, refused_parts
from mygraph.changes.review.second_look import (
    Doubted,
    commit_verdicts,
    first_id,
    lost_quotes,
    unreviewed,
)
from mygraph.changes.review.session import Review
from mygraph.core.candidates import Candidate
from mygraph.core.change import NODE, VERDICT, Change
from mygraph.core.errors import StoreError
from mygraph.search import tables
from mygraph.search.reversals import Reversal, can_reverse, reversals_of
from mygraph.store import logs
from mygraph.store.graph import Graph
from mygraph.store.history import continuing
from mygraph.store.inbox import ACCEPT, REJECT, Arrival, CandidateOutline, InboxRow
from mygraph.store.store import Store


@dataclass(frozen=True)
class Outdated:
    """A claim that is still current, though its note has lost its words."""

    id: str
    label: str
    now_reads: str  # the likest sentence that the note has now


@dataclass(frozen=True)
class Outcome:
    merged: Merged = field(default_factory=Merged)
    new_sources: int = 0  # of the merged nodes
    accepted: int = 0
    rejected: int = 0
    pending: int = 0  # of the candidates under review
    inbox: int = 0  # of all candidates
    change: str | None = None
    conflicts: tuple[Reversal, ...] = ()  # between what was accepted and what else stands
    gone: int = 0  # claims whose quotes have left their notes, and that wait for a verdict
    unreviewed: int = 0  # from imports and agents, with agents' proposals
    second_looks: int = 0  # of those two kinds, how many were decided
    outdated: tuple[Outdated, ...] = ()  # the statements among those that are gone
    held_back: tuple[HeldBack, ...] = ()


Ended = TypeVar("Ended", bound=Outcome)
# Sets the verdicts. False is the owner's wish to quit.
SecondLook = Callable[[Sequence[Doubted]], bool | None]
Verdicts = Sequence[tuple[InboxRow, str]]
# Each takes a search. `context` warns of a conflict whether or not it was found here.
_MAX_COMPARED = 2000


def conclude(
    store: Store,
    reason: str,
    items: Sequence[InboxRow],
    sources: Collection[str],
    seen_again: Sequence[Candidate] = (),
) -> tuple[Outcome, dict[str, Merged]]:
    """Also returns what each source added. `sources` are the ids of those that may be arriving."""
    if not items and not sources:
        return Outcome(inbox=store.inbox().count()), {}
    with store.writing():
        # A review can stay open for hours, so the inbox has the last word on what still waits.
        inbox = store.inbox()
        arrivals = [arrival for arrival in inbox.arrivals() if arrival.source.id in sources]
        saved = inbox.verdicts()
        waiting = [
            (item, saved[item.outline.key] or item.verdict)
            for item in items
            if item.outline.key in saved
            # A review that is still open merges its own verdicts, so that one undo covers them.
            if not (store.is_unattended and saved[item.outline.key])
        ]
        refused: dict[str, HeldBack] = {}
        try:
            merge, change = _commit(store, reason, arrivals, waiting, seen_again)
        except StoreError:
            accepted = _with_verdict(waiting, ACCEPT)
            refused = store.read(lambda graph: refused_parts(graph, arrivals, accepted))
            if not refused:
                raise
            arrivals = [arrival for arrival in arrivals if arrival.source.id not in refused]
            waiting = _reopened(store, waiting, refused)
            merge, change = _commit(store, reason, arrivals, waiting, seen_again)
            for part in refused.values():
                part.tell()
        left = [item.outline for item, _ in waiting if item.outline.key not in merge.settled]
        # Without a change, a relation whose end was only undone can wait for it to come back.
        stranded = store.read(lambda graph: _stranded(graph, left)) if change else []
        settled = merge.settled | {outline.key for outline in stranded}
        store.settle(change, [arrival.source.id for arrival in arrivals], settled)
        store.read(tables.catch_up)
    skipped = {"kind": "merge_edge_skipped", "reason": "an end is not in the graph"}
    logs.record_eval(store.layout, [*merge.events, *(skipped | {"edge": it.id} for it in stranded)])
    added = merge.added.values()
    outcome = Outcome(
        merged=Merged(sum(part.nodes for part in added), sum(part.edges for part in added)),
        new_sources=merge.new_sources,
        accepted=sum(
            said == ACCEPT and item.outline.key in merge.settled for item, said in waiting
        ),
        rejected=sum(verdict == REJECT for _, verdict in waiting),
        pending=len({outline.key for outline in left} - settled),
        inbox=store.inbox().count(),
        change=change.id if change else None,
        conflicts=store.read(lambda graph: _conflicts(graph, waiting)),
        held_back=(*refused.values(),),
    )
    return outcome, merge.added


def _commit(
    store: Store,
    reason: str,
    arrivals: Sequence[Arrival],
    waiting: Verdicts,
    seen_again: Sequence[Candidate],
) -> tuple[Merge, Change | None]:
    merge = store.read(lambda graph: _merge(graph, arrivals, waiting, seen_again))
    return merge, store.commit(reason, lambda _: merge.ops())


def _reopened(
    store: Store, waiting: Verdicts, refused: Container[str]
) -> list[tuple[InboxRow, str]]:
    """Take the verdict off each that was refused, so that it is shown again and can be rejected."""
    reopened = [item for item, _ in waiting if item.outline.key in refused]
    store.inbox().save((item.outline.key, InboxRow.of(item.candidate)) for item in reopened)
    return [(item, "" if item.outline.key in refused else said) for item, said in waiting]


def _with_verdict(waiting: Verdicts, wanted: str) -> list[Candidate]:
    return [item.candidate for item, verdict in waiting if verdict == wanted]


def _stranded(graph: Graph, left: Sequence[CandidateOutline]) -> list[CandidateOutline]:
    """Those that need a node which is neither in nor still waiting."""
    lacking = {need for it in left for need in it.needs} - {it.id for it in left if it.is_node}
    lacking -= graph.held(NODE, lacking)
    return [it for it in left if not lacking.isdisjoint(it.needs)] if lacking else []


def _conflicts(graph: Graph, waiting: Verdicts) -> tuple[Reversal, ...]:
    nodes = {c.id: c.node for c in _with_verdict(waiting, ACCEPT) if c.node}
    lasting = [node for node in nodes.values() if can_reverse(node)][-_MAX_COMPARED:]
    held = filter(None, (graph.node(node.id) for node in lasting))
    pairs = (pair for node in held for pair in reversals_of(graph, node))
    return tuple({frozenset((pair.older, pair.newer)): pair for pair in pairs}.values())


def review_all(store: Store, decide: Callable[[Review], None], ask: SecondLook | None) -> Outcome:
    """What agents and imports wrote comes first, or hundreds of candidates would bury it."""
    notes = store.read(unreviewed)
    goes_on = not (notes and ask) or ask(notes) is not False
    first = _settle(store, Outcome(), notes, None)
    inbox = store.inbox()
    items, sources = inbox.waiting(), [arrival.source for arrival in inbox.arrivals()]
    if goes_on:
        decide(Review(store, items, sources))
    reason = continuing("review", first.change)
    outcome, _ = conclude(store, reason, items, {source.id for source in sources})
    outcome = replace(
        outcome,
        change=first.change or outcome.change,
        second_looks=first.second_looks,
        held_back=(*first.held_back, *outcome.held_back),
    )
    outcome = look_again(store, outcome, None, ask if goes_on else None)
    return replace(outcome, unreviewed=len(store.read(unreviewed)))


def look_again(
    store: Store, outcome: Ended, source_ids: Sequence[str] | None, ask: SecondLook | None
) -> Ended:
    """Ask about what these sources have lost; with no `source_ids`, about what any has."""
    items = store.read(lambda graph: lost_quotes(graph, source_ids))
    if items and ask:
        ask(items)
    left = [item for item in items if item.keep is None]
    outdated = store.read(lambda graph: _outdated(graph, left))
    # An ingest in which nothing else was decided is no part of this verdict.
    has_verdicts = outcome.accepted or outcome.rejected or outcome.second_looks
    outcome = _settle(store, outcome, items, outcome.change if has_verdicts else None)
    return replace(outcome, gone=len(left), outdated=outdated)


def _outdated(graph: Graph, lost: Sequence[Doubted]) -> tuple[Outdated, ...]:
    claims = ((graph.node(item.claim_id), item.now_reads) for item in lost)
    return tuple(Outdated(node.id, node.label, now_reads) for node, now_reads in claims if node)


def _settle(store: Store, outcome: Ended, items: Sequence[Doubted], part_of: str | None) -> Ended:
    decided = [item for item in items if item.keep is not None]
    changes, refused = commit_verdicts(store, decided, part_of) if decided else ([], [])
    change = part_of or first_id(changes) or outcome.change
    return replace(
        outcome,
        change=change,
        second_looks=outcome.second_looks + len(decided) - len(refused),
        held_back=(*outcome.held_back, *refused),
    )


def _merge(
    graph: Graph, arrivals: Sequence[Arrival], waiting: Verdicts, seen_again: Sequence[Candidate]
) -> Merge:
    merge = Merge(graph)
    for arrival in arrivals:
        merge.arrive(arrival)
    merge.accept(_with_verdict(waiting, ACCEPT))
    merge.reject(_with_verdict(waiting, REJECT))
    merge.see_again(seen_again)
    # Only one that has a verdict in the graph, or whose ends are there, can have been dealt with.
    undecided = [item for item, verdict in waiting if not verdict]
    refused = graph.held(VERDICT, (item.outline.key for item in undecided))
    ends = graph.held(NODE, {end for item in undecided for end in item.outline.ends})
    near = (i for i in undecided if i.outline.key in refused or ends.issuperset(i.outline.ends))
    merge.pass_over([item.candidate for item in near])
    return merge
