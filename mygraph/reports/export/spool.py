"""The graph's records, one at a time, for an export that need not hold them all."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import gettempdir
from typing import IO

from mygraph.core.change import EDGE, GRAPH, NODE
from mygraph.core.records import Edge, Json, Node
from mygraph.search.drift.now import PRIVATE, is_hidden, unsettled
from mygraph.store.disk import cannot_write
from mygraph.store.graph import Graph


class Spool:
    """They wait in a file, so that a long export holds up no writer. What is private is left out.

    Read the nodes first, and then the edges.
    """

    def __init__(self, graph: Graph, file: IO[bytes]) -> None:
        self.node_count = self.edge_count = 0  # of those that have been read
        self.fields: Json = (graph.record(GRAPH, GRAPH) or {}).get("fields", {})
        private = [edge for edge, place in unsettled(graph) if place.state == PRIVATE]
        self._private = {edge.key for edge in private}
        self._hidden = {edge.src for edge in private if is_hidden(graph, edge.src)}
        self._file = file
        try:
            file.seek(0)  # The graph may be read a second time, from a mended index.
            for kind, line in ((NODE, b"{%b}\n"), (EDGE, b"[%b]\n")):
                file.writelines(line % b",".join(batch) for batch in graph.rows(kind))
                file.write(b"\n")
            file.seek(0)
        except OSError as error:
            raise cannot_write(Path(gettempdir()), error) from None

    def nodes(self) -> Iterator[Node]:
        for batch in iter(self._file.readline, b"\n"):
            for key, fields in json.loads(batch).items():
                if key not in self._hidden:
                    self.node_count += 1
                    yield Node.from_json(fields)

    def edges(self) -> Iterator[Edge]:
        for batch in iter(self._file.readline, b"\n"):
            for edge in map(Edge.from_json, json.loads(batch)):
                is_private = self._private and edge.key in self._private
                if not is_private and self._hidden.isdisjoint((edge.src, edge.dst)):
                    self.edge_count += 1
                    yield edge
