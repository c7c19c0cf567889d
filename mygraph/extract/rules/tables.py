"""The tasks of a table that has a column such as "Action" or "Task"."""

import re
from collections.abc import Iterator

from mygraph.core.source import Span
from mygraph.core.vocabulary import TASK
from mygraph.extract.rules import labels
from mygraph.extract.rules.draft import MAX_QUOTE, ProposalDraft
from mygraph.extract.rules.markers import bare_marker
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.sentences import Sentence
from mygraph.extract.rules.statements import Statement
from mygraph.extract.rules.tokens import tokens_of
from mygraph.sources.document import TABLE_ROW, Block

_COLUMN = re.compile(
    r"(?i)(?P<owner>owners?|who|assignees?|assigned(?: to)?|responsible)"
    r"|(?P<due>due(?: date| by)?|deadline|(?:by )?when|by)|(?P<status>status|state|done\??)"
)
_RULE = re.compile(r"[ \t]*\n[ \t>|:]*-[ \t|:-]*(?:\n|$)")
_DONE = re.compile(r"(?i)(?:done|completed?|closed|finished|yes)\b|\[?x\]?$|[✅✔✓]")
_DROPPED = re.compile(r"(?i)\W*(?:dropped|cancell?ed|rejected|won.t)\b")


def tasks_in_tables(draft: ProposalDraft) -> Iterator[Statement]:
    """Each is worded as in a list, "Order the tiles (Ines), due Friday", so that the two match."""
    outline = draft.outline
    columns: list[str] = []
    for row in (block for block in outline.blocks if block.kind == TABLE_ROW):
        if _RULE.match(draft.document.source.text, row.end):
            columns = _columns(outline, row)
        elif columns and row.end - row.start <= MAX_QUOTE:
            cells = dict(zip(columns, _cells(outline, row), strict=False))
            if task := _task(draft, row, cells):
                yield task


def _cells(outline: Outline, row: Block) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", outline.raw(row).removeprefix("|"))]


def _columns(outline: Outline, header: Block) -> list[str]:
    """What each holds, or nothing for a table such as "Key | Action", which is a manual's."""
    columns = [
        known.lastgroup or "" if (known := _COLUMN.fullmatch(name)) else bare_marker(name) or ""
        for name in map(labels.plain, _cells(outline, header))
    ]
    is_announced = header.parent and bare_marker(outline.plain(header.parent)) == TASK
    is_tracked = not {"owner", "due", "status"}.isdisjoint(columns)
    is_list = TASK in columns and (is_tracked or (is_announced and outline.day_of(header)))
    return columns if is_list and not outline.is_specimen(header) else []


def _task(draft: ProposalDraft, row: Block, cells: dict[str, str]) -> Statement | None:
    filled = {
        name: labels.plain(raw) for name, raw in cells.items() if not labels.is_placeholder(raw)
    }
    tokens = tokens_of(filled.get(TASK, ""), draft.people.person)
    status = labels.plain(cells.get("status", ""))
    if not tokens or cells[TASK].startswith("~~") or _DROPPED.match(status):
        return None
    text, owner = labels.statement(filled[TASK]), filled.get("owner", "")
    if owner:
        text += f" ({owner})"
    if due := filled.get("due"):
        text += f", due {due}"
    if _DONE.match(status):
        text += " (done)"
    span = Span(row.start, row.end)
    sentence = Sentence(row, span, row.start, tokens, marker=None, speaker="")
    return Statement(TASK, text, span, sentence, chance=1, is_marked=True, owner=owner)
