"""The built-in extractor. It needs no model, and prefers few good claims to many poor ones."""

from collections.abc import Iterator, Sequence

from mygraph.core.candidates import Proposal
from mygraph.extract.backends import RULES
from mygraph.extract.backends.choice import Usage
from mygraph.extract.rules.claims import propose_claims
from mygraph.extract.rules.draft import Lookup, NameResolver, ProposalDraft
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.structure import note_topic, propose_structure
from mygraph.sources.document import Document


class RulesExtractor:
    name = RULES
    usage: Usage | None = None

    def __init__(self, lookup: Lookup) -> None:
        self._names = NameResolver(lookup)

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal]:
        # So that a link finds its note by file name or alias, whichever is read first.
        for document in documents:
            if topic := note_topic(Outline(document)):
                self._names.learn(topic)
        return map(self._propose, documents)

    def _propose(self, document: Document) -> Proposal:
        draft = ProposalDraft(Outline(document), self._names)
        if not draft.outline.is_template:
            propose_structure(draft)
            propose_claims(draft)
        return draft.proposal()
