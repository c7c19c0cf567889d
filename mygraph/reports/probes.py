"""What `check` and `discover` ask of a backend. None of it changes the graph."""

from dataclasses import dataclass, replace
from pathlib import Path

from mygraph.changes.ingest.incoming import IncomingNote
from mygraph.changes.ingest.intake import IngestReport, Intake
from mygraph.core.progress import Progress
from mygraph.core.records import Json
from mygraph.core.vocabulary import type_rank
from mygraph.extract.backends.choice import THE_RULES, Choice, Usage
from mygraph.extract.extractor import caller_for, extractor_for
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.discover import Discovery, discover
from mygraph.reports.analytics.judge import JudgedPairs, judge
from mygraph.reports.analytics.snapshot import load
from mygraph.reports.digest.run import read_digest
from mygraph.store import logs
from mygraph.store.store import Store


@dataclass(frozen=True)
class NoteCandidates:
    """A note, and the new claims that ingesting it would propose, the most valuable first."""

    path: str
    claims: list[Json]


def run_discover(
    store: Store,
    *,
    limit: int = 10,
    stale_days: int = 30,
    min_co_sources: int = 2,
    using: Choice = THE_RULES,
) -> Discovery:
    """With a model, it is also asked about the `limit` likeliest pairs."""
    snapshot, digest = read_digest(store, limit)
    caller, analysis = caller_for(store, using), Analysis(snapshot)
    found = discover(analysis, digest, limit, stale_days, min_co_sources)
    return replace(found, judged=judge(analysis, limit, caller)) if caller else found


def probe_pairs(store: Store, limit: int, *, using: Choice) -> JudgedPairs:
    """Judge the `limit` likeliest unlinked pairs, and log the answers."""
    judged = judge(Analysis(store.read(load)), limit, caller_for(store, using))
    events = [{"a_id": a.a_id, "b_id": a.b_id, "claude_result": vars(a)} for a in judged.answers]
    _log(store, "relational_probe", events)
    return judged


def probe_sources(
    store: Store, folder: Path, *, using: Choice, progress: Progress | None = None
) -> tuple[list[NoteCandidates], IngestReport]:
    """What ingesting each note would propose, with the report of that dry run."""
    extractor = extractor_for(store, caller_for(store, using), progress=progress)
    intake = Intake(store, extractor, progress, dry_run=True)
    intake.read([folder])
    prospects = []
    for batch in intake.notes:
        nodes = sorted((c.node for c in batch.new if c.node), key=lambda n: type_rank(n.type))
        claims = [{"id": node.id, "type": node.type, "label": node.label} for node in nodes]
        prospects.append(NoteCandidates(batch.place, claims))
    prospects.sort(key=lambda prospect: -len(prospect.claims))
    _log(store, "source_candidate", [{"path": p.path, "claude_result": vars(p)} for p in prospects])
    return prospects, intake.dry_run()


def probe_note(store: Store, note: Path, *, using: Choice) -> tuple[IncomingNote, Usage | None]:
    """What a backend makes of one note, validated."""
    extractor = extractor_for(store, caller_for(store, using))
    return Intake(store, extractor, force=True).read_one(note), extractor.usage


def _log(store: Store, kind: str, events: list[Json]) -> None:
    # Reading a graph file that has no store creates nothing beside it.
    if store.layout.sidecar.is_dir():
        logs.record_eval(store.layout, ({"kind": kind, **event} for event in events))
