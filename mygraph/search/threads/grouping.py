"""The items and threads of notes that need not be stored yet, by the rules of the index."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mygraph.core.records import Node
from mygraph.search.threads import joining, tables
from mygraph.sources.items import Item, split_into_items
from mygraph.sources.outline import Line


@dataclass(frozen=True)
class GroupedNote:
    series: str
    template: set[str]  # the wording of the lines that its neighbours repeat
    items: list[Item]
    names: list[joining.ThreadNames]  # of each item


def grouped(notes: Sequence[tuple[Node, list[Line]]]) -> list[GroupedNote]:
    """Each note comes with its outline. Only these notes count towards a template."""
    own = [tables.uses_in(source, lines) for source, lines in notes]
    uses = Counter[int]()
    for each in own:
        uses.update(each)
    found = []
    for (source, lines), keys in zip(notes, own, strict=True):
        series = tables.series_of(source)
        template = tables.wordings(lines, series, tables.commonest({k: uses[k] for k in keys}))
        items = split_into_items(lines, template)
        found.append(
            GroupedNote(series, template, items, [joining.names_of(i, series) for i in items])
        )
    places = [(note, at) for note in found for at, name in enumerate(note.names) if name.thread]
    places.sort(key=lambda place: place[0].items[place[1]].day)
    rows = (
        (number, item.day, note.series, item.key, name.subject, name.thread, name.subject)
        for number, (note, at) in enumerate(places)
        if (item := note.items[at]).day and (name := note.names[at])
    )
    for thread, _, number in list(joining.rejoined(rows, "")):
        note, at = places[number]
        note.names[at] = joining.ThreadNames(thread, note.names[at].section, note.names[at].subject)
    return found
