"""What this store remembers about syncing, and the owner's say in it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from mygraph.changes.sync.access import (
    check_access,
    check_place,
    is_plain,
    needs_key,
    plain_batches,
)
from mygraph.changes.sync.conflicts import settle
from mygraph.changes.sync.folder import Folder, key_ids
from mygraph.changes.sync.key import Key, NeedsKeyError, key_file, load_key, save_key
from mygraph.core.change import FORMAT, Change
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError, NotFoundError, StoreError, UsageError
from mygraph.core.printing import counted
from mygraph.store import forks
from mygraph.store.disk import Lock, cannot_write, mend, replace_file, set_aside
from mygraph.store.journal import refuse_newer
from mygraph.store.shapes import has_shape
from mygraph.store.store import Store

ALL = "all"
_STATE = {"format": int, "folders": [str], "skipped": [str], "converting": dict}


@dataclass
class SyncState:
    """What this device keeps in sync.json."""

    folders: list[str] = field(default_factory=list)  # each that was used, the latest last
    skipped: list[str] = field(default_factory=list)
    # By folder, the plain batches that were there when its conversion began. No later one is read.
    converting: dict[str, list[str]] = field(default_factory=dict)


class Devices:
    """This device's sync folder and key, and the owner's say in conflicts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = store.layout.root
        self._file = self._root.sync_state

    def remembered(self) -> SyncState:
        try:
            data = json.loads(self._file.read_bytes())
        except FileNotFoundError:
            return SyncState()
        except ValueError:
            data = None
        if isinstance(data, dict):
            data.setdefault("converting", {})
        if not has_shape(data, _STATE) or not has_shape([*data["converting"].values()], [[str]]):
            raise InputError(f"{self._file}: it is damaged. Delete it, and name the folder again.")
        refuse_newer(data["format"], self._file)
        return SyncState(data["folders"], data["skipped"], data["converting"])

    def last_folder(self) -> Path:
        if not (folders := self.remembered().folders):
            raise UsageError(
                f"Name the folder the first time, as in `{command_line('sync ~/Dropbox/mykg')}`."
            )
        return Path(folders[-1])

    def use(self, folder: Path) -> None:
        known = self.remembered()
        if known.folders[-1:] != [str(folder)]:
            others = [each for each in known.folders if each != str(folder)]
            self._save(replace(known, folders=[*others, str(folder)]))

    def start_again(self, folder: Path) -> None:
        """Have the next sync create this folder, as if it had never been used."""
        known = self.remembered()
        others = [each for each in known.folders if each != str(absolute(folder))]
        self._save(replace(known, folders=others))

    def skip(self, names: Sequence[str]) -> None:
        """Stop waiting for these changes or sources. They are still taken if they come."""
        known = self.remembered()
        self._save(replace(known, skipped=sorted({*known.skipped, *names})))

    def key_text(self) -> str:
        """The key, for the owner to carry to another device."""
        if key := load_key(self._root):
            return key.text
        raise NotFoundError(
            "This device has no sync key. Run this on the device that set up the folder, "
            f"or `{command_line('sync FOLDER')}` to set one up."
        )

    def take_key(self, folder: Path, text: str, origin: str) -> Path | None:
        """Use another device's key from now on. Returns where the key that it replaces is kept."""
        key, path = Key.parse(text, origin), absolute(folder)
        with stopping_safely(path):
            check_place(path, self._root.sidecar)
            ids, old, aside = key_ids(path), None, None
            if ids and key.id not in ids:
                raise needs_key(path, "the key that you gave is not the right one")
            with self.locked():
                with suppress(NeedsKeyError):  # A damaged key is replaced.
                    old = load_key(self._root)
                if old and old.id == key.id:
                    return None
                if old:
                    aside = set_aside(self._root.set_aside, "sync.key", [old.text.encode()])
                if old and old.id in ids:  # Two devices set the folder up at once.
                    kept = Folder(path, self._root, key)
                    kept.prepare()
                    Folder(path, self._root, old).move_to(kept)
                save_key(self._root, key)
        return aside

    def trust_plain(self, folder: Path) -> None:
        """Have the next sync take in and encrypt the plain batches that the folder has now."""
        path = absolute(folder)
        self.set_converting(path, [*plain_batches(path)])

    def set_converting(self, path: Path, names: list[str] | None) -> None:
        """None ends the conversion."""
        known = self.remembered()
        converting = {key: each for key, each in known.converting.items() if key != str(path)}
        if names is not None:
            converting[str(path)] = names
        self._save(replace(known, converting=converting))

    def check_access(self, path: Path) -> None:
        """Raise unless this device may sync through the folder. It writes nothing."""
        known = self.remembered()
        check_access(
            path,
            self._root,
            is_known=str(path) in known.folders,
            is_converting=str(path) in known.converting,
        )

    def lacks_key(self, folder: Path) -> bool:
        """Whether a sync would fail for want of the right key. It raises what else is amiss."""
        path = absolute(folder)
        with stopping_safely(path):
            try:
                if key_ids(path):
                    self.check_access(path)
            except NeedsKeyError:
                return True
        return False

    def open(self, path: Path) -> Folder:
        """The folder, ready for use. The first device makes the key. The caller holds the lock."""
        self.check_access(path)
        if not (key := load_key(self._root)):
            if is_plain(path):
                self.trust_plain(path)
            save_key(self._root, key := Key.generate())
        folder = Folder(path, self._root, key)
        folder.prepare()
        self.use(path)
        return folder

    @property
    def key_file(self) -> Path:
        return key_file(self._root)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One sync at a time for a store."""
        self._root.create()
        with Lock(self._root.sidecar / "sync.lock").held():
            yield

    def settle(self, ids: Sequence[str], *, take_other: bool) -> Change | None:
        """One change for them all, which every device takes at its next sync."""
        keys = [*self._store.read(forks.disputes)] if [*ids] == [ALL] else ids
        return self._store.commit(
            f"settle {keys[0] if len(keys) == 1 else counted(len(keys), 'conflict')}",
            lambda graph: [op for key in keys for op in settle(graph, key, take_other=take_other)],
            restoring=True,
        )

    def _save(self, known: SyncState) -> None:
        try:
            self._root.create()
            # As ASCII, since a path may hold bytes that are no text.
            content = json.dumps({"format": FORMAT, **vars(known)}).encode()
            replace_file(self._file, [content], self._file.parent)
        except OSError as error:
            raise cannot_write(self._file, error) from error


@contextmanager
def stopping_safely(path: Path) -> Iterator[None]:
    """Turns trouble with a disk into an error that says what to do."""
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{error.filename or path}: the sync stopped ({error.strerror}). Nothing is lost. "
            f"{mend(error)}, then run it again."
        ) from error


def absolute(folder: Path) -> Path:
    """Links are kept: one to a disk that is not mounted must still be known as that folder."""
    return Path(os.path.abspath(folder.expanduser()))  # noqa: PTH100
