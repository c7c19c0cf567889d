"""`mykg doctor` for assistants: what is set up, whether it runs, and the mend where it does not."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import resources
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from mygraph.assistants.setup.changes import FileChange, Launch, read_if_there
from mygraph.assistants.setup.clients import CLIENTS, SetupRequest, enabled_plugins, opencode_plugin
from mygraph.assistants.setup.config import Config
from mygraph.assistants.setup.entries import CLAUDE_CODE_HOOKS, set_hooks, set_server
from mygraph.assistants.setup.trial import NoAnswerError, graph_of_hook, tools_of_server
from mygraph.changes.curation.doctor import NOTE, OK, PROBLEM, Finding, Found
from mygraph.core.errors import InputError, install_hint
from mygraph.core.printing import counted, listed
from mygraph.core.vocabulary import CLAUDE_CODE, CODEX, OPENCODE
from mygraph.settings import desktop_configs

_DESKTOP = "claude-desktop"
# Codex and Claude Desktop hand a server little more than these.
_BASIC_VARIABLES = re.compile(
    "HOME|PATH|PATHEXT|USER|LANG|TMPDIR|TEMP|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA"
)


def check_assistants(environment: Mapping[str, str], graph: str) -> Iterator[Finding]:
    """`graph` is the one that the user's own commands use."""
    for name in (CLAUDE_CODE, _DESKTOP, CODEX, OPENCODE):
        try:
            for state, message in _Checkup(name, environment, graph).findings():
                yield Finding(name, state, message)
        except InputError as error:
            # It may be an assistant that was never set up, and no concern of ours.
            path = Path(str(error).partition(": ")[0])
            yield Finding(name, PROBLEM if _names_us(path) else NOTE, str(error))


class _Checkup:
    def __init__(self, name: str, environment: Mapping[str, str], graph: str) -> None:
        self.name, self.graph = name, graph
        self.request = SetupRequest(environment, (), remove=True, can_serve=bool(find_spec("mcp")))
        # A plan to remove the set-up lists all that there is of it.
        plan = CLIENTS[name].plan(self.request)
        self.launches = [launch for change in plan for launch in change.launches]
        carried = ("--graph", "--space") if name == _DESKTOP else ("--graph",)
        self.flags = _flags(self.launches, carried)
        self.mend = f"`{shlex.join(['mykg', 'setup', name, *self.flags])}`"

    def findings(self) -> Found:
        if self.name == CLAUDE_CODE:
            yield from self._claude_code()
        if not self.launches:
            return
        yield from self._trials(self.launches, f"Run {self.mend}.")
        if self.name == CODEX:
            yield from self._codex()
        elif self.name == _DESKTOP:
            yield from self._desktop()
        elif self.name == OPENCODE and (stale := self._stale_opencode_plugin()):
            yield (
                PROBLEM,
                f"{stale} does not match this version of mykg, and may not load. Run {self.mend}.",
            )
            return
        if self.name != _DESKTOP:
            yield from self._out_of_date()

    def _trials(self, launches: Sequence[Launch], mend: str, whose: str = "Its") -> Found:
        for launch in {(*each.words,): each for each in launches}.values():
            what = f"{whose} {'server' if launch.is_server else 'hook'}"
            if launch.entry.get("enabled") is False or launch.entry.get("disabled") is True:
                yield NOTE, f"{what} is switched off in {launch.path}."
                continue
            try:
                if launch.is_server:
                    tools = tools_of_server(launch, self._server_environment(launch))
                    yield OK, f"{what} answers, with {counted(len(tools), 'tool')}."
                elif (graph := graph_of_hook(launch, self.request.environment)) == self.graph:
                    yield OK, f"{what} answers."
                else:
                    yield NOTE, f"{what} works, but uses a different graph: {graph}"
            except NoAnswerError as error:
                yield PROBLEM, f"{what} {error} {'' if error.names_mend else mend}".strip()

    def _server_environment(self, launch: Launch) -> dict[str, str]:
        environment = dict(self.request.environment)
        if self.name in (CODEX, _DESKTOP):
            passed = launch.entry.get("env_vars")
            environment = {
                name: value
                for name, value in environment.items()
                if _BASIC_VARIABLES.fullmatch(name) or (isinstance(passed, list) and name in passed)
            }
        if isinstance(own := launch.entry.get("env") or launch.entry.get("environment"), dict):
            environment |= {name: str(value) for name, value in own.items()}
        return environment

    def _out_of_date(self) -> Found:
        plan = CLIENTS[self.name].plan(replace(self.request, flags=self.flags, remove=False))
        if paths := [str(change.path) for change in plan if _is_out_of_date(change)]:
            yield NOTE, f"Missing, edited or out of date: {listed(paths)}. Run {self.mend}."
        if not self.request.can_serve and not any(launch.is_server for launch in self.launches):
            yield NOTE, f"It has no server, which needs {install_hint('mcp')} and {self.mend}."

    def _claude_code(self) -> Found:
        settings = Config(self.request.claude_home / "settings.json")
        plugins = enabled_plugins(settings)
        if (plugins or self.launches) and settings.get(("disableAllHooks",)):
            yield PROBLEM, f"No hook runs. Take disableAllHooks out of {settings.path}."
        for plugin in plugins:
            yield from self._claude_plugin(plugin)

    def _claude_plugin(self, name: str) -> Found:
        installed = Config(self.request.claude_home / "plugins/installed_plugins.json")
        copies = installed.get(("plugins", name), list) or ()
        folders = (Path(str(copy.get("installPath"))) for copy in copies if isinstance(copy, dict))
        if not (folder := next(filter(Path.is_dir, folders), None)):
            yield PROBLEM, f"The plugin's files are gone. Run `claude plugin install {name}`."
            return
        if self.launches:
            yield NOTE, f"Tools and skills are listed twice. Run `claude plugin disable {name}`."
        hooks, servers = Config(folder / "hooks/hooks.json"), Config(folder / ".mcp.json")
        set_hooks(hooks, CLAUDE_CODE_HOOKS, None)
        set_server(servers, ("mcpServers",), None)
        mend = "The plugin runs the mykg on your PATH. Run `pipx ensurepath` to put this one there."
        yield from self._trials([*hooks.launches, *servers.launches], mend, "The plugin's")
        ours = Path(str(resources.files("mygraph.assistants") / "plugin"))
        files = (path.relative_to(ours) for path in ours.rglob("*") if path.is_file())
        if any(_lines(ours / file) != _lines(folder / file) for file in files):
            yield (
                NOTE,
                "The plugin does not match this version of mykg. "
                f"Run `claude plugin update {name}`.",
            )

    def _codex(self) -> Found:
        hooks = [launch for launch in self.launches if not launch.is_server]
        config = Config(self.request.codex_home / "config.toml")
        if hooks and config.get(("features", "hooks")) is False:
            yield PROBLEM, f"No hook runs. Take `hooks = false` out of {config.path}."
        elif waiting := [str(hook.place[0]) for hook in hooks if not _is_trusted(hook, config)]:
            mend = "Type /hooks in Codex, and trust and enable each."
            yield PROBLEM, f"It skips mykg's hook at {listed(waiting)}. {mend}"

    def _desktop(self) -> Found:
        read = desktop_configs(self.request.environment)[0]
        if all(launch.path != read for launch in self.launches):
            yield PROBLEM, f"It reads {read}, which does not list mykg. Run {self.mend}."

    def _stale_opencode_plugin(self) -> Path | None:
        for hook in (launch for launch in self.launches if not launch.is_server):
            if _lines(hook.path) != opencode_plugin(hook.words).encode().splitlines():
                return hook.path
        return None


def _is_trusted(hook: Launch, config: Config) -> bool:
    """Codex keeps a hash of each hook that the user has trusted, so a changed one must be again."""
    event, group_number, number = hook.place
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", str(event)).lower()
    states = config.get(("hooks", "state"), dict) or {}
    paths = (hook.path, hook.path.parent.resolve() / hook.path.name, hook.path.resolve())
    keys = (f"{path}:{name}:{group_number}:{number}" for path in paths)
    state = next((states[key] for key in keys if key in states), None)
    if not isinstance(state, dict) or state.get("enabled") is False:
        return False
    group = Config(hook.path).get(("hooks", event, group_number))
    handler = group["hooks"][number]
    if group.keys() != {"hooks"} or handler.keys() != {"type", "command", "timeout"}:
        return "trusted_hash" in state  # The user has added to it, and we cannot tell its hash.
    identity = {"event_name": name, "hooks": [handler | {"async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return state.get("trusted_hash") == f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _is_out_of_date(change: FileChange) -> bool:
    """A server that is there once has had its trial, and its flags may be the user's choice."""
    return change.is_needed and [launch.is_server for launch in change.launches] != [True]


def _flags(launches: Sequence[Launch], names: Sequence[str]) -> list[str]:
    """The mend must keep the graph that the set-up was given."""
    pairs = (pair for launch in launches for pair in pairwise(launch.words))
    given = {name: value for name, value in pairs if name in names}
    return [word for pair in given.items() for word in pair]


def _lines(path: Path) -> list[bytes]:
    return (read_if_there(path) or b"").splitlines()


def _names_us(path: Path) -> bool:
    with suppress(OSError):
        return b"mykg" in path.read_bytes()
    return False
