"""What keeps a claim out of a context, and the warnings with which it is given."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from mygraph.core.printing import one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import (
    ANSWERING_TYPES,
    TASK,
    UNDATED,
)
from mygraph.core.words import words
from mygraph.search.context.budget import Offer
from mygraph.search.context.forms import PINNED, Claim
from mygraph.search.drift.now import is_hidden
from mygraph.search.reversals import can_reverse, reversal, reversals_of, stated_reversals
from mygraph.search.tables import NOTE_SHIFT
from mygraph.search.terms import indexable
from mygraph.search.threads.excerpts import Excerpt
from mygraph.store import links, listings
from mygraph.store.graph import Graph, View

_MAX_COMPARED, _MAX_LOOKED_UP = 300, 20
_STATED = {"CHALLENGES": "challenged by"} | dict.fromkeys(ANSWERING_TYPES, "answered by")

_FEWEST_WORDS, _MOST_WORDS = 3, 40
_CLOSED_IN = f"""SELECT note.id FROM search_passages
    JOIN search_texts passage ON passage.row = search_passages.rowid
    JOIN search_notes note ON note.row = passage.row >> {NOTE_SHIFT}
    WHERE search_passages MATCH ? AND (passage.text LIKE '~~%' OR passage.text LIKE '[x]%')"""


def with_cautions(graph: Graph, offers: list[Offer], view: View, look_further: bool) -> list[Offer]:
    """Two claims that conflict are never both given without a word."""
    offers = [o for o in offers if not (_is_private(graph, o.item) or _is_done(graph, o, view))]
    nodes = [offer.item.node for offer in offers if isinstance(offer.item, Claim)]
    shown = [*filter(can_reverse, nodes)][:_MAX_COMPARED]
    found = [reversal(graph, one, other) for one, other in combinations(shown, 2)]
    stated = [pair for node in shown for pair in stated_reversals(graph, node, view.day)]
    found += [pair for pair in stated if graph.node_in(pair.newer, view)]
    # What reversed a claim may share no word with the query.
    for node in shown[:_MAX_LOOKED_UP] if look_further else ():
        found += [p for p in reversals_of(graph, node) if graph.node_in(p.newer, view)]
    cautions = dict(caution for node in nodes for caution in _stated(graph, node, view))
    for pair in (pair for pair in found if pair and not is_hidden(graph, pair.newer)):
        newer = f"“{one_line(pair.newer_label, 120)}” ({pair.newer_date or UNDATED})"
        is_ordered = pair.older_date or not pair.newer_date or pair in stated
        cautions[pair.older] = f"may {'be replaced by' if is_ordered else 'conflict with'} {newer}"
    return [
        replace(offer, item=replace(offer.item, caution=cautions.get(offer.item.node.id, "")))
        if isinstance(offer.item, Claim)
        else offer
        for offer in offers
    ]


def _is_done(graph: Graph, offer: Offer, view: View) -> bool:
    claim = offer.item
    if isinstance(claim, Excerpt) or not claim.quote or offer.section.type == PINNED.type:
        return False
    return _is_closed_later(graph, claim.node, claim.quote.excerpt, view.day)


def _is_private(graph: Graph, item: Claim | Excerpt) -> bool:
    return isinstance(item, Claim) and is_hidden(graph, item.id)


def _stated(graph: Graph, node: Node, view: View) -> Iterator[tuple[str, str]]:
    for other_id, relation in links.stated_about(graph, node.id, [*_STATED], view, limit=5):
        if (other := graph.node_in(other_id, view)) and not is_hidden(graph, other_id):
            yield node.id, f"{_STATED[relation]} “{one_line(other.label, 120)}”"


def _is_closed_later(graph: Graph, node: Node, excerpt: str, day: str) -> bool:
    """A task that is copied from note to note is ticked or struck out in the last one only."""
    said = words(indexable(excerpt))[:_MOST_WORDS] if TASK in node.tags else []
    # Building search's tables for this alone would take too long.
    if len(said) < _FEWEST_WORDS or not graph.followed("search"):
        return False
    closed = graph.db.execute(_CLOSED_IN, (f'text : "{" ".join(said)}"',))
    opened = graph.said(node.id)[1]
    dates = listings.source_dates(graph, (source_id for (source_id,) in closed))
    return any(opened < date <= day for date in dates)
