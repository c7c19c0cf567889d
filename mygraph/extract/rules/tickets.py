"""Which project a bare `#12` belongs to."""

from collections import defaultdict
from pathlib import PurePath

from mygraph.sources.document import Document
from mygraph.sources.items import tickets_in

# "PR#12" names no project.
_KINDS = ("", "bug", "gh", "issue", "mr", "no", "pr", "ticket")


class Trackers:
    """The projects whose tickets each note and each folder name, by number."""

    def __init__(self) -> None:
        self._projects: dict[tuple[PurePath, str], set[str]] = defaultdict(set)

    def learn(self, document: Document) -> None:
        path = PurePath(document.path)
        for project, number in tickets_in(document.source.text):
            if project not in _KINDS:
                for place in (path, path.parent):
                    self._projects[place, number].add(project)
                    self._projects[place, ""].add(project)

    def in_full(self, key: str, path: str) -> str:
        """The key with its project, or else its folder; "" if there is doubt."""
        project, is_numbered, number = key.partition("#")
        if not is_numbered or project not in _KINDS:
            return key
        note = PurePath(path)
        # "#1" is as often the first of a list, and projects have their low numbers in common.
        clues = [(note, number)]
        if len(number) > 2:
            clues.append((note.parent, number))
        if len(number) > 1:
            clues.append((note.parent, ""))
        for clue in clues:
            if projects := self._projects.get(clue):
                return f"{min(projects)}#{number}" if len(projects) == 1 else ""
        return f"{note.parent}/#{number}" if len(number) > 1 else ""
