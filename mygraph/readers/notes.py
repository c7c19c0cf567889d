"""Find the notes under some paths, and read one."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from mygraph.errors import InputError, UsageError
from mygraph.model.source import Passage, SourceText
from mygraph.model.text import encodable, one_line, read_text, without_private
from mygraph.model.words import plain_spaces
from mygraph.proof.markup import strip_markup
from mygraph.readers.document import HEADING, Block, Document

MAX_NOTE_BYTES = 10 * 2**20
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd")
NOTE_SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".text")
_NOT_NOTES = (".csv", ".htm", ".html", ".ipynb", ".json", ".jsonl", ".jsonld", ".rtf", ".xml")
# Only year-first dates: 01/02/2024 means two different days.
DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-._/ ](\d\d?)[-._/ ](\d\d?)(?!\d)")
_DATE_LINE = re.compile(r"[^\n]{0,20}\bdate\W{1,6}\d", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    """A file to read. `label` is its path from the folder that the user named."""

    path: Path
    label: str


def find_notes(paths: Sequence[Path]) -> Iterator[Note | InputError]:
    """Each file that is named, and the notes in each folder, once, in a stable order."""
    seen: set[Path] = set()
    for given in paths:
        path = Path(os.path.realpath(given.expanduser()))
        for found in _walk(path) if os.path.isdir(path) else [Note(path, path.name)]:  # noqa: PTH112
            if isinstance(found, InputError):
                yield found
            elif found.path not in seen:
                seen.add(found.path)
                yield Note(found.path, unicodedata.normalize("NFC", encodable(found.label)))


def _walk(root: Path) -> list[Note | InputError]:
    found: list[Note | InputError] = []

    def report(error: OSError) -> None:
        found.append(InputError(f"{error.filename}: {error.strerror}. Check its permissions."))

    for folder, folders, files in os.walk(root, onerror=report):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name != "node_modules" and not name.endswith(".json.d")
        )
        for name in sorted(files):
            if name.lower().endswith(NOTE_SUFFIXES) and not name.startswith((".", "~$")):
                path = Path(folder, name)
                label = path.relative_to(root).as_posix()
                # A broken link is reported under its own name.
                found.append(Note(path.resolve() if os.path.exists(path) else path, label))  # noqa: PTH110
    suffixes = ", ".join(NOTE_SUFFIXES)
    return found or [InputError(f"{root}: no notes here ({suffixes}). Name another folder.")]


def one_note(path: Path) -> Path:
    if os.path.isdir(path.expanduser()):  # noqa: PTH112
        raise UsageError(f"{path} is a folder. This takes one note at a time.")
    return path


def require_note(path: Path) -> None:
    """Some files are text without being prose, and would be read as nonsense."""
    if path.suffix.lower() in _NOT_NOTES and os.path.isfile(path):  # noqa: PTH113
        raise InputError(
            f"{path}: {path.suffix} files are unsupported. Save it as Markdown or plain text; "
            "a candidates file goes after --candidates-file."
        )


def read_note(path: Path) -> str:
    """The text that is hashed and stored: decoded, and without its private parts."""
    return without_private(read_text(path, MAX_NOTE_BYTES))


def parse_note(path: str, text: str) -> Document:
    # Imported here so that a run which skips every note never loads the parsers.
    from mygraph.readers.frontmatter import read_front_matter
    from mygraph.readers.markdown import read_blocks

    properties, body_start = read_front_matter(plain_spaces(text))
    blocks = read_blocks(text, body_start)
    titles = {
        block: one_line(strip_markup(text[block.start : min(block.end, block.start + 1000)]), 200)
        for block in blocks
        if block.children
    }

    def passage(block: Block) -> Passage:
        above = [titles[parent] for parent in block.ancestors()]
        return Passage(block.start, block.end, tuple(reversed(above)), block.speaker)

    opening = [(block.kind, text[block.start : block.end]) for block in blocks[:8]]
    dated = [
        *(v for key in ("date", "created") if key in properties for v in properties[key].values),
        Path(path).stem,
        *(line for kind, line in opening if _DATE_LINE.match(line)),
        *(line for kind, line in opening[:1] if kind == HEADING),
    ]
    kind = "markdown" if path.lower().endswith(MARKDOWN_SUFFIXES) else "text"
    source = SourceText(text, tuple(map(passage, blocks)))
    return Document(path, kind, source, tuple(blocks), properties, _first_date(dated))


def _first_date(texts: Sequence[str]) -> str:
    for text in texts:
        if found := DATE.search(text):
            with suppress(ValueError):
                return date(*map(int, found.groups())).isoformat()
    return ""
