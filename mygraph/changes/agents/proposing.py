"""Claims that an agent proposes from a text, each with a quote. They wait in the inbox."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mygraph.changes.agents.agent import Agent
from mygraph.changes.agents.notes import storable
from mygraph.changes.ingest.incoming import IncomingNote, Warned
from mygraph.changes.ingest.intake import Intake
from mygraph.core.candidates import Candidate, Doubt, Refusal
from mygraph.core.change import Op
from mygraph.core.commands import command_line
from mygraph.core.decoding import plain_text
from mygraph.core.errors import InputError, NotFoundError, UsageError
from mygraph.core.ids import source_id
from mygraph.core.printing import one_line
from mygraph.core.records import Json, Node, now, today
from mygraph.core.redaction import clean
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import HIGH, MEDIUM, RELAYED, SOURCE
from mygraph.extract.candidates_file import Pasted, parse_candidates
from mygraph.extract.llm import prompts
from mygraph.extract.llm.extractor import whole_note
from mygraph.search.resolve import path_named
from mygraph.sources.code import LANGUAGES
from mygraph.sources.document import Document
from mygraph.sources.folders import is_content_folder
from mygraph.sources.notes import parse_note
from mygraph.sources.reading import MAX_NOTE_BYTES, NOTE_SUFFIXES
from mygraph.store.graph import Graph
from mygraph.store.inbox import BY_AGENT, Arrival

# Given these, an ingest takes a file of any format as plain text.
_NO_CANDIDATES = Pasted('{"nodes": []}')
# What says how a project is built. Other data files are not read: they may hold secrets.
_MANIFESTS = re.compile(
    r"(package|[tj]sconfig|composer|deno)\.json|(pyproject|Cargo)\.toml|go\.mod|pom\.xml|Gemfile"
    r"|build\.gradle(\.kts)?|setup\.cfg|requirements[\w-]*\.txt|Makefile|[Jj]ustfile|Dockerfile|README"
)
_SUFFIXES = {*NOTE_SUFFIXES, *LANGUAGES, ".adoc"}


@dataclass(frozen=True)
class ProposalReport:
    """What became of the claims that an agent proposed."""

    source: str
    waiting: list[str]  # the ids of the candidates that passed
    known: int
    rejected_before: int
    refused: list[Refusal]
    warned: list[Warned]


def propose(
    agent: Agent, found: Json, source: str, text: str, folders: Sequence[Path]
) -> ProposalReport:
    """`found` has the nodes and edges of a candidates file.

    They quote `text`, which `source` then only names; or else the note `source`.
    """
    store = agent.store
    proposal = parse_candidates({"source": {"id": "source:note"}, **found}, "propose")
    if not (source.strip() or text):
        raise UsageError("Give the note that you quote as `source`, or its words as `text`.")
    with agent.acting():
        node, copy = _relayed(agent, source, text) if text else note_named(agent, source, folders)
        document = Document(node.path, node.title, node.kind, copy, (), {}, node.date)
        batch = IncomingNote(Arrival(node, ""), document, proposal)
        rows = store.inbox().touching({end for e in proposal.edges for end in (e.src, e.dst)})
        waiting = {row.outline.id: claim for row in rows if (claim := row.candidate.node)}
        store.read(lambda graph: batch.sift(graph, store.inbox(), {}, waiting))
        if node.kind == RELAYED:
            batch.new = [*map(_second_hand, batch.new)]
        if batch.new:
            with store.writing():
                if not store.read(lambda graph: graph.node(node.id)):
                    store.copies.save([copy])
                    store.commit(f"add {node.label}", lambda _: [Op.put(node)])
                store.inbox().add(BY_AGENT + agent.name, batch.new)
    passed = [candidate.id for candidate in batch.new]
    warned = [warning for warning in batch.warnings() if warning.reason != RELAYED]
    return ProposalReport(
        node.id, passed, len(batch.known), batch.rejected_before, [*batch.refused], warned
    )


def ingest_task(agent: Agent, name: str, folders: Sequence[Path]) -> str:
    """What to tell a model that is to propose the claims of a note, or of its conversation."""
    if not name.strip():
        return prompts.for_agent(None, "", "")
    source, copy = note_named(agent, name, folders)
    document = parse_note(source.path, copy.text, source.kind, source.part, source.date_order)
    return prompts.for_agent(*whole_note(agent.store, document, source.label), source.id)


def note_named(agent: Agent, name: str, folders: Sequence[Path]) -> tuple[Node, SourceText]:
    """A stored source. A note within `folders` is first read afresh. No other file ever is."""
    store, name = agent.store, clean(name).strip()
    held = store.read(lambda graph: _source(graph, name))
    path = Path(held.path if held and held.path else path_named(name))
    if agent.may_write and any(_is_note_in(path, folder) for folder in folders):
        with agent.acting():
            intake = Intake(store, _NO_CANDIDATES)
            intake.read([path])
            report = intake.review(lambda _: None, {})
        if causes := [*report.errors, *(f"{p.path}: {p.reason}." for p in report.passed_over)]:
            raise InputError(causes[0])
        held = store.read(lambda graph: _source(graph, str(path)))
    if not held or not (copy := store.copies.load(held.hash)):
        raise NotFoundError(
            f"No stored note is called {name!r}. Give its words as `text`, "
            f"or have the user run `{command_line('add')}` on it."
        )
    return held, copy


def _source(graph: Graph, name: str) -> Node | None:
    found = [graph.node(name), *graph.sources_at(path_named(name))]
    found = [*filter(None, found)] or [*graph.named(name)]
    sources = [node for node in found if node and node.type == SOURCE and node.hash]
    if not sources:
        titled = (key for key, place in graph.source_paths() if name in place)
        sources = [node for node in map(graph.node, titled) if node and node.title == name]
    if len(sources) > 1:
        ids = ", ".join(node.id for node in sources[:5])
        raise NotFoundError(f"{name!r} names several notes: {ids}. Give one of these ids.")
    return next(iter(sources), None)


def _is_note_in(path: Path, folder: Path) -> bool:
    return (
        path.is_relative_to(folder)
        and (path.suffix.lower() in _SUFFIXES or bool(_MANIFESTS.fullmatch(path.name)))
        and all(is_content_folder(step, "") for step in path.relative_to(folder).parts)
        and os.path.isfile(path)  # noqa: PTH113
    )


def _relayed(agent: Agent, title: str, text: str) -> tuple[Node, SourceText]:
    if len(text) > MAX_NOTE_BYTES:
        raise UsageError("The text is too long. Give the part that you quote from.")
    copy = parse_note("", storable(plain_text(text))).source
    if agent.read(lambda graph: graph.is_purged(copy.hash)):
        raise UsageError("The owner has purged that exact text. Nothing was stored.")
    title = one_line(clean(title), 80) or "a conversation"
    node = Node(source_id(title, copy.hash), SOURCE, f"{title}, via {agent.name}", created_at=now())
    return replace(node, hash=copy.hash, kind=RELAYED, date=today()), copy


def _second_hand(candidate: Candidate) -> Candidate:
    """The quote is in the text, but the text is only the agent's word."""
    doubt = Doubt(RELAYED, "an agent gave this text, and mykg has not seen the original")
    sure = MEDIUM if candidate.confidence == HIGH else candidate.confidence
    edges = (replace(e, confidence=sure, warnings=(*e.warnings, RELAYED)) for e in candidate.edges)
    node = candidate.node and replace(candidate.node, confidence=sure)
    return replace(candidate, node=node, edges=tuple(edges), doubts=(*candidate.doubts, doubt))
