"""A note as the extractors see it: its stored text and its outline."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from mygraph.core.source import SourceText, Span

HEADING, PARAGRAPH, ITEM, TABLE_ROW, CODE = "heading", "paragraph", "item", "row", "code"
PROPERTY = "property"  # Only search has these among a note's lines.


@dataclass(eq=False)
class Block:
    """A heading, paragraph or list item, without its `#`, bullet or checkbox."""

    kind: str
    start: int
    end: int
    level: int = 0
    checkbox: str = ""  # the character between the brackets
    quoted: bool = False
    speaker: str = ""
    time: str = ""
    page: int = 0
    parent: "Block | None" = field(default=None, repr=False)
    children: "list[Block]" = field(default_factory=list, repr=False)

    def ancestors(self) -> Iterator["Block"]:
        """The nearest first."""
        block = self.parent
        while block:
            yield block
            block = block.parent


@dataclass(frozen=True)
class Property:
    """A front matter entry, with the lines that it stands on."""

    values: tuple[str, ...]
    span: Span


@dataclass(frozen=True)
class Document:
    path: str
    name: str
    kind: str
    source: SourceText
    blocks: tuple[Block, ...]
    properties: Mapping[str, Property]
    date: str
    unread_date: str = ""  # as it is written, if it should have dated the note or an entry

    def text_of(self, part: Block | Span) -> str:
        return self.source.text[part.start : part.end]

    def values(self, *keys: str) -> list[str]:
        found = (self.properties[key] for key in keys if key in self.properties)
        return [value for entry in found for value in entry.values]
