"""The commands that bring notes in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from mygraph.cli.app import MAIN, MANAGE, AsJson, Session, command
from mygraph.cli.output import dim, say, say_json, short_path, styled, type_tag, warn
from mygraph.memory import Reviewer
from mygraph.model.text import counted, one_line
from mygraph.pipeline.candidates import SCHEMA
from mygraph.pipeline.ingest import IngestReport, Progress
from mygraph.pipeline.review import Outcome, Review

_REVIEW = "Review without asking"
_MAX_WARNINGS = 10

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="PATH...", help="Notes, or folders of them.", readable=False),
]
Force = Annotated[bool, typer.Option("--force", help="Read notes again even if unchanged.")]
AcceptHigh = Annotated[
    bool,
    typer.Option(
        "--auto-accept-high",
        "--non-interactive",
        help="Accept what has high confidence. The rest waits in the inbox.",
        rich_help_panel=_REVIEW,
    ),
]
AcceptAll = Annotated[
    bool,
    typer.Option(
        "--auto-accept-all", help="Accept all that passed validation.", rich_help_panel=_REVIEW
    ),
]


@command("ingest", MAIN, "~/notes")
def ingest(
    session: Session,
    paths: Paths = None,
    candidates_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take one note's proposals from FILE (see `schema`)."),
    ] = None,
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help="What proposes the claims: rules.")
    ] = None,
    force: Force = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be proposed. Write nothing.")
    ] = False,
    keep_candidates: Annotated[
        bool, typer.Option("--keep-candidates", help="Write NOTE.candidates.json beside each note.")
    ] = False,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    as_json: AsJson = False,
) -> None:
    """Find the claims in notes, verify their quotes, and review them."""
    accept, reviewer = _how_to_decide(accept_high, accept_all, as_json)
    with _progress() as progress:
        report = session.memory.ingest(
            *paths or (),
            candidates_file=candidates_file,
            backend=session.settings["backend"].value,
            accept=accept,
            force=force,
            dry_run=dry_run,
            keep_candidates=keep_candidates,
            reviewer=reviewer,
            progress=progress,
        )
    _print_faults(report)
    if as_json:
        say_json(report)
    else:
        _print_candidates(report)
        _print_reading(report)
        say("Dry run: nothing was written.") if dry_run else _print_outcome(report)
    raise typer.Exit(1 if report.errors else 0)


@command("review", MAIN, "--auto-accept-high")
def review(
    session: Session,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    as_json: AsJson = False,
) -> None:
    """Decide the candidates that wait in the inbox."""
    accept, reviewer = _how_to_decide(accept_high, accept_all, as_json)
    outcome = session.memory.review(accept=accept, reviewer=reviewer)
    if as_json:
        say_json(outcome)
    elif outcome == Outcome():
        say("The inbox is empty. `mykg ingest` fills it.")
    else:
        _print_outcome(outcome)


@command("add", MAIN, "~/notes/archive")
def add(
    session: Session, paths: Paths = None, force: Force = False, as_json: AsJson = False
) -> None:
    """Store and index notes for `search`, without proposing claims."""
    with _progress() as progress:
        report = session.memory.add(*paths or (), force=force, progress=progress)
    _print_faults(report)
    if as_json:
        say_json({key: vars(report)[key] for key in ("read", "skipped", "errors", "change")})
    else:
        say(f"Stored {counted(report.read, 'note')}{_unchanged(report)}.")
    raise typer.Exit(1 if report.errors else 0)


@command("schema", MANAGE, "> candidates.schema.json")
def schema(session: Session, as_json: AsJson = True) -> None:
    """Print the JSON Schema of a candidates file."""
    say_json(SCHEMA)


def _how_to_decide(high: bool, everything: bool, as_json: bool) -> tuple[str, Reviewer | None]:
    def ask(review: Review) -> None:
        from mygraph.cli.review import Prompt

        Prompt(to_stderr=as_json)(review)

    return ("all", None) if everything else ("high", None) if high else ("none", ask)


@contextmanager
def _progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():

        def note(stage: str, done: int, total: int) -> None:
            if total > 1 and done % 1000 == 0:
                say(
                    f"{stage}: {done:,} of {total:,} notes" if done else f"{stage} {total:,} notes",
                    err=True,
                )

        yield note
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn()
    bar = progress.Progress(
        *columns, progress.MofNCompleteColumn(), console=Console(stderr=True), transient=True
    )
    task = bar.add_task("Reading", total=None)

    def advance(stage: str, done: int, total: int) -> None:
        bar.update(task, description=stage, completed=done, total=total)
        if done == total:
            bar.stop()  # Review needs the terminal next.

    with bar:
        yield advance


def _print_faults(report: IngestReport) -> None:
    for refusal in report.refused:
        warn(f"{refusal.id}: {refusal.reason} ({short_path(refusal.path)})", "refused")
        if refusal.hint:
            lead = "nearest passage:" if "excerpt" in refusal.reason else ""
            say(dim(f"{lead} {refusal.hint}".strip()), indent=2, err=True)
    for warning in report.warned[:_MAX_WARNINGS]:
        warn(f"{warning.id}: {warning.reason}: {warning.detail}", "warned")
    if len(report.warned) > _MAX_WARNINGS:
        more = len(report.warned) - _MAX_WARNINGS
        warn(f"{more:,} more. Review shows each beside its quote; --json lists them.", "warned")
    for error in report.errors:
        warn(error, "error")


def _print_candidates(report: IngestReport) -> None:
    for candidate in report.candidates:
        name = candidate.node.label if candidate.node else candidate.id
        tag = type_tag(candidate.type if candidate.node else "link")
        say(tag, one_line(name), dim(f"({candidate.confidence})"))


def _unchanged(report: IngestReport) -> str:
    return f"; skipped {report.skipped:,} unchanged" if report.skipped else ""


def _print_reading(report: IngestReport) -> None:
    say(f"Read {counted(report.read, 'note')}{_unchanged(report)}.")
    if report.read:
        others = {
            "with a warning": len({(warning.id, warning.path) for warning in report.warned}),
            "refused": len(report.refused),
            "already known": report.known,
            "rejected before": report.rejected_before,
        }
        parts = [f"{number:,} {what}" for what, number in others.items() if number]
        say("; ".join([f"Verified {counted(report.proposed, 'new candidate')}", *parts]) + ".")


def _print_outcome(outcome: Outcome) -> None:
    merged = styled(f"+{outcome.merged.nodes} nodes, +{outcome.merged.edges} edges", bold=True)
    rejected = f"; rejected {outcome.rejected:,}" if outcome.rejected else ""
    if outcome.change:
        say(f"Accepted {outcome.accepted:,}{rejected}:", merged, dim("(`mykg undo` takes it back)"))
    else:
        say("The graph is unchanged:", merged)
    if outcome.inbox:
        say(f"{counted(outcome.inbox, 'candidate')} in the inbox. Next: `mykg review`.")
    elif outcome.accepted:
        say("Next: `mykg context` prints what to paste into a chat.")
