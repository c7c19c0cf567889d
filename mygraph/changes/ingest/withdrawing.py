"""What an ingest takes back: notes that must no longer be read, and words that are now private."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mygraph.changes.ingest.arrivals import WithPrivateParts
from mygraph.changes.ingest.intake import Intake, Withdrawal
from mygraph.core.change import FORGOTTEN
from mygraph.core.commands import command_line
from mygraph.core.printing import counted
from mygraph.core.records import Node
from mygraph.sources.reading import Excluded
from mygraph.store.graph import Graph
from mygraph.store.history import last_version
from mygraph.store.store import Store

log = logging.getLogger(__name__)


def forget_excluded(store: Store, intake: Intake) -> list[Withdrawal]:
    """Forget, in every space, what an earlier ingest took from the places that this one skipped."""
    told = _forget(store, intake.excluded, set(intake.source_ids))
    for other in store.other_spaces() if told else ():
        with other, other.unattended():
            told += (_in_space(other, each) for each in _forget(other, intake.excluded, set()))
    return told


def erase_now_private(store: Store, intake: Intake) -> list[Withdrawal]:
    """Erase, in every space, the private parts of the notes that an ingest has just merged."""
    told = _erase(store, intake.with_private_parts)
    changed = {note.arrival.source.id for note in intake.notes}
    paths = {note.path for note in intake.with_private_parts if note.source_id in changed}
    paths |= {each.path for each in told}
    for other in store.other_spaces() if paths else ():
        with other, other.unattended():
            if held := other.read(lambda graph: [*filter(graph.sources_in, sorted(paths))]):
                again = Intake(other, None)
                again.read([*map(Path, held)])
                again.review(lambda _: None, {})
                told += (_in_space(other, e) for e in _erase(other, again.with_private_parts))
    return told


def _in_space(store: Store, told: Withdrawal) -> Withdrawal:
    done = "the text that is now private was erased" if told.is_erased else "it was forgotten"
    return replace(told, reason=f"{done} in the space {store.layout.space_name} too")


def _forget(store: Store, excluded: Sequence[Excluded], read: set[str]) -> list[Withdrawal]:
    found = store.read(lambda graph: {e: [*_sources(graph, e, read)] for e in excluded})
    found = {each: sources for each, sources in found.items() if sources}
    if not found:
        return []
    from mygraph.changes.curation.curator import Curator

    Curator(store).forget([source.id for sources in found.values() for source in sources])
    told = []
    for each, sources in found.items():
        why = (
            "it is outside the folder, and only a link led to it"
            if each.is_link
            else "git now ignores it"
        )
        back = command_line("restore", sources[0].id if len(sources) == 1 else each.path)
        reason = f"{why}, so mykg has forgotten it. `{back}` brings it back"
        told.append(Withdrawal(each.path, reason, is_erased=False))
    return told


def _sources(graph: Graph, excluded: Excluded, read: set[str]) -> Iterator[Node]:
    """Those that a walk found there, and that the owner has not asked for by name."""
    for source in graph.sources_in(excluded.path):
        if source.part:  # A walk reads chats, but an archive only if it is named.
            was_walked = not (excluded.is_link or source.path.lower().endswith(".zip"))
        elif excluded.is_link:  # A note that was named is labelled with its bare name.
            was_walked = source.label == excluded.label != Path(source.path).name
        else:  # One in a folder that was itself named has a shorter way.
            was_walked = f"/{excluded.label}/" in f"/{source.label}/"
        if not was_walked or source.overrides_ignore or source.id in read:
            continue
        if not last_version(graph, FORGOTTEN, source.id):
            yield source
        else:
            log.warning(
                "%s is skipped when its folder is ingested. "
                "It stays in the graph because you restored it; `%s` hides it.",
                source.path,
                command_line("forget", source.id),
            )


def _erase(store: Store, notes: Sequence[WithPrivateParts]) -> list[Withdrawal]:
    if not notes:
        return []
    from mygraph.changes.purge.private import erase_private

    told = []
    for note in notes:
        if (claims := erase_private(store, note.source_id, note.hash, note.parts)) is not None:
            along = f", with {counted(claims, 'claim')}" if claims else ""
            reason = f"the text that is now private was erased from mykg for good{along}"
            told.append(Withdrawal(note.path, reason, is_erased=True))
    return told
