"""A deep-dive from start to end: the rules' draft, a model's revisions, the workspace."""

from dataclasses import replace
from pathlib import Path

from mygraph.changes.ingest.intake import Intake
from mygraph.core.errors import InputError, ModelError
from mygraph.core.proof.validate import validate
from mygraph.extract.backends.choice import Choice
from mygraph.extract.extractor import caller_for, extractor_for
from mygraph.extract.llm.caller import Caller
from mygraph.reports.deepdive.cues import points_in
from mygraph.reports.deepdive.dive import Dive, compare
from mygraph.reports.deepdive.revise import revise
from mygraph.reports.deepdive.workspace import Workspace, WrittenWorkspace, contents
from mygraph.store.graph import Graph
from mygraph.store.store import Store


def deep_dive(
    store: Store,
    note: Path,
    folder: Path | None,
    *,
    using: Choice,
    iterations: int,
    with_candidates: bool,
) -> tuple[Dive, WrittenWorkspace | None]:
    """Study one note, and with `folder` write a workspace there. The graph is not changed."""
    if workspace := folder and Workspace(folder):
        workspace.require_room_for(note.expanduser())
    caller = caller_for(store, using)
    try:
        dive = _study(store, note, caller, iterations)
    except (InputError, ModelError) as error:
        if not caller or not caller.usage.calls:
            raise
        raise ModelError(f"{error} So far: {caller.usage}; the good replies are kept.") from error
    if not workspace:
        return dive, None
    return dive, workspace.write(contents(dive, with_candidates=with_candidates), dive.document)


def _study(store: Store, note: Path, caller: Caller | None, iterations: int) -> Dive:
    extractor = extractor_for(store, caller, iterations)
    batch = Intake(store, extractor, force=True).read_one(note)
    document, source = batch.document, batch.arrival.source

    def draft(graph: Graph) -> Dive:
        result = validate(batch.proposal, source, document.source, graph.node)
        dive = Dive(document, source, result.candidates, (), result.refused, usage=extractor.usage)
        points = (*points_in(document, dive.claims), *compare(graph, dive.claims, source))
        return replace(dive, points=points)

    dive = store.read(draft)
    return revise(dive, store, caller, iterations) if caller else dive
