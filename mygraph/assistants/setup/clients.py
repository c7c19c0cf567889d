"""What each assistant can use, and where it looks for it."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path

from mygraph.assistants.setup.changes import FileChange, Launch, whole_file
from mygraph.assistants.setup.config import Config
from mygraph.assistants.setup.entries import (
    CLAUDE_CODE_HOOKS,
    CODEX_HOOKS,
    SERVER,
    hook_through_shell,
    hook_without_shell,
    program,
    set_hooks,
    set_server,
)
from mygraph.assistants.setup.jsonc import Keys
from mygraph.core.records import Json
from mygraph.settings import desktop_configs

SKILLS = ("ingest-notes", "mykg-init")
_HOOK_LINE = re.compile(r"^const HOOK = (\[.*\]);", re.MULTILINE)


@dataclass(frozen=True)
class SetupRequest:
    """What the user asked `setup` for, and the environment that it runs in."""

    environment: Mapping[str, str]
    flags: Sequence[str]  # for every mykg that the assistant starts
    remove: bool
    can_serve: bool
    skills_folder: Path | None = None

    def folder(self, variable: str, default: Path) -> Path:
        return Path(self.environment.get(variable) or default).expanduser().absolute()

    def mykg(self, *words: str) -> list[str]:
        return [*program(), *words, *self.flags]

    @property
    def claude_home(self) -> Path:
        return self.folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    @property
    def codex_home(self) -> Path:
        return self.folder("CODEX_HOME", Path.home() / ".codex")

    def server(self, entry: Json, *places: tuple[Config, Keys]) -> list[FileChange]:
        """It goes in the first place, and is taken out of the others."""
        if self.remove or self.can_serve:
            for number, (config, table) in enumerate(places):
                set_server(config, table, None if self.remove or number else entry)
        return [config.change() for config in dict.fromkeys(config for config, _ in places)]

    def skills(self, folder: Path, file: str, names: Sequence[str] = SKILLS) -> list[FileChange]:
        """The Claude Code plugin holds the one copy of each. They get the server's flags."""
        ours = resources.files("mygraph.assistants") / "plugin/skills"
        texts = {name: (ours / name / "SKILL.md").read_text("utf-8") for name in names}
        flags = shlex.join(["--project", *self.flags])
        texts = {name: text.replace("--project", flags) for name, text in texts.items()}
        return [whole_file(folder / file.format(n), texts[n], remove=self.remove) for n in names]


@dataclass(frozen=True)
class Assistant:
    title: str
    plan: Callable[[SetupRequest], list[FileChange]]
    next_step: str


def enabled_plugins(settings: Config) -> list[str]:
    """Our Claude Code plugin, by its name in each marketplace that it is on from."""
    plugins = settings.get(("enabledPlugins",), dict) or {}
    return [name for name, is_on in plugins.items() if is_on and name.startswith(f"{SERVER}@")]


def _claude_code(request: SetupRequest) -> list[FileChange]:
    home = request.claude_home
    servers = Config(request.folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")
    settings = Config(home / "settings.json")
    hook = hook_without_shell(request.mykg("hook", "claude-code"))
    set_hooks(settings, CLAUDE_CODE_HOOKS, None if request.remove else hook)
    for plugin in enabled_plugins(settings):
        effect = (
            "so Claude Code goes on using mykg"
            if request.remove
            else "so its tools and skills will be listed twice, though its hooks will do nothing"
        )
        settings.warnings.append(
            f"The mykg plugin is on, {effect}. `claude plugin disable {plugin}` turns it off."
        )
    command, *arguments = request.mykg("mcp", "--project")
    entry = {"type": "stdio", "command": command, "args": arguments}
    return [
        *request.server(entry, (servers, ("mcpServers",))),
        settings.change(),
        *request.skills(home / "skills", "{}/SKILL.md"),
    ]


def _skill(request: SetupRequest) -> list[FileChange]:
    folder = (request.skills_folder or request.claude_home / "skills").expanduser().absolute()
    return request.skills(folder, "{}/SKILL.md", SKILLS[:1])


def _claude_desktop(request: SetupRequest) -> list[FileChange]:
    command, *arguments = request.mykg("mcp")
    places = ((Config(path), ("mcpServers",)) for path in desktop_configs(request.environment))
    return request.server({"command": command, "args": arguments}, *places)


def _codex(request: SetupRequest) -> list[FileChange]:
    home, skills = request.codex_home, Path.home() / ".agents/skills"
    hooks = Config(home / "hooks.json")
    hook = hook_through_shell(request.mykg("hook", "codex"))
    set_hooks(hooks, CODEX_HOOKS, None if request.remove else hook)
    # Codex reads its former folder too, and would list each skill twice.
    former = replace(request, remove=True).skills(home / "skills", "{}/SKILL.md")
    current = request.skills(skills, "{}/SKILL.md")
    same = {change.path.resolve() for change in current}
    command, *arguments = request.mykg("mcp", "--project")
    # Codex gives a server few variables, and these say where the graph and the settings are.
    entry = {
        "command": command,
        "args": arguments,
        "env_vars": ["XDG_CONFIG_HOME", "XDG_DATA_HOME"],
    }
    return [
        *request.server(entry, (Config(home / "config.toml"), ("mcp_servers",))),
        hooks.change(),
        *current,
        *(
            old
            for old in former
            if b"mykg" in (old.before or b"") and old.path.resolve() not in same
        ),
    ]


def _opencode(request: SetupRequest) -> list[FileChange]:
    usual = request.folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    home = request.folder("OPENCODE_CONFIG_DIR", usual)
    # OpenCode merges the two, so ours may be in either.
    paths = [path for path in (home / "opencode.jsonc", home / "opencode.json") if path.exists()]
    configs = [Config(path) for path in paths or [home / "opencode.json"]]
    entry = {"type": "local", "command": request.mykg("mcp", "--project")}
    return [
        *request.server(entry, *_opencode_places(configs)),
        _opencode_plugin(request, home / "plugins/mykg.js"),
        *request.skills(home / "commands", "{}.md"),
    ]


def _opencode_places(configs: list[Config]) -> list[tuple[Config, Keys]]:
    """Ours first, else the user's. OpenCode 1 and 2 read `mcp`, and 2 writes `mcp.servers`."""
    places: list[tuple[Config, Keys]] = []
    for config in configs:
        servers = config.get(("mcp", "servers"), dict)
        # With a `type`, it is one server of that name.
        if servers is not None and not isinstance(servers.get("type"), str):
            places.append((config, ("mcp", "servers")))
    places += [(config, ("mcp",)) for config in configs]
    return sorted(places, key=lambda place: not place[0].get((*place[1], SERVER)))


def opencode_plugin(hook: Sequence[str]) -> str:
    source = (resources.files("mygraph.assistants") / "opencode.js").read_text("utf-8")
    return _HOOK_LINE.sub(lambda _: f"const HOOK = {json.dumps(hook)};", source)


def _opencode_plugin(request: SetupRequest, path: Path) -> FileChange:
    text = opencode_plugin(request.mykg("hook", "opencode"))
    change = whole_file(path, text, remove=request.remove)
    if line := _HOOK_LINE.search((change.before or b"").decode(errors="replace")):
        with suppress(ValueError):
            return replace(change, launches=[Launch(path, [*map(str, json.loads(line[1]))])])
    return change


CLIENTS = {
    "claude-code": Assistant(
        "Claude Code", _claude_code, "start Claude Code in a project, and type /mykg-init"
    ),
    "claude-desktop": Assistant(
        "Claude Desktop", _claude_desktop, "quit Claude Desktop, and start it again"
    ),
    "codex": Assistant(
        "Codex",
        _codex,
        "start Codex in a project, and trust mykg's hooks in /hooks, or they will not run. "
        "Then type $mykg-init",
    ),
    "opencode": Assistant(
        "OpenCode", _opencode, "start OpenCode in a project, and type /mykg-init"
    ),
    "skill": Assistant("The skill", _skill, "in Claude Code, type /ingest-notes and a note's path"),
}
