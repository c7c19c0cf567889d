"""The labelled notes: public ones, whose labels are in labels.tsv, and our own in notes/."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mygraph.core.source import Span
from mygraph.sources.document import Document
from mygraph.sources.notes import parse_note

HERE = Path(__file__).parent
OWN = "own-"  # starts the name of a set that was written for training
KINDS = {
    "D": "decision", "T": "task", "X": "task", "Q": "question", "G": "goal", "B": "blocker",
    "P": "preference", "I": "idea", "F": "finding", "L": "lesson",
}  # fmt: skip
_PLACE = re.compile(r"(\d+)([A-Z])(\??)(?:=(\d+))?")
_MARK = re.compile(r"\{([A-Z])(\??)!?\}")


@dataclass(frozen=True)
class Label:
    start: int  # of its sentence
    code: str
    is_borderline: bool
    matter: int  # the start of the sentence that it restates, or its own

    @property
    def kind(self) -> str:
        return KINDS[self.code]


@dataclass(frozen=True)
class LabelledNote:
    document: Document
    labels: list[Label]

    def labels_in(self, span: Span) -> list[Label]:
        return [label for label in self.labels if span.start <= label.start < span.end]


def read_sets(public: Path) -> dict[str, list[LabelledNote]]:
    sets = defaultdict(list)
    for name, note in (*_public_notes(public), *_own_notes()):
        sets[name].append(note)
    return dict(sets)


def _public_notes(folder: Path) -> Iterator[tuple[str, LabelledNote]]:
    for row in (HERE / "labels.tsv").read_text().splitlines()[1:]:
        name, digest, *places = row.split("\t")
        text = (folder / name).read_text()
        if not hashlib.sha256(text.encode()).hexdigest().startswith(digest):
            raise SystemExit(f"{folder / name} is not the text that was labelled. See README.md.")
        labels = [
            Label(int(start), code, bool(doubt), int(same or start))
            for start, code, doubt, same in _PLACE.findall("".join(places))
        ]
        yield name.partition("/")[0], LabelledNote(parse_note(name, text), labels)


def _own_notes() -> Iterator[tuple[str, LabelledNote]]:
    for path in sorted((HERE / "notes").iterdir()):
        _, *parts = re.split(r"(?m)^=== (.+)\n", path.read_text())
        for name, marked in zip(parts[::2], parts[1::2], strict=True):
            labels, cut = [], 0
            for mark in _MARK.finditer(marked):
                start = mark.start() - cut
                labels.append(Label(start, mark[1], bool(mark[2]), start))
                cut += len(mark[0])
            yield OWN + path.stem, LabelledNote(parse_note(name, _MARK.sub("", marked)), labels)
