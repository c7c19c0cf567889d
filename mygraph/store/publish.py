"""Keep the graph file in step with the journal, without ever destroying what only it holds."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.store import graphfile, history, splice
from mygraph.store.disk import cause, mend, read_chunks, set_aside
from mygraph.store.exports import keep_out_of_git
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout
from mygraph.store.reader import Reader

log = logging.getLogger(__name__)

_PUBLISHED = "published"


def publish(reader: Reader, *, wait: bool, look_closer: bool = False) -> None:
    """Write the graph file if it is stale, missing or altered. Failing is only a warning.

    With `look_closer` the file is read, whatever its size and time say.
    """
    try:
        if reader.has_changes() and (look_closer or not _is_published(reader)):
            with reader.lock.held(wait=wait):
                if failure := reader.read(lambda g: _write(g, reader.layout, look_closer)):
                    raise failure
    except BlockingIOError:
        pass  # Whoever holds the lock will write it.
    except StoreError as error:
        if not error.__cause__:  # Else the store cannot be read, which the command has said.
            log.warning("The graph file was not written. %s", error)
    except OSError as error:
        if not is_current(reader):  # It may be only the lock that cannot be written.
            log.warning(
                "%s is out of date and could not be written (%s). Nothing is lost. "
                "%s, and the next command writes it.",
                reader.layout.graph,
                cause(error),
                mend(error),
            )


def is_current(reader: Reader) -> bool:
    """Whether the graph file holds exactly what the journal says."""
    return reader.read(lambda graph: _holds_just(reader.layout.graph, graph))


def current_bytes(reader: Reader) -> Iterator[bytes]:
    """The graph file in chunks; rendered afresh if the one on disk is stale."""
    path = reader.layout.graph
    if not reader.has_changes():
        reader.read(Graph.counts)  # fails if the file is no graph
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


def _holds_just(path: Path, graph: Graph) -> bool:
    with suppress(OSError), path.open("rb") as file:
        chunks = graphfile.render(graph, _head_id(graph))
        return all(file.read(len(chunk)) == chunk for chunk in chunks) and not file.read(1)
    return False


def _write(graph: Graph, layout: Layout, look_closer: bool) -> OSError | None:
    """A failure is returned: raised inside a read, it would be taken for the index's."""
    head = _head_id(graph)
    try:
        for draft in layout.sidecar.glob("*.tmp"):
            draft.unlink()  # left by a writer that was killed
        seal = None if look_closer else splice.write(graph, head, layout.graph, layout.sidecar)
        seal = seal or _write_whole(graph, layout, look_closer)
    except OSError as error:
        return error
    with graph.index.writing():
        graph.index.put(_PUBLISHED, _signature(graph, layout))
        if seal:
            splice.remember(graph, seal)
    return None


def _write_whole(graph: Graph, layout: Layout, look_closer: bool) -> bytes | None:
    """Returns its last line. None if the file is as it should be already."""
    path, head, is_rebuilt = layout.graph, _head_id(graph), not graph.index.get(_PUBLISHED)
    written = graphfile.written_at(path) if path.exists() and path.stat().st_size else ""
    if written == head and (not (is_rebuilt or look_closer) or _holds_just(path, graph)):
        return None
    if why := _why_keep(graph, written, is_rebuilt):
        kept = set_aside(layout.set_aside, path.name, read_chunks(path))
        log.warning(
            "%s The old file is kept as %s; `%s` on that file brings in what was added to it.",
            why.format(path),
            kept,
            command_line("import"),
        )
    if not (path.exists() or layout.parent or history.was_adopted(graph)):
        keep_out_of_git(path)
    return graphfile.save(path, graphfile.render(graph, head), layout.sidecar)


def _why_keep(graph: Graph, written: str | None, is_rebuilt: bool) -> str:
    """Empty if the journal accounts for all that the old file holds."""
    if written == "":
        return ""
    if written and history.has_change(graph, written):
        if not (is_rebuilt and history.has_gaps(graph)):
            return ""
    elif is_rebuilt and history.was_adopted(graph):
        return "From now on mykg writes {} itself, and ignores edits to it."
    elif written is None:
        return (
            "{} was edited or damaged. mykg ignores edits to that file, and has written it again."
        )
    return "{} may hold changes that are missing from mykg's history."
