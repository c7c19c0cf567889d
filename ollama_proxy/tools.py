"""The MCP server's tools. Each returns Ollama's own reply."""

from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from mygraph.core.errors import MykgError
from mygraph.extract.backends.ollama import OllamaBackend, base_url
from mygraph.extract.backends.relay import listing_at, relay_in
from ollama_proxy.command import cloud_refusal

Reply = dict[str, Any]
Options = dict[str, Any] | None
Format = dict[str, Any] | str | None


def mcp_server(ollama: OllamaBackend, allow_cloud: bool) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("ollama-proxy", log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True))

    def call(method: str, **arguments: object) -> Reply:
        try:
            return ollama.call(method, **arguments)
        except MykgError as error:
            raise ToolError(str(error)) from error

    def allowed(model: str | None) -> str:
        """The assistant names the model, and the user has not seen which."""
        model = model or ollama.model
        try:
            relay = "" if allow_cloud else relay_in(listing_at(base_url()), model)
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise ToolError(
                f"Ollama at {ollama.address} did not list its models ({error}). "
                "Start it with `ollama serve`, or set OLLAMA_BASE_URL."
            ) from error
        if relay:
            raise ToolError(cloud_refusal(model, relay))
        return model

    def run(method: str, model: str | None, options: Options, **arguments: object) -> Reply:
        windowed = {"num_ctx": ollama.window} | (options or {})
        return call(method, model=allowed(model), options=windowed, **arguments)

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
        return call("embed", model=allowed(model), input=input)

    return server
