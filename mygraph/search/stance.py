"""Whether two statements agree or conflict, going by the words of their labels."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mygraph.core.proof.support import says_no
from mygraph.core.records import Node
from mygraph.core.vocabulary import STATEMENT_TYPES, TASK
from mygraph.core.words import content_words
from mygraph.search.likeness import related_to
from mygraph.store.graph import Graph

AGREES, CONFLICTS, TOUCHES = "agrees", "conflicts", "touches"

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
# One can like many things, but lives and works in one place at a time.
_ONE_AT_A_TIME = {
    "home": re.compile(r"(.*?)\b(?:liv(?:es?|ing) in|based in|moved to) (.+)", re.IGNORECASE),
    "work": re.compile(r"(.*?)\bwork(?:s|ing)? (?:at|for) (.+)", re.IGNORECASE),
    "own": re.compile(r"((?:my|our) (?:\w+ ){1,2})is (?:now )?(.+)", re.IGNORECASE),
}
_TWO_WAYS = "They seem to settle one matter in two ways."
_FILLER = content_words("now currently still user owner")
_WHETHER = content_words(
    """doesn't didn't isn't aren't can't shouldn't stop drop keep start instead anymore actually
    finally going want need must always yet today goal idea plan"""
)


def topic_words(text: str) -> set[str]:
    """Those that say what a statement is about, and not why, whether or when."""
    return content_words(_CHOOSING.sub("", _REASON.sub("", text))) - _FRAME - _FILLER - _WHETHER


def near(graph: Graph, node: Node) -> Iterator[tuple[Node, str, str]]:
    """The graph's standing statements on the same matter, each with its stance and the reason."""
    gist = _gist(node.type, node.label)
    words = _CHOOSING.sub(r"\g<0> use", node.label) + (
        " live based moved" if gist.slot[0] == "home" else ""
    )
    for other in related_to(graph, words, 10, least=1 if gist.slot[0] else 2):
        if found := stance(node, other):
            yield other, *found


def may_answer(answer: Node, question: Node) -> bool:
    if (
        question.type != "question"
        or answer.type not in ("decision", "finding")
        or TASK in answer.tags
    ):
        return False
    said, asked = _gist(answer.type, answer.label), _gist(question.type, question.label)
    shared = len((said.words | said.subject) & (asked.words | asked.subject))
    return bool(said.words & asked.words) and shared >= max(2, len(asked.words | asked.subject) / 2)


class _Gist:
    """A label parted into its subject, what it says and what it passes over, less its reason."""

    def __init__(self, node_type: str, label: str) -> None:
        subject, _, claim = _REASON.sub("", label).rpartition(": ")
        main, *passed = _PASSED_OVER.split(_CHOOSING.sub("use", claim), maxsplit=1)
        self.type = node_type
        self.subject = content_words(subject)
        self.is_denial = says_no(main)
        self.words = content_words(main) - _FRAME
        self.passed = content_words("".join(passed))
        self.slot: tuple[str, set[str], set[str]] = (
            "",
            set(),
            set(),
        )  # which, whose, and its value
        for name, pattern in _ONE_AT_A_TIME.items() if node_type != "question" else ():
            if not self.is_denial and (found := pattern.match(claim)):
                self.slot = (
                    name,
                    content_words(found[1]) - _FILLER,
                    content_words(found[2]) - _FILLER,
                )


_gist = lru_cache(maxsize=20_000)(_Gist)


def stance(ours: Node, theirs: Node) -> tuple[str, str] | None:
    if theirs.type not in STATEMENT_TYPES:
        return None
    one, other = _gist(ours.type, ours.label), _gist(theirs.type, theirs.label)
    found = (AGREES, "") if ours.id == theirs.id else _by_words(one, other)
    if not (one.subject and other.subject):
        return found
    if len(one.subject & other.subject) >= 0.7 * len(one.subject | other.subject):
        differ = (one.words - other.words, other.words - one.words)
        is_swap = one.words & other.words and [*map(len, differ)] == [1, 1]
        if not found and is_swap and one.type == other.type == "decision":
            return CONFLICTS, _TWO_WAYS
        return found or (TOUCHES, "They are on one subject.")
    # "Close it" under two tickets is two matters.
    is_telling = found and found[0] != TOUCHES and one.words & other.words - _DISPOSING
    return (
        (found[0], f"{found[1]} Their headings differ.".strip()) if found and is_telling else None
    )


def _by_words(one: _Gist, other: _Gist) -> tuple[str, str] | None:
    if one.slot[0] and one.slot[:2] == other.slot[:2] and one.slot[2].isdisjoint(other.slot[2]):
        return CONFLICTS, "Both cannot be so at once."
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
        return CONFLICTS, _TWO_WAYS
    return TOUCHES, ""
