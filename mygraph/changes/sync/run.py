"""One sync: for each space, take in what is new, hear of purges, and send what the folder lacks."""

from collections.abc import Collection
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from mygraph.changes.sync import access
from mygraph.changes.sync.batch import BatchContents
from mygraph.changes.sync.conflicts import Conflict, conflicts
from mygraph.changes.sync.devices import Devices, absolute, stopping_safely
from mygraph.changes.sync.folder import Folder, RefusedBatch, is_sync_folder
from mygraph.changes.sync.revive import Crossing, crossings, revive
from mygraph.changes.sync.shrink import shrink
from mygraph.changes.sync.sweep import sweep, sweep_barred
from mygraph.changes.sync.transfer import Receiver, Sender
from mygraph.core.change import TOMBSTONE
from mygraph.core.progress import Progress, unwatched
from mygraph.open_graph import OpenGraph, indexes_new_text, reread
from mygraph.store.layout import DEFAULT_SPACE
from mygraph.store.store import Store


@dataclass
class TransferCounts:
    changes: int = 0
    sources: int = 0


@dataclass
class Waiting:
    """What cannot be taken in yet, since the folder has not delivered all of it."""

    files: list[str] = field(default_factory=list)  # not yet delivered whole
    changes: int = 0
    missing: list[str] = field(default_factory=list)  # the changes and sources that those need


@dataclass
class SyncReport:
    folder: Path
    created: bool
    converted: bool = False  # plain batches were encrypted
    spaces: list[str] = field(default_factory=list)
    received: TransferCounts = field(default_factory=TransferCounts)
    sent: TransferCounts = field(default_factory=TransferCounts)
    purged: list[str] = field(default_factory=list)  # the spaces in which a purge took effect
    replaced: int = 0  # batches that held something purged
    waiting: Waiting = field(default_factory=Waiting)
    refused: list[RefusedBatch] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    crossed: list[Crossing] = field(default_factory=list)  # removals that met new evidence


@indexes_new_text
def sync(graph: OpenGraph, folder: Path, progress: Progress | None = None) -> SyncReport:
    """Exchange the changes and sources of every space through a shared folder."""
    store = graph.store
    devices, path = Devices(store), absolute(folder)
    with stopping_safely(path):
        devices.check_access(path)  # before the lock, which makes a store
        report = SyncReport(path, created=not is_sync_folder(path))
        with devices.locked():
            shared = devices.open(path)
            known = devices.remembered()
            awaited: list[str] = []
            if (trusted := known.converting.get(str(path))) is not None:
                awaited = access.convert(shared, trusted)
                report.converted = not report.created and (not awaited or awaited != trusted)
                devices.set_converting(path, awaited or None)
            shared.scan()
            stones = _sync_spaces(store, shared, known.skipped, report, progress or unwatched)

            def is_safe(contents: BatchContents) -> bool:
                return shared.has_all(contents, stones.get(contents.space, ()))

            shared.remove([name for name, each in shared.damaged.items() if is_safe(each)])
            access.clear(shared, awaited, is_safe)
            shared.save_listing()
    report.waiting.files = shared.incomplete
    report.refused += shared.refused
    return report


def _sync_spaces(
    store: Store, folder: Folder, skipped: Collection[str], report: SyncReport, progress: Progress
) -> dict[str, frozenset[str]]:
    """Returns each space's tombstones."""
    root, stones = store.layout.root, {}
    report.spaces = sorted({*root.space_names(), *(each.space for each in folder.batches.values())})
    # The default space comes first, since it says what is purged from all of them.
    names = sorted(report.spaces, key=lambda name: name != DEFAULT_SPACE)
    for done, layout in enumerate(map(root.space, names)):
        progress("Syncing", done, len(report.spaces))
        is_open = layout == store.layout
        with nullcontext(store) if is_open else closing(Store(layout, reread)) as space:
            _sync_space(space, folder, skipped, report)
            stones[layout.space_name] = space.read(lambda graph: graph.keys(TOMBSTONE))
    progress("Syncing", len(report.spaces), len(report.spaces))
    return stones


def _sync_space(store: Store, folder: Folder, skipped: Collection[str], report: SyncReport) -> None:
    space = store.layout.space_name
    if not store.has_changes() and store.layout.graph.exists():
        with store.writing():
            pass  # A bare graph file becomes the first change.
    before = store.read(lambda graph: graph.version)
    sent = {listed.id for each in folder.of_space(space).values() for listed in each.changes}
    receiver = Receiver(store, folder, skipped)
    receiver.run()
    refused = receiver.refused
    if store.has_changes():
        has_shrunk, bad_editions = shrink(store, folder)
        refused |= bad_editions
        with store.writing():
            if any([sweep(store), sweep_barred(store), has_shrunk]):
                report.purged.append(space)
            revive(store)
            sender = Sender(store, folder, refused)
        sender.run()
        report.sent.changes += sender.changes
        report.sent.sources += sender.sources
        report.replaced += sender.replaced
        report.conflicts += store.read(lambda graph: conflicts(graph, space))
        if before:  # To a new device it is all history.
            report.crossed += store.read(lambda graph: crossings(graph, space, before, sent))
    report.received.changes += receiver.changes
    report.received.sources += receiver.sources
    report.waiting.changes += len(receiver.waiting())
    report.waiting.missing += sorted(receiver.missing())
    report.refused += [RefusedBatch(*each) for each in refused.items()]
