"""What a note changes of a known claim's owners, due date and state.

Notes are read in any order, so their dates decide. One without a date counts as written now,
except that it never reopens a task.
"""

from dataclasses import replace

from mygraph.core.candidates import Candidate
from mygraph.core.change import NODE
from mygraph.core.ids import name_key
from mygraph.core.records import Edge, Node, today
from mygraph.core.vocabulary import ACCEPTED, ENDINGS, RETIRED, UNREVIEWED
from mygraph.search.drift.standing import Nodes
from mygraph.store.graph import Graph
from mygraph.store.history import versions_of


def with_state(node: Node, state: str, day: str = "") -> Node:
    """A record that ends retires its decision from `day`, and one that resumes brings it back."""
    if state in ENDINGS and node.status not in RETIRED:
        node = replace(node, status=ENDINGS[state], ended_at=day, pinned=False)
    elif node.state in ENDINGS and state not in ENDINGS:
        node = replace(node, status=ACCEPTED, ended_at="")
    return replace(node, state=state)


class Updater:
    """Takes the candidates of one merge in turn. `sources` has those that are not merged yet."""

    def __init__(self, graph: Graph, sources: Nodes) -> None:
        self._graph, self._sources = graph, sources
        self._taken: dict[str, list[Edge]] = {}  # the quotes of this merge, by claim

    def added(self, node: Node, candidate: Candidate) -> Node:
        """A claim that is new. If its record has ended, nothing says on which days it held."""
        self._taken[node.id] = candidate.quotes
        return with_state(node, node.state)

    def updated(self, held: Node, candidate: Candidate) -> Node:
        """It gains owners, and takes the due date and the state of the latest note."""
        new, quote = candidate.node, candidate.edges[0]
        taken = self._taken.setdefault(held.id, [])
        if new and new.type == held.type and new.particulars != held.particulars:
            stored = (edge for edge in self._graph.mentions(held.id) if edge.status != UNREVIEWED)
            held = self._with_news(held, new, quote, [*stored, *taken])
        taken.append(quote)
        return held

    def _with_news(self, held: Node, new: Node, quote: Edge, earlier: list[Edge]) -> Node:
        day = self._day(quote)
        own = [edge for edge in earlier if edge.source_id == quote.source_id]
        latest = max((self._day(e) for e in earlier if e.source_id != quote.source_id), default="")
        is_edited = any(e.proof and quote.proof and e.proof.hash != quote.proof.hash for e in own)
        is_latest = is_edited or not day or day >= latest
        # An adopted graph may have values of its own under these names, and they stay.
        if not held.extra.get("owners"):
            known = {name_key(owner) for owner in held.owners}
            gained = (owner for owner in new.owners if name_key(owner) not in known)
            held = replace(held, owners=(*held.owners, *gained))
        # A tick repeats a deadline, and does not set one.
        moves_due = is_latest and not new.is_done
        if new.due and (moves_due or not held.due) and not held.extra.get("due"):
            held = replace(held, due=new.due)
        reopens = held.is_done and new.is_task and not own and day > latest > ""
        is_news = is_latest if new.state else reopens
        if not is_news or new.state == held.state or held.extra.get("state"):
            return held
        is_overruled = day <= held.confirmed_at[:10] and self._is_overruled(held, new.state)
        return held if is_overruled else with_state(held, new.state, today())

    def _is_overruled(self, held: Node, state: str) -> bool:
        """Whether the claim was in that state once, and the owner has vouched for it as it is."""
        versions = versions_of(self._graph, NODE, held.id) if held.confirmed_at else ()
        return any(Node.from_json(was).state == state for was in versions)

    def _day(self, edge: Edge) -> str:
        source = self._sources(edge.source_id)
        return ((edge.proof and edge.proof.time) or (source.date if source else ""))[:10]
