"""The unlinked pairs of claims that are most worth a closer look, and what one found."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from scipy.sparse import csr_array

from mygraph.core.candidates import Refusal
from mygraph.core.printing import listed
from mygraph.core.records import Node
from mygraph.core.vocabulary import NAME_TYPES, TASK
from mygraph.core.words import content_words, words
from mygraph.extract.backends.choice import Usage
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.links import MissingLinks
from mygraph.reports.analytics.network import Network, incidence
from mygraph.reports.analytics.pairs import likely_pairs
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink

RELATED, CAUSES = "RELATES_TO", "CAUSES"
_ADDRESS = re.compile(r"[\w-]{1,60}\.[a-z]{2,6}/\S+")


@dataclass(frozen=True)
class PairVerdict:
    """`relation` is unrelated, related, a_causes_b or b_causes_a; without a model, unjudged."""

    a_id: str
    b_id: str
    a_label: str
    b_label: str
    relation: str
    rationale: str


@dataclass(frozen=True)
class JudgedPairs:
    answers: list[PairVerdict]
    proposals: list[ProposedLink]
    refused: list[Refusal]
    errors: list[str]
    unsent: list[str]
    usage: Usage | None


def likely(analysis: Analysis, limit: int) -> list[ProposedLink]:
    """The best of each kind of sign in turn, then claims that merely share one source."""
    selector, claims = LinkSelector(analysis, 3 * limit), analysis.snapshot.claims
    missing = MissingLinks(analysis, selector)
    kinds = (
        _alike(analysis, selector),
        missing.related(),
        missing.serves(),
        missing.co_mentions(2),
    )
    found = [proposed for row in zip_longest(*kinds) for proposed in row if proposed]
    pairs: dict[frozenset[str], ProposedLink] = {}
    for proposed in (*found, *(missing.co_mentions(1) if len(found) < 2 * limit else ())):
        ends = proposed.src, proposed.dst
        if all(selector.is_open(ends[0], kind, ends[1]) for kind in (RELATED, CAUSES)):
            pairs.setdefault(frozenset(ends), proposed)

    def is_dull(proposed: ProposedLink) -> bool:
        """Two names, or someone who was merely there."""
        types = {claims[proposed.src].type, claims[proposed.dst].type}
        return "person" in types or types <= {*NAME_TYPES}

    return sorted(pairs.values(), key=is_dull)[:limit]


def _bare(node: Node) -> str:
    """Without the subject that the rules put first: claims on one subject meet at its topic."""
    return _ADDRESS.sub("", node.label.rpartition(": ")[2])


def _alike(analysis: Analysis, selector: LinkSelector) -> list[ProposedLink]:
    """Statements that share rare words. Errands are left out: they all sound alike."""
    snapshot, ids = analysis.snapshot, analysis.network.ids
    stems = {
        key: set() if node.type in NAME_TYPES or TASK in node.tags else content_words(_bare(node))
        for key, node in snapshot.claims.items()
    }
    column: dict[str, int] = defaultdict(lambda: len(column))
    cells = [(row, column[stem]) for row, key in enumerate(ids) for stem in sorted(stems[key])]
    by_stem = incidence(cells, len(ids), len(column))
    rarity = np.log(1 + len(ids) / np.maximum(by_stem.sum(axis=0), 1))
    linked = Network.of(ids, snapshot.links).undirected
    shortlist = likely_pairs(csr_array(by_stem.multiply(np.sqrt(rarity))), linked)

    def score(src: str, dst: str) -> Pair | None:
        shared, fewer = stems[src] & stems[dst], min(len(stems[src]), len(stems[dst]))
        weight = sum(float(rarity[column[stem]]) for stem in sorted(shared))
        # Nearly the same words make a duplicate, which discover finds without asking.
        return Pair(-round(weight, 9), src, dst) if len(shared) < 0.7 * fewer else None

    def reason(pair: Pair) -> str:
        label = words(_bare(snapshot.claims[pair.src]))
        both = dict.fromkeys(f"“{w}”" for w in label if content_words(w) & stems[pair.dst])
        return f"Both say {listed([*both][:4])}, but nothing links them."

    best = selector.best(shortlist, score, RELATED)
    return [ProposedLink.of(snapshot, pair, RELATED, reason(pair), []) for pair in best]
