"""The graph as GraphML, for Gephi and its like."""

import re
from collections.abc import Iterator
from io import BytesIO

import networkx as nx

from mygraph.reports.analytics.analysis import Analysis

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NODE_FIELDS = ("label", "type", "body", "confidence", "status", "created_at", "date", "path")
_EDGE_FIELDS = ("type", "source_id", "excerpt", "confidence", "status", "evidence", "derived")


def graphml(analysis: Analysis) -> Iterator[str]:
    snapshot, ids = analysis.snapshot, analysis.network.ids
    community = {ids[n]: number for number, group in enumerate(analysis.communities) for n in group}
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for node in snapshot.nodes.values():
        graph.add_node(
            node.id,
            **{name: getattr(node, name) for name in _NODE_FIELDS},
            owners="; ".join(node.owners),
            due=node.due,
            state=node.state,
            pagerank=analysis.pagerank.get(node.id, 0.0),
            community=community.get(node.id, -1),
        )
    for number, edge in enumerate(snapshot.edges):
        fields = {name: getattr(edge, name) for name in _EDGE_FIELDS}
        line = snapshot.place(edge).line or 0
        fields["is_gone"] = snapshot.is_gone(edge)
        # Gephi drops an edge whose id it has seen, and NetworkX numbers each pair's from zero.
        graph.add_edge(edge.src, edge.dst, f"e{number}", label=edge.type, line=line, **fields)
    file = BytesIO()
    nx.write_graphml_xml(graph, file, named_key_ids=False)
    yield _NOT_XML.sub("\ufffd", file.getvalue().decode())
