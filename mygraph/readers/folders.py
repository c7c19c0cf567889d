"""The files of a folder or an archive that a person would call its content."""

import io
import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING

from mygraph.errors import InputError
from mygraph.model.decoding import read_text
from mygraph.model.text import encodable
from mygraph.readers.reading import File

if TYPE_CHECKING:
    from dulwich.ignore import IgnoreFilter

# Each .gitignore that is in force, with its folder, the nearest last.
Rules = Sequence[tuple[Path, "IgnoreFilter"]]

_NOT_CONTENT = ("node_modules", "__MACOSX", "__pycache__", "tool-results", "subagents")
_LOGSEQ = ("bak", "version-files")
_NOT_A_NOTE = re.compile(r"^\.|^~\$|\.excalidraw\.md$", re.IGNORECASE)
_SESSION = re.compile(r"[0-9a-f-]{36}\.jsonl")
EXPORT_FILE = re.compile(r"conversations(?:-\d+)?\.json", re.IGNORECASE)
# The rest of a chat export repeats its conversations, or is about the account.
_BESIDE_EXPORT = re.compile(
    r"chat\.html|(?:users?|memories|projects|message_feedback|model_comparisons|user_settings"
    r"|shared_conversations|group_chats|shopping|sora|export_manifest)\.json|file[-_].*"
)


def is_content_folder(name: str, above: str) -> bool:
    is_backup = above == "logseq" and name in _LOGSEQ
    return not (
        name.startswith(".") or name.endswith(".json.d") or name in _NOT_CONTENT or is_backup
    )


def content_files(names: Collection[str], folder: str) -> list[str]:
    """Of the files in one folder."""
    is_export = any(map(EXPORT_FILE.fullmatch, names))
    return sorted(
        name
        for name in names
        if not _NOT_A_NOTE.search(name) and not (is_export and _BESIDE_EXPORT.fullmatch(name))
        if not (folder == "projects" and name.endswith(".json"))
        if not (folder == "logseq" and name in ("custom.js", "export.css"))
    )


def file_at(path: Path, label: str, *, is_named: bool = False) -> File:
    label = unicodedata.normalize("NFC", encodable(label))
    return File(encodable(str(path)), label, partial(_open, path), is_named=is_named)


def _open(path: Path) -> IO[bytes]:
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise InputError(f"{path}: not a regular file. Name a text file.")
    return path.open("rb")


def walk(
    root: Path, rules: Rules | None = None, folder: Path | None = None
) -> Iterator[File | InputError]:
    """In a stable order."""
    folder, rules = folder or root, _inherited(root) if rules is None else rules
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
        rules = [*rules, *_rules_of(folder)]
    except (OSError, InputError) as error:
        cause = (
            f"{folder}: {error.strerror}. Check its permissions."
            if isinstance(error, OSError)
            else error
        )
        yield InputError(cause)
        return
    folders = {name for name, entry in entries.items() if entry.is_dir()}
    for name in content_files(entries.keys() - folders, folder.name):
        if not _is_ignored(rules, path := folder / name, ""):
            # A broken link is reported under its own name.
            is_link = entries[name].is_symlink() and path.exists()
            yield file_at(path.resolve() if is_link else path, path.relative_to(root).as_posix())
    if any(_SESSION.fullmatch(name) for name in entries) or folder.name.startswith("-"):
        folders.discard("memory")  # Claude Code's own notes are not the owner's.
    for name in sorted(folders):
        is_content = is_content_folder(name, folder.name) and not entries[name].is_symlink()
        if is_content and not _is_ignored(rules, folder / name, "/"):
            yield from walk(root, rules, folder / name)


def _rules_of(folder: Path) -> Rules:
    if not os.path.isfile(path := folder / ".gitignore"):  # noqa: PTH113
        return []
    from dulwich.ignore import IgnoreFilter, read_ignore_patterns

    patterns = read_ignore_patterns(io.BytesIO(read_text(path).encode()))
    return [(folder, IgnoreFilter(patterns))]


def _inherited(root: Path) -> Rules:
    """From the repository around `root`, unless that hides the very folder that was named."""
    rules: list[tuple[Path, IgnoreFilter]] = []
    for inner, outer in pairwise([root, *root.parents]):
        if os.path.exists(inner / ".git"):  # noqa: PTH110
            is_hidden = _is_ignored(rules, root, "/") or _is_ignored(rules, root / "note.md", "")
            return [] if is_hidden else rules
        with suppress(InputError):
            rules[:0] = _rules_of(outer)
    return []


def _is_ignored(rules: Rules, path: Path, slash: str) -> bool:
    for base, patterns in reversed(rules):
        way = os.fsencode(path.relative_to(base).as_posix() + slash)
        for pattern in reversed([*patterns.find_matching(way)]):
            # `drafts/*` names what is in the folder, some of which a later line may take back.
            if (
                not slash
                or not pattern.pattern.endswith((b"/*", b"/**"))
                or pattern.match(way[:-1])
            ):
                return pattern.is_exclude
    return False
