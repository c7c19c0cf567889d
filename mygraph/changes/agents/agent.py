"""An agent at one graph: its name, and what the owner lets it do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from mygraph.changes.agents.draft import Draft
from mygraph.core.change import Op
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.printing import one_line
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import AGENT_WRITES, OFF, OWNER, PROPOSE
from mygraph.store.graph import Graph
from mygraph.store.graphfile import ADOPTER
from mygraph.store.store import Store

T = TypeVar("T")
_MOST_TOLD = 5


@dataclass(frozen=True)
class Written(Generic[T]):
    """What an agent's write did, and what it could only propose."""

    result: T
    version: int  # of the graph, after it
    change: str | None = None
    proposed: tuple[str, ...] = ()  # what was not done, and waits for the owner

    @property
    def notice(self) -> str:
        if not self.proposed:
            return ""
        told = [one_line(line, 200) for line in self.proposed[:_MOST_TOLD]]
        if len(self.proposed) > _MOST_TOLD:
            told.append(f"and {len(self.proposed) - _MOST_TOLD} more")
        return (
            f"Not done, but proposed to the owner for `{command_line('review')}`: "
            f"{'; '.join(told)}."
        )


def checked_policy(writes: str) -> str:
    if writes not in AGENT_WRITES:
        raise UsageError(f"agent_writes is one of {', '.join(AGENT_WRITES)}, not {writes!r}.")
    return writes


class Agent:
    """Reads and writes a store in an agent's name, under the owner's `agent_writes` policy."""

    def __init__(self, store: Store, name: str, writes: str, topic: str = "") -> None:
        """`topic` is the agent's own name for this space."""
        self.store, self._writes, self._topic = store, checked_policy(writes), clean(topic)
        name = one_line(clean(name), 40)
        # The name is the client's own word, so it must not pass for the owner's.
        self.name = "unnamed" if name.casefold() in ("", OWNER, ADOPTER) else name

    @property
    def may_write(self) -> bool:
        return self._writes != OFF

    @contextmanager
    def acting(self) -> Iterator[None]:
        if not self.may_write:
            raise UsageError(
                "The owner has turned off writing by agents (the agent_writes setting). "
                "Nothing was stored."
            )
        with self.store.acting_as(self.name):
            yield

    def read(self, question: Callable[[Graph], T]) -> T:
        return self.store.read(question)

    def write(self, reason: str, plan: Callable[[Draft], T]) -> Written[T]:
        """One change, on disk before this returns. `plan` may run more than once."""
        store = self.store

        def drafted(graph: Graph) -> tuple[list[Op], Written[T]]:
            draft = Draft(graph, self.name, self._topic, proposes_only=self._writes == PROPOSE)
            result = plan(draft)
            return draft.ops(), Written(result, graph.version, None, tuple(draft.proposed))

        with self.acting():
            # A mistake, or a write of nothing, must not make a store.
            if not store.journal.size() and not (tried := store.read(drafted))[0]:
                return tried[1]
            with store.writing():
                ops, written = store.read(drafted)
                change = store.commit(one_line(clean(reason), 120), lambda _: ops)
        return replace(written, version=change.seq, change=change.id) if change else written
