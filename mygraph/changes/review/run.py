"""`mykg review`: decide what waits, by a policy and then by asking."""

from collections.abc import Callable
from pathlib import Path

from mygraph.changes.review.session import POLICIES, AskAgain, Review, review_all
from mygraph.changes.review.verdicts import Outcome
from mygraph.core.errors import UsageError
from mygraph.open_graph import OpenGraph

Reviewer = Callable[[Review], None]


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
        from mygraph.changes.review.promote import promote

        return promote(graph.store, file, decide)
    outcome = review_all(graph.store, decide, second_look)
    graph.search.embed_new()
    return outcome


def decider(accept: str, reviewer: Reviewer | None) -> Reviewer:
    if accept not in POLICIES:
        raise UsageError(f"accept is one of {', '.join(POLICIES)}, not {accept!r}.")

    def decide(review: Review) -> None:
        review.accept_by_policy(accept)
        if reviewer:
            reviewer(review)

    return decide
