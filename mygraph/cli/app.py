"""The application, and the options that every command shares."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import click

from mygraph.cli.commands import Command, Commands
from mygraph.cli.help import SHARED
from mygraph.cli.output import dim, say, warn
from mygraph.cli.parameters import Option, parameters_of
from mygraph.core.commands import command_line, suggest_commands_with
from mygraph.core.ids import name_key
from mygraph.open_graph import OpenGraph
from mygraph.settings import Setting, Unallowed, encoding_in, load_profiles, load_settings
from mygraph.store.graph import Graph
from mygraph.store.store import Store

_SLOW_NODES = 5000

GraphPath = Annotated[
    str | None,
    Option(metavar="PATH", help="Use this graph file, not your usual one.", section=SHARED),
]
Space = Annotated[
    str | None,
    Option(metavar="NAME", help="Use a separate graph, such as one for work.", section=SHARED),
]
Project = Annotated[
    bool, Option("--project", help="Use the graph of the project that you are in.", section=SHARED)
]
Debug = Annotated[
    bool, Option("--debug", help="On an error, show Python's traceback.", section=SHARED)
]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
EncodingName = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoding of notes that are not UTF-8, such as cp1252."),
]
Limit = Annotated[int, Option("--limit", "-n", min=1, metavar="N", help="Show at most N results.")]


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
        say(dim(f"Working through {nodes:,} claims, names and notes…"), err=True)
    elif not nodes and not session.graph.path.exists():
        warn(f"There is no graph at {session.graph.path} yet.")


def _print_version(_: click.Context) -> None:
    from importlib.metadata import version

    say(f"mykg {version('mykg-memory')}")


def _install_completion(context: click.Context) -> None:
    from mygraph.cli import completion

    completion.install(context)


def _show_completion(context: click.Context) -> None:
    from mygraph.cli import completion

    completion.show(context)


def _action(act: Callable[[click.Context], None], help: str) -> Option:
    """A flag that stands in place of a command."""

    def act_and_exit(context: click.Context, _: click.Parameter, is_given: bool) -> None:
        if is_given and not context.resilient_parsing:
            act(context)
            context.exit()

    return Option(is_eager=True, callback=act_and_exit, help=help)


def _before_command(
    version: Annotated[bool, _action(_print_version, "Show the version.")] = False,
    install_completion: Annotated[
        bool, _action(_install_completion, "Have your shell complete commands and flags.")
    ] = False,
    show_completion: Annotated[
        bool, _action(_show_completion, "Print the shell completion script.")
    ] = False,
    graph: GraphPath = None,
    space: Space = None,
    project: Project = False,
    debug: Debug = False,
) -> None:
    """Turn your notes into a memory for assistants: a graph of claims, each with its quote."""
    click.get_current_context().obj = {"graph": graph, "space": space, "project": project}


app = Commands(
    "mykg",
    _before_command,
    epilog='Example: mykg ingest ~/notes && mykg context "what did we decide?"\n'
    "Each command has its own --help.",
)


def _shared(
    graph: GraphPath = None, space: Space = None, project: Project = False, debug: Debug = False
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
        def run(project: bool, debug: bool, **arguments: Any) -> None:
            given = {flag: arguments.pop(flag) for flag in ("graph", "space")}
            before = click.get_current_context().obj
            flags = before | {k: v for k, v in given.items() if v is not None}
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
            order = settings["date_order"].value
            with OpenGraph(
                path, space, project=project, profiles=profiles, encoding=encoding, date_order=order
            ) as graph:
                function(Session(graph, settings), **arguments)
                is_chosen = not (project or isinstance(settings["space"], Unallowed))
                if is_chosen and name_key(space) not in graph.store.layout.root.space_names():
                    warn(
                        f"There is no space called {space!r} yet. "
                        f"`{command_line('spaces')}` lists them."
                    )
            return None

        epilog = f"Example: mykg {name} {example}".strip()
        for title in filter(None, (name, alias)):
            made = Command(title, run, epilog=epilog, hidden=title != name)
            made.params += parameters_of(_shared)
            app.add_command(made)
        return function

    return register
