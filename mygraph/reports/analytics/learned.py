"""The links that TransE expects, for a graph on which it has won its trial."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from mygraph.core.vocabulary import ANSWERING_TYPES, RELATION_TYPES
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.analytics.trial import LinkSample, transe_scores

# Closing a question or retiring a claim takes a note that says so.
_PROPOSABLE = frozenset(RELATION_TYPES) - {*ANSWERING_TYPES, "SUPERSEDES"}
_MOST_TRIED = 20_000


def learned_links(
    snapshot: Snapshot, part: LinkSample, selector: LinkSelector
) -> list[ProposedLink]:
    """Each pair once, with its likeliest type and direction. It learns from all of `part`."""
    scores, types = transe_scores(part)
    # `part` lacks the derived links, and a pair that has one is decided.
    derived = {frozenset((edge.src, edge.dst)) for edge in snapshot.links if edge.derived}
    heads, tails = np.nonzero(part.open_pairs() & (scores > scores.T))

    def in_order() -> Iterator[ProposedLink]:
        for n in np.argsort(-scores[heads, tails], kind="stable")[:_MOST_TRIED]:
            head, tail = heads[n], tails[n]
            src, dst, step = part.ids[head], part.ids[tail], part.types[types[head, tail]]
            edge_type = step if step in _PROPOSABLE else "RELATES_TO"
            if selector.is_open(src, edge_type, dst) and frozenset((src, dst)) not in derived:
                # Three places, because float32 sums differ a little between processors.
                pair = Pair(-round(float(scores[head, tail]), 3), src, dst)
                yield _proposal(snapshot, pair, edge_type, step)

    return list(islice(in_order(), selector.limit))


def _proposal(snapshot: Snapshot, pair: Pair, edge_type: str, step: str) -> ProposedLink:
    """It quotes a link of the same type at each end, which is the nearest thing to a reason."""
    leaving = [e for e in snapshot.relations_of(pair.src) if (e.src, e.type) == (pair.src, step)]
    arriving = [e for e in snapshot.relations_of(pair.dst) if (e.dst, e.type) == (pair.dst, step)]
    reason = f"Their other links put them one {step or 'short'} step apart, but nothing links them."
    return ProposedLink.of(snapshot, pair, edge_type, reason, [], leaving[:1] + arriving[:1])
