"""The help of `mykg hook`. The script itself goes to the hooks without loading any of this."""

from typing import Annotated

import typer

from mygraph.cli.app import MANAGE, Debug, Graph, Project, Space, app


@app.command("hook", rich_help_panel=MANAGE, epilog="Example: mykg hook claude-code < event.json")
def hook(
    context: typer.Context,
    client: Annotated[str, typer.Argument(metavar="CLIENT", help="claude-code or opencode.")],
    graph: Graph = None,
    space: Space = None,
    project: Project = False,
    debug: Debug = False,
) -> None:
    """Answer one event of an assistant, read from stdin. `mykg setup` registers it."""
    from mygraph.assistants.hooks.run import run

    given = {"graph": graph or context.obj["graph"], "space": space or context.obj["space"]}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    run([client, *options, *["--debug"] * debug])
