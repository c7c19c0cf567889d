"""All that a graph has ever held, which is what a purge must look through."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from mygraph.core.change import EDGE, MERGED, NODE, PROPOSAL
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError
from mygraph.core.ids import name_key
from mygraph.core.printing import masked
from mygraph.core.records import Json
from mygraph.core.vocabulary import AGENT, IMPORT, PROVENANCE_TYPES, SOURCE
from mygraph.search.resolve import path_named
from mygraph.store.graph import Graph
from mygraph.store.history import every_version


class History:
    """Every node that there has ever been, and the sources that have mentioned it."""

    def __init__(self, graph: Graph) -> None:
        self.nodes: dict[str, list[Json]] = defaultdict(list)
        self.first_seq: dict[str, int] = {}
        for key, seq, fields in every_version(graph, NODE):
            self.nodes[key].append(fields)
            self.first_seq[key] = min(seq, self.first_seq.get(key, seq))
        for _, seq, proposal in every_version(graph, PROPOSAL):
            for node in proposal["nodes"]:
                self.nodes[node["id"]].append(node)
                self.first_seq.setdefault(node["id"], seq)
        self.cited: dict[str, set[str]] = defaultdict(set)
        # What a merge only lent to a claim, and a split or an undo took back, it never said.
        lent = {k for _, _, merge in every_version(graph, MERGED) for k in merge["edges"].values()}
        lent -= {k for merge in graph.records(MERGED).values() for k in merge["edges"].values()}
        for key, _, edge in every_version(graph, EDGE):
            if edge["type"] in PROVENANCE_TYPES and (key not in lent or graph.edge(key)):
                self.cited[edge["src"]].add(edge["dst"])

    def is_source(self, key: str) -> bool:
        return any(version["type"] == SOURCE for version in self.nodes.get(key, ()))

    def texts_of(self, claim: str) -> set[str]:
        """Its sources, less the agents and imports, whose words are on its own edges alone."""
        return {
            source
            for source in self.cited.get(claim, ())
            if not any(node.get("kind") in (AGENT, IMPORT) for node in self.nodes.get(source, ()))
        }

    def texts(self, source: str, *kinds: str) -> set[str]:
        """The hashes of its versions, if it is of one of these kinds."""
        return {node["hash"] for node in self.nodes.get(source, ()) if node.get("kind") in kinds}

    def named(self, name: str) -> list[str]:
        path, folded = path_named(name), name_key(name)
        tests: tuple[Callable[[Json], object], ...] = (
            lambda node: name in (node["id"], masked(node["id"])),
            lambda node: node.get("path") and Path(node["path"]).is_relative_to(path),
            lambda node: name_key(node["label"]) == folded,
        )
        for test in tests:
            if found := [key for key, versions in self.nodes.items() if any(map(test, versions))]:
                return found
        near = [key for key in self.nodes if key.startswith(name)][:3]
        mend = (
            f"Did you mean {' or '.join(near)}?"
            if near
            else f"`{command_line('list sources')}` may help."
        )
        raise NotFoundError(
            f"Nothing is called exactly {name!r}. "
            f"A purge needs the full id, wording or path. {mend}"
        )
