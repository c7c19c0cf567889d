"""A model as an extractor: a call for each batch, and one more for refused quotes."""

import json
import threading
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mygraph.core.candidates import Proposal, ProposedNode, Quote, Refusal
from mygraph.core.errors import InputError, ModelError, NotAskedError
from mygraph.core.ids import is_valid_id, node_id
from mygraph.core.places import real_path
from mygraph.core.printing import counted, masked, one_line
from mygraph.core.progress import Progress
from mygraph.core.proof.locate import Locator
from mygraph.core.proof.validate import validate
from mygraph.core.records import Json, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import RECORD_STATES, SOURCE, TASK_STATES
from mygraph.extract.backends import LARGE_WINDOW, Unavailable
from mygraph.extract.backends.choice import Usage
from mygraph.extract.candidates_file import parse_candidates
from mygraph.extract.llm import prompts
from mygraph.extract.llm.batches import Batch, Note, batches_of, pieces_of
from mygraph.extract.llm.caller import Caller
from mygraph.extract.llm.job import Job, Proposed, name_of
from mygraph.extract.llm.known import KnownClaims
from mygraph.extract.llm.parts import NotePart, TokenBudget, fitting
from mygraph.extract.llm.prompts import THE_NOTE
from mygraph.sources.document import Document
from mygraph.sources.encoding import encoding_of
from mygraph.sources.notes import parse_note
from mygraph.sources.recognise import read_one
from mygraph.store.store import Store


def chat_prompt(store: Store, path: Path) -> str:
    """The task of finding a whole note's claims, to paste into a chat."""
    note = read_one(path, encoding=encoding_of(store, str(real_path(path))))
    document = parse_note(note.path, note.text, note.kind, note.part)
    return masked(prompts.for_chat(*whole_note(store, document, str(path))))


def whole_note(store: Store, document: Document, name: str) -> tuple[Batch, str]:
    """One note as one batch, however long, and the known nodes as a prompt lists them."""
    if not (batches := batches_of(pieces_of([document], None)[1], None)):
        raise InputError(f"{name}: the note is empty, or all private. Name another.")
    labels = {node.id: node.label for node in KnownClaims(store).for_batch(batches[0])}
    return batches[0], prompts.known_nodes(labels, TokenBudget.within(LARGE_WINDOW).lists)


class ModelExtractor:
    def __init__(self, caller: Caller, store: Store, rounds: int, progress: Progress) -> None:
        """`rounds` is how often the run will ask about each batch again, for the estimate."""
        self.name = f"{caller.usage.backend}:{caller.usage.model}"
        self.usage: Usage | None = caller.usage
        self._caller, self._store, self._rounds, self._progress = caller, store, rounds, progress

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal | ModelError]:
        caller = self._caller
        job = Job(documents, caller.replies, self.name, caller.room.note)
        batches = job.batches()
        tasks = [prompts.finding(batch) for batch in batches]
        again = (
            [prompts.finding(batch) for batch in job.batches(even_read=True)]
            if self._rounds
            else []
        )
        what = counted(len(documents), "note")
        caller.announce(what, tasks, repairs=True, later=again * self._rounds)
        caller.usage.reused += len(job.batches_read())
        errors: dict[Note, ModelError] = {}
        results = zip(caller.each(self._calls(job, batches)), batches, strict=True)
        for done, (error, batch) in enumerate(results, 1):
            self._progress("Asking", done, len(batches))
            if isinstance(error, Unavailable):  # It is no fault of the notes, and is told once.
                errors[batch.notes[0]] = error
            elif error and not isinstance(error, NotAskedError):
                errors |= dict.fromkeys(batch.notes, error)
                job.fail(batch)
        caller.finish()
        return (job.proposal(note, errors.get(note, NotAskedError())) for note in job.notes)

    def _calls(self, job: Job, batches: Sequence[Batch]) -> Iterator[Callable[[], None]]:
        """A batch that continues a thread is made only once the claims before it are known."""
        known, ended = KnownClaims(self._store), threading.Event()
        for number, batch in enumerate(batches):
            before: list[Node] = []
            if batch.continues:
                ended.wait()
                thread = batch.pieces[0].thread
                before = job.claims_in(
                    [p for p in batches[number - 1].pieces if p.thread == thread]
                )
            is_spent = self._caller.is_spent
            nodes = [] if is_spent else known.for_batch(batch, job.claims_in(), before[::-1])
            ended = threading.Event()
            yield partial(self._find, job, batch, nodes, ended)

    def _find(self, job: Job, batch: Batch, known: Sequence[Node], ended: threading.Event) -> None:
        caller, room = self._caller, self._caller.room.lists
        try:
            task = prompts.finding(batch, prompts.known_nodes({n.id: n.label for n in known}, room))
            proposal = caller.ask(task, read_proposal)
            refused = _misquoted(proposal, batch)
            if lines := fitting((_complaint(*entry) for entry in refused.values()), room):
                repairs = caller.ask(prompts.repairing(batch, lines), read_proposal)
                proposal = _repaired(proposal, refused, repairs)
            job.take(batch, proposal)
        finally:
            ended.set()


def _misquoted(proposal: Proposal, batch: Batch) -> dict[str, tuple[Proposed, Refusal]]:
    """Judged on the batch alone, so that each hint is a passage that the model has before it."""
    # Any end will do: a refused one may yet be repaired, and the graph must not alter the task.
    ends = (end for edge in proposal.edges for end in (edge.src, edge.dst))
    nodes = {end: Node(end, "topic", end.partition(":")[2].replace("-", " ")) for end in ends}
    nodes |= {item.node.id: item.node for item in proposal.nodes}
    result = validate(
        proposal, Node(THE_NOTE, SOURCE, ""), parse_note("", batch.text).source, nodes.get
    )
    passed = {candidate.id for candidate in result.candidates}
    refusals = {r.id: r for r in result.refused if r.is_for_quote and r.id not in passed}
    items: list[Proposed] = [*proposal.nodes, *proposal.edges]
    return {name: (item, refusals[name]) for item in items if (name := name_of(item)) in refusals}


def _complaint(item: Proposed, refusal: Refusal) -> str:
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
    nodes = {name_of(node): node for node in repairs.nodes if name_of(node) in refused}
    edges = {name_of(edge): edge for edge in repairs.edges if name_of(edge) in refused}
    return replace(
        proposal,
        nodes=tuple(nodes.get(name_of(n), n) for n in proposal.nodes),
        edges=tuple(edges.get(name_of(e), e) for e in proposal.edges),
    )


def read_proposal(data: Json, origin: str = "the reply") -> Proposal:
    """One faulty item is refused. A reply of nothing else is not an answer, and is an error.

    Until a quote has been placed in a note, its `line` is the number of its piece.
    """
    # Some models change the letter case of an enum's values, even under a schema.
    lists = {
        "nodes": _tidied(data.get("nodes"), "lower"),
        "edges": _tidied(data.get("edges"), "upper"),
    }
    given = data.get("source")
    name = given.get("id") if isinstance(given, dict) else None
    proposal = parse_candidates({"source": {"id": name or THE_NOTE}, **lists}, origin)
    if proposal.malformed and not proposal.nodes and not proposal.edges:
        fault = proposal.malformed[0]
        raise InputError(f"{origin}: nothing in it can be used. {fault.id}: {fault.hint}.")
    return _with_usable_ids(proposal)


def _tidied(items: object, case_of_type: str) -> object:
    for item in items if isinstance(items, list) else ():
        for field, case in (("type", case_of_type), ("confidence", "lower"), ("state", "lower")):
            if isinstance(item, dict) and isinstance(item.get(field), str):
                item[field] = getattr(item[field], case)()
        if isinstance(item, dict):
            if item.get("state") not in (*TASK_STATES, *RECORD_STATES):
                item.pop("state", None)  # A record's "Pending" should not cost its decision.
            item["line"] = item["piece"] if type(item.get("piece")) is int else None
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
