"""What the notes have lost since they were quoted. Nothing is changed."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mygraph.core.printing import listed
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import CHAT_KINDS, OPENCODE, RETIRED, VERIFIED
from mygraph.search.drift.files import has_file
from mygraph.search.drift.now import DELETED, MOVED, PRIVATE, tracker_of, where_now
from mygraph.store.graph import Graph


@dataclass(frozen=True)
class Notice:
    """About a source, and no problem: it moved, expired, or cannot be read from here."""

    kind: str
    id: str
    message: str


@dataclass
class Drift:
    """How the notes on disk differ from what was quoted."""

    gone: dict[str, Edge] = field(default_factory=dict)  # by key
    deleted: set[str] = field(default_factory=set)  # the sources whose files are gone
    private: dict[str, str] = field(default_factory=dict)  # paths that hide quoted words, by id
    notices: list[Notice] = field(default_factory=list)


def matters(graph: Graph, edge: Edge) -> bool:
    """Of a quote that its note had lost when last read: whether the owner would want to know."""
    return _is_relied_on(graph, edge) and where_now(graph, edge).state not in (MOVED, PRIVATE)


def _is_relied_on(graph: Graph, edge: Edge) -> bool:
    if edge.evidence != VERIFIED or edge.derived or edge.kept:
        return False
    ends = map(graph.node, (edge.src, edge.dst))
    return all(end and end.status not in RETIRED and not end.is_done for end in ends)


def live_drift(graph: Graph, source_ids: Iterable[str] | None = None) -> Drift:
    """Ask `where_now` about each quote of these sources that may have left; by default, of all."""
    drift = Drift()
    for key in (key for key, _ in graph.source_paths()) if source_ids is None else source_ids:
        if (source := graph.node(key)) and source.hash and has_file(source):
            _add(graph, source, drift)
    return drift


def _add(graph: Graph, source: Node, drift: Drift) -> None:
    source, file = tracker_of(graph).file_of(source)
    is_altered = file.changed or file.is_deleted
    paths = defaultdict[str, set[str]](set)  # by state
    for key, edge in (graph.citing if is_altered else graph.outdated)(source.id).items():
        if _is_relied_on(graph, edge):
            place = where_now(graph, edge, source)
            paths[place.state].add(place.path)
            if place.is_gone and place.state != PRIVATE:
                drift.gone[key] = edge
    if DELETED in paths:
        drift.deleted.add(source.id)
    if PRIVATE in paths:
        drift.private[source.id] = source.path
    if file.notice:
        drift.notices.append(Notice(file.notice, source.id, file.message))
    for kind, what in _news(source, paths):
        drift.notices.append(Notice(kind, source.id, f"{source.path} {what}."))


def _news(source: Node, paths: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    # OpenCode's transcripts are handed over, and never had a file.
    is_snapshot = (source.kind in CHAT_KINDS or source.part) and source.kind != OPENCODE
    if is_snapshot and not os.path.lexists(source.path):
        yield "source_expired", "is no longer there, so its quotes are checked against mykg's copy"
    if MOVED in paths:
        yield "source_moved", f"had quotes that have moved to {listed(sorted(paths[MOVED]))}"
