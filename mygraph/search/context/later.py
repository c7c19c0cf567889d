"""The claims that came later on the subject of a claim or an excerpt. A context must have them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

from mygraph.core.records import Node
from mygraph.core.words import content_words, sentences
from mygraph.search.context.evidence import claim_of
from mygraph.search.context.forms import Claim
from mygraph.search.drift.now import is_hidden, tracker_of
from mygraph.search.reversals import can_reverse
from mygraph.search.stance import conflict
from mygraph.search.subjects import (
    SETTLING,
    Moment,
    Subject,
    is_rare,
    moment_in,
    moment_of,
    statements_near,
)
from mygraph.search.threads.excerpts import Excerpt
from mygraph.store.graph import Graph, View
from mygraph.store.reader import Reader

_MOST_LATER = 3

What = TypeVar("What", bound=Node | Excerpt, covariant=True)
Known = Callable[[Claim | Excerpt], bool]  # whether the conversation has it already


@dataclass(frozen=True)
class Said:
    """A claim or an excerpt, with the name of its scope."""

    scope: str
    item: Claim | Excerpt

    @property
    def key(self) -> tuple[str, str]:
        return self.scope, self.item.id


@dataclass(frozen=True)
class _Statement(Generic[What]):
    scope: str
    what: What
    subject: Subject
    moment: Moment


_Earlier = _Statement[Node | Excerpt]
_Later = _Statement[Node]


class LaterStatements:
    """Looks in every scope, however well or badly the statement there fits the query."""

    def __init__(
        self,
        stores: Mapping[str, Reader],
        view: View,
        *,
        query: str = "",
        is_known: Known = lambda _: False,
        is_quick: bool = False,
    ) -> None:
        """`stores` are by scope."""
        self.is_known = is_known
        self._stores = stores
        self._view, self._query, self._is_quick = view, query, is_quick
        self._asked = Subject(query).words
        self._found: dict[tuple[str, str], list[Said]] = {}
        self._seen: dict[tuple[str, str], tuple[Node, Subject] | None] = {}
        self._is_rare = cache(self._is_rare_everywhere)

    def after(self, said: Said) -> list[Said]:
        """The closest first."""
        if said.key not in self._found:
            earlier = self._statement(said)
            self._found[said.key] = self._after(earlier) if earlier else []
        return self._found[said.key]

    def _after(self, earlier: _Earlier) -> list[Said]:
        scored = []
        for scope, store in self._stores.items():
            scored += store.read(partial(self._claims, scope=scope, earlier=earlier))
        found = [each for each in scored if each[0]]
        # Of a run of changes of mind, the last will do.
        found = [
            (closeness, one)
            for closeness, one in found
            if not any(c >= closeness and self._replaces(other, one) for c, other in found)
        ]
        found.sort(key=lambda each: (each[0], each[1].moment.day), reverse=True)
        return [self._said(other) for _, other in found[:_MOST_LATER]]

    def _claims(self, graph: Graph, scope: str, earlier: _Earlier) -> list[tuple[float, _Later]]:
        tracker_of(graph).is_quick = self._is_quick
        found = []
        for key in statements_near(graph, earlier.subject, earlier.moment.day):
            if (scope, key) == (earlier.scope, earlier.what.id):
                continue
            if (scope, key) not in self._seen:
                node = graph.node_in(key, self._view)
                self._seen[scope, key] = (node, _subject_of(graph, node.label)) if node else None
            # Most share a word and no more, and it takes longer to tell when they were said.
            if (seen := self._seen[scope, key]) and self._overlap(earlier, *seen):
                other = _Statement(scope, *seen, moment_of(graph, seen[0]))
                if (closeness := self._closeness(earlier, other)) and not is_hidden(graph, key):
                    found.append((closeness, other))
        return found

    def _overlap(self, earlier: _Earlier, what: Node | Excerpt, subject: Subject) -> float:
        if len({earlier.subject.about, subject.about} - {""}) > 1:
            return 0  # What one person says of themselves is no news about another.
        if (
            isinstance(what, Node)
            and isinstance(earlier.what, Node)
            and can_reverse(what)
            and can_reverse(earlier.what)
            and conflict(earlier.what, what)
        ):
            return 1
        return earlier.subject.closeness(subject, self._is_rare)

    def _closeness(self, earlier: _Earlier, other: _Earlier) -> float:
        """0 unless `other` is a later statement on the same subject."""
        then, now, in_one_graph = earlier.moment, other.moment, earlier.scope == other.scope
        is_itself = in_one_graph and other.what.id == earlier.what.id
        if is_itself or not now.is_after(then, in_one_graph=in_one_graph):
            return 0
        is_together = in_one_graph and (now.day, now.version) == (then.day, then.version)
        # A claim may well be an excerpt's own.
        if isinstance(earlier.what, Excerpt) and (now.source_id == then.source_id or is_together):
            return 0
        overlap = self._overlap(earlier, other.what, other.subject)
        # What was written down together belongs together, unless one part goes against another.
        is_opposed = overlap == 1 or other.subject.opposes(earlier.subject)
        return 0 if is_together and not is_opposed else overlap

    def _replaces(self, later: _Later, earlier: _Earlier) -> bool:
        # Two of one moment each count as the later, and neither replaces the other.
        return self._closeness(earlier, later) > 0 and self._closeness(later, earlier) == 0

    def _statement(self, said: Said) -> _Earlier | None:
        item, store = said.item, self._stores[said.scope]
        if isinstance(item, Excerpt):
            subject = store.read(partial(_subject_of, text=self._asked_about(item.text)))
            if self._asked.isdisjoint(subject.words):
                return None
            source_id, start = item.id.rpartition("#")[0], item.start
            moment = store.read(lambda graph: moment_in(graph, source_id, start, item.date))
            return _Statement(said.scope, item, subject, moment)
        if item.node.type not in (*SETTLING, "idea", "blocker"):
            return None
        moment = store.read(lambda graph: moment_of(graph, item.node))
        subject = store.read(partial(_subject_of, text=item.node.label))
        return _Statement(said.scope, item.node, subject, moment)

    def _asked_about(self, text: str) -> str:
        """The sentence of an excerpt for which it was found."""
        every = (line[a:b] for line in text.split("\n") for a, b in sentences(line, 0, len(line)))
        return max(
            every, key=lambda sentence: len(self._asked & content_words(sentence)), default=""
        )

    def _said(self, statement: _Later) -> Said:
        node = statement.what

        def claim(graph: Graph) -> Claim:
            tracker_of(graph).is_quick = self._is_quick
            return claim_of(graph, node, self._view, self._query)

        return Said(statement.scope, self._stores[statement.scope].read(claim))

    def _is_rare_everywhere(self, word: str) -> bool:
        return all(store.read(partial(is_rare, word=word)) for store in self._stores.values())


def _subject_of(graph: Graph, text: str) -> Subject:
    """That one person said two things does not put them on one subject."""
    *heads, said = text.split(": ")
    people = {h: n.id for h in heads for n in graph.named(h.strip("- ")) if n.type == "person"}
    kept = [head for head in heads if head not in people]
    is_personal = heads and said.startswith(("I ", "I'm ", "I’m ", "My "))
    return Subject(": ".join([*kept, said]), people.get(heads[-1], "") if is_personal else "")
