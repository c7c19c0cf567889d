"""Check the parts of a store against each other, and mend what can be derived."""

import glob
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mygraph.changes.ingest.arrivals import lost_notes
from mygraph.changes.purge.reach import GRACE_DAYS, doomed_by, overdue
from mygraph.core.change import NODE, TOMBSTONE
from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.core.printing import counted, masked, one_line
from mygraph.core.vocabulary import REMARK, VERIFIED
from mygraph.open_graph import reread
from mygraph.search import tables
from mygraph.sources.notes import parse_note
from mygraph.store import forks, history
from mygraph.store.disk import cause, mend
from mygraph.store.graph import Graph
from mygraph.store.index import Index
from mygraph.store.journal import Position
from mygraph.store.publish import is_current, publish
from mygraph.store.store import Store
from mygraph.store.superseding import superseded_by_nothing, told_of_stranded
from mygraph.store.tally import held_in

OK, REPAIRED, NOTE, PROBLEM = "ok", "repaired", "note", "problem"

Found = Iterator[tuple[str, str]]  # a state and a message


@dataclass(frozen=True)
class Finding:
    """The state of one part of the store: ok, repaired, note or problem."""

    part: str
    state: str
    message: str


@dataclass(frozen=True)
class Diagnosis:
    paths: dict[str, Path]
    findings: list[Finding]


def doctor(store: Store, settings_file: Path) -> Diagnosis:
    """Check each part of the store, and rebuild those that can be derived."""
    layout = store.layout
    paths = {"graph": layout.graph, "store": layout.sidecar, "journal": layout.journal}
    paths |= {"sources": layout.sources, "index": layout.index, "inbox": layout.inbox}
    paths |= {"set-aside": layout.set_aside, "settings": settings_file}
    store.has_mended_index = False
    store.has_changes()  # Reading sets an unfinished last line aside.
    if store.has_lost_journal():
        return Diagnosis(paths, [Finding("journal", PROBLEM, store.journal.loss())])
    if not store.journal.size():
        size = held_in(store.read(Graph.counts).node_types)
        bare = f"It has {size}, and is slow to open until you run `{command_line('index')}`."
        graph = Finding("graph", NOTE, bare if layout.graph.exists() else "There is none yet.")
        secrets = (Finding("secrets", *each) for each in _run(_secrets, store))
        return Diagnosis(paths, [graph, *secrets])
    checks = {"journal": _journal, "index": _index, "graph": _graph_file, "sources": _sources}
    checks |= {
        "inbox": _inbox,
        "purge": _purge,
        "sync": _conflicts,
        "secrets": _secrets,
        "claims": _stranded,
    }
    with ExitStack() as stack:
        with suppress(OSError):  # A store that cannot be locked cannot be written to, either.
            stack.enter_context(store.lock.held())
        found = (
            Finding(part, *each) for part, check in checks.items() for each in _run(check, store)
        )
        return Diagnosis(paths, [*found])


def _run(check: Callable[[Store], Found], store: Store) -> Found:
    """One that fails does not keep the others from running."""
    try:
        yield from check(store)
    except StoreError as error:
        yield PROBLEM, str(error)
    except OSError as error:
        path = error.filename or store.layout.sidecar
        yield PROBLEM, f"{path}: cannot be mended ({cause(error)}). {mend(error)}, and try again."


def _journal(store: Store) -> Found:
    journal, damaged = store.journal, store.damaged_lines()
    yield from ((PROBLEM, journal.damage(line)) for line in damaged)
    if torn := journal.torn_lines():
        yield (
            NOTE,
            f"A change was cut short, perhaps by a crash, and is not in the graph: {torn[-1]}",
        )
    elif not damaged:
        yield OK, "This is the history of all changes, and none of it is damaged."


def _index(store: Store) -> Found:
    def agrees(graph: Graph) -> bool:
        fresh = Index(None)
        with closing(fresh):
            fresh.clear()
            fresh.replay(store.journal.read(Position(), repair=False), store.copies)
            return graph.index.agrees_with(fresh)

    is_right = store.read(agrees)
    # Even if it agrees: the tables of search and of other programs' tools were not compared.
    with suppress(OSError) if is_right else nullcontext():
        store.discard_index()
    if is_right and not store.has_mended_index:
        yield OK, "It matches the history."
    else:
        yield REPAIRED, "It was damaged or altered, and was built again."
    store.read(tables.catch_up)


def _graph_file(store: Store) -> Found:
    layout, was_current = store.layout, is_current(store)
    publish(store, wait=True, look_closer=True)
    if was_current:
        yield OK, "It matches the history."
    elif is_current(store):
        yield REPAIRED, "It was missing, out of date or edited, and was written again."
    else:
        yield PROBLEM, f"{layout.graph} cannot be written. Check the space and the permissions."
    kept = sorted(layout.set_aside.glob(f"*-{glob.escape(layout.graph.name)}"))
    # The first of an adopted graph is its original.
    for path in kept[store.read(history.was_adopted) :]:
        step = command_line("import", str(path))
        yield NOTE, f"`{step}` brings back any claims that only that earlier file has."


def _sources(store: Store) -> Found:
    ids = [key for key, _ in store.read(Graph.source_paths)]
    found = [each for key in ids for each in _source(store, key)]
    if any(state == REPAIRED for state, _ in found):
        store.discard_index()  # It may have been built without their passages.
        store.read(tables.catch_up)
    whole = f"{counted(len(ids), 'source')}, and each verified quote is in mykg's copy of its note."
    yield from found or [(OK, whole)]


def _source(store: Store, source_id: str) -> Found:
    source, edges = store.read(lambda graph: (graph.node(source_id), graph.citing(source_id)))
    if not source:
        return
    copies, place = store.copies, source.path or source.label
    quotes = [(edge, edge.proof.hash) for edge in edges.values() if edge.proof]
    quotes = [(edge, version) for edge, version in quotes if edge.evidence == VERIFIED]
    if not copies.load(source.hash):
        # A remark has no file, but its claim quotes all of it.
        said = (parse_note("", edge.excerpt).source for edge, _ in quotes)
        for text in said if source.kind == REMARK else filter(None, [reread(source)]):
            if text.hash == source.hash:
                copies.save([text])
                yield REPAIRED, f"Copied {place} again."
                break
    lost = Counter(version for edge, version in quotes if not copies.bears_out(edge))
    for version, count in lost.items():
        yield (
            PROBLEM,
            f"{store.layout.sources / version} is damaged or missing, so {counted(count, 'quote')} "
            f"of {source.label} cannot be checked. Restore that file from a backup. Or ingest the "
            f"note with --force, or run `{command_line('forget', source.id)}` if it is gone.",
        )


def _inbox(store: Store) -> Found:
    path, inbox = store.layout.inbox, store.inbox()
    inbox.examine()
    readings = inbox.readings()
    lost = store.read(lambda graph: lost_notes(graph, readings))
    is_gone = not (path.exists() and path.stat().st_size) and store.read(history.has_ingested)
    if lost or is_gone:
        notes = counted(len({source.id for source, _ in lost}), "note") if lost else "your notes"
        example = f", such as {lost[0][0].path}" if lost else ""
        yield (
            NOTE,
            f"{path} was lost or emptied, along with the unreviewed claims from "
            f"{notes}{example}. Run `{command_line('ingest')}` on those notes to find the "
            "claims again.",
        )
    else:
        yield OK, f"Waiting for `{command_line('review')}`: {inbox.tally()}."


def _purge(store: Store) -> Found:
    never = 365_000
    if store.read(lambda graph: graph.keys(TOMBSTONE) and doomed_by(graph, (), never).sources):
        yield PROBLEM, f"A purge was cut short. `{command_line('purge')}` finishes it."
    elif due := store.read(lambda graph: overdue(graph) and doomed_by(graph, ()).sources):
        what = f"{counted(len(due), 'source')} forgotten over {GRACE_DAYS} days ago"
        yield NOTE, f"A purge is due, for {what}. Run `{command_line('purge')}`."
    else:
        yield OK, "No forgotten note is due to be erased."


def _conflicts(store: Store) -> Found:
    if disputes := store.read(forks.disputes):
        what = f"Changed on two devices: {counted(len(disputes), 'claim')}."
        yield NOTE, f"{what} `{command_line('sync')}` shows both wordings, and settles them."


def _stranded(store: Store) -> Found:
    return ((NOTE, told_of_stranded(node)) for node in store.read(superseded_by_nothing))


def _secrets(store: Store) -> Found:
    """In every space, since hooks write to spaces that the owner never names."""
    yield from _secrets_in(store)
    for other in store.other_spaces():
        with other:
            yield from _secrets_in(other)


def _secrets_in(store: Store) -> Found:
    for key in store.read(lambda graph: graph.index.secret_holders()):
        node = store.read(partial(history.last_version, kind=NODE, key=key)) or {}
        place = node.get("path") or f"“{one_line(node.get('label', key), 60)}”"
        place += f", in the space {store.layout.space_name}" if store.layout.parent else ""
        step = f"`{command_line('purge', masked(key))}` erases it"
        if node.get("path") and not node.get("part"):
            step += " with that note's claims. To read the rest again, ingest the note with --force"
        yield NOTE, f"A key or password is stored from {place}. It is masked when shown. {step}."
