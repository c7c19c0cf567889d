"""Our entries in a config: how they start mykg, and how they are told from the user's."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mygraph.assistants.setup.changes import Launch
from mygraph.assistants.setup.config import Config
from mygraph.assistants.setup.jsonc import Keys
from mygraph.core.records import Json

SERVER = "mykg"
# SessionEnd has a short time of Claude Code's own, which a timeout here would lengthen.
CLAUDE_CODE_HOOKS = {
    "SessionStart": 20,
    "UserPromptSubmit": 20,
    "PostCompact": 20,
    "SessionEnd": None,
}
# Codex's PostCompact has no summary to keep, and its SessionEnd may take 3 seconds at most.
CODEX_HOOKS = {"SessionStart": 20, "UserPromptSubmit": 20, "SessionEnd": 3}

_PROGRAM = re.compile(r"(.*[/\\])?(mykg|mygraph)(\.exe)?", re.IGNORECASE)
_AS_MODULE = re.compile(r"(.*[/\\])?py[\w.]*( -P)? -m mygraph", re.IGNORECASE)
_HOOK = "hook (claude-code|codex)"  # Codex can import Claude Code's hooks.
_PLAIN = re.compile(r"[\w./:-]+", re.ASCII)  # a word that no shell needs quoted


def program() -> list[str]:
    """This very installation, since an assistant may not have the shell's PATH."""
    if script := shutil.which("mykg", path=sysconfig.get_path("scripts")):
        return [Path(script).as_posix()]
    # Without -P, a project with a folder called mygraph would be run in our place.
    return [Path(sys.executable).as_posix(), "-P", "-m", "mygraph"]


def hook_without_shell(words: Sequence[str]) -> Json:
    """For Claude Code, whose shell may be sh, Git Bash or PowerShell, which quote differently.

    `args` is kept for where it is needed: other programs read these hooks too, and ignore it.
    """
    if all(map(_PLAIN.fullmatch, words)):
        return {"command": " ".join(words)}
    return {"command": words[0], "args": [*words[1:]]}


def hook_through_shell(words: Sequence[str]) -> Json:
    """For Codex, which has no `args`. On Windows it uses PowerShell."""
    if sys.platform != "win32" or all(map(_PLAIN.fullmatch, words)):
        return {"command": shlex.join(words)}
    quoted = (
        word if _PLAIN.fullmatch(word) else "'" + word.replace("'", "''") + "'" for word in words
    )
    return {"command": f"& {' '.join(quoted)}"}


def set_server(config: Config, table: Keys, entry: Mapping[str, object] | None) -> None:
    """None removes it. Keys that the user added, such as `env`, are kept and never shown."""
    keys = (*table, SERVER)
    old = config.get(keys, dict)
    if old and not _is_ours(_command_line(old), "mcp"):
        config.warnings.append(
            f"{config.path} has a server called {SERVER} that runs something other than "
            "`mykg mcp`, so it is left as it is. Rename it there if you want both."
        )
        return
    if old:
        config.launches.append(Launch(config.path, _command_line(old), is_server=True, entry=old))
    if entry is None:
        if old:
            config.drop(keys, _how_it_starts(old))
    elif old is None:
        config.put(keys, entry)
    else:
        for key, value in entry.items():
            if key in ("command", "args") or key not in old:
                config.put((*keys, key), value)


def set_hooks(config: Config, timeouts: Mapping[str, int | None], ours: Json | None) -> None:
    """One for each event in `timeouts`, and none for the rest. None removes them all."""
    for event in CLAUDE_CODE_HOOKS:
        keys = ("hooks", event)
        hooks = _calling_us(config.get(keys, list) or [])
        found = [place for place, hook in hooks.items() if _is_ours(_hook_words(hook), _HOOK)]
        for place in found:
            hook = hooks[place]
            line = "" if "args" in hook else hook["command"]
            launch = Launch(config.path, _hook_words(hook), shell_line=line, place=(event, *place))
            config.launches.append(launch)
        if len(found) < len(hooks):
            config.warnings.append(
                f"{config.path} calls mykg at {event} from a command of your own, "
                "which is left as it is."
            )
        elif ours and event in timeouts and found:
            group, number = found.pop(0)
            _update_hook(config, (*keys, group, "hooks", number), ours)
        elif ours and event in timeouts:
            timeout = {"timeout": timeouts[event]} if timeouts[event] else {}
            config.append(keys, {"hooks": [{"type": "command", **ours, **timeout}]})
        for group, number in reversed(found):
            within = ("hooks", number) if len(config.get((*keys, group, "hooks"))) > 1 else ()
            config.drop((*keys, group, *within), _how_it_starts(hooks[group, number]))


def _update_hook(config: Config, keys: Keys, ours: Json) -> None:
    for key, value in ours.items():
        config.put((*keys, key), value)
    if "args" not in ours and (old := config.get((*keys, "args"))) is not None:
        config.drop((*keys, "args"), old)


def _calling_us(groups: list[Any]) -> dict[tuple[int, int], Json]:
    return {
        (number, place): hook
        for number, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and isinstance(hook.get("command"), str)
        if re.search(rf"\b(mykg|mygraph)\b.*{_HOOK}", " ".join(_command_line(hook)), re.IGNORECASE)
    }


def _hook_words(hook: Json) -> list[str]:
    return _command_line(hook) if "args" in hook else _split(hook["command"].removeprefix("& "))


def _how_it_starts(entry: Json) -> Json:
    return {key: entry[key] for key in ("command", "args") if key in entry}


def _is_ours(words: list[str], command: str) -> bool:
    """Not one that goes through ssh or a wrapper, or is part of a longer shell line."""
    starts = (n for n in (3, 4) if _AS_MODULE.fullmatch(" ".join(words[:n])))
    start = 1 if words and _PROGRAM.fullmatch(words[0]) else next(starts, 0)
    rest = words[start:]
    is_plain = not any(re.fullmatch("[;&|<>()]+", word) for word in rest)
    return bool(start and is_plain and re.search(f" {command} ", f" {' '.join(rest)} "))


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
