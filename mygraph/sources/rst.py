"""reStructuredText as Markdown on the same lines. Directives become code, and comments go."""

import re
from collections.abc import Iterator

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

_SETTINGS = {
    "report_level": 5,  # Sphinx's directives and roles are unknown here, and no fault of the note.
    "halt_level": 5,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "syntax_highlight": "none",
    "line_length_limit": 2**31,
}
_ROLE = re.compile(r":[\w:.+-]+:`[~!]?([^`<]*?)\s*(?:<[^`]*>)?`")
_CONTAINERS = (
    nodes.section, nodes.bullet_list, nodes.enumerated_list, nodes.line_block,
    nodes.definition_list, nodes.definition_list_item,
    nodes.field_list, nodes.field, nodes.field_body,
)  # fmt: skip
# A comment, a link's target or a substitution, with the lines under it; and a title's underline.
_UNSEEN = re.compile(
    r"^( *)\.\.(?: (?![\w:.+-]+ ?::|\[).*)?$(?:\n+\1 .*)*|^([^\w\s])\2+ *$", re.MULTILINE
)
_FENCE = "~" * 12
_FARTHEST = 2000  # lines that are searched for a block's opening words


def from_rst(text: str) -> str:
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(_SETTINGS)
    document = utils.new_document("", settings)
    Parser().parse(text, document)
    page = _Page(text)
    page.add_all(document, level=0)
    page.fill_to(len(page.source))
    return "\n".join(page.lines)


class _Page:
    """The prose, each block on its own line. What lies between is kept as code, to be searched."""

    def __init__(self, text: str) -> None:
        self.lines: list[str] = []
        self.source = [*text.expandtabs().split("\n"), ""]
        self._indent = self._bullet = ""

    def add_all(self, parent: nodes.Element, level: int) -> None:
        for child in parent.children:
            if isinstance(child, nodes.Element):
                self._add(child, level)

    def fill_to(self, end: int) -> None:
        between = "\n".join(self.source[len(self.lines) : end])
        code = _UNSEEN.sub(lambda unseen: "\n" * unseen[0].count("\n"), between).split("\n")
        said = [number for number, line in enumerate(code) if re.search(r"\w", line)]
        if said and len(code) > 2:
            # The fences take the blank lines round it.
            first, last = max(said[0] - 1, 0), min(said[-1] + 1, len(code) - 1)
            indent = self._indent[:-2] if self._bullet.endswith("- ") else self._indent
            fenced = (indent + line for line in (_FENCE, *code[first + 1 : last], _FENCE))
            self.lines += [*[""] * first, *fenced]
        self.lines += [""] * (end - len(self.lines))

    def _add(self, node: nodes.Element, level: int) -> None:
        outer = self._indent
        if isinstance(node, nodes.title):
            self._put(node, f"{'#' * min(level, 6)} {_inline(node)}")
        elif isinstance(node, nodes.paragraph | nodes.term | nodes.line):
            self._put(node, _inline(node))
        elif isinstance(node, nodes.field_name):
            self._bullet = f"{outer}{node.astext()}: "
        elif isinstance(node, nodes.list_item | nodes.definition):
            self._indent, self._bullet = f"{outer}  ", f"{outer}- "
            self.add_all(node, level)
            self._indent, self._bullet = outer, ""
        elif isinstance(node, nodes.block_quote):
            self._indent = f"{outer}> "
            self.add_all(node, level)
            self._indent = outer
        elif isinstance(node, _CONTAINERS):
            self.add_all(node, level + isinstance(node, nodes.section))
            self._bullet = self._bullet if self._bullet.endswith("- ") else ""

    def _put(self, node: nodes.Element, text: str) -> None:
        """docutils' line numbers are often a little out, so the words have the last say."""
        opening = node.rawsource.partition("\n")[0].strip()
        start, given = len(self.lines), node.line or 0
        places = (given - 1, given - 2, *range(start, start + _FARTHEST))
        free = (place for place in places if start <= place < len(self.source))
        self.fill_to(next((place for place in free if opening in self.source[place]), start))
        first, *rest = text.split("\n")
        rest += [""] * (node.rawsource.count("\n") - len(rest))
        self.lines += [(self._bullet or self._indent) + first, *(self._indent + x for x in rest)]
        self._bullet = ""


def _inline(node: nodes.Node) -> str:
    return "".join(_pieces(node))


def _pieces(node: nodes.Node) -> Iterator[str]:
    for child in node.children:
        if isinstance(child, nodes.literal):
            yield f"`{child.astext()}`"
        elif isinstance(child, nodes.strong):
            yield f"**{child.astext()}**"
        elif isinstance(child, nodes.reference) and "name" in child and "refuri" in child:
            yield f"[{child.astext()}]({child['refuri']})"
        elif isinstance(child, nodes.problematic):
            yield _ROLE.sub(r"\1", child.astext())
        elif not isinstance(child, nodes.footnote_reference):
            yield child.astext()
