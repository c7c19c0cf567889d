"""Take a file of discover's proposals through validation and review."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mygraph.changes.derived import read_proposals, validate_derived
from mygraph.changes.ingest.intake import IngestReport
from mygraph.changes.merge import is_known, is_refused
from mygraph.changes.review.session import Review
from mygraph.changes.review.verdicts import UnderReview, apply_verdicts
from mygraph.core.candidates import DISCOVER
from mygraph.core.decoding import encodable
from mygraph.store.store import Store


def promote(store: Store, path: Path, decide: Callable[[Review], None]) -> IngestReport:
    data, origin = read_proposals(path), encodable(str(path))
    # An adopted graph file has its source copies only once it is adopted.
    with store.writing():
        result = store.read(lambda graph: validate_derived(graph, data))
        unknown = store.read(lambda graph: [c for c in result.candidates if not is_known(graph, c)])
        new = store.read(lambda graph: [c for c in unknown if not is_refused(graph, c)])
        store.inbox().add(DISCOVER, new)
    keys = {candidate.key for candidate in new}
    waiting = [row for row in store.inbox().waiting([DISCOVER]) if row.candidate.key in keys]
    decide(Review(store, waiting, ()))
    reason = f"review {Path(origin).name}"
    outcome = apply_verdicts(store, under_review=UnderReview(waiting), reason=reason).outcome
    return IngestReport(
        **vars(outcome),
        proposed=len(new),
        known=len(result.candidates) - len(unknown),
        rejected_before=len(unknown) - len(new),
        refused=tuple(replace(refusal, path=origin) for refusal in result.refused),
    )
