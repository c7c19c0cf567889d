"""The commands for assistants: `setup`, and the help of `hook`, which `__main__` runs itself."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import click

from mygraph.cli.app import AsJson, Debug, GraphPath, Project, Session, Space, Yes, app, command
from mygraph.cli.commands import Command
from mygraph.cli.output import dim, say, say_json, short_path, styled, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.terminal import at_terminal
from mygraph.core.errors import MykgError, UsageError, install_hint, missing_extra

if TYPE_CHECKING:
    from mygraph.assistants.setup.changes import FileChange

What = Literal["claude-code", "claude-desktop", "codex", "opencode", "skill"]


@command("setup", "claude-code")
def setup(
    session: Session,
    name: Annotated[
        What,
        Argument(
            metavar="ASSISTANT",
            help="claude-code, claude-desktop, codex or opencode. "
            "Or skill, to install only the /ingest-notes skill.",
        ),
    ],
    remove: Annotated[
        bool, Option("--remove", help="Remove mykg from the assistant's settings.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would change, and change nothing.")
    ] = False,
    yes: Yes = False,
    folder: Annotated[
        Path | None,
        Option(
            "--dir", metavar="DIR", help="Where `setup skill` installs it, such as .claude/skills."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Connect an assistant, such as Claude Code, to this memory.

    It adds mykg's MCP server, hooks and skills to the assistant's settings, or as many of those as
    the assistant supports.
    """
    from mygraph.assistants.setup.changes import carry_out
    from mygraph.assistants.setup.clients import CLIENTS, SetupRequest

    if folder and name != "skill":
        raise UsageError(f"--dir is for skill. Leave it out for {name}.")
    client, ask = CLIENTS[name], at_terminal() and not yes and name != "skill"
    flags, can_serve = _carried_flags(session, name), bool(find_spec("mcp"))
    request = SetupRequest(os.environ, flags, remove, can_serve, folder)
    if name == "claude-desktop" and not (can_serve or remove):
        raise missing_extra("Claude Desktop uses only the MCP server, which", "mcp")
    plan = client.plan(request)
    is_needed = any(change.is_needed for change in plan)
    if ask or not as_json:
        _show(plan, err=as_json)
    warnings = [warning for change in plan for warning in change.warnings]
    if not remove and name != "claude-desktop":
        warnings += _shortcomings(session, can_serve=can_serve or name == "skill")
    for warning in warnings:
        warn(warning)

    backups = {}
    if is_needed and not dry_run:
        if ask:
            if not click.confirm(f"Change {client.title}'s files?", err=True):
                raise MykgError("Nothing was changed.")
            # A running assistant may have written to its config while we waited.
            plan = client.plan(request)
        backups = carry_out(plan)

    if as_json:
        files = [
            {"path": c.path, "action": c.action, "diff": c.diff, "backup": backups.get(c.path)}
            for c in plan
        ]
        say_json({"client": name, "changed": bool(backups), "files": files, "warnings": warnings})
        return
    for backup in filter(None, backups.values()):
        say(dim(f"The old file is kept as {short_path(str(backup))}"))
    if not is_needed:
        say(f"{client.title} {'is not set up' if remove else 'is set up already'}.")
    elif dry_run:
        say("This was a dry run. Nothing was changed.")
    elif remove:
        say(f"{client.title} is no longer set up. Your graph is as it was.")
    else:
        say(f"{client.title} is set up. Next: {client.next_step}.")


def _carried_flags(session: Session, name: str) -> list[str]:
    """The assistant's mykg will read the user's settings file, but not this shell's variables."""
    graph, space = session.settings["graph"], session.settings["space"]
    flags = ["--graph", graph.value] if graph.origin in ("--graph", "MYGRAPH_PATH") else []
    if name == "claude-desktop" and space.origin in ("--space", "MYGRAPH_SPACE"):
        return [*flags, "--space", space.value]
    if space.origin == "--space" and name != "skill":
        raise UsageError(f"{name} uses each project's own space. Name that in its .mykg.toml.")
    return flags


def _shortcomings(session: Session, *, can_serve: bool) -> list[str]:
    found = []
    if not can_serve:
        found.append(f"The MCP server is left out, since it needs {install_hint('mcp')}")
    if not shutil.which("mykg"):
        found.append("The skills run `mykg`, which is not on your PATH. `pipx ensurepath` adds it.")
    if session.settings["graph"].origin == "--graph":
        found.append("The skills run plain `mykg`. Set MYGRAPH_PATH for them to use this graph.")
    return found


def _show(plan: "list[FileChange]", *, err: bool) -> None:
    for change in plan:
        if change.is_needed:
            path = styled(short_path(str(change.path)), bold=True)
            say(change.action.capitalize(), path, err=err)
            for line in change.diff:
                say(styled(line, "green" if line.startswith("+") else "red"), indent=2, err=err)


def hook(
    client: Annotated[str, Argument(metavar="CLIENT", help="claude-code, codex or opencode.")],
    graph: GraphPath = None,
    space: Space = None,
    project: Project = False,
    debug: Debug = False,
) -> None:
    """Handle one event from an assistant. Assistants run this, not you.

    It reads the event from stdin, and always exits 0. `mykg setup` registers it.
    """
    from mygraph.assistants.hooks.run import run

    before = click.get_current_context().obj
    given = {"graph": graph or before["graph"], "space": space or before["space"]}
    options = [f"--{name}={value}" for name, value in given.items() if value]
    flags = ["--debug"] if debug else []
    run([client, *options, *flags])


app.add_command(Command("hook", hook, epilog="Example: mykg hook claude-code < event.json"))
