"""One sync: for each space, take in what is new, hear of purges, and send what the folder lacks."""

import os
from collections.abc import Collection
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from mygraph.errors import InputError, StoreError, UsageError
from mygraph.model.progress import Progress, unwatched
from mygraph.model.text import command_line
from mygraph.pipeline.anchors import reread
from mygraph.store.disk import Lock, mend
from mygraph.store.store import Store
from mygraph.sync.conflicts import Conflict, conflicts
from mygraph.sync.devices import Devices, absolute
from mygraph.sync.folder import MARKER, Folder, Refused, is_sync_folder
from mygraph.sync.receive import Receiver
from mygraph.sync.send import Sender
from mygraph.sync.shrink import shrink
from mygraph.sync.sweep import sweep


@dataclass
class Moved:
    changes: int = 0
    sources: int = 0


@dataclass
class Waiting:
    files: list[str] = field(default_factory=list)  # not yet delivered whole
    changes: int = 0
    missing: list[str] = field(default_factory=list)  # the changes and sources that those need


@dataclass
class Synced:
    folder: Path
    created: bool
    spaces: list[str] = field(default_factory=list)
    received: Moved = field(default_factory=Moved)
    sent: Moved = field(default_factory=Moved)
    purged: list[str] = field(default_factory=list)  # the spaces in which a purge took effect
    replaced: int = 0  # batches that held something purged
    waiting: Waiting = field(default_factory=Waiting)
    refused: list[Refused] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)


def sync(store: Store, folder: Path, progress: Progress | None = None) -> Synced:
    root, devices, path = store.layout.root, Devices(store), absolute(folder)
    known, progress = devices.remembered(), progress or unwatched
    _check_place(path, root.sidecar, is_known=str(path) in known.folders)
    shared = Folder(path, root)
    try:
        report = Synced(path, created=not is_sync_folder(path))
        root.create()
        with Lock(root.sidecar / "sync.lock").held():
            shared.prepare()
            devices.use(path)
            shared.scan()
            names = {*root.space_names(), *(each.space for each in shared.batches.values())}
            report.spaces = sorted(names)
            for done, layout in enumerate(map(root.space, report.spaces)):
                progress("Syncing", done, len(names))
                is_open = layout == store.layout
                with nullcontext(store) if is_open else closing(Store(layout, reread)) as space:
                    _sync_space(space, shared, known.skipped, report)
            progress("Syncing", len(names), len(names))
            shared.save_listing()
    except OSError as error:
        raise StoreError(
            f"{error.filename or path}: the sync stopped ({error.strerror}). Nothing is lost. "
            f"{mend(error)}, then run it again."
        ) from error
    report.waiting.files = shared.incomplete
    report.refused += shared.refused
    return report


def _check_place(path: Path, sidecar: Path, *, is_known: bool) -> None:
    if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(sidecar)):
        raise UsageError(f"{path}: this is inside the store. Name a folder that devices share.")
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path}: this is a file. Name a folder that devices share.")
    if is_known and not is_sync_folder(path):
        cause = f"it no longer has {MARKER}" if path.exists() else "the sync folder is gone"
        raise InputError(
            f"{path}: {cause}. Mount or restore it, or name its new place. "
            f"`{command_line('sync', str(path))} --new` fills it again from this device."
        )


def _sync_space(store: Store, folder: Folder, skipped: Collection[str], report: Synced) -> None:
    space = store.layout.space_name
    if not store.has_changes() and store.layout.graph.exists():
        with store.writing():
            pass  # A bare graph file becomes the first change.
    receiver = Receiver(store, folder, skipped)
    receiver.run()
    refused = receiver.refused
    if store.has_changes():
        has_shrunk, bad_editions = shrink(store, folder)
        refused |= bad_editions
        with store.writing():
            report.purged += [space] * (sweep(store) or has_shrunk)
            sender = Sender(store, folder, refused)
        sender.run()
        report.sent.changes += sender.changes
        report.sent.sources += sender.sources
        report.replaced += sender.replaced
        report.conflicts += store.read(lambda graph: conflicts(graph, space))
    report.received.changes += receiver.changes
    report.received.sources += receiver.sources
    report.waiting.changes += len(receiver.waiting())
    report.waiting.missing += sorted(receiver.missing())
    report.refused += [Refused(*each) for each in refused.items()]
