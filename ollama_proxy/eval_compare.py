"""Compare what two backends make of one note."""

import sys
import time
from pathlib import Path
from typing import Annotated

from mygraph import MykgError
from mygraph.cli.app import GraphPath, Space
from mygraph.cli.models import choose
from mygraph.cli.output import dim, say, say_json, styled, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.core.candidates import Candidate
from mygraph.core.decoding import encodable
from mygraph.core.errors import UsageError
from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.extract.backends import BACKENDS, CLAUDE, OLLAMA
from mygraph.open_graph import OpenGraph
from mygraph.reports.probes import probe_note
from mygraph.settings import load_settings
from mygraph.store import logs
from mygraph.store.store import Store
from ollama_proxy.command import Debug, main_of

Model = Annotated[str | None, Option(metavar="NAME", help="That side's model.")]
# knowledge-worker's names for the first side and the second.
_SIDES = ("claude", "gemma")


def compare(
    file: Annotated[Path, Argument(metavar="FILE", help="A note.")],
    backends: Annotated[
        str, Option(metavar="A,B", help="Two backends, each NAME or NAME:MODEL.")
    ] = f"{CLAUDE},{OLLAMA}",
    claude_model: Model = None,
    gemma_model: Model = None,
    claude_only: Annotated[bool, Option("--claude-only", help="Run the first alone.")] = False,
    gemma_only: Annotated[bool, Option("--gemma-only", help="Run the second alone.")] = False,
    as_json: Annotated[bool, Option("--json", "--print", help="Print the record as JSON.")] = False,
    graph: GraphPath = None,
    space: Space = None,
    debug: Debug = False,
) -> None:
    """Run two backends on a note, and show the verified claims that each found."""
    named = [word.strip().partition(":")[::2] for word in backends.split(",")]
    if len(named) != 2 or any(name not in BACKENDS for name, _ in named):
        raise UsageError(f"--backends takes two of {', '.join(BACKENDS)}, as in rules,ollama.")
    if claude_only and gemma_only:
        raise UsageError("Give one of --claude-only and --gemma-only.")
    settings = load_settings(graph=graph, space=space)
    record: Json = {"kind": "extractor_comparison", "source_path": encodable(str(file.resolve()))}
    found: list[list[Candidate]] = []
    sides = zip(_SIDES, named, (claude_model, gemma_model), (gemma_only, claude_only), strict=True)
    with OpenGraph(settings["graph"].value, settings["space"].value) as opened:
        for side, (name, model), flagged, is_left_out in sides:
            record[side] = (
                None if is_left_out else _run(opened.store, file, name, model or flagged, found)
            )
        record["diff"] = _diff(*found) if len(found) == 2 else None
        if found:
            opened.store.layout.create()
            logs.record_eval(opened.store.layout, [record])
    say_json(record) if as_json else _print(record)
    sys.exit(any("error" in (record[side] or ()) for side in _SIDES))


def _run(
    store: Store, file: Path, name: str, model: str | None, found: list[list[Candidate]]
) -> Json:
    """One side failing does not waste the other's answer."""
    started = time.monotonic()
    try:
        batch, usage = probe_note(
            store, file, using=choose(load_settings(backend=name), model, None)
        )
    except MykgError as error:
        warn(str(error), "error")
        return {"backend": name, "error": str(error)}
    verified = [*batch.new, *batch.known]
    found.append([candidate for candidate in verified if candidate.node])
    return {
        **(vars(usage) if usage else {"backend": name}),
        "seconds": round(time.monotonic() - started, 1),
        "nodes": {c.id: c.node.label for c in verified if c.node},
        "verified": len(verified),
        "warned": sum(bool(candidate.doubts) for candidate in verified),
        "refused": len(batch.refused),
    }


def _is_same(one: Candidate, other: Candidate) -> bool:
    """Two backends seldom agree on an id. Overlapping quotes of one type are one claim."""
    a, b = one.edges[0].proof, other.edges[0].proof
    return bool(a and b and one.type == other.type and a.start < b.end and b.start < a.end)


def _diff(first: list[Candidate], second: list[Candidate]) -> Json:
    shared = {c.id for c in first} & {c.id for c in second}
    rest = {c.id: c for c in second if c.id not in shared}
    for candidate in first:
        twin = next((key for key, other in rest.items() if _is_same(candidate, other)), None)
        if twin and candidate.id not in shared:
            shared.add(candidate.id)
            del rest[twin]
    return {
        "shared": sorted(shared),
        "claude_only": sorted({c.id for c in first} - shared),
        "gemma_only": sorted(rest),
        "jaccard": round(len(shared) / (len(first) + len(rest)), 3) if first or rest else 1.0,
    }


def _print(record: Json) -> None:
    diff = record["diff"]
    for side in _SIDES:
        if (run := record[side]) and "error" not in run:
            name = one_line(f"{run['backend']} {run.get('model', '')}")
            counts = ", ".join(f"{run[key]} {key}" for key in ("verified", "warned", "refused"))
            counts += f" ({len(run['nodes'])} nodes, the rest links)"
            say(styled(f"{name}:", bold=True), counts, dim(f"({run['seconds']} s)"))
            for key in diff[f"{side}_only"] if diff else run["nodes"]:
                say(dim("only here:") if diff else "", one_line(run["nodes"][key], 100), indent=2)
    if diff:
        say(styled("Both:", bold=True), f"{len(diff['shared'])} (Jaccard {diff['jaccard']})")
        for key in diff["shared"]:
            say(one_line(record[_SIDES[0]]["nodes"][key], 100), indent=2)


main = main_of(compare, "mykg-compare note.md --backends rules,ollama")

if __name__ == "__main__":
    main()
