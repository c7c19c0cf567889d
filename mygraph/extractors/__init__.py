"""Extractors propose candidates from a Document. Nothing that they say is trusted."""

from collections.abc import Callable, Sequence
from typing import Protocol

from mygraph.errors import UsageError
from mygraph.model.candidates import Proposal
from mygraph.model.records import Node
from mygraph.readers.document import Document

BACKENDS = ("rules",)

# The graph's nodes that have a given label or alias.
Lookup = Callable[[str], Sequence[Node]]


class Extractor(Protocol):
    # A note that this extractor has seen unchanged is skipped.
    name: str

    def survey(self, document: Document) -> None:
        """Look at one note of the run. Called for them all before any is extracted."""

    def extract(self, document: Document) -> Proposal: ...


def extractor_for(backend: str, lookup: Lookup) -> Extractor:
    if backend not in BACKENDS:
        raise UsageError(
            f"There is no backend called {backend!r}. Use --backend rules, "
            "or bring a model's proposals with --candidates-file."
        )
    from mygraph.extractors.rules import RulesExtractor

    return RulesExtractor(lookup)
