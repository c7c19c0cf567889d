"""The MCP server's tools. Each returns Ollama's own reply."""

from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from mygraph.core.errors import MykgError
from mygraph.extract.backends.ollama import OllamaBackend

Reply = dict[str, Any]
Options = dict[str, Any] | None
Format = dict[str, Any] | str | None


def mcp_server(ollama: OllamaBackend) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("ollama-proxy", log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True))

    def call(method: str, **arguments: object) -> Reply:
        try:
            return ollama.call(method, **arguments)
        except MykgError as error:
            raise ToolError(str(error)) from error

    def run(method: str, model: str | None, options: Options, **arguments: object) -> Reply:
        windowed = {"num_ctx": ollama.window} | (options or {})
        return call(method, model=model or ollama.model, options=windowed, **arguments)

    @tool
    def chat(
        messages: list[dict[str, Any]],
        model: str | None = None,
        options: Options = None,
        format: Format = None,
    ) -> Reply:
        """Get a local model's next message. Each of `messages` has a role and content.

        `options` are Ollama's, such as temperature. `format` is "json" or a JSON Schema.
        """
        return run("chat", model, options, messages=messages, format=format)

    @tool
    def generate(
        prompt: str,
        model: str | None = None,
        options: Options = None,
        format: Format = None,
        system: str | None = None,
    ) -> Reply:
        """Have a local model answer one prompt. `options` and `format` are as for chat."""
        return run("generate", model, options, prompt=prompt, format=format, system=system)

    @tool
    def list_models() -> Reply:
        """List the models that Ollama has."""
        return call("list")

    @tool
    def embed(input: str | list[str], model: str | None = None) -> Reply:
        """Get a vector for each text. Name an embedding model: most chat models cannot."""
        return call("embed", model=model or ollama.model, input=input)

    return server
