"""What a conversation has been given. Only hashes are kept, and not for long."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from mygraph.assistants.hooks.files import folder, made
from mygraph.core.ids import digest
from mygraph.core.records import Node
from mygraph.store.disk import private_opener

if TYPE_CHECKING:
    from mygraph.search.context.forms import Claim
    from mygraph.search.threads.excerpts import Excerpt

log = logging.getLogger(__name__)

_KEPT_SECONDS = 7 * 86400


class Given:
    def __init__(self, conversation: str) -> None:
        self._path = folder() / "given" / conversation
        self._marks: set[str] = set()
        with suppress(OSError):
            self._marks = {*self._path.read_text("ascii", "replace").split()}

    def has(self, given: "Claim | Excerpt") -> bool:
        return _mark(given) in self._marks

    def add(self, given: Iterable["Node | Claim | Excerpt"]) -> None:
        if not (marks := {*map(_mark, given)} - self._marks):
            return
        self._marks |= marks
        try:
            made(self._path.parent)
            with open(self._path, "a", encoding="ascii", opener=private_opener) as file:
                file.write("".join(f"{mark}\n" for mark in marks))
        except OSError as error:
            log.warning("Claims may be given twice: %s", error)

    def forget(self) -> None:
        """These, and those of every conversation that has long been idle."""
        self._marks = set()
        for path in self._path.parent.glob("*"):
            with suppress(OSError):
                if path == self._path or path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()


def _mark(given: "Node | Claim | Excerpt") -> str:
    """A claim that has been reworded is news."""
    from mygraph.search.context.forms import Claim

    given = given.node if isinstance(given, Claim) else given
    said = (given.label, given.body) if isinstance(given, Node) else (given.subject,)
    return digest(given.id, *said, length=12)
