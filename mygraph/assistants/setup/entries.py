"""Our entries in a config: how they start mykg, and how they are told from the user's."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mygraph.assistants.setup.config import Config

SERVER = "mykg"
# SessionEnd has a short time of Claude Code's own, which a timeout here would lengthen.
HOOKS = {"SessionStart": 20, "UserPromptSubmit": 20, "PostCompact": 20, "SessionEnd": None}

_PROGRAM = r"\b(mykg|mygraph)(\.exe)?['\"]? "
_OUR_SERVER = re.compile(rf"{_PROGRAM}(.* )?mcp\b", re.IGNORECASE)
_OUR_HOOK = re.compile(rf"{_PROGRAM}hook claude-code\b", re.IGNORECASE)


def program() -> list[str]:
    """This very installation, since an assistant may not have the shell's PATH."""
    if script := shutil.which("mykg", path=sysconfig.get_path("scripts")):
        return [Path(script).as_posix()]
    # Without -P, a project with a folder called mygraph would be run in our place.
    return [Path(sys.executable).as_posix(), "-P", "-m", "mygraph"]


def set_server(config: Config, table: str, entry: Mapping[str, object] | None) -> None:
    """None removes it. Keys that the user added, such as `env`, are kept and never shown."""
    keys = (table, SERVER)
    old = config.get(keys, dict)
    if old and not _OUR_SERVER.search(_command_line(old)):
        config.warnings.append(
            f"{config.path} has a server called {SERVER} that does not run `mykg mcp`, "
            "and it is left as it is. Rename it there if you want both."
        )
    elif entry is None:
        if old:
            config.drop(keys, {key: old[key] for key in ("command", "args") if key in old})
    elif old is None:
        config.put(keys, entry)
    else:
        for key, value in entry.items():
            if key in ("command", "args") or key not in old:
                config.put((*keys, key), value)


def set_hooks(config: Config, words: list[str] | None) -> None:
    """None removes them."""
    for event, timeout in HOOKS.items():
        keys = ("hooks", event)
        found = _our_hooks(config.get(keys, list) or [])
        if words and found:
            group, place = found.pop(0)
            config.put((*keys, group, "hooks", place, "command"), shlex.join(words))
        elif words:
            hook = {"type": "command", "command": shlex.join(words)}
            config.append(keys, {"hooks": [hook | {"timeout": timeout} if timeout else hook]})
        for group, place in reversed(found):
            hooks = config.get((*keys, group, "hooks"))
            within = ("hooks", place) if len(hooks) > 1 else ()
            config.drop((*keys, group, *within), hooks[place]["command"])


def _our_hooks(groups: list[Any]) -> list[tuple[int, int]]:
    return [
        (number, place)
        for number, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and _OUR_HOOK.search(str(hook.get("command")))
    ]


def _command_line(server: Mapping[str, Any]) -> str:
    parts = (server.get(key, []) for key in ("command", "args"))
    return " ".join(str(w) for part in parts for w in (part if isinstance(part, list) else [part]))
