"""Notes that have one name in several folders, as garden/Plan and shop/Plan do."""

import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

from mygraph.core.ids import digest, name_key, node_id, title_of
from mygraph.core.records import Node
from mygraph.core.vocabulary import CHAT_KINDS
from mygraph.sources.dates import date_in_folders, find_date
from mygraph.sources.document import Document
from mygraph.sources.reading import SOURCE_CODE


@dataclass(frozen=True)
class StoredNotes:
    """What the graph knows of notes that this run may not read."""

    paths: Callable[[], Iterable[str]] = tuple
    # The paths of the notes that mention a node, the earliest first.
    mentioning: Callable[[str], Sequence[str]] = lambda _: ()
    # Of these names, each as `name_key` gives it, those that a node may have.
    in_use: Callable[[set[str]], Container[str]] = set


class Namesakes:
    def __init__(self, stored: StoredNotes, find: Callable[[str], Node | None]) -> None:
        self._stored, self._find = stored, find
        self._read: set[str] = set()
        self._folders: set[str] = set()

    def learn(self, path: str) -> None:
        self._read.add(path)
        self._add(self._by_name, path)

    def is_folder(self, name: str) -> bool:
        return bool(self._by_name) and name_key(name) in self._folders

    def first_given_by(self, path: str, name: str) -> Node | None:
        """The stored topic with this very label, if it came from the note at `path`."""
        held = self._find(name)
        is_own = held and held.label == name and path in self._stored.mentioning(held.id)[:1]
        return held if is_own else None

    def apart(self, topic: Node, path: str) -> Node:
        """The topic of the note at `path`, with its folder in its name if it needs that."""
        name, others = title_of(path), self._others(path)
        if not others or topic.type == "person":
            return topic
        names = _names_of(path)
        own = next((n for n in names[1:] if not any(n in _names_of(o) for o in others)), names[-1])
        aliases = tuple(alias for alias in topic.aliases if name_key(alias) != name_key(name))
        if name_key(topic.label) != name_key(name):
            return replace(topic, aliases=(*aliases, own)) if aliases != topic.aliases else topic
        # The note that had a topic first keeps it, so that no id changes.
        for held in filter(None, map(self._find, names)):
            owners = (each for each in self._stored.mentioning(held.id) if each in {path, *others})
            if next(owners, None) == path:
                return replace(topic, id=held.id, label=held.label, aliases=aliases)
        # The hash keeps garden/Plan from a note that is called "Garden plan".
        key = f"{node_id(topic.type, own)}-{digest(name_key(own), length=6)}"
        return replace(topic, id=key, label=own, aliases=aliases)

    def nearest(self, name: str, path: str) -> list[str]:
        """What a bare link to `name` means in the note at `path`: the namesake beside it."""
        if len(self._by_name.get(name_key(name), ())) < 2:
            return []
        return _names_of(str(PurePath(path).parent / f"{name}.md"))[:0:-1]

    def _others(self, path: str) -> list[str]:
        paths = self._by_name.get(name_key(title_of(path)), set())
        if len(paths) < 2 or path not in self._read or is_of_a_day(path):
            return []
        # A note that has moved is still stored under its old path.
        there = (each for each in paths if each in self._read or os.path.lexists(each))
        folder = PurePath(path).parent
        return [each for each in there if PurePath(each).parent != folder and not is_of_a_day(each)]

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for path in self._stored.paths():
            self._add(found, path)
        return found

    def _add(self, found: dict[str, set[str]], path: str) -> None:
        found[name_key(title_of(path))].add(path)
        self._folders.update(path.casefold().split(os.sep)[:-1])  # noqa: PTH206


def has_own_file(document: Document) -> bool:
    return (
        document.kind not in (*CHAT_KINDS, SOURCE_CODE) and title_of(document.path) == document.name
    )


def _names_of(path: str) -> list[str]:
    """Plan, garden/Plan, notes/garden/Plan and so on."""
    place = PurePath(path)
    parts = [*(title_of(f"{each}.md") for each in place.parent.parts if each != place.anchor)]
    return ["/".join((*parts[at:], title_of(path))) for at in range(len(parts), -1, -1)]


def is_of_a_day(path: str) -> bool:
    """Each day's standup.md is on the same subject."""
    return bool(find_date(title_of(path)) or date_in_folders(PurePath(path).as_posix()))
