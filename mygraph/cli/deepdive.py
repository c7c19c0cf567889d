"""The deep-dive commands."""

import sys
from pathlib import Path
from typing import Annotated

from mygraph.changes.ingest.run import ingest
from mygraph.cli import review
from mygraph.cli.app import AsJson, EncodingName, Session, command
from mygraph.cli.ingest import DryRun
from mygraph.cli.models import BackendName, MaxCalls, ModelName, choose, print_usage
from mygraph.cli.outcome import print_faults, print_ingest, print_refusals, print_validation
from mygraph.cli.output import dim, say, say_json, short_path, styled, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError, NotAskedError
from mygraph.core.printing import one_line

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder written by `deep-dive --out-dir`.")]


@command("deep-dive", "design.md --out-dir design-dive")
def deep_dive_command(
    session: Session,
    file: Annotated[Path, Argument(metavar="FILE", help="A note.")],
    out_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write all the pages, and the claims found, to DIR."),
    ] = None,
    iterations: Annotated[
        int, Option(min=1, metavar="N", help="How many times a model revises its draft.")
    ] = 2,
    no_candidates: Annotated[
        bool,
        Option("--no-candidates", help="Write only the pages, and no claims for add-to-graph."),
    ] = False,
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    encoding: EncodingName = None,
    as_json: AsJson = False,
) -> None:
    """Lay out a note's claims, assumptions and objections.

    It also compares them with your graph, which it does not change. With --out-dir, go on to
    `deep-dive inspect` and `deep-dive add-to-graph`.
    """
    from mygraph.reports.deepdive.pages import render
    from mygraph.reports.deepdive.profiles import OVERVIEW
    from mygraph.reports.deepdive.run import deep_dive
    from mygraph.reports.deepdive.workspace import findings_json

    using = choose(session.settings, model, max_calls)
    try:
        dive, written = deep_dive(
            session.store,
            file,
            out_dir,
            using=using,
            iterations=iterations,
            with_candidates=not no_candidates,
        )
    except NotAskedError:
        if max_calls:
            raise
        return None  # The estimate is all that was asked for.
    print_refusals(dive.refused)
    print_usage(dive.usage)
    if as_json:
        say_json({**findings_json(dive), "workspace": written})
    else:
        say(render(dive, OVERVIEW))
    if not written:
        return say(dim("Add --out-dir DIR to write all the pages, and the claims found."), err=True)
    for name, beside in written.kept.items():
        warn(f"{name} is not as mykg left it, so it is kept. The new version is {beside}.")
    folder = short_path(str(written.folder))
    say(f"Wrote {len(written.files)} files to {folder}. The graph is unchanged.", err=True)
    return None if no_candidates else say(_next(out_dir), err=True)


@command("deep-dive inspect", "design-dive")
def inspect(session: Session, folder: Folder, as_json: AsJson = False) -> None:
    """List a deep-dive's pages, and check its quotes."""
    from mygraph.reports.deepdive.workspace import Workspace

    workspace = Workspace.existing(folder)
    note, candidates = workspace.note(), workspace.candidates
    report = candidates and ingest(session.graph, note, candidates_file=candidates, dry_run=True)
    if report:
        print_faults(report)
    if as_json:
        paths = {"workspace_path": workspace.folder, "source_path": note}
        found = {"artifacts": workspace.artifacts, "validation": report}
        return say_json({**paths, "candidates_path": candidates, **found})
    say("Deep-dive workspace:", one_line(short_path(str(workspace.folder))))
    say("Source:", one_line(short_path(str(note.resolve()))))
    say(f"Artifacts: {len(workspace.artifacts)}")
    for artifact in workspace.artifacts:
        is_changed = artifact.state in ("edited", "missing")
        state = styled(f"({artifact.state})", "yellow") if is_changed else ""
        say(one_line(artifact.path), state, dim(one_line(artifact.purpose)), indent=2)
    if not candidates or not report:
        return say("Candidates: none")
    say("Candidates:", one_line(candidates.name))
    print_validation(report)
    return say(_next(folder)) if report.proposed else None


@command("deep-dive add-to-graph", "design-dive")
def add_to_graph(
    session: Session,
    folder: Folder,
    dry_run: DryRun = False,
    accept_high: review.AcceptHigh = False,
    accept_all: review.AcceptAll = False,
    non_interactive: review.NonInteractive = False,
    no_review: review.NoReview = False,
    keep_candidates: Annotated[bool, Option("--keep-candidates", hidden=True)] = True,
    as_json: AsJson = False,
) -> None:
    """Review the claims that a deep-dive found."""
    from mygraph.reports.deepdive.workspace import Workspace

    high, workspace = accept_high or non_interactive, Workspace.existing(folder)
    accept, reviewer = review.how_to_decide(high, accept_all, no_review, as_json)
    if not workspace.candidates:
        raise InputError(
            f"{folder}: it has no claims to add. Run deep-dive again without --no-candidates."
        )
    report = ingest(
        session.graph,
        workspace.note(),
        candidates_file=workspace.candidates,
        accept=accept,
        dry_run=dry_run,
        reviewer=reviewer,
    )
    print_ingest(report, dry_run=dry_run, as_json=as_json)
    sys.exit(1 if report.errors else 0)


def _next(folder: Path | None) -> str:
    return one_line(f"Next: `{command_line('deep-dive add-to-graph', str(folder))}`.")
