"""The commands with which the owner changes the graph. `undo` takes each back."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated

from mygraph.changes.curation.curator import Curator
from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.browse import NAME
from mygraph.cli.output import dim, say, say_json, type_tag
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.terminal import at_terminal, edit_text
from mygraph.core.decoding import parse_json
from mygraph.core.errors import InputError, UsageError
from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.search import lookup

if TYPE_CHECKING:
    from mygraph.changes.curation.plans import Curated

Names = Annotated[list[str], Argument(metavar="ID...", help=NAME)]
NamesOrLink = Annotated[
    list[str], Argument(metavar="ID...", help="Claims, or one link written as FROM TYPE TO.")
]
Day = Annotated[str, Option("--on", metavar="DATE", help="The day on which it stopped being true.")]


@command("remember", '"I prefer answers without preamble"')
def remember(
    session: Session,
    text: Annotated[
        list[str], Argument(metavar="TEXT", help="What to remember, or - to read it from stdin.")
    ],
    node_type: Annotated[
        str,
        Option(
            "--type",
            metavar="TYPE",
            help="Such as decision or goal. Default: guessed from the words.",
        ),
    ] = "",
    answers: Annotated[
        str, Option(metavar="ID", help="Mark this open question as answered by it.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Add a claim in your own words, without a note."""
    words = sys.stdin.read() if text == ["-"] else " ".join(text)
    print_curated(Curator(session.store).remember(words, node_type, answers), as_json)


@command("edit", 'decision:lora --label "Use LoRa for every gauge"')
def edit(
    session: Session,
    name: Annotated[str, Argument(metavar="ID", help=NAME)],
    label: Annotated[str | None, Option(metavar="TEXT", help="The claim's new wording.")] = None,
    body: Annotated[
        str | None, Option(metavar="TEXT", help="The details that are shown under the claim.")
    ] = None,
    node_type: Annotated[
        str | None, Option("--type", metavar="TYPE", help="The new type, such as decision.")
    ] = None,
    confidence: Annotated[str | None, Option(metavar="LEVEL", help="high, medium or low.")] = None,
    state: Annotated[
        str | None, Option("--state", metavar="STATE", help="Mark a task as done or open.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Reword a claim, or mark a task done.

    With no option, the claim opens in $EDITOR, where you can also change its aliases and tags.
    """
    given = {"label": label, "body": body, "type": node_type, "confidence": confidence}
    changes = {key: value for key, value in given.items() if value is not None}
    curator = Curator(session.store)
    if state is None:
        print_curated(curator.edit(name, changes or _in_editor(session, name)), as_json)
    elif changes:
        raise UsageError(
            "--state cannot be combined with other edits. Reword the task with a second `edit`."
        )
    else:
        print_curated(curator.mark(name, state.lower()), as_json)


def _in_editor(session: Session, name: str) -> Json:
    from mygraph.changes.curation.claims import EDITABLE

    node = lookup.show(session.store, name, limit=1).node
    if not at_terminal() and not (os.environ.get("EDITOR") or os.environ.get("VISUAL")):
        raise UsageError("Say what to change, as with --label, or set EDITOR.")
    text = json.dumps({key: getattr(node, key) for key in EDITABLE}, ensure_ascii=False, indent=2)
    if not isinstance(changes := parse_json(edit_text(text + "\n"), "The edit"), dict):
        raise InputError("The edit is not a JSON object. Keep the braces.")
    return changes


@command("link", "decision:lora SERVES goal:two-hours-warning")
def link(
    session: Session,
    src: Annotated[str, Argument(metavar="FROM", help=NAME)],
    edge_type: Annotated[
        str, Argument(metavar="TYPE", help="The kind of link, such as ABOUT, ANSWERS or CAUSES.")
    ],
    dst: Annotated[str, Argument(metavar="TO", help=NAME)],
    because: Annotated[
        str, Option(metavar="TEXT", help="Your reason, which is kept as the link's quote.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Add a link from one claim to another."""
    print_curated(Curator(session.store).link(src, edge_type, dst, because), as_json)


@command("supersede", "decision:use-tile decision:use-slate")
def supersede(
    session: Session,
    old: Annotated[str, Argument(metavar="OLD", help=NAME)],
    new: Annotated[str, Argument(metavar="NEW", help=NAME)],
    day: Day = "",
    as_json: AsJson = False,
) -> None:
    """Mark a claim as replaced by a newer one.

    The old claim is kept, and `context --as-of` shows it for the time when it was true.
    """
    print_curated(Curator(session.store).supersede(old, new, day), as_json)


@command("retract", "decision:lora")
def retract(session: Session, names: NamesOrLink, day: Day = "", as_json: AsJson = False) -> None:
    """Mark claims as no longer true, or remove a link."""
    print_curated(Curator(session.store).retract(names, day), as_json)


@command("confirm", "decision:lora")
def confirm(session: Session, names: NamesOrLink, as_json: AsJson = False) -> None:
    """Mark claims, or a link, as still true.

    Use it on a claim that is old, in doubt, unreviewed, superseded or retracted, or whose quote is
    no longer in its note.
    """
    print_curated(Curator(session.store).confirm(names), as_json)


@command("pin", "goal:two-hours-warning")
def pin(
    session: Session,
    names: Names,
    remove: Annotated[bool, Option("--remove", help="Unpin these claims.")] = False,
    as_json: AsJson = False,
) -> None:
    """Always put these claims at the top of `context`."""
    print_curated(Curator(session.store).pin(names, pinned=not remove), as_json)


@command("merge", "topic:postgres topic:postgresql")
def merge(
    session: Session,
    duplicate: Annotated[str, Argument(metavar="A", help="The duplicate.")],
    kept: Annotated[str, Argument(metavar="B", help="The one to keep.")],
    as_json: AsJson = False,
) -> None:
    """Merge a duplicate claim into the one to keep.

    B gets all of A's quotes and links, and can still be found by A's id and wording.
    """
    print_curated(Curator(session.store).merge(duplicate, kept), as_json)


@command("split", "topic:postgres")
def split(session: Session, names: Names, as_json: AsJson = False) -> None:
    """Separate two claims that were merged. Name either of them."""
    print_curated(Curator(session.store).split(names), as_json)


@command("forget", "notes/diary.md")
def forget(
    session: Session,
    names: Annotated[list[str], Argument(metavar="WHAT...", help="Claims, notes or folders.")],
    as_json: AsJson = False,
) -> None:
    """Hide a claim or a note from every command and assistant.

    Claims that quote only that note are hidden with it. `restore` brings them back, and `purge`
    erases them for good.
    """
    print_curated(Curator(session.store).forget(names), as_json)


@command("restore", "notes/diary.md")
def restore(
    session: Session,
    names: Annotated[
        list[str] | None,
        Argument(metavar="[WHAT...]", help="Claims or notes. With none, list what is forgotten."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Bring back what you forgot or rejected.

    A claim that you rejected goes back to the inbox. `log WORDS` finds its id.
    """
    curator = Curator(session.store)
    if names:
        return print_curated(curator.restore(names), as_json)
    rows = curator.forgotten()
    if as_json:
        return say_json({"forgotten": rows})
    for row in rows:
        say(
            dim(row["time"][:10]), type_tag(row["type"]), one_line(row["label"], 80), dim(row["id"])
        )
    return None if rows else say("Nothing is forgotten.")


def print_curated(done: "Curated", as_json: bool) -> None:
    if as_json:
        return say_json(done)
    if not done.change:
        return say("There is nothing to change: the graph already says that.")
    say(one_line(done.summary), dim(f"(change {done.change[:8]})"))
    for remark in done.remarks:
        say(one_line(remark))
    return None
