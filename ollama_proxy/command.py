"""What the four commands share."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Annotated

from mygraph.cli import run
from mygraph.cli.commands import Command
from mygraph.cli.output import warn
from mygraph.cli.parameters import Option
from mygraph.core.errors import missing_extra
from mygraph.core.places import is_loopback

Debug = Annotated[bool, Option("--debug", help="Show tracebacks.")]
AllowCloud = Annotated[
    bool, Option("--allow-cloud", help="Allow models that Ollama runs on another machine.")
]


def cloud_refusal(model: str, relay: str) -> str:
    return (
        f"{model} is not a local model: Ollama would pass the text on to {relay}. "
        "Use another, or start this server with --allow-cloud."
    )


def main_of(function: Callable[..., None], example: str) -> Callable[[], None]:
    command = Command(example.split()[0], function, epilog=f"Example: {example}")
    return lambda: run(command, sys.argv[1:])


def require_proxy_extra() -> None:
    if not all(map(find_spec, ("mcp", "ollama", "starlette", "uvicorn"))):
        raise missing_extra("This command", "proxy")


def warn_if_open(host: str) -> None:
    if not is_loopback(host):
        warn(f"{host} is not loopback. Whoever can reach it can use your Ollama, with no password.")
