"""Whether a note's 04.03.2026 is in March or in April."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from mygraph.core.vocabulary import CHAT_KINDS, DATE_ORDERS, DAY_FIRST, MONTH_FIRST
from mygraph.sources.dates import WrittenDate, dates_with_the_year_last
from mygraph.sources.reading import SOURCE_CODE, Reading
from mygraph.sources.recognise import Found
from mygraph.store.graph import Graph
from mygraph.store.store import Store

_PLAIN, _UNSETTLED = "plain", "unsettled"
_MOST_NEIGHBOURS = 200  # stored notes that are looked at


def with_date_orders(store: Store, found: Iterator[Found]) -> Iterator[Found]:
    """Gives each note its `date_order`. Those that need their neighbours for that come last."""
    shown: dict[PurePath, set[str]] = defaultdict(set)  # by folder
    waiting: list[Reading] = []
    for note in found:
        if not isinstance(note, Reading) or note.kind in (*CHAT_KINDS, SOURCE_CODE):
            yield note
            continue
        dates = _dates_in(note.part or note.path, note.text)
        own = _orders_of(dates)
        shown[_folder_of(note)] |= own
        if not any(each.is_ambiguous for each in dates):
            yield replace(note, date_order=_PLAIN)
        elif order := _only(own):
            yield replace(note, date_order=order)
        else:
            waiting.append(note)
    everywhere = _only(set().union(*shown.values()))
    for folder in {*map(_folder_of, waiting)}:
        shown[folder] = shown[folder] or store.read(partial(_stored, folder=folder))
    for note in waiting:
        near = shown[_folder_of(note)]
        order = _only(near) or store.date_order or ("" if near else everywhere)
        yield replace(note, date_order=order or _as_before(store, note))


def why_undated(written: str) -> str:
    """For the owner, of a date that gave no day."""
    date = WrittenDate(written)
    if not date.is_ambiguous:
        return f"only its date: “{written[:40]}” is no clear day. Write it in the form 2026-03-04."
    return (
        f"only its date: {written} may be {date.day(DAY_FIRST)} or {date.day(MONTH_FIRST)}. "
        f'Set date_order to "{DAY_FIRST}" or "{MONTH_FIRST}" and ingest again.'
    )


def _folder_of(note: Reading) -> PurePath:
    return PurePath(note.path, note.part).parent


def _dates_in(path: str, text: str) -> list[WrittenDate]:
    place = PurePath(path)
    return [*dates_with_the_year_last(f"{place.parent.name}\n{place.stem}\n{text}")]


def _orders_of(dates: list[WrittenDate]) -> set[str]:
    return {order for each in dates if not each.is_ambiguous for order in each.orders}


def _only(orders: set[str]) -> str:
    return min(orders) if len(orders) == 1 else ""


def _stored(graph: Graph, folder: PurePath) -> set[str]:
    """What the folder's other notes show, where only some of them are read now."""
    orders: set[str] = set()
    beside = [
        each for each in graph.sources_in(str(folder)) if PurePath(each.path).parent == folder
    ]
    for source in beside[:_MOST_NEIGHBOURS]:
        if source.kind not in CHAT_KINDS and (copy := graph.copies.load(source.hash)):
            orders |= _orders_of(_dates_in(source.path, copy.text))
    return orders


def _as_before(store: Store, note: Reading) -> str:
    """So that a note which is read on its own keeps its date."""
    held = store.read(lambda graph: graph.sources_at(note.path, note.part))
    return next((each.date_order for each in held if each.date_order in DATE_ORDERS), _UNSETTLED)
