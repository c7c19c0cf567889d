"""The mykg commands that messages suggest. Each must act on the graph that the user chose."""

import re
import shlex
from contextvars import ContextVar

_GRAPH_FLAGS: ContextVar[tuple[str, ...]] = ContextVar("graph flags", default=())


def suggest_commands_with(*flags: str) -> None:
    """A front end calls this with the flags that chose its graph, such as --space work."""
    _GRAPH_FLAGS.set(flags)


def suggest_commands_in(space: str) -> None:
    """For a request about another space of the same graph."""
    flags = _GRAPH_FLAGS.get()
    _GRAPH_FLAGS.set((*(flags[:2] if flags[:1] == ("--graph",) else ()), "--space", space))


def command_line(command: str, *values: str) -> str:
    """`command` is our own words. `values` are quoted, so that any id is safe in a shell."""
    words = (*values, *_GRAPH_FLAGS.get())
    quoted = (word if re.fullmatch(r"[\w:./-]+", word) else shlex.quote(word) for word in words)
    return " ".join(["mykg", command, *quoted])
