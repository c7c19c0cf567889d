"""Claims that say or name the same thing in nearly the same words."""

import re
from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from mygraph.analytics.analysis import Analysis
from mygraph.analytics.network import Network, incidence
from mygraph.analytics.pairs import likely_pairs
from mygraph.analytics.proposals import Open, Pair, Proposed
from mygraph.analytics.snapshot import Snapshot
from mygraph.model.ids import name_key
from mygraph.model.records import Node
from mygraph.model.vocabulary import NAME_TYPES
from mygraph.model.words import content_words, words
from mygraph.proof.negation import says_no
from mygraph.search.likeness import likeness

_TYPE = "DUPLICATE_OF"
_ALIKE = 0.8
# Labels that differ in these differ in meaning: v1 and v2, C and C++.
_TELLING = re.compile(r"\d+|[+#]+")
_SEPARATOR = re.compile(r"[\W_]+")


def duplicates(analysis: Analysis, is_open: Open, limit: int) -> list[Proposed]:
    """`dst` is the better connected of the two: the one to keep."""
    snapshot, ids = analysis.snapshot, analysis.network.ids
    nodes = [snapshot.claims[node_id] for node_id in ids]
    # A note that relates two claims takes them to be two.
    related = Network.of(ids, snapshot.relations).undirected
    shortlist = 2000 + 20 * limit + len(snapshot.declined)
    pairs = []
    for one, other in likely_pairs(_features(nodes), related, shortlist):
        if (score := _sameness(nodes[one], nodes[other])) >= _ALIKE:
            ends = sorted((ids[other], ids[one]), key=analysis.degree.__getitem__)
            pairs.append(Pair(-score, *ends))
    return [
        Proposed.of(snapshot, pair, _TYPE, _reason(snapshot, pair), [])
        for pair in is_open.first(sorted(pairs), _TYPE, limit)
    ]


def _reason(snapshot: Snapshot, pair: Pair) -> str:
    one, other = snapshot.claims[pair.src].type, snapshot.claims[pair.dst].type
    how = "the same" if pair.minus_score == -1 else "nearly the same"
    what = "name" if one in NAME_TYPES else "wording"
    return f"This {one} has {how} {what} as {'another' if one == other else f'the {other}'}."


def _names(node: Node) -> set[str]:
    """Without spaces and punctuation, so that "Open AI" is "OpenAI"."""
    return {_SEPARATOR.sub("", name_key(name)) for name in (node.label, *node.aliases)} - {""}


def _features(nodes: list[Node]) -> csr_array:
    """Rows whose dot product is the cosine of their words' beginnings, plus one for a name."""
    column: dict[str, int] = defaultdict(lambda: len(column))
    stems, names = [], []
    for row, node in enumerate(nodes):
        stems += [(row, column[word[:5]]) for word in sorted(content_words(node.label))]
        names += [(row, column[f"={name}"]) for name in sorted(_names(node))]
    by_word, by_name = (incidence(cells, len(nodes), len(column)) for cells in (stems, names))
    lengths = np.sqrt(np.maximum(np.diff(by_word.indptr), 1))
    return csr_array(by_word.multiply(1 / lengths[:, None]) + by_name)


def _sameness(one: Node, other: Node) -> float:
    are_names = one.type in NAME_TYPES and other.type in NAME_TYPES
    if not are_names and one.type != other.type:
        return 0
    if are_names and name_key(one.label) in map(name_key, other.aliases):
        return 1
    if are_names and name_key(other.label) in map(name_key, one.aliases):
        return 1
    marks = [(_TELLING.findall(node.label), says_no(node.label)) for node in (one, other)]
    if marks[0] != marks[1]:
        return 0
    if _names(one) & _names(other):
        return 1
    if one.type != other.type or (not are_names and _in_order(one, other) != _in_order(other, one)):
        return 0
    return min(likeness(one, other), 0.99)


def _in_order(node: Node, other: Node) -> list[str]:
    """The words that it shares with `other`. Their order tells "A over B" from "B over A"."""
    theirs = content_words(other.label)
    stems = (stem for word in words(node.label) for stem in sorted(content_words(word)))
    return [*dict.fromkeys(stem for stem in stems if stem in theirs)]
