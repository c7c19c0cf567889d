"""Challenges to what has support, and to what serves a challenged goal."""

from collections import defaultdict

from mygraph.core.records import Edge
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink, named
from mygraph.reports.analytics.snapshot import Snapshot

_TYPE = "TENSION_WITH"


def tensions(snapshot: Snapshot, selector: LinkSelector) -> list[ProposedLink]:
    # For each node, an edge to each of its challengers, its supports and what serves it.
    challenges, supports, servers = (defaultdict[str, dict[str, Edge]](dict) for _ in range(3))
    for edge in snapshot.relations:
        if edge.type == "SUPPORTED_BY":
            supports[edge.src].setdefault(edge.dst, edge)
        elif edge.type in ("CHALLENGES", "SERVES"):
            (servers if edge.type == "SERVES" else challenges)[edge.dst].setdefault(edge.src, edge)

    # Each pair's score, and the node that is challenged.
    found: dict[tuple[str, str], tuple[int, str]] = {}
    for target, challengers in challenges.items():
        if snapshot.claims[target].type == "goal":
            # Lazily: a goal may have thousands of challengers, and as many servers.
            others = sorted(servers[target])
            pairs = (Pair(-1, src, dst) for src in sorted(challengers) for dst in others)
            for pair in selector.first(pairs, _TYPE):
                found.setdefault((pair.src, pair.dst), (1, target))
        for src in challengers if supports[target] else ():
            found[src, target] = len(supports[target]) + len(challengers), target

    def proposed(pair: Pair) -> ProposedLink:
        target = found[pair.src, pair.dst][1]
        if target == pair.dst:
            via, behind = sorted(supports[target]), [*supports[target].values()][:2]
            reason = f"The first challenges the second, which rests on {named(snapshot, via)}."
        else:
            via, behind = [target], [servers[target][pair.dst]]
            reason = f"The first challenges {named(snapshot, via)}, which the second serves."
        grounds = [challenges[target][pair.src], *behind]
        return ProposedLink.of(snapshot, pair, _TYPE, reason, via, grounds)

    ranked = sorted(Pair(-float(score), *ends) for ends, (score, _) in found.items())
    return [*map(proposed, selector.first(ranked, _TYPE))]
