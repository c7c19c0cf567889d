"""What Logseq, Org and Notion put among a note's words."""

import re

from mygraph.core.source import Span
from mygraph.sources.document import Property

# Lines that keep a program's books.
BOOKKEEPING = re.compile(
    r"^[ \t]*(?:(?:id|collapsed|heading|background-color|logseq\.[\w.-]+|card-[\w-]+)::.*"
    r"|(?:SCHEDULED|DEADLINE|CLOCK): [<\[].*|:(?:LOGBOOK|PROPERTIES|END):|:id: .*"
    r"|#\+(?:BEGIN|END)_\w+.*|</?aside>|\^[\w-]+)[ \t]*$",
    re.MULTILINE,
)
_PROPERTY = re.compile(
    r"(title|alias|tags|type|date|created|public|icon|filters)::[ \t]*(.*)\n?", re.I
)


def page_properties(text: str, start: int) -> tuple[dict[str, Property], int]:
    """Logseq's `key:: value` lines at the top of a page, and where the page itself begins."""
    found = {}
    while line := _PROPERTY.match(text, start):
        name, value = line[1].lower(), re.sub(r"\[\[|\]\]", "", line[2]).strip()
        if name == "tags":
            value = ", ".join("-".join(tag.split()) for tag in value.split(","))
        found[name], start = Property((value,), Span(line.start(), line.end(2))), line.end()
    return found, start


def from_org(text: str) -> str:
    """An Org outline as the Markdown list that Logseq would show, on the same lines."""
    text = re.sub(r"^(\*+) ", lambda stars: "  " * (len(stars[1]) - 1) + "- ", text, flags=re.M)
    return re.sub(r"^#\+(title|alias|tags):", r"\1::", text, flags=re.M | re.I)
