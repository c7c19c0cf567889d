"""The quotes with which a claim is given in a context."""

from dataclasses import replace

from mygraph.export.context import LISTED_ONLY, Claim
from mygraph.model.records import Node
from mygraph.model.text import one_line
from mygraph.model.vocabulary import ASSERTED, NAME_TYPES, SUMMARY, UNREVIEWED
from mygraph.search.entries import best_quotes, cite
from mygraph.store.graph import Graph, View

_MOST_OBSERVATIONS = 12
_OF_A_SUMMARY = 400  # characters. The whole would fill a context by itself.


def claim_of(graph: Graph, node: Node, view: View, asked: str = "") -> Claim:
    """A statement's quotes all say one thing, but each of a name's may say something new."""
    if node.type in LISTED_ONLY and not asked:
        return Claim(node, None)
    most = _MOST_OBSERVATIONS if node.type in NAME_TYPES else 1
    quotes = best_quotes(graph, node.id, view, asked, most)
    if SUMMARY in node.tags:
        quotes = [replace(each, excerpt=one_line(each.excerpt, _OF_A_SUMMARY)) for each in quotes]
    links = graph.relations(node.id, most, distinct=True) if node.type in NAME_TYPES else []
    links = [edge for edge in links if view.unreviewed or edge.status != UNREVIEWED]
    others = [*quotes[1:], *(cite(graph, edge) for edge in links if not edge.derived)]
    told = tuple(q for q in others if q.evidence == ASSERTED and q.date <= view.day)
    return Claim(node, next(iter(quotes), None), observations=told)
