"""What deserves another look: claims gone quiet, open questions, single sources and tensions."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from heapq import nsmallest

from mygraph.core.records import Edge, parse_time
from mygraph.core.vocabulary import ACCEPTED, ANSWERING_TYPES, SUPERSEDED
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink, named
from mygraph.reports.analytics.rows import NodeRow
from mygraph.reports.analytics.snapshot import Snapshot

_DAY = 86400

_TYPE = "TENSION_WITH"


@dataclass(frozen=True)
class StaleClaim(NodeRow):
    days_stale: float
    importance: float
    staleness_score: float
    flag: str = "STALE"


@dataclass(frozen=True)
class Staleness:
    reference_time: str | None
    stale_days_threshold: int
    stale: list[StaleClaim]


@dataclass(frozen=True)
class OpenQuestion(NodeRow):
    age_days: float
    evidence_edges: int
    centrality: float
    debt_score: float
    flag: str = "UNANSWERED"


@dataclass(frozen=True)
class DetectedAnswer:
    src: str
    dst: str
    type: str = "ANSWERS"


@dataclass(frozen=True)
class QuestionDebt:
    open: list[OpenQuestion]
    open_count: int
    answers_detected: list[DetectedAnswer]


@dataclass(frozen=True)
class SingleSource(NodeRow):
    source: str
    source_label: str
    excerpt: str
    centrality: float
    flag: str = "SINGLE_SOURCE"


@dataclass(frozen=True)
class Corroboration:
    source_count_distribution: dict[str, int]
    single_source: list[SingleSource]


def _seconds(text: str) -> float | None:
    time = parse_time(text)
    return time.timestamp() if time else None


class Activity:
    """When each claim was first and last said, in seconds.

    That is the date of its source if it has one, and else when it was recorded.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        seconds = cache(_seconds)
        said: dict[str, list[float]] = {node_id: [] for node_id in snapshot.claims}
        dated: set[str] = set()
        # When the owner vouched for a claim. That is not news, so it makes no other claim stale.
        self.vouched = vouched = dict[str, float]()
        for edge in snapshot.edges:
            source = snapshot.nodes.get(edge.source_id)
            date, seen = (
                seconds((edge.proof and edge.proof.time) or (source.date if source else "")),
                seconds(edge.last_seen),
            )
            # A plan for next year was still said by the time that it was read.
            time = min(filter(None, (date, seen)), default=None)
            for end in () if edge.derived else (edge.src, edge.dst):
                if time and end in said:
                    said[end].append(time)
                    dated.update([end] if date else ())
        for node in snapshot.claims.values():
            if confirmed := seconds(node.confirmed_at):
                vouched[node.id] = confirmed
            if node.id not in dated and (created := seconds(node.created_at)):
                said[node.id].append(created)
        self.first = {node_id: min(times) for node_id, times in said.items() if times}
        self.last = {node_id: max(times) for node_id, times in said.items() if times}


def staleness(analysis: Analysis, activity: Activity, days: int, limit: int) -> Staleness:
    """Measured from the newest claim, so that a holiday does not make everything stale."""
    newest, weight = max(activity.last.values(), default=None), analysis.importance
    ages = {
        node_id: age
        for node_id, said in activity.last.items()
        if (age := ((newest or said) - max(said, activity.vouched.get(node_id, 0))) / _DAY) >= days
        if node_id not in analysis.snapshot.background
    }
    rows = [
        StaleClaim.of(
            analysis.snapshot.claims[i],
            days_stale=round(ages[i], 1),
            importance=round(weight[i], 4),
            staleness_score=round(weight[i] * ages[i], 4),
        )
        for i in nsmallest(limit, ages, key=lambda i: -weight[i] * ages[i])
    ]
    reference = None if newest is None else datetime.fromtimestamp(newest, UTC).isoformat()
    return Staleness(reference, days, rows)


def question_debt(analysis: Analysis, activity: Activity, limit: int) -> QuestionDebt:
    """The open questions, weighted by age and importance, and the answers that were found."""
    snapshot, weight = analysis.snapshot, analysis.importance
    answers = sorted({(e.src, e.dst) for e in snapshot.edges if _answers(snapshot, e)})
    answered = {question for _, question in answers}
    newest = max(activity.first.values(), default=0)
    ages = {
        node.id: (newest - activity.first.get(node.id, newest)) / _DAY
        for node in snapshot.claims.values()
        if node.type == "question" and node.id not in answered
        if node.id not in snapshot.background
    }
    rows = [
        OpenQuestion.of(
            snapshot.claims[i],
            age_days=round(ages[i], 1),
            evidence_edges=len(
                {e.dst for e in snapshot.relations_of(i) if e.type == "SUPPORTED_BY" and e.src == i}
            ),
            centrality=round(weight[i], 4),
            debt_score=round(weight[i] * (1 + ages[i]), 4),
        )
        for i in nsmallest(limit, ages, key=lambda i: -weight[i] * (1 + ages[i]))
    ]
    return QuestionDebt(rows, len(ages), [DetectedAnswer(*ends) for ends in answers])


def answered_questions(snapshot: Snapshot) -> set[str]:
    return {edge.dst for edge in snapshot.edges if _answers(snapshot, edge)}


def _answers(snapshot: Snapshot, edge: Edge) -> bool:
    """The rule by which `context` leaves a question out (store/graph.py)."""
    question, answer = snapshot.claims.get(edge.dst), snapshot.nodes[edge.src]
    if not question or question.type != "question" or edge.derived or edge.status != ACCEPTED:
        return False
    if edge.type in ANSWERING_TYPES:
        return answer.status in (ACCEPTED, SUPERSEDED)
    return (edge.type, answer.type, answer.status) == ("ABOUT", "decision", ACCEPTED)


def corroboration(analysis: Analysis, limit: int) -> Corroboration:
    """How many sources the claims have, and the most important with only one."""
    snapshot, weight = analysis.snapshot, analysis.importance
    sources = {node_id: len(snapshot.sources_of(node_id)) for node_id in snapshot.claims}
    rows = []
    for i in nsmallest(limit, (i for i, n in sources.items() if n == 1), key=lambda i: -weight[i]):
        quote = snapshot.mentions(i)[0]
        source = snapshot.nodes[quote.dst]
        name = snapshot.names.get(source.id, source.label)
        evidence = {"source": source.id, "source_label": name, "excerpt": quote.excerpt}
        rows.append(SingleSource.of(snapshot.claims[i], **evidence, centrality=round(weight[i], 4)))
    spread = sorted(Counter(sources.values()).items())
    return Corroboration({str(number): claims for number, claims in spread}, rows)


def tensions(snapshot: Snapshot, selector: LinkSelector) -> list[ProposedLink]:
    """Challenges to what has support, and to what serves a challenged goal."""
    # For each node, an edge to each of its challengers, its supports and what serves it.
    challenges, supports, servers = (defaultdict[str, dict[str, Edge]](dict) for _ in range(3))
    for edge in snapshot.relations:
        if edge.type == "SUPPORTED_BY":
            supports[edge.src].setdefault(edge.dst, edge)
        elif edge.type in ("CHALLENGES", "SERVES"):
            (servers if edge.type == "SERVES" else challenges)[edge.dst].setdefault(edge.src, edge)

    # Each pair's score, and the node that is challenged.
    found: dict[tuple[str, str], tuple[int, str]] = {}
    for target, challengers in challenges.items():
        if snapshot.claims[target].type == "goal":
            # Lazily: a goal may have thousands of challengers, and as many servers.
            others = sorted(servers[target])
            pairs = (Pair(-1, src, dst) for src in sorted(challengers) for dst in others)
            for pair in selector.first(pairs, _TYPE):
                found.setdefault((pair.src, pair.dst), (1, target))
        for src in challengers if supports[target] else ():
            found[src, target] = len(supports[target]) + len(challengers), target

    def proposed(pair: Pair) -> ProposedLink:
        target = found[pair.src, pair.dst][1]
        if target == pair.dst:
            via, behind = sorted(supports[target]), [*supports[target].values()][:2]
            reason = f"The first challenges the second, which rests on {named(snapshot, via)}."
        else:
            via, behind = [target], [servers[target][pair.dst]]
            reason = f"The first challenges {named(snapshot, via)}, which the second serves."
        grounds = [challenges[target][pair.src], *behind]
        return ProposedLink.of(snapshot, pair, _TYPE, reason, via, grounds)

    ranked = sorted(Pair(-float(score), *ends) for ends, (score, _) in found.items())
    return [*map(proposed, selector.first(ranked, _TYPE))]
