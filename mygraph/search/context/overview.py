"""The context when there is no query: a briefing on where things stand."""

import math
from collections import Counter
from itertools import chain, zip_longest

from mygraph.core.printing import counted, listed, one_line
from mygraph.core.vocabulary import (
    AGENT,
    LOW,
    MEDIUM,
    OWNER,
    RELAYED,
    REMARK,
    SOURCE,
    TASK,
    strength,
)
from mygraph.core.words import content_words
from mygraph.search.context.budget import Offer
from mygraph.search.context.evidence import claim_of
from mygraph.search.context.forms import ACTIVE, OPEN, SETTLED, Claim, Section
from mygraph.search.context.items import ItemOffers
from mygraph.search.request import Filters
from mygraph.search.threads import tables
from mygraph.search.threads.excerpts import LineChoice
from mygraph.search.threads.tables import IndexedItem
from mygraph.sources.cues import Cue
from mygraph.store.graph import NO_LIMIT, Graph, View

# Each section's title and node type, and its length as a share of `limit`.
_SECTIONS = (
    ("Goals", "goal", 1.0),
    ("Key Decisions", "decision", 1.0),
    ("Ideas", "idea", 1.0),
    ("Open Questions", "question", 0.5),
    ("Preferences", "preference", 0.5),
    ("Facts and Findings", "finding", 0.5),
    ("Tasks", TASK, 0.25),
    ("Blockers", "blocker", 0.25),
    ("Projects", "project", 0.25),
    ("People", "person", 0.25),
    ("Things", "entity", 0.25),
    ("Core Topics", "topic", 1.0),
    ("Recent Sources", SOURCE, 0.25),
)
_MOST_SERIES = 4
_OF_A_THREAD = 100  # tokens
# "No objections" tells a chat nothing without the matter that nobody objected to.
_ONLY_ASSENT = content_words(
    """objections agreed agree consensus approved accepted decided decision resolved yes ok okay
    fine good sounds looks merge close go ahead everyone seems general rough"""
)
_NOT_NOTES = (REMARK, OWNER, AGENT, RELAYED)
_IF_OBSERVED = ("person", "entity")  # A bare name tells a chat nothing.


def overview(
    graph: Graph,
    filters: Filters,
    items: ItemOffers,
    limit: int,
    max_ideas: int | None,
    *,
    claims_only: bool = False,
) -> tuple[list[Section], list[Offer]]:
    """The sections take turns, so that a small budget has the best of each."""
    view = View(filters.day, filters.unreviewed)
    sections, offers = [], []
    for title, kind, share in _SECTIONS:
        room = max_ideas if kind == "idea" and max_ideas is not None else math.ceil(limit * share)
        node_type, tasks = "goal" if kind == TASK else kind, kind == TASK
        claims = _choose(graph, node_type, tasks, room, view, items)
        # With room to spare, what is missing was left out on purpose: answered, or guessed.
        is_full = claims and len(claims) == room and not items.is_narrowed
        total = graph.count_holding(node_type, view, tasks=tasks) if is_full else room
        sections.append(section := Section(title, kind, omitted=total - room))
        offers.append([items.with_later(Offer(claim, section)) for claim in claims])
    if not claims_only:
        active, settled = _lately(items, limit // 2 + 1)
        offers += [active[::2], active[1::2], settled, [*items.still_open(OPEN, None, limit)]]
    return sections, [*filter(None, chain(*zip_longest(*offers)))]


def about(graph: Graph, items: ItemOffers) -> tuple[str, ...]:
    """A line for each of the largest folders: how many notes, from when, and the newest's title."""
    if items.is_narrowed:
        return ()
    lines = []
    for series in tables.largest_series(graph, items.day, _MOST_SERIES):
        line = f"{one_line(series.name, 60)}: {counted(series.notes, 'note')}"
        if series.last_day:
            line += f", from {one_line(series.first_day)} to {one_line(series.last_day)}"
        titles = dict.fromkeys(filter(None, map(items.excerpter.title_of, series.newest)))
        if shown := [f"“{one_line(title, 80)}”" for title in titles if title != series.last_day]:
            line += f", such as {listed(shown)}"
        lines.append(line)
    return tuple(lines)


def _lately(items: ItemOffers, most: int) -> tuple[list[Offer], list[Offer]]:
    """The state of the threads that were discussed most of late; and the latest outcomes."""
    age = {day: rank for rank, day in enumerate(dict.fromkeys(each.day for each in items.recent))}
    worth = Counter[IndexedItem]()
    for item in items.recent:
        timeline = items.threads.of(item)
        if item.news and item.depth >= 0 and timeline.is_step(item):
            lines = min(item.last - item.first, 6)
            worth[timeline.state[0]] += 100 * (3 + lines) // (2 + age[item.day])
    wanted = LineChoice(_OF_A_THREAD)
    active = [
        offer for item, _ in worth.most_common(most) for offer in items.offers(item, ACTIVE, wanted)
    ]
    wanted = LineChoice(_OF_A_THREAD, only=Cue.OUTCOME)
    outcomes = [item for item in items.recent if items.threads.of(item).outcome == item][:most]
    return active, [offer for item in outcomes for offer in items.offers(item, SETTLED, wanted)]


def _choose(
    graph: Graph, node_type: str, tasks: bool, room: int, view: View, items: ItemOffers
) -> list[Claim]:
    """By importance, except that one long note gives way to others before it fills a section."""
    # A guessed decision, passed off as made, would mislead more than it helps.
    floor = strength(MEDIUM if node_type == "decision" else LOW)
    chosen: list[Claim] = []
    spare: list[Claim] = []
    per_source = Counter[str]()
    tried = NO_LIMIT if items.is_narrowed else room * 4
    for node in graph.most_important(node_type, tried, view, min_strength=floor, tasks=tasks):
        if node.kind in _NOT_NOTES or not items.takes_in(node):
            continue
        claim = claim_of(graph, node, view)
        if not _is_telling(claim, items):
            continue
        source = claim.quote.source_id if claim.quote else node.id
        per_source[source] += 1
        (chosen if per_source[source] <= max(room // 3, 3) else spare).append(claim)
        if len(chosen) == room:
            break
    return (chosen + spare)[:room]


def _is_telling(claim: Claim, items: ItemOffers) -> bool:
    node = claim.node
    if node.type in _IF_OBSERVED:
        return bool(claim.observations)
    if node.type == "decision":
        return bool(content_words(node.label) - _ONLY_ASSENT)
    if node.type == "question" or TASK in node.tags:
        return not items.is_settled(claim)
    return True
