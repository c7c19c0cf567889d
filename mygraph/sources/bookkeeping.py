"""What Logseq, Org, Notion and Obsidian put among a note's words."""

import re
from collections.abc import Iterator

from mygraph.core.source import Span
from mygraph.sources.document import Property

# Lines that keep a program's books.
_BOOKKEEPING = re.compile(
    r"^[ \t]*(?:(?:id|collapsed|heading|background-color|logseq\.[\w.-]+|(?:card|query)-[\w-]+)::.*"
    r"|(?:SCHEDULED|DEADLINE|CLOCK|CLOSED): [<\[].*|(?i::(?:LOGBOOK|PROPERTIES|END):|:id: .*)"
    r"|#\+(?i:(?:begin|end)_\w+|\w+:).*|</?aside>|\^[\w-]+)[ \t]*$",
    re.MULTILINE,
)
# What a program replaces with a list or a table.
_QUERY = re.compile(
    r"^([ \t>]*(?:- )?)(?:(```|~~~)(?:dataview(?:js)?|tasks|query|base)[ \t]*\n"
    r"(?:(?![ \t>]*\2).*\n){0,500}?[ \t>]*\2|\{\{query .*\}\}"
    r"|(?i:#\+begin_query\n(?:(?![ \t]*#\+).*\n){0,500}?[ \t]*#\+end_query))[ \t]*$",
    re.MULTILINE,
)
_ORG_CODE = re.compile(
    r"^([ \t]*(?:- )?)(#\+begin_(src|example|export|comment)\b.*)"
    r"(\n(?:(?![ \t]*#\+(?:begin|end)_\3).*\n)*+[ \t]*)(#\+end_\3)",
    re.MULTILINE | re.IGNORECASE,
)
_ORG_COMMENT = re.compile(r"^[ \t]*# .*", re.MULTILINE)
_NOT_A_BREAK = re.compile(r"[^\n]")

# `key:: value` in Logseq, and `#+key: value` or `:key: value` in Org.
_PROPERTY = re.compile(r"\s*+((?:- )?([\w.-]+)::|#\+(\w+):|:([\w-]+):(?=\s|$))(.*)")
_NAMES = {
    **{name: name for name in ("title", "alias", "tags", "type", "date", "created")},
    **{name: name for name in ("public", "icon", "filters")},
    **dict.fromkeys(("filetags", "roam_tags"), "tags"),
    **dict.fromkeys(("aliases", "roam_alias", "roam_aliases"), "alias"),
}
_NOTION_PROPERTIES = re.compile(r"# .*\n\n((?:[^:\n]{1,50}: .*(?:\n|\Z))+)(?:\n|\Z)")
# A relation, as in `Builders (Builders%201a1b….md)` or with the page's address.
NOTION_RELATION = re.compile(
    r"(?:: |(?<=\)), )([^\n]{1,200}?) "
    r"\((?:\S{0,500}%20[0-9a-f]{32}\.md|https://www\.notion\.so/\S{0,500}[0-9a-f]{32}[?\w=]*)\)"
)
ORG_LINK = re.compile(r"\[\[((?:id|file|https?):[^\[\]\n]{1,500})\]\[([^\[\]\n]{1,200})\]\]")
ORG_TAGS = re.compile(r"[ \t]:((?:[\w@]+:){1,20})[ \t]*$", re.MULTILINE)


def page_properties(text: str, start: int) -> dict[str, Property]:
    """Those at the top of a Logseq or Org page that mykg knows. The others are lines like any."""
    found: dict[str, Property] = {}
    while line := _PROPERTY.match(text, start):
        key, start = (line[2] or line[3] or line[4]).lower(), line.end()
        if (name := _NAMES.get(key)) and name not in found:
            values = _values(key, re.sub(r"\[\[|\]\]", "", line[5]).strip())
            span = Span(line.start(1), line.start(1) + len(line[0].strip()))
            found[name] = Property(tuple(map(_as_tag, values) if name == "tags" else values), span)
    return found


def _values(key: str, value: str) -> list[str]:
    if key.startswith("roam_"):
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', value)]
    if key == "filetags":
        return re.findall(r"[^\s:]+", value)
    return value.split(",") if key == "tags" else [value]


def _as_tag(name: str) -> str:
    return "-".join(name.split())


def notion_properties(text: str) -> Iterator[tuple[str, Property]]:
    """The tags, relations and dates among the `Key: value` lines below a Notion page's title."""
    block = _NOTION_PROPERTIES.match(text)
    for line in re.compile(r"(.+?): (.*)").finditer(text, *block.span(1)) if block else ():
        key, span = line[1].lower(), Span(*line.span())
        if NOTION_RELATION.search(line[0]):
            yield f"{key} relation", Property((line[2],), span)
        elif key in ("tags", "tag"):
            yield "tags", Property(tuple(map(_as_tag, line[2].split(","))), span)
        elif key.startswith(("date", "created")):
            yield key, Property((line[2],), span)


def without_bookkeeping(text: str) -> str:
    """With every word where it was, and Org's blocks of code fenced as Markdown's."""
    if "#+" in text:
        text = _ORG_CODE.sub(
            lambda code: code[1] + "```".ljust(len(code[2])) + code[4] + "`" * len(code[5]), text
        )
    text = _QUERY.sub(lambda query: _blank(query[0]), text)
    return _BOOKKEEPING.sub(lambda line: _blank(line[0]), text)


def without_page_marks(text: str, properties: dict[str, Property], *, is_org: bool) -> str:
    """Without a page's properties, or Org's comments, and with every word where it was."""
    for start, end in (entry.span for entry in properties.values()):
        text = text[:start] + _blank(text[start:end]) + text[end:]
    return _ORG_COMMENT.sub(lambda line: _blank(line[0]), text) if is_org else text


def _blank(text: str) -> str:
    return _NOT_A_BREAK.sub(" ", text)


def from_org(text: str) -> str:
    """An Org outline as the Markdown list that Logseq would show, on the same lines."""
    text = re.sub(r"^(\*+) ", lambda stars: "  " * (len(stars[1]) - 1) + "- ", text, flags=re.M)
    return re.sub(r"^#\+(title|alias|tags):", r"\1::", text, flags=re.M | re.I)
