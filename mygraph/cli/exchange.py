"""The commands that pass a whole graph to or from another program."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from mygraph.cli.app import AsJson, Session, announce, command
from mygraph.cli.output import dim, hint, say, say_json, short_path, styled, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.terminal import at_terminal
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.printing import counted, one_line

if TYPE_CHECKING:
    from mygraph.compat.formats.imported import Imported

_SHOWN = 20
_FORMATS = {
    "jsonld": "JSON-LD",
    "ttl": "Turtle",
    "graphml": "GraphML",
    "memory-server": "the memory server's JSONL",
    "oh-my-graph": "oh-my-graph's topics",
}


@command("import", "memory.jsonl")
def import_graph(
    session: Session,
    path: Annotated[
        Path, Argument(metavar="FILE", help="The graph file, or oh-my-graph's folder.")
    ],
    yes: Annotated[
        bool,
        Option(
            "--yes",
            "-y",
            help="Where the file words one of your claims differently, use its wording.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring in the graph of another memory tool, or of mykg.

    It reads graphs from knowledge-worker, the MCP memory server and oh-my-graph, and mykg's own
    RDF exports.
    """
    from mygraph.compat.formats.run import import_path

    def take_edits(ids: list[str]) -> bool:
        if yes or not at_terminal():
            return yes
        say(f"The file words {counted(len(ids), 'claim')} differently:", err=True)
        for key in ids[:_SHOWN]:
            say(one_line(key), indent=2, err=True)
        return click.confirm("Use the file's wording?", err=True)

    results = import_path(session.graph, path, take_edits)
    errors = [error for result in results for error in result.errors]
    for error in errors[:_SHOWN]:
        warn(error, "error")
    if as_json:
        say_json({"imported": results})
    for result in () if as_json else results:
        _print_import(result)
    if not as_json and sum(bool(result.changes) for result in results) > 1:
        say(dim("Each space has its own history: `mykg undo --space NAME`."))
    sys.exit(1 if errors else 0)


def _print_import(result: "Imported") -> None:
    space = f" into the space {result.space}" if result.space != "default" else ""
    added = styled(f"+{result.nodes} nodes, +{result.edges} edges", bold=True)
    if not result.changes:
        say(f"Nothing new to import{space}.")
    else:
        edited = f"and reworded {result.edited:,}" if result.edited else ""
        say("Imported", added, edited, f"from {result.format}{space}.")
    if result.barred:
        say(f"Left out {counted(result.barred, 'record')} that you had removed.")
    if result.edits_left:
        say(
            f"The file words {counted(len(result.edits_left), 'claim')} differently. "
            "Add --yes to use its wording."
        )
    if result.changes and result.format in ("memory-server", "oh-my-graph"):
        source = f"source:{result.format}"
        review, confirm = command_line("review"), command_line("confirm", source)
        if space:
            review = f"mykg review --space {result.space}"
            confirm = f"mykg confirm {source} --space {result.space}"
        hint(f"They are marked unreviewed. Next: `{review}`, or for all: `{confirm}`.")


@command("export", "--ttl --round-trip")
def export_command(
    session: Session,
    jsonld: Annotated[bool, Option("--jsonld", help="RDF as JSON-LD. The default.")] = False,
    ttl: Annotated[bool, Option("--ttl", help="RDF as Turtle.")] = False,
    graphml: Annotated[bool, Option("--graphml", help="GraphML, for Gephi.")] = False,
    memory_server: Annotated[
        bool, Option("--memory-server", help="The MCP memory server's JSONL.")
    ] = False,
    oh_my_graph: Annotated[
        bool, Option("--oh-my-graph", help="A folder, with a topic for each space.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write to FILE. Default: beside the graph file.")
    ] = None,
    round_trip: Annotated[
        bool,
        Option(
            "--round-trip",
            help="Check the RDF by reading it back. The exit status is 2 if anything differs.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the graph, with its quotes, in a format for other tools."""
    from mygraph.compat.formats.back import WRITERS
    from mygraph.reports.export.formats import export

    flags = {"jsonld": jsonld, "ttl": ttl, "graphml": graphml}
    flags |= {"memory-server": memory_server, "oh-my-graph": oh_my_graph}
    forms = [form for form, is_given in flags.items() if is_given]
    if len(forms) > 1:
        raise UsageError(f"Give one of --{forms[0]} and --{forms[1]}.")
    if str(out) == "-":
        raise UsageError("An export cannot go to stdout. Give --out a file name.")

    announce(session)
    form = forms[0] if forms else None
    if form in WRITERS and not round_trip:
        result = WRITERS[form](session.store, out)
    else:
        result = export(session.store, form, out, round_trip=round_trip)
    size = f"{counted(result.nodes, 'node')} and {counted(result.edges, 'edge')}"
    if as_json:
        say_json(result)
    else:
        say(f"Wrote {size} as {_FORMATS[result.format]} to {short_path(str(result.path))}")
        if result.differences == []:
            say("Round trip OK: every field of every node and edge reads back as it is.")
    for name in (result.differences or [])[:20]:
        warn(f"the export does not give back {one_line(name)}", "error")
    sys.exit(2 if result.differences else 0)
