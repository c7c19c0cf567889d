"""`mykg review`: its rounds in order, each decided by a policy and then by asking."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mygraph.changes.derived import read_proposals, validate_derived
from mygraph.changes.ingest.intake import IngestReport
from mygraph.changes.merge import is_known, is_refused
from mygraph.changes.review.pending import LostQuotes, lost_quotes, not_remade, unreviewed
from mygraph.changes.review.session import POLICIES, Review, SecondLook
from mygraph.changes.review.verdicts import Outcome, Outdated, apply_verdicts
from mygraph.core.candidates import DISCOVER
from mygraph.core.decoding import encodable
from mygraph.core.errors import UsageError
from mygraph.core.vocabulary import REASON_IN
from mygraph.open_graph import OpenGraph, indexes_new_text
from mygraph.store.graph import Graph
from mygraph.store.store import Store
from mygraph.store.tally import Tally

Reviewer = Callable[[Review], None]
AskAgain = Callable[[SecondLook], None]
Ended = TypeVar("Ended", bound=Outcome)


@indexes_new_text
def review_waiting(
    graph: OpenGraph,
    file: Path | None = None,
    *,
    accept: str = "none",
    reviewer: Reviewer | None = None,
    second_look: AskAgain | None = None,
) -> Outcome:
    """Decide what waits in the inbox, or a file of discover's proposals, and merge it."""
    decide = decider(accept, reviewer)
    if file:
        return _review_derived(graph.store, file, decide)
    return _review_all(graph.store, decide, second_look)


def decider(accept: str, reviewer: Reviewer | None) -> Reviewer:
    """A reviewer that accepts by the policy, and leaves the rest to `reviewer`."""
    if accept not in POLICIES:
        raise UsageError(f"accept is one of {', '.join(POLICIES)}, not {accept!r}.")

    def decide(review: Review) -> None:
        review.accept_by_policy(accept)
        if reviewer:
            reviewer(review)

    return decide


def _review_all(store: Store, decide: Callable[[Review], None], ask: AskAgain | None) -> Outcome:
    """Review all that waits. What agents and imports wrote comes first, or it would be buried."""
    look = SecondLook(store, store.read(unreviewed))
    if look.pending and ask:
        ask(look)
    first = apply_verdicts(store, look.verdicts).outcome if look.verdicts else Outcome()
    inbox = store.inbox()
    review = Review(store, inbox.waiting(), [arrival.source for arrival in inbox.arrivals()])
    if not look.has_quit:
        decide(review)
    outcome = review.merge(part_of=first.change).outcome
    outcome = replace(
        outcome, second_looks=first.second_looks, held_back=(*first.held_back, *outcome.held_back)
    )
    outcome = look_again(store, outcome, None, None if look.has_quit else ask)
    return replace(outcome, unreviewed=len(store.read(unreviewed)))


def look_again(
    store: Store, outcome: Ended, source_ids: Sequence[str] | None, ask: AskAgain | None
) -> Ended:
    """Ask about what these sources have lost; with no `source_ids`, about what any has."""
    lost = store.read(lambda graph: lost_quotes(graph, source_ids))
    if lost:
        lost = not_remade(lost, store.inbox().waiting({each.source_id for each in lost}))
    look = SecondLook(store, lost)
    if lost and ask:
        ask(look)
    decided = {verdict.pending for verdict in look.verdicts}
    left = [each for each in lost if each not in decided]
    outcome = replace(outcome, gone=len(left), outdated=store.read(lambda g: _outdated(g, left)))
    if not look.verdicts:
        return outcome
    # An ingest in which nothing else was decided is no part of this verdict.
    has_verdicts = outcome.accepted or outcome.rejected or outcome.second_looks
    part_of = outcome.change if has_verdicts else None
    last = apply_verdicts(store, look.verdicts, part_of=part_of).outcome
    return replace(
        outcome,
        change=last.change or outcome.change,
        second_looks=outcome.second_looks + last.second_looks,
    )


def _outdated(graph: Graph, lost: Sequence[LostQuotes]) -> tuple[Outdated, ...]:
    # A claim that has lost only its reason still stands in its note.
    unsaid = (each for each in lost if any(e.type != REASON_IN for e in each.edges.values()))
    claims = ((graph.node(each.claim_id), each.now_reads) for each in unsaid if each.claim_id)
    return tuple(Outdated(node.id, node.label, now_reads) for node, now_reads in claims if node)


def _review_derived(store: Store, path: Path, decide: Callable[[Review], None]) -> IngestReport:
    """Take a file of discover's proposals through validation and review."""
    data, origin = read_proposals(path), encodable(str(path))
    # An adopted graph file has its source copies only once it is adopted.
    with store.writing():
        result = store.read(lambda graph: validate_derived(graph, data))
        unknown = store.read(lambda graph: [c for c in result.candidates if not is_known(graph, c)])
        new = store.read(lambda graph: [c for c in unknown if not is_refused(graph, c)])
        store.inbox().add(DISCOVER, new)
    keys = {candidate.key for candidate in new}
    waiting = [row for row in store.inbox().waiting([DISCOVER]) if row.candidate.key in keys]
    decide(review := Review(store, waiting, (), f"review {Path(origin).name}"))
    outcome = review.merge().outcome
    return IngestReport(
        **vars(outcome),
        proposed=len(new),
        found=Tally(claims=len(new)),
        known=len(result.candidates) - len(unknown),
        rejected_before=len(unknown) - len(new),
        refused=tuple(replace(refusal, path=origin) for refusal in result.refused),
    )
