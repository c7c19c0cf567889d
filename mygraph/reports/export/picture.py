"""What a live canvas shows: a bounded part of the graph, with what it takes to edit there."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from mygraph.core.records import Edge, Json, filled
from mygraph.core.vocabulary import (
    CLAIM_TYPES,
    MENTIONED_IN,
    PROVENANCE_TYPES,
    RELATION_TYPES,
    SOURCE,
)
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.background import with_background
from mygraph.reports.analytics.snapshot import Snapshot, as_of_today
from mygraph.reports.analytics.strays import suggestions
from mygraph.reports.export.view import Selection, view_data
from mygraph.search import tables
from mygraph.search.drift.now import where_now
from mygraph.search.neighbours import walk
from mygraph.search.terms import terms
from mygraph.store import links, listings
from mygraph.store.graph import Graph
from mygraph.store.reader import Reader

_QUOTES, _RECENT, _STRAYS = 30, 12, 100
_HUBS = 20  # claims that are tried as background, anew after each change


@dataclass(frozen=True)
class Picture:
    """The claims and edges that a live canvas shows, at one version."""

    snapshot: Snapshot
    version: int
    omitted: int = 0  # claims that fit the filters, but not the limit. For some filters, at least.
    focus: str = ""
    recent: Sequence[str] = ()  # the claims that changed last
    unlinked: Sequence[str] = ()
    # The types to choose from in an edit. With none, any word will do.
    vocabulary: Json = field(default_factory=dict)
    more_quotes: Mapping[str, int] = field(default_factory=dict)  # than are held, by claim

    def to_json(self) -> Json:
        """As web/src/data.ts reads it. This takes a while, and needs no store."""
        strays = suggestions(self.snapshot, self.unlinked[:_STRAYS])
        data = view_data(Analysis(self.snapshot, is_for_a_map=True), focus=self.focus)
        for node in data["nodes"]:
            node |= filled(more_quotes=self.more_quotes.get(node["id"]))
        return {
            "version": self.version,
            "data": data,
            "omitted": self.omitted,
            "recent": [*self.recent],
            "unlinked": [
                {"id": key, "suggestions": [vars(each) for each in found]}
                for key, found in sorted(strays.items(), key=lambda stray: not stray[1])
            ],
            "unlinked_count": len(self.unlinked),
            "vocabulary": self.vocabulary,
        }


def live_picture(store: Reader, selection: Selection, limit: int) -> Picture:
    """Up to `limit` claims for a live canvas. Unlike the viewer, it never reads the whole graph."""
    selection = store.read(selection.resolved)
    return store.read(
        lambda graph: picture(graph, *chosen(graph, selection, limit), focus=selection.around)
    )


def chosen(graph: Graph, selection: Selection, limit: int) -> tuple[list[str], int]:
    """The ids of up to `limit` claims, and how many more there are."""
    most = 10 * limit
    near = [[selection.around]] if selection.around else []
    near += [_matches(graph, selection.query, most)] if selection.query else []
    reached = [
        [*starts, *(found[0] for found in islice(walk(graph, starts, selection.depth), most))]
        for starts in near
    ]
    rows = listings.by_importance(graph)
    fitting = dict.fromkeys(
        key for key, kind in rows if not selection.types or kind in selection.types
    )
    if reached:
        passing = fitting.keys() & reached[-1] | {selection.around}
        ids = [key for key in reached[0] if key in passing]
    else:
        # What has just been written must show, however little it weighs.
        latest = (key for key in listings.last_changed(graph) if key in fitting)
        ids = [*dict.fromkeys([*islice(latest, limit // 10), *fitting])]
    return ids[:limit], max(len(ids) - limit, 0)


def picture(graph: Graph, ids: Collection[str], omitted: int, *, focus: str = "") -> Picture:
    """These claims, with their quotes and the links among them."""
    nodes = {key: node for key in sorted(ids) if (node := graph.node(key))}
    edges: list[Edge] = []
    more_quotes = {}
    for key in nodes:
        quotes = graph.mentions(key, _QUOTES)
        if len(quotes) == _QUOTES:
            more_quotes[key] = graph.degree(key)[0] - _QUOTES
        edges += quotes + graph.reasons(key)[:_QUOTES]
        leaving = [
            link
            for dst, link, kind in links.steps(graph, key, "forward")
            if kind != MENTIONED_IN and dst in nodes
        ]
        edges += filter(None, map(graph.edge, leaving))
    claims = [key for key, node in nodes.items() if node.type != SOURCE]
    linked = {end for e in edges if e.type not in PROVENANCE_TYPES for end in (e.src, e.dst)}
    cited = sorted({end for edge in edges for end in (edge.dst, edge.source_id)} - nodes.keys())
    latest = islice(listings.last_changed(graph), 50 * _RECENT)
    recent = [key for key in latest if key in nodes]
    every = nodes | {key: node for key in cited if (node := graph.node(key))}
    places = {edge.key: where_now(graph, edge, every.get(edge.source_id)) for edge in edges}
    snapshot = as_of_today(graph, Snapshot(every, edges, places=places))
    snapshot = with_background(graph, snapshot, _HUBS)
    recent = [key for key in recent if key in snapshot.nodes]
    order = {key: place for place, key in enumerate(recent)}
    unlinked = [
        key
        for key in sorted(claims, key=lambda key: order.get(key, len(order)))
        if key not in linked and key in snapshot.claims and not any(walk(graph, [key], 1))
    ]
    vocabulary = {"nodes": CLAIM_TYPES, "links": RELATION_TYPES}
    focus = focus if focus in snapshot.nodes else ""
    return Picture(
        snapshot, graph.version, omitted, focus, recent[:_RECENT], unlinked, vocabulary, more_quotes
    )


def _matches(graph: Graph, query: str, limit: int) -> list[str]:
    phrases = terms(query)
    hits = tables.nodes(graph, " AND ".join(phrases), limit) if phrases else []
    hits += tables.nodes_containing(graph, query, limit)
    return [*dict.fromkeys(key for key in hits if not key.startswith(f"{SOURCE}:"))]
