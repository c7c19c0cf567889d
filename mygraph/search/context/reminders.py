"""The few claims and items that clearly bear on a prompt. In doubt there are none.

It goes by words alone: the lenses of search take longer to load than a prompt may wait.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from mygraph.core.records import Node
from mygraph.core.vocabulary import NAME_TYPES, SOURCE, SUMMARY, USER
from mygraph.core.words import STOP_WORDS, wordlist
from mygraph.search import tables
from mygraph.search.context.briefing import Scope, draft_of, stores_of
from mygraph.search.context.budget import ContextDraft, Offer, joined
from mygraph.search.context.cautions import with_cautions
from mygraph.search.context.evidence import claim_of
from mygraph.search.context.forms import RELEVANT, Context
from mygraph.search.context.items import ItemOffers
from mygraph.search.context.later import Known, LaterStatements
from mygraph.search.context.opening import VIEW, fitted
from mygraph.search.context.relevant import excerpts_for
from mygraph.search.drift.now import tracker_of
from mygraph.search.request import Filters
from mygraph.search.terms import indexable, phrases, stems
from mygraph.store.graph import Graph

_FILLER = STOP_WORDS | wordlist(
    """please thanks thank ok okay yes yeah sure great good nice now let lets want need like know
    think tell say said help try go going ahead continue get got give make look see show take put
    use using way thing things something anything everything one really still maybe don't doesn't
    isn't can't won't didn't what's that's there's decide decided remember remind notes tips advice
    ideas best well right much many instead without first next last new work works choose chose
    chosen pick picked happened status explain"""
)
# Nearly every prompt to a coding assistant has some of these, so they show little.
_EVERYDAY = wordlist(
    """add remove delete fix change update write read run create check move rename review
    code file files function functions method class test tests error errors bug line lines type
    types name value values variable commit branch project issue return call case fail fails
    failing message comment comments page list data time user users"""
)
_EVERYDAY_WEIGHT = 0.4
_MOST_SENTENCES, _MOST_WORDS, _RAREST, _TRIED = 6, 24, 6, 20
_COMMON = 1000  # claims. A word that so many hold is slow to look up, and singles out none.
_MOST_OF_SENTENCE, _MOST_OF_CLAIM, _OF_THE_BEST = 0.6, 0.6, 0.8
_TOKENS_EACH, _MOST_TOKENS = 250, 1800
_TOKENS_OF_ITEMS, _MOST_ITEMS = 700, 4
_IF_IT_RECALLS, _IF_IT_ASKS = 0.35, 0.7  # how much of the subject an item must hold
_ASKS = re.compile(
    r"(?i)\?\W*$|^\W*(?:wh(?:at|y|o|en|ere|ich)|how|did|remind me|tell me|walk me|catch me up)\b"
)
_IN_HAND = re.compile(
    r"(?i)\b(?:this|here|(?:can|could|would|will) you|how (?:do|can|should) i)\b"
    r"(?! (?:week|month|year))|\w\.(?:py|[jt]sx?|go|rs|java|rb|c|cpp)\b|\w\(\)"
)
# It is about what was said or done, and not about how things work.
_RECALLS = re.compile(
    r"(?i)\b(?:did|didn't|was|were|who|remind|decided?|agreed?|happened|meeting|notes|status"
    r"|we|our|us|(?:are|have|had|do) i|history of|story|latest on|still|yet)\b"
)


@dataclass(frozen=True)
class Word:
    phrase: str
    stem: str
    weight: float
    claims: int  # that hold it


def reminders(scopes: Sequence[Scope], said: Sequence[str], most: int, is_known: Known) -> Context:
    """`said` are the sentences of the prompt."""
    half = _MOST_SENTENCES // 2
    said = [*said[:half], *said[half:][-half:]]
    found = [
        (score, scope, node)
        for scope in scopes
        for score, node in scope.store.read(partial(_bearing, said=said))
    ]
    found.sort(key=lambda each: -each[0])
    best: dict[str, tuple[Scope, Node]] = {}
    for score, scope, node in found:
        if score >= _OF_THE_BEST * found[0][0] and len(best) < most:
            best.setdefault(node.label, (scope, node))
    asked = [text for text in said if _may_ask_of_the_notes(text)][-1:]
    drafts: list[ContextDraft] = []
    for scope in scopes:
        nodes = [node for owner, node in best.values() if owner is scope]
        # The user's own graph has notes of other projects, so it speaks only if this one cannot.
        question = "" if any(draft.offers for draft in drafts) else "".join(asked)
        drafts.append(scope.store.read(partial(_draft, scope=scope, nodes=nodes, asked=question)))
    # The best are chosen first: once they have been given, the next best are not worth saying.
    draft = joined(drafts)
    draft = replace(draft, offers=[offer for offer in draft.offers if not is_known(offer.item)])
    later = LaterStatements(stores_of(scopes), VIEW, is_known=is_known, is_quick=True)
    return fitted(draft, min(100 + most * _TOKENS_EACH, _MOST_TOKENS), later)


def _draft(graph: Graph, scope: Scope, nodes: list[Node], asked: str) -> ContextDraft:
    tracker_of(graph).is_quick = True
    offers = [Offer(claim_of(graph, node, VIEW), RELEVANT) for node in nodes]
    if (offers or asked) and graph.counts().nodes:
        items = ItemOffers(graph, Filters(), is_unasked=True)
        offers = [*map(items.with_later, offers)]
        offers += _items(graph, scope, asked, items) if asked else []
    offers = with_cautions(graph, offers, VIEW, look_further=False)
    return draft_of(graph, scope.name, [RELEVANT], offers)


def _may_ask_of_the_notes(sentence: str) -> bool:
    """A task, or a question about the code in hand, is none of their business."""
    return bool(_ASKS.search(sentence) and not _IN_HAND.search(sentence))


def _items(graph: Graph, scope: Scope, asked: str, items: ItemOffers) -> Iterator[Offer]:
    from mygraph.search.threads.ranking import answer_by_words

    answer = answer_by_words(graph, scope.store.layout, asked, _TRIED)
    intent = answer.intent
    recalls = bool(_RECALLS.search(asked) or intent.order or intent.wants_open)
    telling = [word for word in intent.words if word not in _EVERYDAY | _FILLER]
    is_particular = len(telling) > (0 if recalls else 1) or intent.literals
    # How something works is a question about this project, and the user's graph has others too.
    if scope.name == USER and not (recalls or answer.days or intent.literals):
        return
    if answer.doubt or not (is_particular or (recalls and answer.days and scope.name != USER)):
        return
    enough = _IF_IT_RECALLS if recalls or answer.days else _IF_IT_ASKS
    if not answer.days and max((m.coverage for m in answer.matches[:3]), default=0) < enough:
        return
    yield from excerpts_for(answer, items, _TOKENS_OF_ITEMS, _MOST_ITEMS)


def _bearing(graph: Graph, said: Sequence[str]) -> list[tuple[float, Node]]:
    if not (size := graph.counts().nodes):
        return []
    tables.catch_up(graph)
    return [each for text in said for each in _matches(graph, _weighed(graph, text, size))]


def _weighed(graph: Graph, sentence: str, size: int) -> list[Word]:
    """A word that no claim holds weighs most: it shows that the subject is another."""
    found = [each for each in phrases(sentence, _MOST_WORDS) if each not in _FILLER]
    count = """SELECT count(*) FROM (
        SELECT 1 FROM search_claims WHERE search_claims MATCH ? LIMIT ?)"""
    weighed = {}
    for phrase, tokens in zip(found, stems(found), strict=True):
        (claims,) = graph.db.execute(count, (f'"{phrase}"', _COMMON)).fetchone()
        # Smoothed, since in a small graph every word is rare.
        weight = math.log(1 + (size + 100) / (claims + 3))
        weight *= _EVERYDAY_WEIGHT if phrase in _EVERYDAY else 1
        stem = " ".join(tokens)
        weighed[stem] = Word(phrase, stem, weight, claims)
    return [*weighed.values()]


def _matches(graph: Graph, asked: list[Word]) -> Iterator[tuple[float, Node]]:
    held = sorted((word for word in asked if word.claims), key=lambda word: word.claims)
    groups = combinations(held[:_RAREST], 1 if len(asked) == 1 else 2)
    wanted = " OR ".join(
        " AND ".join(f'"{word.phrase}"' for word in group)
        for group in groups
        if group[0].claims < _COMMON
    )
    if not wanted:
        return
    hits = tables.nodes(graph, f"{{label body}} : ({wanted})", _TRIED)
    nodes = [*filter(_is_telling, filter(None, (graph.node_in(key, VIEW) for key in hits)))]
    texts = [indexable(f"{node.label} {node.body[:300]}") for node in nodes]
    for node, tokens in zip(nodes, stems(texts), strict=True):
        text = f" {' '.join(tokens)} "
        shared = [word for word in asked if f" {word.stem} " in text]
        if _is_close(shared, asked, node):
            yield sum(word.weight for word in shared), node


def _is_telling(node: Node) -> bool:
    is_bare = node.type == "reference" or (node.type in NAME_TYPES and not node.body)
    return not (is_bare or node.type == SOURCE or SUMMARY in node.tags)


def _is_close(shared: list[Word], asked: list[Word], node: Node) -> bool:
    """The claim holds most of the sentence, or the sentence most of the claim."""
    telling = sum(word.phrase not in _EVERYDAY for word in shared)
    of_sentence = sum(word.weight for word in shared) / sum(word.weight for word in asked)
    of_claim = len(shared) / max(1, sum(each not in _FILLER for each in phrases(node.label)))
    if len(shared) < 2 or not telling:
        return len(shared) == len(asked) and of_claim >= 1 / 3
    return of_sentence >= _MOST_OF_SENTENCE or (telling > 1 and of_claim >= _MOST_OF_CLAIM)
