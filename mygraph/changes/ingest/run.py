"""`mykg ingest` and `add`: from paths to a committed change and its report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mygraph.changes.ingest import withdrawing
from mygraph.changes.ingest.intake import IngestReport, Intake
from mygraph.changes.review.run import AskAgain, Reviewer, decider, look_again
from mygraph.changes.review.session import POLICIES
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.progress import Progress
from mygraph.core.records import Json
from mygraph.extract.backends.choice import THE_RULES, Choice
from mygraph.extract.candidates_file import Pasted
from mygraph.extract.extractor import Extractor, WithoutRemarks, caller_for, extractor_for
from mygraph.open_graph import OpenGraph, PathLike, indexes_new_text
from mygraph.store.store import Store

_EXPORTS = (
    "For your chats, ask for an export (ChatGPT: Settings, Data controls; Claude: Settings, "
    "Privacy) and name the zip as it came. Claude Code's are in ~/.claude/projects, and Codex's "
    "in ~/.codex/sessions."
)


@indexes_new_text
def ingest(
    graph: OpenGraph,
    *paths: PathLike,
    candidates_file: PathLike | Pasted | None = None,
    using: Choice = THE_RULES,
    accept: str = "none",
    force: bool = False,
    dry_run: bool = False,
    keep_candidates: bool = False,
    reviewer: Reviewer | None = None,
    second_look: AskAgain | None = None,
    progress: Progress | None = None,
) -> IngestReport:
    """Propose claims from notes. What neither `accept` nor `reviewer` decides waits."""
    decide, store = decider(accept, reviewer), graph.store
    origin: Extractor | Path | Pasted
    if candidates_file:
        origin = candidates_file if isinstance(candidates_file, Pasted) else Path(candidates_file)
    else:
        extractor = extractor_for(store, caller_for(store, using, afresh=force), progress=progress)
        origin = WithoutRemarks(extractor, [store, graph.user.store] if graph.user else [store])
    intake = Intake(store, origin, progress, force=force, dry_run=dry_run)
    intake.read(named_paths(paths), keep_candidates=keep_candidates)
    if dry_run:
        return intake.dry_run()
    flags = {f"auto_accept_{level}": accept == level for level in POLICIES[1:]}
    flags["non_interactive"] = reviewer is None
    return take_in(store, intake, decide, flags, second_look)


@indexes_new_text
def add(
    graph: OpenGraph, *paths: PathLike, force: bool = False, progress: Progress | None = None
) -> IngestReport:
    """Store and index notes without proposing anything."""
    intake = Intake(graph.store, None, progress, force=force)
    intake.read(named_paths(paths))
    return take_in(graph.store, intake, lambda _: None, {}, None)


def take_in(
    store: Store, intake: Intake, decide: Reviewer, flags: Json, second_look: AskAgain | None
) -> IngestReport:
    """Merge what was read, and withdraw what is now ignored or private."""
    forgotten = withdrawing.forget_excluded(store, intake)
    report = intake.review(decide, flags)
    erased = withdrawing.erase_now_private(store, intake)
    waiting = store.inbox().tally() if erased else report.waiting
    report = replace(report, withdrawn=(*forgotten, *erased), waiting=waiting, inbox=waiting.total)
    return look_again(store, report, intake.source_ids, second_look)


def named_paths(paths: Sequence[PathLike]) -> list[Path]:
    """Raises UsageError if there are none."""
    if not paths:
        raise UsageError(
            f"Name a note or a folder of notes, as in `{command_line('ingest ~/notes')}`. "
            + _EXPORTS
        )
    return [Path(path) for path in paths]
