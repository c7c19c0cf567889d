"""The commands that bring notes in, and those that help a chat to write a candidates file."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from mygraph.changes.ingest.run import add, ingest
from mygraph.changes.ingest.watch import watch, with_news
from mygraph.cli.app import AsJson, EncodingName, Session, command
from mygraph.cli.models import BackendName, MaxCalls, ModelName, choose
from mygraph.cli.outcome import (
    print_faults,
    print_handover,
    print_ingest,
    print_second_looks,
    print_watched,
    unchanged,
)
from mygraph.cli.output import dim, say, say_json, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.progress import ProgressBar
from mygraph.cli.review import (
    AcceptAll,
    AcceptHigh,
    NonInteractive,
    NoReview,
    how_to_decide,
    looking_again,
)
from mygraph.cli.terminal import read_pasted
from mygraph.core.commands import command_line
from mygraph.core.decoding import read_text
from mygraph.core.errors import UsageError
from mygraph.core.printing import counted
from mygraph.core.vocabulary import RULES
from mygraph.extract.backends.choice import THE_RULES
from mygraph.extract.candidates_file import MAX_CANDIDATES_BYTES, PROMPT_OPENING, SCHEMA, Pasted

Paths = Annotated[
    list[Path] | None,
    Argument(metavar="PATH...", help="Notes, folders, or a chat export."),
]
Force = Annotated[bool, Option("--force", help="Read notes again even if they have not changed.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="List the claims that are found, and change nothing.")
]


@command("ingest", "~/notes")
def ingest_command(
    session: Session,
    paths: Paths = None,
    candidates_file: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Take the note's claims from FILE (- for stdin), such as a chat's reply "
            "to `prompt`.",
        ),
    ] = None,
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    encoding: EncodingName = None,
    force: Force = False,
    dry_run: DryRun = False,
    keep_candidates: Annotated[
        bool,
        Option(
            "--keep-candidates",
            help="Save the claims found in each note beside it, as NOTE.candidates.json.",
        ),
    ] = False,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    non_interactive: NonInteractive = False,
    no_review: NoReview = False,
    as_json: AsJson = False,
) -> None:
    """Read your notes, and find the claims in them.

    A claim is a decision, task, goal, question or the like, with the quote that it came from. You
    are asked which to accept, and the rest wait in the inbox. Your notes are never changed.
    """
    accept, reviewer = how_to_decide(accept_high or non_interactive, accept_all, no_review, as_json)
    with ProgressBar() as display:
        using = THE_RULES
        if paths and not candidates_file:
            may_ask = not non_interactive
            using = choose(session.settings, model, max_calls, may_ask=may_ask, display=display)
            dry_run = dry_run or (max_calls == 0 and using.backend != RULES)
        elif candidates_file and (model or session.settings["backend"].origin == "--backend"):
            warn("No model is asked: the claims come from --candidates-file.")
        report = ingest(
            session.graph,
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
            second_look=looking_again(reviewer, as_json),
            progress=display,
        )
    print_ingest(report, dry_run=dry_run, as_json=as_json)
    sys.exit(1 if report.errors else 0)


@command("add", "~/notes/archive")
def add_command(
    session: Session,
    paths: Paths = None,
    encoding: EncodingName = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make notes searchable, without looking for claims in them."""
    with ProgressBar() as display:
        report = add(session.graph, *paths or (), force=force, progress=display)
    print_faults(report)
    if as_json:
        say_json(
            {
                key: vars(report)[key]
                for key in ("read", "skipped", "errors", "passed_over", "withdrawn", "change")
            }
        )
    else:
        say(f"Stored {counted(report.read, 'note')}{unchanged(report)}.")
        print_second_looks(report)
    sys.exit(1 if report.errors else 0)


@command("watch", "~/notes")
def watch_command(
    session: Session,
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders of notes.")],
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    encoding: EncodingName = None,
    accept_high: AcceptHigh = False,
    as_json: AsJson = False,
) -> None:
    """Ingest notes as they are saved.

    The claims that are found wait in the inbox. Ctrl-C stops it.
    """
    # Each save would be paid for, so a model is used only if this command names it.
    is_asked = session.settings["backend"].origin == "--backend"
    using = choose(session.settings, model, max_calls, may_ask=False) if is_asked else THE_RULES
    reports = watch(session.graph, *folders, using=using, accept="high" if accept_high else "none")
    with suppress(KeyboardInterrupt):
        for number, (report, told) in enumerate(with_news(reports)):
            if told is not None:
                print_watched(report, told, as_json=as_json)
            if not number:
                say(dim("Watching. Ctrl-C stops."), err=True)


@command("prompt", "note.md")
def prompt(
    session: Session,
    file: Annotated[Path, Argument(metavar="FILE", help="A note.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the prompt to FILE.")] = None,
    encoding: EncodingName = None,
    as_json: AsJson = False,
) -> None:
    """Print a prompt that asks any chat to find the claims in a note.

    No API key is needed. Give the chat's reply to `ingest --candidates-file`.
    """
    from mygraph.extract.llm.extractor import chat_prompt
    from mygraph.reports.export.files import write_export

    if file.is_dir():
        raise UsageError(
            f"{file} is a folder. `{command_line('batch', str(file))}` takes a whole folder."
        )
    text = chat_prompt(session.store, file)
    if out:
        if out.is_file() and not read_text(out).startswith(PROMPT_OPENING):
            raise UsageError(f"{out} exists, and is not an earlier prompt. Name another file.")
        write_export(session.store, out, text)
    if as_json:
        say_json({"prompt": text})
    elif not out:
        say(text.rstrip())
    step = command_line("ingest", str(file), "--candidates-file", "-")
    pasting = dim(f"Paste it into a chat, then give the reply to: {step}")
    say(f"Wrote {out}" if out else pasting, err=True)


@command("batch", "~/notes")
def batch_command(
    session: Session,
    paths: Paths = None,
    reply: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Read the chat's reply to the last batch from FILE (- for stdin)."
        ),
    ] = None,
    encoding: EncodingName = None,
    as_json: AsJson = False,
) -> None:
    """Have a chat find the claims in many notes, a batch at a time.

    Each run prints the next batch, for you to paste into the chat. Give the answer back with
    --reply, and its claims wait in the inbox.
    """
    from mygraph.changes.ingest.handover import hand_over

    pasted = None
    if reply and paths:
        is_piped = str(reply) == "-"
        pasted = (
            read_pasted()
            if is_piped
            else Pasted(read_text(reply, MAX_CANDIDATES_BYTES), str(reply))
        )
    handover = hand_over(session.graph, *paths or (), reply=pasted)
    step = command_line("batch", *map(str, paths or ()), "--reply", "-")
    print_handover(handover, step, as_json=as_json)
    # With a batch to read, a note that could not be is no reason to stop.
    sys.exit(1 if handover.report.errors and not handover.batch else 0)


@command("schema", "> candidates.schema.json")
def schema(session: Session, as_json: AsJson = True) -> None:
    """Print the JSON Schema of the file that `ingest --candidates-file` reads."""
    say_json(SCHEMA)
