"""What proposes candidates from Documents, and which one a run uses. None of them is trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from mygraph.core.candidates import Proposal, Quote
from mygraph.core.errors import ModelError
from mygraph.core.ids import name_key
from mygraph.core.progress import Progress, unwatched
from mygraph.core.vocabulary import HOOKED_KINDS, REMARK, RULES, SOURCE
from mygraph.extract.backends.choice import Choice, Usage
from mygraph.sources.document import Document
from mygraph.store.graph import NO_LIMIT, Graph
from mygraph.store.reader import Reader
from mygraph.store.store import Store

if TYPE_CHECKING:
    from mygraph.extract.llm.caller import Caller


class Extractor(Protocol):
    """Proposes claims and links from notes, each with a quote that is yet to be verified."""

    # A note that this extractor has seen unchanged is skipped.
    name: str
    usage: Usage | None  # if it calls a model

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal | ModelError]:
        """For each of a run's notes, in order: what it proposes, or why it could not."""


def caller_for(store: Store, choice: Choice, *, afresh: bool = False) -> "Caller | None":
    """What calls the chosen model; None for the rules. `afresh` reuses no kept reply."""
    if choice.backend == RULES:
        return None
    from mygraph.extract.llm.caller import Caller

    return Caller(choice, store.layout, afresh=afresh)


def extractor_for(
    store: Store, caller: "Caller | None", rounds: int = 0, progress: Progress | None = None
) -> Extractor:
    """The model's extractor, or with no `caller` the rules. `rounds` is for the estimate."""
    if caller:
        from mygraph.extract.llm.extractor import ModelExtractor

        return ModelExtractor(caller, store, rounds, progress or unwatched)
    from mygraph.extract.rules import RulesExtractor
    from mygraph.extract.rules.namesakes import StoredNotes

    people = store.read(lambda graph: graph.of_type("person"))
    stored = StoredNotes(
        paths=lambda: [path for _, path in store.read(lambda graph: graph.source_paths())],
        mentioning=lambda node_id: store.read(lambda graph: _paths_mentioning(graph, node_id)),
        in_use=lambda keys: store.read(lambda graph: graph.names_among(keys)),
    )
    return RulesExtractor(
        lambda name: store.read(lambda graph: graph.named(name)), people, stored=stored
    )


def _paths_mentioning(graph: Graph, node_id: str) -> list[str]:
    mentions = ((edge.created_at, graph.node(edge.source_id)) for edge in graph.mentions(node_id))
    return [path for _, path in sorted((day, source.path) for day, source in mentions if source)]


class WithoutRemarks:
    """An extractor that passes on all else that another proposes."""

    def __init__(self, extractor: Extractor, stores: Sequence[Reader]) -> None:
        self.name, self.usage = extractor.name, extractor.usage
        self._extractor, self._stores = extractor, stores

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal | ModelError]:
        for document, result in zip(documents, self._extractor.extract(documents), strict=True):
            if document.kind in HOOKED_KINDS and isinstance(result, Proposal):
                result = _without(result, name_key(document.source.text), self._remarks)
            yield result

    @cached_property
    def _remarks(self) -> list[str]:
        return [text for store in self._stores for text in store.read(_remarks_in)]


def _remarks_in(graph: Graph) -> list[str]:
    sources = graph.with_id_prefix(f"{SOURCE}:{REMARK}-", NO_LIMIT)
    copies = (graph.copies.load(source.hash) for source in sources if source.kind == REMARK)
    return [name_key(copy.text) for copy in copies if copy]


def _without(proposal: Proposal, transcript: str, remarks: list[str]) -> Proposal:
    said = [remark for remark in remarks if remark in transcript]

    def is_saved(quote: Quote) -> bool:
        words = name_key(quote.text)
        return any(words in remark or remark in words for remark in said)

    saved = {each.node.id for each in proposal.nodes if is_saved(each.quote)}
    edges = (e for e in proposal.edges if not (is_saved(e.quote) or saved & {e.src, e.dst}))
    nodes = (each for each in proposal.nodes if each.node.id not in saved)
    return replace(proposal, nodes=tuple(nodes), edges=tuple(edges))
