"""Have claims proposed from the notes that were read, validate them, and hand them to review."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mygraph.changes.ingest.arrivals import NoteScanner
from mygraph.changes.ingest.incoming import IncomingNote, Warned
from mygraph.changes.merge import FROM_FILE, Merged
from mygraph.changes.purge.barred import lift
from mygraph.changes.review.session import Review
from mygraph.changes.review.verdicts import Outcome
from mygraph.core.candidates import Proposal, Refusal
from mygraph.core.decoding import encodable
from mygraph.core.errors import InputError, ModelError, NotAskedError, UsageError
from mygraph.core.ids import digest
from mygraph.core.printing import counted
from mygraph.core.progress import Progress, unwatched
from mygraph.core.records import Json, Node
from mygraph.core.vocabulary import CHAT_KINDS, RULES
from mygraph.extract.backends.choice import Usage
from mygraph.extract.candidates_file import (
    Pasted,
    candidate_json,
    read_candidates,
    write_candidates,
)
from mygraph.extract.extractor import Extractor
from mygraph.sources.reading import PassedOver
from mygraph.store import logs
from mygraph.store.store import Store
from mygraph.store.tally import Tally, Waiter, tally_of

# Characters of text that are parsed and held at once. Notes link to each other, so more are.
_CHATS_AT_ONCE, _NOTES_AT_ONCE = 2 * 2**20, 100 * 2**20


@dataclass(frozen=True)
class Withdrawal:
    """What an earlier ingest took from a note, and this one took back."""

    path: str
    reason: str
    is_erased: bool  # or else only forgotten


@dataclass(frozen=True)
class IngestReport(Outcome):
    """What a run read and proposed, with the outcome of its review."""

    read: int = 0
    skipped: int = 0  # notes that were unchanged
    proposed: int = 0  # candidates that passed validation and were new
    found: Tally = field(default_factory=Tally)  # those not yet waiting, as the owner counts
    known: int = 0
    rejected_before: int = 0
    refused: tuple[Refusal, ...] = ()
    warned: tuple[Warned, ...] = ()
    errors: tuple[str, ...] = ()  # files that could not be read, or that a model failed on
    passed_over: tuple[PassedOver, ...] = ()
    withdrawn: tuple[Withdrawal, ...] = ()
    unsent: tuple[str, ...] = ()  # notes left for another run, by --max-calls or after a failure
    usage: Usage | None = None
    # Only a dry run lists them: otherwise they are in the graph or the inbox.
    candidates: tuple[Json, ...] = ()


class Intake:
    """One run. The graph does not change before `review`, and in a dry run nothing is written."""

    def __init__(
        self,
        store: Store,
        origin: Extractor | Path | Pasted | None,
        progress: Progress | None = None,
        *,
        force: bool = False,
        dry_run: bool = False,
        again: Container[str] = (),
    ) -> None:
        """`origin` is an extractor, a candidates file, or None to store the notes only.

        The notes at the paths `again` are read even if they are unchanged.
        """
        self.notes: list[IncomingNote] = []
        self._store, self._is_dry = store, dry_run
        self._inbox = store.inbox()
        self._waited: Container[str] = ()  # the keys of what an earlier run left undecided
        self._progress = progress or unwatched
        self._extractor = None if isinstance(origin, Path | Pasted) else origin
        self._file = origin if isinstance(origin, Path | Pasted) else None
        given = read_candidates(self._file) if self._file else Proposal()
        self._name = self._extractor.name if self._extractor else ""
        self._usage = self._extractor.usage if self._extractor else None
        if self._file:
            self._name = FROM_FILE + digest(repr(given))
        # What stages a note that is only partly read, so that the next run does not skip it.
        self._partly = FROM_FILE + self._name
        self._scanner = NoteScanner(store, self._name, given, force=force, again=again)
        self.excluded = self._scanner.excluded
        self.with_private_parts = self._scanner.with_private_parts
        self._unsent: list[str] = []
        self._aliased: dict[str, Node] = {}  # nodes whose aliases a note of this run bears out

    def read(self, paths: Sequence[Path], *, keep_candidates: bool = False) -> None:
        """Read, extract and validate, and store a copy of each note."""
        if self._file and (len(paths) != 1 or paths[0].is_dir()):
            raise UsageError("--candidates-file holds the claims of one note. Name only that note.")
        if self._file:
            arriving = self._scanner.from_one(paths[0], any_text=True)
        else:
            arriving = self._scanner.from_paths(paths, self._progress)
        for group in self._in_groups(arriving):
            notes = self._validated(group)
            if keep_candidates and self._extractor and not self._is_dry:
                for note in (note for note in notes if not note.arrival.source.part):
                    path = Path(note.arrival.source.path).with_suffix(".candidates.json")
                    write_candidates(path, note.arrival.source, note.proposal)
            if notes and not self._is_dry:
                with self._store.writing():
                    self._store.copies.save(note.document.source for note in notes)
            self.notes += (note.without_text() for note in notes)
        self._progress("Saving", 1, 1)

    def read_one(self, path: Path) -> IncomingNote:
        """What is proposed from one note. Raises what went wrong with it."""
        scanner = self._scanner
        for note in self._validated(list(scanner.from_one(path, any_text=False))):
            if not note.proposal.stopped_by:
                return note
        if self._unsent:
            raise NotAskedError(f"{path}: --max-calls was reached. Run this again to go on.")
        barred = [f"{note.path}: {note.reason}." for note in scanner.passed_over]
        raise InputError(
            [
                *scanner.errors,
                *barred,
                f"{path}: mykg has already read a newer version of this note.",
            ][0]
        )

    def dry_run(self) -> IngestReport:
        """The report so far, with the candidates listed."""
        candidates = tuple(
            candidate_json(candidate, candidate.edges[0]) | {"path": note.document.path}
            for note in self.notes
            for candidate in note.new
        )
        return replace(self._report(), candidates=candidates)

    def review(self, decide: Callable[[Review], None], options: Json) -> IngestReport:
        """Stage the candidates, have them decided, and merge. `options` go to the eval log."""
        store, notes = self._store, self.notes
        lift(store, self._scanner.insisted)
        arriving = self._stage()
        report = self._report()
        for note in notes:
            note.new.clear()  # The inbox has them now.
        # What an unchanged note left waiting is still this run's to decide.
        sources = {*(source.id for source in arriving), *self._scanner.skipped}
        ours = self._name, self._partly
        waiting = [row for row in store.inbox().waiting(sources) if row.extractor in ours]
        what = arriving[0].label if len(arriving) == 1 else counted(len(sources), "note")
        review = Review(store, waiting, arriving, f"{'ingest' if self._name else 'add'} {what}")
        decide(review)
        applied = review.merge([candidate for note in notes for candidate in note.known])
        logs.record_eval(store.layout, self._completions(applied.added, options))
        return replace(report, **vars(applied.outcome))

    @property
    def source_ids(self) -> list[str]:
        """Of all that was read, changed or not."""
        arrivals = *(note.arrival for note in self.notes), *self._scanner.moved
        return [*dict.fromkeys([*(a.source.id for a in arrivals), *self._scanner.skipped])]

    def _stage(self) -> list[Node]:
        """Put the candidates in the inbox. Returns the sources that come with them."""
        store, notes = self._store, self.notes
        staged = [*((n.arrival, n.new) for n in notes), *((a, []) for a in self._scanner.moved)]
        if staged:
            self._waited = store.inbox().verdicts().keys()
            with store.writing():
                store.copies.save(self._scanner.reparsed)
                store.inbox().stage(staged)
            logs.record_eval(store.layout, map(IncomingNote.manifest, notes) if self._name else ())
        return [arrival.source for arrival, _ in staged]

    def _in_groups(self, notes: Iterable[IncomingNote]) -> Iterator[list[IncomingNote]]:
        """So that an export of any size fits in memory. A model's batches need them all."""
        group, load = [], 0.0
        for note in notes:
            group.append(note)
            room = _CHATS_AT_ONCE if note.document.kind in CHAT_KINDS else _NOTES_AT_ONCE
            load += len(note.document.source.text) / room
            if load >= 1 and self._name in ("", RULES):
                yield group
                group, load = [], 0.0
        yield group

    def _validated(self, group: list[IncomingNote]) -> list[IncomingNote]:
        notes = list(self._extracted(group))
        waiting = self._waiting_ends(notes)
        for note in notes:
            # A link by alias may have been read before the note that gives the alias.
            has_alias = any(c.doubts and c.id in self._aliased for c in note.new)
            if has_alias or any(end in waiting for r in note.refused for end in r.lacking_ends):
                self._sift(note, waiting)
        return notes

    def _waiting_ends(self, notes: Sequence[IncomingNote]) -> dict[str, Node]:
        """The claims of other notes, in this run or in the inbox, that these notes link to."""
        ends = {end for note in notes for refusal in note.refused for end in refusal.lacking_ends}
        replaced = {(note.arrival.source.id, note.arrival.extractor) for note in notes}
        rows = self._store.inbox().touching(ends)
        candidates = (
            *(r.candidate for r in rows if (r.outline.source_id, r.extractor) not in replaced),
            *(candidate for note in (*self.notes, *notes) for candidate in note.new),
        )
        return {c.id: c.node for c in candidates if c.node and c.id in ends}

    def _extracted(self, group: list[IncomingNote]) -> Iterator[IncomingNote]:
        """A note that a model has not finished gives what it has, and the next run goes on."""
        documents, given = [n.document for n in group], [n.proposal for n in group]
        results = self._extractor.extract(documents) if self._extractor else iter(given)
        before = len(self.notes)
        for done, note in enumerate(group, before):
            self._progress("Extracting", done, before + len(group))
            result = next(results)
            error = result if isinstance(result, ModelError) else result.stopped_by
            if isinstance(error, NotAskedError):
                self._unsent.append(note.place)
            elif error:
                self._scanner.errors.append(f"{note.place}: {error}")
            if isinstance(result, Proposal):
                if error:
                    note.arrival = replace(note.arrival, extractor=self._partly)
                note.proposal = result
                self._sift(note, {})
                yield note

    def _sift(self, note: IncomingNote, waiting: Mapping[str, Node]) -> None:
        self._store.read(lambda graph: note.sift(graph, self._inbox, self._aliased, waiting))
        for candidate in note.new:
            if candidate.node and candidate.node.aliases and not candidate.doubts:
                self._aliased[candidate.id] = candidate.node

    def _report(self) -> IngestReport:
        notes = self.notes
        new = (candidate for note in notes for candidate in note.new)
        return IngestReport(
            read=len(notes),
            skipped=len(self._scanner.skipped),
            proposed=sum(len(note.new) for note in notes),
            found=tally_of(Waiter.of(c, self._name) for c in new if c.key not in self._waited),
            known=sum(len(note.known) for note in notes),
            rejected_before=sum(note.rejected_before for note in notes),
            refused=tuple(refusal for note in notes for refusal in note.refused),
            warned=tuple(warning for note in notes for warning in note.warnings()),
            errors=tuple(self._scanner.errors),
            passed_over=tuple(self._scanner.passed_over),
            unsent=tuple(self._unsent),
            usage=self._usage,
        )

    def _completions(self, by_source: dict[str, Merged], options: Json) -> Iterator[Json]:
        file, usage = self._file, self._usage
        for source in (note.arrival.source for note in self.notes if self._name):
            added = by_source.get(source.id, Merged())
            yield {
                "kind": "ingest_complete",
                "source_id": source.id,
                "source_path": source.path,
                "nodes_added": added.nodes,
                "edges_added": added.edges,
                "candidates_file": "-"
                if isinstance(file, Pasted)
                else file and encodable(str(file)),
                "backend": usage.backend if usage else self._extractor and self._extractor.name,
                "model": usage and usage.model,
                **options,
            }
