"""Claims that a later one seems to go against. Either may still wait in the inbox."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from mygraph.core.words import content_words
from mygraph.reports.digest.claims import Claim
from mygraph.search.reversals import Statement, can_reverse, reversal_between
from mygraph.store.graph import Graph

_MOST_LOOKED_UP, _MOST_ALIKE, _MOST_WITH_A_WORD = 400, 8, 60


def conflicts(graph: Graph, claims: Sequence[Claim]) -> Iterator[tuple[Claim, Claim, str]]:
    """The earlier, the later and the reason, the newest first. `claims` are in that order."""
    lasting = [claim for claim in claims if can_reverse(claim.node) and not claim.has_ended]
    holders: dict[str, list[Claim]] = defaultdict(list)
    for claim in lasting:
        for clue in _clues(claim):
            holders[clue].append(claim)
    seen: set[frozenset[Claim]] = set()
    for claim in lasting[:_MOST_LOOKED_UP]:
        shared = Counter(o for clue in _clues(claim) for o in holders[clue][:_MOST_WITH_A_WORD])
        del shared[claim]
        for other, _ in shared.most_common(_MOST_ALIKE):
            if (pair := frozenset((claim, other))) in seen:
                continue
            seen.add(pair)
            old, new = sorted((claim, other), key=_when)
            # The owner has vouched for the earlier one since.
            is_kept = old.node.confirmed_at >= new.latest.edge.created_at > ""
            if not is_kept and (found := reversal_between(graph, _said(old), _said(new))):
                yield old, new, found.reason


def _clues(claim: Claim) -> list[str]:
    item = claim.latest.item
    thread = [item.thread] if item and item.thread else []
    return [*sorted(content_words(claim.node.label)), *thread]


def _when(claim: Claim) -> tuple[str, str, str, int]:
    cited = claim.latest.cited
    return claim.day, claim.node.created_at, cited.source, cited.line or 0


def _said(claim: Claim) -> Statement:
    return Statement(claim.node, claim.day, claim.latest.edge)
