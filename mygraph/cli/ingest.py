"""The commands that bring notes in."""

import os
import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from mygraph.backends import RULES
from mygraph.backends.choice import THE_RULES
from mygraph.cli.app import MAIN, MANAGE, AsJson, Session, command, flag
from mygraph.cli.keys import read_pasted
from mygraph.cli.models import BackendName, MaxCalls, ModelName, choose
from mygraph.cli.outcome import (
    print_faults,
    print_ingest,
    print_outcome,
    print_second_looks,
    print_validation,
    print_watched,
    unchanged,
)
from mygraph.cli.output import dim, say, say_json, warn
from mygraph.cli.progress import Display
from mygraph.errors import UsageError
from mygraph.memory import Reviewer
from mygraph.model.text import counted, read_text
from mygraph.model.vocabulary import OFF
from mygraph.pipeline.candidates import SCHEMA
from mygraph.pipeline.conclude import Outcome, SecondLook
from mygraph.pipeline.ingest import IngestReport
from mygraph.pipeline.pasted import PROMPT_OPENING
from mygraph.pipeline.review import Review

_REVIEW = "Review without asking"

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="PATH", help="Notes, folders, or a chat export.", readable=False),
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


NoReview = Annotated[
    bool, flag("--no-review", help="Leave all of it in the inbox.", rich_help_panel=_REVIEW)
]
DryRun = Annotated[bool, flag("--dry-run", help="List what would be proposed. Change nothing.")]


@command("ingest", MAIN, "~/notes")
def ingest(
    session: Session,
    paths: Paths = None,
    candidates_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Take one note's proposals from FILE; - is stdin. See `prompt`."
        ),
    ] = None,
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    force: Force = False,
    dry_run: DryRun = False,
    keep_candidates: Annotated[
        bool, flag("--keep-candidates", help="Write NOTE.candidates.json beside each note.")
    ] = False,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    non_interactive: NonInteractive = False,
    no_review: NoReview = False,
    as_json: AsJson = False,
) -> None:
    """Find the claims in notes, verify their quotes, and review them."""
    accept, reviewer = how_to_decide(accept_high or non_interactive, accept_all, no_review, as_json)
    with Display() as display:
        using = THE_RULES
        if paths and not candidates_file:
            may_ask = not non_interactive
            using = choose(session.settings, model, max_calls, may_ask=may_ask, display=display)
            dry_run = dry_run or (max_calls == 0 and using.backend != RULES)
        elif candidates_file and (model or session.settings["backend"].origin == "--backend"):
            warn("No model is asked: the proposals come from --candidates-file.")
        report = session.memory.ingest(
            *paths or (),
            candidates_file=read_pasted()
            if paths and str(candidates_file) == "-"
            else candidates_file,
            using=using,
            accept=accept,
            force=force,
            dry_run=dry_run,
            keep_candidates=keep_candidates,
            reviewer=reviewer,
            second_look=looking_again(session, reviewer, as_json),
            progress=display,
        )
    print_ingest(report, dry_run=dry_run, as_json=as_json)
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
    web: Annotated[bool, flag("--web", help="Review in a browser. Ctrl-C stops.")] = False,
    as_json: AsJson = False,
) -> None:
    """Decide the candidates that wait in the inbox, or the links that `discover` proposed."""
    if web and (file or accept_high or accept_all or non_interactive or as_json):
        raise UsageError("--web shows the inbox. Leave out FILE, --json and the accept flags.")
    if web:
        _review_in_browser(session)
    accept, reviewer = how_to_decide(accept_high or non_interactive, accept_all, False, as_json)
    outcome = session.memory.review(
        file,
        accept=accept,
        reviewer=reviewer,
        second_look=looking_again(session, reviewer, as_json),
    )
    if isinstance(outcome, IngestReport):
        print_faults(outcome)
    if as_json:
        say_json(outcome)
    elif isinstance(outcome, IngestReport):
        print_validation(outcome)
        print_outcome(outcome)
    elif outcome == Outcome():
        say("The inbox is empty. `mykg ingest` fills it.")
    else:
        print_outcome(outcome)


def _review_in_browser(session: Session) -> NoReturn:
    from mygraph.cli.serve import open_hub

    # The user asked for a page, not for a way in for agents.
    hub = open_hub(session, "native", OFF, [])
    import webbrowser
    from urllib.parse import urlencode

    from mygraph.server import web

    def browse(address: str) -> None:
        if not webbrowser.open(address):
            say(dim("No browser could be started. Open that address in one."), err=True)

    def ready(url: str) -> None:
        address = f"{url}/inbox?{urlencode({'topic': hub.space})}"
        say(f"The inbox is at {address}", dim("Ctrl-C stops."), err=True)
        hub.in_background(partial(browse, address))  # A text browser does not return at once.

    web.serve(hub, "native", "127.0.0.1", 0, ready)
    os._exit(0)  # as `serve` does


@command("add", MAIN, "~/notes/archive")
def add(
    session: Session, paths: Paths = None, force: Force = False, as_json: AsJson = False
) -> None:
    """Store and index notes for `search`, without proposing claims."""
    with Display() as display:
        report = session.memory.add(*paths or (), force=force, progress=display)
    print_faults(report)
    if as_json:
        say_json(
            {
                key: vars(report)[key]
                for key in ("read", "skipped", "errors", "passed_over", "change")
            }
        )
    else:
        say(f"Stored {counted(report.read, 'note')}{unchanged(report)}.")
        print_second_looks(report)
    raise typer.Exit(1 if report.errors else 0)


@command("watch", MAIN, "~/notes")
def watch(
    session: Session,
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", readable=False)],
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    accept_high: AcceptHigh = False,
    as_json: AsJson = False,
) -> None:
    """Ingest notes as they are saved, filling the inbox. Ctrl-C stops it."""
    # Each save would be paid for, so a model is used only if this command names it.
    is_asked = session.settings["backend"].origin == "--backend"
    using = choose(session.settings, model, max_calls, may_ask=False) if is_asked else THE_RULES
    reports = session.memory.watch(*folders, using=using, accept="high" if accept_high else "none")
    told: set[object] = set()
    with suppress(KeyboardInterrupt):
        for number, report in enumerate(reports):
            faults = {*report.errors, *report.passed_over}
            if not number or report.change or report.read or faults - told:
                print_watched(report, told, as_json=as_json)
            if not number:
                say(dim("Watching. Ctrl-C stops."), err=True)
            told = faults


@command("prompt", MAIN, "note.md")
def prompt(
    session: Session,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A note.", readable=False)],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it to FILE.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a task that has any chat find a note's claims. No API key is needed."""
    text = session.memory.prompt(file)
    if out:
        if out.is_file() and not read_text(out).startswith(PROMPT_OPENING):
            raise UsageError(f"{out} exists, and is not an earlier prompt. Name another file.")
        session.memory.write_export(out, text)
    if as_json:
        say_json({"prompt": text})
    elif not out:
        say(text.rstrip())
    step = f"mykg ingest {shlex.quote(str(file))} --candidates-file -"
    pasting = dim(f"Paste it into a chat, then give the reply to: {step}")
    say(f"Wrote {out}" if out else pasting, err=True)


@command("schema", MANAGE, "> candidates.schema.json")
def schema(session: Session, as_json: AsJson = True) -> None:
    """Print the JSON Schema of a candidates file."""
    say_json(SCHEMA)


def looking_again(session: Session, reviewer: Reviewer | None, as_json: bool) -> SecondLook | None:
    from mygraph.cli.second_look import ask_again

    return partial(ask_again, session.memory, err=as_json) if reviewer else None


def how_to_decide(
    high: bool, everything: bool, later: bool, as_json: bool
) -> tuple[str, Reviewer | None]:
    if later and (high or everything):
        raise UsageError("--no-review leaves every verdict to you. Leave out the accept flag.")
    if later:
        return "none", None

    def ask(review: Review) -> None:
        from mygraph.cli.review import Prompt

        Prompt(to_stderr=as_json)(review)

    return ("all", None) if everything else ("high", None) if high else ("none", ask)
