"""The graphs that a server has open. Each is lent to one request at a time."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mygraph.changes.agents.agent import checked_policy
from mygraph.core.errors import StoreError
from mygraph.core.ids import name_key
from mygraph.core.redaction import clean_query
from mygraph.open_graph import OpenGraph, Profiles
from mygraph.store.store import Store

log = logging.getLogger(__name__)

PATIENCE = 50.0  # seconds for which a request waits its turn
_IDLE, _FORGOTTEN = 2.0, 600.0  # seconds until a graph's file is written, and until it is closed
_MOST_OPEN = 64


@dataclass
class _Open:
    graph: OpenGraph
    space: str | None
    turn: threading.Lock = field(default_factory=threading.Lock)
    used: float = field(default_factory=time.monotonic)
    is_written: bool = False  # since its graph file last was

    def has_been_idle(self, seconds: float) -> bool:
        return not self.turn.locked() and time.monotonic() - self.used > seconds


class Hub:
    """Use it in a `with` block. A `space` of None is the one that the server was started on."""

    def __init__(
        self,
        graph: str,
        space: str,
        profiles: Profiles,
        writes: str,
        folders: Sequence[Path],
        environment: Mapping[str, str],
        is_project: bool = False,
    ) -> None:
        """An agent may have the notes within `folders` read. `environment` names others' files."""
        self.environment = environment
        self.is_project = is_project  # The user's own graph is then `graph(DEFAULT_SPACE)`.
        self.space, self.writes, self.folders = space, checked_policy(writes), folders
        self._graph, self._profiles = graph, profiles
        self.root = self.apart()  # for what needs no turn: its path, and the names of spaces
        self._open: dict[Path, _Open] = {}
        self._opening, self._stopped = threading.Lock(), threading.Event()
        self.on_change: list[Callable[[], None]] = []  # called when that space has changed

    def __enter__(self) -> Self:
        self.in_background(self._tend)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stopped.set()
        for each in [*self._open.values()]:
            with self._turn_at(each):
                each.graph.close()

    @contextmanager
    def graph(self, space: str | None = None) -> Iterator[OpenGraph]:
        """Wait for a turn at a space's graph."""
        fresh = self.apart(space)
        with self._opening:
            held = self._open.setdefault(fresh.path, _Open(fresh, space))
            held.used = time.monotonic()
        with self._turn_at(held):
            size = fresh.store.journal.size()
            try:
                yield held.graph
            finally:
                held.used = time.monotonic()
                held.is_written |= fresh.store.journal.size() != size

    @contextmanager
    def store(self, space: str | None = None) -> Iterator[Store]:
        with self.graph(space) as graph:
            yield graph.store

    def apart(self, space: str | None = None) -> OpenGraph:
        """For long work, which must not hold up other requests. Use it in a `with` block."""
        name = self.space if space is None else space
        project = self.is_project and name_key(name) == name_key(self.space)
        return OpenGraph(self._graph, name, project=project, profiles=self._profiles)

    def spaces(self) -> list[str]:
        return self.root.store.layout.root.space_names()

    def space_for(self, topic: str) -> str:
        """The space that stands for another program's topic or group."""
        return self.root.store.layout.root.space_for(clean_query(topic))

    def in_background(self, work: Callable[[], object]) -> None:
        threading.Thread(target=_warning_of_faults, args=[work], daemon=True).start()

    @contextmanager
    def _turn_at(self, held: _Open) -> Iterator[None]:
        if not held.turn.acquire(timeout=PATIENCE):
            raise StoreError("The graph is busy with other work. Nothing was done. Try again.")
        try:
            yield
        finally:
            held.turn.release()

    def _tend(self) -> None:
        stamp = self.root.store.journal.size()
        while not self._stopped.wait(0.25):
            if stamp != (stamp := self.root.store.journal.size()):
                for tell in self.on_change:
                    _warning_of_faults(tell)
            newest_first = sorted([*self._open.values()], key=lambda each: -each.used)
            for place, each in enumerate(newest_first):
                _warning_of_faults(self._rest, each, _FORGOTTEN if place < _MOST_OPEN else _IDLE)

    def _rest(self, held: _Open, kept_for: float) -> None:
        if held.is_written and held.has_been_idle(_IDLE):
            held.is_written = False
            with self.apart(held.space) as graph:
                graph.catch_up()
        with self._opening:
            if not held.has_been_idle(kept_for):
                return
            del self._open[held.graph.path]
        held.graph.close()


def _warning_of_faults(work: Callable[..., object], *arguments: object) -> None:
    try:
        work(*arguments)
    except Exception as error:
        log.warning("%s", error)
