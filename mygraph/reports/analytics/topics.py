"""What the memory is about, and which of its subjects grow or fade."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from importlib.util import find_spec
from typing import Self

from mygraph.core.errors import UsageError, missing_extra
from mygraph.reports.analytics.clusters import clusters
from mygraph.reports.analytics.naming import Vocabulary
from mygraph.reports.analytics.routine import without_routine
from mygraph.reports.analytics.snippets import Snippet, sample
from mygraph.store.reader import Reader

GROWING, FADING, STEADY = "growing", "fading", "steady"
MOST_SNIPPETS = 4000  # HDBSCAN measures every pair of them
_EXAMPLES = 3
_FEWEST_DATED = 5
_FACTOR = 1.5


@dataclass(frozen=True)
class Period:
    """The recent days, and how many dated snippets are in them and before them."""

    since: str
    until: str
    recent: int
    earlier: int

    @classmethod
    def of(cls, snippets: Sequence[Snippet], days: int | None) -> Self | None:
        """It ends at the newest text, not today. None if either side has too little to compare."""
        dates = sorted(snippet.date for snippet in snippets if snippet.date)
        if len({*dates}) < 2:
            return None
        if days:
            first = date.fromisoformat(dates[-1]).toordinal() - days + 1
            since = date.fromordinal(max(first, 1)).isoformat()
        else:
            # A third of the text, not of the time: one very old note would stretch that.
            since = next(day for day in dates[2 * len(dates) // 3 :] if day > dates[0])
        recent = sum(day >= since for day in dates)
        is_enough = min(recent, len(dates) - recent) >= _FEWEST_DATED
        return cls(since, dates[-1], recent, len(dates) - recent) if is_enough else None


@dataclass(frozen=True)
class Trend:
    """A topic's share of the dated text, before and during the recent period."""

    direction: str
    earlier_share: float
    recent_share: float

    @classmethod
    def of(cls, members: Sequence[Snippet], period: Period) -> Self | None:
        """A change must be large, and two standard errors from none. None if few have a date."""
        if 4 * len(dates := [member.date for member in members if member.date]) < len(members):
            return None
        recent = sum(day >= period.since for day in dates)
        before, now = (len(dates) - recent) / period.earlier, recent / period.recent
        overall = len(dates) / (period.earlier + period.recent)
        error = math.sqrt(overall * (1 - overall) * (1 / period.earlier + 1 / period.recent))
        is_change = abs(now - before) > 2 * error and max(now, before) >= _FACTOR * min(now, before)
        direction = STEADY if not is_change else GROWING if now > before else FADING
        return cls(direction, round(before, 4), round(now, 4))


@dataclass(frozen=True)
class Topic:
    name: str
    keywords: list[str]
    size: int  # in snippets
    sources: int
    trend: Trend | None
    examples: list[Snippet]


@dataclass(frozen=True)
class TopicReport:
    """Every count but `snippets` is of the sample."""

    topics: list[Topic]  # the largest first
    topic_count: int
    snippets: int
    sampled: int
    unclustered: int
    period: Period | None


def find_topics(store: Reader, *, limit: int = 20, days: int | None = None) -> TopicReport:
    """Cluster the memory's text, and say how each topic has changed in the last `days`."""
    if limit < 1 or (days is not None and days < 1):
        raise UsageError("limit and days must be 1 or more.")
    if not find_spec("sklearn"):
        raise missing_extra("Finding topics", "topics")
    # Only this holds the store, so that the clustering holds up no writer.
    drawn = store.read(lambda graph: sample(graph, MOST_SNIPPETS))
    snippets, template = without_routine(drawn.snippets)
    total = drawn.total - len(drawn.snippets) + len(snippets)
    vocabulary, period = Vocabulary(snippets, template, drawn.people), Period.of(snippets, days)

    def topic(numbers: list[int]) -> Topic:
        members = [snippets[number] for number in numbers]
        sources = {(member.path, member.source) for member in members if member.source}
        trend = Trend.of(members, period) if period else None
        name, keywords = vocabulary.describe(numbers)
        return Topic(name, keywords, len(members), len(sources), trend, _examples(members))

    found = _groups(vocabulary)
    unclustered = len(snippets) - sum(map(len, found))
    return TopicReport(
        [*map(topic, found[:limit])], len(found), total, len(snippets), unclustered, period
    )


def _groups(vocabulary: Vocabulary) -> list[list[int]]:
    """Clusters whose best phrase is the same, or part of the other's, are one topic to a reader."""
    groups: dict[frozenset[str], list[int]] = defaultdict(list)
    for members in sorted(clusters(vocabulary.terms), key=len, reverse=True):
        if own := frozenset(vocabulary.subject(members)):
            alike = (o for o in groups if len(own & o) > 1 and (own <= o or o <= own))
            groups[next(alike, own)] += members
    return sorted(groups.values(), key=len, reverse=True)


def _examples(members: Sequence[Snippet]) -> list[Snippet]:
    """Typical ones that differ, from several notes and of more than a few words where possible."""
    left, chosen = [*members], list[Snippet]()
    while left and len(chosen) < _EXAMPLES:
        seen = {example.source for example in chosen}
        typical = left[: max(_EXAMPLES, len(left) // 2)]
        chosen.append(min(typical, key=lambda s: (len(s.text) < 40, s.source in seen)))
        left = [snippet for snippet in left if snippet.text[:40] != chosen[-1].text[:40]]
    return chosen
