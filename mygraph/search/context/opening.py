"""What an assistant is told before a conversation begins: the user's profile, and the project."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mygraph.core.errors import UsageError
from mygraph.core.vocabulary import HIGH, RELAYED, VERIFIED
from mygraph.search.context.briefing import Scope, draft_of, stores_of
from mygraph.search.context.budget import ContextDraft, Offer, fill, joined
from mygraph.search.context.cautions import with_cautions
from mygraph.search.context.evidence import claim_of
from mygraph.search.context.forms import LISTED_ONLY, PINNED, Claim, Context, Section
from mygraph.search.context.items import ItemOffers
from mygraph.search.context.later import Known, LaterStatements
from mygraph.search.context.overview import about, overview
from mygraph.search.drift.edits import EDITED
from mygraph.search.drift.now import tracker_of
from mygraph.search.request import Filters
from mygraph.store import listings
from mygraph.store.graph import END_OF_TIME, Graph, View

VIEW = View(END_OF_TIME, unreviewed=True)
# A token is at most 3.8 characters, and Claude Code passes on 10,000 of those.
MOST_TOKENS = 2600
_REMEMBERED = Section("Remembered", "remembered")
_OF_THE_USER = ("preference", "goal")
_IN_A_SECTION, _MOST_REMEMBERED = 20, 100


def opening(budgets: Sequence[tuple[Scope, int, bool]], is_known: Known) -> Context:
    """Each graph has its own budget, and may be wanted for the user's profile alone."""
    share = MOST_TOKENS / max(MOST_TOKENS, sum(budget for _, budget, _ in budgets))
    stores = stores_of(scope for scope, _, _ in budgets)
    later = LaterStatements(stores, VIEW, is_known=is_known, is_quick=True)
    drafts = []
    for scope, budget, is_profile in budgets:
        draft = scope.store.read(partial(_draft, scope=scope.name, is_profile=is_profile))
        context = fitted(draft, int(budget * share), later)
        chosen = {each.id for each in context.contents if not is_known(each)}
        empty = replace(draft.empty, about=context.about)
        drafts.append(
            ContextDraft(empty, [offer for offer in draft.offers if offer.item.id in chosen])
        )
    return fitted(joined(drafts), MOST_TOKENS, later)


def fitted(draft: ContextDraft, budget: int, later: LaterStatements) -> Context:
    """With nothing in it, if the budget has no room even for the heading. Nothing is counted."""
    try:
        context = fill(draft, budget, later)
    except UsageError:
        return replace(draft.empty, sections=(), about=())
    sections = tuple(replace(section, omitted=0) for section in context.sections)
    return replace(context, sections=sections, omitted_claims=0, omitted_passages=0)


def _is_firm(claim: Claim) -> bool:
    """Nobody asked for this text, so it has no room for what was hedged or only guessed at."""
    quote, node = claim.quote, claim.node
    if quote and {*quote.warnings} - {RELAYED, EDITED}:
        return False
    is_guess = node.type == "goal" and node.confidence != HIGH
    return not (is_guess and quote and quote.evidence == VERIFIED)


def _draft(graph: Graph, scope: str, is_profile: bool) -> ContextDraft:
    """What the owner singled out comes first. A profile has nothing of other projects' notes."""
    tracker_of(graph).is_quick = True
    remembered = [*filter(None, map(graph.node, listings.remembered(graph, _MOST_REMEMBERED)))]
    offers = [Offer(claim_of(graph, node, VIEW), PINNED) for node in graph.pinned(VIEW)]
    offers += [Offer(claim_of(graph, node, VIEW), _REMEMBERED) for node in remembered]
    items = ItemOffers(graph, Filters(), is_unasked=True)
    sections, others = overview(
        graph, Filters(), items, _IN_A_SECTION, None, claims_only=is_profile
    )
    for offer in others:
        kind, claim = offer.section.type, offer.item
        is_wanted = kind in _OF_THE_USER if is_profile else kind not in LISTED_ONLY
        is_doubted = isinstance(claim, Claim) and (claim.node in remembered or not _is_firm(claim))
        if is_wanted and not is_doubted:
            offers.append(offer)
    offers = with_cautions(graph, offers, VIEW, look_further=False)
    draft = draft_of(graph, scope, [PINNED, _REMEMBERED, *sections], offers)
    return (
        draft
        if is_profile
        else replace(draft, empty=replace(draft.empty, about=about(graph, items)))
    )
