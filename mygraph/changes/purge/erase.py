"""Erase sources from everything that the store keeps. This is the one rewrite of the journal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from mygraph.changes.curation.plans import unseen
from mygraph.changes.purge.doomed import Doomed
from mygraph.core.change import EDGE, NODE, PURGED, TOMBSTONE, Op, claim_tombstone, tombstone
from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.search import tables
from mygraph.search.service import SearchService
from mygraph.store import cursors, logs
from mygraph.store.disk import cause, encode, mend, remove
from mygraph.store.exports import beside_graph
from mygraph.store.graph import Graph
from mygraph.store.history import every_version
from mygraph.store.index import is_disk_trouble
from mygraph.store.layout import Layout
from mygraph.store.publish import publish
from mygraph.store.store import Plan, Store


def carry_out(
    store: Store, doomed: Doomed, *, synced: bool = False, also: Sequence[Op] = ()
) -> None:
    """The caller holds the lock. `synced` if it follows from another device's purge."""
    ops = _last_rites(doomed, store.read(lambda graph: graph.version))
    erase(store, doomed, [*ops, *also], "sync" if synced else "purge")


def erase(store: Store, doomed: Doomed, ops: Sequence[Op], command: str) -> None:
    """Commit `ops`, and then erase. If we are killed in between, the next `command` goes on."""
    _commit(store, doomed, lambda _: ops, synced=command == "sync")
    with _finishing(store, command):
        _erase_files(store, doomed, store.read(lambda graph: _needed(graph, doomed)))
        SearchService(store, {}).erase_unused()
        _rewrite(store, doomed.kept, {})


def erase_as_elsewhere(store: Store, doomed: Doomed, lesser: Mapping[str, Sequence[Op]]) -> None:
    """Cut changes down to what other devices' purges left of them. The caller holds the lock."""
    _commit(store, doomed, lambda _: [], synced=True)
    with _finishing(store, "sync"):
        _erase_files(store, doomed, store.read(lambda graph: _needed(graph, Doomed())))
        _rewrite(store, lambda op: op, lesser)
        SearchService(store, {}).erase_unused()


def require_whole_journal(store: Store) -> None:
    """A damaged line cannot be taken apart, and a purge destroys the other copies of its claims."""
    if damaged := store.damaged_lines():
        raise StoreError(f"{store.journal.damage(damaged[0])} Do that before you purge.")


def _commit(store: Store, doomed: Doomed, plan: Plan, synced: bool) -> None:
    """Sources that lose a waiting candidate will be read again by the next ingest."""
    require_whole_journal(store)
    rows = (item.candidate for item in store.inbox().waiting())
    losing = doomed.bereft | {c.source_id for c in rows if doomed.is_in(encode(c.to_json()))}
    erased = doomed.claims | doomed.edges
    store.read(cursors.last)
    store.commit(
        PURGED,
        lambda graph: [
            *plan(graph),
            *unseen(graph, losing - doomed.sources.keys()),
            *cursors.marks(graph, erased),
        ],
        restoring=True,
        synced=synced,
    )
    publish(store, wait=True)


@contextmanager
def _finishing(store: Store, command: str) -> Iterator[None]:
    try:
        yield
    except (OSError, StoreError) as error:
        fault = error.__cause__ or error
        if not is_disk_trouble(fault):
            raise StoreError(
                f"{error} Then run `{command_line(command)}` to finish the purge."
            ) from error
        raise StoreError(
            f"{store.layout.sidecar}: the purge stopped half way ({cause(fault)}). "
            f"{mend(fault)}, then run `{command_line(command)}` to finish it."
        ) from error
    store.read(tables.catch_up)


def files_holding(layout: Layout, doomed: Doomed) -> list[Path]:
    """Set-aside files, and the exports that lie where mykg chose to put them."""
    if not (doomed.sources or doomed.claims or doomed.edges or doomed.versions):
        return []
    exports = [
        beside_graph(layout, end) for end in (".jsonld", ".ttl", ".graphml", ".memory.jsonl")
    ]
    exports += beside_graph(layout.root, ".topics").glob("*/graph.jsonl")
    aside = (
        p for p in layout.set_aside.glob("*") if "torn-" in p.name or doomed.is_in(p.read_bytes())
    )
    return sorted([*filter(Path.is_file, exports), *aside])


def _last_rites(doomed: Doomed, version: int) -> list[Op]:
    ops = [Op.delete(NODE, key) for key in (*doomed.sources, *doomed.claims)]
    ops += [Op.delete(EDGE, key) for key in doomed.edges]
    names = (*doomed.sources, *doomed.versions, *doomed.asserted, *doomed.paths)
    stones = *map(tombstone, names), *map(claim_tombstone, doomed.claims)
    # The version makes a second tombstone for one name a new record.
    return ops + [Op(TOMBSTONE, stone, {"purge": version}) for stone in stones]


def _erase_files(store: Store, doomed: Doomed, needed: set[str]) -> None:
    layout = store.layout
    needed = needed | store.inbox().erase(doomed.is_in)
    store.copies.erase_all_but(needed - doomed.versions)
    logs.erase_eval(layout, doomed.is_in)
    for path in (
        *layout.sidecar.glob("replies/*"),
        *layout.sidecar.glob("*.html"),
        *layout.sidecar.glob("*.tmp"),
        *files_holding(layout, doomed),
    ):
        remove(path)


def _rewrite(
    store: Store, kept: Callable[[Op], Op | None], lesser: Mapping[str, Sequence[Op]]
) -> None:
    """The journal comes last, since it tells what there is to erase."""
    store.discard_index()
    store.journal.rewrite(kept, lesser)
    # The graph file is written anew, and must not be set aside as it is.
    remove(store.layout.graph)


def _needed(graph: Graph, doomed: Doomed) -> set[str]:
    nodes = (node for key, _, node in every_version(graph, NODE) if key not in doomed.sources)
    edges = (edge for key, _, edge in every_version(graph, EDGE) if key not in doomed.edges)
    return {n.get("hash", "") for n in nodes} | {e.get("proof", {}).get("hash", "") for e in edges}
