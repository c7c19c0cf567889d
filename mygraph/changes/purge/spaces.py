"""The purge that the owner asks for. It reaches every space of the store."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from mygraph.changes.purge.barred import bars
from mygraph.changes.purge.doomed import Doomed
from mygraph.changes.purge.erase import carry_out, files_holding, require_whole_journal
from mygraph.changes.purge.history import History
from mygraph.changes.purge.reach import doomed_by, doomed_too
from mygraph.core.change import PURGED, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, StoreError
from mygraph.core.ids import summary_id
from mygraph.store.store import Store

Plan = dict[Store, Doomed]  # The space that was chosen comes last.


@dataclass(frozen=True)
class PurgeReport:
    """What a purge would erase, or has erased."""

    sources: list[dict[str, str]]  # each has an id, a place and a space
    claims: int
    standing_claims: int  # of those, how many had not been forgotten
    remarks: list[str]
    erased: bool = False


def purge(
    store: Store, names: Sequence[str], days: int, approve: Callable[[PurgeReport], bool]
) -> PurgeReport:
    """`approve` is shown what would go, and no lock is held while it decides."""
    with ExitStack() as stack:
        others = [stack.enter_context(other) for other in store.other_spaces()]
        if holder := _holder(store, others, names):
            store, others = holder, [store, *(other for other in others if other is not holder)]
        shown = _summary(store, _plan(store, others, names, days))
        if not (shown.sources or shown.claims) or not approve(shown):
            return shown
        plan = _plan(store, others, names, days)
        if _summary(store, plan).sources != shown.sources:
            raise StoreError("The graph changed meanwhile, so nothing was erased. Run this again.")
        barring = _barring(plan, is_named=bool(names))
        if store.layout.parent:
            root = next(other for other in others if not other.layout.parent)
            root.commit(PURGED, lambda _: barring)
        # In this order, a purge that is cut short can be run again in the same words.
        for other in [*plan][:-1]:
            with other.writing():
                carry_out(other, other.read(lambda g: doomed_too(g, plan[store], bool(names))))
        with store.writing():
            doomed = store.read(lambda graph: doomed_by(graph, names, days))
            carry_out(store, doomed, also=() if store.layout.parent else barring)
    return replace(shown, erased=True)


def _holder(store: Store, others: Sequence[Store], names: Sequence[str]) -> Store | None:
    """The first other space that has what is named, if the one that was chosen lacks it."""
    for each in (store, *others) if names and others else ():
        with suppress(NotFoundError):
            each.read(lambda graph: [*map(History(graph).named, names)])
            return None if each is store else each
    return None


def _plan(store: Store, others: Sequence[Store], names: Sequence[str], days: int) -> Plan:
    require_whole_journal(store)
    own = store.read(lambda graph: doomed_by(graph, names, days))
    plan = {}
    for other in others if own.sources or own.claims else ():
        if other.has_changes():
            doomed = other.read(lambda graph: doomed_too(graph, own, bool(names)))
            if doomed.sources or doomed.claims or doomed.edges:
                require_whole_journal(other)
                plan[other] = doomed
            elif any(map(other.copies.has, own.versions)):
                name = other.layout.space_name
                own.remarks.append(
                    f"The space {name} has the same text, and it was not forgotten there. "
                    f"`{command_line('purge', *list(own.sources)[:5])}` erases it in every space."
                )
    return {**plan, store: own}


def _barring(plan: Plan, *, is_named: bool) -> list[Op]:
    names, phrases = set[str](), set[str]()
    for doomed in plan.values():
        names |= doomed.conversations
        names |= {key for key in doomed.claims if key.startswith(summary_id(""))}
        phrases |= doomed.phrases
        if is_named:
            names.update(doomed.sources, doomed.versions, doomed.paths)
    return bars(sorted(names), sorted(phrases))


def _summary(store: Store, plan: Plan) -> PurgeReport:
    remarks = [*dict.fromkeys(remark for doomed in plan.values() for remark in doomed.remarks)]
    files = {path for each, doomed in plan.items() for path in files_holding(each.layout, doomed)}
    if files:
        remarks.append(f"These files are deleted too: {', '.join(map(str, sorted(files)))}.")
    sources = [
        {"id": key, "place": place, "space": each.layout.space_name}
        for each, doomed in reversed(plan.items())
        for key, place in doomed.sources.items()
    ]
    claims = sum(len(doomed.claims) for doomed in plan.values())
    if store.layout.sync_state.exists() and (sources or claims):
        remarks.append(
            f"Your other devices keep it until each runs `{command_line('sync')}`, "
            "and each sync folder "
            "that you have used keeps it until you sync with that one."
        )
    return PurgeReport(sources, claims, sum(doomed.standing for doomed in plan.values()), remarks)
