"""Ask about claims whose words have left their notes, and about what agents and imports wrote."""

import shutil
import textwrap
from collections.abc import Sequence
from contextlib import suppress

from mygraph.changes.review.second_look import Doubted
from mygraph.changes.review.waiting import Queue
from mygraph.cli.output import dim, say, styled
from mygraph.cli.terminal import at_terminal, read_answer, single_keys
from mygraph.core.printing import one_line
from mygraph.store.store import Store

# Review's own keys for a verdict work here too.
_KEYS: dict[str, bool | None] = {
    **dict.fromkeys(("k", "keep", "a", "accept"), True),
    **dict.fromkeys(("d", "drop", "r", "reject"), False),
    **dict.fromkeys(("s", "skip")),
}
_ALL = {"K": True, "keep all": True, "D": False, "drop all": False, "S": None, "skip all": None}
_SHOWN = 5
_GONE, _PROPOSED, _UNREVIEWED = "Gone from its note", "Proposed", "Unreviewed"
_IN_BULK = {
    _GONE: "K leaves the old words current. D retracts those with no other evidence.",
    _PROPOSED: "K carries out every proposal, read or not.",
    _UNREVIEWED: "K accepts all that agents and imports wrote, read or not. D retracts it.",
}


def ask_again(store: Store, items: Sequence[Doubted], *, err: bool) -> bool:
    """False if the owner quits."""
    answered = set[str]()  # the kinds
    with suppress(KeyboardInterrupt), single_keys():
        for number, item in enumerate(items):
            if (title := _title(item)) in answered:
                continue
            alike = [other for other in items[number:] if _title(other) == title]
            say(dim(f"{number + 1}/{len(items)}"), styled(title, "yellow", bold=True), err=err)
            _show(store, item, err)
            keep = "k keep (do it)" if item.proposal else "k keep"
            keys = f"{keep}  d drop  s skip  q quit  K/D/S all {len(alike):,} like this"
            say(dim(keys), indent=2, err=err)
            if len(alike) > 1:
                say(dim(_IN_BULK[title]), indent=2, err=err)
            while (answer := read_answer()) not in (*_KEYS, *_ALL):
                if answer in (None, "q", "quit") or not at_terminal():
                    return False
            for decided in alike if answer in _ALL else [item]:
                decided.keep = (_KEYS | _ALL)[str(answer)]
            answered.update([title] if answer in _ALL else [])
            say(err=err)
        return True
    return False


def _title(item: Doubted) -> str:
    return _GONE if item.source_id else _PROPOSED if item.proposal else _UNREVIEWED


def _show(store: Store, item: Doubted, err: bool) -> None:
    """All of it, since a yes covers all of it."""
    row = Queue(store).described(item)
    for line in _wrapped(f"[{row.type}] {row.label}" if row.type else row.label):
        say(styled(line, bold=True), indent=2, err=err)
    extras = "  ".join(
        [*(f"also “{alias}”" for alias in row.aliases), *(f"#{t}" for t in row.tags)]
    )
    quotes, effects = [*dict.fromkeys(f'"{quote.excerpt}"' for quote in row.quotes)], row.effects
    if item.source_id:  # The title has said the first of these.
        quotes, effects = quotes[:_SHOWN], effects[1:]
    lines = [row.body, extras, *quotes, *effects]
    for line in (part for text in lines for part in _wrapped(text)):
        say(line, indent=2, err=err)
    say(dim(one_line(f"From {', '.join(row.sources)}.")), indent=2, err=err)


def _wrapped(text: str) -> list[str]:
    width = shutil.get_terminal_size().columns - 2 if at_terminal() else len(text) + 2
    return textwrap.wrap(one_line(text), max(width, 30), subsequent_indent="  ")
