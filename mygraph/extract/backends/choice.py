"""What a run may ask of a model, what it expects to use, and what it used."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from mygraph.core.printing import counted
from mygraph.core.vocabulary import RULES


@dataclass(frozen=True)
class Estimate:
    """What a run expects to send, for the user to approve."""

    what: str  # such as "3 notes"
    model: str
    address: str
    calls: int
    tokens: int  # sent
    repairs: int  # further calls, at most
    max_calls: int | None
    is_ceiling: bool  # some of the calls may turn out to have been made before


@dataclass(frozen=True)
class Choice:
    """The backend that the user chose. `approve` may raise to prevent a run's first call."""

    backend: str = RULES
    model: str = ""
    max_calls: int | None = None
    approve: Callable[[Estimate], None] = lambda _: None

    def after(self, usage: "Usage | None") -> Self:
        """With what is left of the cap."""
        return (
            replace(self, max_calls=self.max_calls - usage.calls)
            if usage and self.max_calls
            else self
        )


@dataclass
class Usage:
    """What a run has used so far."""

    backend: str
    model: str
    calls: int = 0
    reused: int = 0  # replies that an earlier run had paid for
    input_tokens: int = 0
    output_tokens: int = 0

    def __str__(self) -> str:
        used = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        return f"{counted(self.calls, 'call')}, {used}"


THE_RULES = Choice()
