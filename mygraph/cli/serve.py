"""The commands that offer the memory to assistants over MCP, and opening a served page."""

import html
import os
import stat
import sys
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from mygraph.changes.ingest.watch import watchable
from mygraph.cli.app import Session, command
from mygraph.cli.outcome import print_watched
from mygraph.cli.output import dim, say, short_path, warn
from mygraph.cli.parameters import Option
from mygraph.core.errors import UsageError, missing_extra
from mygraph.project import is_project
from mygraph.server.toolsets import NAMES
from mygraph.settings import load_profiles

if TYPE_CHECKING:
    from mygraph.server.hub import Hub

ToolSet = Annotated[
    str, Option(metavar="NAME", help=f"Which set of tools to offer: {', '.join(NAMES)}.")
]
AgentWrites = Annotated[
    str | None,
    Option(
        metavar="HOW",
        help="What happens when an assistant writes: "
        "direct (stored, marked unreviewed), propose (held for review) or off (refused).",
    ),
]


@command("mcp", "--tools memory")
def mcp(session: Session, tools: ToolSet = NAMES[0], agent_writes: AgentWrites = None) -> None:
    """Run the MCP server for one assistant, on stdin and stdout."""
    # A client that was started in a project may quote its notes.
    folders = [here] if is_project(here := Path.cwd().resolve()) else []
    hub = open_hub(session, tools, agent_writes, folders)
    from mygraph.server import stdio

    if sys.stdin.isatty():
        warn("This command is for an assistant to start: see docs/mcp.md. Ctrl-C stops it.")
    stdio.serve(hub, tools)


@command("serve", "--watch ~/notes")
def serve(
    session: Session,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int,
        Option(min=0, max=65535, metavar="N", help="The port to listen on, or 0 for any free one."),
    ] = 7780,
    tools: ToolSet = NAMES[0],
    agent_writes: AgentWrites = None,
    watch: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Ingest the notes in DIR as they are saved. Can be repeated."),
    ] = None,
    auth: Annotated[
        bool,
        Option(
            "--auth",
            help="Sign in with OAuth instead of the token. Required to serve other machines.",
        ),
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        Option(
            metavar="URL", help="Let the web page at URL connect as an MCP client. Can be repeated."
        ),
    ] = None,
) -> None:
    """Serve assistants over HTTP, with web pages for the graph and inbox.

    The printed addresses hold a token, which stays the same until you delete its file.
    """
    hub = open_hub(session, tools, agent_writes, [])
    from mygraph.server import watching
    from mygraph.server.auth.owner import owner_from
    from mygraph.server.auth.token import token_file

    hub.folders = watchable(watch or [])
    owner = owner_from(os.environ, Path(session.settings["graph"].value)) if auth else None

    def ready(url: str) -> None:
        base, query = (owner.issuer, "") if owner else (url, f"?token={printable_token()}")
        say(f"Serving {url}", err=True)
        rows = [("Pages", f"{base}/{query}"), ("MCP", f"{base}/mcp{query} ({tools} tools)")]
        if owner:
            rows += [("Clients", f"{base}/clients")]
        else:
            rows += [("Token", f"kept in {short_path(str(token_file()))}")]
        rows += [("Graph", short_path(str(hub.root.path)))]
        rows += [("Watching", short_path(str(folder))) for folder in hub.folders]
        for name, value in rows:
            say(dim(f"{name:8}"), value, indent=2, err=True)
        if hub.folders:
            hub.in_background(
                partial(watching.keep_watching, hub, partial(print_watched, as_json=False))
            )

    from mygraph.server import web

    origins, debug = allow_origin or (), "--debug" in sys.argv
    web.serve(hub, tools, host, port, ready, owner=owner, origins=origins, debug=debug)
    # A thread that is watching or loading a model would abort an orderly end of the interpreter.
    os._exit(0)


def printable_token() -> str:
    """A log file or a service's journal may have other readers, so it gets a placeholder."""
    from mygraph.server.auth.token import load_token

    is_pipe = stat.S_ISFIFO(os.fstat(sys.stderr.fileno()).st_mode)
    return load_token() if sys.stderr.isatty() or is_pipe else "TOKEN"


def open_hub(session: Session, tools: str, writes: str | None, folders: Sequence[Path]) -> "Hub":
    """The graphs for a server to lend. Raises if the tool set or the mcp extra is missing."""
    if tools not in NAMES:
        raise UsageError(f"{tools!r} is not a set of tools. Use one of: {', '.join(NAMES)}.")
    if not find_spec("mcp"):
        raise missing_extra("The server", "mcp")
    from mygraph.server.hub import Hub

    graph, space, policy = (session.settings[k].value for k in ("graph", "space", "agent_writes"))
    project = session.graph.user is not None
    return Hub(graph, space, load_profiles(), writes or policy, folders, os.environ, project)


@contextmanager
def private_file() -> Iterator[Path]:
    """Where `open_page` may write a file that no other account can read."""
    with TemporaryDirectory(prefix="mykg-") as folder:
        yield Path(folder) / "open.html"


def open_page(address: str, opener: Path) -> None:
    """The browser gets a file that leads there, since any account can read its command line."""
    link = html.escape(address)
    opener.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0;url={link}">'
        f'<title>mykg</title><a href="{link}">Open mykg</a>',
        "utf-8",
    )
    if not webbrowser.open(opener.as_uri()):
        say(dim("No browser could be started. Open that address in one."), err=True)
