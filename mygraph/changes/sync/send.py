"""Put into the folder what it lacks of one space, and replace the batches that a purge has hit."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise

from mygraph.changes.sync.batch import BatchContents, Item, SentChange
from mygraph.changes.sync.erased import ErasedTexts, versions_in
from mygraph.changes.sync.folder import Folder
from mygraph.core.source import SourceText
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.store import Store


class Sender:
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
    """What each change must come after. Those have lower counters, so none waits for itself.

    Of a change made here: the one made before it, and all that arrived between the two. Of another
    device's, which is sent only if the folder has lost it: the one before it by its counter.
    """
    rows = history.arrival_order(graph)
    after = {later[1]: [earlier[1]] for earlier, later in pairwise(sorted(rows))}
    since: list[tuple[int, str]] = []
    for counter, key, synced in rows:
        if not synced:
            after[key] = [earlier for number, earlier in since if number < counter]
            since = []
        since.append((counter, key))
    return after
