"""The shared folder. Its files never change, and their names are the hashes of their bytes."""

import hashlib
import json
import re
import time
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mygraph.errors import InputError, UsageError
from mygraph.model.change import FORMAT
from mygraph.store.disk import encode, replace_file, sync_folder
from mygraph.store.journal import refuse_newer
from mygraph.store.layout import Layout
from mygraph.sync import batch
from mygraph.sync.batch import Contents, Item, Listed

MARKER = "mykg-sync.json"
_ENDING = ".jsonl.gz"
# iCloud puts a placeholder in the place of a file that it has not fetched, or has evicted.
_NAME = re.compile(r"([0-9a-f]{64})\.jsonl\.gz|\.([0-9a-f]{64})\.jsonl\.gz\.icloud")
_DRAFT = re.compile(r"[0-9a-f]{16}\.tmp")
_DRAFT_SECONDS = 3600
_UNREADABLE = OSError, EOFError, zlib.error, ValueError, RecursionError, InputError, UsageError


@dataclass(frozen=True)
class Refused:
    name: str
    reason: str


def is_sync_folder(path: Path) -> bool:
    return (path / MARKER).exists() or (path / f".{MARKER}.icloud").exists()


class Folder:
    def __init__(self, path: Path, root: Layout) -> None:
        self.path = path
        self.batches: dict[str, Contents] = {}  # the whole ones, by hash
        self.incomplete: list[str] = []
        self.refused: list[Refused] = []
        self._root = root
        self._files = path / "batches"
        self._cache = root.sidecar / "sync-batches.json"
        self._stamps: dict[str, list[int]] = {}

    def prepare(self) -> None:
        """Nothing here ends a line, so that git has no line ends to convert."""
        marker = self.path / MARKER
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
            refuse_newer(json.loads(marker.read_bytes())["format"], marker)
        if self._files.is_symlink():
            raise InputError(f"{self._files}: this is a link. Put the folder itself in its place.")
        self._files.mkdir(parents=True, exist_ok=True)
        if not is_sync_folder(self.path):
            if not (self._files / ".gitignore").exists():
                replace_file(self._files / ".gitignore", [b"*.tmp"], self._files)
            replace_file(marker, [encode({"format": FORMAT})], self._files)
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
                elif _is_draft(path) and _is_abandoned(path):
                    path.unlink()
                elif copy := re.search("[0-9a-f]{64}", path.name):
                    self._take_copy(path, copy[0], cached)

    def save_listing(self) -> None:
        rows = {name: [self._stamps[name], asdict(each)] for name, each in self.batches.items()}
        content = encode(rows)
        if not self._cache.exists() or self._cache.read_bytes() != content:
            replace_file(self._cache, [content], self._cache.parent)

    def of_space(self, space: str) -> dict[str, Contents]:
        return {name: each for name, each in self.batches.items() if each.space == space}

    def file(self, name: str) -> Path:
        return self._files / f"{name}{_ENDING}"

    def read(self, name: str) -> Iterable[Item]:
        """Stops early if the file has been taken away, or is being written again."""
        try:
            for item in batch.read(self.file(name)):
                if not isinstance(item, batch.Unreadable):
                    yield item
        except (OSError, EOFError, zlib.error):
            if self.file(name).name not in self.incomplete:
                self.incomplete.append(self.file(name).name)

    def write(self, space: str, items: Iterable[Item]) -> set[str]:
        written = set()
        for content, contents in batch.pack(space, items):
            name = hashlib.sha256(content).hexdigest()
            replace_file(self.file(name), [content], self._files)
            sync_folder(self._files)
            self.batches[name], self._stamps[name] = contents, _stamp(self.file(name))
            self.incomplete = [each for each in self.incomplete if name not in each]
            written.add(name)
        return written

    def remove(self, names: Collection[str]) -> None:
        """With the copies that carriers have made of them, and any draft."""
        for path in self._files.iterdir() if names else ():
            found = re.search("[0-9a-f]{64}", path.name)
            if (found and found[0] in names and not path.is_dir()) or _is_draft(path):
                path.unlink(missing_ok=True)
        for name in names:
            del self.batches[name]

    def _take_copy(
        self, path: Path, name: str, cached: dict[str, tuple[list[int], Contents]]
    ) -> None:
        """A carrier's copy that has outlived its original must not be hidden from a purge."""
        if not self.file(name).exists() and path.is_file() and _has_hash(path, name):
            replace_file(self.file(name), [path.read_bytes()], self._files)
            self._list(name, cached)

    def _list(self, name: str, cached: dict[str, tuple[list[int], Contents]]) -> None:
        path = self.file(name)
        stamp = self._stamps[name] = _stamp(path)
        if name in cached and cached[name][0] == stamp:
            self.batches[name] = cached[name][1]
        elif not _has_hash(path, name):
            self.incomplete.append(path.name)
        else:
            try:
                contents = cached[name][1] if name in cached else batch.contents_of(path)
                if self._root.space(contents.space).space_name != contents.space:
                    raise InputError("its space has no valid name")
                self.batches[name] = contents
            except _UNREADABLE as error:
                self.refused.append(Refused(path.name, f"it is no batch ({error})"))

    def _cached(self) -> dict[str, tuple[list[int], Contents]]:
        """Only saves reading the batches again, so it may be missing or damaged."""
        try:
            return {
                name: (
                    stamp,
                    Contents(**each | {"changes": [Listed(**c) for c in each["changes"]]}),
                )
                for name, (stamp, each) in json.loads(self._cache.read_bytes()).items()
            }
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return {}


def _stamp(path: Path) -> list[int]:
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns]


def _has_hash(path: Path, name: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == name
    except OSError:  # as from a file that is only online, with no connection
        return False


def _is_draft(path: Path) -> bool:
    return bool(_DRAFT.fullmatch(path.name)) and path.is_file()


def _is_abandoned(draft: Path) -> bool:
    return time.time() - draft.stat().st_mtime > _DRAFT_SECONDS
