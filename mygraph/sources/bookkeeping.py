"""What Logseq, Org, Notion and Obsidian put among a note's words."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from mygraph.core.source import Span
from mygraph.sources.document import Property

# Lines that keep a program's books.
_BOOKKEEPING = re.compile(
    r"^[ \t]*(?:(?:id|collapsed|heading|background-color|logseq\.[\w.-]+|(?:card|query)-[\w-]+)::.*"
    r"|(?:SCHEDULED|DEADLINE|CLOCK|CLOSED): [<\[].*|(?i::(?:LOGBOOK|PROPERTIES|END):|:id: .*)"
    r'|- (?:State "\S+" +from|Note taken on \[|(?:Rescheduled|New deadline) from ").*'
    r"|#\+(?i:(?:begin|end)_\w+|\w+:).*|</?aside>|\^[\w-]+)[ \t]*$",
    re.MULTILINE,
)
# What a program replaces with a list or a table.
_QUERY = re.compile(
    r"^([ \t>]*(?:- )?)(?:(`{3,}+|~{3,}+) ?(?:dataview(?:js)?|tasks|query|base)[ \t]*\n"
    r"(?:(?![ \t>]*\2).*\n){0,500}?[ \t>]*\2|\{\{query .*\}\}"
    r"|(?i:#\+begin_query\n(?:(?![ \t]*#\+).*\n){0,500}?[ \t]*#\+end_query))[ \t]*$",
    re.MULTILINE,
)
_ORG_CODE = re.compile(
    r"^([ \t]*(?:- )?)(#\+begin_(src|example|export|comment)\b.*)"
    r"(\n(?:(?![ \t]*#\+(?:begin|end)_\3).*\n)*+[ \t]*)(#\+end_\3)",
    re.MULTILINE | re.IGNORECASE,
)
_LOGSEQ_BLOCK = re.compile(r"#\+(?<=- #\+)BEGIN_\w+")  # Its bullet has to stay.
_ORG_QUOTE = re.compile(
    r"#\+begin_(quote|verse)\b.*\n(?:(?![ \t]*#\+).*\n)*+[ \t]*#\+end_\1", re.IGNORECASE
)
_ORG_COMMENT = re.compile(r"^[ \t]*# .*", re.MULTILINE)
_NOT_A_BREAK = re.compile(r"[^\n]")

# `key:: value` in Logseq, and `#+key: value` or `:key: value` in Org.
_PROPERTY = re.compile(r"\s*+((?:- )?([\w.?/-]+(?: \w+){0,3})::|#\+(\w+):|:([\w-]+):(?=\s|$))(.*)")
_NAMES = {
    **{name: name for name in ("title", "alias", "tags", "type", "date", "created")},
    **{name: name for name in ("public", "icon", "filters")},
    **dict.fromkeys(("filetags", "roam_tags"), "tags"),
    **dict.fromkeys(("aliases", "roam_alias", "roam_aliases"), "alias"),
}
_NOTION_PROPERTIES = re.compile(r"# .*\n\n([^:\n]{1,50}: .*(?:\n.+)*)")
_NOTION_PAGE = (
    r"(?:https://(?:www\.notion\.so|app\.notion\.com)/\S{0,500}[0-9a-f]{32}[?\w=]*"
    r"|[^\s(]\S{0,500}%20[0-9a-f]{32}\.md)"
)
# As in `Builders (Builders%201a1b….md)`. Older exports give only the page's path or address.
_NOTION_RELATION = re.compile(
    rf"(?:: |, )(?:(?P<page>{_NOTION_PAGE})(?=, |$)"
    rf"|(?P<name>[^\[\n].{{0,200}}?) \({_NOTION_PAGE}\))"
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
        if _NOTION_RELATION.search(line[0]):
            yield f"{key} relation", Property((line[2],), span)
        elif key in ("tags", "tag", "labels"):
            yield "tags", Property(tuple(map(_as_tag, line[2].split(","))), span)
        elif key.startswith(("date", "created")):
            yield key, Property((line[2],), span)


def notion_relations(line: str) -> Iterator[tuple[str, Span]]:
    """The name of each page that a property leads to, and its place in the line."""
    for found in _NOTION_RELATION.finditer(line):
        name = found["name"]
        if address := found["page"]:
            name = re.split(r"(?:^|[ -])[0-9a-f]{32}", unquote(address.rpartition("/")[2]))[0]
            name = name.replace("-", " ") if "://" in address else name
        if name:
            yield name, Span(found.start() + 2, found.end())


def org_quotes(text: str) -> list[Span]:
    """Where Org and Logseq set off somebody else's words."""
    return [Span(*quote.span()) for quote in _ORG_QUOTE.finditer(text)] if "#+" in text else []


def without_bookkeeping(text: str) -> str:
    """With every word where it was, and Org's blocks of code fenced as Markdown's."""
    if "#+" in text:
        text = _ORG_CODE.sub(
            lambda code: code[1] + "```".ljust(len(code[2])) + code[4] + "`" * len(code[5]), text
        )
    text = _QUERY.sub(lambda query: _blank(query[0]), text)
    text = _LOGSEQ_BLOCK.sub(lambda opening: _blank(opening[0]), text)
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
    lines, indent = [], ""
    for line in text.split("\n"):
        if stars := re.match(r"(\*+) ", line):
            indent = "  " * len(stars[1])
            lines.append(f"{indent[2:]}- {line[stars.end() :]}")
        else:
            # What stands under a headline is a part of it, whether or not it is indented.
            lines.append(line if not line.strip() or line.startswith(indent) else indent + line)
    return re.sub(r"^#\+(title|alias|tags):", r"\1::", "\n".join(lines), flags=re.M | re.I)
