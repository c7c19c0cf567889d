"""The plain batches of a format 1 folder. Nothing vouches for them but the owner's say-so."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from mygraph.changes.sync import batch
from mygraph.changes.sync.batch import BatchContents
from mygraph.changes.sync.folder import BATCHES, UNREADABLE, Folder, RefusedBatch, hash_in, is_draft
from mygraph.core.errors import StoreError

_NOT_ENCRYPTED = (
    "it is not encrypted, so anyone could have written it. If an older mykg of yours did, "
    "upgrade and sync that device, which replaces it. If not, delete it"
)


def plain_batches(path: Path) -> dict[str, list[Path]]:
    """By the hash in its name: each batch, with the copies and placeholders that carriers make."""
    found = defaultdict[str, list[Path]](list)
    for file in sorted(path.glob(f"{BATCHES}/*")):
        if (name := hash_in(file)) and file.is_file():
            found[name].append(file)
    return dict(found)


def convert(folder: Folder, trusted: Collection[str]) -> list[str]:
    """Encrypt these batches byte for byte. Returns those that have not been delivered whole."""
    left = []
    for name, files in plain_batches(folder.path).items():
        if name not in trusted:
            continue
        if (content := _whole(name, files)) is None:
            left.append(name)
        else:
            folder.put(content)
            _remove(files)
    _remove([file for file in folder.path.glob(f"{BATCHES}/*") if is_draft(file)])
    return left


def clear(
    folder: Folder, awaited: Collection[str], is_safe: Callable[[BatchContents], bool]
) -> None:
    """Remove each plain batch whose content `is_safe` in encrypted ones, and report the others."""
    for name, files in plain_batches(folder.path).items():
        if name in awaited:
            folder.incomplete.append(files[0].name)
        elif (contents := _contents(name, files)) and is_safe(contents):
            _remove(files)
        else:
            folder.refused.append(RefusedBatch(files[0].name, _NOT_ENCRYPTED))


def _contents(name: str, files: list[Path]) -> BatchContents | None:
    with suppress(StoreError, *UNREADABLE):
        if content := _whole(name, files):
            return batch.contents_of(content, files[0])
    return None


def _whole(name: str, files: list[Path]) -> bytes | None:
    for file in files:
        with suppress(OSError):
            content = file.read_bytes()
            if hashlib.sha256(content).hexdigest() == name:
                return content
    return None


def _remove(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
