"""Hide some of a graph's links, and see whether TransE or Adamic-Adar finds them again.

Where TransE wins that trial, the links that it expects are proposed.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mygraph.core.vocabulary import ANSWERING_TYPES, RELATION_TYPES
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.network import SEED, Network, Numbers, Scores, incidence
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.analytics.transe import Floats, embed

TRANSE, ADAMIC_ADAR = "transe", "adamic_adar"
MOST_CLAIMS = 2000  # every pair of them is scored
FEWEST_HIDDEN = 30
_MOST_HIDDEN = 1000
_HIDDEN_SHARE = 0.2
_MOST_TYPES = 20
_MARGIN = 0.02
_PRECISION = 0.1

Mask = NDArray[np.bool_]

# Closing a question or retiring a claim takes a note that says so.
_PROPOSABLE = frozenset(RELATION_TYPES) - {*ANSWERING_TYPES, "SUPERSEDES"}
_MOST_TRIED = 20_000


@dataclass(frozen=True)
class TrialScores:
    mrr: float  # the mean reciprocal rank of one end of a hidden link, given the other
    precision: float  # the share of hidden links among the method's best pairs


@dataclass(frozen=True)
class Comparison:
    """`method` is the winner. There are no results if too few links could be hidden."""

    method: str
    claims: int
    hidden: int
    transe: TrialScores | None = None
    adamic_adar: TrialScores | None = None


@dataclass(frozen=True)
class LinkSample:
    """The linked claims, or a close-knit part of a large graph, with the relations among them."""

    ids: list[str]
    kinds: Numbers  # each claim's type
    is_telling: Mask
    types: list[str]
    triples: Numbers  # sorted rows of head, type and tail

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        network, snapshot = analysis.network, analysis.snapshot
        chosen = np.flatnonzero(network.degree)
        if len(chosen) > MOST_CLAIMS:
            chosen = _close_knit(network)
        numbers = {network.ids[n]: number for number, n in enumerate(chosen)}
        inside = (e for e in snapshot.relations if e.src in numbers and e.dst in numbers)
        links = sorted({(numbers[e.src], e.type, numbers[e.dst]) for e in inside})
        types = [name for name, _ in Counter(row[1] for row in links).most_common(_MOST_TYPES)]
        # The rarest types are taken as one, which has no name.
        codes = {name: code for code, name in enumerate(types)}
        triples = [(head, codes.get(name, len(types)), tail) for head, name, tail in links]
        kinds = np.unique([snapshot.claims[key].type for key in numbers], return_inverse=True)[1]
        is_telling = network.degree[chosen] <= max(20, len(network) / 3)
        rows = np.array(triples, dtype=np.intp).reshape(-1, 3)
        return cls([*numbers], kinds, is_telling, [*types, ""], rows)

    @cached_property
    def pairs(self) -> Numbers:
        """Each linked pair once, whatever the types and directions of its relations."""
        return np.unique(np.sort(self.triples[:, ::2], axis=1), axis=0)

    def without(self, pairs: Numbers) -> "LinkSample":
        is_gone = _marked(pairs, len(self.ids))[self.triples[:, 0], self.triples[:, 2]]
        return LinkSample(self.ids, self.kinds, self.is_telling, self.types, self.triples[~is_gone])

    def open_pairs(self) -> Mask:
        """Those that could be proposed."""
        is_open = ~_marked(self.pairs, len(self.ids)) & self.is_telling & self.is_telling[:, None]
        np.fill_diagonal(is_open, False)
        return is_open


def transe_scores(part: LinkSample, seed: int = SEED) -> tuple[Floats, NDArray[np.uint8]]:
    """For each head and tail, the score of their likeliest type of relation, and that type."""
    size = len(part.ids)
    embedding = embed(part.triples, size, len(part.types), seed)
    best, types = np.zeros((size, size), np.float32), np.zeros((size, size), np.uint8)
    for relation in np.unique(part.triples[:, 1]).tolist():
        heads, _, tails = part.triples[part.triples[:, 1] == relation].T
        # A relation is tried only between the types of claim that it already joins.
        is_known = np.zeros((part.kinds.max() + 1,) * 2, dtype=bool)
        is_known[part.kinds[heads], part.kinds[tails]] = True
        scores = embedding.likelihood(relation)
        scores *= is_known[part.kinds][:, part.kinds]
        # Distance alone ignores that some claims draw many links, which real notes do.
        out, into = (np.bincount(end, minlength=size) + len(end) / size for end in (heads, tails))
        scores *= np.sqrt(out)[:, None]
        scores *= np.sqrt(into)
        types[scores > best] = relation
        np.maximum(best, scores, out=best)
    return best, types


def adamic_adar_scores(part: LinkSample) -> Floats:
    """For each pair, the sum of 1 / ln(degree) over the neighbours that they share."""
    one_way = incidence(part.pairs.tolist(), len(part.ids), len(part.ids))
    linked = one_way + one_way.T
    weighted = linked.multiply(1 / np.log(np.maximum(linked.sum(axis=0), 2)))
    scores: Floats = (weighted @ linked).astype(np.float32).toarray()
    return scores


def hide(part: LinkSample, seed: int = SEED) -> Numbers:
    """A fifth of the linked pairs, at random, but never a claim's last: nothing could find that."""
    left = np.bincount(part.pairs.ravel(), minlength=len(part.ids))
    wanted = min(int(_HIDDEN_SHARE * len(part.pairs)), _MOST_HIDDEN)
    hidden: list[Numbers] = []
    for pair in np.random.default_rng(seed).permutation(part.pairs):
        if len(hidden) == wanted:
            break
        if left[pair].min() > 1 and part.is_telling[pair].all():
            left[pair] -= 1
            hidden.append(pair)
    return np.array(hidden, dtype=np.intp).reshape(-1, 2)


def compare(part: LinkSample, seed: int = SEED, fewest: int = FEWEST_HIDDEN) -> Comparison:
    """Neither method is told a hidden link's type or direction, as neither is for a missing one."""
    hidden = hide(part, seed)
    if len(hidden) < fewest:
        return Comparison(ADAMIC_ADAR, len(part.ids), len(hidden))
    rest = part.without(hidden)
    directed, _ = transe_scores(rest, seed)
    ours, our_ranks = assess(np.maximum(directed, directed.T), rest, hidden)
    theirs, their_ranks = assess(adamic_adar_scores(rest), rest, hidden)
    lead = our_ranks - their_ranks
    is_clear = lead.mean() >= max(_MARGIN, 2 * lead.std() / math.sqrt(len(lead)))
    # The owner sees only the top of the list, so a lead further down is not enough.
    is_useful = ours.precision >= _PRECISION and ours.precision > theirs.precision
    method = TRANSE if is_clear and is_useful else ADAMIC_ADAR
    return Comparison(method, len(part.ids), len(hidden), ours, theirs)


def assess(scores: Floats, rest: LinkSample, hidden: Numbers) -> tuple[TrialScores, Scores]:
    """Symmetric scores, and each hidden link's reciprocal rank. Ties count as if drawn by lot."""
    size = len(rest.ids)
    is_open, is_hidden = rest.open_pairs(), _marked(hidden, size)
    given, wanted = np.concatenate([hidden, hidden[:, ::-1]]).T
    rivals = np.where((is_open & ~is_hidden)[given], scores[given], -1)
    own = scores[given, wanted][:, None]
    ahead, level = (rivals > own).sum(axis=1), (rivals == own).sum(axis=1) + 1
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, size + 1))])
    ranks = ((harmonic[ahead + level] - harmonic[ahead]) / level).reshape(2, -1).mean(axis=0)

    is_counted = np.triu(is_open)
    values, is_right = scores[is_counted], is_hidden[is_counted]
    top = min(len(hidden), 50)
    last = np.sort(values)[-top]
    is_in = values > last
    found = is_right[is_in].sum() + (top - is_in.sum()) * is_right[values == last].mean()
    return TrialScores(round(float(ranks.mean()), 3), round(float(found / top), 3)), ranks


def _close_knit(network: Network) -> Numbers:
    """From the best linked claim, keep adding the one with the most links to those chosen.

    The claims of highest degree would not do: they need not link to each other.
    """
    degree = network.degree.tolist()
    queue = [(0, -links, number) for number, links in enumerate(degree) if links]
    heapq.heapify(queue)
    chosen, inward = set[int](), Counter[int]()
    while len(chosen) < MOST_CLAIMS:
        *_, number = heapq.heappop(queue)
        if number not in chosen:
            chosen.add(number)
            for other in network.neighbours(number) - chosen:
                inward[other] += 1
                heapq.heappush(queue, (-inward[other], -degree[other], other))
    return np.array(sorted(chosen), dtype=np.intp)


def _marked(pairs: Numbers, size: int) -> Mask:
    marks = np.zeros((size, size), dtype=bool)
    marks[pairs[:, 0], pairs[:, 1]] = marks[pairs[:, 1], pairs[:, 0]] = True
    return marks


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
