"""Have a local model write a note's candidates file."""

from pathlib import Path
from typing import Annotated

from mygraph.cli.app import GraphPath, Space
from mygraph.cli.models import ModelName, choose, print_usage
from mygraph.cli.outcome import print_refusals
from mygraph.cli.output import say, say_json
from mygraph.cli.parameters import Argument
from mygraph.core.printing import as_text
from mygraph.extract.backends import OLLAMA
from mygraph.extract.candidates_file import candidates_json
from mygraph.open_graph import OpenGraph
from mygraph.reports.export.files import write_export
from mygraph.reports.probes import probe_note
from mygraph.settings import load_settings
from ollama_proxy.command import Debug, main_of


def extract(
    file: Annotated[Path, Argument(metavar="FILE", help="A note.")],
    out: Annotated[Path | None, Argument(metavar="[OUT]", help="Else it is printed.")] = None,
    model: ModelName = None,
    graph: GraphPath = None,
    space: Space = None,
    debug: Debug = False,
) -> None:
    """Write what Ollama proposes from a note, for `mykg ingest FILE --candidates-file OUT`."""
    settings = load_settings(graph=graph, space=space, backend=OLLAMA)
    with OpenGraph(settings["graph"].value, settings["space"].value) as opened:
        batch, usage = probe_note(opened.store, file, using=choose(settings, model, None))
        print_refusals(batch.refused)
        print_usage(usage)
        candidates = candidates_json(batch.arrival.source, batch.proposal)
        if out:
            write_export(opened.store, out, as_text(candidates) + "\n")
            say(f"Wrote {out}", err=True)
        else:
            say_json(candidates)


main = main_of(extract, "mykg-ollama-extract note.md note.candidates.json")

if __name__ == "__main__":
    main()
