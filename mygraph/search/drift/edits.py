"""Whether a claim has been edited to say what its quote does not. The history tells."""

import re

from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import EVIDENCE_TYPES, NAME_TYPES, SOURCE, UNREVIEWED
from mygraph.core.words import content_words, words
from mygraph.store import forks
from mygraph.store.graph import Graph
from mygraph.store.history import is_rewritten

EDITED = "claim_edited"  # the warning
# Stop words that turn a claim round all the same.
_TURNING = {"before", "after", "more", "most", "on", "off", "over", "from", "only", "or"}
_CLAUSE_END = re.compile(r"[,;:.]\s|\s[-–—]\s")


def is_edited_away(graph: Graph, edge: Edge) -> bool:
    """Whether the claim now says something that neither this quote nor its first wording did."""
    if edge.type not in EVIDENCE_TYPES or not edge.excerpt or not is_rewritten(graph, edge.src):
        return False
    from mygraph.core.proof.support import says_no

    wordings = [Node.from_json(v.fields) for v in forks.versions(graph, edge.src) if v.fields]
    # A name asserts nothing.
    if not wordings or (now := wordings[0]).type in (*NAME_TYPES, SOURCE):
        return False
    first = next((n for n in reversed(wordings) if n.status != UNREVIEWED), wordings[-1])
    said = (first.label, first.body, edge.excerpt)
    if now.label != first.label and not any(_says_less(now.label, text) for text in said):
        return True
    if now.body in ("", first.body) or any(_says_less(now.body, text) for text in said):
        return False
    # A body that was empty may have been filled from another note.
    return bool(first.body) or (says_no(now.body) and not any(map(says_no, said)))


def _says_less(new: str, old: str) -> bool:
    """Whether `new` has only words of `old`, in their order, and denies what that denies."""
    from mygraph.core.proof.support import says_no

    ends = [*(end.start() for end in _CLAUSE_END.finditer(old)), len(old)]
    for end in ends:
        left = iter(_terms(old[:end]))
        if all(term in left for term in _terms(new)):
            return says_no(new) == says_no(old[:end])
    return False


def _terms(text: str) -> list[str]:
    return [
        term
        for word in words(text)
        for term in ([word] if word in _TURNING else sorted(content_words(word)))
    ]
