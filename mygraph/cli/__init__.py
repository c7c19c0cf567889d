"""The command line: parse, call a function on the open graph, print. Start at `app`."""

import gc
import io
import logging
import os
import re
import sys
from importlib import import_module
from itertools import pairwise

import typer

from mygraph.cli.app import app
from mygraph.cli.output import Warnings, warn
from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError, UsageError

# typer has no option whose value may be left out. This is what they mean without one.
_BARE = {"--html": "--html=", "--pairs": "--pairs=10"}
_MODULES = """browse chain check context curate deepdive exchange history ingest insight manage
    review search serve setup sync thread"""
# These are run all day, and should not wait for what the others import.
_QUICK = {"context": "context", "search": "search", "remember": "curate", "ingest": "ingest"}
_QUICK |= {"thread": "thread", "batch": "ingest"}
_QUICK |= dict.fromkeys(("query", "show", "list", "path", "summary"), "browse")


def load_commands(first_word: str = "") -> None:
    """Importing a module registers its commands."""
    for module in _QUICK.get(first_word, _MODULES).split():
        import_module(f"mygraph.cli.{module}")


def main() -> None:
    # A loaded graph is millions of objects and no garbage. Looking for some would double the time.
    gc.set_threshold(200_000)
    load_commands("".join(sys.argv[1:2]))
    arguments = _with_two_word_command(sys.argv[1:])
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    if {"audit", "check"} & {*arguments} and "--" not in arguments:
        arguments = [
            _BARE.get(word, word) if re.match("-.", following) else word
            for word, following in pairwise([*arguments, "--"])
        ]
    # typer builds every command that it has, which takes as long as a query does.
    chosen = [command for command in app.registered_commands if [command.name] == arguments[:1]]
    app.registered_commands = chosen or app.registered_commands
    run(app, arguments)


def _with_two_word_command(arguments: list[str]) -> list[str]:
    """`deep-dive` takes a file or a subcommand, and a typer group cannot."""
    names = {command.name for command in app.registered_commands}
    at = next((n for n, word in enumerate(arguments) if word in names), 0)
    name = " ".join(arguments[at : at + 2])
    return [*arguments[:at], name, *arguments[at + 2 :]] if name in names else arguments


def run(application: typer.Typer, arguments: list[str]) -> None:
    """Run an application so that whatever goes wrong is one line and an exit status."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe its old code page, which would lose most of the world's letters.
            is_narrow = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_narrow else None, errors="replace")
    logging.getLogger("mygraph").addHandler(Warnings())
    try:
        application(arguments)
    except BrokenPipeError:
        # Python would complain again when it flushes stdout on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if "--debug" in arguments:
            raise
        message = str(error)
        if not isinstance(error, MykgError):
            doctor = command_line("doctor")
            message = f"{type(error).__name__}: {error}. Try `{doctor}`; --debug has details."
        warn(message, label="error")
        sys.exit(2 if isinstance(error, UsageError) else 1)
