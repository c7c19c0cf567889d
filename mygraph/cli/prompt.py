"""What a chat or another program needs in order to write a candidates file."""

from pathlib import Path
from typing import Annotated

import typer

from mygraph.cli.app import AsJson, EncodingName, Session, command
from mygraph.cli.output import dim, say, say_json
from mygraph.core.commands import command_line
from mygraph.core.decoding import read_text
from mygraph.core.errors import UsageError
from mygraph.extract.candidates_file import SCHEMA
from mygraph.extract.pasted import PROMPT_OPENING


@command("prompt", "note.md")
def prompt(
    session: Session,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A note.", readable=False)],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it to FILE.")] = None,
    encoding: EncodingName = None,
    as_json: AsJson = False,
) -> None:
    """Print a task that has any chat find a note's claims.

    No API key is needed. The reply goes to `ingest --candidates-file`.
    """
    from mygraph.extract.llm.extractor import chat_prompt
    from mygraph.reports.export.files import write_export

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


@command("schema", "> candidates.schema.json")
def schema(session: Session, as_json: AsJson = True) -> None:
    """Print the JSON Schema of a candidates file."""
    say_json(SCHEMA)
