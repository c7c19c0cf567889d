"""The sets of tools that a client can be given."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mygraph.server.hub import Hub
    from mygraph.server.toolsets.tools import Tools

NAMES = ("native", "topics", "memory", "view", "graphiti")


def build(name: str, hub: "Hub") -> "Tools":
    """The tool set of that name. Only its module is imported."""
    tools: Tools = import_module(f"{__name__}.{name}").build(hub)
    return tools
