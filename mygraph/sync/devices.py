"""What this store remembers about syncing, and the owner's say in it."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mygraph.errors import InputError, UsageError
from mygraph.model.change import FORMAT, Change
from mygraph.model.text import counted
from mygraph.store import forks
from mygraph.store.disk import cannot_write, replace_file
from mygraph.store.journal import refuse_newer
from mygraph.store.shapes import has_shape
from mygraph.store.store import Store
from mygraph.sync.conflicts import settle

ALL = "all"


@dataclass
class Remembered:
    folders: list[str] = field(default_factory=list)  # each that was used, the latest last
    skipped: list[str] = field(default_factory=list)


class Devices:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = store.layout.root
        self._file = self._root.sync_state

    def remembered(self) -> Remembered:
        try:
            data = json.loads(self._file.read_bytes())
        except FileNotFoundError:
            return Remembered()
        except ValueError:
            data = None
        if not has_shape(data, {"format": int, "folders": [str], "skipped": [str]}):
            raise InputError(f"{self._file}: it is damaged. Delete it, and name the folder again.")
        refuse_newer(data["format"], self._file)
        return Remembered(data["folders"], data["skipped"])

    def last_folder(self) -> Path:
        if not (folders := self.remembered().folders):
            raise UsageError("Name the folder the first time, as in `mykg sync ~/Dropbox/mykg`.")
        return Path(folders[-1])

    def use(self, folder: Path) -> None:
        known = self.remembered()
        if known.folders[-1:] != [str(folder)]:
            others = [each for each in known.folders if each != str(folder)]
            self._save(Remembered([*others, str(folder)], known.skipped))

    def start_again(self, folder: Path) -> None:
        """Have the next sync create this folder, as if it had never been used."""
        known = self.remembered()
        others = [each for each in known.folders if each != str(absolute(folder))]
        self._save(Remembered(others, known.skipped))

    def skip(self, names: Sequence[str]) -> None:
        """Stop waiting for these changes or sources. They are still taken if they come."""
        known = self.remembered()
        self._save(Remembered(known.folders, sorted({*known.skipped, *names})))

    def settle(self, ids: Sequence[str], *, take_other: bool) -> Change | None:
        """One change for them all, which every device takes at its next sync."""
        keys = [*self._store.read(forks.disputes)] if [*ids] == [ALL] else ids
        return self._store.commit(
            f"settle {keys[0] if len(keys) == 1 else counted(len(keys), 'conflict')}",
            lambda graph: [op for key in keys for op in settle(graph, key, take_other=take_other)],
            restoring=True,
        )

    def _save(self, known: Remembered) -> None:
        try:
            self._root.create()
            # As ASCII, since a path may hold bytes that are no text.
            content = json.dumps({"format": FORMAT, **vars(known)}).encode()
            replace_file(self._file, [content], self._file.parent)
        except OSError as error:
            raise cannot_write(self._file, error) from error


def absolute(folder: Path) -> Path:
    """Links are kept: one to a disk that is not mounted must still be known as that folder."""
    return Path(os.path.abspath(folder.expanduser()))  # noqa: PTH100
