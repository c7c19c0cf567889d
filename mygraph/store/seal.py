"""The seal: what the index's file was like when mykg last wrote it, kept in a file beside it."""

import os
from dataclasses import dataclass
from pathlib import Path

from mygraph.store.disk import Lock

_WIDTH = 160


@dataclass(frozen=True)
class Seal:
    # New each time that the index is emptied. Empty if there is no seal.
    generation: str = ""
    state: str = ""
    # Of the whole file. Empty if the file is large, or was written a moment ago.
    checksum: str = ""

    def fits(self, index: Path) -> bool:
        """Whether no program has written, replaced or touched the file since."""
        state = state_of(index)
        if state == self.state or os.access(index, os.W_OK):
            return state == self.state
        # It cannot be built again, and making it read-only has changed all but size and time.
        return state.split()[:2] == self.state.split()[:2]


def state_of(index: Path) -> str:
    """A program can put back the time of modification, but not the time of change."""
    stat = index.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def lock_of(index: Path) -> Lock:
    """Held from before a write until its seal. Never wait for the store's lock while holding it."""
    return Lock(index.with_suffix(".lock"))


def read_seal(index: Path) -> Seal:
    """The index's seal, or an empty one if it is missing or damaged."""
    try:
        generation, state, checksum = index.with_suffix(".seal").read_bytes().decode().split(",")
    except (OSError, ValueError):
        return Seal()
    return Seal(generation, state, checksum.strip())


def write_seal(index: Path, seal: Seal) -> None:
    """In place, which needs no room on the disk. It is not synced: a lost seal costs a rebuild."""
    descriptor = os.open(index.with_suffix(".seal"), os.O_WRONLY | os.O_CREAT, 0o600)
    with os.fdopen(descriptor, "wb") as file:
        file.write(f"{seal.generation},{seal.state},{seal.checksum}".ljust(_WIDTH).encode())
        file.truncate()
