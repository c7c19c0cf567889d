"""The shared folder. Its batches are encrypted and never change, and their names vouch for them."""

import hashlib
import json
import re
import time
import zlib
from collections.abc import Collection, Container, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mygraph.changes.sync import batch
from mygraph.changes.sync.batch import BatchContents, Item, ListedChange
from mygraph.changes.sync.key import Key, is_whole
from mygraph.core.change import tombstone
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError, StoreError, UsageError
from mygraph.store.disk import encode, replace_file, sync_folder
from mygraph.store.layout import Layout

MARKER, BATCHES = "mykg-sync.json", "batches"
PLAIN_FORMAT, FOLDER_FORMAT = 1, 2
UNREADABLE = OSError, EOFError, zlib.error, ValueError, RecursionError, InputError, UsageError
# No line ends here, so that git has none to convert.
_FOR_GIT = {".gitignore": b"*.tmp", ".gitattributes": b"* binary"}
# iCloud puts a placeholder in the place of a file that it has not fetched, or has evicted.
_NAME = re.compile(r"([0-9a-f]{64})\.age|\.([0-9a-f]{64})\.age\.icloud")
_DRAFT = re.compile(r"[0-9a-f]{16}\.tmp")
_DRAFT_SECONDS = 3600


@dataclass(frozen=True)
class RefusedBatch:
    name: str
    reason: str


def is_sync_folder(path: Path) -> bool:
    return (path / MARKER).exists() or _has_placeholder(path) or bool(key_ids(path))


def folder_format(path: Path) -> int | None:
    """None if the marker is missing or damaged. Anyone could have written it."""
    marker = path / MARKER
    try:
        found = json.loads(marker.read_bytes())["format"] if marker.is_file() else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not isinstance(found, int):
        return None
    if found > FOLDER_FORMAT:
        raise StoreError(
            f"{marker}: this is format {found}, and this mykg reads up to format "
            f"{FOLDER_FORMAT}. Upgrade mykg."
        )
    return found


def key_ids(path: Path) -> set[str]:
    """Each key has a folder of its own, so two devices that start at once write no file twice."""
    places = (place for place in path.glob(f"{BATCHES}/{'[0-9a-f]' * 16}") if place.is_dir())
    return {
        place.name
        for place in places
        if any(file.name in _FOR_GIT or hash_in(file) for file in place.iterdir())
    }


class Folder:
    """The part of the folder that one key opens."""

    def __init__(self, path: Path, root: Layout, key: Key) -> None:
        self.path = path
        self.batches: dict[str, BatchContents] = {}  # the whole ones, by name
        self.incomplete: list[str] = []
        self.refused: list[RefusedBatch] = []
        self.damaged: dict[str, BatchContents] = {}  # those that were whole at an earlier sync
        self._root, self._key = root, key
        self._files = path / BATCHES / key.id
        self._cache = root.sidecar / "sync-batches.json"
        self._stamps: dict[str, list[int]] = {}

    def prepare(self) -> None:
        """The marker stops older versions, which would write plain text here."""
        for place in (self._files.parent, self._files):
            if place.is_symlink():
                raise InputError(f"{place}: this is a link. Put the folder itself in its place.")
        if self._key.id not in key_ids(self.path):
            self._files.mkdir(parents=True, exist_ok=True)
            for name, content in _FOR_GIT.items():
                replace_file(self._files / name, [content], self._files)
            sync_folder(self._files.parent)
        if folder_format(self.path) != FOLDER_FORMAT and not _has_placeholder(self.path):
            replace_file(self.path / MARKER, [encode({"format": FOLDER_FORMAT})], self._files)
            sync_folder(self.path)

    def scan(self) -> None:
        """Whatever else a carrier leaves here, such as a conflicted copy, is passed over."""
        cached = self._cached()
        for path in sorted(self._files.iterdir()):
            with suppress(FileNotFoundError):  # A carrier may be at work.
                found = _NAME.fullmatch(path.name)
                if found and found[1] and path.is_file():
                    self._list(found[1], cached)
                elif found and found[2] and not self.file(found[2]).exists():
                    if found[2] in cached:
                        self._stamps[found[2]], self.batches[found[2]] = cached[found[2]]
                    else:
                        self.incomplete.append(path.name)
                elif is_draft(path) and _is_abandoned(path):
                    path.unlink()
                elif name := hash_in(path):
                    self._take_copy(path, name, cached)
        for other in sorted(key_ids(self.path) - {self._key.id}):
            self.refused.append(RefusedBatch(f"{BATCHES}/{other}", _other_key()))

    def save_listing(self) -> None:
        rows = {name: [self._stamps[name], asdict(each)] for name, each in self.batches.items()}
        content = encode({self._key.id: rows})
        if not self._cache.exists() or self._cache.read_bytes() != content:
            replace_file(self._cache, [content], self._cache.parent)

    def of_space(self, space: str) -> dict[str, BatchContents]:
        return {name: each for name, each in self.batches.items() if each.space == space}

    def has_all(self, contents: BatchContents, tombstones: Container[str]) -> bool:
        """Whether the whole batches have all of this that was not purged."""
        changes = {listed.id for listed in contents.changes}
        sources = {source for source in contents.sources if tombstone(source) not in tombstones}
        for each in self.of_space(contents.space).values():
            changes.difference_update(listed.id for listed in each.changes)
            sources.difference_update(each.sources)
        return not (changes or sources or contents.unreadable)

    def file(self, name: str) -> Path:
        return self._files / f"{name}.age"

    def read(self, name: str) -> Iterable[Item]:
        """Gives nothing if the file has been taken away or altered since the scan."""
        try:
            for item in batch.read(self._decrypted(name), self.file(name)):
                if not isinstance(item, batch.UnreadableLine):
                    yield item
        except (OSError, EOFError, zlib.error, ValueError):
            self._stamps[name] = []  # The next scan looks at it again.
            if self.file(name).name not in self.incomplete:
                self.incomplete.append(self.file(name).name)

    def write(self, space: str, items: Iterable[Item]) -> None:
        for content, contents in batch.pack(space, items):
            name = self.put(content)
            self.batches[name], self._stamps[name] = contents, _stamp(self.file(name))

    def put(self, content: bytes) -> str:
        """Encrypt one batch. It is on the disk when this returns its name."""
        name, encrypted = self._key.encrypt(content)
        replace_file(self.file(name), [encrypted], self._files)
        sync_folder(self._files)
        return name

    def remove(self, names: Collection[str]) -> None:
        """With the copies that carriers have made of them, and any draft."""
        for path in self._files.iterdir() if names else ():
            if (hash_in(path) in names and not path.is_dir()) or is_draft(path):
                path.unlink(missing_ok=True)
        for name in names:
            self.batches.pop(name, None)
        self.incomplete = [file for file in self.incomplete if hash_in(Path(file)) not in names]

    def move_to(self, other: "Folder") -> None:
        """Put the batches under another key, and take this key out of the folder."""
        self.scan()
        for name in list(self.batches):
            if self.file(name).exists():
                other.put(self._decrypted(name))
                self.remove([name])
        for name in _FOR_GIT:
            (self._files / name).unlink(missing_ok=True)
        if not any(self._files.iterdir()):
            self._files.rmdir()

    def _decrypted(self, name: str) -> bytes:
        """The bytes that are checked are the ones that are used, whatever a carrier does."""
        return self._key.decrypt(name, self.file(name).read_bytes())

    def _take_copy(
        self, path: Path, name: str, cached: dict[str, tuple[list[int], BatchContents]]
    ) -> None:
        """A carrier's copy that has outlived its original must not be hidden from a purge."""
        if not self.file(name).exists() and self._key.vouches_for(name, digest_of(path)):
            replace_file(self.file(name), [path.read_bytes()], self._files)
            self._list(name, cached)

    def _list(self, name: str, cached: dict[str, tuple[list[int], BatchContents]]) -> None:
        path = self.file(name)
        stamp = self._stamps[name] = _stamp(path)
        if name in cached and cached[name][0] == stamp:
            self.batches[name] = cached[name][1]
        elif not is_whole(name, digest := digest_of(path)):
            self.incomplete.append(path.name)
            if name in cached and digest:
                self.damaged[name] = cached[name][1]
        elif not self._key.vouches_for(name, digest):
            self.refused.append(
                RefusedBatch(path.name, "it was not written with your key. Delete it")
            )
        elif name in cached:
            self.batches[name] = cached[name][1]
        else:
            try:
                contents = batch.contents_of(self._decrypted(name), path)
                if self._root.space(contents.space).space_name != contents.space:
                    raise InputError("its space has no valid name")
                self.batches[name] = contents
            except UNREADABLE as error:
                self.refused.append(RefusedBatch(path.name, f"it is not a sync file ({error})"))

    def _cached(self) -> dict[str, tuple[list[int], BatchContents]]:
        """Only saves reading the batches again, so it may be missing or damaged."""
        try:
            rows = json.loads(self._cache.read_bytes())[self._key.id]
            return {
                name: (
                    stamp,
                    BatchContents(
                        **each | {"changes": [ListedChange(**c) for c in each["changes"]]}
                    ),
                )
                for name, (stamp, each) in rows.items()
            }
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return {}


def hash_in(path: Path) -> str:
    """The name of the batch that this file is, or is a carrier's copy of. Else empty."""
    found = re.search("[0-9a-f]{64}", path.name)
    return found[0] if found else ""


def digest_of(path: Path) -> bytes:
    """Its SHA-256. Empty if it cannot be read, as when it is only online, with no connection."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return b""


def is_draft(path: Path) -> bool:
    return bool(_DRAFT.fullmatch(path.name)) and path.is_file()


def _has_placeholder(path: Path) -> bool:
    return not (path / MARKER).exists() and (path / f".{MARKER}.icloud").exists()


def _stamp(path: Path) -> list[int]:
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns]


def _is_abandoned(draft: Path) -> bool:
    return time.time() - draft.stat().st_mtime > _DRAFT_SECONDS


def _other_key() -> str:
    show, take = command_line("sync --show-key"), command_line("sync --key-file -")
    return (
        "it was written with another key. If two of your devices set this folder up at once, run "
        f"`{show}` on one, and give that key to `{take}` on the other. "
        "If no device of yours wrote it, delete it"
    )
