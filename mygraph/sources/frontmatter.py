"""YAML front matter, read one entry at a time so that a broken entry spoils no other."""

import re
from contextlib import suppress
from typing import Any

import yaml

from mygraph.core.decoding import plain_text
from mygraph.core.ids import is_notion_page
from mygraph.core.source import Span
from mygraph.core.words import plain_spaces
from mygraph.sources.bookkeeping import notion_properties, page_properties
from mygraph.sources.document import Property

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_ENTRY = re.compile(r"""["']?([^\W\d][\w -]{0,40})["']?[ \t]*:(.*(?:\n(?:[ \t]|- ).*)*)""")
_ENTRIES = re.compile("^" + _ENTRY.pattern, re.MULTILINE)
_UNCLOSED = re.compile(r"(?:[a-z][\w-]*:.*(?:\n(?:[ \t]|- ).*)*(?:\n|\Z))+")
_MAX_YAML, _MAX_BRACKETS = 10_000, 50


def read_front_matter(text: str) -> tuple[dict[str, Property], int]:
    """The properties, by lower-case name, and the offset at which the note itself starts."""
    properties: dict[str, Property] = {}
    position = 0
    # A loop, because plugins sometimes put a second block after the first.
    while block := _next_block(text, position):
        span, position = block
        for entry in _ENTRIES.finditer(text, *span):
            place = Span(entry.start(), entry.start() + len(entry[0].rstrip()))
            if (name := entry[1].strip().lower()) not in properties:
                properties[name] = Property(_values(entry[2]), place)
    return properties, position


def read_properties(text: str, path: str) -> dict[str, Property]:
    """Those of its front matter, or that Logseq, Org or Notion write at the top of a page."""
    properties, body_start = read_front_matter(plain_spaces(text))
    notion = dict(notion_properties(text)) if is_notion_page(path) else {}
    return notion | page_properties(text, body_start) | properties


def tags_in(entry: Property) -> list[str]:
    """They may be parted by spaces or commas, and written as #tags, [[links]] or in quotes."""
    return re.findall(r"""[^\s,#\[\]"'](?:[^\s,#\[\]"]*[^\s,#\[\]"'])?""", " ".join(entry.values))


def _next_block(text: str, position: int) -> tuple[Span, int] | None:
    opening = _OPENING.match(text, position)
    if not opening:
        return None
    start = opening.end()
    closing = _CLOSING.search(text, start)
    # A note may open with a horizontal rule, and an unclosed block may be followed by one.
    if closing and _is_yaml_like(text[start : closing.start()]):
        return Span(start, closing.start()), closing.end()
    unclosed = _UNCLOSED.match(text, start)
    return (Span(*unclosed.span()), unclosed.end()) if unclosed else None


def _is_yaml_like(block: str) -> bool:
    runs = [run.strip("\n") for run in re.split(r"\n\s*\n", block) if run.strip()]
    opens_well = all(_ENTRY.match(re.sub(r"\A(?:#.*\n)+", "", run).lstrip()) for run in runs)
    return opens_well and not re.search(r"\n\n#{1,6} ", block)


def _values(raw: str) -> tuple[str, ...]:
    value: Any = None
    # PyYAML is slow on a long value, and quadratic in its nesting.
    if len(raw) <= _MAX_YAML and raw.count("[") + raw.count("{") <= _MAX_BRACKETS:
        with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
            # Every scalar stays a string: the title `No` is not false, and `1.10` is not 1.1.
            value = yaml.load(raw.expandtabs(2), yaml.BaseLoader)
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        # Unquoted colons and [[wikilinks]] are common, and mean just what they look like.
        raw = raw.strip()
        is_list = raw.startswith(("[", "- "))
        items = re.split(r"[,\n]", re.sub(r"^\[(?!\[)|(?<!\])\]$", "", raw)) if is_list else [raw]
        items = [item.strip().removeprefix("- ").strip("\"'") for item in items]
    return tuple(plain_text(item.strip()) for item in items if item.strip())
