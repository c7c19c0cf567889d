"""Nodes that may say or name the same thing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise

from mygraph.core.printing import without_addresses
from mygraph.core.records import Node
from mygraph.core.vocabulary import NAME_TYPES, RETIRED, SOURCE
from mygraph.core.words import content_words, words
from mygraph.search import tables
from mygraph.search.terms import terms
from mygraph.store.graph import Graph

_ALIKE, _NEAR = 0.6, 0.5
_MAX_TERMS = 1000


def near_duplicates(graph: Graph, node: Node) -> list[Node]:
    """Other nodes that may say or name the same thing, the likeliest first."""
    # Prefixes, so that Postgres and PostgreSQL find each other.
    prefixes = [f'"{phrase[1:-1][:5]}"*' for phrase in terms(node.label)]
    hits = tables.labelled(graph, prefixes, 30)
    others = filter(None, (graph.node(hit) for hit in hits if hit != node.id))
    scored = [(_likeness(node, other), other) for other in others]
    return [other for score, other in sorted(scored, key=lambda s: -s[0]) if score >= _ALIKE][:3]


def related_to(graph: Graph, text: str, limit: int, least: int = 2) -> list[Node]:
    """The standing claims that a stretch of a note names or may bear on, the likeliest first.

    A statement must share `least` words with it.
    """
    phrases = terms(text, _MAX_TERMS)
    tried = min(20 * limit, 30 + 2 * len(phrases))
    hits = tables.labelled(graph, phrases, tried)
    return most_related(filter(None, map(graph.node, hits)), text, limit, least)


def most_related(nodes: Iterable[Node], text: str, limit: int, least: int = 2) -> list[Node]:
    """The same among these nodes, which need not be in the graph."""
    # A long text has most common words somewhere, so they must stand together.
    lines = [content_words(line) for line in without_addresses(text).splitlines() if line.strip()]
    stretches = defaultdict(list)  # by word
    for number, (one, other) in enumerate(pairwise([set[str](), *lines])):
        for word in one | other:
            stretches[word].append(number)
    said = {*stretches}

    def share(node: Node) -> float:
        is_name = node.type in NAME_TYPES
        # The rules put a claim's subject before it, which another note may word otherwise.
        names = (node.label, *node.aliases, *([] if is_name else node.label.rsplit(": ", 1)[1:]))
        best = 0.0
        for name, wanted in zip(names, map(content_words, names), strict=True):
            # Most share one word and no more, which is quick to see.
            if len(wanted & said) < _NEAR * len(wanted):
                continue
            counts = Counter(number for word in wanted for number in stretches.get(word, ()))
            if not (shared := max(counts.values(), default=0)):
                continue
            is_one_name = is_name and (name in text or sum(wanted <= line for line in lines) > 2)
            if shared >= (2 if is_name else least) or is_one_name:
                best = max(best, shared / len(wanted))
        return best if best >= (_ALIKE if is_name else _NEAR) else 0

    scored = [(share(n), n) for n in nodes if n.type != SOURCE and n.status not in RETIRED]
    return [node for score, node in sorted(scored, key=lambda entry: -entry[0]) if score][:limit]


def _is_same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 5 and long.startswith(short))


def _likeness(one: Node, other: Node) -> float:
    """From 0 to 1: the share of content words in common, or of letters in two names."""
    if other.type == SOURCE or (one.type in NAME_TYPES) != (other.type in NAME_TYPES):
        return 0.0
    a, b = content_words(one.label), content_words(other.label)
    common = sum(any(_is_same_word(word, match) for match in b) for word in a)
    shared = common / max(len(a) + len(b) - common, 1)
    if one.type not in NAME_TYPES:
        return max(shared, _ALIKE if common == min(len(a), len(b)) >= 3 else 0.0)
    first, second = ("".join(words(node.label)) for node in (one, other))
    spelling = SequenceMatcher(None, first, second).ratio()
    return max(shared, spelling if spelling >= 0.85 else 0.0)
