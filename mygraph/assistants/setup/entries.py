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

_PROGRAM = re.compile(r"(.*[/\\])?(mykg|mygraph)(\.exe)?", re.IGNORECASE)
_AS_MODULE = re.compile(r"(.*[/\\])?py[\w.]*( -P)? -m mygraph", re.IGNORECASE)
_HOOK = "hook claude-code"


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
    if old and not _is_ours(_command_line(old), "mcp"):
        config.warnings.append(
            f"{config.path} has a server called {SERVER} that is no plain `mykg mcp`, "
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
        hooks = _calling_us(config.get(keys, list) or [])
        found = [place for place, command in hooks.items() if _is_ours(_split(command), _HOOK)]
        if len(found) < len(hooks):
            config.warnings.append(
                f"{config.path} calls mykg at {event} from a command of your own, "
                "which is left as it is."
            )
        elif words and found:
            group, place = found.pop(0)
            config.put((*keys, group, "hooks", place, "command"), shlex.join(words))
        elif words:
            hook = {"type": "command", "command": shlex.join(words)}
            config.append(keys, {"hooks": [hook | {"timeout": timeout} if timeout else hook]})
        for group, place in reversed(found):
            within = ("hooks", place) if len(config.get((*keys, group, "hooks"))) > 1 else ()
            config.drop((*keys, group, *within), hooks[group, place])


def _calling_us(groups: list[Any]) -> dict[tuple[int, int], str]:
    return {
        (number, place): hook["command"]
        for number, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and isinstance(hook.get("command"), str)
        if re.search(rf"\b(mykg|mygraph)\b.*{_HOOK}", hook["command"], re.IGNORECASE)
    }


def _is_ours(words: list[str], command: str) -> bool:
    """Not one that goes through ssh or a wrapper, or is part of a longer shell line."""
    starts = (n for n in (3, 4) if _AS_MODULE.fullmatch(" ".join(words[:n])))
    start = 1 if words and _PROGRAM.fullmatch(words[0]) else next(starts, 0)
    rest = words[start:]
    is_plain = not any(re.fullmatch("[;&|<>()]+", word) for word in rest)
    return bool(start) and is_plain and f" {command} " in f" {' '.join(rest)} "


def _split(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return [*words]
    except ValueError:
        return []


def _command_line(server: Mapping[str, Any]) -> list[str]:
    parts = (server.get(key, []) for key in ("command", "args"))
    return [str(w) for part in parts for w in (part if isinstance(part, list) else [part])]
