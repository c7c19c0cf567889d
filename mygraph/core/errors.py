"""Errors that a user can act on. Each message names the resource, the cause and the mend."""

import json
import shlex
import sys
from pathlib import Path


class MykgError(Exception):
    """The root of every error that mykg raises on purpose."""


class UsageError(MykgError):
    """The arguments make no sense, whatever the files and the graph hold."""


class InputError(MykgError):
    """A note, candidates file, graph file or settings file cannot be read."""


class UnsupportedError(InputError):
    """A file is sound, but holds nothing that mykg can read."""


class StoreError(MykgError):
    """The store cannot be read or written, or it refused a change."""


class ConflictError(MykgError):
    """What an edit was made against has changed since."""


class NotFoundError(MykgError):
    """No single node or change has the given name."""


class ModelError(MykgError):
    """A model gave no reply that can be used."""


class NotAskedError(ModelError):
    """The call was not made: the run had reached its cap, or had been stopped by a failure."""


def missing_extra(what: str, extra: str) -> MykgError:
    """The error for a feature whose optional packages are not installed."""
    return MykgError(f"{what} needs {install_hint(extra)}")


def install_hint(extra: str) -> str:
    """Ends a sentence. The package is on no index, so it must come from where it came before."""
    is_pipx = Path(sys.prefix, "pipx_metadata.json").exists()
    install = "pipx install --force" if is_pipx else f"{shlex.quote(sys.executable)} -m pip install"
    if not (origin := _origin()):
        return f'the {extra} extra. In your clone of mykg, run: {install} ".[{extra}]"'
    return f'the {extra} extra. Run: {install} "mykg-memory[{extra}] @ {origin}"'


def _origin() -> str:
    """As the installer recorded it (PEP 610). An editable install is its own clone."""
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        record = json.loads(distribution("mykg-memory").read_text("direct_url.json") or "{}")
    except (PackageNotFoundError, ValueError):
        return ""
    if "url" not in record or record.get("dir_info", {}).get("editable"):
        return ""
    vcs = record.get("vcs_info")
    return f"{vcs['vcs']}+{record['url']}@{vcs['commit_id']}" if vcs else str(record["url"])
