"""An audit in a few plain sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from mygraph.core.commands import command_line
from mygraph.core.printing import counted, listed
from mygraph.core.vocabulary import ASSERTED, TASK, UNVERIFIED, VERIFIED
from mygraph.reports.analytics.audit import EDITED, GONE, NONE, Audit
from mygraph.reports.analytics.centrality import EXACT
from mygraph.reports.analytics.communities import LOUVAIN
from mygraph.store.tally import Tally, claims_and_names

_NAMED_KINDS = ("decision", "goal", TASK, "question", "idea", "blocker", "finding", "preference")
_EVIDENCE = {
    VERIFIED: "a quote that was found in the source",
    ASSERTED: "no quote, only the word of an assistant or an import",
    UNVERIFIED: "a quote that is not verified yet",
    EDITED: "been edited to say what the quote does not",
    GONE: "only quotes that are no longer in the notes",
    NONE: "no quote",
}


def summarise(audit: Audit, waiting: Tally) -> tuple[str, ...]:
    """`waiting` is what the inbox holds."""
    sentences = list(_sentences(audit))
    if waiting.total:
        sentences.append(f"Waiting for `{command_line('review')}`: {waiting}.")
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
    claims, names = claims_and_names(types)
    size = counted(claims, "claim") + (f" and {counted(names, 'name')}" if names else "")
    among = f" The claims include {listed(kinds)}." if kinds and stats.semantic_nodes > 1 else ""
    yield f"Your memory holds {size} from {counted(stats.source_nodes, 'source')}.{among}"
    of_them = "Of the claims and names" if names else "Of the claims"
    if stats.unlinked_nodes:
        yield f"{of_them}, {_have(stats.unlinked_nodes)} no link to another."
    if past := claims_and_names(audit.counts["node_types"])[0] - claims:
        yield f"Not counted, because done or no longer true: {counted(past, 'claim')}."
    evidence = audit.coverage.nodes_by_evidence
    if evidence[VERIFIED] == stats.semantic_nodes:
        yield f"Every claim {'still has' if stats.drifted_quotes else 'has'} {_EVIDENCE[VERIFIED]}."
    else:
        parts = (f"{_have(evidence[k])} {what}" for k, what in _EVIDENCE.items() if evidence.get(k))
        yield f"{of_them}, {'; '.join(parts)}."
    if stats.drifted_quotes:
        verb = "is" if stats.drifted_quotes == 1 else "are"
        noun = "other quote" if evidence[VERIFIED] == stats.semantic_nodes else "quote"
        yield f"{counted(stats.drifted_quotes, noun)} {verb} no longer in the notes."
    if doubted := stats.doubted_claims:
        verb = "claim or link needs" if doubted == 1 else "claims and links need"
        yield f"{doubted:,} {verb} a second look."


def _have(number: int) -> str:
    return f"{number:,} {'has' if number == 1 else 'have'}"
