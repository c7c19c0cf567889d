"""A rejection holds for its words, though a renamed heading or note gives them another id."""

from collections.abc import Iterator, Sequence

from mygraph.changes.merge import fingerprint, quote_fields
from mygraph.core.candidates import Candidate
from mygraph.core.records import Json, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import STATEMENT_TYPES
from mygraph.extract.backends import RULES
from mygraph.sources.notes import parse_note
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival
from mygraph.store.shapes import has_shape

_QUOTE = {"words": str, "version": str, "nth": int, "of": int}


def rejected_under_other_ids(
    graph: Graph, arrival: Arrival, note: SourceText, candidates: Sequence[Candidate]
) -> set[str]:
    """The ids of a note's candidates whose words the owner has rejected under another label."""
    statements = [c for c in candidates if c.type in STATEMENT_TYPES and not graph.node(c.id)]
    if not statements or not graph.node(arrival.source.id):
        return set()
    rejected: dict[tuple[str, str, int], Json] = {
        (claim_id.partition(":")[0], quote["words"], quote["nth"]): quote
        for claim_id, quote in _unmatched(graph, arrival.source.id, {c.id for c in candidates})
        # A model may be asked for a better wording of the very text that it misread.
        if arrival.extractor == RULES or quote["version"] != note.hash[:12]
    }
    found = set()
    for candidate in statements if rejected else ():
        now = quote_fields(candidate.edges[0], note)["quote"]
        then = rejected.get((candidate.type, now["words"], now["nth"]))
        if then and then["of"] <= now["of"]:
            found.add(candidate.id)
    return found


def _unmatched(graph: Graph, source_id: str, proposed: set[str]) -> Iterator[tuple[str, Json]]:
    """The id and quote of each statement that was rejected from this note, and is not proposed."""
    by_rules: dict[tuple[str, str], dict[str, Json]] = {}
    for verdict, seq in history.verdicts_on(graph, source_id):
        claim_id = str(verdict.get("id"))
        is_statement = claim_id.partition(":")[0] in STATEMENT_TYPES and " " not in claim_id
        if not is_statement or claim_id in proposed:
            continue
        if has_shape(verdict.get("quote"), _QUOTE):
            yield claim_id, verdict["quote"]
        elif source := history.node_as_of(graph, source_id, seq):
            # The first release recorded only the id. The note as it was then has the words.
            if (version := (source.path, source.hash)) not in by_rules:
                by_rules[version] = _quotes_by_rules(graph, source)
            if quote := by_rules[version].get(claim_id):
                yield claim_id, quote


def _quotes_by_rules(graph: Graph, source: Node) -> dict[str, Json]:
    from mygraph.extract.rules import RulesExtractor

    if not (copy := graph.copies.load(source.hash)):
        return {}
    document = parse_note(source.path, copy.text, source.kind, source.part)
    proposal = next(RulesExtractor(graph.named).extract([document]))
    return {
        each.node.id: fingerprint(each.quote.text, each.quote.start or 0, source.hash, copy)
        for each in proposal.nodes
    }
