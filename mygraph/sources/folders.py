"""The files of a folder or an archive that a person would call its content."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from mygraph.core.decoding import encodable
from mygraph.core.errors import InputError
from mygraph.core.places import real_path
from mygraph.sources.ignoring import Rules, is_ignored, rules_above, rules_in
from mygraph.sources.reading import Excluded, File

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
# A Slack export's lists, which are read for the names in its messages.
_SLACK_LISTS = re.compile(
    r"(?:(?:org_)?users|channels|groups|dms|mpims|integration_logs|canvases|lists|content_flags"
    r"|file_conversations|huddle_transcripts)\.json"
)


def is_content_folder(name: str, above: str) -> bool:
    is_backup = above == "logseq" and name in _LOGSEQ
    return not (
        name.startswith(".") or name.endswith(".json.d") or name in _NOT_CONTENT or is_backup
    )


def content_files(names: Collection[str], folder: str) -> list[str]:
    """Of the files in one folder."""
    is_export = any(map(EXPORT_FILE.fullmatch, names))
    is_slack = "channels.json" in names or "dms.json" in names
    return sorted(
        name
        for name in names
        if not _NOT_A_NOTE.search(name) and not (is_export and _BESIDE_EXPORT.fullmatch(name))
        if not (is_slack and _SLACK_LISTS.fullmatch(name))
        if not (folder == "projects" and name.endswith(".json"))
        if not (folder == "logseq" and name in ("custom.js", "export.css"))
    )


def file_at(path: Path, label: str, *, is_named: bool = False, encoding: str = "") -> File:
    label = unicodedata.normalize("NFC", encodable(label))
    opener = partial(_open, path)
    file = File(encodable(str(path)), label, opener, is_named=is_named, encoding=encoding)
    return replace(file, nearby=partial(_nearby, path.parent))


def _nearby(folder: Path, way: str) -> File | None:
    path = Path(os.path.normpath(folder / way))
    return file_at(path, path.name) if path.is_file() and not path.is_symlink() else None


def _open(path: Path) -> IO[bytes]:
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise InputError(f"{path}: not a regular file. Name a text file.")
    return path.open("rb")


def walk(
    root: Path, rules: Rules | None = None, folder: Path | None = None
) -> Iterator[File | Excluded | InputError]:
    """In a stable order. No link is followed: it may lead to what the owner never meant to give."""
    folder = folder or root
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
        rules = [*(rules_above(root) if rules is None else rules), *rules_in(folder)]
    except OSError as error:
        yield InputError(f"{folder}: {error.strerror}. Check its permissions.")
        return
    except InputError as error:
        yield error
        return
    folders = {name for name, entry in entries.items() if os.path.isdir(entry)}  # noqa: PTH112
    if any(_SESSION.fullmatch(name) for name in entries) or folder.name.startswith("-"):
        folders -= {"memory"}  # Claude Code's own notes are not the owner's.
        entries.pop("memory", None)
    inner = sorted(name for name in folders if is_content_folder(name, folder.name))
    for name in (*content_files(entries.keys() - folders, folder.name), *inner):
        path = folder / name
        file = file_at(path, path.relative_to(root).as_posix())
        if is_ignored(rules, path, "/" if name in folders else ""):
            yield Excluded(file.path, file.label)
        elif entries[name].is_symlink() and os.path.exists(path):  # noqa: PTH110
            yield Excluded(encodable(str(real_path(path))), file.label, is_link=True)
        elif name in folders:
            yield from walk(root, rules, path)
        else:
            yield file  # A broken link is reported under its own name.
