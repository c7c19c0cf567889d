"""Export the graph in a format that other tools read."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

from mygraph.core.errors import MykgError, UsageError, install_hint
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.snapshot import load
from mygraph.reports.export import files, rdf
from mygraph.reports.export.spool import Spool
from mygraph.store.exports import default_place
from mygraph.store.store import Store

_RDF_SYNTAX = {"ttl": "turtle", "jsonld": "json-ld", "graphml": None}


@dataclass(frozen=True)
class Exported:
    path: Path
    format: str
    nodes: int
    edges: int
    differences: list[str] | None  # None without a round trip


def export(
    store: Store, form: str | None, out: Path | None = None, *, round_trip: bool = False
) -> Exported:
    """`form` is ttl, jsonld or graphml. Without it, the suffix of `out` decides."""
    suffix = out.suffix[1:].lower() if out else ""
    form = form or (suffix if suffix in _RDF_SYNTAX else "jsonld")
    syntax = _RDF_SYNTAX.get(form)
    if round_trip and not syntax:
        raise UsageError("This format leaves out proofs and aliases. Use --round-trip with RDF.")
    if round_trip and not find_spec("rdflib"):
        raise MykgError(f"--round-trip needs {install_hint('rdf')}")
    path = files.destination(store, out or default_place(store.layout, f".{form}"))
    if round_trip and path.exists() and not path.is_file():
        raise UsageError("--round-trip reads the export back. Give --out a file.")
    if suffix in _RDF_SYNTAX and suffix != form:
        raise UsageError(f"{out} has the wrong suffix for --{form}. End the name in .{form}.")
    if not syntax:
        from mygraph.reports.export.graphml import graphml

        snapshot = store.read(load)
        files.write(path, graphml(Analysis(snapshot)))
        return Exported(path, form, len(snapshot.nodes), len(snapshot.edges), None)
    as_text = rdf.turtle if form == "ttl" else rdf.json_ld
    if round_trip:
        from mygraph.reports.export.rdf_reading import differences

        snapshot = store.read(load)
        nodes, edges = snapshot.nodes.values(), snapshot.edges
        files.write(path, as_text(rdf.resources(nodes, edges, snapshot.fields)))
        return Exported(path, form, len(nodes), len(edges), differences(snapshot, path, syntax))
    with TemporaryFile() as file:
        spool = store.read(lambda graph: Spool(graph, file))
        files.write(path, as_text(rdf.resources(spool.nodes(), spool.edges(), spool.fields)))
    return Exported(path, form, spool.node_count, spool.edge_count, None)
