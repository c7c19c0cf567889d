"""`mykg watch`: ingest the notes in some folders whenever they change."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from mygraph.changes.ingest.intake import IngestReport
from mygraph.changes.ingest.run import ingest
from mygraph.core.errors import InputError, missing_extra
from mygraph.core.places import real_path
from mygraph.extract.backends.choice import Choice
from mygraph.open_graph import OpenGraph
from mygraph.sources.folders import is_content_folder
from mygraph.store.layout import Layout


def watch(graph: OpenGraph, *folders: Path, using: Choice, accept: str) -> Iterator[IngestReport]:
    """Ingest the folders now, and again whenever a file in them is saved."""
    for _ in _saves(folders, graph.store.layout):
        with graph.store.unattended():
            report = ingest(graph, *folders, using=using, accept=accept)
        graph.close()  # so that the graph file is current while we wait
        yield report


def watchable(folders: Sequence[Path]) -> list[Path]:
    """The folders' real paths. Raises unless they exist and the extra is installed."""
    if folders and not find_spec("watchfiles"):
        raise missing_extra("Watching", "watch")
    roots = [*map(real_path, folders)]
    for root in roots:
        if not root.is_dir():
            raise InputError(f"{root}: this is not a folder. Name a folder of notes.")
    return roots


def with_news(reports: Iterable[IngestReport]) -> Iterator[tuple[IngestReport, set[object] | None]]:
    """Each with the faults that were told before it; or with None, if it has nothing to tell."""
    told: set[object] = set()
    for number, report in enumerate(reports):
        faults = {*report.errors, *report.passed_over, *report.withdrawn}
        yield report, told if not number or report.change or report.read or faults - told else None
        told = faults


def _saves(folders: Sequence[Path], layout: Layout) -> Iterator[None]:
    """Once when the watch has begun, so that no save is missed, and then after each burst."""
    roots, graph = watchable(folders), layout.root.graph
    from watchfiles import watch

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
