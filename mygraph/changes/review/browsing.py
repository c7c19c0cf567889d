"""The queue as a page shows it: a list of steps, and one step in full."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from mygraph.changes.review import edit
from mygraph.changes.review.backlog import Backlog, ListedStep, rows_of
from mygraph.changes.review.cards import CANDIDATE, GONE, NOTE, PROPOSAL, CardMaker, ReviewCard
from mygraph.changes.review.pending import CandidateGroup, Pending
from mygraph.changes.review.queue import FACETS, ReviewFilter, entries_of, values_of
from mygraph.changes.review.step_cards import MARKUP_TITLE, Mention, StepCardMaker, markup_summary
from mygraph.changes.review.steps import Step
from mygraph.core.printing import counted, one_line
from mygraph.core.records import Json
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow
from mygraph.store.tally import CLAIM, MARKUP

_NOUNS = {GONE: "gone claim", NOTE: "note", PROPOSAL: "proposal"}
_MARKUP_SHOWN_AT_ONCE = 9


@dataclass(frozen=True)
class Outline:
    key: str
    cards: dict[str, list[str]]  # their keys, by what a bulk verdict has to tell apart


@dataclass(frozen=True)
class Row(Outline):
    title: str
    day: str
    sample: str  # its first claim, where the title is not that
    is_old: bool


@dataclass(frozen=True)
class StepList:
    """The steps that fit the filters. The last four fields are about all that waits."""

    version: int
    steps: list[Outline]
    rows: list[Row]  # the first of them
    facets: dict[str, dict[str, int]]  # how many would fit with each value of each filter
    waiting: int
    in_words: str
    gone: int
    last_read: tuple[str, str]  # the latest ingest's change, and what it read


@dataclass(frozen=True)
class ShownClaim:
    card: ReviewCard
    links: Sequence[str] = ()
    fields: Json | None = None  # what an edit starts from
    is_task: bool = False


@dataclass(frozen=True)
class ShownItem:
    claims: Sequence[ShownClaim]
    day: str = ""
    subject: str = ""
    later: Mention | None = None


@dataclass(frozen=True)
class ShownStep(Outline):
    version: int
    title: str
    items: Sequence[ShownItem]
    facts: str = ""
    history: Sequence[Mention] = ()
    summary: Sequence[str] = ()  # of the markup, of which `items` has only the first


def step_list(graph: Graph, backlog: Backlog, wanted: ReviewFilter, limit: int) -> StepList:
    steps = backlog.checked(graph, backlog.steps)
    found, facets = ReviewFilter(text=wanted.text).of(steps), replace(wanted, text="")
    fitting = facets.of(found)
    maker = StepCardMaker(graph, backlog.maker(graph), backlog.followers)
    kinds = Counter(card.kind for card, _ in entries_of(steps))
    parts = [counted(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds[kind]]
    ingest = history.last_ingest(graph)
    return StepList(
        version=graph.version,
        steps=[Outline(step.key, _by_sort(step)) for step in fitting],
        rows=[_row(step, maker) for step in fitting[:limit]],
        facets={name: _tally(replace(facets, **{name: ""}).of(found), name) for name in FACETS},
        waiting=kinds.total(),
        in_words=", ".join(
            [str(backlog.tally), *parts] if kinds[CANDIDATE] or not parts else parts
        ),
        gone=kinds[GONE],
        last_read=(ingest.id, ingest.reason.partition(" ")[2]) if ingest else ("", ""),
    )


def shown_step(
    graph: Graph, backlog: Backlog, key: str, wanted: ReviewFilter, inside: int
) -> ShownStep | None:
    """None if it no longer waits. `inside` is how many of the markup's names and links to show."""
    named = [step for step in backlog.steps if step.key == key]
    if not (found := wanted.of(backlog.checked(graph, named))):
        return None
    listed_step, cards = found[0], backlog.maker(graph)
    outline = key, _by_sort(listed_step), graph.version
    if not (step := _narrowed(listed_step)):
        ((brief, pending),) = listed_step.entries
        is_task = bool((node := graph.node(brief.id)) and node.is_task)
        card = cards.in_full(brief, pending)
        if card.kind == GONE:  # The page says the first of its effects in its own words.
            card = replace(card, effects=card.effects[1:])
        claim = ShownClaim(card, is_task=is_task)
        return ShownStep(*outline, brief.label, [ShownItem([claim])])
    if listed_step.is_markup:
        entries = listed_step.entries
        claims = [
            ShownClaim(
                _with_first_quote(cards, brief, pending),
                fields=edit.form_fields(rows_of([pending])[0].candidate),
            )
            for brief, pending in (entries[:inside] if entries[_MARKUP_SHOWN_AT_ONCE:] else entries)
        ]
        items = [ShownItem(claims)] if claims else []
        return ShownStep(*outline, MARKUP_TITLE, items, summary=markup_summary(step))
    whole, items = StepCardMaker(graph, cards, backlog.followers).card(step), []
    for item in whole.items:
        rows = [step.claims[claim.number - 1].row for claim in item.claims]
        keys = [listed_step.entries[claim.number - 1][0].key for claim in item.claims]
        in_place = _stitched([claim.card for claim in item.claims], rows)
        claims = [
            ShownClaim(replace(card, key=own), claim.links, edit.form_fields(row.candidate))
            for claim, card, row, own in zip(item.claims, in_place, rows, keys, strict=True)
        ]
        items.append(ShownItem(claims, item.day, item.subject, item.later))
    return ShownStep(*outline, whole.title, items, whole.facts, whole.history)


def _with_first_quote(cards: CardMaker, brief: ReviewCard, pending: Pending) -> ReviewCard:
    """A name may have thousands."""
    first = CandidateGroup(rows_of([pending])[:1])
    return cards.with_hints(cards.in_full(brief, first, most_in_context=0), first)


def _narrowed(listed_step: ListedStep) -> Step | None:
    """With only the claims that it still lists, and with their warnings."""
    if not (step := listed_step.step):
        return None
    placed = {row: claim for claim in step.claims for row in claim.group.rows}
    groups = (it for _, it in listed_step.entries if isinstance(it, CandidateGroup))
    return replace(step, claims=tuple(replace(placed[it.rows[0]], group=it) for it in groups))


def _stitched(cards: Sequence[ReviewCard], rows: Sequence[InboxRow]) -> list[ReviewCard]:
    """The words between two neighbours' quotes are given once, so that they read as one text."""
    quotes = [card.quotes[0] for card in cards]
    for number, (one, other) in enumerate(pairwise(row.outline for row in rows)):
        first, second = quotes[number : number + 2]
        gap = other.start - one.start - len(first.excerpt)
        if one.version == other.version and gap >= 0:
            after = first.after[:gap]
            before = second.before[max(len(second.before) - gap + len(after), 0) :]
            # The line on which the second quote starts stays with it.
            if not before and "\n" in after:
                after, _, before = after.rpartition("\n")
            quotes[number : number + 2] = (
                replace(first, after=after),
                replace(second, before=before),
            )
    return [
        replace(card, quotes=(quote, *card.quotes[1:]))
        for card, quote in zip(cards, quotes, strict=True)
    ]


def _row(listed_step: ListedStep, maker: StepCardMaker) -> Row:
    outline, first = (listed_step.key, _by_sort(listed_step)), listed_step.entries[0][0]
    label = one_line(first.label, 200)
    if not (step := _narrowed(listed_step)):
        return Row(*outline, label, "", ", ".join(first.sources[:1]), is_old=False)
    if listed_step.is_markup:
        sample = ", ".join(card.label for card, _ in listed_step.entries[:8])
        return Row(*outline, MARKUP_TITLE, "", one_line(sample, 200), is_old=False)
    title = one_line(maker.title(step), 200)
    return Row(*outline, title, step.claims[-1].day, "" if label == title else label, step.is_old)


def _by_sort(step: ListedStep) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for card, _ in step.entries:
        found.setdefault(_sort(card, step), []).append(card.key)
    return found


def _sort(card: ReviewCard, step: ListedStep) -> str:
    if card.kind != CANDIDATE:
        return card.kind
    if card.has_left_its_note:
        return "departed_markup" if step.is_markup else "departed"
    return MARKUP if step.is_markup else "warned" if card.needs_a_look else CLAIM


def _tally(steps: Sequence[ListedStep], facet: str) -> dict[str, int]:
    counts = Counter(value for card, _ in entries_of(steps) for value in values_of(card, facet))
    return {value: count for value, count in counts.most_common() if value}
