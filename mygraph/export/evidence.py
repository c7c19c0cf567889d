"""The quotes with which a claim is given in a context."""

from mygraph.export.context import LISTED_ONLY, Claim
from mygraph.model.records import Node
from mygraph.model.vocabulary import ASSERTED, NAME_TYPES, UNREVIEWED
from mygraph.search.entries import best_quotes, cite
from mygraph.store.graph import Graph, View

_MOST_OBSERVATIONS = 12


def claim_of(graph: Graph, node: Node, view: View, asked: str = "") -> Claim:
    """A statement's quotes all say one thing, but each of a name's may say something new."""
    if node.type in LISTED_ONLY and not asked:
        return Claim(node, None)
    most = _MOST_OBSERVATIONS if node.type in NAME_TYPES else 1
    quotes = best_quotes(graph, node.id, view, asked, most)
    links = graph.relations(node.id, most, distinct=True) if node.type in NAME_TYPES else []
    links = [edge for edge in links if view.unreviewed or edge.status != UNREVIEWED]
    others = [*quotes[1:], *(cite(graph, edge) for edge in links if not edge.derived)]
    told = tuple(q for q in others if q.evidence == ASSERTED and q.date <= view.day)
    return Claim(node, next(iter(quotes), None), observations=told)
