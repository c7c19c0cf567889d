"""Models' replies, kept so that none is paid for twice. They are safe to delete."""

import logging
from contextlib import suppress

from mygraph.model.text import encodable
from mygraph.store.disk import replace_file
from mygraph.store.layout import Layout

log = logging.getLogger(__name__)


class Replies:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._folder = layout.sidecar / "replies"

    def get(self, key: str) -> str | None:
        with suppress(OSError, UnicodeDecodeError):
            return (self._folder / key).read_bytes().decode()
        return None

    def prepare(self) -> None:
        """Raises OSError, so that nothing is paid for that could not be kept."""
        self._layout.create()
        self._folder.mkdir(exist_ok=True)

    def put(self, key: str, text: str) -> None:
        try:
            replace_file(self._folder / key, [encodable(text).encode()], self._folder)
        except OSError as error:
            log.warning("%s: a reply was not kept (%s).", self._folder, error.strerror)
