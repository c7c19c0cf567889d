"""Read a store once, for the digest and for the measures."""

import logging

from mygraph.core.candidates import Candidate
from mygraph.core.records import first_day_of
from mygraph.core.vocabulary import REJECT
from mygraph.reports.analytics.background import with_background
from mygraph.reports.analytics.snapshot import Snapshot, load
from mygraph.reports.digest.claims import TYPES
from mygraph.reports.digest.rows import Digest
from mygraph.reports.digest.sections import digest_of
from mygraph.store.graph import Graph
from mygraph.store.inbox import DamagedInboxError
from mygraph.store.store import Store

log = logging.getLogger(__name__)


def read_digest(store: Store, limit: int, since: str = "") -> tuple[Snapshot, Digest]:
    """`since` is a year, a month or a day."""
    first_day, waiting = since and first_day_of(since), _waiting(store)

    def read(graph: Graph) -> tuple[Snapshot, Digest]:
        snapshot = with_background(graph, load(graph))
        return snapshot, digest_of(graph, snapshot, waiting, first_day, limit)

    return store.read(read)


def _waiting(store: Store) -> list[Candidate]:
    try:
        rows = store.inbox().waiting()
    except DamagedInboxError as error:
        log.warning("%s", error)
        return []
    return [row.candidate for row in rows if row.outline.type in TYPES and row.verdict != REJECT]
