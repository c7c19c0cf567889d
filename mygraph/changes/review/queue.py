"""Review in any order: all that waits as one list, to filter and to decide by key."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mygraph.changes.review import edit
from mygraph.changes.review.backlog import (
    DEPARTED,
    Backlog,
    Listed,
    ListedStep,
    cache_of,
    inbox_stamp,
    rows_of,
)
from mygraph.changes.review.cards import KINDS, ReviewCard
from mygraph.changes.review.past import has_words
from mygraph.changes.review.pending import (
    CandidateGroup,
    OpenProposal,
    Pending,
    UnreviewedClaim,
)
from mygraph.changes.review.refused import HeldBack
from mygraph.changes.review.step_cards import links_with
from mygraph.changes.review.suggestions import dated
from mygraph.changes.review.verdicts import UnderReview, Verdict, apply_verdicts
from mygraph.changes.undo import Undone, undo
from mygraph.core import change
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.errors import ConflictError, InputError, NotFoundError, UsageError
from mygraph.core.ids import name_key
from mygraph.core.records import Json
from mygraph.core.vocabulary import ACCEPT, REJECT, UNDECIDED
from mygraph.store.graph import Graph
from mygraph.store.history import CannotUndoError
from mygraph.store.inbox import InboxRow
from mygraph.store.store import Store

FACETS = ("kind", "type", "source", "confidence")
_MOST_QUOTES = 5


@dataclass(frozen=True)
class ReviewFilter:
    """Each field that is set narrows the list."""

    kind: str = ""
    type: str = ""
    source: str = ""
    confidence: str = ""
    text: str = ""  # words of a claim or of its files' names, in any order
    keys: Collection[str] | None = None  # or ids

    def of(self, steps: Sequence[ListedStep]) -> list[ListedStep]:
        """The steps in which something fits, each with only that."""
        if self.kind not in ("", *KINDS):
            raise UsageError(f"{self.kind!r} is not a kind. Use one of: {', '.join(KINDS)}.")
        if self == ReviewFilter():
            return [*steps]
        facets = {name: value for name in FACETS if (value := getattr(self, name))}
        keys, words = {*(self.keys or ())}, name_key(self.text).split()

        def fits(card: ReviewCard) -> bool:
            # An id brings the links that leave its claim too.
            names = card.key, card.id, card.id.partition(" ")[0]
            return (
                (self.keys is None or not keys.isdisjoint(names))
                and all(value in values_of(card, name) for name, value in facets.items())
                and (
                    not words or has_words(" ".join([card.label, card.body, *card.sources]), words)
                )
            )

        fitting = ((step, [entry for entry in step.entries if fits(entry[0])]) for step in steps)
        return [replace(step, entries=entries) for step, entries in fitting if entries]


@dataclass(frozen=True)
class Listing:
    """A page of cards in full."""

    version: int  # for `decide`
    items: list[ReviewCard]
    keys: list[str]  # of all that fit, in order
    waiting: int  # whether they fit or not


@dataclass(frozen=True)
class Choice:
    """How one card differs from the verdict on the others."""

    action: str = ""
    tie: Tie | None = None  # one that the card offered
    edit: Json = field(default_factory=dict)  # as for `edit.from_form`
    into: str = ""  # the id of a like claim, for which it is more evidence


@dataclass(frozen=True)
class Decided:
    """What came of one verdict on some keys."""

    changes: list[str]  # for `undo`
    keys: list[str]  # of those that were decided
    left: int  # that have changed or gone since they were shown, or are links that lack an end
    held_back: Sequence[HeldBack] = ()  # of those that are left


class Queue:
    """All that waits in a store. A verdict is merged as soon as it is given."""

    def __init__(self, store: Store) -> None:
        self._store, self._cache = store, cache_of(store)

    @property
    def stamp(self) -> str:
        """Differs once the list may. It reads no index, so any thread may ask."""
        return f"{self._store.journal.size()}.{inbox_stamp(self._store)}"

    def backlog(self, graph: Graph) -> Backlog:
        return self._cache.now(self._store, graph)

    def listing(self, wanted: ReviewFilter, offset: int, limit: int) -> Listing:
        """One page of the cards that fit, with the keys of them all."""

        def listed(graph: Graph) -> Listing:
            now = self.backlog(graph)
            maker, steps = now.maker(graph), now.checked(graph, now.steps)
            fitting, items = entries_of(wanted.of(steps)), []
            for brief, pending in fitting[offset : offset + limit]:
                card = maker.in_full(brief, pending, most_quotes=_MOST_QUOTES)
                links = (
                    links_with(graph, pending, now.followers, maker)
                    if isinstance(pending, CandidateGroup)
                    else ()
                )
                details = (*card.details, *(f"With it: {link}" for link in links))
                items.append(replace(card, details=details))
            keys = [card.key for card, _ in fitting]
            return Listing(graph.version, items, keys, len(entries_of(steps)))

        return self._store.read(listed)

    def edited(self, key: str, changes: Json) -> ReviewCard:
        """The card that an edit would make of a candidate. Nothing is stored."""

        def tried(graph: Graph) -> ReviewCard:
            groups = [pending for card, pending in self._with(graph, [key]) if card.key == key]
            if not (rows := rows_of(groups)):
                raise ConflictError("That claim has changed or been decided since it was shown.")
            revised = self._revised(graph, rows, Choice(edit=changes))
            group = CandidateGroup([InboxRow.of(revised[row]) for row in rows])
            maker = self.backlog(graph).maker(graph)
            return replace(maker.in_full(maker.brief(group), group, most_in_context=0), key=key)

        return self._store.read(tried)

    def decide(
        self,
        keys: Collection[str],
        version: int | Mapping[str, int],
        action: str,
        choices: Mapping[str, Choice] | None = None,
    ) -> Decided:
        """Give one verdict on these cards, as far as they still are what the owner saw.

        `version` is that of the listing, or of each key's own. A claim's links go with it.
        """
        store = self._store
        seen = {key: version if isinstance(version, int) else version[key] for key in keys}
        if not store.layout.sidecar.exists() and not store.layout.graph.exists():
            return Decided([], [], len(seen))
        with store.writing():
            given = {key: (choices or {}).get(key) or Choice() for key in seen}
            chosen = store.read(lambda graph: self._as_shown(graph, seen, given))
            new_ids = self._save_edits(chosen, given)
            verdicts = [
                Verdict(pending, given[key].action or action, _renamed(given[key].tie, new_ids))
                for key, pending in chosen.items()
            ]
            verdicts, near = store.read(lambda graph: self._with_followers(graph, verdicts))
            applied = apply_verdicts(store, verdicts, UnderReview(near))
            if rows_of(chosen.values()):
                self._cache.after_verdict(store)
            now = store.read(self.backlog)
        cards = {card.key for card, _ in entries_of(now.steps)}
        rows = {row.outline.key for row in now.rows}
        done = [
            key
            for key, pending in chosen.items()
            if key not in cards and rows.isdisjoint(r.outline.key for r in rows_of([pending]))
        ]
        return Decided(applied.changes, done, len(seen) - len(done), applied.outcome.held_back)

    def undo(self, changes: Sequence[str]) -> Undone:
        """Take back the verdict that made these changes. Raises ConflictError if it must stand."""
        try:
            return undo(self._store, changes[0])
        except (CannotUndoError, NotFoundError) as error:
            raise ConflictError(str(error)) from error

    def _with(self, graph: Graph, keys: Collection[str]) -> list[Listed]:
        """Those that have these keys now. Only their own notes are looked at."""
        now = self.backlog(graph)
        near = ReviewFilter(keys={key.removesuffix(DEPARTED) for key in keys}).of(now.steps)
        return entries_of(ReviewFilter(keys=keys).of(now.checked(graph, near)))

    def _as_shown(
        self, graph: Graph, seen: dict[str, int], choices: Mapping[str, Choice]
    ) -> dict[str, Pending]:
        """Those that still wait, and still are what the owner saw, by key."""
        entries = self._with(graph, seen)
        # A file's time can miss a write, so the chosen candidates are read afresh.
        rows = rows_of(pending for card, pending in entries if card.key in seen)
        stored = self._store.inbox().waiting({row.outline.source_id for row in rows})
        fresh = {row.outline.key: row.stored for row in stored}
        if any(fresh.get(row.outline.key) != row.stored for row in rows):
            self._cache.forget()
            entries = self._with(graph, seen)
        found: dict[str, Pending] = {}
        for card, pending in entries:
            if card.key not in seen or not self._is_offered(
                graph, card, choices[card.key], entries
            ):
                continue
            is_proposal = isinstance(pending, OpenProposal)
            if is_proposal and graph.version_of(change.PROPOSAL, card.key) > seen[card.key]:
                continue
            if isinstance(pending, OpenProposal | UnreviewedClaim):
                pending = replace(pending, version=min(pending.version, seen[card.key]))
            found[card.key] = pending
        return found

    def _is_offered(
        self, graph: Graph, card: ReviewCard, choice: Choice, entries: Sequence[Listed]
    ) -> bool:
        """Whether the card offers its tie, or its like claim, among the others of its verdict."""
        if not choice.tie and not choice.into:
            return True
        maker = self.backlog(graph).maker(graph)
        pending = next(pending for each, pending in entries if each is card)
        ends = {choice.tie.src, choice.tie.dst} - {card.id} if choice.tie else set()
        others = [it for each, it in entries if each.id in ends and isinstance(it, CandidateGroup)]
        said = filter(None, (dated(other, maker.node) for other in others))
        hinted = maker.with_hints(card, pending, said)
        if choice.into:
            return any(node.id == choice.into for node in hinted.like)
        return any(offer.tie == choice.tie for offer in hinted.offers)

    def _revised(
        self, graph: Graph, rows: Sequence[InboxRow], choice: Choice
    ) -> dict[InboxRow, Candidate]:
        now, first = self.backlog(graph), rows[0].candidate
        like = graph.node(choice.into) if choice.into else None
        changes = edit.merging_into(like, first) if like else edit.from_form(first, choice.edit)
        try:
            return edit.revised_rows(graph, rows, changes, now.rows, now.maker(graph).node)
        except InputError as error:
            raise UsageError(str(error)) from error

    def _save_edits(
        self, chosen: dict[str, Pending], choices: Mapping[str, Choice]
    ) -> dict[str, str]:
        """Store the edits and merges, and put their results in `chosen`. Returns the new ids."""
        new_ids = {}
        for key in (key for key in chosen if choices[key].edit or choices[key].into):
            if not (rows := rows_of([chosen[key]])):
                continue
            revised = self._store.read(partial(self._revised, rows=rows, choice=choices[key]))
            saved = {row: InboxRow.of(candidate) for row, candidate in revised.items()}
            self._store.inbox().save((old.outline.key, new) for old, new in saved.items())
            self._cache.forget()
            new_ids[rows[0].outline.id] = saved[rows[0]].outline.id
            # A link in the same verdict has followed its end.
            by_key = {old.outline.key: new for old, new in saved.items()}
            for other, pending in chosen.items():
                if isinstance(pending, CandidateGroup):
                    now = [by_key.get(row.outline.key, row) for row in pending.rows]
                    chosen[other] = replace(pending, rows=now)
        return new_ids

    def _with_followers(
        self, graph: Graph, verdicts: Sequence[Verdict]
    ) -> tuple[list[Verdict], list[InboxRow]]:
        """Adds the links and names that go with these. Also gives the rows that may lose an end."""
        now = self.backlog(graph)
        accepted, rejected = (
            rows_of(each.pending for each in verdicts if each.action == action)
            for action in (ACCEPT, REJECT)
        )
        given = {row.outline.key for row in (*accepted, *rejected)}
        kept = now.followers.kept_with(graph, accepted, now.maker(graph).node)
        dropped = now.followers.dropped_with({row.outline.id for row in rejected})
        more = [
            *(
                Verdict(CandidateGroup([row]), ACCEPT)
                for row in kept
                if row.outline.key not in given
            ),
            *(Verdict(CandidateGroup([r]), REJECT) for r in dropped if r.outline.key not in given),
        ]
        return [*verdicts, *more], _around(now.rows, [*accepted, *rejected, *kept, *dropped])


def entries_of(steps: Iterable[ListedStep]) -> list[Listed]:
    return [entry for step in steps for entry in step.entries]


def values_of(card: ReviewCard, facet: str) -> Sequence[str]:
    return card.sources if facet == "source" else (getattr(card, facet),)


def _around(waiting: Sequence[InboxRow], chosen: Sequence[InboxRow]) -> list[InboxRow]:
    """The links of a rejected claim go with it, unless another note still proposes it."""
    ids = {row.outline.id for row in chosen}
    links = [r for r in waiting if not ids.isdisjoint(r.outline.ends) and not r.outline.is_node]
    ends = ids | {end for row in (*links, *chosen) for end in row.outline.ends}
    near = [row for row in waiting if row.outline.id in ends and row.outline.is_node]
    return [row.with_verdict(UNDECIDED) for row in (*near, *links)]


def _renamed(tie: Tie | None, new_ids: Mapping[str, str]) -> Tie | None:
    if not tie:
        return None
    return replace(tie, src=new_ids.get(tie.src, tie.src), dst=new_ids.get(tie.dst, tie.dst))
