"""A review session: cards in order, and verdicts that are saved as they are given."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mygraph.changes.review import edit
from mygraph.changes.review.cards import Card, in_review_order, quote_in_context
from mygraph.changes.review.departed import NOW_PRIVATE, departed
from mygraph.changes.review.suggestions import Dated, SuggestedLink, last_said, offers, own_tie
from mygraph.core.candidates import Candidate, Doubt, Tie
from mygraph.core.decoding import parse_json
from mygraph.core.errors import InputError
from mygraph.core.ids import name_key
from mygraph.core.printing import counted
from mygraph.core.records import Json, Node
from mygraph.core.vocabulary import HIGH, NAME_TYPES, STATEMENT_TYPES
from mygraph.search.drift.now import where_now
from mygraph.search.likeness import near_duplicates
from mygraph.store import logs
from mygraph.store.graph import Graph
from mygraph.store.inbox import ACCEPT, InboxRow
from mygraph.store.store import Store

log = logging.getLogger(__name__)

POLICIES = ("none", "high", "all")
CARD, KIND, SOURCE = "card", "kind", "source"
# Of a card's quotes. Each takes reading its note, and a name may be in thousands.
_IN_SURROUNDINGS = 5


class Review:
    def __init__(self, store: Store, items: Sequence[InboxRow], sources: Iterable[Node]) -> None:
        """`sources` are those that were read but are not in the graph yet."""
        self.items = items
        self._store = store
        self._inbox = store.inbox()
        self._groups = in_review_order(items)
        self._at = 0
        self._trail: list[tuple[int, list[InboxRow]]] = []
        self._skipped: set[InboxRow] = set()  # No bulk verdict covers them.
        self._warned: dict[InboxRow, Doubt] = {}  # those of this card that were shown as gone
        self._known: dict[str, Node | None] = {source.id: source for source in sources}
        # Kept up to date, so that a card costs the same however many candidates wait.
        self._accepted: dict[str, list[Node]] = {}
        self._open_of_type, self._open_in_source = Counter[str](), Counter[str]()
        for item in items:
            self._tally(item, 1)

    def card(self) -> Card | None:
        """The next claim to decide. A relation is offered only once both its ends are in."""
        while self._at < len(self._groups):
            self._warned = self._departed(self._current())
            private = {item for item, doubt in self._warned.items() if doubt == NOW_PRIVATE}
            self._groups[self._at] = [i for i in self._groups[self._at] if i not in private]
            if (group := self._current()) and self._is_ready(group[0]):
                return self._store.read(lambda graph: self._card(graph, group))
            self._at += 1
        return None

    def decide(self, verdict: str, scope: str = CARD, tie: Tie | None = None) -> int:
        """Give a verdict on this card, and perhaps on all that is left of its kind or source.

        What has a warning is never accepted unseen: it stays to be shown. Returns how many
        candidates were decided.
        """
        group = self._current()
        first = group[0].candidate
        if verdict == ACCEPT:
            self._warn_of_news(group)
        rest = [
            item
            for item in (self.items if scope != CARD else ())
            if not item.verdict and item not in self._skipped
            if not (verdict == ACCEPT and item.outline.doubts)
            if (scope == KIND and item.outline.type == first.type)
            or (scope == SOURCE and item.outline.source_id == first.source_id)
        ]
        # Whoever rejects in bulk from a card that is gone means the others that are gone too.
        if verdict == ACCEPT or group[0] not in self._warned:
            rest = self._still_said(rest)
        tie = tie or (own_tie(first) if verdict == ACCEPT else None)
        chosen = list(dict.fromkeys((*(group[:1] if scope == SOURCE else group), *rest)))
        self._trail.append((self._at, chosen))
        for item in chosen:
            _set_tie(item, tie if item is group[0] else None)
        self._give(chosen, verdict)
        self._inbox.save((item.outline.key, item) for item in chosen)
        return len(chosen)

    def skip(self) -> None:
        log_verdicts(self._store, (item.candidate for item in self._current()), "skip")
        self._mark_skipped(is_skipped=True)
        self._trail.append((self._at, []))
        self._at += 1

    def back(self) -> bool:
        """Take back the last answer. False if there is none."""
        if not self._trail:
            return False
        self._at, chosen = self._trail.pop()
        if not chosen:
            self._mark_skipped(is_skipped=False)
        for item in chosen:
            _set_tie(item, None)
        self._give(chosen, "")
        self._inbox.save((item.outline.key, item) for item in chosen)
        return True

    def editable(self) -> str:
        """This card as JSON, for `edit`."""
        fields = edit.editable(self._current()[0].candidate)
        return json.dumps(fields, ensure_ascii=False, indent=2) + "\n"

    def edit(self, text: str) -> None:
        """Replace this card with its edited JSON. Raises InputError if that fails validation."""
        new, old = parse_json(text, "The edit"), json.loads(self.editable())
        if not isinstance(new, dict):
            raise InputError("The edit is not a JSON object. Keep the braces.")
        if changes := {key: new.get(key) for key in old | new if new.get(key) != old.get(key)}:
            self._revise(changes)

    def same_as(self, node: Node) -> None:
        """Turn this card into more evidence for a node that is already in the graph."""
        changes: Json = {"id": node.id, "type": node.type, "label": node.label, "body": ""}
        was = self._current()[0].candidate.node
        if was and was.type in NAME_TYPES and name_key(was.label) != name_key(node.label):
            changes["aliases"] = [was.label, *was.aliases]
        self._revise(changes)

    def accept_by_policy(self, policy: str) -> None:
        """These verdicts are not saved: nobody gave them, and the same flag gives them again."""
        chosen = [
            item
            for item in self.items
            if not item.verdict and policy != "none"
            if policy == "all" or (item.outline.confidence == HIGH and not item.outline.doubts)
        ]
        wanted, chosen = len(chosen), self._still_said(chosen)
        if left := wanted - len(chosen):
            log.warning(
                "Not accepted: %s whose words have left the notes since they were read. "
                "`mykg ingest` reads what the notes say now.",
                counted(left, "candidate"),
            )
        for item in chosen:  # One that an undo has brought back may still have its tie.
            _set_tie(item, None)
        self._give([item for item in chosen if item.candidate.node], ACCEPT)
        self._give([item for item in chosen if not item.verdict and self._is_ready(item)], ACCEPT)

    def _current(self) -> list[InboxRow]:
        return [item for item in self._groups[self._at] if not item.verdict]

    def _departed(self, items: Sequence[InboxRow]) -> dict[InboxRow, Doubt]:
        return self._store.read(lambda graph: departed(graph, items, self._node)) if items else {}

    def _still_said(self, items: Sequence[InboxRow]) -> list[InboxRow]:
        gone = self._departed(items)
        return [item for item in items if item not in gone]

    def _warn_of_news(self, group: list[InboxRow]) -> None:
        """A card may be on show for long, and its note be edited meanwhile."""
        before, self._warned = self._warned, self._departed(group)
        for doubt in (doubt for item, doubt in self._warned.items() if item not in before):
            raise InputError(f"Not accepted: {doubt.detail}. Answer again to decide all the same.")

    def _mark_skipped(self, *, is_skipped: bool) -> None:
        for item in self._current():
            self._tally(item, -1 if is_skipped else 1)
            if is_skipped:
                self._skipped.add(item)
            else:
                self._skipped.discard(item)

    def _node(self, node_id: str) -> Node | None:
        """A node that is in the graph, or will be."""
        if accepted := self._accepted.get(node_id):
            return accepted[0]
        if node_id not in self._known:
            self._known[node_id] = self._store.read(lambda graph: graph.node(node_id))
        return self._known[node_id]

    def _is_ready(self, item: InboxRow) -> bool:
        return all(map(self._node, item.outline.needs))

    def _tally(self, item: InboxRow, step: int) -> None:
        if not item.verdict:
            self._open_of_type[item.outline.type] += step
            self._open_in_source[item.outline.source_id] += step
        elif item.verdict == ACCEPT and (node := item.candidate.node):
            accepted = self._accepted.setdefault(node.id, [])
            accepted.append(node) if step > 0 else accepted.remove(node)

    def _give(self, items: Sequence[InboxRow], verdict: str) -> None:
        for item in items:
            self._tally(item, -1)
            item.verdict = verdict
            self._tally(item, 1)
        log_verdicts(self._store, (item.candidate for item in items), verdict or "back")

    def _card(self, graph: Graph, group: list[InboxRow]) -> Card:
        first = group[0].candidate
        edges = [edge for item in group for edge in item.candidate.edges]
        # A derived link has many quotes, often of one passage: they show without surroundings.
        copies = [graph.copies.of(edge) for edge in edges[:_IN_SURROUNDINGS] if not edge.derived]
        places = [where_now(graph, e, self._node(e.source_id), first.node) for e in edges]
        known = first.node and graph.vouched_for(first.node.id)
        offered = self._offers(graph, group)
        like = near_duplicates(graph, first.node) if first.node and not known else []
        doubts = [self._warned[item] for item in group if item in self._warned]
        doubts += [doubt for item in group for doubt in item.candidate.doubts]
        return Card(
            position=self._at + 1,
            total=len(self._groups),
            candidate=first,
            ends=() if first.node else tuple(filter(None, map(self._node, first.ends))),
            quotes=tuple(
                quote_in_context(e, places[n], copies[n] if n < len(copies) else None)
                for n, e in enumerate(edges)
            ),
            doubts=tuple(dict.fromkeys(doubts)),
            known=known,
            similar=tuple(n for n in like if n not in (offer.other for offer in offered)),
            offers=tuple(offered),
            left_of_kind=self._open_of_type[first.type],
            left_in_source=self._open_in_source[first.source_id],
        )

    def _offers(self, graph: Graph, group: list[InboxRow]) -> list[SuggestedLink]:
        def dated(items: list[InboxRow]) -> Iterator[Dated]:
            if items and (node := items[0].candidate.node) and node.type in STATEMENT_TYPES:
                edges = (edge for item in items for edge in item.candidate.edges)
                yield node, last_said(edges, self._node)

        # The last few answers: they are the ones that the owner has in mind.
        taken = [items for _, items in self._trail[-300:] if items and items[0].verdict == ACCEPT]
        # Only the card's own item has a tie, and it leads those that were decided with it.
        settled = {tie.dst for items in taken if (tie := items[0].candidate.tie)}
        alone = (
            items for items in taken if all(i.outline.id == items[0].outline.id for i in items)
        )
        earlier = [claim for items in alone for claim in dated(items)]
        found = (
            offer for claim in dated(group) for offer in offers(graph, claim, earlier, settled)
        )
        return list(found)

    def _revise(self, changes: Json) -> None:
        """Apply an edit to the card's first item, and its wording to the others."""
        group = self._current()
        wording = {name: value for name, value in changes.items() if name not in edit.QUOTE_FIELDS}
        revised = self._store.read(
            lambda graph: {
                item: edit.revised(graph, item.candidate, wording if n else changes, self._node)
                for n, item in enumerate(group)
            }
        )
        old, new = group[0].candidate, revised[group[0]]
        sources = {item.candidate.source_id for item in group}
        for item in self.items if old.node and new.id != old.id else ():
            it = item.outline
            if not it.is_node and old.id in it.ends and it.source_id in sources:
                revised[item] = edit.following(item.candidate, old.id, new.id)
        keys = [item.outline.key for item in revised]
        for item, candidate in revised.items():
            self._tally(item, -1)
            item.candidate = candidate
            self._tally(item, 1)
        self._inbox.save(zip(keys, revised, strict=True))


def _set_tie(item: InboxRow, tie: Tie | None) -> None:
    if item.candidate.tie != tie:
        item.candidate = replace(item.candidate, tie=tie)


def log_verdicts(store: Store, decided: Iterable[Candidate], verdict: str) -> None:
    events = (
        {
            "kind": "review",
            "verdict": verdict,
            "candidate_id": c.id,
            "source_id": c.source_id,
            "extractor_confidence": c.confidence,
            **({"user_edit": edit.editable(c)} if c.replaces else {}),
        }
        for c in decided
    )
    logs.record_eval(store.layout, events)
