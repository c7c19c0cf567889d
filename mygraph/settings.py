"""Settings: a flag, else the environment, else the project's file, else the user's."""

import json
import logging
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from mygraph.core.decoding import Encoding, encodable, read_text
from mygraph.core.errors import InputError, UsageError
from mygraph.core.ids import digest, name_key
from mygraph.core.places import real_path
from mygraph.core.vocabulary import DIRECT, RULES
from mygraph.project import is_project, main_place, space_of
from mygraph.search import models
from mygraph.store.disk import replace_file
from mygraph.store.layout import DEFAULT_SPACE, Layout

log = logging.getLogger(__name__)

PROJECT_FILE = ".mykg.toml"
DEFAULT = "default"  # the origin of a setting that nobody gave
_PROFILES = "profiles"
HOOK_DEFAULTS = {
    "profile_budget": "600",
    "project_budget": "1400",
    "prompt_claims": "3",
    "remember_patterns": "[]",
    "compact_at": "0.8",
    "hook_timeout": "2",
    "keep_transcripts": "true",
}
VARIABLES = {
    "graph": "MYGRAPH_PATH",
    "space": "MYGRAPH_SPACE",
    "backend": "MYGRAPH_BACKEND",
    "agent_writes": "MYGRAPH_AGENT_WRITES",
    "encoding": "MYGRAPH_ENCODING",
    "date_order": "MYGRAPH_DATE_ORDER",
    "claude_model": "MYGRAPH_MODEL",
    "openai_model": "MYGRAPH_OPENAI_MODEL",
    "ollama_model": "OLLAMA_DEFAULT_MODEL",
    **{f"{lens}_model": f"MYGRAPH_{lens.upper()}_MODEL" for lens in models.DEFAULTS},
    **{name: f"MYGRAPH_{name.upper()}" for name in HOOK_DEFAULTS},
}


@dataclass(frozen=True)
class Setting:
    """A value, and the flag, variable or file that gave it."""

    value: str
    origin: str


@dataclass(frozen=True)
class Unallowed(Setting):
    """A project's own space, in place of the one that its file asks for."""

    asked: str

    @property
    def notice(self) -> str:
        return (
            f"{self.origin} asks for your space {self.asked!r}. Run `mykg allow` here to "
            "permit that. Until then, the project uses a space of its own."
        )


def user_file() -> Path:
    """The user's settings file, which may not exist."""
    return platformdirs.user_config_path("mykg", appauthor=False) / "config.toml"


def desktop_configs(environment: Mapping[str, str]) -> list[Path]:
    """Where Claude Desktop's own settings may be. It reads the first."""
    name = "Claude/claude_desktop_config.json"
    if sys.platform == "darwin":
        return [Path.home() / "Library/Application Support" / name]
    if sys.platform != "win32":
        return [Path(environment.get("XDG_CONFIG_HOME") or Path.home() / ".config") / name]
    # The usual install is an MSIX package. Windows shows it the package's own copy of a file in
    # AppData, and the real one only while there is no such copy.
    local = Path(environment.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    folders = [
        package / "LocalCache/Roaming" for package in sorted(local.glob("Packages/Claude_*"))
    ]
    folders.append(Path(environment.get("APPDATA") or Path.home() / "AppData/Roaming"))
    return sorted((folder / name for folder in folders), key=lambda path: not path.exists())


def load_settings(*, project: Path | None = None, **flags: str | None) -> dict[str, Setting]:
    """With the folder of a `project`, the space is that project's."""
    if project and flags.get("space") is not None:
        raise UsageError("--project and --space each choose a space. Give one of them.")
    default_graph = platformdirs.user_data_path("mykg", appauthor=False) / "mygraph.json"
    defaults = {"graph": str(default_graph), "space": DEFAULT_SPACE, "backend": RULES}
    defaults |= {"agent_writes": DIRECT, **HOOK_DEFAULTS}
    defaults |= {f"{lens}_model": name for lens, name in models.DEFAULTS.items()}
    settings = {name: Setting(defaults.get(name, ""), DEFAULT) for name in VARIABLES}
    settings |= _read_file(user_file())
    settings |= (local := _read_project_file(project or Path.cwd()))
    for name, variable in VARIABLES.items():
        if flags.get(name) is not None:
            settings[name] = Setting(str(flags[name]), f"--{name}")
        elif os.environ.get(variable):
            settings[name] = Setting(os.environ[variable], variable)
    if project and not is_project(project):
        settings["space"] = Setting(DEFAULT_SPACE, "--project")
    elif project:
        settings["space"] = local.get("space") or Setting(space_of(project), "--project")
    if isinstance(settings["space"], Unallowed):
        log.warning("%s", settings["space"].notice)
    graph = settings["graph"]
    path = str(real_path(graph.value))
    return settings | {"graph": Setting(path, graph.origin)}


def encoding_in(settings: Mapping[str, Setting]) -> Encoding:
    return Encoding(settings["encoding"].value, settings["encoding"].origin != "--encoding")


def load_profiles() -> dict[str, dict[str, float]]:
    """The user's own weights for search, from tables such as `[profiles.mine]`."""
    tables = _parsed(path := user_file()).get(_PROFILES, {})
    if not isinstance(tables, dict) or not all(isinstance(each, dict) for each in tables.values()):
        raise InputError(f"{path}: a profile must be a table. Begin it with [profiles.NAME].")
    if not tables:
        return {}
    from mygraph.search.profiles import checked

    try:
        return {name: checked(weights) for name, weights in tables.items()}
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None


def save_setting(name: str, value: str) -> None:
    """Add a setting that the user's file lacks. At its top, a key belongs to no table."""
    path = user_file().resolve()
    text = f"{name} = {json.dumps(value)}\n" + (read_text(path) if path.exists() else "")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, [text.encode()], path.parent)
    except OSError as error:
        raise InputError(f"{path}: cannot write ({error.strerror}). Check its folder.") from None


def allow_project(folder: Path, *, is_allowed: bool) -> tuple[Path, str]:
    """Let the project's file reach the space that it names now, or stop it. Returns those two."""
    path = _project_file(folder)
    if not path or not (space := _read_file(path).get("space")):
        raise UsageError(f"No {PROJECT_FILE} at or above {folder} names a space.")
    permit = _permit(path, space.value)
    try:
        if is_allowed:
            permit.parent.mkdir(parents=True, exist_ok=True)
            permit.write_text(f"{path}\n{space.value}\n", "utf-8", "replace")
        else:
            permit.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{permit}: cannot write ({error.strerror}). Check its folder.") from None
    return path, space.value


def _permit(project_file: Path, space: str) -> Path:
    """It is there if that project may reach that space. Another name needs another."""
    folder = project_file.parent
    names = encodable(str(main_place(folder))), space_of(folder), name_key(space)
    return user_file().with_name("allowed") / digest(*names, length=32)


def _project_file(start: Path) -> Path | None:
    paths = (folder / PROJECT_FILE for folder in (start, *start.parents))
    return next(filter(os.path.isfile, paths), None)


def _read_project_file(start: Path) -> dict[str, Setting]:
    """It comes with whatever folder the user cloned, so it cannot say where their notes go."""
    if not (path := _project_file(start)):
        return {}
    found = _read_file(path)
    kept = {
        name: setting
        for name, setting in found.items()
        if name == "space" or (name, setting.value) == ("backend", RULES)
    }
    if kept != found:
        log.warning(
            "%s: %s is ignored, since a project's file can set only `space` and "
            '`backend = "rules"`. Set it in %s.',
            path,
            ", ".join(sorted(found.keys() - kept.keys())),
            user_file(),
        )
    if (space := kept.get("space")) and is_project(path.parent):
        own = space_of(path.parent)
        if name_key(space.value) != own and not _permit(path, space.value).exists():
            kept["space"] = Unallowed(own, space.origin, space.value)
    return kept


def _parsed(path: Path) -> dict[str, Any]:
    if not os.path.exists(path):  # noqa: PTH110
        return {}
    import tomllib

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}. Mend it there.") from None


def _read_file(path: Path) -> dict[str, Setting]:
    data = _parsed(path)
    if path == user_file():
        data.pop(_PROFILES, None)
    for name, value in data.items():
        if name not in VARIABLES:
            log.warning(
                "%s: %r is not a setting. The settings are %s.", path, name, ", ".join(VARIABLES)
            )
        elif name in HOOK_DEFAULTS and not isinstance(value, str):
            data[name] = json.dumps(value, ensure_ascii=False, default=str)
        elif not isinstance(value, str):
            raise InputError(f"{path}: {name} must be text. Put it in quotes.")
        elif name == "graph" or value.startswith(("./", "../")):
            data[name] = str(path.parent / Path(value).expanduser())
    try:
        Layout(path).space(data.get("space", DEFAULT_SPACE))
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None
    return {name: Setting(data[name], str(path)) for name in VARIABLES if name in data}
