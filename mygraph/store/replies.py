"""Models' replies, kept so that none is paid for twice. They are safe to delete."""

import logging
from contextlib import suppress

from mygraph.core.decoding import encodable
from mygraph.store.disk import replace_file
from mygraph.store.layout import Layout

log = logging.getLogger(__name__)


class Replies:
    """A folder with a file for each reply, named by its key."""

    def __init__(self, layout: Layout, *, afresh: bool) -> None:
        """`afresh` passes over what was kept before such a run began. One that stops can go on."""
        self._layout = layout
        self._folder = layout.sidecar / "replies"
        self._began = self._folder / "afresh" if afresh else None

    def get(self, key: str) -> str | None:
        with suppress(OSError, UnicodeDecodeError):
            path = self._folder / key
            if not self._began or path.stat().st_mtime_ns >= self._began.stat().st_mtime_ns:
                return path.read_bytes().decode()
        return None

    def prepare(self) -> None:
        """Raises OSError, so that nothing is paid for that could not be kept."""
        self._layout.create()
        self._folder.mkdir(exist_ok=True)
        if self._began and not self._began.exists():
            self._began.touch()

    def finish(self) -> None:
        """End a run that began afresh, so that the next such run asks again."""
        if self._began:
            with suppress(OSError):
                self._began.unlink()

    def put(self, key: str, text: str) -> None:
        try:
            replace_file(self._folder / key, [encodable(text).encode()], self._folder)
        except OSError as error:
            log.warning("%s: a reply was not kept (%s).", self._folder, error.strerror)
