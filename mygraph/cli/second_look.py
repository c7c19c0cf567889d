"""Ask about claims whose words have left their notes, and about unreviewed imports."""

from collections.abc import Sequence
from contextlib import suppress

from mygraph.cli.keys import at_terminal, read_answer, single_keys
from mygraph.cli.output import dim, say, styled, type_tag
from mygraph.memory import Memory
from mygraph.model.text import counted, one_line
from mygraph.model.vocabulary import ACCEPTED, MENTIONED_IN
from mygraph.pipeline.second_look import Doubted

_KEYS = {"k": True, "keep": True, "d": False, "drop": False, "s": None, "skip": None}
_ALL = {"K": True, "keep all": True, "D": False, "drop all": False}
_SHOWN = 5


def ask_again(memory: Memory, items: Sequence[Doubted], *, err: bool) -> None:
    with suppress(KeyboardInterrupt), single_keys():
        for number, item in enumerate(items):
            if item.keep is not None:
                continue
            alike = [
                other for other in items[number:] if bool(other.source_id) == bool(item.source_id)
            ]
            title = "Gone from its note" if item.source_id else "Unreviewed"
            say(dim(f"{number + 1}/{len(items)}"), styled(title, "yellow", bold=True), err=err)
            _show(memory, item, err)
            say(
                dim(f"k keep  d drop  s skip  q quit  K/D all {len(alike):,} like this"),
                indent=2,
                err=err,
            )
            while (answer := read_answer()) not in (*_KEYS, *_ALL):
                if answer in (None, "q", "quit") or not at_terminal():
                    return
            for decided in alike if answer in _ALL else [item]:
                decided.keep = (_KEYS | _ALL)[str(answer)]
            say(err=err)


def _show(memory: Memory, item: Doubted, err: bool) -> None:
    if not item.claim_id:
        source = memory.show(item.source_id, limit=1).node
        size = counted(len(item.edges), "name or link").replace("name or links", "names and links")
        say(one_line(f"{size} of {source.label}:"), indent=2, err=err)
        for edge in [*item.edges.values()][:_SHOWN]:
            say(
                one_line(edge.src if edge.type == MENTIONED_IN else edge.name, 110),
                indent=4,
                err=err,
            )
        return
    entry = memory.show(item.claim_id, limit=50)
    say(type_tag(entry.node.type), styled(one_line(entry.node.label), bold=True), indent=2, err=err)
    lost = [
        q
        for q in entry.quotes
        if not item.source_id or (q.source_id == item.source_id and q.is_gone)
    ]
    for quote in lost[:_SHOWN]:
        say(f'"{one_line(quote.excerpt, 300)}"', dim(one_line(quote.place)), indent=2, err=err)
    if item.now_reads:
        say(dim("The note now has:"), f'"{item.now_reads}"', indent=2, err=err)
    if not item.source_id and entry.node.status == ACCEPTED:
        say(dim("You have this claim. Dropping removes what was imported."), indent=2, err=err)
        return
    others = entry.quote_count - len(lost) if item.source_id else 0
    effect = (
        f"Dropping it leaves {counted(others, 'other quote')}."
        if others
        else "Dropping retracts it."
    )
    say(dim(effect), indent=2, err=err)
