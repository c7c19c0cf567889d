"""Which source a note is, though it may have been renamed, edited or both."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import PurePath

from mygraph.changes.purge.barred import Barred
from mygraph.core.candidates import Quote
from mygraph.core.change import FORGOTTEN
from mygraph.core.commands import command_line
from mygraph.core.ids import legacy_source_id, origin_id, source_id
from mygraph.core.proof.locate import Locator
from mygraph.core.records import Json, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import CHAT_KINDS, HOOKED_KINDS, MENTIONED_IN, SOURCE, STATEMENT_TYPES
from mygraph.core.words import word_runs
from mygraph.sources.dates import date_in_folders, find_date
from mygraph.sources.reading import Reading
from mygraph.store.graph import Graph
from mygraph.store.source_paths import at_its_place_here, kept_elsewhere, may_be_at_its_path

_SAME_NOTE = 0.5


def is_alike(one: str, other: str) -> bool:
    """Whether two texts share enough to be versions of one note."""
    a, b = word_runs(one), word_runs(other)
    return len(a & b) >= _SAME_NOTE * min(len(a), len(b))


class _SimilarTexts:
    """Texts, among which to find the one that another is a version of."""

    def __init__(self) -> None:
        self._holders: dict[int, list[str]] = defaultdict(list)
        self._facts: dict[str, tuple[int, str]] = {}

    def add(self, key: str, path: str, text: str) -> None:
        runs = word_runs(text)
        self._facts[key] = len(runs), _day_in(path)
        for run in runs:
            self._holders[run].append(key)

    def like(self, path: str, text: str) -> list[str]:
        """The likest first. Two days' notes are never one, whatever was carried over."""
        runs, day = word_runs(text) if self._facts else set(), _day_in(path)
        shared = Counter(key for run in runs for key in self._holders.get(run, ()))
        scores = {
            # A short note may have grown to several times its size.
            key: number / max(len(runs), self._facts[key][0])
            + _SAME_NOTE * (number >= max(3, 0.9 * self._facts[key][0]))
            for key, number in shared.items()
            if not day or self._facts[key][1] in ("", day)
        }
        return sorted((k for k in scores if scores[k] >= _SAME_NOTE), key=lambda k: (-scores[k], k))


def _day_in(path: str) -> str:
    place = PurePath(path)
    found = find_date(place.stem) or date_in_folders((place.parent / place.stem).as_posix())
    return (found.day() or found.text) if found else ""


class SourceMatcher:
    """Gives a run's notes their source ids. Those beyond doubt take theirs first."""

    def __init__(
        self, graph: Graph, staged: dict[tuple[str, str], str], name: str, barred: Barred
    ) -> None:
        """`staged` has the ids of notes that were read but not merged, by path and part.

        `name` is what a candidates file calls its note.
        """
        self.taken: set[str] = set()
        self.insisted: set[str] = set()  # what is read though a purge barred it
        self._staged, self._name, self._barred = staged, name, barred
        self._displaced: list[Node] = []  # whose paths now hold something else
        self._left: set[str] = set()  # folders from which notes have moved
        self.roots: list[str] = []  # the files and folders that were named
        # Those that have another device's path in the graph, by their places here.
        self.own_places = {(source.path, source.part): source for source in kept_elsewhere(graph)}
        self._forgotten: dict[object, Json] = {
            mark: source
            for record in graph.records(FORGOTTEN).values()
            for source in record["sources"]
            for mark in (source["id"], (source["path"], source["part"]), source["hash"])
        }

    def why_barred(self, graph: Graph, note: Reading, *, force: bool) -> str:
        """Why a purged or forgotten note is not read; empty if it may be."""
        marks = [note.hash] if note.text.strip() else []
        if note.origin:
            marks.append(origin_id(note.kind, note.origin))
        if any(graph.is_purged(mark) for mark in marks):
            return "it was purged"
        is_insisted, is_held = force and note.path in self.roots, bool(self._at(graph, note))
        if not is_insisted and (why := self._why_barred_everywhere(graph, note, marks, is_held)):
            return f"{why}. To read it anyway, ingest it by name with --force"
        if is_insisted:
            self.insisted.update(filter(self._barred.has, (note.hash, note.conversation)))
        if is_held:
            return ""
        places = [] if note.origin else [(note.path, note.part)]
        for mark in (*marks, *places):
            source = self._forgotten.get(mark)
            copy = graph.copies.load(source["hash"]) if source and mark not in marks else None
            if source and (not copy or is_alike(copy.text, note.text)):
                mend = command_line("restore", source["id"])
                erasing = f", and `{command_line('purge', source['id'])}` erases its stored text"
                return f"it was forgotten. `{mend}` brings it back{erasing if note.private else ''}"
        return ""

    def _why_barred_everywhere(
        self, graph: Graph, note: Reading, marks: list[str], is_held: bool
    ) -> str:
        barred = self._barred
        if not is_held and any(map(barred.has, (*marks, note.conversation))):
            return "it was purged"
        if not is_held and (graph.is_purged(note.path) or barred.has(note.path)):
            return "it was purged, and has changed since"
        is_new_talk = note.kind in HOOKED_KINDS and not graph.sources_with(note.hash)
        return (
            "it repeats words that were purged"
            if is_new_talk and barred.is_said_in(note.text)
            else ""
        )

    def certain(self, graph: Graph, note: Reading) -> str | None:
        """The id of a note that names itself, is much as it was, or has only moved."""
        if note.origin:
            return self._take(origin_id(note.kind, note.origin))
        for source in self._free(self._at(graph, note)):
            copy = None if source.hash == note.hash else graph.copies.load(source.hash)
            if not copy or is_alike(copy.text, note.text):
                return self._take(source.id)
            self._displaced.append(source)
        for source in self._free(graph.sources_with(note.hash) if note.text.strip() else ()):
            if source.path and _is_missing(at_its_place_here(graph, source), note):
                self._left.add(os.path.dirname(source.path))  # noqa: PTH120
                return self._take(source.id)
        return None

    def rest(self, graph: Graph, notes: Sequence[Reading]) -> list[str]:
        """The ids of the others: renamed and edited, rewritten in place, or new."""
        displaced = [self._free(self._at(graph, note)) for note in notes]
        lost = _SimilarTexts()
        for source in (*self._missing(graph, notes), *self._free(self._displaced)):
            if copy := graph.copies.load(source.hash):
                lost.add(source.id, source.part or source.path, copy.text)
        found: dict[int, str] = {}
        for number, note in enumerate(notes):
            like = (
                key
                for text in dict.fromkeys((note.text, note.with_private_parts))
                for key in lost.like(note.part or note.path, text)
                if key not in self.taken
            )
            if key := next((k for k in like if _keeps_a_claim(graph, k, note)), None):
                found[number] = self._take(key)
        return [
            found.get(number) or self._take(self._fallback(graph, note, displaced[number]))
            for number, note in enumerate(notes)
        ]

    def _missing(self, graph: Graph, notes: Sequence[Reading]) -> Iterator[Node]:
        """Those from where this run reads, or from where its other notes came."""
        names = {PurePath(note.path).name for note in notes}
        folders = self._left | {os.path.dirname(note.path) for note in notes}  # noqa: PTH120
        for key, path in graph.source_paths() if notes else ():
            if key not in self.taken and os.path.isabs(path) and not os.path.lexists(path):  # noqa: PTH117
                folder, name = os.path.split(path)
                is_inside = any(map(PurePath(path).is_relative_to, self.roots))
                is_near = is_inside or folder in folders or name in names
                if is_near and "\n" not in path and (source := graph.node(key)):
                    is_gone = not os.path.lexists(at_its_place_here(graph, source).path)
                    if is_gone and source.kind not in CHAT_KINDS:
                        yield source

    def _fallback(self, graph: Graph, note: Reading, at_its_path: list[Node]) -> str:
        rewritten = (
            source for source in at_its_path if may_be_at_its_path(graph, source, note.hash)
        )
        for source in self._free([*rewritten, *self._adopted(graph, note)]):
            return source.id
        if (staged := self._staged.get((note.path, note.part))) and staged not in self.taken:
            return staged
        # A note that began at this path with this text, as from a template, may have moved on.
        place = f"{note.path}/{note.part}" if note.part else note.path
        ids = (source_id(place, note.hash + "+" * n) for n in count())
        return next(
            i for i in ids if not (i in self.taken or i in self._forgotten or graph.node(i))
        )

    def _adopted(self, graph: Graph, note: Reading) -> Iterator[Node]:
        """knowledge-worker's sources have only a name, so their quotes decide."""
        ids = self._name, legacy_source_id(note.path)
        for node in (*map(graph.node, ids), *graph.named(PurePath(note.path).name)):
            if node and node.type == SOURCE and not node.hash and not node.kind:
                quotes = [Quote(e.excerpt) for e in graph.citing(node.id).values() if e.excerpt]
                if not quotes or any(map(Locator(SourceText(note.text, ())).find, quotes)):
                    yield node

    def _at(self, graph: Graph, note: Reading) -> list[Node]:
        own = self.own_places.get((note.path, note.part))
        return [*graph.sources_at(note.path, note.part), *filter(None, [own])]

    def _free(self, sources: Sequence[Node]) -> list[Node]:
        return [source for source in sources if source.id not in self.taken]

    def _take(self, key: str) -> str:
        self.taken.add(key)
        return key


def _keeps_a_claim(graph: Graph, key: str, note: Reading) -> bool:
    """Two notes from one template share most of their words, and none of their statements."""
    mentions = (edge for edge in graph.citing(key).values() if edge.type == MENTIONED_IN)
    quotes = [e.excerpt for e in mentions if (n := graph.node(e.src)) and n.type in STATEMENT_TYPES]
    locator = Locator(SourceText(note.with_private_parts, ()))
    # One alone proves little either way: it may be the very line that was edited.
    return len(quotes) < 2 or any(locator.find(Quote(quote)) for quote in quotes)


def _is_missing(source: Node, note: Reading) -> bool:
    """An archive is a snapshot, so its notes give way to the same ones anywhere else."""
    return not os.path.exists(source.path) or (bool(source.part) and source.path != note.path)  # noqa: PTH110
