"""`mykg batch`: an assistant or a chat is the model, and is handed one batch at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mygraph.changes.ingest.intake import IngestReport, Intake
from mygraph.changes.ingest.run import named_paths, take_in
from mygraph.core.candidates import Proposal
from mygraph.core.errors import InputError, ModelError, NotAskedError
from mygraph.core.printing import masked
from mygraph.extract.backends.choice import Usage
from mygraph.extract.candidates_file import Pasted
from mygraph.extract.llm import prompts
from mygraph.extract.llm.batches import Batch, Note, Piece
from mygraph.extract.llm.extractor import read_proposal
from mygraph.extract.llm.job import Job, name_of
from mygraph.extract.llm.known import KnownClaims
from mygraph.open_graph import OpenGraph, PathLike, indexes_new_text
from mygraph.sources.document import Document
from mygraph.store.disk import cannot_write
from mygraph.store.replies import Replies
from mygraph.store.store import Store

# In tokens of three bytes. Claude Code shows 30,000 characters of a command's output.
_NOTES, _KNOWN = 7300, 1100


@dataclass(frozen=True)
class Handover:
    """What became of a reply, and the next batch. The counts include that batch."""

    report: IngestReport
    given: int  # claims and links in the reply
    notes_left: int
    batches_left: int
    tokens_left: int
    batch: str = ""  # its id; empty once all is read
    prompt: str = ""


@dataclass(frozen=True)
class _Handed:
    """A batch that was handed out. It holds none of the notes' words."""

    pieces: list[tuple[str, str, list[str]]]  # a note's path and key, and its stretches' keys
    previous: str  # the batch whose quotes its reply may still mend

    @staticmethod
    def file(batch_id: str) -> str:
        return f"batch-{batch_id}"

    @classmethod
    def load(cls, replies: Replies, batch_id: str) -> "_Handed | None":
        if not re.fullmatch(r"[0-9a-f]{8}", batch_id):
            return None
        try:
            return cls(**json.loads(replies.get(cls.file(batch_id)) or ""))
        except (ValueError, TypeError):
            return None

    def in_notes(self, notes: Sequence[Note]) -> list[Piece]:
        """Less what has been edited since, which a later batch will have."""
        held = {(note.key, each.key): (note, each) for note in notes for each in note.stretches}
        found = (
            [held[note, k] for k in keys if (note, k) in held] for _, note, keys in self.pieces
        )
        return [Piece(each[0][0], tuple(s for _, s in each)) for each in found if each]


class _Replay:
    """An extractor that asks nobody: it gives what has been handed back."""

    name = "batch"
    usage: Usage | None = None

    def __init__(self, replies: Replies, reply: Proposal, answered: Sequence[_Handed]) -> None:
        """`answered` is the reply's batch and the one before it; empty if there is no reply."""
        self.batches: list[Batch] = []  # that are left
        self._replies, self._reply, self._answered = replies, reply, answered

    def extract(self, documents: Sequence[Document]) -> Iterator[Proposal | ModelError]:
        job = Job(documents, self._replies, self.name, _NOTES)
        # With no reply, all that was handed back is taken in again: an undo may have removed it.
        wanted = set(job.notes)
        if self._answered:
            pieces, *earlier = (handed.in_notes(job.notes) for handed in self._answered)
            if not pieces:
                raise InputError(
                    "That batch's text is not in these notes. Name the same notes as before, "
                    "or leave out --reply to get a new batch."
                )
            wanted = job.take(Batch(tuple(pieces)), self._reply, earlier[0] if earlier else ())
        self.batches = job.batches()
        for note in job.notes:
            is_wanted = note in wanted or job.is_read(note)
            yield job.proposal(note, NotAskedError()) if is_wanted else NotAskedError()


@indexes_new_text
def hand_over(graph: OpenGraph, *paths: PathLike, reply: Pasted | None = None) -> Handover:
    """Put a reply's claims in the inbox, and give the next batch. The first has the rules."""
    store = graph.store
    replies = Replies(store.layout, afresh=False)
    answered_id, proposal, answered = _read(replies, reply) if reply else ("", Proposal(), [])
    replay = _Replay(replies, proposal, answered)
    again = {path for handed in answered for path, _, _ in handed.pieces}
    intake = Intake(store, replay, again=again)
    intake.read(named_paths(paths))
    report = _about(proposal, take_in(store, intake, lambda _: None, {}, None))
    given = len(proposal.nodes) + len(proposal.edges) + len(proposal.malformed)
    if not (batches := replay.batches):
        return Handover(report, given, 0, 0, 0)
    batch = batches[0]
    if reply or not _Handed.load(replies, batch.id):
        _record(store, replies, batch, answered_id)
    known = prompts.known_nodes(
        {n.id: n.label for n in KnownClaims(store).for_batch(batch)}, _KNOWN
    )
    return Handover(
        report,
        given,
        notes_left=len({note for each in batches for note in each.notes}),
        batches_left=len(batches),
        tokens_left=sum(piece.size for each in batches for piece in each.pieces),
        batch=batch.id,
        prompt=masked(prompts.for_handover(batch, known, with_rules=not reply)),
    )


def _read(replies: Replies, reply: Pasted) -> tuple[str, Proposal, list[_Handed]]:
    data = reply.as_candidates()
    batch_id = str(data.get("batch")) if isinstance(data, dict) else ""
    if not (handed := _Handed.load(replies, batch_id)):
        raise InputError(
            'The reply names no batch of this graph. Give "batch" as its task spells it, with the '
            "same --project or --space. Or leave out --reply to get the batch again."
        )
    earlier = _Handed.load(replies, handed.previous)
    return batch_id, read_proposal(data, reply.origin), [handed, earlier] if earlier else [handed]


def _record(store: Store, replies: Replies, batch: Batch, previous: str) -> None:
    pieces = [
        (p.note.document.path, p.note.key, [s.key for s in p.stretches]) for p in batch.pieces
    ]
    try:
        replies.prepare()
    except OSError as error:
        raise cannot_write(store.layout.sidecar, error) from error
    replies.put(_Handed.file(batch.id), json.dumps(vars(_Handed(pieces, previous))))


def _about(reply: Proposal, report: IngestReport) -> IngestReport:
    """A note is taken in with all its claims so far. Only this reply's faults are news."""
    names = {
        *map(name_of, reply.nodes),
        *map(name_of, reply.edges),
        *(r.id for r in reply.malformed),
    }
    return replace(
        report,
        refused=tuple(r for r in report.refused if r.id.partition(" (")[0] in names),
        warned=tuple(warning for warning in report.warned if warning.id in names),
        unsent=(),
    )
