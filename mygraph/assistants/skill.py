"""Install the /ingest-notes skill where Claude Code looks for it."""

from dataclasses import dataclass
from importlib import resources
from itertools import count
from pathlib import Path

from mygraph.errors import InputError
from mygraph.export.files import write
from mygraph.model.text import read_text

NAME = "ingest-notes"


@dataclass(frozen=True)
class Installed:
    path: Path
    action: str  # installed, updated, unchanged, removed or absent
    backup: Path | None = None


def skill_text(name: str) -> str:
    """The Claude Code plugin holds the one copy of each skill."""
    return (resources.files(__package__) / "plugin/skills" / name / "SKILL.md").read_text("utf-8")


def set_up_skill(skills: Path, *, remove: bool) -> Installed:
    """A file that differs from ours may hold the user's edits, so it is renamed and kept."""
    text = skill_text(NAME)
    path, backup = skills.expanduser().absolute() / NAME / "SKILL.md", None
    try:
        if not path.exists() and remove:
            return Installed(path, "absent")
        if path.exists() and read_text(path) != text:
            names = (path.with_name(f"{path.name}.old{number or ''}") for number in count())
            backup = path.rename(next(name for name in names if not name.exists()))
        if remove:
            path.unlink(missing_ok=True)
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
            return Installed(path, "removed", backup)
        if path.exists():
            return Installed(path, "unchanged")
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check that folder, or give --dir.") from None
    return Installed(write(path, [text]), "updated" if backup else "installed", backup)
