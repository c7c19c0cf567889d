"""The mykg commands that messages suggest. Each must act on the graph that the user chose."""

import re
import shlex
from contextvars import ContextVar

_GRAPH_FLAGS: ContextVar[tuple[str, ...]] = ContextVar("graph flags", default=())


def suggest_commands_with(*flags: str) -> None:
    """A front end calls this with the flags that chose its graph, such as --space work."""
    _GRAPH_FLAGS.set(flags)


def command_line(command: str, *values: str) -> str:
    """`command` is our own words. `values` are quoted, so that any id is safe in a shell."""
    words = (*values, *_GRAPH_FLAGS.get())
    quoted = (word if re.fullmatch(r"[\w:./-]+", word) else shlex.quote(word) for word in words)
    return " ".join(["mykg", command, *quoted])
