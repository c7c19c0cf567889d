"""What each assistant can use, and where it looks for it."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from mygraph.assistants.setup.changes import FileChange, whole_file
from mygraph.assistants.setup.config import Config
from mygraph.assistants.setup.entries import SERVER, program, set_hooks, set_server
from mygraph.settings import desktop_config

SKILLS = ("ingest-notes", "mykg-init")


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

    def server(self, config: Config, table: str, entry: Mapping[str, object]) -> FileChange:
        if self.remove or self.can_serve:
            set_server(config, table, None if self.remove else entry)
        return config.change()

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


def _claude_code(request: SetupRequest) -> list[FileChange]:
    home = request.folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    servers = Config(request.folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json")
    settings = Config(home / "settings.json")
    set_hooks(settings, None if request.remove else request.mykg("hook", "claude-code"))
    for plugin, is_on in (settings.get(("enabledPlugins",), dict) or {}).items():
        if is_on and plugin.startswith(f"{SERVER}@"):
            effect = (
                "so Claude Code goes on using mykg"
                if request.remove
                else "so its tools and skills will be listed twice, though its hooks stand down"
            )
            settings.warnings.append(
                f"The mykg plugin is on, {effect}. `claude plugin disable {plugin}` turns it off."
            )
    command, *arguments = request.mykg("mcp", "--project")
    entry = {"type": "stdio", "command": command, "args": arguments}
    return [
        request.server(servers, "mcpServers", entry),
        settings.change(),
        *request.skills(home / "skills", "{}/SKILL.md"),
    ]


def _skill(request: SetupRequest) -> list[FileChange]:
    usual = request.folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "skills"
    folder = (request.skills_folder or usual).expanduser().absolute()
    return request.skills(folder, "{}/SKILL.md", SKILLS[:1])


def _claude_desktop(request: SetupRequest) -> list[FileChange]:
    command, *arguments = request.mykg("mcp")
    config = Config(desktop_config(request.environment))
    return [request.server(config, "mcpServers", {"command": command, "args": arguments})]


def _codex(request: SetupRequest) -> list[FileChange]:
    home = request.folder("CODEX_HOME", Path.home() / ".codex")
    command, *arguments = request.mykg("mcp", "--project")
    # Codex gives a server few variables, and these say where the graph and the settings are.
    entry = {
        "command": command,
        "args": arguments,
        "env_vars": ["XDG_CONFIG_HOME", "XDG_DATA_HOME"],
    }
    return [
        request.server(Config(home / "config.toml"), "mcp_servers", entry),
        *request.skills(home / "skills", "{}/SKILL.md"),
    ]


def _opencode(request: SetupRequest) -> list[FileChange]:
    usual = request.folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    home = request.folder("OPENCODE_CONFIG_DIR", usual)
    # OpenCode merges the two, so ours may be in either.
    paths = [path for path in (home / "opencode.jsonc", home / "opencode.json") if path.exists()]
    configs = [Config(path) for path in paths or [home / "opencode.json"]]
    holders = [config for config in configs if config.get(("mcp", SERVER))] or configs[:1]
    entry = {"type": "local", "command": request.mykg("mcp", "--project")}
    source = (resources.files("mygraph.assistants") / "opencode.js").read_text("utf-8")
    line = f"const HOOK = {json.dumps(request.mykg('hook', 'opencode'))};"
    plugin = re.sub(r"(?m)^const HOOK = .*$", lambda _: line, source)
    return [
        *(request.server(config, "mcp", entry) for config in holders),
        whole_file(home / "plugins/mykg.js", plugin, remove=request.remove),
        *request.skills(home / "commands", "{}.md"),
    ]


CLIENTS = {
    "claude-code": Assistant(
        "Claude Code", _claude_code, "start Claude Code in a project, and type /mykg-init"
    ),
    "claude-desktop": Assistant(
        "Claude Desktop", _claude_desktop, "quit Claude Desktop, and start it again"
    ),
    "codex": Assistant("Codex", _codex, "start Codex in a project, and type $mykg-init"),
    "opencode": Assistant(
        "OpenCode", _opencode, "start OpenCode in a project, and type /mykg-init"
    ),
    "skill": Assistant("The skill", _skill, "in Claude Code, type /ingest-notes and a note's path"),
}
