"""`mykg import`: tell what a file is, and bring it into a graph."""

import io
import json
from collections.abc import Callable
from pathlib import Path

from mygraph.compat.entities import tables as entity_tables
from mygraph.compat.formats import graphs, memory_server, oh_my_graph
from mygraph.compat.formats.imported import Imported
from mygraph.compat.topics import topic
from mygraph.core.errors import InputError
from mygraph.core.places import real_path
from mygraph.open_graph import OpenGraph, indexes_new_text
from mygraph.sources import streams
from mygraph.sources.chats import field

TakeEdits = Callable[[list[str]], bool]


@indexes_new_text
def import_path(graph: OpenGraph, given: Path, take_edits: TakeEdits) -> list[Imported]:
    """`take_edits` decides on the claims that the file words differently.

    Another program's tools get their tables now, or the first call would wait for them.
    """
    store = graph.store
    path = real_path(given)
    try:
        if path.is_dir():
            return oh_my_graph.read_folder(store, path, topic.catch_up)
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file. Name a graph file.")
        first = _first_line(path)
        if field(first, "type") in ("entity", "relation"):
            result = memory_server.read(store, path)
            store.read(entity_tables.catch_up)
            return [result]
        if field(first, "type") in ("node", "edge") and field(first, "data"):
            return oh_my_graph.read_folder(store, path, topic.catch_up)
        return [graphs.read(store, path, take_edits)]
    except RecursionError:
        raise streams.too_deep(path) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def _first_line(path: Path) -> object:
    """The first of its opening lines that is JSON on its own."""
    with path.open("rb") as file:
        head = file.read(4 * 2**20)
    text = io.StringIO(head.decode(json.detect_encoding(head), "replace"), newline=None)
    return next((value for _, value in streams.lines(text, path, lambda _: None)), None)
