"""The name of a project's space: the same for every clone of a repository, on any machine."""

import io
import os
import re
from pathlib import Path
from urllib.parse import unquote

from mygraph.core.errors import InputError
from mygraph.core.ids import digest, name_key
from mygraph.core.places import git_folder, git_text

_LONGEST_STEM = 48
_WITH_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?(\[.*?\]|[^/:]*)(?::\d*)?(/.*)")
_AS_FOR_SCP = re.compile(r"(?:[^/]*@)?([^/:\\]{2,}):(.*)")
# Hosts that answer SSH under a name of its own.
_SSH_HOST = re.compile(r"^(?:ssh|altssh|www)\.(?=.*\.)")
_AZURE = re.compile(r"(?<=^dev\.azure\.com)/v3(?=/)|/_git(?=/)")


def is_project(folder: Path) -> bool:
    """An assistant that is started in the home folder, or above it, is in no project."""
    folder = folder.resolve()
    return folder != folder.parent and not Path.home().resolve().is_relative_to(folder)


def space_of(folder: Path) -> str:
    """Such as `shop-api-3fa9c1d2`: words to know it by, and a hash of its whole identity."""
    folder = folder.resolve()
    root, git = _repository(folder)
    below = folder.relative_to(root).parts
    if git and git.name == ".git":
        root = git.parent  # A worktree is the project that it was made from.
    origin = _origin(git) if git else ""
    home = _address(origin, root) if origin else os.path.normcase(root).replace("\\", "/")
    identity = name_key("/".join([home, *below])) if origin else "/".join([home, *below])
    words = re.findall(r"[^\W_]+", name_key(" ".join([home.rpartition("/")[2], *below])))
    stem = "-".join(words)[:_LONGEST_STEM].rstrip("-") or "project"
    return f"{stem}-{digest(ascii(identity), length=8)}"


def main_place(folder: Path) -> Path:
    """The folder itself, or its like in the work tree that its own was made from."""
    root, git = _repository(folder := folder.resolve())
    return git.parent / folder.relative_to(root) if git and git.name == ".git" else folder


def _repository(folder: Path) -> tuple[Path, Path | None]:
    """The top of the working tree, and the folder that has its config."""
    # A home folder that is a repository of dotfiles does not make one project of all below it.
    for root in filter(is_project, (folder, *folder.parents)):
        if git := git_folder(root):
            return root, git
    return folder, None


def _origin(git: Path) -> str:
    """As it is written: SSH host aliases and `insteadOf` are not resolved."""
    from dulwich.config import ConfigFile

    try:
        config = ConfigFile.from_file(io.BytesIO(os.fsencode(git_text(git / "config"))))
        return os.fsdecode(next(config.get_multivar((b"remote", b"origin"), b"url"), b""))
    except KeyError:
        return ""
    except ValueError as error:
        # To go on without the origin would name another space, which has none of its memory.
        raise InputError(f"{git / 'config'}: cannot be read ({error}). Mend it there.") from None


def _address(url: str, root: Path) -> str:
    """Its host and path, without what differs from one clone to the next."""
    found = _WITH_SCHEME.fullmatch(url.lower()) or _AS_FOR_SCP.fullmatch(url.lower())
    if found:
        address = f"{_SSH_HOST.sub('', found[1])}/{unquote(found[2]).strip('/')}"
    else:
        address = Path(os.path.normpath(root / url)).as_posix().lower()
    return _AZURE.sub("", address).removesuffix(".git").strip("/")
