"""Erase sources from everything that the store keeps. This is the one rewrite of the journal."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mygraph.curation.doomed import Doomed
from mygraph.curation.plans import unseen
from mygraph.curation.reach import doomed_by
from mygraph.errors import StoreError
from mygraph.export.files import beside_graph
from mygraph.model.change import EDGE, NODE, PURGED, TOMBSTONE, Op, tombstone
from mygraph.search import tables
from mygraph.search.finder import Finder
from mygraph.store import cursors, logs
from mygraph.store.disk import encode
from mygraph.store.graph import Graph
from mygraph.store.history import every_version
from mygraph.store.layout import Layout
from mygraph.store.publish import publish
from mygraph.store.store import Store


@dataclass(frozen=True)
class Purge:
    sources: list[dict[str, str]]  # each has an id and a place
    claims: int
    standing_claims: int  # of those, how many had not been forgotten
    remarks: list[str]
    erased: bool = False


def purge(store: Store, names: Sequence[str], days: int, approve: Callable[[Purge], bool]) -> Purge:
    """`approve` is shown what would go, and the lock is not held while it decides."""
    shown = _summary(store.layout, store.read(lambda graph: doomed_by(graph, names, days)))
    if not (shown.sources or shown.claims) or not approve(shown):
        return shown
    with store.writing():
        doomed = store.read(lambda graph: doomed_by(graph, names, days))
        if _summary(store.layout, doomed).sources != shown.sources:
            raise StoreError("The graph changed meanwhile, so nothing was erased. Run this again.")
        # First an ordinary change. If we are killed after it, the next purge sees it and goes on.
        rows = (i.candidate for i in store.inbox().waiting())
        losing = {c.source_id for c in rows if doomed.is_in(encode(c.to_json()))}
        store.read(cursors.last)
        store.commit(PURGED, lambda graph: _last_rites(graph, doomed, losing), restoring=True)
        publish(store, wait=True)
        try:
            _erase(store, doomed)
        except OSError as error:
            raise StoreError(
                f"{store.layout.sidecar}: the purge stopped half way ({error.strerror}). "
                "Free some space or check the permissions, then run `mykg purge` to finish it."
            ) from error
        store.read(tables.catch_up)
    return replace(shown, erased=True)


def _summary(layout: Layout, doomed: Doomed) -> Purge:
    root = layout.parent or layout
    spaces = {name: root.space(name) for name in root.space_names()}
    remarks = [
        f"The space {name} has the same text. Purge it there too, with --space."
        for name, space in spaces.items()
        if space != layout and any((space.sources / text).exists() for text in doomed.versions)
    ]
    if files := _files_holding(layout, doomed):
        remarks.append(f"These files go whole: {', '.join(map(str, files))}.")
    sources = [{"id": key, "place": place} for key, place in doomed.sources.items()]
    return Purge(sources, len(doomed.claims), doomed.standing, [*doomed.remarks, *remarks])


def _files_holding(layout: Layout, doomed: Doomed) -> list[Path]:
    """Set-aside files, and the exports that lie where mykg chose to put them."""
    if not (doomed.sources or doomed.claims):
        return []
    exports = [
        beside_graph(layout, end) for end in (".jsonld", ".ttl", ".graphml", ".memory.jsonl")
    ]
    exports += beside_graph(layout.parent or layout, ".topics").glob("*/graph.jsonl")
    aside = (
        p for p in layout.set_aside.glob("*") if "torn-" in p.name or doomed.is_in(p.read_bytes())
    )
    return sorted([*filter(Path.is_file, exports), *aside])


def _last_rites(graph: Graph, doomed: Doomed, losing: set[str]) -> list[Op]:
    """Sources that are `losing` a waiting candidate will be read again by the next ingest."""
    ops = [Op.delete(NODE, key) for key in (*doomed.sources, *doomed.claims)]
    ops += [Op.delete(EDGE, key) for key in doomed.edges]
    ops += unseen(graph, losing) + cursors.marks(graph, doomed.claims | doomed.edges)
    names = (*doomed.sources, *doomed.versions, *doomed.asserted, *doomed.paths)
    # The count makes a second tombstone for one name a new record.
    turn = {"purge": graph.db.execute("SELECT max(seq) FROM changes").fetchone()[0]}
    return ops + [Op(TOMBSTONE, tombstone(name), turn) for name in names]


def _erase(store: Store, doomed: Doomed) -> None:
    """The journal comes last, since it tells what there is to erase."""
    layout = store.layout
    needed = store.inbox().erase(doomed.is_in) | store.read(lambda graph: _needed(graph, doomed))
    store.copies.erase_all_but(needed - doomed.versions)
    logs.erase_eval(layout, doomed.is_in)
    shutil.rmtree(layout.sidecar / "replies", ignore_errors=True)
    for path in (
        *layout.sidecar.glob("*.html"),
        *layout.sidecar.glob("*.tmp"),
        *_files_holding(layout, doomed),
    ):
        path.unlink()
    Finder(store, {}).erase_unused()
    store.discard_index()
    store.journal.rewrite(doomed.kept, lambda line: not doomed.is_in(line))
    # The graph file is written anew, and must not be set aside as it is.
    layout.graph.unlink(missing_ok=True)


def _needed(graph: Graph, doomed: Doomed) -> set[str]:
    nodes = (node for key, _, node in every_version(graph, NODE) if key not in doomed.sources)
    edges = (edge for key, _, edge in every_version(graph, EDGE) if key not in doomed.edges)
    return {n.get("hash", "") for n in nodes} | {e.get("proof", {}).get("hash", "") for e in edges}
