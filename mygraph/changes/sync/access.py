"""Whether a device may sync through a folder, and converting one that is not encrypted.

Nothing vouches for the plain batches of a format 1 folder but the owner's say-so.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from mygraph.changes.sync import batch
from mygraph.changes.sync.batch import BatchContents
from mygraph.changes.sync.folder import (
    BATCHES,
    MARKER,
    PLAIN_FORMAT,
    UNREADABLE,
    Folder,
    RefusedBatch,
    folder_format,
    hash_in,
    is_draft,
    is_sync_folder,
    key_ids,
)
from mygraph.changes.sync.key import NeedsKeyError, load_key
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError, StoreError, UsageError
from mygraph.store.layout import Layout

_NOT_ENCRYPTED = (
    "it is not encrypted, so anyone could have written it. If an older mykg of yours did, "
    "upgrade and sync that device, which replaces it. If not, delete it"
)


def check_access(path: Path, root: Layout, *, is_known: bool, is_converting: bool) -> None:
    """Raise unless it may. The folder `is_known` if this device has synced through it."""
    check_place(path, root.sidecar)
    key, ids = load_key(root), key_ids(path)
    again = command_line("sync", str(path))
    if is_known and not is_sync_folder(path):
        cause = f"it no longer has {MARKER}" if path.exists() else "the sync folder is gone"
        raise InputError(
            f"{path}: {cause}. Mount or restore it, or name its new place. "
            f"`{again} --new` fills it again from this device."
        )
    if is_plain(path):
        # Whoever can write to a folder can make it look like an old one.
        if key and not is_converting:
            raise InputError(
                f"{path}: this folder is not encrypted, but this device has a key, so nothing "
                "in it is trusted. If another device has encrypted it, wait for that to "
                f"arrive. If it has never been encrypted, run `{again} --convert`. "
                f"Otherwise someone has tampered with it: delete it, and run `{again} --new`."
            )
    elif ids and not key:
        raise needs_key(path, "this device does not have its key")
    elif ids and key and key.id not in ids:
        raise needs_key(path, "this device has a different key")
    elif not ids and is_sync_folder(path) and not (key and is_known):
        raise InputError(
            f"{path}: only part of this folder has arrived. Sync again later. "
            f"If no more is coming, delete it and run `{again} --new`."
        )


def is_plain(path: Path) -> bool:
    """Whether it looks like a format 1 folder. A newer format than ours is an error."""
    found = folder_format(path)
    if key_ids(path):
        return False
    return found == PLAIN_FORMAT or (found is None and bool(plain_batches(path)))


def needs_key(path: Path, cause: str) -> NeedsKeyError:
    """The error for an encrypted folder that this device cannot read."""
    return NeedsKeyError(
        f"{path}: this folder is encrypted, and {cause}. Nothing was changed. Run "
        f"`{command_line('sync --show-key')}` on a device that syncs through it. Then run "
        f"`{command_line('sync', str(path))} --key-file -` here, and paste the key. "
        "If every device has lost the key, delete the folder and sync with --new."
    )


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def check_place(path: Path, sidecar: Path) -> None:
    """Raise if this cannot be a sync folder."""
    if is_inside(path, sidecar):
        raise UsageError(
            f"{path}: this is inside the store, mykg's own folder. "
            "Name a folder that devices share."
        )
    if is_inside(sidecar, path):
        raise UsageError(
            f"{path}: the store is inside this folder, so its key and its plain text would be "
            f"shared too. Name another folder, or move {sidecar} and its graph file out."
        )
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path}: this is a file. Name a folder that devices share.")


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
