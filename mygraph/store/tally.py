"""What the inbox's rows are to the owner, and the one way in which every view counts them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from mygraph.core.candidates import Candidate
from mygraph.core.printing import counted, listed
from mygraph.core.vocabulary import (
    ANSWERING_TYPES,
    NAME_TYPES,
    RULES,
    SOURCE,
    STATEMENT_TYPES,
    SUPERSEDES,
)

# A claim takes a verdict of its own. What follows goes with a claim. Markup is decided all at once.
CLAIM, FOLLOWS, MARKUP = "claim", "follows", "markup"
_JUDGEMENTS = (SUPERSEDES, *ANSWERING_TYPES)


class Waiter(NamedTuple):
    """As much of a row as its role depends on."""

    id: str
    type: str
    ends: tuple[str, str] | None  # if it is a link
    extractor: str
    needs_a_look: bool  # It has a warning, or no note states it.

    @classmethod
    def of(cls, candidate: Candidate, extractor: str) -> Self:
        ends = None if candidate.node else candidate.ends
        needs_a_look = bool(candidate.doubts) or candidate.is_derived
        return cls(candidate.id, candidate.type, ends, extractor, needs_a_look)


@dataclass(frozen=True)
class Tally:
    """Each is counted once, however many notes propose it."""

    claims: int = 0
    markup: int = 0  # names and links

    @classmethod
    def of(cls, roles: Mapping[str, str], ids: Iterable[str]) -> Self:
        found = Counter(roles[key] for key in set(ids))
        return cls(found[CLAIM], found[MARKUP])

    @property
    def total(self) -> int:
        return self.claims + self.markup

    def as_decided(self) -> str:
        """More names and links go with the claims than `markup` counts, so it gives no number."""
        if not self.claims:
            return str(self)
        return counted(self.claims, "claim") + (", plus names and links" if self.markup else "")

    def __str__(self) -> str:
        markup = "1 name or link" if self.markup == 1 else f"{self.markup:,} names or links"
        parts = [counted(self.claims, "claim")] if self.claims or not self.markup else []
        return " and ".join([*parts, markup] if self.markup else parts)


def roles_of(waiters: Iterable[Waiter]) -> dict[str, str]:
    """By id. Of one that several notes propose, the row that most needs a look counts."""
    ranked = sorted(waiters, key=lambda it: (it.needs_a_look, it.extractor != RULES))
    distinct = {it.id: it for it in ranked}.values()
    roles = {it.id: CLAIM for it in distinct if it.type in STATEMENT_TYPES or it.needs_a_look}
    statements = {it.id for it in distinct if it.type in STATEMENT_TYPES}
    of_claims: set[str] = set()
    of_markup: set[str] = set()
    for it in distinct:
        if not it.ends or it.id in roles:
            continue
        if it.type in _JUDGEMENTS:
            roles[it.id] = CLAIM
        elif not statements.isdisjoint(it.ends):
            roles[it.id] = FOLLOWS
            of_claims.update(it.ends)
        else:
            roles[it.id] = MARKUP if it.extractor == RULES else CLAIM
            of_markup.update(it.ends)
    for it in (it for it in distinct if it.id not in roles):
        # Who attended is worth keeping whatever becomes of their tasks.
        is_markup = it.extractor == RULES and (it.type == "person" or it.id in of_markup)
        if it.id in of_claims and not is_markup:
            roles[it.id] = FOLLOWS
        else:
            roles[it.id] = MARKUP if it.extractor == RULES else CLAIM
    return roles


def claims_and_names(node_types: Mapping[str, int]) -> tuple[int, int]:
    """How many of the graph's nodes, counted by type, are each. Sources are neither."""
    names = sum(node_types.get(kind, 0) for kind in NAME_TYPES)
    return sum(node_types.values()) - names - node_types.get(SOURCE, 0), names


def counted_kinds(node_types: Mapping[str, int]) -> list[str]:
    """Such as "3 claims" and "1 name", leaving out a kind of which there is none."""
    counts = zip(claims_and_names(node_types), ("claim", "name"), strict=True)
    return [counted(number, noun) for number, noun in counts if number]


def held_in(node_types: Mapping[str, int]) -> str:
    """Such as "3 claims, 1 name and 2 sources"."""
    claims, names = claims_and_names(node_types)
    sources = counted(node_types.get(SOURCE, 0), "source")
    return listed([counted(claims, "claim"), counted(names, "name"), sources])


def tally_of(waiters: Iterable[Waiter]) -> Tally:
    roles = roles_of(waiters)
    return Tally.of(roles, roles)
