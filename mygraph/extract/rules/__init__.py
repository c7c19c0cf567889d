"""The built-in extractor. It needs no model, and prefers few good claims to many poor ones."""

from collections.abc import Iterator, Sequence

from mygraph.core.candidates import Proposal
from mygraph.core.records import Node
from mygraph.core.vocabulary import SUPERSEDED
from mygraph.extract.backends import RULES
from mygraph.extract.backends.choice import Usage
from mygraph.extract.rules.claims import propose_claims
from mygraph.extract.rules.draft import Lookup, NameResolver, ProposalDraft
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.people import PERSON, Directory, Roster, Survey
from mygraph.extract.rules.structure import note_topic, propose_structure
from mygraph.sources.document import Document


class RulesExtractor:
    name = RULES
    usage: Usage | None = None

    def __init__(self, lookup: Lookup, people: Sequence[Node] = ()) -> None:
        """`people` are the graph's."""
        self._names = NameResolver(lookup)
        self._people = {node.id: node for node in people if node.status != SUPERSEDED}

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal]:
        # All are read for their names first, so that their order makes no difference.
        outlines = [Outline(document) for document in documents]
        for outline in outlines:
            self._names.trackers.learn(outline.document)
            if (topic := note_topic(outline)) and (node := self._names.learn(topic)).type == PERSON:
                self._people[node.id] = node
        surveys = [Survey(outline) for outline in outlines]
        directory = Directory(self._people.values(), surveys, self._names.find)
        self._people = {node.id: node for node in directory.nodes}
        self._names.learn_people(directory)
        return map(self._propose, outlines, (Roster(directory, survey) for survey in surveys))

    def _propose(self, outline: Outline, people: Roster) -> Proposal:
        draft = ProposalDraft(outline, self._names, people)
        if not draft.outline.is_template:
            propose_structure(draft)
            propose_claims(draft)
        return draft.proposal()
