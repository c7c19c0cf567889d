"""The commands that bring notes in."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from mygraph.cli.app import MAIN, MANAGE, AsJson, Session, command, flag
from mygraph.cli.output import dim, say, say_json, short_path, styled, type_tag, warn
from mygraph.memory import Reviewer
from mygraph.model.text import counted, one_line
from mygraph.model.vocabulary import type_rank
from mygraph.pipeline.candidates import SCHEMA
from mygraph.pipeline.conclude import Outcome
from mygraph.pipeline.ingest import IngestReport, Progress
from mygraph.pipeline.review import Review

_REVIEW = "Review without asking"
_MAX_WARNINGS = 10

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="PATH", help="Notes, or folders of them.", readable=False),
]
Force = Annotated[bool, flag("--force", help="Read notes again even if unchanged.")]
AcceptHigh = Annotated[
    bool,
    flag(
        "--auto-accept-high",
        help="Accept what has high confidence. The rest waits in the inbox.",
        rich_help_panel=_REVIEW,
    ),
]
NonInteractive = Annotated[
    bool,
    flag("--non-interactive", help="The same as --auto-accept-high.", rich_help_panel=_REVIEW),
]
AcceptAll = Annotated[
    bool,
    flag("--auto-accept-all", help="Accept all that passed validation.", rich_help_panel=_REVIEW),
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
        bool, flag("--dry-run", help="List what would be proposed. Write nothing.")
    ] = False,
    keep_candidates: Annotated[
        bool, flag("--keep-candidates", help="Write NOTE.candidates.json beside each note.")
    ] = False,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    non_interactive: NonInteractive = False,
    as_json: AsJson = False,
) -> None:
    """Find the claims in notes, verify their quotes, and review them."""
    accept, reviewer = _how_to_decide(accept_high or non_interactive, accept_all, as_json)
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
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="From `discover --candidates`.", readable=False),
    ] = None,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    non_interactive: NonInteractive = False,
    as_json: AsJson = False,
) -> None:
    """Decide the candidates that wait in the inbox, or the links that `discover` proposed."""
    accept, reviewer = _how_to_decide(accept_high or non_interactive, accept_all, as_json)
    outcome = session.memory.review(file, accept=accept, reviewer=reviewer)
    if isinstance(outcome, IngestReport):
        _print_faults(outcome)
    if as_json:
        say_json(outcome)
    elif isinstance(outcome, IngestReport):
        _print_validation(outcome)
        _print_outcome(outcome)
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
            say(dim(refusal.advice), indent=2, err=True)
    if len(report.warned) > _MAX_WARNINGS:
        reasons = Counter(warning.reason for warning in report.warned).most_common()
        listed = ", ".join(f"{number:,} {reason}" for reason, number in reasons)
        warn(f"{listed}. Review shows each beside its quote; --json lists them.", "warned")
    else:
        for warning in report.warned:
            warn(f"{warning.id}: {warning.reason}: {warning.detail}", "warned")
    for error in report.errors:
        warn(error, "error")


def _print_candidates(report: IngestReport) -> None:
    nodes = [candidate for candidate in report.candidates if "label" in candidate]
    for node in sorted(nodes, key=lambda node: type_rank(node["type"])):
        place = f"{Path(node['path']).name}:{node['line']}"
        say(
            type_tag(node["type"]), one_line(node["label"]), dim(f"({node['confidence']}, {place})")
        )
    if links := len(report.candidates) - len(nodes):
        say(dim(f"and {counted(links, 'link')}, which --json lists"))


def _unchanged(report: IngestReport) -> str:
    return f"; skipped {report.skipped:,} unchanged" if report.skipped else ""


def _print_reading(report: IngestReport) -> None:
    say(f"Read {counted(report.read, 'note')}{_unchanged(report)}.")
    if report.read:
        _print_validation(report)


def _print_validation(report: IngestReport) -> None:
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
    if outcome.accepted or outcome.rejected:
        say(f"Accepted {outcome.accepted:,}, rejected {outcome.rejected:,}.")
    if outcome.change:
        notes = f", counting {counted(outcome.new_sources, 'source')}" * bool(outcome.new_sources)
        say(
            "Merged",
            merged,
            dim(f"(change {outcome.change[:8]}{notes}; `mykg undo` takes it back)"),
        )
    else:
        say("The graph is unchanged:", merged)
    if outcome.inbox:
        say(f"{counted(outcome.inbox, 'candidate')} in the inbox. Next: `mykg review`.")
    elif outcome.accepted:
        say("Next: `mykg context` prints what to paste into a chat.")
