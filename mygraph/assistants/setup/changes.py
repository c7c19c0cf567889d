"""What is to happen to one file, and doing it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from mygraph.core.errors import InputError
from mygraph.store.disk import replace_file


@dataclass(frozen=True)
class Launch:
    """One of our entries as it stands in a file: how the assistant starts mykg."""

    path: Path
    words: Sequence[str]
    is_server: bool = False
    shell_line: str = ""  # of a hook that goes through a shell
    place: tuple[str | int, ...] = ()  # of a hook: its event, its group and its place there
    entry: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class FileChange:
    """One file's content before and after."""

    path: Path
    before: bytes | None  # None where there is no file
    after: bytes | None
    diff: Sequence[str] = ()
    keep_old: bool = True
    warnings: Sequence[str] = ()
    launches: Sequence[Launch] = ()  # those that the file had before

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "absent" if self.before is None else "unchanged"
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "update"

    @property
    def is_needed(self) -> bool:
        return self.before != self.after


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def whole_file(path: Path, text: str, *, remove: bool) -> FileChange:
    """A file that is all ours. One that differs may hold the user's edits, so it is backed up."""
    before, ours = read_if_there(path), text.encode()
    return FileChange(path, before, None if remove else ours, keep_old=before != ours)


def carry_out(plan: Sequence[FileChange]) -> dict[Path, Path | None]:
    """The files that were changed, each with its backup. None is, unless all can be."""
    needed = [change for change in plan if change.is_needed]
    for change in needed:
        _check_writable(change)
    return {change.path: _write(change) for change in needed}


def _check_writable(change: FileChange) -> None:
    """Renaming over a file would get round its being read-only."""
    target = change.path.resolve()
    nearest = next(path for path in (target, *target.parents) if path.exists())
    if not (os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o200):
        raise InputError(
            f"{nearest}: it is read-only, so nothing was changed. Make it writable, or, if "
            "another tool generates it, add what --dry-run shows to that tool's settings."
        )


def _write(change: FileChange) -> Path | None:
    """Returns the backup, if there was something to keep."""
    path, backup = change.path, None
    try:
        if change.before is not None and change.keep_old:
            # Beside a link and not its target, which may be in a repository of dotfiles.
            names = (path.with_name(f"{path.name}.mykg-backup{n or ''}") for n in count())
            backup = next(name for name in names if not os.path.lexists(name))
            replace_file(backup, [change.before], path.parent)
        if change.after is None:
            path.unlink()
            with suppress(OSError):  # The folder holds something else.
                path.parent.rmdir()
        else:
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(target, [change.after], target.parent)
    except OSError as error:
        raise InputError(
            f"{path}: cannot write ({error.strerror}). Check its folder, and run this again."
        ) from None
    return backup
