"""What a purge keeps out of every space from then on. The default space holds it, as hashes."""

import re
from collections.abc import Iterable, Mapping
from contextlib import closing, nullcontext
from typing import Self

from mygraph.core.change import TOMBSTONE, Op, tombstone
from mygraph.core.records import Json
from mygraph.core.words import phrase
from mygraph.store.reader import Reader
from mygraph.store.store import Store


def bars(names: Iterable[str], phrases: Iterable[str]) -> list[Op]:
    """`names` are ids, paths, hashes and conversations' keys. `phrases` are what was remembered."""
    ops = [Op(TOMBSTONE, _key(name), {"everywhere": True}) for name in names]
    return ops + [Op(TOMBSTONE, _key(words), {"length": len(words)}) for words in phrases]


def lift(store: Store, names: Iterable[str]) -> None:
    """The owner has asked for these by name. Else the next sync would purge them again."""
    ops = [Op.delete(TOMBSTONE, _key(name)) for name in names]
    if ops:
        with store.root() if store.layout.parent else nullcontext(store) as root, root.unattended():
            root.commit("read what was purged", lambda _: ops)


class Barred:
    """The hashes of what was purged, to test new text against."""

    def __init__(self, tombstones: Mapping[str, Json]) -> None:
        self._tombstones = tombstones
        self._lengths = {fields["length"] for fields in tombstones.values() if "length" in fields}

    @classmethod
    def of(cls, store: Reader) -> Self:
        if not store.layout.parent:
            return cls(store.read(lambda graph: graph.records(TOMBSTONE)))
        with closing(Reader(store.layout.root)) as root:
            return cls.of(root) if root.has_changes() else cls({})

    def __bool__(self) -> bool:
        return bool(self._tombstones)

    def has(self, name: str) -> bool:
        return bool(name) and _key(name) in self._tombstones

    def is_said_in(self, text: str) -> bool:
        """Whether the text repeats something that was remembered and then purged."""
        words = phrase(text) if self._lengths else ""
        return any(
            self.has(stretch[1])
            for length in self._lengths
            for stretch in re.finditer(rf"(?<![^ ])(?=(.{{{length:d}}})(?![^ ]))", words)
        )


def _key(name: str) -> str:
    return tombstone(f"everywhere {name}")
