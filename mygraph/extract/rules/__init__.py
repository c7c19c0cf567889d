"""The built-in extractor. It goes by markup, markers and a small classifier, and calls no model."""

from collections import deque
from collections.abc import Iterator, Sequence

from mygraph.core.candidates import Proposal
from mygraph.core.records import Node
from mygraph.core.vocabulary import RULES, SUPERSEDED
from mygraph.extract.backends.choice import Usage
from mygraph.extract.rules.claims import propose_claims
from mygraph.extract.rules.classifier import Classifier, trained
from mygraph.extract.rules.draft import Lookup, NameResolver, ProposalDraft
from mygraph.extract.rules.namesakes import StoredNotes, has_own_file
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.people import PERSON, Directory, Roster, Survey
from mygraph.extract.rules.records import learn_number
from mygraph.extract.rules.structure import note_topic, propose_structure
from mygraph.sources.document import Document


class RulesExtractor:
    name = RULES
    usage: Usage | None = None

    def __init__(
        self,
        lookup: Lookup,
        people: Sequence[Node] = (),
        classifier: Classifier | None = None,
        stored: StoredNotes | None = None,
    ) -> None:
        """`people` are the graph's."""
        self._names, self._classifier = NameResolver(lookup, stored), classifier
        self._people = {node.id: node for node in people if node.status != SUPERSEDED}

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal]:
        return map(self._propose, self.drafts(documents))

    def drafts(self, documents: Sequence[Document]) -> Iterator[ProposalDraft]:
        """All are read for their names first, so that their order makes no difference."""
        outlines = deque(Outline(document) for document in documents)
        for document in filter(has_own_file, documents):
            self._names.namesakes.learn(document.path)
        for outline in outlines:
            self._names.trackers.learn(outline.document)
            if topic := note_topic(outline, self._names):
                topic = self._names.learn(topic)
                learn_number(self._names, outline, topic)
                if topic.type == PERSON:
                    self._people[topic.id] = topic
        surveys = deque(Survey(outline) for outline in outlines)
        directory = Directory(self._people.values(), surveys, self._names.find)
        self._people = {node.id: node for node in directory.nodes}
        self._names.learn_people(directory)
        while outlines:  # Each is let go once it is read, with all that it has worked out.
            roster = Roster(directory, surveys.popleft())
            yield ProposalDraft(outlines.popleft(), self._names, roster)

    def _propose(self, draft: ProposalDraft) -> Proposal:
        if not draft.outline.is_template:
            propose_structure(draft)
            propose_claims(draft, self._classifier or trained())
        return draft.proposal()
