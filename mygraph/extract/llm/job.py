"""The reading of some notes by one model: the batches that are left, and the claims so far.

Both are kept by stretch of a note and not by batch, so they outlast an edit and another plan.
"""

import json
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

from mygraph.core.candidates import Proposal, ProposedEdge, ProposedNode, Quote, Refusal
from mygraph.core.errors import InputError, ModelError
from mygraph.core.ids import digest
from mygraph.core.proof.locate import Locator
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.words import content_words
from mygraph.extract.candidates_file import lists_json, parse_candidates
from mygraph.extract.llm.batches import Batch, Note, Piece, batches_of, pieces_of
from mygraph.extract.llm.prompts import THE_NOTE
from mygraph.extract.llm.stretches import Stretch
from mygraph.sources.document import Document
from mygraph.store.replies import Replies

Proposed = ProposedNode | ProposedEdge


def name_of(proposed: Proposed) -> str:
    return proposed.node.id if isinstance(proposed, ProposedNode) else proposed.name


def _proposal(found: Sequence[Proposed], malformed: Sequence[Refusal] = ()) -> Proposal:
    nodes = tuple(each for each in found if isinstance(each, ProposedNode))
    edges = tuple(each for each in found if isinstance(each, ProposedEdge))
    return Proposal(nodes, edges, THE_NOTE, malformed=tuple(malformed))


@dataclass
class _Progress:
    """How far one note has been read. The keys are those of its stretches."""

    read: dict[str, str] = field(default_factory=dict)  # with its batch; "" if it was left out
    claims: dict[str, list[Proposed]] = field(default_factory=dict)  # by where the quote starts
    failures: int = 0

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """One that is missing or damaged has read nothing."""
        try:
            data, claims = json.loads(text or ""), dict[str, list[Proposed]]()
            for key, lists in data["claims"].items():
                found = parse_candidates({"source": {"id": THE_NOTE}, **lists}, "")
                claims[key] = [*found.nodes, *found.edges]
            return cls(dict(data["read"]), claims, int(data["failures"]))
        except (InputError, ValueError, TypeError, LookupError, AttributeError):
            return cls()

    def dump(self) -> str:
        claims = {key: lists_json(_proposal(found)) for key, found in self.claims.items() if found}
        return json.dumps(vars(self) | {"claims": claims}, ensure_ascii=False)


class Job:
    """Safe to use from several threads."""

    def __init__(
        self, documents: Sequence[Document], replies: Replies, reader: str, room: int
    ) -> None:
        """`reader` names the model. A batch has at most `room` tokens of notes."""
        self.notes, self._pieces = pieces_of(documents, room)
        self._replies, self._reader, self._room = replies, reader, room
        self._progress = {n.key: _Progress.parse(replies.get(self._file(n))) for n in self.notes}
        # These are told once, and not kept.
        self._misquoted: dict[Note, list[Proposed]] = defaultdict(list)
        self._malformed: dict[Note, list[Refusal]] = defaultdict(list)
        self._locator = cache(lambda note: Locator(note.document.source))
        self._lock = threading.RLock()

    def batches(self, *, even_read: bool = False) -> list[Batch]:
        """Those that are left. A note that has failed goes last and alone, to hold up no other."""
        by_note: dict[Note | None, list[Piece]] = {None: []}
        for piece in self._pieces:
            progress = self._progress[piece.note.key]
            if even_read or any(stretch.key not in progress.read for stretch in piece.stretches):
                by_note.setdefault(piece.note if progress.failures else None, []).append(piece)
        order = sorted(by_note, key=lambda note: self._progress[note.key].failures if note else 0)
        return [batch for note in order for batch in batches_of(by_note[note], self._room)]

    def batches_read(self) -> set[str]:
        """The ids of those that earlier runs read of these notes, as they are now."""
        found = (self._progress[n.key].read.get(s.key) for n in self.notes for s in n.stretches)
        return set(filter(None, found))

    def is_begun(self, note: Note) -> bool:
        return any(stretch.key in self._progress[note.key].read for stretch in note.stretches)

    def is_read(self, note: Note) -> bool:
        read = self._progress[note.key].read
        return all(stretch.key in read or stretch in note.left_out for stretch in note.stretches)

    def take(self, batch: Batch, reply: Proposal, earlier: Sequence[Piece] = ()) -> set[Note]:
        """Tie each claim to its note, and mark the batch as read. Returns the notes touched.

        A quote's `line` is the number of its piece. The reply may also mend quotes of `earlier`.
        """
        with self._lock:
            touched, given = set(batch.notes), list[Proposed]([*reply.nodes, *reply.edges])
            pieces = [*batch.pieces, *earlier]
            places = [self._place(each.quote, pieces) for each in given]
            for proposed, (piece, _) in zip(given, places, strict=True):
                self._drop(name_of(proposed), piece)
            for proposed, (piece, stretch) in zip(given, places, strict=True):
                touched.add(piece.note)
                if stretch:
                    claims = self._progress[piece.note.key].claims
                    claims.setdefault(stretch.key, []).append(proposed)
                else:
                    unplaced = replace(proposed, quote=Quote(proposed.quote.text))
                    self._misquoted[piece.note].append(unplaced)
            self._malformed[batch.notes[0]] += reply.malformed
            for piece in batch.pieces:
                self._progress[piece.note.key].read |= {s.key: batch.id for s in piece.stretches}
            for note in touched:
                progress = self._progress[note.key]
                # The notes that these repeat may be done, and so be no part of the next plan.
                progress.read = {stretch.key: "" for stretch in note.left_out} | progress.read
                progress.failures = 0
                self._save(note)
            return touched

    def fail(self, batch: Batch) -> None:
        with self._lock:
            for note in batch.notes:
                self._progress[note.key].failures += 1
                self._save(note)

    def claims_in(self, pieces: Sequence[Piece] | None = None) -> list[Node]:
        """Those found so far in these pieces, or in any."""
        with self._lock:
            found = (
                proposed
                for piece in (self._pieces if pieces is None else pieces)
                for stretch in piece.stretches
                for proposed in self._progress[piece.note.key].claims.get(stretch.key, ())
            )
            return [each.node for each in found if isinstance(each, ProposedNode)]

    def proposal(self, note: Note, stopped_by: ModelError) -> Proposal | ModelError:
        """All that was found in the note's present words. `stopped_by` says why some are unread."""
        if not self.is_read(note) and not self.is_begun(note):
            return stopped_by
        found = _proposal([*self._claims_of(note), *self._misquoted[note]], self._malformed[note])
        return found if self.is_read(note) else replace(found, stopped_by=stopped_by)

    def _claims_of(self, note: Note) -> Iterator[Proposed]:
        for stretch in note.stretches:
            for proposed in self._progress[note.key].claims.get(stretch.key, ()):
                placed = replace(proposed, quote=self._near(note, proposed.quote, stretch.span))
                if isinstance(placed, ProposedNode) and placed.reason:
                    placed = replace(placed, reason=self._near(note, placed.reason, stretch.span))
                yield placed

    def _near(self, note: Note, quote: Quote, span: Span) -> Quote:
        """With the line of its place in or nearest to `span`, as a note may repeat its words."""
        starts = [place.start for place in self._locator(note).places(quote.text)]
        start = min(starts, key=lambda at: max(span.start - at, at + 1 - span.end, 0), default=None)
        return Quote(
            quote.text, line=None if start is None else note.document.source.line_at(start)
        )

    def _place(self, quote: Quote, pieces: Sequence[Piece]) -> tuple[Piece, Stretch | None]:
        """The words decide. The model's number only chooses among the pieces that have them."""
        named = [piece for number, piece in enumerate(pieces, 1) if number == quote.line]
        standing = cache(lambda note: self._stretches_with(note, quote.text))
        for piece in (*named, *pieces):
            if shown := [each for each in standing(piece.note) if each in piece.stretches]:
                return piece, shown[0]
        for piece in (*named, *pieces):
            if elsewhere := standing(piece.note):  # as in a heading above the piece
                return piece, elsewhere[0]
        words = content_words(quote.text)
        return max((*named, *pieces), key=lambda p: len(words & content_words(p.text))), None

    def _stretches_with(self, note: Note, words: str) -> list[Stretch]:
        places = self._locator(note).places(words) if words.strip() else []
        ends = (bisect_right(note.stretches, p.start, key=lambda s: s.span.start) for p in places)
        return [note.stretches[end - 1] for end in ends if end]

    def _drop(self, name: str, piece: Piece) -> None:
        """A claim that is given again for a piece replaces its earlier wording."""
        claims = self._progress[piece.note.key].claims
        for key in (stretch.key for stretch in piece.stretches if stretch.key in claims):
            claims[key] = [each for each in claims[key] if name_of(each) != name]

    def _save(self, note: Note) -> None:
        self._replies.put(self._file(note), self._progress[note.key].dump())

    def _file(self, note: Note) -> str:
        return f"note-{digest(self._reader, note.key, length=32)}"
