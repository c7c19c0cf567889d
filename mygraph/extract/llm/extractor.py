"""A model as an extractor: a call for each part of a note, and one more for refused quotes."""

import json
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from mygraph.core.candidates import Proposal, ProposedEdge, ProposedNode, Quote, Refusal
from mygraph.core.errors import InputError, ModelError, NotAskedError
from mygraph.core.ids import is_valid_id, node_id
from mygraph.core.places import real_path
from mygraph.core.printing import counted, masked, one_line
from mygraph.core.proof.locate import Locator
from mygraph.core.proof.validate import validate
from mygraph.core.records import Json, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import SOURCE
from mygraph.extract.backends import LARGE_WINDOW
from mygraph.extract.backends.choice import Usage
from mygraph.extract.candidates_file import parse_candidates
from mygraph.extract.llm import prompts
from mygraph.extract.llm.caller import Caller
from mygraph.extract.llm.parts import NotePart, TokenBudget, fitting, parts_of
from mygraph.extract.llm.prompts import THE_NOTE
from mygraph.search.likeness import related_to
from mygraph.sources.document import Document
from mygraph.sources.encoding import encoding_of
from mygraph.sources.notes import parse_note
from mygraph.sources.recognise import read_one
from mygraph.store.store import Store

Item = ProposedNode | ProposedEdge
_MAX_KNOWN = 25


def known_for(store: Store, part: NotePart) -> list[Node]:
    """The graph's nodes that a part may be about, so that the model can reuse their ids."""
    return store.read(lambda graph: related_to(graph, part.text, _MAX_KNOWN))


def chat_prompt(store: Store, path: Path) -> str:
    """The task of finding a whole note's claims, to paste into a chat."""
    note = read_one(path, encoding=encoding_of(store, str(real_path(path))))
    if not (parts := parts_of(parse_note(note.path, note.text, note.kind, note.part), None)):
        raise InputError(f"{path}: the note is empty, or all private. Name another.")
    return masked(prompts.for_chat(parts[0], background_for(store, parts[0])))


def background_for(store: Store, part: NotePart) -> str:
    """The known nodes, as they are listed in a prompt."""
    labels = {node.id: node.label for node in known_for(store, part)}
    return prompts.known_nodes(labels, TokenBudget.within(LARGE_WINDOW).lists)


class ModelExtractor:
    def __init__(self, caller: Caller, store: Store, rounds: int) -> None:
        """`rounds` is how often the run will ask about each part again, for the estimate."""
        self.name = f"{caller.usage.backend}:{caller.usage.model}"
        self.usage: Usage | None = caller.usage
        self._caller, self._store, self._rounds = caller, store, rounds

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal | ModelError]:
        caller = self._caller
        notes = [(document, parts_of(document, caller.room.note)) for document in documents]
        tasks = [prompts.finding(part) for _, parts in notes for part in parts]
        caller.announce(counted(len(notes), "note"), tasks, repairs=True, rounds=self._rounds)
        return self._in_order(notes)

    def _in_order(
        self, notes: Sequence[tuple[Document, list[NotePart]]]
    ) -> Iterator[Proposal | ModelError]:
        """Notes that failed before are sent last, or they would use up every run's cap."""
        caller = self._caller
        failed = [any(caller.has_failed(prompts.finding(p)) for p in parts) for _, parts in notes]
        order = sorted(range(len(notes)), key=failed.__getitem__)
        results = caller.each(
            partial(self._find, document.source, part, known_for(self._store, part))
            for document, parts in map(notes.__getitem__, order)
            for part in parts
        )
        done: dict[int, Proposal | ModelError] = {}
        turns = iter(order)
        for wanted in range(len(notes)):
            while wanted not in done:
                number = next(turns)
                done[number] = _joined(list(islice(results, len(notes[number][1]))))
            if wanted == len(notes) - 1:
                caller.finish()
            yield done.pop(wanted)

    def _find(self, source: SourceText, part: NotePart, known: Sequence[Node]) -> Proposal:
        caller, room = self._caller, self._caller.room.lists
        task = prompts.finding(part, prompts.known_nodes({n.id: n.label for n in known}, room))
        proposal = caller.ask(task, read_proposal)
        refused = _misquoted(proposal, part)
        if lines := fitting((_complaint(*entry) for entry in refused.values()), room):
            repairs = caller.ask(prompts.repairing(part, lines), read_proposal)
            proposal = _repaired(proposal, refused, repairs)
        return QuotePlacer(part, source).proposal(proposal)


def _name(item: Item) -> str:
    return item.node.id if isinstance(item, ProposedNode) else item.name


def _misquoted(proposal: Proposal, part: NotePart) -> dict[str, tuple[Item, Refusal]]:
    """Judged on the part alone, so that each hint is a passage that the model has before it."""
    # Any end will do: a refused one may yet be repaired, and the graph must not alter the task.
    ends = (end for edge in proposal.edges for end in (edge.src, edge.dst))
    nodes = {end: Node(end, "topic", end.partition(":")[2].replace("-", " ")) for end in ends}
    nodes |= {item.node.id: item.node for item in proposal.nodes}
    note = Node(prompts.THE_NOTE, SOURCE, part.name, path=part.name)
    result = validate(proposal, note, parse_note(part.name, part.text).source, nodes.get)
    passed = {candidate.id for candidate in result.candidates}
    refusals = {r.id: r for r in result.refused if r.is_for_quote and r.id not in passed}
    items: list[Item] = [*proposal.nodes, *proposal.edges]
    return {name: (item, refusals[name]) for item in items if (name := _name(item)) in refusals}


def _complaint(item: Item, refusal: Refusal) -> str:
    if isinstance(item, ProposedNode):
        fields = {
            "id": item.node.id,
            "type": item.node.type,
            "label": one_line(item.node.label, 300),
        }
    else:
        fields = {"src": item.src, "type": item.type, "dst": item.dst}
    fields |= {"excerpt": one_line(item.quote.text, 300), "fault": refusal.reason}
    return json.dumps(fields | {"nearest_passage": refusal.hint}, ensure_ascii=False)


def _repaired(proposal: Proposal, refused: Container[str], repairs: Proposal) -> Proposal:
    """What was not given again stays as it was, so that its refusal is still reported."""
    nodes = {_name(node): node for node in repairs.nodes if _name(node) in refused}
    edges = {_name(edge): edge for edge in repairs.edges if _name(edge) in refused}
    return replace(
        proposal,
        nodes=tuple(nodes.get(_name(n), n) for n in proposal.nodes),
        edges=tuple(edges.get(_name(e), e) for e in proposal.edges),
    )


def _joined(results: Sequence[Proposal | ModelError]) -> Proposal | ModelError:
    """A note is taken whole or not at all. The replies for its other parts are kept."""
    if errors := [result for result in results if isinstance(result, ModelError)]:
        return min(errors, key=lambda error: isinstance(error, NotAskedError))
    parts = [result for result in results if isinstance(result, Proposal)]
    return Proposal(
        tuple(node for part in parts for node in part.nodes),
        tuple(edge for part in parts for edge in part.edges),
        prompts.THE_NOTE,
        malformed=tuple(refusal for part in parts for refusal in part.malformed),
    )


def read_proposal(data: Json) -> Proposal:
    """One faulty item is refused. A reply of nothing else is not an answer, and is an error."""
    # Some models change the letter case of an enum's values, even under a schema.
    lists = {
        "nodes": _recased(data.get("nodes"), "lower"),
        "edges": _recased(data.get("edges"), "upper"),
    }
    given = data.get("source")
    name = given.get("id") if isinstance(given, dict) else None
    proposal = parse_candidates({"source": {"id": name or THE_NOTE}, **lists}, "the reply")
    if proposal.malformed and not proposal.nodes and not proposal.edges:
        raise InputError
    return _with_usable_ids(proposal)


def _recased(items: object, case_of_type: str) -> object:
    for item in items if isinstance(items, list) else ():
        for field, case in (("type", case_of_type), ("confidence", "lower"), ("state", "lower")):
            if isinstance(item, dict) and isinstance(item.get(field), str):
                item[field] = getattr(item[field], case)()
    return items


def _with_usable_ids(proposal: Proposal) -> Proposal:
    """No schema can make a model write a slug. An id only ties its reply together, so we can."""
    ids, nodes = {proposal.source_name: THE_NOTE}, []
    for item in proposal.nodes:
        node = item.node
        if not is_valid_id(node.id) or node.id.startswith(f"{SOURCE}:"):
            node = replace(node, id=node_id(node.type, node.label))
            ids.setdefault(item.node.id, node.id)
        nodes.append(replace(item, node=node))
    edges = (
        replace(e, src=ids.get(e.src, e.src), dst=ids.get(e.dst, e.dst)) for e in proposal.edges
    )
    return Proposal(tuple(nodes), tuple(edges), THE_NOTE, malformed=proposal.malformed)


class QuotePlacer:
    """Ties a quote to its place in the part that the model saw, as a note may repeat its words."""

    def __init__(self, part: NotePart, source: SourceText) -> None:
        self._locator = Locator(SourceText(part.text, ()))
        self._lines_before = source.line_at(part.span.start) - 1

    def quote(self, quote: Quote) -> Quote:
        """The quote with its line in the note, if it has just one place in the part."""
        found = self._locator.find(Quote(quote.text))
        line = self._lines_before + found.proof.line if found and not found.ambiguous else None
        return Quote(quote.text, line=line)

    def _node(self, node: ProposedNode) -> ProposedNode:
        reason = node.reason and self.quote(node.reason)
        return replace(node, quote=self.quote(node.quote), reason=reason)

    def proposal(self, proposal: Proposal) -> Proposal:
        return replace(
            proposal,
            nodes=tuple(map(self._node, proposal.nodes)),
            edges=tuple(replace(edge, quote=self.quote(edge.quote)) for edge in proposal.edges),
        )
