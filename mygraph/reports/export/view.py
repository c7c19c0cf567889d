"""The part of a graph that the viewer shows, as the data that it reads (web/src/data.ts)."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from mygraph.core.ids import name_key
from mygraph.core.records import Edge, Json, filled
from mygraph.core.redaction import clean_query
from mygraph.core.vocabulary import (
    ACCEPTED,
    HIGH,
    NAME_TYPES,
    PROVENANCE_TYPES,
    SOURCE,
    VERIFIED,
    type_rank,
)
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.search.drift.edits import EDITED
from mygraph.search.drift.now import HERE, MOVED
from mygraph.search.resolve import resolve, resolve_type
from mygraph.store.graph import Graph

_MAX_GROUPS = 30
# Mid tones, which stand out on both a light and a dark page.
_COLOURS = {
    "decision": "#1f9d63", "goal": "#d6479a", "question": "#e0a100", "preference": "#a9744f",
    "blocker": "#e5484d", "idea": "#12a5c6", "finding": "#86b330", "event": "#f0883e",
    "message": "#7f9cb5", "project": "#8e4ec6", "person": "#e8693c", "topic": "#4a72e8",
    "concept": "#9a8cf5", "entity": "#2bb5a0", "artifact": "#b39b4d", "reference": "#7d8ba1",
    SOURCE: "#a3a39b",
}  # fmt: skip
# Less the greys, which are hard to tell apart.
_SPARE = [c for kind, c in _COLOURS.items() if kind not in ("message", "reference", SOURCE)]


@dataclass(frozen=True)
class Selection:
    """Each field that is set narrows the part. `depth` counts links from `around` and matches."""

    query: str = ""
    types: Sequence[str] = ()
    around: str = ""
    depth: int = 1

    @property
    def is_whole(self) -> bool:
        return not (self.query or self.types or self.around)

    def resolved(self, graph: Graph) -> "Selection":
        """With the graph's own ids and types for the names that the user typed."""
        centre = self.around and resolve(graph, clean_query(self.around)).id
        types = [resolve_type(graph, name) for name in self.types]
        return Selection(clean_query(self.query), types, centre, self.depth)


def colour_of(node_type: str, taken: Collection[str] = ()) -> str:
    """A type that is not ours borrows a colour, if it can one that is not `taken`."""
    start = zlib.crc32(node_type.encode()) % len(_SPARE)
    free = (colour for colour in _SPARE[start:] + _SPARE[:start] if colour not in taken)
    return _COLOURS.get(node_type) or next(free, _SPARE[start])


def chosen_by(snapshot: Snapshot, selection: Selection) -> set[str]:
    """The ids of the nodes that pass the selection."""
    chosen = {key for key, node in snapshot.nodes.items() if selection.types or node.type != SOURCE}
    if selection.query:
        chosen &= _near(snapshot, _matches(snapshot, selection.query), selection.depth)
    if selection.types:
        chosen = {node_id for node_id in chosen if snapshot.nodes[node_id].type in selection.types}
    if selection.around:
        chosen = chosen & _near(snapshot, {selection.around}, selection.depth) | {selection.around}
    return chosen


def part(snapshot: Snapshot, chosen: Collection[str]) -> Snapshot:
    """These nodes with their quotes and sources, and the links among them."""
    edges = [
        edge
        for edge in snapshot.edges
        if edge.src in chosen and (edge.dst in chosen or edge.type in PROVENANCE_TYPES)
    ]
    kept = {*chosen, *(end for edge in edges for end in (edge.dst, edge.source_id))}
    return replace(
        snapshot, nodes={k: n for k, n in snapshot.nodes.items() if k in kept}, edges=edges
    )


def _matches(snapshot: Snapshot, query: str) -> set[str]:
    words = name_key(query).split()

    def text(node_id: str) -> str:
        node, quotes = snapshot.nodes[node_id], (e.excerpt for e in snapshot.mentions(node_id))
        return name_key(" ".join((node.id, node.label, node.body, *node.aliases, *quotes)))

    claims = (key for key, node in snapshot.nodes.items() if node.type != SOURCE)
    return {node_id for node_id in claims if all(map(text(node_id).__contains__, words))}


def _near(snapshot: Snapshot, found: set[str], depth: int) -> set[str]:
    # Not through other sources: each would bring in all of its claims.
    edges = [e for e in snapshot.edges if e.type not in PROVENANCE_TYPES or e.dst in found]
    for _ in range(depth):
        ends = {end for e in edges if e.src in found or e.dst in found for end in (e.src, e.dst)}
        if ends <= found:
            break
        found = found | ends
    return found


def view_data(analysis: Analysis, *, focus: str = "", show_sources: bool = False) -> Json:
    """Edges and groups name nodes by their place in the list, which has the best linked first."""
    snapshot, degree, rank = analysis.snapshot, analysis.degree, analysis.pagerank
    nodes = sorted(
        snapshot.nodes.values(), key=lambda n: (-degree.get(n.id, -1), -rank.get(n.id, 0))
    )
    place = {node.id: number for number, node in enumerate(nodes)}
    types = sorted({node.type for node in nodes}, key=lambda kind: (type_rank(kind), kind))
    colours: dict[str, str] = {}
    for kind in sorted(types, key=lambda kind: kind not in _COLOURS):
        colours[kind] = colour_of(kind, colours.values())
    return {
        "nodes": [
            {"id": n.id, "type": n.type, "label": snapshot.names.get(n.id, n.label) or n.id}
            | filled(body=n.body, aliases=n.aliases, tags=n.tags, date=n.date)
            | filled(particulars=n.particulars, done=n.is_done)
            | _standing(n.confidence, n.status)
            for n in nodes
        ],
        "edges": [
            {"src": place[e.src], "dst": place[e.dst], "type": e.type, "excerpt": e.excerpt}
            | {"source": place.get(e.source_id, -1), "evidence": e.evidence}
            | _today(snapshot, e)
            | filled(speaker=e.proof and e.proof.speaker, date=e.proof and e.proof.time[:10])
            | filled(derived=e.derived, rationale=e.rationale)
            | filled(word=_peers_word(e))
            | _standing(e.confidence, e.status)
            for e in snapshot.edges
        ],
        "groups": [
            {"name": group.name, "members": [place[node.id] for node in group.members]}
            for group in analysis.groups(_MAX_GROUPS)
        ],
        "types": [
            {"name": kind, "colour": colours[kind], "hidden": kind == SOURCE and not show_sources}
            | filled(is_name=kind in NAME_TYPES)
            for kind in types
        ],
        "focus": place.get(focus),
    }


def _today(snapshot: Snapshot, edge: Edge) -> Json:
    place = snapshot.place(edge)
    is_usual = place.state == HERE or edge.evidence != VERIFIED
    return filled(
        line=place.line,
        page=place.page,
        state=not is_usual and place.state,
        moved_to=place.state == MOVED and place.source,
        warnings=(*edge.warnings, EDITED) if snapshot.is_edited(edge) else edge.warnings,
    )


def _peers_word(edge: Edge) -> object:
    """What a memory server called the relation, which says more than our RELATES_TO."""
    data = peer.get("data") if isinstance(peer := edge.extra.get("peer"), dict) else None
    return isinstance(data, dict) and str(data.get("relationType") or "")


def _standing(confidence: str, status: str) -> Json:
    return filled(
        confidence=confidence != HIGH and confidence, status=status != ACCEPTED and status
    )
