"""The context for a query: the claims that bear on it, what they hang on, and then passages."""

from collections.abc import Iterator
from functools import cache

from mygraph.export.budget import Offer
from mygraph.export.context import Claim, Section
from mygraph.model.ids import name_key
from mygraph.model.records import Node
from mygraph.model.vocabulary import MENTIONED_IN, UNREVIEWED
from mygraph.search.entries import best_quote
from mygraph.search.hits import RELEVANT, Hit, Hits
from mygraph.search.request import CLAIM
from mygraph.store.graph import Graph, View

_FOUND, _BEHIND = range(2)
_STRONG = 0.65  # of the best score. A strong passage comes before a weak claim.
_MOST_BEHIND = 3
_HANGS_ON = """SELECT DISTINCT other.id FROM (
        SELECT dst AS id, status FROM edges WHERE src = :id AND shown AND NOT derived
        AND type IN ('SERVES', 'DEPENDS_ON', 'PART_OF', 'ABOUT', 'BLOCKS', 'CAUSES', 'CHALLENGES')
        UNION ALL SELECT src, status FROM edges WHERE dst = :id AND shown AND NOT derived
        AND type IN ('SUPPORTED_BY', 'CAUSES', 'PRODUCES', 'ABOUT', 'ANSWERS', 'RESOLVES')
    ) AS link JOIN nodes other USING (id)
    WHERE other.type IN ('goal', 'decision') AND (:unreviewed OR link.status = 'accepted')
    ORDER BY other.weight DESC, other.id LIMIT 10"""


def relevant(
    graph: Graph, view: View, query: str, hits: Hits, given: list[Claim]
) -> tuple[list[Section], list[Offer], int]:
    """Also counts the unreviewed claims that it passes over. `given` are there already."""
    top = hits[0].score if hits else 0
    near = [hit for hit in hits if hit.score >= RELEVANT * top]
    near.sort(key=lambda hit: (hit.score < _STRONG * top, hit.kind != CLAIM))
    seen = {key for claim in given for key in _keys(claim)}
    offers, unreviewed = [], 0

    def is_new(*keys: str) -> bool:
        fresh = seen.isdisjoint(keys)
        seen.update(keys if fresh else ())
        return fresh

    def claim_of(node: Node, behind: str = "") -> Claim:
        return Claim(node, best_quote(graph, node.id, view.day, query), behind=behind)

    withdrawn = cache(lambda source_id: _withdrawn(graph, source_id, view.day))
    found = {hit.id for hit in near if hit.score >= _STRONG * top}
    for hit in near:
        if hit.kind != CLAIM:
            if not _repeats(hit, withdrawn(hit.id.rpartition("#")[0])) and is_new(
                name_key(hit.text)
            ):
                offers.append(Offer(hit))
        elif (node := graph.node(hit.id)) and _says_something(node):
            if node.status == UNREVIEWED and not view.unreviewed:
                unreviewed += 1
            elif is_new(*_keys(claim := claim_of(node))):
                offers.append(Offer(claim, _FOUND))
                for other, label in _behind(graph, view, node):
                    if other.id not in found and is_new(*_keys(claim := claim_of(other, label))):
                        offers.append(Offer(claim, _BEHIND, needs=node.id))
    sections = [
        Section("Relevant Claims", "relevant", (), hits.more_claims),
        Section("Goals and Decisions Behind Them", "behind", (), 0),
    ]
    return sections, offers, unreviewed


def _says_something(node: Node) -> bool:
    """The passages that mention a topic or a link say more than its name does."""
    return node.type not in ("topic", "reference") or " " in node.body


def _keys(claim: Claim) -> tuple[str, ...]:
    """Two claims of one type from one sentence say the same."""
    said = (
        claim.quote and claim.quote.excerpt and f"{claim.node.type} {name_key(claim.quote.excerpt)}"
    )
    return claim.node.id, said or claim.node.id


def _behind(graph: Graph, view: View, start: Node) -> Iterator[tuple[Node, str]]:
    """Up to two links away, as from a finding through a decision to its goal."""
    reached, ids = [(start, 0)], {start.id}
    for node, depth in reached:
        rows = (
            graph.db.execute(_HANGS_ON, {"id": node.id, **vars(view)}).fetchall()
            if depth < 2
            else ()
        )
        for other in filter(None, (graph.node(row[0]) for row in rows if row[0] not in ids)):
            is_shown = view.unreviewed or other.status != UNREVIEWED
            if is_shown and graph.holds(other.id, view.day) and len(ids) <= _MOST_BEHIND:
                ids.add(other.id)
                reached.append((other, depth + 1))
                yield other, node.label


def _withdrawn(graph: Graph, source_id: str, day: str) -> list[str]:
    """The quotes of claims that are superseded, retracted or forgotten."""
    rows = graph.db.execute(
        "SELECT src, key FROM edges WHERE dst = ? AND type = ?", (source_id, MENTIONED_IN)
    )
    edges = (graph.edge(key) for src, key in rows.fetchall() if not graph.holds(src, day))
    return [edge.excerpt for edge in edges if edge and edge.excerpt]


def _repeats(passage: Hit, withdrawn: list[str]) -> bool:
    return any(quote in passage.text or passage.text in quote for quote in withdrawn)
