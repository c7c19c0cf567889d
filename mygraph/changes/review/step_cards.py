"""How a step is put to the owner: its subject, its history, and its claims in their text."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from mygraph.changes.review.cards import CardMaker, ReviewCard
from mygraph.changes.review.pending import CandidateGroup
from mygraph.changes.review.steps import Followers, PlacedClaim, Step
from mygraph.changes.review.suggestions import dated
from mygraph.core.printing import counted, one_line
from mygraph.core.vocabulary import type_rank
from mygraph.core.words import content_words
from mygraph.search.reversals import Statement
from mygraph.search.threads.excerpts import Excerpter, LineChoice
from mygraph.search.threads.tables import IndexedItem
from mygraph.search.threads.timeline import Threads
from mygraph.store.graph import Graph

MARKUP_TITLE = "Names and links from your notes"
_HISTORY_LINES, _TOKENS_OF_A_LINE = 3, 45
_NAMES_SHOWN = 8
_MARKS = re.compile(r"~~|^\[[ xX]\] ")  # They are noise in a title, and the quotes show them.
_PLURALS = {"person": "people", "entity": "entities"}


@dataclass(frozen=True)
class Mention:
    """What a thread's item of another day says, in a line."""

    day: str
    text: str


@dataclass(frozen=True)
class StepClaim:
    number: int  # from 1, within its step
    card: ReviewCard  # with its latest quote in context, and its hints
    links: tuple[str, ...]  # that go with it, as in "involves Ines"


@dataclass(frozen=True)
class ItemClaims:
    """The claims of one item."""

    day: str
    subject: str
    claims: tuple[StepClaim, ...]
    later: Mention | None  # where its thread stands, if the step does not show that


@dataclass(frozen=True)
class StepCard:
    title: str
    facts: str  # as in "7 mentions, 2024-01-09 to 2024-03-05, open"
    history: tuple[Mention, ...]  # the last few of the thread's items that have no claim here
    items: tuple[ItemClaims, ...]

    @property
    def claims(self) -> list[StepClaim]:
        return [claim for item in self.items for claim in item.claims]


class StepCardMaker:
    def __init__(self, graph: Graph, cards: CardMaker, followers: Followers) -> None:
        self._graph, self._cards, self._followers = graph, cards, followers
        self._excerpter = Excerpter(graph)
        self._threads = Threads(graph, is_shown=self._excerpter.is_shown)

    def card(
        self, step: Step, accepted: Sequence[Statement] = (), settled: Container[str] = ()
    ) -> StepCard:
        """The last two are as for `suggested_links`. Each claim is held against the earlier too."""
        earlier, items, number = [*accepted], [], 0
        for item, members in groupby(step.claims, key=lambda claim: claim.item):
            claims = []
            for placed in members:
                number += 1
                claims.append(self._claim(placed, number, earlier, settled))
                earlier += filter(None, [dated(placed.group, self._cards.node)])
            after = self._threads.of(item).after(item) if item and not step.timeline else []
            later = next(self._mentions(after[-1:]), None)
            items.append(
                ItemClaims(item.day if item else "", self._subject(item), (*claims,), later)
            )
        if not (timeline := step.timeline):
            title, day = self.title(step), items[0].day
            return StepCard(title, "" if day in title else day, (), (*items,))
        shown = {claim.item for claim in step.claims}
        others = [item for item in timeline.steps if item.news and item not in shown]
        days = f"{timeline.items[0].day} to {timeline.items[-1].day}"
        facts = [
            counted(timeline.mentions, "mention"),
            days,
            *(["open"] if timeline.is_open else []),
        ]
        title = self.title(step)
        return StepCard(
            title, ", ".join(facts), (*self._mentions(others[-_HISTORY_LINES:]),), (*items,)
        )

    def title(self, step: Step) -> str:
        """A note's name, or a thread's latest subject, or failing that its latest claim."""
        if not step.timeline:
            return self._cards.brief(step.claims[0].group).sources[0]
        labels = [self._cards.brief(claim.group).label for claim in step.claims]
        said = [content_words(label) for label in labels]
        for claim in reversed(step.claims):
            subject = self._subject(claim.item)
            named = content_words(subject)
            # No claim takes up the words of a template's heading, such as "Action items".
            if any(2 * len(named & words) > len(named) for words in said):
                return subject
        return labels[-1]

    def _claim(
        self,
        placed: PlacedClaim,
        number: int,
        earlier: Sequence[Statement],
        settled: Container[str],
    ) -> StepClaim:
        cards, group = self._cards, placed.group
        card = cards.in_full(cards.brief(group), group, most_in_context=1)
        card = cards.with_hints(card, group, earlier, settled)
        return StepClaim(number, card, links_with(self._graph, group, self._followers, cards))

    def _subject(self, item: IndexedItem | None) -> str:
        wanted = LineChoice(_TOKENS_OF_A_LINE, with_boilerplate=True)
        excerpts = self._excerpter.excerpts(item, wanted, "") if item else []
        return _MARKS.sub("", next((each.subject or each.under for each in excerpts), ""))

    def _mentions(self, items: Sequence[IndexedItem]) -> Iterator[Mention]:
        for item in items:
            for excerpt in self._excerpter.excerpts(item, LineChoice(_TOKENS_OF_A_LINE), "")[:1]:
                lines = (line.strip(" -") for line in excerpt.text.splitlines())
                said = "; ".join(filter(None, lines)) or f"listed under “{excerpt.under}”"
                yield Mention(item.day, one_line(said))


def links_with(
    graph: Graph, claim: CandidateGroup, followers: Followers, cards: CardMaker
) -> tuple[str, ...]:
    """What is accepted with a claim, as in "involves Ines"."""
    links, claim_id = [], claim.rows[0].outline.id
    kept = followers.kept_with(graph, claim.rows, cards.node)
    for link in (row for row in kept if not row.outline.is_node):
        (src, dst), kind = link.outline.ends, link.outline.type.lower().replace("_", " ")
        if other := cards.node(dst if src == claim_id else src):
            links.append(f"{kind} {other.label}" if src == claim_id else f"{other.label} {kind} it")
    return (*dict.fromkeys(links),)


def markup_summary(step: Step) -> list[str]:
    """A line for each type, with the names that most notes have."""
    outlines = [(claim.row.outline, len(claim.group.rows)) for claim in step.claims]
    names = sorted((pair for pair in outlines if pair[0].is_node), key=lambda pair: -pair[1])
    lines = []
    for kind in sorted({it.type for it, _ in names}, key=type_rank):
        labels = [str(it.label) for it, _ in names if it.type == kind]
        what = kind if len(labels) == 1 else _PLURALS.get(kind, f"{kind}s")
        more = ", …" if len(labels) > _NAMES_SHOWN else ""
        shown = ", ".join(one_line(label, 40) for label in labels[:_NAMES_SHOWN])
        lines.append(f"{len(labels):,} {what}: {shown}{more}")
    if links := Counter(it.type for it, _ in outlines if not it.is_node):
        kinds = (
            f"{count:,} {kind.lower().replace('_', ' ')}" for kind, count in links.most_common()
        )
        lines.append(f"{counted(links.total(), 'link')}: {', '.join(kinds)}")
    return lines
