"""Take in the changes of one space that this device lacks, and send those that the folder lacks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, pairwise

from mygraph.changes.sync.batch import BatchContents, Item, ListedChange, SentChange
from mygraph.changes.sync.erased import ErasedTexts, versions_in
from mygraph.changes.sync.folder import Folder
from mygraph.core.change import TOMBSTONE, Change, Op
from mygraph.core.source import SourceText
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.store import Store


class Receiver:
    """Takes in one space's missing changes, each after those that it needs."""

    def __init__(self, store: Store, folder: Folder, skipped: Collection[str]) -> None:
        """`skipped` are changes that the owner has given up as lost."""
        self.changes = self.sources = 0
        self.refused: dict[str, str] = {}  # why, by id
        self._store, self._folder, self._skipped = store, folder, set(skipped)
        self._batches = folder.of_space(store.layout.space_name)
        self._held = set(store.read(history.editions))
        self._erased = ErasedTexts(store, self._batches.values())
        self._copies = store.copies.hashes()
        self._tried: set[tuple[str, str]] = set()
        for contents in self._batches.values():
            self.refused |= dict.fromkeys(contents.unreadable, "it is not a whole change or source")

    def run(self) -> None:
        # A batch that is read before its turn must be read again, so those in turn go first.
        self._take_all(self._is_in_turn)
        self._take_all(lambda _: True)
        self.refused = {key: why for key, why in self.refused.items() if key not in self._held}

    def waiting(self) -> set[str]:
        return {listed.id for listed in self._listed()} - self._held - self.refused.keys()

    def missing(self) -> set[str]:
        """The changes and sources that those wait for, and that are not in the folder."""
        waiting = self.waiting()
        needs = (self._needs(listed) for listed in self._listed() if listed.id in waiting)
        return set[str]().union(*needs) - waiting

    def _take_all(self, is_wanted: Callable[[BatchContents], bool]) -> None:
        before = None
        while before != (before := (len(self._tried), self.sources)):
            for name, contents in self._batches.items():
                if is_wanted(contents) and self._has_news(name, contents):
                    self._take(name)

    def _is_in_turn(self, contents: BatchContents) -> bool:
        new = [listed for listed in contents.changes if listed.id not in self._held]
        return not new or any(self._held.issuperset(listed.after) for listed in new)

    def _listed(self) -> list[ListedChange]:
        return [listed for contents in self._batches.values() for listed in contents.changes]

    def _needs(self, listed: ListedChange) -> set[str]:
        changes = {key for key in listed.after if key not in self._held and key not in self.refused}
        return (changes | set(filter(self._lacks, listed.sources))) - self._skipped

    def _lacks(self, source: str) -> bool:
        return source not in self._copies and source not in self._erased

    def _is_ready(self, name: str, listed: ListedChange) -> bool:
        is_new = listed.id not in self._held and (name, listed.id) not in self._tried
        return is_new and not self._needs(listed)

    def _has_news(self, name: str, contents: BatchContents) -> bool:
        return any(map(self._lacks, contents.sources)) or any(
            self._is_ready(name, listed) for listed in contents.changes
        )

    def _take(self, name: str) -> None:
        group: list[tuple[Change, Sequence[Op]]] = []
        for item in self._folder.read(name):
            if isinstance(item, SourceText):
                self._copy(item)
            elif self._is_ready(name, item.listed()):
                self._tried.add((name, item.change.id))
                self._held.add(item.change.id)
                group.append((item.change, item.ops))
                if _is_purge(item):  # What follows may quote a text that it bars.
                    self._commit(group)
        self._commit(group)

    def _copy(self, source: SourceText) -> None:
        if self._lacks(source.hash):
            with self._store.writing():
                self._store.copies.save([source])
            self._copies.add(source.hash)
            self.sources += 1

    def _commit(self, group: list[tuple[Change, Sequence[Op]]]) -> None:
        if group:
            refused = self._store.receive(group)
            self.refused |= refused
            self._held -= refused.keys()
            self.changes += len(group) - len(refused)
            self._erased = ErasedTexts(self._store, self._batches.values())
            group.clear()


def _is_purge(sent: SentChange) -> bool:
    return any(op.kind == TOMBSTONE for op in sent.ops)


class Sender:
    """Writes one space's new batches, and replaces those that a purge has hit."""

    def __init__(self, store: Store, folder: Folder, refused: Collection[str]) -> None:
        """Make this under the lock, with no purge half done. It then runs without the lock."""
        self.changes = self.sources = self.replaced = 0
        self._store, self._folder, self._refused = store, folder, refused
        self._editions = store.read(history.editions)
        self._erased = ErasedTexts(store, folder.of_space(store.layout.space_name).values())
        self._there: set[str] = set()  # the changes and sources that the folder keeps

    def run(self) -> None:
        space = self._store.layout.space_name
        batches = self._folder.of_space(space)
        stale = {name for name, contents in batches.items() if self._is_stale(contents)}
        for contents in (batches[name] for name in batches.keys() - stale):
            self._there.update(contents.sources, (listed.id for listed in contents.changes))
        cited = {h for each in batches.values() for listed in each.changes for h in listed.sources}
        cited |= self._store.read(Graph.newest_versions)
        items = chain(self._own(), self._texts(sorted(cited)), self._carried_over(sorted(stale)))
        self._folder.write(space, items)
        self._folder.remove(stale)
        self.replaced = len(stale)

    def _is_stale(self, contents: BatchContents) -> bool:
        return any(source in self._erased for source in contents.sources) or any(
            self._editions.get(listed.id, listed.edition) != listed.edition
            for listed in contents.changes
            if listed.id not in self._refused
        )

    def _own(self) -> Iterator[Item]:
        if lacking := self._editions.keys() - self._there:
            after = self._store.read(_predecessors)
            for change, ops in self._store.journal.find(lacking):
                if change.id not in self._there:
                    quoted = sorted(versions_in(ops))
                    yield from self._texts(quoted)
                    sources = [source for source in quoted if source in self._there]
                    yield SentChange(change, ops, after.get(change.id, ()), sources)
                    self._there.add(change.id)
                    self.changes += 1

    def _texts(self, hashes: Sequence[str]) -> Iterator[SourceText]:
        for key in hashes:
            is_wanted = key not in self._there and key not in self._erased
            if is_wanted and (source := self._store.copies.load(key)):
                self._there.add(key)
                self.sources += 1
                yield source

    def _carried_over(self, stale: Sequence[str]) -> Iterator[Item]:
        """What this device could not take in is not its to throw away."""
        for item in chain.from_iterable(map(self._folder.read, stale)):
            key = item.hash if isinstance(item, SourceText) else item.change.id
            if key not in self._there and key not in self._erased:
                self._there.add(key)
                yield item


def _predecessors(graph: Graph) -> dict[str, list[str]]:
    """What each change must come after. Those are lower by counter and id, so there is no cycle.

    Of a change made here: the one made before it, and all that arrived between the two. Of another
    device's, which is sent only if the folder has lost it: the one before it by its counter.
    """
    rows = history.arrival_order(graph)
    after = {later[1]: [earlier[1]] for earlier, later in pairwise(sorted(rows))}
    since: list[tuple[int, str]] = []
    for counter, key, synced in rows:
        if not synced:
            after[key] = [
                earlier for number, earlier in since if (number, earlier) < (counter, key)
            ]
            since = []
        since.append((counter, key))
    return after
