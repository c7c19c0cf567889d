"""The commands that list changes, take them back, or erase them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import click

from mygraph.cli.app import AsJson, Limit, Session, Yes, command
from mygraph.cli.output import dim, hint, local_time, say, say_json, short_path, styled, who
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.terminal import at_terminal
from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError
from mygraph.core.printing import counted, listed, one_line
from mygraph.store import history
from mygraph.store.layout import DEFAULT_SPACE

if TYPE_CHECKING:
    from mygraph.changes.purge.spaces import PurgeReport
    from mygraph.changes.review.past import PastVerdict

_OUT_OF_REACH = "A purge does not touch your own files, other exports, backups or git history."


@command("log", "--limit 5")
def log(
    session: Session,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[WORDS...]", help="Words from a claim, or the id of a change."),
    ] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List the changes to the graph, newest first.

    With WORDS, show when claims with those words were accepted or rejected. With the id of a
    change, list everything that it accepted or rejected.
    """
    from mygraph.changes.review import past

    changes = past.log(session.store, limit, " ".join(words or ()))
    if as_json:
        return say_json({"changes": changes})
    for change in changes:
        actor = who(change.actor) + (", by sync" if change.synced else "")
        say(
            styled(change.id[:8], "yellow"),
            dim(f"{local_time(change.time)}  {actor}:"),
            one_line(change.reason),
            dim("(undone)") if change.undone else "",
        )
        if words:
            _print_each(change.verdicts)
        for verdict, number in () if words else change.tally.items():
            first, *others = (each for each in change.verdicts if each.verdict == verdict)
            example = f"“{one_line(first.label, 60)}”{', …' if others else ''}"
            say(f"{verdict} {number}:", dim(example), indent=2)
    if not changes:
        return say("No change or reviewed claim has those words." if words else "No changes yet.")
    if any(change.verdicts for change in changes):
        restore, retract, again = map(command_line, ("restore ID", "retract ID", "log"))
        hint(
            f"`{restore}` puts a rejected claim back in the inbox, and `{retract}` withdraws an "
            "accepted one."
            if words
            else f"`{again}` with a change's id, or with words, lists each claim that was reviewed."
        )
    return None


def _print_each(verdicts: "Sequence[PastVerdict]") -> None:
    for each in verdicts:
        name = "" if each.id == each.label or " " in each.id else one_line(each.id)
        since = "" if each.stands else " (changed since)"
        say(f"{each.verdict:10}", one_line(each.label, 100), dim(name + since), indent=2)


@command("undo", "3fa85f64")
def undo_command(
    session: Session,
    change: Annotated[
        str | None,
        Argument(metavar="[CHANGE]", help="An id from `log`. Default: your last change."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Undo your last change, or an earlier one.

    A whole review counts as one change. To undo what `watch` or an assistant's hook ingested in
    the background, give the id of that change.
    """
    from mygraph.changes.undo import undo

    undone = undo(session.store, change)
    if as_json:
        return say_json({"undone": undone})
    what = f"{undone.id[:8]}: {one_line(undone.reason)}"
    back = f" The inbox now has {session.store.inbox().tally()}."
    if undone.to_ingest:
        say(f"Withdrew {what}.{back if undone.candidates else ''}")
        notes = listed([short_path(path) for path in undone.to_ingest[:3]])
        if others := undone.to_ingest[3:]:
            notes += f" (and {counted(len(others), 'more note')})"
        say(one_line(f"The claims from {notes} are not back until you ingest again."))
    else:
        say(f"Undid {what}.{back if undone.candidates else ''}")
    (newest,) = session.store.read(lambda graph: history.log(graph, 1))
    return hint(f"`{command_line('undo', newest.id[:8])}` brings it back.")


@command("purge", "notes/diary.md")
def purge_command(
    session: Session,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[WHAT...]",
            help="Notes or claims. A claim is erased with the notes that it quotes.",
        ),
    ] = None,
    days: Annotated[
        int,
        Option(
            min=0,
            max=36500,
            metavar="N",
            help="If nothing is named, erase the notes that were forgotten over N days ago.",
        ),
    ] = 30,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase mykg's copy of notes, and their claims, for good.

    They are also erased from the history, so this cannot be undone. Your own files are not touched.
    """
    from mygraph.changes.purge.spaces import purge

    def approve(plan: "PurgeReport") -> bool:
        say(f"This erases {_size(plan)}, for good:", err=True)
        for source in plan.sources:
            space = "" if source["space"] == DEFAULT_SPACE else f"in the space {source['space']}"
            place = one_line(short_path(source["place"]))
            say(place, space, dim(source["id"]), indent=2, err=True)
        for remark in (*plan.remarks, _OUT_OF_REACH):
            say(one_line(remark), err=True)
        if not yes and not at_terminal():
            raise MykgError("There is no terminal to ask on. Add --yes to go ahead.")
        if not yes and not click.confirm("Erase them?", err=True):
            raise MykgError("Nothing was changed.")
        return True

    done = purge(session.store, names or (), days, approve)
    if as_json:
        say_json(done)
    elif done.sources or done.claims:
        say(f"Purged {_size(done)}. The same text will not be read again.")
    else:
        say(f"No source was forgotten over {days} days ago. Name one to purge it now.")
        for remark in done.remarks:
            say(one_line(remark))


def _size(purge: "PurgeReport") -> str:
    return f"{counted(len(purge.sources), 'source')} and {counted(purge.claims, 'claim')}"
