"""Keep the graph file in step with the journal, without ever destroying someone's edits to it."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from mygraph.errors import StoreError
from mygraph.store import graphfile, history
from mygraph.store.disk import read_chunks, replace_file, set_aside
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout
from mygraph.store.reader import Reader

log = logging.getLogger(__name__)

_PUBLISHED = "published"


def publish(reader: Reader, *, wait: bool) -> None:
    """Write the graph file if it is stale, missing or altered. Failing is only a warning."""
    try:
        if reader.has_changes() and not _is_published(reader):
            with reader.lock.held(wait=wait):
                reader.read(lambda graph: _write(graph, reader.layout))
    except BlockingIOError:
        pass  # Whoever holds the lock will write it.
    except (OSError, StoreError) as error:
        log.warning(
            "%s is out of date and could not be written (%s). The journal holds everything; "
            "the next command will try again.",
            *(reader.layout.graph, error),
        )


def look_closer(reader: Reader) -> None:
    """Have the next `publish` read the file, whatever its size and time say."""

    def forget_signature(graph: Graph) -> None:
        graph.db.commit()
        graph.index.put(_PUBLISHED, "unknown")

    reader.read(forget_signature)


def current_bytes(reader: Reader) -> Iterator[bytes]:
    publish(reader, wait=True)
    path = reader.layout.graph
    if path.exists() and (not reader.has_changes() or _is_published(reader)):
        return read_chunks(path)
    return iter(reader.read(lambda graph: list(graphfile.render(graph, _head_id(graph)))))


def _head_id(graph: Graph) -> str:
    last = history.head(graph)
    return last.id if last else ""


def _signature(graph: Graph, layout: Layout) -> str:
    """Changes when the graph or its file does. It only decides when to look closer."""
    with suppress(FileNotFoundError):
        stat = layout.graph.stat()
        return f"{_head_id(graph)} {stat.st_size} {stat.st_mtime_ns}"
    return "missing"


def _is_published(reader: Reader) -> bool:
    return reader.read(lambda g: g.index.get(_PUBLISHED) == _signature(g, reader.layout))


def _write(graph: Graph, layout: Layout) -> None:
    index, path, head = graph.index, layout.graph, _head_id(graph)
    is_rebuilt = not index.get(_PUBLISHED)
    # After damage to the journal, the old file may be the only copy of what was lost.
    may_hold_more = is_rebuilt and bool(index.damaged_lines())
    try:
        written = graphfile.written_at(path) if path.exists() else ""
        if written != "" and (may_hold_more or not history.has_change(graph, written or "")):
            log.warning(
                "From here on mykg writes %s itself, and does not read edits to it. "
                "The file that was there is kept as %s; `mykg import` takes its additions.",
                *(path, set_aside(layout.set_aside, path.name, read_chunks(path))),
            )
        if written != head or is_rebuilt:
            for draft in layout.sidecar.glob("*.tmp"):
                draft.unlink()  # left by a writer that was killed
            replace_file(path, graphfile.render(graph, head), layout.sidecar)
    except OSError as error:
        raise StoreError(error.strerror) from error
    index.db.commit()  # A read that turned into a write would not wait for other writers.
    index.put(_PUBLISHED, _signature(graph, layout))
