"""Wait for the notes in some folders to change."""

import os
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from mygraph.errors import InputError, missing_extra
from mygraph.readers.folders import is_content_folder
from mygraph.store.layout import Layout


def changes(folders: Sequence[Path], layout: Layout) -> Iterator[None]:
    """Once when the watch has begun, so that no save is missed, and then after each burst."""
    if not find_spec("watchfiles"):
        raise missing_extra("watch", "watch")
    from watchfiles import watch

    roots = [Path(os.path.realpath(folder.expanduser())) for folder in folders]
    for root in (root for root in roots if not root.is_dir()):
        raise InputError(f"{root}: this is not a folder. Name a folder of notes.")
    graph = (layout.parent or layout).graph

    def is_content(_: object, name: str) -> bool:
        path = Path(name)
        ways = (path.relative_to(root).parts for root in roots if path.is_relative_to(root))
        is_seen = any(all(is_content_folder(step, "") for step in way) for way in ways)
        return path != graph and (is_seen or path.name == ".gitignore")

    has_begun = False
    # An editor saves in several steps. `step` is the quiet, in milliseconds, that ends a burst.
    for burst in watch(
        *roots, watch_filter=is_content, step=300, rust_timeout=500, yield_on_timeout=True
    ):
        if burst or not has_begun:
            has_begun = True
            yield
