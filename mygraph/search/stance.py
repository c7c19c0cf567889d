"""Whether two statements agree or conflict, going by the words of their labels."""

from collections.abc import Iterator

from mygraph.core.records import Node
from mygraph.core.vocabulary import STATEMENT_TYPES, TASK
from mygraph.core.words import content_words
from mygraph.search import tables
from mygraph.search.likeness import related_to
from mygraph.search.opposition import CHOOSING, FRAME, REASON, gist_of, opposition, share_subject
from mygraph.search.terms import terms
from mygraph.store.graph import Graph

AGREES, CONFLICTS, TOUCHES = "agrees", "conflicts", "touches"

_WHETHER = content_words("stop drop keep start yet goal idea")
_MOST_ALIKE, _MOST_OF_A_SUBJECT = 10, 30


def topic_words(text: str) -> set[str]:
    """Those that say what a statement is about, and not why, whether or when."""
    return content_words(CHOOSING.sub("", REASON.sub("", text))) - FRAME - _WHETHER


def neighbours(graph: Graph, node: Node) -> list[Node]:
    """The graph's standing statements that have many of its words, or its subject."""
    gist = gist_of(node.label)
    words = CHOOSING.sub(r"\g<0> use", node.label)
    if gist.slot and gist.slot[0] == "home":
        words += " live based moved"
    found = related_to(graph, words, _MOST_ALIKE, least=1 if gist.slot else 2)
    if gist.subject:
        hits = tables.labelled(graph, terms(node.label.partition(": ")[0]), _MOST_OF_A_SUBJECT)
        held = filter(None, map(graph.node, hits))
        found += [n for n in held if share_subject(gist, gist_of(n.label)) and graph.holds(n.id)]
    return [*{other.id: other for other in found if other.type in STATEMENT_TYPES}.values()]


def near(graph: Graph, node: Node) -> Iterator[tuple[Node, str, str]]:
    """Those on the same matter, each with its stance and the reason."""
    for other in neighbours(graph, node):
        if found := _stance(node, other):
            yield other, *found


def may_answer(answer: Node, question: Node) -> bool:
    if (
        question.type != "question"
        or answer.type not in ("decision", "finding")
        or TASK in answer.tags
    ):
        return False
    said, asked = gist_of(answer.label), gist_of(question.label)
    shared = len((said.words | said.subject) & (asked.words | asked.subject))
    return bool(said.words & asked.words) and shared >= max(2, len(asked.words | asked.subject) / 2)


def conflict(earlier: Node, later: Node) -> str | None:
    """Why two statements seem not to hold together, if their labels put them on one subject."""
    old, new = gist_of(earlier.label), gist_of(later.label)
    is_shared = share_subject(old, new)
    if old.subject and new.subject and not (is_shared or old.is_personal):
        return None
    return opposition(earlier, later, on_one_subject=is_shared)


def _stance(ours: Node, theirs: Node) -> tuple[str, str] | None:
    one, other = gist_of(ours.label), gist_of(theirs.label)
    questions = [ours.type, theirs.type].count("question")
    if not questions and (reason := conflict(theirs, ours)):
        return CONFLICTS, reason
    shared, is_one_subject = len(one.words & other.words), share_subject(one, other)
    fewer, more = sorted((len(one.words), len(other.words)))
    if ours.id == theirs.id:
        return AGREES, ""
    if shared < max(2, fewer / 2, more / 3):
        is_headed_alike = is_one_subject and one.subject and other.subject
        return (TOUCHES, "They are on one subject.") if is_headed_alike else None
    if one.subject and other.subject and not is_one_subject:
        return None  # "Close it" under two tickets is two matters.
    if questions:
        return TOUCHES, (
            "They ask much the same." if questions == 2 else "One may bear on the other's question."
        )
    is_restated = shared == fewer >= 0.6 * more and bool(one.denied) == bool(other.denied)
    return AGREES if is_restated else TOUCHES, ""
