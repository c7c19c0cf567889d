"""Shell completion. Click writes the scripts and answers them; this puts them in place."""

import subprocess
from pathlib import Path

import click
import shellingham
from click.shell_completion import get_completion_class

from mygraph.cli.output import say
from mygraph.core.errors import MykgError

_SHELLS = "bash, zsh, fish and PowerShell"


def show(context: click.Context) -> None:
    click.echo(_script(_shell(), context))


def install(context: click.Context) -> None:
    """Write the script to a file of its own, and have the shell read that when it starts."""
    shell, home, program = _shell(), Path.home(), context.info_name
    script = _script(shell, context)
    if shell == "bash":
        path = home / ".bash_completions" / f"{program}.sh"
        _add_line(home / ".bashrc", f"source '{path}'")
    elif shell == "zsh":
        path = home / ".zfunc" / f"_{program}"
        _add_line(home / ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit")
    elif shell == "fish":
        path = home / ".config/fish/completions" / f"{program}.fish"
    else:
        asking = [shell, "-NoProfile", "-Command", "$PROFILE"]
        profile = Path(subprocess.check_output(asking, text=True).strip())
        path = profile.with_name(f"{program}-completion.ps1")
        _add_line(profile, f'. "$PSScriptRoot/{path.name}"')
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script, "utf-8")
    say(f"Installed completion for {shell} in {path}. It works in each new terminal.")


def _shell() -> str:
    try:
        name: str = shellingham.detect_shell()[0]
    except shellingham.ShellDetectionFailure:
        raise MykgError(f"Run this from a shell. There is completion for {_SHELLS}.") from None
    return name


def _script(shell: str, context: click.Context) -> str:
    completion = get_completion_class("powershell" if shell == "pwsh" else shell)
    if completion is None:
        raise MykgError(f"There is no completion for {shell}, only for {_SHELLS}.")
    program = str(context.info_name)
    return completion(context.command, {}, program, f"_{program.upper()}_COMPLETE").source()


def _add_line(path: Path, line: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or line.encode() not in path.read_bytes():
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}\n")
