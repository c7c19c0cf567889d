"""An audit in a few plain sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from mygraph.core.commands import command_line
from mygraph.core.printing import counted, listed
from mygraph.core.vocabulary import ASSERTED, TASK, UNVERIFIED, VERIFIED
from mygraph.reports.analytics.audit import EDITED, GONE, NONE, Audit
from mygraph.reports.analytics.centrality import EXACT
from mygraph.reports.analytics.communities import LOUVAIN

_NAMED_KINDS = ("decision", "goal", TASK, "question", "idea", "blocker", "finding", "preference")
_EVIDENCE = {
    VERIFIED: "a quote that was found in the source",
    ASSERTED: "only an agent's or an import's word",
    UNVERIFIED: "a quote that is not verified yet",
    EDITED: "been edited to say what the quote does not",
    GONE: "only words that have left the notes",
    NONE: "no quote",
}


def summarise(audit: Audit, pending: int) -> tuple[str, ...]:
    """`pending` is the number of candidates in the inbox."""
    sentences = list(_sentences(audit))
    if pending:
        sentences.append(
            f"The inbox has {counted(pending, 'candidate')} for `{command_line('review')}`."
        )
    elif not audit.stats.semantic_nodes:
        sentences.append(
            f"Start with `{command_line('ingest NOTES')}`, or try `mykg seed --space demo`."
        )
    return tuple(sentences)


def caveats(methods: dict[str, str]) -> list[str]:
    """A sentence for each measure that was not computed in the reference way."""
    names = defaultdict(list)
    for name, method in methods.items():
        if method not in (EXACT, LOUVAIN):
            names[method].append(name.replace("core_number", "k-core"))
    return [
        f"{listed(group).capitalize()}: {method}.".replace("Pagerank", "PageRank")
        for method, group in names.items()
    ]


def _sentences(audit: Audit) -> Iterator[str]:
    stats, types = audit.stats, audit.standing_types
    if not stats.semantic_nodes:
        yield "Your memory holds no accepted claims yet."
        return
    held = Counter(types) + Counter(task=stats.tasks) - Counter(goal=stats.tasks)
    kinds = [counted(held[kind], kind) for kind in _NAMED_KINDS if held[kind]][:5]
    size = f"{counted(stats.semantic_nodes, 'claim')} from {counted(stats.source_nodes, 'source')}"
    among = f", among them {listed(kinds)}" if kinds and stats.semantic_nodes > 1 else ""
    yield f"Your memory holds {size}{among}."
    if stats.unlinked_nodes:
        yield f"{_have(stats.unlinked_nodes)} no link to another."
    evidence = audit.coverage.nodes_by_evidence
    if evidence[VERIFIED] == stats.semantic_nodes:
        yield f"Every claim {'still has' if stats.drifted_quotes else 'has'} {_EVIDENCE[VERIFIED]}."
    else:
        parts = (f"{_have(evidence[k])} {what}" for k, what in _EVIDENCE.items() if evidence.get(k))
        yield "; ".join(parts) + "."
    if stats.drifted_quotes:
        verb = "is" if stats.drifted_quotes == 1 else "are"
        noun = "other quote" if evidence[VERIFIED] == stats.semantic_nodes else "quote"
        yield f"{counted(stats.drifted_quotes, noun)} {verb} no longer in the notes."
    if doubted := stats.doubted_claims:
        verb = "claim or link needs" if doubted == 1 else "claims and links need"
        yield f"{doubted:,} {verb} a second look."


def _have(number: int) -> str:
    return f"{counted(number, 'claim')} {'has' if number == 1 else 'have'}"
