"""Fills a context with whole claims and excerpts, in their order of worth, until it is full."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, zip_longest

from mygraph.core.errors import UsageError
from mygraph.core.printing import without_addresses
from mygraph.core.words import content_words, words
from mygraph.search.context.forms import LATER, PINNED, Claim, Context, Section
from mygraph.search.context.later import LaterStatements, Said
from mygraph.search.threads.excerpts import GAP, Excerpt
from mygraph.search.tokens import tokens

_FEWEST_NEW_WORDS = 3
_EARLIER = "see the later statement on this"


@dataclass(frozen=True)
class Offer:
    """A claim or an excerpt that a context may have, if there is room."""

    item: Claim | Excerpt
    section: Section
    needs: str = ""  # the id of a claim without which it makes no sense
    later: tuple["Offer", ...] = ()  # the state of its thread, without which it would mislead

    @property
    def said(self) -> Said:
        return Said(self.section.scope, self.item)


@dataclass(frozen=True)
class ContextDraft:
    """A context that has only its heading and the order of its sections, and what may go in."""

    empty: Context
    offers: list[Offer]


def cost_of(offer: Offer, form: str, beside: Sequence[Offer] = ()) -> int:
    """The tokens that it adds to a context that has only those."""
    bare = Context("", 0, 0, (), omitted_passages=1, format=form)
    return tokens(str(_arranged(bare, [*beside, offer]))) - tokens(str(_arranged(bare, beside)))


def joined(drafts: Sequence[ContextDraft]) -> ContextDraft:
    """The graphs take turns, so that a small budget has the best of each."""
    contexts = [draft.empty for draft in drafts]
    is_answered = any(draft.offers and not draft.empty.doubt for draft in drafts)
    turns, excerpts = [], set[str]()
    for draft in drafts:
        offers = [o for o in draft.offers if isinstance(o.item, Claim) or o.item.id not in excerpts]
        excerpts.update(o.item.id for o in offers if isinstance(o.item, Excerpt))
        # Beside an answer from one graph, the other's mere guesses are noise.
        is_noise = is_answered and draft.empty.doubt
        turns.append([o for o in offers if o.section.type == PINNED.type or not is_noise])
    doubts = [draft.empty.doubt for draft in sorted(drafts, key=lambda draft: not draft.offers)]
    whole = replace(
        contexts[0],
        nodes=sum(context.nodes for context in contexts),
        edges=sum(context.edges for context in contexts),
        sections=tuple(chain.from_iterable(context.sections for context in contexts)),
        about=tuple(chain.from_iterable(context.about for context in contexts)),
        newest=max(context.newest for context in contexts),
        unreviewed=sum(context.unreviewed for context in contexts),
        doubt="" if is_answered else next(filter(None, doubts), ""),
    )
    return ContextDraft(whole, [*filter(None, chain(*zip_longest(*turns)))])


def fill(draft: ContextDraft, budget: int, later: LaterStatements) -> Context:
    """As many of the offers as fit. Each comes whole or not at all, and the rest are counted."""
    floor = tokens(str(_with(draft.empty, [], draft.offers)))
    if floor > budget:
        raise UsageError(
            f"A budget of {budget} tokens has no room for a claim. Try {floor // 100 * 100 + 300}."
        )
    filling = _Filling(draft, later, budget - floor)
    for offer in draft.offers:
        filling.take(offer)
    taken = filling.taken
    # The costs leave out a few words, such as each section's count of what it lacks.
    while tokens(str(context := _with(draft.empty, taken, draft.offers))) > budget:
        taken.pop()
    return context


class _Filling:
    """An offer is taken only after what was said later on its subject, and only if that fits."""

    def __init__(self, draft: ContextDraft, later: LaterStatements, room: int) -> None:
        self.taken: list[Offer] = []
        self._later, self._room = later, room
        self._format = draft.empty.format
        self._offered = {o.said.key: o for o in reversed(draft.offers) if not o.needs}
        self._is_taken: dict[tuple[str, str], bool] = {}
        self._ids = {""}

    def take(self, offer: Offer) -> bool:
        """Whether it is in the context now."""
        key = offer.said.key
        if key in self._is_taken or offer.needs not in self._ids:
            return self._is_taken.get(key, False)
        cost = self._cost(offer)
        # Settled at once, since two statements of one moment may each count as the later.
        self._is_taken[key] = is_taken = cost <= self._room
        if is_taken and (later := [*offer.later, *self._statements_after(offer)]):
            brought = [self.take(self._offered.get(each.said.key, each)) for each in later]
            offer = _cautioned(offer)
            cost = self._cost(offer)
            self._is_taken[key] = is_taken = all(brought) and cost <= self._room
        if is_taken:
            self._room -= cost
            self.taken.append(offer)
            self._ids.add(offer.item.id)
        return is_taken

    def _statements_after(self, offer: Offer) -> list[Offer]:
        return [
            self._offered.get(said.key) or Offer(said.item, replace(LATER, scope=said.scope))
            for said in self._later.after(offer.said)
            if not self._later.is_known(said.item)
        ]

    def _cost(self, offer: Offer) -> int:
        """A heading, a subject or a citation that is there already is not paid for again."""
        beside = [each for each in self.taken if each.section == offer.section]
        if isinstance(item := offer.item, Excerpt):
            group = [e for e in beside if isinstance(e.item, Excerpt) and e.item.is_beside(item)]
            beside = group or beside
        return cost_of(offer, self._format, beside[-1:])


def _cautioned(offer: Offer) -> Offer:
    """Two statements of one day would show no order."""
    if isinstance(offer.item, Excerpt) or offer.item.caution:
        return offer
    return replace(offer, item=replace(offer.item, caution=_EARLIER))


def _with(empty: Context, taken: Sequence[Offer], offers: Sequence[Offer]) -> Context:
    chosen = {offer.said.key for offer in taken}
    left = [offer for offer in offers if offer.said.key not in chosen and not offer.needs]
    claims = [offer.section for offer in left if isinstance(offer.item, Claim)]
    context = _arranged(empty, taken)
    sections = (
        replace(each, omitted=each.omitted + claims.count(replace(each, claims=())))
        for each in context.sections
    )
    passages = (_less_quoted(each, context) for each in context.passages)
    return replace(
        context,
        sections=tuple(sections),
        passages=tuple(filter(None, passages)),
        omitted_claims=sum(section.omitted for section in empty.sections) + len(claims),
        omitted_passages=len(left) - len(claims),
    )


def _arranged(empty: Context, taken: Sequence[Offer]) -> Context:
    """Section by section. The excerpts of one thread stand together, the newest first."""
    claims: dict[Section, list[Claim]] = {section: [] for section in empty.sections}
    threads: dict[tuple[str, ...], list[Excerpt]] = {}
    for offer in taken:
        if isinstance(item := offer.item, Claim):
            claims.setdefault(offer.section, []).append(item)
        else:
            item = replace(item, section=offer.section.type, scope=offer.section.scope)
            threads.setdefault((item.scope, item.thread or item.id), []).append(item)
    passages: list[Excerpt] = []
    for thread in threads.values():
        thread.sort(key=lambda each: each.start)
        thread.sort(key=lambda each: each.date, reverse=True)
        newest, oldest, section = thread[0].date, thread[-1].date, thread[0].section
        passages += (
            replace(each, section=section, is_later=each.date == newest > oldest > "")
            for each in thread
        )
    return replace(
        empty,
        sections=tuple(replace(key, claims=tuple(each)) for key, each in claims.items() if each),
        passages=tuple(passages),
    )


def _less_quoted(excerpt: Excerpt, context: Context) -> Excerpt | None:
    """An excerpt does not repeat what a claim has quoted from it."""
    text = excerpt.text
    claims = (claim for section in context.sections for claim in section.claims)
    for quote in (quote for claim in claims for quote in (claim.quote, claim.reason)):
        if quote and quote.path == excerpt.path:
            said = " ".join(without_addresses(quote.excerpt).split())
            if said in text and len(words(said)) > 2:
                text = text.replace(said, GAP)
            elif text in said:
                return None
    if text == excerpt.text:
        return excerpt
    lines = [GAP if GAP in line and not _says_more(line) else line for line in text.split("\n")]
    # "Consensus:" only announces what was quoted.
    while lines and lines[-1].rstrip("*_").endswith((GAP, ":")) and not _says_more(lines[-1], 4):
        lines.pop()
    text = "\n".join(line for line, _ in groupby(lines))
    # Without a subject, the lines round a claim need have nothing to do with it.
    is_asked = excerpt.subject or content_words(text) & content_words(context.query)
    return replace(excerpt, text=text) if text and is_asked else None


def _says_more(line: str, fewest: int = _FEWEST_NEW_WORDS) -> bool:
    return len(words(line)) >= fewest
