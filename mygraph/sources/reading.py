"""A file to read, and what comes of reading it."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import IO

from mygraph.core.redaction import with_private
from mygraph.core.source import SourceText

MARKDOWN, TEXT, ORG, HTML, PDF, WORD, SOURCE_CODE = (
    "markdown", "text", "org", "html", "pdf", "word", "code",
)  # fmt: skip
RST = "rst"
MEETING, MAIL, SLACK = TALK = ("meeting", "mail", "slack")
CONVERTED = (HTML, PDF, WORD, *TALK)  # Their text's lines are not those of the file.
MAX_NOTE_BYTES = 10 * 2**20
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd")
NOTE_SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".text", ".org", ".rst")
# Opens a line of ours in a stored text: a turn of a chat, or a page.
MARK = "§ "
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SIGNS = re.compile(r"[^\0-\x7f\w]{200}")


@dataclass(frozen=True)
class File:
    """On disk, or with `part` in the archive at `path`. `label` is its way from what was named."""

    path: str
    label: str
    open: Callable[[], IO[bytes]]
    part: str = ""
    is_named: bool = False  # by the user, and not just found in a folder
    depth: int = 0  # in archives
    encoding: str = ""  # if it is not Unicode
    # Another file, if it is there, by its way from this one's folder.
    nearby: "Callable[[str], File | None]" = lambda _: None

    @property
    def name(self) -> str:
        return PurePath(self.part or self.path).name

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def __str__(self) -> str:
        return f"{self.path}: {self.part}" if self.part else self.path


@dataclass(frozen=True)
class Reading:
    """One source. `text` is what is hashed and stored, and has no private part or secret."""

    path: str
    label: str
    kind: str
    text: str
    part: str = ""
    origin: str = ""  # the id that its own program gave it, which outlasts any export
    file_hash: str = ""
    encoding: str = ""  # if it took one
    conversation: str = ""
    date_order: str = ""  # as a source has it
    # What stood between closed pairs of tags. It is never stored: earlier versions must lose it.
    private: tuple[str, ...] = field(default=(), repr=False)
    unclosed: str = ""  # what a tag that was never closed has hidden, as in "line 5 and after"

    @cached_property
    def hash(self) -> str:
        return SourceText(self.text, ()).hash

    @property
    def with_private_parts(self) -> str:
        """Only for telling which note this is, however much of it has been made private."""
        return "\n".join([self.text, *map(with_private, self.private)])


@dataclass(frozen=True)
class PassedOver:
    """What was left out and is worth a word, though nothing went wrong."""

    path: str
    reason: str
    is_unreadable: bool = False


@dataclass(frozen=True)
class Excluded:
    """A file or folder that a walk must not read, and that an earlier one may have read."""

    path: str
    label: str  # its way from what was named
    is_link: bool = False  # that leads to `path`; or else it is ignored


def tidied(text: str) -> str:
    """Without the colour codes of pasted terminal output, which would hide markers and words."""
    text = _COLOUR.sub("", text)
    # A joiner breaks up any huge run of accents, which Python takes quadratic time to normalise.
    return _SIGNS.sub(
        lambda s: s[0] + ("\u034f" if unicodedata.category(s[0][-1])[0] == "M" else ""), text
    )


def marked(heading: str, body: str) -> str:
    """A section under a line of ours, which nothing in `body` can imitate."""
    return f"{MARK}{heading}" + f"\n{body.strip()}".replace(f"\n{MARK}", f"\n {MARK}") + "\n\n"
