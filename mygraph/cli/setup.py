"""The setup command."""

import os
import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer

from mygraph.cli.app import MANAGE, AsJson, Session, command, flag
from mygraph.cli.output import say, say_json, short_path, warn

_SAID = {
    "installed": "Installed the skill as {}.",
    "updated": "Updated the skill at {}.",
    "unchanged": "The skill at {} is up to date.",
    "removed": "Removed {}.",
    "absent": "There is no skill at {}.",
}


@command("setup", MANAGE, "skill")
def setup(
    session: Session,
    what: Annotated[Literal["skill"], typer.Argument(metavar="WHAT", help="What to install.")],
    folder: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="A skills folder, such as .claude/skills."),
    ] = None,
    remove: Annotated[bool, flag("--remove", help="Take it out again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Install the /ingest-notes skill for Claude Code."""
    from mygraph.assistants.skill import NAME, set_up_skill

    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    done = set_up_skill(folder or home / "skills", remove=remove)
    if as_json:
        say_json(done)
    else:
        say(_SAID[done.action].format(short_path(str(done.path))))
        if done.backup:
            say(f"The one that was there is kept as {done.backup.name}.")
        if not remove:
            say(f"Next: in Claude Code, type /{NAME} and the path of a note.")
    if not remove and not shutil.which("mykg"):
        warn("The skill runs `mykg`, which is not on your PATH. `pipx ensurepath` adds it.")
