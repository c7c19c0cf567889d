"""The help of `mykg hook`. The script itself goes to the hooks without loading any of this."""

from typing import Annotated

import typer

from mygraph.cli.app import Debug, GraphPath, Project, Space, app
from mygraph.cli.help import Command


@app.command("hook", cls=Command, epilog="Example: mykg hook claude-code < event.json")
def hook(
    context: typer.Context,
    client: Annotated[str, typer.Argument(metavar="CLIENT", help="claude-code or opencode.")],
    graph: GraphPath = None,
    space: Space = None,
    project: Project = False,
    debug: Debug = False,
) -> None:
    """Answer one event of an assistant.

    It reads the event from stdin, and always exits 0. `mykg setup` registers it.
    """
    from mygraph.assistants.hooks.run import run

    given = {"graph": graph or context.obj["graph"], "space": space or context.obj["space"]}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    flags = ["--debug"] if debug else []
    run([client, *options, *flags])
