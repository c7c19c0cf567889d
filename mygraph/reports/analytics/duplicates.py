"""Claims that say or name the same thing in nearly the same words."""

import re
from collections import defaultdict
from difflib import SequenceMatcher

import numpy as np
from scipy.sparse import csr_array

from mygraph.core.ids import name_key
from mygraph.core.proof.support import says_no
from mygraph.core.records import Node
from mygraph.core.vocabulary import NAME_TYPES
from mygraph.core.words import content_words, words
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.network import incidence, likely_pairs
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink
from mygraph.search.opposition import gist_of, share_subject

_TYPE = "DUPLICATE_OF"
_SAME_WORDS, _SAME_LETTERS = 0.8, 0.88
# Labels that differ in these differ in meaning: v1 and v2, C and C++.
_TELLING = re.compile(r"\d+|[+#]+")
_NOISE = re.compile(r"[^\w+#]|_")


def duplicates(analysis: Analysis, selector: LinkSelector) -> list[ProposedLink]:
    """`dst` is the better connected of the two: the one to keep."""
    snapshot, ids = analysis.snapshot, analysis.network.ids
    claims = snapshot.claims

    def score(one: str, other: str) -> Pair | None:
        if claims[one].is_task:
            return None  # Copies of a task do no harm, and a chore may come round again.
        sameness = _sameness(claims[one], claims[other])
        src, dst = sorted((other, one), key=analysis.degree.__getitem__)
        return Pair(-sameness, src, dst) if sameness else None

    # A note that relates two claims takes them to be two.
    related = analysis.network.undirected
    shortlist = likely_pairs(_features([claims[i] for i in ids]), related, floor=0.55)
    # Of three that are alike, two merges make one.
    pairs = {pair.src: pair for pair in reversed(selector.best(shortlist, score, _TYPE))}
    return [
        ProposedLink.of(
            snapshot, pair, _TYPE, _reason(claims[pair.src], claims[pair.dst], pair), []
        )
        for pair in sorted(pairs.values())
    ]


def _reason(one: Node, other: Node, pair: Pair) -> str:
    how = "the same" if pair.minus_score == -1 else "nearly the same"
    what = "name" if one.type in NAME_TYPES else "wording"
    like = "another" if one.type == other.type else f"the {other.type}"
    return f"This {one.type} has {how} {what} as {like}."


def _names(node: Node) -> set[str]:
    """Without spaces and punctuation, so that "Open AI" is "OpenAI"."""
    names = (node.label, *node.aliases)
    return {" ".join([_NOISE.sub("", name_key(n)), *_TELLING.findall(n)]) for n in names} - {""}


def _features(nodes: list[Node]) -> csr_array:
    """Rows whose dot product is the cosine of their words' beginnings, plus one for a name.

    Claims share a word only if they agree in type, numbers and negation. Names of any type can
    share a whole name.
    """
    column: dict[object, int] = defaultdict(lambda: len(column))
    stems, names = [], []
    for row, node in enumerate(nodes):
        kind = node.type, says_no(node.label), *_TELLING.findall(node.label)
        stems += [(row, column[word[:5], kind]) for word in sorted(content_words(node.label))]
        family = "name" if node.type in NAME_TYPES else node.type
        names += [(row, column[name, family]) for name in sorted(_names(node))]
    by_word, by_name = (incidence(cells, len(nodes), len(column)) for cells in (stems, names))
    lengths = np.sqrt(np.maximum(np.diff(by_word.indptr), 1))
    return csr_array(by_word.multiply(1 / lengths[:, None]) + by_name)


def _sameness(one: Node, other: Node) -> float:
    """Zero if they are not alike enough."""
    if _names(one) & _names(other):
        return 1.0
    a, b = _stems(one), _stems(other)
    shared = set(a) & set(b)
    share = min(len(shared) / len({*a, *b}), 0.99)
    if one.type not in NAME_TYPES:
        gists = gist_of(one.label), gist_of(other.label)
        if all(gist.subject for gist in gists):
            # A long subject must not make up for what differs, nor like words for two subjects.
            ours, theirs = (content_words(gist.text) for gist in gists)
            if not share_subject(*gists) or len(ours & theirs) < _SAME_WORDS * len(ours | theirs):
                return 0
        # The order tells "A over B" from "B over A".
        is_in_order = [s for s in a if s in shared] == [s for s in b if s in shared]
        return share if share >= _SAME_WORDS and is_in_order else 0
    if len(a) == len(b) == 1 and not shared:
        spelling = SequenceMatcher(None, name_key(one.label), name_key(other.label)).ratio()
        return spelling if spelling >= _SAME_LETTERS else 0
    return share if share >= _SAME_WORDS else 0


def _stems(node: Node) -> list[str]:
    return [*dict.fromkeys(s for word in words(node.label) for s in sorted(content_words(word)))]
