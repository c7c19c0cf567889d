"""Validate links that were inferred from the graph.

No note states such a link, so it cites the evidence of the claims behind it. Each quote must be one
that the graph already holds for either end, and it keeps its proof and its kind of evidence.
"""

from dataclasses import replace
from pathlib import Path

from mygraph.core.candidates import Candidate, Refusal
from mygraph.core.commands import command_line
from mygraph.core.errors import InputError
from mygraph.core.printing import one_line
from mygraph.core.proof.validate import Validated
from mygraph.core.records import Edge, Json, edge_name
from mygraph.core.redaction import fit_to_keep
from mygraph.core.vocabulary import (
    ANSWERING_TYPES,
    CONFIDENCES,
    DERIVED_TYPES,
    LOW,
    MEDIUM,
    RELATION_TYPES,
    SOURCE,
    VERIFIED,
)
from mygraph.extract.candidates_file import read_json, well_formed
from mygraph.store.graph import Graph

# Closing a question or retiring a claim takes a note that says so.
_TYPES = [t for t in DERIVED_TYPES + RELATION_TYPES if t not in (*ANSWERING_TYPES, "SUPERSEDES")]
_TEXT = {"type": "string"}
_QUOTE = {
    "type": "object",
    "required": ["source_id", "excerpt"],
    "properties": {"source_id": _TEXT, "excerpt": _TEXT},
}
_PROPOSAL = {
    "type": "object",
    "required": ["src", "dst", "type"],
    "properties": {
        "src": _TEXT,
        "dst": _TEXT,
        "type": {"enum": _TYPES},
        "confidence": {"enum": list(CONFIDENCES)},
        "rationale": _TEXT,
        "quotes": {"type": "array", "items": _QUOTE},
    },
}


def read_proposals(path: Path) -> Json:
    """The JSON of a file that `discover --candidates` wrote."""
    data = read_json(path)
    fields = data if isinstance(data, dict) else {}
    if "source" in fields and "nodes" in fields:
        mend = command_line("ingest NOTE --candidates-file", str(path))
        raise InputError(
            f"{path}: this file holds claims from a note, not links from `discover`. Run `{mend}`."
        )
    if not isinstance(fields.get("proposals"), list):
        raise InputError(
            f'{path}: it has no list of "proposals". '
            f"`{command_line('discover --candidates FILE')}` writes one."
        )
    if fields.get("schema_version", 1) != 1:
        raise InputError(f"{path}: only schema_version 1 can be read. {_again()}")
    return fields


def validate_derived(graph: Graph, data: Json) -> Validated:
    """Each proposed link as a candidate, or as a refusal."""
    items, refused = well_formed(data, "proposals", _PROPOSAL)
    candidates: dict[tuple[str, ...], Candidate] = {}
    for item in items:
        result = _validate(graph, item)
        if isinstance(result, Refusal):
            refused.append(result)
        else:
            candidates.setdefault((result.type, *result.ends), result)
    return Validated(tuple(candidates.values()), tuple(refused))


def refreshed(graph: Graph, candidate: Candidate) -> Candidate | None:
    """A link that has waited, as it can be merged now. None if its ends have no quotes left.

    An adopted quote is respelled once its note is read; the link then cites each end's best.
    """
    edges = (edge for edge in candidate.edges if edge.evidence != VERIFIED)
    if all(graph.quoting(edge.source_id, edge.excerpt, candidate.ends) for edge in edges):
        return candidate
    item = proposal_json(candidate)
    del item["quotes"]
    result = _validate(graph, item)
    return None if isinstance(result, Refusal) else replace(candidate, edges=result.edges)


def proposal_json(candidate: Candidate) -> Json:
    """A derived link as discover's file spells it."""
    fields = ("src", "type", "dst", "confidence", "rationale")
    quotes = [{"source_id": edge.source_id, "excerpt": edge.excerpt} for edge in candidate.edges]
    return {**{name: getattr(candidate.edges[0], name) for name in fields}, "quotes": quotes}


def _validate(graph: Graph, item: Json) -> Candidate | Refusal:
    src, kind, dst = item["src"], item["type"], item["dst"]

    def refusal(reason: str, hint: str) -> Refusal:
        name = fit_to_keep(edge_name(src, kind, dst))
        return Refusal(name, reason, fit_to_keep(hint), edge=(src, kind, dst))

    for side in ("src", "dst"):
        if (node := graph.node(item[side])) is None:
            return refusal(f"orphan_{side}", f"{item[side]} is not in the graph. {_again()}")
        if node.type == SOURCE or src == dst:
            return refusal("bad_endpoint", "A link must join two different claims.")
    # knowledge-worker's proposals have no quotes.
    best = [edge for end in (src, dst) for edge in graph.mentions(end, 1) if edge.excerpt.strip()]
    edges: dict[str, Edge] = {}
    for quote in item.get("quotes", map(vars, best)):
        held = graph.quoting(quote["source_id"], quote["excerpt"], (src, dst))
        if not held or not held.excerpt.strip() or not graph.node(held.source_id):
            words = one_line(fit_to_keep(quote["excerpt"]), 80)
            return refusal("quote_not_held", f"Neither claim has the quote “{words}”. {_again()}")
        if held.evidence == VERIFIED and not graph.copies.bears_out(held):
            return refusal(
                "quote_not_held",
                f"mykg's copy of a note is damaged. Run `{command_line('check')}`.",
            )
        edge = Edge(src, dst, kind, held.source_id, held.excerpt, derived=True)
        edges[edge.key] = replace(
            edge,
            confidence=LOW if item.get("confidence") == LOW else MEDIUM,
            evidence=held.evidence,
            proof=held.proof,
            warnings=held.warnings,
            rationale=one_line(fit_to_keep(item.get("rationale", "")), 1000),
        )
    return Candidate(None, tuple(edges.values())) if edges else refusal("no_excerpt", "")


def _again() -> str:
    return f"Run `{command_line('discover --candidates FILE')}` again."
