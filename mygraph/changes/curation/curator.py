"""Each method is one change, which `undo` takes back."""

from collections.abc import Callable, Sequence
from functools import partial

from mygraph.changes.curation import claims, forgetting, joining, plans, remarks, threads
from mygraph.changes.curation.plans import Curated, Plan
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.records import Json, last_day_of, today
from mygraph.search import tables
from mygraph.sources.document import Document
from mygraph.store.graph import Graph
from mygraph.store.store import Store


class Curator:
    """A claim is named by its id or label, and a link by three words: SRC TYPE DST."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def remember(self, text: str, node_type: str = "", answers: str = "") -> Curated:
        remark = remarks.remark(text)
        plan = partial(remarks.remember, remark=remark, node_type=node_type, answers=answers)
        return self.commit(plan, remark)

    def edit(self, name: str, changes: Json) -> Curated:
        return self.commit(lambda graph: claims.edit(graph, name, changes))

    def link(self, src: str, edge_type: str, dst: str, because: str = "") -> Curated:
        return self.commit(lambda graph: claims.link(graph, src, edge_type, dst, because))

    def supersede(self, old: str, new: str, day: str = "") -> Curated:
        return self.commit(lambda graph: claims.supersede(graph, old, new, _past(day)))

    def retract(self, names: Sequence[str], day: str = "") -> Curated:
        return self.commit(lambda graph: claims.retract(graph, names, _past(day)))

    def pin(self, names: Sequence[str], *, pinned: bool = True) -> Curated:
        return self.commit(lambda graph: claims.pin(graph, names, pinned))

    def mark(self, name: str, state: str) -> Curated:
        return self.commit(lambda graph: claims.mark(graph, name, state))

    def confirm(self, names: Sequence[str]) -> Curated:
        return self.commit(lambda graph: claims.confirm(graph, names))

    def merge(self, duplicate: str, kept: str) -> Curated:
        return self.commit(lambda graph: joining.merge(graph, duplicate, kept))

    def split(self, names: Sequence[str]) -> Curated:
        return self.commit(lambda graph: joining.split(graph, names))

    def join_threads(self, kept: str, other: str) -> Curated:
        return self.commit(lambda graph: threads.join(graph, kept, other))

    def split_thread(self, item: str) -> Curated:
        return self.commit(lambda graph: threads.split(graph, item))

    def forget(self, names: Sequence[str]) -> Curated:
        return self.commit(lambda graph: forgetting.forget(graph, names))

    def restore(self, names: Sequence[str]) -> Curated:
        """What was forgotten, or else what was rejected."""
        inbox = self._store.inbox()

        def planning(graph: Graph) -> Plan:
            try:
                return forgetting.restore(graph, names)
            except NotFoundError:
                if plan := forgetting.reconsider(graph, inbox, names):
                    return plan
                raise

        return self.commit(planning)

    def forgotten(self) -> list[Json]:
        return self._store.read(forgetting.listing)

    def commit(self, planning: Callable[[Graph], Plan], remark: Document | None = None) -> Curated:
        """Commit a plan, and index what it changed."""
        done = plans.commit(self._store, planning, remark)
        self._store.read(tables.catch_up)
        return done


def _past(day: str) -> str:
    if day and (last := last_day_of(day)) > today() and not today().startswith(day):
        raise UsageError(f"{last} is in the future. Give --on a date up to today, or leave it out.")
    return day and min(last_day_of(day), today())
