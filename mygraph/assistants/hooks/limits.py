"""The hooks' settings, as numbers and patterns. One that makes no sense is logged and left out."""

import json
import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from mygraph.settings import HOOK_DEFAULTS, Setting

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    profile_budget: int
    project_budget: int
    prompt_claims: int
    compact_at: float
    seconds: float
    patterns: list[re.Pattern[str]]
    keep_transcripts: bool

    @classmethod
    def of(cls, settings: dict[str, Setting]) -> Self:
        def number(name: str, most: float = 10**6) -> float:
            with suppress(ValueError):
                if 0 <= (value := float(settings[name].value)) <= most:
                    return value
            log.warning("%s must be a number from 0 to %s (%s).", name, most, settings[name].origin)
            return float(HOOK_DEFAULTS[name])

        return cls(
            profile_budget=int(number("profile_budget")),
            project_budget=int(number("project_budget")),
            prompt_claims=int(number("prompt_claims")),
            compact_at=number("compact_at", 1),
            seconds=number("hook_timeout"),
            patterns=_patterns(settings["remember_patterns"].value),
            keep_transcripts=settings["keep_transcripts"].value.lower() in ("true", "1", "yes"),
        )


def _patterns(value: str) -> list[re.Pattern[str]]:
    """A list in JSON, or else one pattern."""
    sources, patterns = [value], []
    with suppress(ValueError):
        sources = listed if isinstance(listed := json.loads(value), list) else sources
    for source in filter(None, sources):
        try:
            patterns.append(re.compile(str(source), re.IGNORECASE))
        except re.error as error:
            log.warning("remember_patterns: %r is not a regular expression: %s", source, error)
    return patterns
