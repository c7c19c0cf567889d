"""The command line: parse, call a function on the open graph, print. Start at `app`."""

import io
import logging
import os
import sys

import click

from mygraph.cli.app import app
from mygraph.cli.output import Warnings, warn
from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError, UsageError


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    run(app, arguments)


def run(application: click.Command, arguments: list[str]) -> None:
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
