"""The commands that look after the store."""

import os
import sys
from pathlib import Path
from typing import Annotated

import click

from mygraph.cli.app import AsJson, Session, Yes, command
from mygraph.cli.output import dim, say, say_json, short_path, styled
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.progress import ProgressBar
from mygraph.cli.terminal import at_terminal
from mygraph.core.errors import MykgError
from mygraph.core.ids import name_key
from mygraph.core.places import real_path
from mygraph.core.printing import one_line
from mygraph.core.redaction import clean, clean_query
from mygraph.extract.backends import BACKENDS
from mygraph.open_graph import OpenGraph
from mygraph.search import models
from mygraph.settings import DEFAULT, allow_project, user_file
from mygraph.store import logs
from mygraph.store.graph import Graph
from mygraph.store.tally import held_in

_COLOURS = {"ok": "green", "repaired": "cyan", "note": "yellow", "problem": "red"}


@command("seed", "--space demo")
def seed_command(session: Session, yes: Yes = False, as_json: AsJson = False) -> None:
    """Fill the graph with a fictional example."""
    from mygraph.changes.curation.reset import seed

    if not yes and (session.store.read(Graph.counts).nodes or session.store.inbox().count()):
        _confirm(session, "Replace them with the demo")
    seed(session.store)
    _print_size(session, "Seeded", as_json)


@command("reset", "--space demo --yes")
def reset_command(session: Session, yes: Yes = False, as_json: AsJson = False) -> None:
    """Empty the graph and its inbox.

    The history keeps them, so `undo` brings them back.
    """
    from mygraph.changes.curation.reset import reset

    if not yes:
        _confirm(session, "Remove them all")
    reset(session.store)
    _print_size(session, "Emptied", as_json)


@command("index", "--semantic")
def index(
    session: Session,
    semantic: Annotated[
        bool,
        Option(
            "--semantic",
            help="Download the models for search by meaning, and index your notes with them.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set up search by meaning, or index another tool's graph file.

    A graph file that mykg has not indexed yet, such as knowledge-worker's, is slow to open.
    """
    settings = {lens: session.settings[f"{lens}_model"] for lens in models.DEFAULTS}
    names = {lens: each.value for lens, each in settings.items() if each.origin != DEFAULT}
    if semantic and not as_json:
        say("The newest notes come first. You can search meanwhile, or stop and resume.", err=True)
    with ProgressBar("texts") as display:
        session.graph.build_index(semantic=semantic, models=names, progress=display)
    _print_size(session, "Indexed", as_json)
    if semantic and not as_json:
        say("Search and context now go by meaning too. New notes are indexed as they arrive.")


@command("state", '"Tired; keep answers short"')
def state(
    session: Session,
    text: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]", help="The line to add. With none, print the log."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Log how you are doing today, or print that log.

    The log is kept beside the graph, and is no part of it.
    """
    if text:
        entries = [logs.record_state(session.store.layout, clean_query(" ".join(text)))]
    else:
        entries = [*map(clean, logs.states(session.store.layout))]
    if as_json:
        return say_json({"entries": entries})
    for entry in entries:
        say("Logged state" if text else "", dim(f"{entry['ts']}:"), one_line(entry["entry"]))
    return None if entries else say("The state log is empty.")


@command("spaces", "--json")
def spaces(session: Session, as_json: AsJson = False) -> None:
    """List your spaces, which are separate graphs.

    To make one, add --space NAME to a command that writes, such as `ingest`.
    """
    rows = []
    for name in session.store.layout.root.space_names():
        with OpenGraph(session.settings["graph"].value, name) as space:
            counts = space.store.read(Graph.counts)
            row = {"name": name, "nodes": counts.nodes, "edges": counts.edges}
            rows.append({**row, "path": space.path})
            if not as_json:
                mark = "*" if name == name_key(session.settings["space"].value) else " "
                say(f"{mark} {name:<20} {held_in(counts.node_types)}")
    if as_json:
        say_json({"spaces": rows})


@command("allow", "~/code/shop", settings_only=True)
def allow(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="The project's folder. Default: this one.")
    ] = None,
    revoke: Annotated[bool, Option("--revoke", help="Withdraw the permission.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let a project's .mykg.toml choose one of your spaces.

    Assistants that work there can then read that space and write to it. If the file is changed to
    name another space, you must allow it again.
    """
    path, space = allow_project(real_path(folder or "."), is_allowed=not revoke)
    if as_json:
        say_json({"file": path, "space": space, "allowed": not revoke})
    elif revoke:
        say(f"{short_path(str(path))} may no longer use your space {space!r}.")
    else:
        say(f"{short_path(str(path))} may now use your space {space!r}.")


@command("config", "--json")
def config(session: Session, as_json: AsJson = False) -> None:
    """Show each setting and where it came from."""
    if as_json:
        return say_json({"settings": session.settings, "file": user_file()})
    for name, setting in session.settings.items():
        unset = "the backend's own" if name.removesuffix("_model") in BACKENDS else "none"
        say(f"{name:<18}", styled(setting.value or unset, bold=True), dim(f"({setting.origin})"))
    return say(dim(f"Your settings file: {user_file()}"))


@command("doctor", "--json")
def doctor_command(session: Session, as_json: AsJson = False) -> None:
    """Check mykg's own files and your assistants' set-up.

    It says where each file is, rebuilds those that it can, and tries each assistant's hook and
    server. The exit status is 2 if a problem remains.
    """
    from mygraph.assistants.setup.checkup import check_assistants
    from mygraph.changes.curation.doctor import doctor

    found = doctor(session.store, user_file())
    found.findings.extend(check_assistants(os.environ, session.settings["graph"].value))
    if as_json:
        say_json(found)
    else:
        for name, path in found.paths.items():
            say(f"{name:<10}", str(path), dim("(none yet)") if not path.exists() else "")
        say()
        width = max(10, *(len(finding.part) for finding in found.findings))
        for finding in found.findings:
            state = styled(f"{finding.state:<9}", _COLOURS[finding.state])
            say(finding.part.ljust(width), state, one_line(finding.message))
    sys.exit(2 if any(finding.state == "problem" for finding in found.findings) else 0)


def _confirm(session: Session, question: str) -> None:
    holds = f"{session.graph.path} holds {held_in(session.store.read(Graph.counts).node_types)}"
    if not at_terminal():
        raise MykgError(f"{holds}, and there is no terminal to ask on. Add --yes to go ahead.")
    if not click.confirm(one_line(f"{holds}. {question}?"), err=True):
        raise MykgError("Nothing was changed.")


def _print_size(session: Session, done: str, as_json: bool) -> None:
    counts = session.store.read(Graph.counts)
    if as_json:
        say_json({"path": session.graph.path, "nodes": counts.nodes, "edges": counts.edges})
    else:
        say(f"{done} {session.graph.path}. It holds {held_in(counts.node_types)}.")
