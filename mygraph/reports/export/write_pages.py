"""Run the audit or the viewer on a store, and write its page."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from mygraph.core.errors import NotFoundError
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.audit import Audit, audit
from mygraph.reports.analytics.background import with_background
from mygraph.reports.analytics.snapshot import load
from mygraph.reports.analytics.summary import summarise
from mygraph.reports.digest.run import read_digest
from mygraph.reports.export import files
from mygraph.reports.export.view import Selection
from mygraph.store.exports import in_store
from mygraph.store.layout import Layout
from mygraph.store.store import Store

# A page folds its lists, so it has room for more of each than the JSON has.
_FEWEST_ON_A_PAGE = 300


@dataclass(frozen=True)
class WrittenPage:
    path: Path
    nodes: int
    edges: int
    has_canvas: bool


def run_audit(
    store: Store,
    *,
    max_items: int = 25,
    max_communities: int = 12,
    since: str = "",
    html: Path | bool = False,
) -> tuple[Audit, WrittenPage | None]:
    """With `html`, also writes the report: there, or if it is True, into the store."""
    path = _page_path(store, None if html is True else html, "audit.html") if html else None
    result, page = audit_and_page(store, max_items, max_communities, since, with_page=bool(path))
    if path is None:
        return result, None
    from mygraph.reports.export.pages import has_canvas

    files.write(path, [page])
    return result, WrittenPage(path, result.stats.nodes, result.stats.edges, has_canvas())


def audit_and_page(
    store: Store,
    max_items: int = 25,
    max_communities: int = 12,
    since: str = "",
    *,
    with_page: bool = True,
    note_at: Callable[[str, str], str] | None = None,
) -> tuple[Audit, str]:
    """It writes no file, so that `mykg serve` can use it too."""
    in_a_list = max(max_items, _FEWEST_ON_A_PAGE) if with_page else max_items
    snapshot, digest = read_digest(store, in_a_list, since)
    analysis = Analysis(snapshot)
    result = audit(analysis, digest.cut(max_items), max_items, max_communities)
    result = replace(result, summary=summarise(result, store.inbox().tally()))
    if not with_page:
        return result, ""
    from mygraph.reports.export.report import report_page

    whole = replace(result, digest=digest)
    return result, report_page(analysis, whole, _name(store.layout), in_a_list, note_at)


def write_viewer(store: Store, selection: Selection, out: Path | None) -> WrittenPage:
    """Write the viewer, by default into the store, for the graph or a part of it."""
    from mygraph.reports.export.pages import has_canvas, viewer_page

    selection = store.read(selection.resolved)
    path = _page_path(store, out, "viz.html")
    snapshot = store.read(lambda graph: with_background(graph, load(graph)))
    html, shown = viewer_page(snapshot, selection, _name(store.layout))
    if not shown.nodes and not selection.is_whole:
        raise NotFoundError("No claim matches these filters. Loosen --query or --type.")
    return WrittenPage(files.write(path, [html]), len(shown.nodes), len(shown.edges), has_canvas())


def _page_path(store: Store, out: Path | None, name: str) -> Path:
    return files.destination(store, out) if out else in_store(store.layout, name)


def _name(layout: Layout) -> str:
    return layout.graph.parent.name if layout.parent else layout.graph.name
