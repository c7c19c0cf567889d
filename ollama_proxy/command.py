"""What the four commands share."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Annotated

import typer

from mygraph.cli import run
from mygraph.cli.help import Command
from mygraph.cli.output import warn
from mygraph.core.errors import missing_extra
from mygraph.core.places import is_loopback

Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks.")]


def main_of(function: Callable[..., None], example: str) -> Callable[[], None]:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    names = {"help_option_names": ["-h", "--help"]}
    app.command(cls=Command, epilog=f"Example: {example}", context_settings=names)(function)
    return lambda: run(app, sys.argv[1:])


def require_proxy_extra() -> None:
    if not all(map(find_spec, ("mcp", "ollama", "starlette", "tenacity", "uvicorn"))):
        raise missing_extra("This command", "proxy")


def warn_if_open(host: str) -> None:
    if not is_loopback(host):
        warn(f"{host} is not loopback. Whoever can reach it can use your Ollama, with no password.")
