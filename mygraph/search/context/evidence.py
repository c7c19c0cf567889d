"""The quotes with which a claim is given in a context."""

from dataclasses import replace

from mygraph.core.printing import one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import ASSERTED, NAME_TYPES, SOURCE, SUMMARY, UNREVIEWED, VERIFIED
from mygraph.search.context.forms import LISTED_ONLY, Claim
from mygraph.search.drift.now import tracker_of
from mygraph.search.entries import Citation, best_quotes, cite, reasons_for
from mygraph.store.graph import END_OF_TIME, Graph, View

_MOST_OBSERVATIONS, _COPIES = 12, 20
_OF_A_SUMMARY = 400  # characters. The whole would fill a context by itself.
_OF_A_REASON = 240


def claim_of(graph: Graph, node: Node, view: View, asked: str = "") -> Claim:
    """A statement's quotes all say one thing, but each of a name's may say something new."""
    if node.type in LISTED_ONLY and not asked:
        if node.type == SOURCE:  # Two notes may have one label.
            node = replace(node, label=tracker_of(graph).name_of(node))
        return Claim(node, None)
    most = _MOST_OBSERVATIONS if node.type in NAME_TYPES else 1
    quotes = best_quotes(graph, node.id, view, asked, _COPIES if node.type == "decision" else most)
    if node.type == "decision" and quotes:
        # Minutes are copied forward. It was decided when those words were first written.
        alike = (
            q for q in quotes if (q.excerpt, q.is_gone) == (quotes[0].excerpt, quotes[0].is_gone)
        )
        quotes = [min(alike, key=lambda q: (q.evidence != VERIFIED, q.date or END_OF_TIME))]
    if SUMMARY in node.tags:
        quotes = [replace(each, excerpt=one_line(each.excerpt, _OF_A_SUMMARY)) for each in quotes]
    links = graph.relations(node.id, most, distinct=True) if node.type in NAME_TYPES else []
    links = [edge for edge in links if edge.evidence == ASSERTED and not edge.derived]
    links = [edge for edge in links if view.unreviewed or edge.status != UNREVIEWED]
    others = [*quotes[1:], *(cite(graph, edge) for edge in links)]
    told = tuple(q for q in others if q.evidence == ASSERTED and q.date <= view.day)
    quote = next(iter(quotes), None)
    return Claim(node, quote, observations=told, reason=_reason(graph, node, quote, view))


def _reason(graph: Graph, node: Node, quote: Citation | None, view: View) -> Citation | None:
    """Unless the claim's own quote has it already."""
    for reason in reasons_for(graph, node.id):
        if not reason.is_gone and reason.date <= view.day:
            if quote and reason.excerpt in quote.excerpt:
                return None
            return replace(reason, excerpt=one_line(reason.excerpt, _OF_A_REASON))
    return None
