"""Writes that survive a kill or a full disk, and the lock that orders writers."""

import errno
import json
import logging
import os
import secrets
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mygraph.core.errors import StoreError
from mygraph.core.records import now

log = logging.getLogger(__name__)

LOCK_PATIENCE = 600.0
# Said of a write that fails. Whoever has written something before it must take this out.
UNCHANGED = "The graph is unchanged."
_CHECKSUM = b', "checksum": "crc32:%08x"}'
_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, check_circular=False)
_READER_PATIENCE = 30.0
_WINDOWS_IN_USE = (5, 32)  # ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION


def encode(value: object) -> bytes:
    """JSON in one stable form, on one line."""
    return _ENCODER.encode(value).encode()


def with_checksum(content: bytes) -> bytes:
    """A JSON object, with one more field at its end."""
    return content[:-1] + _CHECKSUM % zlib.crc32(content)


def without_checksum(stored: bytes) -> bytes:
    """Raises ValueError if it is damaged. What an earlier release wrote has no checksum."""
    end = len(_CHECKSUM % 0)
    if not stored[-end:].startswith(_CHECKSUM.partition(b"%")[0]):
        return stored
    content = stored[:-end] + b"}"
    if with_checksum(content) != stored:
        raise ValueError("its checksum is wrong")
    return content


def private_opener(path: str, flags: int) -> int:
    """For `open`: a new file can be read by its owner only."""
    return os.open(path, flags, 0o600)


def sync_file(descriptor: int) -> None:
    """Make what was written durable. On macOS, fsync leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Some file systems lack it, and fail in various ways.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file's name durable. Windows has no such call, and needs none."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        finally:
            os.close(descriptor)


def replace_file(path: Path, chunks: Iterable[bytes], scratch: Path) -> None:
    """Write in the folder `scratch`, then rename: `path` is always whole, old or new."""
    draft = scratch / f"{secrets.token_hex(8)}.tmp"
    try:
        with open(draft, "wb", opener=private_opener) as file:
            file.writelines(chunks)
            file.flush()
            sync_file(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode)
        _when_not_in_use(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    _when_not_in_use(lambda: path.unlink(missing_ok=True))


def _when_not_in_use(act: Callable[[], object]) -> None:
    """Windows will not replace or delete a file that is open. Readers soon close it."""
    deadline = time.monotonic() + _READER_PATIENCE
    while True:
        try:
            act()
            return
        except PermissionError as error:
            if not _may_be_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def _may_be_in_use(error: BaseException) -> bool:
    return getattr(error, "winerror", None) in _WINDOWS_IN_USE


def set_aside(folder: Path, name: str, chunks: Iterable[bytes]) -> Path:
    """Keep content that would otherwise be lost, under a new dated name in `folder`."""
    folder.mkdir(exist_ok=True)
    stamp = now()[:19].replace(":", "")
    path = folder / f"{stamp}-{secrets.token_hex(2)}-{name}"
    replace_file(path, chunks, folder)
    sync_folder(folder)
    return path


def read_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**20), b"")


def cause(error: BaseException) -> str:
    """An error in words, without its number or file name."""
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def mend(error: BaseException) -> str:
    """What to do about a write that failed, as the start of a sentence."""
    number, name = getattr(error, "errno", None), getattr(error, "sqlite_errorname", "")
    if number in (errno.ENOSPC, errno.EDQUOT) or name == "SQLITE_FULL":
        return "Free some space"
    if _may_be_in_use(error):
        return "Close the program that has it open, or make it writable"
    if number in (errno.EROFS, errno.EACCES, errno.EPERM) or "READONLY" in name:
        return "Make it writable"
    return "Free some space or check the permissions"


def cannot_write(path: Path, error: Exception) -> StoreError:
    """The error to raise for a failed write, with its cause and mend."""
    return StoreError(
        f"{path}: cannot write ({cause(error)}). {UNCHANGED} {mend(error)}, then try again."
    )


class Lock:
    """The writers' lock. The system frees it when its holder dies, so none goes stale."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.is_held = False

    @contextmanager
    def held(self, *, wait: bool = True) -> Iterator[None]:
        """Without `wait`, raises BlockingIOError if another process has it."""
        if self.is_held:
            yield
            return
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            self._acquire(descriptor, wait)
            self.is_held = True
            yield
        finally:
            self.is_held = False
            os.close(descriptor)

    def _acquire(self, descriptor: int, wait: bool) -> None:
        started, told = time.monotonic(), False
        while not _try_lock(descriptor):
            waited = time.monotonic() - started
            if not wait:
                raise BlockingIOError
            if waited > LOCK_PATIENCE:
                raise StoreError(
                    f"{self._path}: another mykg has held this lock for too long. "
                    "Stop that one, and try again."
                )
            if waited > 5 and not told:
                log.warning("Waiting for another mykg to finish writing.")
                told = True
            time.sleep(0.02)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
