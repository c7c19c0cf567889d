"""The command line: parse, call a function on the open graph, print. Start at `app`."""

import gc
import re
import sys
from importlib import import_module
from itertools import pairwise

from mygraph.cli.app import app
from mygraph.cli.running import run

# typer has no option whose value may be left out. This is what they mean without one.
_BARE = {"--html": "--html=", "--pairs": "--pairs=10"}
_MODULES = """browse chain check context curate deepdive exchange history ingest insight manage
    review search serve setup sync"""
# These are run all day, and should not wait for what the others import.
_QUICK = {"context": "context", "search": "search", "remember": "curate", "ingest": "ingest"}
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
