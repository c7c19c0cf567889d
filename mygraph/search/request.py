"""What a search is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mygraph.core.errors import UsageError
from mygraph.core.vocabulary import ACCEPTED, RETIRED, UNREVIEWED
from mygraph.search.profiles import FUSIONS, SCORE, Weights, checked
from mygraph.store.graph import END_OF_TIME

CLAIM, PASSAGE = KINDS = ("claim", "passage")
STATUSES = (ACCEPTED, UNREVIEWED, *RETIRED)


@dataclass(frozen=True)
class Filters:
    """A hit must pass each that is given, by any one of its values."""

    kind: str | None = None
    types: Sequence[str] = ()
    statuses: Sequence[str] = ()  # by default, whatever held on `day`
    sources: Sequence[str] = ()
    tags: Sequence[str] = ()
    since: str = ""
    until: str = ""
    day: str = END_OF_TIME
    unreviewed: bool = True
    bare_names: bool = True

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise UsageError(f"{self.kind!r} is not a kind of result. Use claim or passage.")
        for status in set(self.statuses) - {*STATUSES}:
            raise UsageError(f"{status!r} is not a status. Use one of: {', '.join(STATUSES)}.")
        if self.kind == PASSAGE and (self.types or self.statuses):
            raise UsageError("Only a claim has a type or a status. Leave out the kind.")
        if self.since > (self.until or END_OF_TIME):
            raise UsageError(
                f"The start date, {self.since}, is after the end date, {self.until}. Swap them."
            )


@dataclass(frozen=True)
class Ranking:
    profile: str = ""  # by default, the query's wording chooses
    lens: str = ""  # to use alone
    weights: Weights = field(default_factory=dict)  # on top of the profile's
    fusion: str = SCORE

    def __post_init__(self) -> None:
        checked({**self.weights, **({self.lens: 1} if self.lens else {})})
        if self.fusion not in FUSIONS:
            raise UsageError(f"{self.fusion!r} is not a way to combine scores. Use score or rank.")
        if self.lens and (self.profile or self.weights):
            raise UsageError(
                "A single lens cannot be combined with a profile or weights. Leave one out."
            )
