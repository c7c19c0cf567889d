"""The context command."""

from pathlib import Path
from typing import Annotated

from mygraph.changes.review.pressing import is_pressing
from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.output import dim, say, say_json
from mygraph.cli.parameters import Argument, Option
from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError
from mygraph.core.printing import counted
from mygraph.search import lookup
from mygraph.search.context.briefing import BRIEFING_BUDGET, QUERY_BUDGET
from mygraph.search.context.forms import FORMATS, JSON, MARKDOWN, Context
from mygraph.search.tokens import tokens


@command("context", '"which radio did we choose?" --copy', alias="export_context")
def context(
    session: Session,
    query: Annotated[
        list[str] | None,
        Argument(metavar="[QUERY]", help="The question that you are about to ask."),
    ] = None,
    budget: Annotated[
        int | None,
        Option(
            min=1,
            metavar="TOKENS",
            help="Print at most this many tokens. Default: "
            f"{QUERY_BUDGET}, or {BRIEFING_BUDGET} with no QUERY.",
        ),
    ] = None,
    form: Annotated[
        str, Option("--format", metavar="FORMAT", help=f"One of {', '.join(FORMATS)}.")
    ] = MARKDOWN,
    copy: Annotated[
        bool, Option("--copy", help="Copy it to the clipboard instead of printing it.")
    ] = False,
    unreviewed: Annotated[
        bool,
        Option(
            "--unreviewed",
            help="Include what assistants wrote and you have not reviewed, marked as such.",
        ),
    ] = False,
    limit: Annotated[
        int,
        Option(
            "--limit",
            "-n",
            min=1,
            metavar="N",
            help="With no QUERY, show at most N claims in each section.",
        ),
    ] = 20,
    max_ideas: Annotated[
        int | None, Option(min=0, metavar="N", help="With no QUERY, show at most N ideas.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write to FILE, as UTF-8.")] = None,
    as_of: Annotated[
        str, Option(metavar="DATE", help="Show what was true on DATE, such as 2024-06.")
    ] = "",
    since: Annotated[str, Option(metavar="DATE", help="Use only notes dated DATE or later.")] = "",
    until: Annotated[
        str, Option(metavar="DATE", help="Use only notes dated DATE or earlier.")
    ] = "",
    source: Annotated[
        list[str] | None,
        Option(metavar="NOTE", help="Use only this note or folder. Can be repeated."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print what your notes say on a question, to paste into a chat.

    Each quote comes with its file and line. With no QUERY, it prints an overview of your goals,
    decisions and open questions.
    """
    result = lookup.context(
        session.graph.scopes(),
        " ".join(query or ()),
        budget=budget,
        format=JSON if as_json else form,
        unreviewed=unreviewed,
        limit=limit,
        max_ideas=max_ideas,
        as_of=as_of,
        since=since,
        until=until,
        source=source or (),
    )
    if out and str(out) != "-":
        from mygraph.reports.export.files import write_export

        write_export(session.store, out, str(result), is_markdown=True)
        say(f"Wrote {out}", err=True)
    elif out or not copy:
        _print(result)
    if copy:
        _copy(result, is_shown=bool(out))
    if result.omitted_claims + result.omitted_passages and not (result.sections or result.passages):
        say(dim("The budget is too small for even one quote. Raise --budget."), err=True)
    # A question is answered from the notes themselves, so only a briefing lacks what waits.
    if (
        not query
        and (waiting := session.store.inbox().tally()).claims
        and is_pressing(session.store)
    ):
        inbox = f"Waiting for `{command_line('review')}`: {waiting}."
        say(dim(f"{inbox} Claims that you accept will be used here too."), err=True)
    if result.unreviewed:
        claims = counted(result.unreviewed, "unreviewed claim")
        say(dim(f"--unreviewed adds {claims} from assistants or imports."), err=True)


def _print(result: Context) -> None:
    return say_json(result) if result.format == JSON else say(str(result).rstrip())


def _copy(result: Context, *, is_shown: bool) -> None:
    import pyperclip

    try:
        pyperclip.copy(text := str(result))
    except (pyperclip.PyperclipException, OSError):
        if not is_shown:
            _print(result)
        raise MykgError(
            "There is no clipboard to copy to. On Linux, install wl-clipboard or xclip."
        ) from None
    claims = counted(sum(len(section.claims) for section in result.sections), "claim")
    held = f"{claims} and {counted(len(result.passages), 'passage')}" if result.passages else claims
    say(f"Copied {held}, at most about {tokens(text):,} tokens.", err=True)
