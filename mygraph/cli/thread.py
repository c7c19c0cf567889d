"""The thread command."""

from typing import Annotated

from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.output import dim, hint, say, say_json, styled
from mygraph.cli.parameters import Argument, Option
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.printing import one_line
from mygraph.search import lookup
from mygraph.search.threads.history import Thread, ThreadSummary
from mygraph.search.threads.printing import said_in


@command("thread", "flour supplier")
def thread(
    session: Session,
    name: Annotated[
        list[str] | None,
        Argument(
            metavar="[WORDS|ID]",
            help="A subject, a thread's id, or a place in a note as FILE:LINE.",
        ),
    ] = None,
    limit: Annotated[
        int,
        Option("--limit", "-n", min=1, metavar="N", help="Show at most N mentions, or N threads."),
    ] = 20,
    join: Annotated[
        str, Option(metavar="ID", help="Merge the thread ID into the one that you named.")
    ] = "",
    split: Annotated[
        bool, Option("--split", help="Take the item at FILE:LINE out of its thread.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Follow one subject from note to note, up to its latest state.

    A thread is all that your notes say on one subject, in date order. With no subject, list the
    threads that had news lately.
    """
    words = " ".join(name or ())
    if join or split:
        return _rearrange(session, words, join, as_json, split=split)
    if words:
        found = lookup.thread(session.graph.search, session.store, words, limit=limit)
        return say_json(found) if as_json else print_thread(found)
    recent = lookup.threads(session.store, limit=limit)
    if as_json:
        return say_json({"threads": recent})
    for each in recent:
        _print_summary(each)
    if not recent:
        say("No subject comes up in several dated notes yet.")
        hint(
            f"`{command_line('thread', 'WORDS')}` gathers what has those words.",
            err=True,
        )
    return None


def print_thread(found: Thread) -> None:
    for line in str(found).splitlines():
        if line.startswith("#"):
            say(styled(line.lstrip("# "), bold=True))
        elif line.startswith("- "):
            say(styled(line[2:], "green" if line.startswith("- latest") else "cyan"))
        else:
            say(line.removeprefix("  > "), indent=2 if line else 0)


def _print_summary(found: ThreadSummary) -> None:
    state = found.state[-1]
    is_open = styled("open", "yellow") if found.is_open else ""
    say(dim(state.date), styled(one_line(found.subject, 80), bold=True), is_open)
    said = said_in(state, found.subject) or state.under
    say(one_line(said.replace("\n", " · "), 150), indent=11)
    say(dim(f"{found.id}, {found.mentions} mentions since {found.first_date}"), indent=11)


def _rearrange(session: Session, name: str, join: str, as_json: bool, *, split: bool) -> None:
    from mygraph.changes.curation.curator import Curator
    from mygraph.cli.curate import print_curated

    if not name or (join and split):
        raise UsageError("Give `thread ID --join OTHER`, or `thread FILE:LINE --split`.")
    curator = Curator(session.store)
    print_curated(
        curator.split_thread(name) if split else curator.join_threads(name, join), as_json
    )
