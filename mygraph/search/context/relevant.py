"""The context for a question: the claims that bear on it, what they hang on, and then items."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from mygraph.core.ids import name_key
from mygraph.core.records import Node
from mygraph.core.vocabulary import NAME_TYPES
from mygraph.search.context.budget import Offer, cost_of
from mygraph.search.context.evidence import claim_of
from mygraph.search.context.forms import BEHIND, PASSAGES, RELEVANT, Claim, ContextRequest, Section
from mygraph.search.context.items import ItemOffers
from mygraph.search.hits import Hit
from mygraph.search.request import CLAIM
from mygraph.search.threads.excerpts import LineChoice
from mygraph.search.threads.intent import HISTORY, NEWEST, OLDEST
from mygraph.sources.cues import Cue
from mygraph.store import links
from mygraph.store.graph import Graph, View

if TYPE_CHECKING:
    from mygraph.search.threads.ranking import Answer, Match
    from mygraph.search.threads.tables import IndexedItem

_FAIR = 0.55  # of the best score. Claims are printed first, so a weak one misleads.
_MOST_BEHIND, _A_PAGE = 3, 20
_PARTS = (*NAME_TYPES, "event")  # A statement from the same sentence says more.
_LEADING_CLAIMS = 0.25  # of the budget. More claims come only after the items.
# Where nothing clearly bears on the question: how many follow, and in how many tokens.
_IF_IN_DOUBT = {True: (2, 120), False: (6, 650)}
_CITATION, _A_LINE = 17, 57  # tokens
_STEPS_AFTER_RANK = 4  # Then come the later steps of the best item's thread.
_FOR_THE_BEST, _MOST_FOR_ONE = 0.25, 0.7  # of the budget, if it needs that
_WEAK, _GOOD = 0.3, 0.6  # of the best item's score
# What each further item of one thread keeps of its score, and one that only repeats another.
_IN_A_THREAD, _IN_A_HISTORY, _OF_A_REPEAT = 0.9, 0.97, 0.5


def relevant(
    graph: Graph, request: ContextRequest, answer: "Answer", items: ItemOffers, given: list[Claim]
) -> list[Offer]:
    """The claims that are `given` are there already."""
    view, budget = request.view, request.budget
    claims = [*map(items.with_later, _claims(graph, view, answer, given))]
    if answer.doubt:
        most, room = _IF_IN_DOUBT[answer.doubt.is_strong]
        return [*claims[: most // 2], *excerpts_for(answer, items, min(room, budget), most)]
    sizes = accumulate(cost_of(each, request.format) for each in claims)
    leading = 1 + sum(size <= _LEADING_CLAIMS * budget for size in sizes)
    return [*claims[:leading], *excerpts_for(answer, items, budget), *claims[leading:]]


def relevant_section(answer: "Answer") -> Section:
    """With a count of the claims that bear on the question, but were not even looked at."""
    return replace(RELEVANT, omitted=0 if answer.doubt or answer.days else answer.hits.more_claims)


def excerpts_for(
    answer: "Answer", items: ItemOffers, budget: int, most: int | None = None
) -> Iterator[Offer]:
    """The best items whole, and the telling lines of others, each after its thread's state."""
    intent = answer.intent
    if intent.wants_open and not (intent.words or intent.literals):
        yield from items.still_open(PASSAGES, answer.matches if answer.days else None, budget // 25)
        return
    matches = _varied(answer, items)[:most]
    # Of a day that was asked about, a little of everything tells more than all of one item.
    rooms = _rooms(matches, budget, 0.7 if answer.is_of_few_days else 1.5)
    for rank, (match, room) in enumerate(zip(matches, rooms, strict=True)):
        wanted = LineChoice(room, match.lines, with_boilerplate=match.is_boilerplate)
        yield from items.offers(match.item, PASSAGES, wanted)
        if rank == _STEPS_AFTER_RANK or rank == len(matches) - 1 < _STEPS_AFTER_RANK:
            yield from () if answer.doubt or answer.days else items.steps_after(_start(matches))


def _start(matches: list["Match"]) -> "IndexedItem":
    """The earliest good match on the thread of the best."""
    best = matches[0].item
    good = (each.item for each in matches[1:] if each.score >= _GOOD)
    on_its_thread = (item for item in good if item.thread == best.thread != "")
    return min((best, *on_its_thread), key=lambda item: item.day)


def _rooms(matches: list["Match"], budget: int, steepness: float) -> list[int]:
    """For each, in tokens. The better it matches the more it gets, up to all that it needs."""

    def rooms(for_the_best: float) -> list[int]:
        return [int(for_the_best * each.score**steepness) for each in matches]

    def needed(for_the_best: int) -> int:
        given = (
            (each.size, min(each.size, room))
            for each, room in zip(matches, rooms(for_the_best), strict=True)
        )
        return sum(room + _CITATION for size, room in given if room >= min(size, _A_LINE))

    most = bisect_right(range(int(_MOST_FOR_ONE * budget)), budget, key=needed)
    return rooms(max(most, _FOR_THE_BEST * budget))


def _varied(answer: "Answer", items: ItemOffers) -> list["Match"]:
    """So that one long thread does not crowd out the rest, unless its history is asked for."""
    found, seen = [], Counter[str]()
    kept = _IN_A_HISTORY if answer.intent.order == HISTORY else _IN_A_THREAD
    for match in answer.matches:
        timeline = items.threads.of(match.item)
        score = match.score * kept ** seen[timeline.id]
        if not timeline.is_step(match.item) and not answer.days:
            score *= 0 if seen[timeline.id] else _OF_A_REPEAT
        elif timeline.id:
            seen[timeline.id] += 1
        if answer.intent.wants_open and timeline.state[-1].cues & Cue.DONE:
            score *= _OF_A_REPEAT
        if score >= _WEAK or answer.is_of_few_days:
            found.append(replace(match, score=score))
    found.sort(key=lambda match: -match.score)
    # No thread may show that it is the later word on the best match, so it must surely fit.
    if good := [match for match in found[1:] if match.score >= _GOOD]:
        newest = max(good, key=lambda match: match.item.day)
        if newest.item.day > found[0].item.day and answer.intent.order != OLDEST:
            found.remove(newest)
            found.insert(0 if answer.intent.order == NEWEST else 1, newest)
    return found


def _claims(graph: Graph, view: View, answer: "Answer", given: list[Claim]) -> Iterator[Offer]:
    seen = {key for claim in given for key in _keys(claim)}

    def is_new(claim: Claim) -> bool:
        fresh = seen.isdisjoint(_keys(claim))
        seen.update(_keys(claim) if fresh else ())
        return fresh

    near = _near(answer)
    for node in filter(None, (graph.node(hit.id) for hit in near)):
        if node.is_done and answer.intent.wants_open:
            continue
        claim = claim_of(graph, node, view, answer.intent.text)
        if _is_of_its_time(graph, claim, answer) and is_new(claim):
            yield Offer(claim, relevant_section(answer))
            for other, label in _behind(graph, view, node):
                claim = replace(claim_of(graph, other, view, answer.intent.text), behind=label)
                if all(hit.id != other.id for hit in near[:_A_PAGE]) and is_new(claim):
                    yield Offer(claim, BEHIND, needs=node.id)


def _near(answer: "Answer") -> list[Hit]:
    hits = answer.hits
    near = [hit for hit in hits if hit.score >= _FAIR * hits[0].score]
    # A claim that trails a page of passages from other notes shares a word with the query, no more.
    leading = [hit for hit in near if hit.kind != CLAIM][:_A_PAGE]
    if len(leading) == _A_PAGE:
        notes, last = {hit.source for hit in leading}, leading[-1].score
        near = [hit for hit in near if hit.score >= last or hit.source in notes]
    return sorted((hit for hit in near if hit.kind == CLAIM), key=lambda hit: hit.type in _PARTS)


def _is_of_its_time(graph: Graph, claim: Claim, answer: "Answer") -> bool:
    if not answer.days:
        return True
    said = (*graph.said(claim.node.id), claim.quote.date if claim.quote else "")
    return any(map(answer.is_of_its_time, said))


def _keys(claim: Claim) -> tuple[str, ...]:
    """Two claims from one sentence say the same."""
    return claim.node.id, name_key(claim.quote.excerpt if claim.quote else "") or claim.node.id


def _behind(graph: Graph, view: View, start: Node) -> Iterator[tuple[Node, str]]:
    """Up to two links away, as from a finding through a decision to its goal."""
    # Everything in a project is linked to its name.
    reached, ids = [] if start.type in NAME_TYPES else [(start, 0)], {start.id}
    for node, depth in reached:
        if depth == 2:
            break
        for other_id in links.goals_and_decisions_behind(graph, node.id, view, limit=10):
            is_wanted = other_id not in ids and len(ids) <= _MOST_BEHIND
            if is_wanted and (other := graph.node_in(other_id, view)):
                ids.add(other.id)
                reached.append((other, depth + 1))
                yield other, node.label
