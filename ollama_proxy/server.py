"""An MCP server that lets an assistant use your local Ollama. It has no graph tools."""

from typing import Annotated

from mygraph.cli.parameters import Option
from mygraph.settings import load_settings
from ollama_proxy.command import AllowCloud, Debug, main_of, require_proxy_extra, warn_if_open


def serve(
    sse: Annotated[bool, Option("--sse", help="Serve SSE, not stdio.")] = False,
    host: Annotated[
        str, Option(envvar="MCP_HOST", metavar="ADDRESS", help="With --sse.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(envvar="MCP_PORT", metavar="N", min=1, max=65535, help="With --sse.")
    ] = 7421,
    allow_cloud: AllowCloud = False,
    debug: Debug = False,
) -> None:
    """Offer Ollama's chat, generate, list_models and embed as MCP tools."""
    require_proxy_extra()
    from mygraph.extract.backends.ollama import OllamaBackend
    from ollama_proxy.tools import mcp_server

    server = mcp_server(OllamaBackend(load_settings()["ollama_model"].value), allow_cloud)
    if sse:
        warn_if_open(host)
        server.run("sse", host=host, port=port)
    else:
        server.run()


main = main_of(serve, "mykg-ollama-mcp --sse --port 7421")

if __name__ == "__main__":
    main()
