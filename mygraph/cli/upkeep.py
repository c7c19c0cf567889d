"""The commands that import, erase and examine a store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.keys import at_terminal
from mygraph.cli.manage import Yes
from mygraph.cli.output import dim, say, say_json, short_path, styled, warn
from mygraph.errors import MykgError
from mygraph.model.text import counted, one_line

if TYPE_CHECKING:
    from mygraph.curation.purge import Purge
    from mygraph.exchange.imported import Imported

_SHOWN = 20
_COLOURS = {"ok": "green", "repaired": "cyan", "note": "yellow", "problem": "red"}
_OUT_OF_REACH = "Your own files, other exports, backups and git history are beyond a purge's reach."


@command("import", "memory.jsonl")
def import_graph(
    session: Session,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Or a folder.", readable=False)],
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Take its wording of claims you have.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring in the graph of another memory tool, or of mykg.

    It reads those of knowledge-worker, the MCP memory server and oh-my-graph.
    """

    def take_edits(ids: list[str]) -> bool:
        if yes or not at_terminal():
            return yes
        say(f"It words {counted(len(ids), 'claim')} differently:", err=True)
        for key in ids[:_SHOWN]:
            say(one_line(key), indent=2, err=True)
        return typer.confirm("Take its wording?", err=True)

    results = session.memory.import_graph(path, take_edits)
    errors = [error for result in results for error in result.errors]
    for error in errors[:_SHOWN]:
        warn(error, "error")
    if as_json:
        say_json({"imported": results})
    for result in () if as_json else results:
        _print_import(result)
    if not as_json and sum(bool(result.changes) for result in results) > 1:
        say(dim("Each space has its own history: `mykg undo --space NAME`."))
    raise typer.Exit(1 if errors else 0)


def _print_import(result: "Imported") -> None:
    space = f" into the space {result.space}" * (result.space != "default")
    added = styled(f"+{result.nodes} nodes, +{result.edges} edges", bold=True)
    if not result.changes:
        say(f"Nothing new to import{space}.")
    else:
        edited = f"and reworded {result.edited:,}" * bool(result.edited)
        say("Imported", added, edited, f"from {result.format}{space}.")
    if result.barred:
        say(f"Left out {counted(result.barred, 'record')} that you had removed.")
    if result.edits_left:
        say(f"It words {counted(len(result.edits_left), 'claim')} differently. --yes takes that.")
    if result.changes and result.format in ("memory-server", "oh-my-graph"):
        flags = f" --space {result.space}" * bool(space)
        step = f"`mykg review{flags}`, or for all: `mykg confirm source:{result.format}{flags}`"
        say(dim(f"They are marked unreviewed. Next: {step}."))


@command("purge", "notes/diary.md")
def purge(
    session: Session,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[WHAT...]", help="Sources or claims.")
    ] = None,
    days: Annotated[
        int,
        typer.Option(
            min=0, max=36500, metavar="N", help="With nothing named: forgotten N days ago."
        ),
    ] = 30,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase sources for good.

    They go from the history and from every file of the store. This cannot be undone.
    """

    def approve(plan: "Purge") -> bool:
        standing = f" ({plan.standing_claims:,} not forgotten)" * bool(plan.standing_claims)
        size = f"{counted(len(plan.sources), 'source')} and {counted(plan.claims, 'claim')}"
        say(f"This erases {size}{standing}, for good:", err=True)
        for source in plan.sources:
            say(one_line(short_path(source["place"])), dim(source["id"]), indent=2, err=True)
        for remark in (*plan.remarks, _OUT_OF_REACH):
            say(one_line(remark), err=True)
        if not yes and not at_terminal():
            raise MykgError("There is no terminal to ask on. Add --yes to go ahead.")
        if not yes and not typer.confirm("Erase them?", err=True):
            raise MykgError("Nothing was changed.")
        return True

    done = session.memory.purge(names or (), days, approve)
    if as_json:
        say_json(done)
    elif done.sources or done.claims:
        say(f"Purged {counted(len(done.sources), 'source')}. The same text will not be read again.")
    else:
        say(f"No source was forgotten over {days} days ago. Name one to purge it now.")
        for remark in done.remarks:
            say(one_line(remark))


@command("doctor", "--json")
def doctor(session: Session, as_json: AsJson = False) -> None:
    """Check the store, and mend what can be.

    It also says where everything is. Exits 2 on a problem.
    """
    found = session.memory.doctor()
    if as_json:
        say_json(found)
    else:
        for name, path in found.paths.items():
            say(f"{name:<10}", str(path), dim("(none yet)") if not path.exists() else "")
        say()
        for finding in found.findings:
            state = styled(f"{finding.state:<9}", _COLOURS[finding.state])
            say(f"{finding.part:<10}", state, one_line(finding.message))
    raise typer.Exit(2 if any(finding.state == "problem" for finding in found.findings) else 0)
