"""Read notes, have claims proposed, validate them, and hand them to review."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mygraph.backends.choice import Usage
from mygraph.errors import InputError, ModelError, NotAskedError, UsageError
from mygraph.extractors import Extractor
from mygraph.model.candidates import Proposal, Refusal
from mygraph.model.change import SEEN
from mygraph.model.ids import digest
from mygraph.model.records import Json, Node
from mygraph.model.text import counted, encodable
from mygraph.model.vocabulary import GENERATED, SOURCE
from mygraph.pipeline.batch import Batch, Warned
from mygraph.pipeline.candidates import candidate_json, read_candidates, write_candidates
from mygraph.pipeline.conclude import Outcome, conclude
from mygraph.pipeline.merge import FROM_FILE, Merged, seen_key
from mygraph.pipeline.pasted import Pasted
from mygraph.pipeline.review import Review
from mygraph.pipeline.sources import identify
from mygraph.pipeline.validate import validate
from mygraph.readers.notes import Note, find_notes, one_note, parse_note, read_note, require_note
from mygraph.store import logs
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival
from mygraph.store.store import Store

# Called with the stage, the notes done and the notes in all.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class IngestReport(Outcome):
    read: int = 0
    skipped: int = 0  # notes that were unchanged
    proposed: int = 0  # candidates that passed validation and were new
    known: int = 0
    rejected_before: int = 0
    refused: tuple[Refusal, ...] = ()
    warned: tuple[Warned, ...] = ()
    errors: tuple[str, ...] = ()  # files that could not be read, or that a model failed on
    unsent: tuple[str, ...] = ()  # notes left for another run, by --max-calls or after a failure
    usage: Usage | None = None
    # Only a dry run lists them: otherwise they are in the graph or the inbox.
    candidates: tuple[Json, ...] = ()


class Intake:
    """Everything read and validated in one run. Nothing is written before `review`."""

    def __init__(
        self,
        store: Store,
        origin: Extractor | Path | Pasted | None,
        progress: Progress | None = None,
    ) -> None:
        """`origin` is an extractor, a candidates file, or None to store the notes only."""
        self._store = store
        self._progress = progress or (lambda *_: None)
        self._extractor = None if isinstance(origin, Path | Pasted) else origin
        self._file = origin if isinstance(origin, Path | Pasted) else None
        self._given = read_candidates(self._file) if self._file else Proposal()
        self._name = self._extractor.name if self._extractor else ""
        self._usage = self._extractor.usage if self._extractor else None
        if self._file:
            self._name = FROM_FILE + digest(repr(self._given))
        self._read: list[Batch] = []
        self.batches: list[Batch] = []  # those of them that have their proposals
        self._skipped: list[Node] = []
        self._moved: list[Arrival] = []
        self._errors: list[str] = []
        self._unsent: list[str] = []
        self._staged = {a.source.path: a.source.id for a in store.inbox().arrivals()}
        self._aliased: dict[str, Node] = {}  # nodes whose aliases a note of this run bears out

    def read(self, paths: Sequence[Path], *, force: bool, keep_candidates: bool = False) -> None:
        found, self._named = list(find_notes(paths)), {path.resolve() for path in paths}
        if self._file and len(found) != 1:
            raise UsageError("A candidates file quotes one note. Name that note and no other.")
        taken: set[str] = set()
        for done, note in enumerate(found):
            self._progress("Reading", done, len(found))
            try:
                if isinstance(note, InputError):
                    raise note
                taken.add(self._read_note(note, taken, force).id)
            except InputError as error:
                self._errors.append(str(error))
        for batch in self._extracted():
            self.batches.append(batch)
            if keep_candidates and self._extractor:
                path = Path(batch.document.path).with_suffix(".candidates.json")
                write_candidates(path, batch.arrival.source, batch.proposal)
            self._sift(batch)
        # A link by alias may have been read before the note that gives the alias.
        for batch in self.batches:
            if any(c.doubts and c.id in self._aliased for c in batch.new):
                self._sift(batch)
        self._progress("Saving", 1, 1)

    def read_one(self, path: Path) -> Batch:
        """What is proposed from one note, seen before or not. Raises what went wrong with it."""
        self.read([one_note(path)], force=True)
        if not self.batches:
            capped = f"{path}: --max-calls was reached. Run this again to go on from there."
            raise InputError(self._errors[0]) if self._errors else NotAskedError(capped)
        return self.batches[0]

    def dry_run(self) -> IngestReport:
        candidates = tuple(
            candidate_json(candidate, candidate.edges[0]) | {"path": batch.document.path}
            for batch in self.batches
            for candidate in batch.new
        )
        return replace(self._report(Outcome()), candidates=candidates)

    def review(self, decide: Callable[[Review], None], options: Json) -> IngestReport:
        """`options` are the run's flags, for the eval log."""
        store, batches = self._store, self.batches
        staged = [*((b.arrival, b.new) for b in batches), *((a, []) for a in self._moved)]
        if staged:
            with store.writing():
                store.copies.save(batch.document.source for batch in batches)
                store.inbox().stage(staged)
            logs.record_eval(store.layout, map(Batch.manifest, batches) if self._name else ())
        arriving = [arrival.source for arrival, _ in staged]
        # What an unchanged note left waiting is still this run's to decide.
        sources = {source.id for source in (*arriving, *self._skipped)}
        waiting = [i for i in store.inbox().waiting(sources) if i.extractor == self._name]
        decide(Review(store, waiting, arriving))
        what = arriving[0].label if len(arriving) == 1 else counted(len(sources), "note")
        outcome, added = conclude(
            *(store, f"{'ingest' if self._name else 'add'} {what}", waiting),
            {source.id for source in arriving},
            [candidate for batch in batches for candidate in batch.known],
        )
        logs.record_eval(store.layout, self._completions(added, options))
        return self._report(outcome)

    def _read_note(self, note: Note, taken: set[str], force: bool) -> Node:
        if not self._file:
            require_note(note.path)
        text, path, given = read_note(note.path), encodable(str(note.path)), self._given
        if text.startswith(GENERATED) and note.path not in self._named:
            return Node("", SOURCE, "")
        # A note whose first review was cut short has its id already.
        named = Node(
            self._staged.get(path, ""), SOURCE, given.source_label or note.label, path=path
        )

        def look(graph: Graph) -> tuple[Node, Node | None, bool]:
            source = identify(graph, named, text, given.source_name, taken)
            held = graph.node(source.id)
            mark = graph.record(SEEN, seen_key(source.id, self._name))
            is_seen = mark == {"hash": source.hash} or not self._name
            is_stored = held and held.hash == source.hash and graph.copies.has(source.hash)
            return source, held, bool(is_seen and is_stored)

        source, held, is_unchanged = self._store.read(look)
        if is_unchanged and not force:
            self._skipped.append(source)
            if source != held:
                self._moved.append(Arrival(source, ""))
            return source
        document = parse_note(path, text)
        body = source.body or given.source_body
        source = replace(source, kind=document.kind, date=document.date, body=body)
        self._read.append(Batch(Arrival(source, self._name), document, given))
        return source

    def _extracted(self) -> Iterator[Batch]:
        """A note that fails is left out altogether, so that the next run takes it up."""
        documents, given = [b.document for b in self._read], [b.proposal for b in self._read]
        results = self._extractor.extract(documents) if self._extractor else iter(given)
        for done, batch in enumerate(self._read):
            self._progress("Extracting", done, len(documents))
            result = next(results)
            if isinstance(result, NotAskedError):
                self._unsent.append(batch.document.path)
            elif isinstance(result, ModelError):
                self._errors.append(f"{batch.document.path}: {result}")
            else:
                batch.proposal = result
                yield batch

    def _sift(self, batch: Batch) -> None:
        def run(graph: Graph) -> None:
            def known(node_id: str) -> Node | None:
                return self._aliased.get(node_id) or graph.node(node_id)

            result = validate(batch.proposal, batch.arrival.source, batch.document.source, known)
            batch.refused = result.refused
            batch.set_apart(graph, result.candidates)

        self._store.read(run)
        for candidate in batch.new:
            if candidate.node and candidate.node.aliases and not candidate.doubts:
                self._aliased[candidate.id] = candidate.node

    def _report(self, outcome: Outcome) -> IngestReport:
        batches = self.batches
        return IngestReport(
            **vars(outcome),
            read=len(batches),
            skipped=len(self._skipped),
            proposed=sum(len(batch.new) for batch in batches),
            known=sum(len(batch.known) for batch in batches),
            rejected_before=sum(batch.rejected_before for batch in batches),
            refused=tuple(refusal for batch in batches for refusal in batch.refused),
            warned=tuple(warning for batch in batches for warning in batch.warnings()),
            errors=tuple(self._errors),
            unsent=tuple(self._unsent),
            usage=self._usage,
        )

    def _completions(self, by_source: dict[str, Merged], options: Json) -> Iterator[Json]:
        file, usage = self._file, self._usage
        for source in (batch.arrival.source for batch in self.batches if self._name):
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
