"""What the tool sets share: the SDK's server, with faults told in each set's own way."""

import inspect
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any, TypeVar

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import ValidationError

from mygraph.changes.agents.agent import Agent
from mygraph.compat.formats.oh_my_graph import given_topic
from mygraph.core.errors import MykgError, UsageError
from mygraph.core.ids import name_key
from mygraph.core.printing import has_masks, masked
from mygraph.core.records import Json
from mygraph.open_graph import OpenGraph
from mygraph.server.hub import Hub
from mygraph.store.layout import DEFAULT_SPACE
from mygraph.store.store import Store

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
_CLIENT: ContextVar[str] = ContextVar("client", default="")
# The space that this request is about, if it is not the server's own.
SPACE: ContextVar[str | None] = ContextVar("space", default=None)


def reply(data: Json | None, *texts: str, is_error: bool = False) -> CallToolResult:
    """With no text of its own, the data is also the text."""
    texts = texts or (json.dumps(data, ensure_ascii=False),)
    content: list[Any] = [TextContent(type="text", text=text) for text in texts if text]
    structured: Json = {} if data is None else {"structured_content": data}
    return CallToolResult(content=content, is_error=is_error, **structured)


class Tools(MCPServer[Any]):
    """An MCP server whose tools borrow graphs from the hub. Each tool set is one."""

    # How it is served over HTTP: whatever the clients of the program it stands in for expect.
    is_stateless = is_plain_json = False

    def __init__(self, hub: Hub, instructions: str, **options: Any) -> None:
        super().__init__(
            "mykg",
            instructions=instructions,
            version=version("mykg-memory"),
            log_level=None,
            **options,
        )
        self.hub = hub

    def reading(self, function: Function) -> Function:
        return self._add(function, ToolAnnotations(read_only_hint=True))

    def adding(self, function: Function) -> Function:
        return self._add(function, ToolAnnotations(read_only_hint=False, destructive_hint=False))

    def changing(self, function: Function) -> Function:
        return self._add(function, ToolAnnotations(read_only_hint=False, destructive_hint=True))

    def graph(self) -> AbstractContextManager[OpenGraph]:
        return self.hub.graph(SPACE.get())

    def store(self) -> AbstractContextManager[Store]:
        return self.hub.store(SPACE.get())

    @contextmanager
    def agent(self, topic: str | None = None) -> Iterator[Agent]:
        """The client of this request, at the graph of a topic or else the server's own."""
        hub = self.hub
        if topic is None:
            with self.store() as store:
                yield Agent(store, _CLIENT.get(), hub.writes)
            return
        space = hub.space_for(topic)
        with self.graph_of(space) as graph:
            # To record the name would open the server's own space to all later servers.
            yield Agent(
                graph.store, _CLIENT.get(), hub.writes, "" if self._is_own(space) else topic
            )

    @contextmanager
    def graph_of(self, space: str) -> Iterator[OpenGraph]:
        """The graph of a space that an agent has named, if it may reach that."""
        with self.hub.graph(space) as graph:
            if not self.reaches(space, graph.store):
                raise UsageError(
                    f"{space!r} is a space of the user's that this server was not given. "
                    f"Use another name, or ask them to start it with --space {space}."
                )
            yield graph

    def reaches(self, space: str, store: Store) -> bool:
        """Agents have the server's own space, those that are topics or groups, and empty ones."""
        if space == DEFAULT_SPACE:
            return self._is_own(space) or self.hub.is_project
        return self._is_own(space) or store.read(
            lambda graph: bool(given_topic(graph)) or not graph.counts().nodes
        )

    def _is_own(self, space: str) -> bool:
        return space == name_key(self.hub.space)

    def prepare(self) -> None:
        """What would make the first call slow. It runs in the background."""

    def fault(self, error: Exception) -> CallToolResult:
        return reply(None, str(error), is_error=True)

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        client = context and context.session.client_params
        _CLIENT.set(client.client_info.name if client else "")
        try:
            result = await super().call_tool(name, arguments, context)
        except ToolError as error:
            result = self.fault(_cause(error))
        if not has_masks():
            return result
        return type(result).model_validate_json(masked(result.model_dump_json(by_alias=True)))

    def _add(self, function: Function, hints: ToolAnnotations) -> Function:
        self.add_tool(
            function,
            description=inspect.cleandoc(function.__doc__ or ""),
            annotations=hints.model_copy(update={"open_world_hint": False}),
            meta=getattr(function, "meta", None),
        )
        return function


def _cause(error: ToolError) -> Exception:
    cause = error.__cause__
    if isinstance(cause, MykgError):
        return cause
    if not isinstance(error, UnexpectedToolError):
        if not isinstance(cause, ValidationError):
            return UsageError(str(error))
        faults = (
            f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in cause.errors()[:5]
        )
        return UsageError(f"Invalid arguments. {'; '.join(faults)}.")
    log.warning("%s: %r", error, cause)
    return MykgError(f"{error}: {type(cause).__name__}. The server's log has more.")
