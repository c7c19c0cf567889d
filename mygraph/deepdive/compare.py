"""Where a note agrees or conflicts with what the graph has from other notes, going by words."""

import re
from collections.abc import Iterator, Sequence

from mygraph.deepdive.dive import AGREES, CONFLICTS, TOUCHES, Held, Point
from mygraph.model.candidates import Candidate
from mygraph.model.records import Node
from mygraph.model.vocabulary import STATEMENT_TYPES
from mygraph.model.words import content_words
from mygraph.proof.negation import says_no
from mygraph.search.entries import cite
from mygraph.search.likeness import related_to
from mygraph.store.graph import Graph

_PER_CLAIM = 3
_REASON = re.compile(r",? (?:because|since|so that|so) .*", re.IGNORECASE)
_PASSED_OVER = re.compile(r",? (?:instead of|rather than|in place of|and not) ", re.IGNORECASE)
_CHOOSING = re.compile(
    r"\b(?:us(?:e|es|ing)|cho(?:ose|se|sen)|pick(?:ed)?|adopt(?:ed)?|(?:go|going|went) with"
    r"|switch(?:ed|ing)? to|mov(?:e|ed|ing) to)\b",
    re.IGNORECASE,
)
_FRAME = content_words("decided decision agreed consensus longer never won't don't cannot")
_DISPOSING = content_words("accept approve close issue merge pr proposal reject favor favour go")
_CHOICES = ("decision", "preference")


def held_elsewhere(graph: Graph, node: Node, source: Node) -> Held | None:
    """None if only this note bears it out: a note does not agree with itself."""
    edges = (
        e for e in graph.mentions(node.id, 50) if not (e.proof and e.proof.hash == source.hash)
    )
    edge = next((edge for edge in edges if edge.source_id != source.id), None)
    return Held(node.id, node.label, cite(graph, edge)) if edge else None


def compare(graph: Graph, claims: Sequence[Candidate], source: Node) -> Iterator[Point]:
    for claim in claims:
        node, edge = claim.node, claim.edges[0]
        if not node or not edge.proof:
            continue
        found = [
            Point(kind, edge.excerpt, edge.proof.start, edge.proof.line, why, claim.id, held)
            for other in related_to(graph, _CHOOSING.sub(r"\g<0> use", node.label), 10)
            for kind, why in filter(None, [_stance(node, other)])
            if (held := held_elsewhere(graph, other, source))
        ]
        yield from sorted(found, key=lambda point: point.kind == TOUCHES)[:_PER_CLAIM]


class _Gist:
    """A label parted into its subject, what it says and what it passes over, less its reason."""

    def __init__(self, node: Node) -> None:
        subject, _, claim = _REASON.sub("", node.label).rpartition(": ")
        main, *passed = _PASSED_OVER.split(_CHOOSING.sub("use", claim), maxsplit=1)
        self.type = node.type
        self.subject = content_words(subject)
        self.is_denial = says_no(main)
        self.words = content_words(main) - _FRAME
        self.passed = content_words("".join(passed))


def _stance(ours: Node, theirs: Node) -> tuple[str, str] | None:
    if theirs.type not in STATEMENT_TYPES:
        return None
    one, other = _Gist(ours), _Gist(theirs)
    found = (AGREES, "") if ours.id == theirs.id else _by_words(one, other)
    if not (one.subject and other.subject):
        return found
    if len(one.subject & other.subject) >= 0.7 * len(one.subject | other.subject):
        return found or (TOUCHES, "They are on one subject.")
    # "Close it" under two tickets is two matters.
    is_telling = found and found[0] != TOUCHES and one.words & other.words - _DISPOSING
    return (
        (found[0], f"{found[1]} Their headings differ.".strip()) if found and is_telling else None
    )


def _by_words(one: _Gist, other: _Gist) -> tuple[str, str] | None:
    shared = len(one.words & other.words)
    only_ours, only_theirs = one.words - other.words, other.words - one.words
    fewer, more = sorted((len(one.words), len(other.words)))
    if shared < max(2, fewer / 2, more / 3):
        return None
    if (one.type == "question") != (other.type == "question"):
        return TOUCHES, "One may bear on the other's question."
    if one.type == "question":
        return TOUCHES, "They ask much the same."
    if one.passed & only_theirs or other.passed & only_ours:
        return CONFLICTS, "One passes over what the other chose."
    if one.is_denial != other.is_denial:
        is_same_matter = shared >= 0.75 * fewer
        return (CONFLICTS, "One denies what the other says.") if is_same_matter else (TOUCHES, "")
    if not (only_ours and only_theirs):
        return AGREES if shared >= 0.6 * more else TOUCHES, ""
    if all(any(map(str.isdigit, word)) for word in only_ours | only_theirs):
        return CONFLICTS, "Their figures differ."
    if one.type in _CHOICES and other.type == one.type and shared >= 0.6 * more:
        return CONFLICTS, "They seem to settle one matter in two ways."
    return TOUCHES, ""
