"""Check that every claim still has its evidence, and find the edges not seen for a while."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from mygraph.changes.drift import Drift, Notice, live_drift
from mygraph.core.change import FORGOTTEN, MERGED
from mygraph.core.commands import command_line
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Json, Node, parse_time
from mygraph.core.vocabulary import EVIDENCE_KINDS, MENTIONED_IN, SOURCE, VERIFIED, type_rank
from mygraph.search.drift.now import GONE, evidence_today, tracker_of
from mygraph.search.entries import place_in
from mygraph.store import forks, history, logs
from mygraph.store.graph import Graph
from mygraph.store.store import Store
from mygraph.store.superseding import superseded_by_nothing, told_of_stranded


@dataclass(frozen=True)
class Problem:
    kind: str
    id: str
    message: str


@dataclass(frozen=True)
class StaleEdge:
    src: str
    dst: str
    type: str
    last_seen: str
    age_days: int


@dataclass(frozen=True)
class CheckReport:
    """Stale edges are worth a look, but are not problems."""

    problems: tuple[Problem, ...]
    stale: tuple[StaleEdge, ...]
    evidence: dict[str, int]
    notices: tuple[Notice, ...]


def check(store: Store, *, provenance: bool = True, stale_days: int | None = 90) -> CheckReport:
    """Find claims whose evidence is missing, and edges not seen for `stale_days`."""

    def run(graph: Graph) -> CheckReport:
        problems = list(_node_problems(graph)) if provenance else []
        stale: list[StaleEdge] = []
        today = datetime.now(UTC)
        # By source, so that each stored copy is read once.
        for source_id in graph.cited_ids() if provenance or stale_days is not None else ():
            for edge in graph.citing(source_id).values():
                problems += _edge_problems(graph, edge) if provenance else ()
                age = _age(edge, today)
                if (
                    stale_days is not None
                    and age is not None
                    and age > stale_days
                    and _stands(graph, edge)
                ):
                    stale.append(StaleEdge(edge.src, edge.dst, edge.type, edge.last_seen, age))
        stale.sort(key=lambda edge: -edge.age_days)
        evidence = dict.fromkeys(EVIDENCE_KINDS, 0) | (
            evidence_today(graph) if provenance else graph.counts().evidence
        )
        drift = live_drift(graph) if provenance and not graph.is_preview else Drift()
        problems += _gone(graph, drift)
        stranded = [
            Notice("superseded_by_nothing", node.id, told_of_stranded(node))
            for node in (superseded_by_nothing(graph) if provenance else ())
        ]
        notices = (*drift.notices, *stranded)
        return CheckReport((*problems, *damage), tuple(stale), evidence, notices)

    journal = store.journal
    damage = [
        Problem("damaged_journal", f"journal:{line}", journal.damage(line))
        for line in (journal.damaged_lines() if provenance else ())
    ]
    report = store.read(run)
    if journal.size():
        logs.record_eval(store.layout, _events(report))
    return report


def _node_problems(graph: Graph) -> Iterator[Problem]:
    has_synced = history.has_synced(graph)
    for node in graph.without_evidence():
        mend = "Ingest a note that states it."
        if len(forks.rivals(graph, node.id)) > 1:
            mend = (
                "Another device removed it while it was edited: "
                f"`{command_line('sync')}` settles that."
            )
        elif has_synced:
            mend = f"Ingest a note that states it, or run `{command_line('forget', node.id)}`."
        message = f"“{node.label}” has no quote from any note. {mend}"
        yield Problem("node_without_source", node.id, message)
    for edge in graph.hidden_edges():
        missing = edge.dst if graph.node(edge.src) else edge.src
        message = f"{edge.name} is hidden, because {missing} is not in the graph."
        if len(forks.rivals(graph, missing)) > 1:
            message += f" Two devices changed it: `{command_line('sync')}` settles that."
        elif has_synced and graph.record(FORGOTTEN, missing):
            message += f" `{command_line('restore', missing)}` brings both back."
        elif has_synced and (merged := graph.record(MERGED, missing)):
            mend = command_line("split", missing)
            message += f" It was merged into {merged['into']} meanwhile; `{mend}` separates them."
        yield Problem("edge_without_end", _claim(edge), message)


def _edge_problems(graph: Graph, edge: Edge) -> Iterator[Problem]:
    if not edge.source_id:
        yield Problem("edge_without_source_id", _claim(edge), f"{edge.name} names no source.")
    elif edge.evidence == VERIFIED and not graph.is_preview and not graph.copies.bears_out(edge):
        source = graph.node(edge.source_id)
        message = (
            f"The stored copy of {source.path if source else edge.source_id} is missing or "
            "damaged, so this quote cannot be checked. "
            f"Run `{command_line('add --force')}` on that note."
        )
        yield Problem("source_copy_damaged", _claim(edge), message)


def _gone(graph: Graph, drift: Drift) -> Iterator[Problem]:
    """A link that shares its words with a claim is told with that claim."""
    edges = drift.gone.values()
    told = {(edge.source_id, edge.excerpt) for edge in edges if edge.type == MENTIONED_IN}
    for edge in sorted(edges, key=lambda edge: type_rank(edge.src.partition(":")[0])):
        if edge.type == MENTIONED_IN or (edge.source_id, edge.excerpt) not in told:
            how = "is deleted" if edge.source_id in drift.deleted else "no longer says it"
            was = f"“{one_line(edge.excerpt, 200)}” was at {_old_place(graph, edge)}"
            yield Problem("quote_gone", _claim(edge), f"{was}, which {how}.")
    # These name the note and not the claim, whose id is made of its words.
    for source_id, path in drift.private.items():
        message = (
            f"{path} now has a <private> part, and words that a claim quotes are hidden or gone."
        )
        yield Problem("quote_private", source_id, f"{message} Ingest it again.")


def _old_place(graph: Graph, edge: Edge) -> str:
    source = graph.node(edge.source_id) or Node(edge.source_id, SOURCE, edge.source_id)
    place = tracker_of(graph).place(GONE, source, edge.proof)
    return place_in(place.source, place.line, place.page, place.moment)


def _claim(edge: Edge) -> str:
    return edge.src if edge.type == MENTIONED_IN else edge.name


def _stands(graph: Graph, edge: Edge) -> bool:
    ends = map(graph.node, (edge.src, edge.dst))
    return all(end and graph.holds(end.id) and not end.is_done for end in ends)


def _age(edge: Edge, today: datetime) -> int | None:
    seen = parse_time(edge.last_seen)
    return (today - seen).days if seen else None


def _events(report: CheckReport) -> Iterator[Json]:
    for problem in report.problems:
        yield {"kind": "provenance_violation", "subkind": problem.kind, "node_id": problem.id}
    for edge in report.stale:
        yield {"kind": "stale_candidate", **vars(edge)}
