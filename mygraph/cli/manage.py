"""The commands that look after the store."""

from typing import Annotated

import typer

from mygraph.cli.app import AsJson, Limit, Session, command
from mygraph.cli.keys import at_terminal
from mygraph.cli.output import dim, say, say_json, styled
from mygraph.cli.progress import Display
from mygraph.errors import MykgError
from mygraph.memory import Memory
from mygraph.model.ids import name_key
from mygraph.model.text import counted, one_line
from mygraph.search import models
from mygraph.settings import DEFAULT, user_file

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@command("log", "--limit 5")
def log(session: Session, limit: Limit = 20, as_json: AsJson = False) -> None:
    """List the changes to the graph, newest first."""
    changes = session.memory.log(limit=limit)
    if as_json:
        return say_json({"changes": changes})
    for change in changes:
        size = f"{counted(change.nodes, 'node')}, {counted(change.edges, 'edge')}"
        say(
            styled(change.id[:8], "yellow"),
            dim(f"{change.time}  {change.actor}{', by sync' * change.synced}"),
            one_line(change.reason),
            dim(f"({size}{'; undone' if change.undone else ''})"),
        )
    return None if changes else say("No changes yet.")


@command("undo", "3fa85f64")
def undo(
    session: Session,
    change: Annotated[
        str | None, typer.Argument(metavar="[CHANGE]", help="An id from `log`; else the newest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take back a change."""
    undone = session.memory.undo(change)
    if as_json:
        return say_json({"undone": undone})
    size = f"{counted(undone.nodes, 'node')}, {counted(undone.edges, 'edge')}"
    say(f"Undid {undone.id[:8]}: {one_line(undone.reason)} ({size}).")
    return say(dim(f"`mykg undo {session.memory.log(limit=1)[0].id[:8]}` brings it back."))


@command("seed", "--space demo")
def seed(session: Session, yes: Yes = False, as_json: AsJson = False) -> None:
    """Fill the graph with a fictional example."""
    memory = session.memory
    if not yes and (memory.summary().nodes or memory.pending()):
        _confirm(memory, "Replace them with the demo")
    memory.seed()
    _print_size(memory, "Seeded", as_json)


@command("reset", "--space demo --yes")
def reset(session: Session, yes: Yes = False, as_json: AsJson = False) -> None:
    """Empty the graph and its inbox.

    The history keeps them, so `undo` brings them back.
    """
    memory = session.memory
    if not yes:
        _confirm(memory, "Remove them all")
    memory.reset()
    _print_size(memory, "Emptied", as_json)


@command("index", "--semantic")
def index(
    session: Session,
    semantic: Annotated[
        bool, typer.Option("--semantic", help="Download the models, and embed the memory.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set up search by meaning, or adopt a bare graph file.

    A graph file with no journal opens slowly until it is adopted.
    """
    settings = {lens: session.settings[f"{lens}_model"] for lens in models.DEFAULTS}
    names = {lens: each.value for lens, each in settings.items() if each.origin != DEFAULT}
    with Display("texts") as display:
        session.memory.index(semantic=semantic, models=names, progress=display)
    _print_size(session.memory, "Indexed", as_json)
    if semantic and not as_json:
        say("Search and context now go by meaning too. New text is embedded as it arrives.")


@command("state", '"Tired; keep answers short"')
def state(
    session: Session,
    text: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="The entry.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a line to the state log, or print it.

    The log is kept beside the graph, and is no part of it.
    """
    entries = session.memory.state(" ".join(text) if text else None)
    if as_json:
        return say_json({"entries": entries})
    for entry in entries:
        say("Logged state" if text else "", dim(f"{entry['ts']}:"), one_line(entry["entry"]))
    return None if entries else say("The state log is empty.")


@command("spaces", "--json")
def spaces(session: Session, as_json: AsJson = False) -> None:
    """List the separate graphs in this store.

    Writing with --space NAME makes one.
    """
    rows = []
    for name in session.memory.spaces():
        with Memory.open(session.settings["graph"].value, space=name) as memory:
            counts = memory.summary()
            row = {"name": name, "nodes": counts.nodes, "edges": counts.edges}
            rows.append({**row, "path": memory.graph_path})
            if not as_json:
                mark = "*" if name == name_key(session.settings["space"].value) else " "
                say(f"{mark} {name:<20} {counts.nodes} nodes, {counts.edges} edges")
    if as_json:
        say_json({"spaces": rows})


@command("config", "--json")
def config(session: Session, as_json: AsJson = False) -> None:
    """Show each setting and where it came from."""
    if as_json:
        return say_json({"settings": session.settings, "file": user_file()})
    for name, setting in session.settings.items():
        unset = "none" if name.removesuffix("_model") in models.DEFAULTS else "the backend's own"
        say(f"{name:<18}", styled(setting.value or unset, bold=True), dim(f"({setting.origin})"))
    return say(dim(f"Your settings file: {user_file()}"))


def _confirm(memory: Memory, question: str) -> None:
    holds = f"{memory.graph_path} holds {counted(memory.summary().nodes, 'node')}"
    if not at_terminal():
        raise MykgError(f"{holds}, and there is no terminal to ask on. Add --yes to go ahead.")
    if not typer.confirm(one_line(f"{holds}. {question}?"), err=True):
        raise MykgError("Nothing was changed.")


def _print_size(memory: Memory, done: str, as_json: bool) -> None:
    counts = memory.summary()
    if as_json:
        say_json({"path": memory.graph_path, "nodes": counts.nodes, "edges": counts.edges})
    else:
        say(f"{done} {memory.graph_path}: {counts.nodes} nodes, {counts.edges} edges.")
