"""The proposal for one note as it is being put together, with one node for each name."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace

from mygraph.core.candidates import Proposal, ProposedEdge, ProposedNode, Quote
from mygraph.core.ids import name_key, node_id
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import NAME_TYPES, strength
from mygraph.core.words import STOP_WORDS, sentences
from mygraph.extract.rules.namesakes import Namesakes, StoredNotes
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.people import PERSON, Directory, Roster
from mygraph.extract.rules.tickets import Trackers
from mygraph.sources.document import Block
from mygraph.sources.items import is_ticket, key_in

# The graph's nodes that have a given label or alias.
Lookup = Callable[[str], Sequence[Node]]
_TOKEN = re.compile(r"[^\W_](?:[\w+#.-]*[\w+#])?")
_ARTICLE = re.compile(r"^(?:an?|the) ")
_SURNAME = re.compile(r" [A-Z][a-z]")
_LONGEST_NAME = 4

# A quote is a sentence. Past this length it is no help to a reader, and a name's is cut down.
MAX_QUOTE = 600


class NameResolver:
    """Finds a name's node in the graph, or else among the notes of this run."""

    def __init__(self, lookup: Lookup, stored: StoredNotes | None = None) -> None:
        self._lookup, self._stored = lookup, stored or StoredNotes()
        self.namesakes = Namesakes(self._stored, self.find)
        self._known: dict[str, Node | None] = {}
        self._people: dict[str, Node | None] = {}
        self._events: dict[str, Node] = {}
        self._tickets: dict[str, str] = {}  # by a topic's id, the ticket that it stands for
        self._tasks: set[str] = set()
        self.records: dict[tuple[str, int], Node] = {}  # their topics, by folder and number
        self.trackers = Trackers()
        self._path = ""

    def within(self, path: str) -> "NameResolver":
        """The same names, as the note at `path` uses them."""
        view = copy(self)
        view._path = path
        return view

    def find(self, name: str) -> Node | None:
        key = name_key(name)
        if key not in self._known:
            usable = (n for n in self._lookup(name) if n.type in NAME_TYPES[:-1])
            self._known[key] = next(usable, None)
        node = self._known[key]
        if node is None or node.type == PERSON:
            return self._people.get(key, node)
        return node

    def learn(self, node: Node) -> Node:
        """The node that goes by this one's label, now also going by its aliases."""
        known = self.find(node.label) or next(filter(None, map(self.find, node.aliases)), node)
        names = {name_key(name): name for name in (*node.aliases, node.label, *known.aliases)}
        names.pop(name_key(known.label), None)
        merged = Node(known.id, known.type, known.label, aliases=tuple(sorted(names.values())))
        merged = replace(merged, tags=node.tags or known.tags)
        for name in (known.label, *merged.aliases):
            holder = self.find(name)
            if holder is None or holder.id == merged.id:
                self._known[name_key(name)] = merged
        return merged

    def resolve(self, name: str, node_type: str = "topic") -> Node:
        """The node with this name, made if there is none."""
        return self.find(name) or self.learn(Node(node_id(node_type, name), node_type, name))

    def linked(self, target: str) -> str:
        """The name that a link means. A slash in it follows a folder, or is part of a title."""
        *folders, name = target.split("/")
        endings = ["/".join((*folders[at:], name)) for at in range(len(folders))]
        options = (*(endings or self.namesakes.nearest(name, self._path)), name)
        if known := next(filter(self.find, (*options, re.sub(r"[-_]", " ", name))), None):
            return known
        is_a_path = all(f == f.lower() or self.namesakes.is_folder(f) for f in folders[:1])
        return name if is_a_path else target

    def learn_people(self, people: Directory) -> None:
        """So that a link or a heading finds them. A name that several have finds none."""
        self._people = {
            name_key(name): person if name == person.label or len(people.named(name)) == 1 else None
            for person in people.nodes
            for name in (person.label, *person.aliases)
        }

    def subject(self, name: str, key: str) -> Node:
        """The topic for an item's subject. A ticket has one, whatever its title is today."""
        ticket = self.trackers.in_full(key, self._path) if is_ticket(key) and "/" not in key else ""
        if not ticket:
            return self.resolve(name)
        topic = self.find(ticket)
        if topic is None:
            namesake = self.find(name)
            is_taken = namesake and not self._could_be(namesake, ticket)
            topic = self.resolve(f"{name} ({key})" if is_taken else name)
        # A ticket that is known only by its folder has no name that holds elsewhere.
        names = (name,) if "/" in ticket else (name, ticket)
        free = tuple(n for n in names if self.find(n) is None)
        topic = self.learn(replace(topic, aliases=free))
        self._tickets[topic.id], self._known[name_key(ticket)] = ticket, topic
        return topic

    def _could_be(self, topic: Node, ticket: str) -> bool:
        """Whether a topic with a ticket's title is not already another ticket's."""
        held = [alias for alias in topic.aliases if is_ticket(alias) and key_in(alias) == alias]
        other = self._tickets.get(topic.id) or next(iter(held), "")
        if "/" in ticket + other:
            return not other or other.rpartition("#")[2] == ticket.rpartition("#")[2]
        return not other

    def learn_task(self, task: Node) -> None:
        self._tasks.add(task.id)

    def is_known_task(self, task: Node) -> bool:
        return task.id in self._tasks or any(n.id == task.id for n in self._lookup(task.label))

    def event(self, name: str) -> Node:
        """ "A power cut" is "the power cut" from its second mention on."""
        key = _ARTICLE.sub("", name_key(name))
        if key not in self._events:
            forms = (name, key, f"a {key}", f"an {key}", f"the {key}")
            held = (n for form in forms for n in self._lookup(form) if n.type == "event")
            first = next(held, Node(node_id("event", name), "event", name))
            self._events[key] = Node(first.id, "event", first.label)
        return self._events[key]

    def mentioned_in(self, text: str) -> Iterator[Node]:
        """Known names in plain text. A single word must be written as a name, or be a person's."""
        tokens = list(_TOKEN.finditer(text))
        runs = [
            (first, last, name_key(text[first.start() : last.end()]))
            for index, first in enumerate(tokens)
            if first[0] not in STOP_WORDS
            for last in reversed(tokens[index : index + _LONGEST_NAME])
        ]
        # Nearly all runs of words name nothing, so the graph is asked about them all at once.
        in_use, taken = self._stored.in_use({key for _, _, key in runs}), 0
        for first, last, key in runs:
            if first.start() < taken or not (
                key in in_use or key in self._known or key in self._people
            ):
                continue
            name = text[first.start() : last.end()]
            if (name.islower() and last[0] in STOP_WORDS) or not (node := self.find(name)):
                continue
            # "Paul Graham" is not the Paul whom we know.
            if node.type == PERSON and _SURNAME.match(text, last.end()):
                continue
            as_written = name in (node.label, *node.aliases)
            is_name = not name.islower() and (first is not tokens[0] or as_written)
            if last is not first or is_name or (node.type == PERSON and as_written):
                yield node
                taken = last.end()


class ProposalDraft:
    """The nodes and edges found in one note so far."""

    def __init__(self, outline: Outline, names: NameResolver, people: Roster) -> None:
        self.outline = outline
        self.document = outline.document
        self.names = names.within(self.document.path)
        self.people = people
        self.topic: Node | None = None  # what the whole note is about
        self._nodes: dict[str, ProposedNode] = {}
        self.task_wordings: dict[tuple[str, str], str] = {}  # by label without deadline, and day
        self._task_days: dict[str, str] = {}
        self._edges: dict[tuple[str, str, str], ProposedEdge] = {}
        self._sentences: dict[Block, list[Span]] = {}

    def add(self, node: Node, confidence: str, span: Span, reason: Span | None = None) -> Node:
        """Propose a node. The first of its most confident quotes in the note is its evidence."""
        held = self._nodes.get(node.id)
        if held is None or strength(confidence) > strength(held.node.confidence):
            self._nodes[node.id] = ProposedNode(
                replace(node, confidence=confidence),
                self._quote(span),
                reason and self._quote(reason),
            )
        return node

    def add_task(self, task: Node, confidence: str, span: Span, day: str) -> None:
        """In a log, the latest entry says how a task stands. On one day, a tick does."""
        held, latest = self._nodes.get(task.id), self._task_days.get(task.id, "")
        self._task_days[task.id] = max(day, latest)
        if held and (day, task.is_done) < (latest, held.node.is_done):
            self._nodes[task.id] = replace(
                held, node=replace(held.node, due=held.node.due or task.due)
            )
            return
        if held:
            task = replace(task, due=task.due or held.node.due)
            if task.is_done or (task.due, task.state) != (held.node.due, held.node.state):
                del self._nodes[task.id]
        self.add(task, confidence, span)

    def link(self, src: Node | None, edge_type: str, dst: Node, level: str, span: Span) -> None:
        if src and src.id != dst.id:
            edge = ProposedEdge(src.id, dst.id, edge_type, level, self._quote(span))
            self._edges.setdefault((src.id, edge_type, dst.id), edge)

    def sentences(self, block: Block) -> list[Span]:
        if block not in self._sentences:
            text = self.document.source.text
            self._sentences[block] = list(sentences(text, block.start, block.end))
        return self._sentences[block]

    def sentence_around(self, block: Block, part: Span) -> Span:
        """The sentences that hold `part`, or `part` alone if they are too long to quote."""
        spans = self.sentences(block)
        first, last = (
            bisect_left(spans, at, key=lambda s: s.end) for at in (part.start + 1, part.end)
        )
        whole = Span(spans[first].start, spans[last].end)
        return whole if whole.end - whole.start <= MAX_QUOTE else part

    def proposal(self) -> Proposal:
        return Proposal(tuple(self._nodes.values()), tuple(self._edges.values()))

    def _quote(self, part: Span) -> Quote:
        line = self.document.source.line_at(part.start)
        return Quote(self.document.text_of(part), part.start, line)
