"""The application, and the options that every command shares."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from mygraph.cli.help import SHARED, Command, Commands
from mygraph.cli.output import dim, say, warn
from mygraph.core.commands import command_line, suggest_commands_with
from mygraph.core.ids import name_key
from mygraph.open_graph import OpenGraph
from mygraph.settings import Setting, Unallowed, encoding_in, load_profiles, load_settings
from mygraph.store.graph import Graph
from mygraph.store.store import Store

_SLOW_NODES = 5000

GraphPath = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="The graph file to use.", rich_help_panel=SHARED),
]
Space = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A separate graph in this store.", rich_help_panel=SHARED),
]
Project = Annotated[
    bool, typer.Option("--project", help="Use this folder's project space.", rich_help_panel=SHARED)
]
Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks.", rich_help_panel=SHARED)]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
EncodingName = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of notes that are not UTF-8, such as cp1252.")
]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="Show at most N.")]

app = typer.Typer(
    help="A local knowledge graph in which every claim carries the words of its source.",
    epilog="Example: mykg ingest ~/notes && mykg context\nEach command has its own --help.",
    cls=Commands,
    rich_markup_mode=None,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@dataclass(frozen=True)
class Session:
    """What a command works on."""

    graph: OpenGraph
    settings: dict[str, Setting]

    @property
    def store(self) -> Store:
        return self.graph.store


def each_of(given: list[str] | None) -> list[str]:
    """Such an option may be repeated, or have commas in it."""
    return [word.strip() for words in given or () for word in words.split(",") if word]


def announce(session: Session) -> None:
    """Before a long job, say if the graph is large or missing."""
    if (nodes := session.store.read(Graph.counts).nodes) >= _SLOW_NODES:
        say(dim(f"Working through {nodes:,} nodes…"), err=True)
    elif not nodes and not session.graph.path.exists():
        warn(f"There is no graph at {session.graph.path} yet.")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"mykg {version('mykg-memory')}")
        raise typer.Exit


@app.callback()
def _before_command(
    context: typer.Context,
    graph: GraphPath = None,
    space: Space = None,
    project: Project = False,
    debug: Debug = False,
    version: Annotated[
        bool,
        typer.Option("--version", is_eager=True, callback=_print_version, help="Show the version."),
    ] = False,
) -> None:
    context.obj = {"graph": graph, "space": space, "project": project}


def _shared(
    context: typer.Context,
    graph: GraphPath = None,
    space: Space = None,
    project: Project = False,
    debug: Debug = False,
) -> None:
    """Only its signature is used."""


Function = Callable[..., None]


def command(
    name: str, example: str, *, alias: str = "", settings_only: bool = False
) -> Callable[[Function], Function]:
    """Register a function whose first parameter is a Session. It gains the shared options.

    One that is `settings_only` opens no graph, and has no such parameter.
    """

    def register(function: Function) -> Function:
        @functools.wraps(function)
        def run(context: typer.Context, project: bool, debug: bool, **arguments: Any) -> None:
            given = {flag: arguments.pop(flag) for flag in ("graph", "space")}
            flags = context.obj | {k: v for k, v in given.items() if v is not None}
            project = flags.pop("project") or project
            folder = Path.cwd() if project else None
            if settings_only:
                return function(**arguments)
            flags |= {flag: arguments.pop(flag, None) for flag in ("backend", "encoding")}
            settings = load_settings(project=folder, **flags)
            path, space = settings["graph"].value, settings["space"].value
            named = ("--space", space) if settings["space"].origin == "--space" else ()
            elsewhere = ("--graph", path) if settings["graph"].origin == "--graph" else ()
            suggest_commands_with(*elsewhere, *(["--project"] if project else named))
            profiles, encoding = load_profiles(), encoding_in(settings)
            with OpenGraph(
                path, space, project=project, profiles=profiles, encoding=encoding
            ) as graph:
                function(Session(graph, settings), **arguments)
                is_chosen = not (project or isinstance(settings["space"], Unallowed))
                if is_chosen and name_key(space) not in graph.store.layout.root.space_names():
                    warn(
                        f"There is no space called {space!r} yet. "
                        f"`{command_line('spaces')}` lists them."
                    )
            return None

        own = list(inspect.signature(function).parameters.values())[0 if settings_only else 1 :]
        first, *shared = inspect.signature(_shared).parameters.values()
        run.__signature__ = inspect.Signature([first, *own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = function.__annotations__ | _shared.__annotations__
        for title in filter(None, (name, alias)):
            epilog = f"Example: mykg {name} {example}".strip()
            app.command(title, cls=Command, epilog=epilog, hidden=title != name)(run)
        return function

    return register
