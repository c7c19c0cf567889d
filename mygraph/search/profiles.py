"""How much each lens counts. A query's wording chooses the profile, unless the user does."""

import math
import re
from collections.abc import Mapping

from mygraph.core.errors import UsageError
from mygraph.core.patterns import regex
from mygraph.search.causes import asked_side
from mygraph.search.lenses import LENSES
from mygraph.search.periods import DAYS, HOURS, RECENT

Weights = Mapping[str, float]
GENERAL = "general"
SCORE, RANK = FUSIONS = ("score", "rank")

_GENERAL = {
    "keyword": 1.0,
    "typo": 1.0,
    "code": 0.5,
    "entity": 1.0,
    "semantic": 1.0,
    "paraphrase": 0.4,
    "sequence": 1.0,
    "type": 1.0,
    "note": 0.35,
    "detail": 0.4,
    "speaker": 0.4,
    "dates": 1.2,
    "graph": 0.8,
    "repeats": 0.4,
    "rerank": 0.7,
    "literal": 1.0,
}
# Each holds what it changes in the general profile.
PROFILES: dict[str, Weights] = {
    GENERAL: {},
    "causal": {"causal": 1.0},
    "code": {"code": 1.0, "detail": 0, "speaker": 0, "sequence": 0.3, "typo": 0.5},
    "facts": {"entity": 1.1},
    "recent": {"recency": 1.0},
    "periodic": {"periodic": 0.3},
    "typo-tolerant": {"typo": 1.3},
}
# Names such as iPhone and YouTube have a hump too.
_CODE = regex(r"\w\(\)|::|`|[a-z\d]_[a-z]|\b[a-z]{3,20}[A-Z][a-z]|\bfunctions?\b")
_PERIODIC = regex(rf"(?i)\b(?:{'|'.join((*DAYS, *HOURS))})s?\b")
_FACT = regex(r"\W*(?:who|whose|where|how (?:many|much|old))\b", re.IGNORECASE)


def by_intent(query: str, has_unknown_words: bool) -> str:
    signs = {
        "causal": asked_side(query),
        "code": _CODE.search(query),
        "recent": RECENT.search(query),
        "periodic": _PERIODIC.search(query),
        "typo-tolerant": has_unknown_words,
        "facts": _FACT.match(query),
    }
    return next((name for name, sign in signs.items() if sign), GENERAL)


def weights_of(name: str, own: Mapping[str, Weights]) -> dict[str, float]:
    """The user's `own` profiles add to ours, or change them."""
    if name not in PROFILES and name not in own:
        raise UsageError(f"{name!r} is not a profile. Use one of: {', '.join(PROFILES | {**own})}.")
    return {**_GENERAL, **own.get(GENERAL, {}), **PROFILES.get(name, {}), **own.get(name, {})}


def checked(weights: Mapping[str, object]) -> dict[str, float]:
    found = {}
    for lens, weight in weights.items():
        if lens not in LENSES:
            raise UsageError(
                f"{lens!r} is not a lens, which is one part of the score. Use one of: "
                f"{', '.join(LENSES)}."
            )
        if not isinstance(weight, int | float) or not (
            math.isfinite(weight) and 0 <= weight <= 100
        ):
            raise UsageError(f"The weight of {lens} is {weight!r}. Give a number from 0 to 100.")
        found[lens] = float(weight)
    return found
