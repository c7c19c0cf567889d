"""The command line: parse, call Memory, print."""

import gc
import io
import logging
import os
import re
import sys
from itertools import pairwise

from mygraph.cli import browse, ingest, insight, manage  # noqa: F401  (they register commands)
from mygraph.cli.app import app
from mygraph.cli.output import Warnings, warn
from mygraph.errors import MykgError, UsageError


def main() -> None:
    # A loaded graph is millions of objects and no garbage. Looking for some would double the time.
    gc.set_threshold(200_000)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    logging.getLogger("mygraph").addHandler(Warnings())
    arguments = sys.argv[1:]
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    # typer has no option whose value may be left out.
    if "audit" in arguments and "--" not in arguments:
        arguments = [
            "--html=" if word == "--html" and re.match("-.", following) else word
            for word, following in pairwise([*arguments, "--"])
        ]
    try:
        app(arguments)
    except BrokenPipeError:
        # Python would complain again when it flushes stdout on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if "--debug" in arguments:
            raise
        message = str(error)
        if not isinstance(error, MykgError):
            message = f"{type(error).__name__}: {error}. Run again with --debug for the details."
        warn(message, label="error")
        sys.exit(2 if isinstance(error, UsageError) else 1)
