"""The commands that show the owner the whole graph."""

import sys
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from mygraph.cli.app import AsJson, Limit, Session, announce, command, each_of
from mygraph.cli.models import BackendName, MaxCalls, ModelName, choose
from mygraph.cli.output import dim, hint, say, say_json, short_path, styled, warn
from mygraph.cli.parameters import Option
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.places import real_path
from mygraph.core.printing import as_text, counted, one_line
from mygraph.extract.backends.choice import THE_RULES

if TYPE_CHECKING:
    from mygraph.reports.analytics.discover import Discovery
    from mygraph.reports.analytics.topics import Topic, TopicReport
    from mygraph.reports.export.write_pages import WrittenPage

_STDOUT = Path("-")
_PART = "Show a part"

JsonOut = Annotated[
    Path | None, Option(metavar="FILE", help="Write the result as JSON to FILE (- for stdout).")
]
NoOpen = Annotated[bool, Option("--no-open", help="Do not open the page in a browser.")]

_COLOURS = {"growing": "green", "fading": "yellow"}
_QUOTES = 2


@command("audit", "--html")
def audit(
    session: Session,
    html: Annotated[
        str | None,
        Option(
            metavar="[FILE]",
            is_flag=False,
            flag_value="",
            help="Write the full report as a web page. With no FILE, open it in a browser.",
        ),
    ] = None,
    since: Annotated[
        str,
        Option(
            metavar="DATE",
            help="Report the news since DATE. Default: the last month that has notes.",
        ),
    ] = "",
    out: JsonOut = None,
    max_items: Annotated[
        int,
        Option(
            "--limit",
            "-n",
            "--max-items",
            min=0,
            metavar="N",
            help="Keep at most N rows in each list.",
        ),
    ] = 25,
    max_communities: Annotated[
        int,
        Option(
            min=1,
            metavar="N",
            help="In the JSON, list at most N groups of linked claims. "
            "The smallest are listed as one.",
        ),
    ] = 12,
    no_open: NoOpen = False,
    as_json: AsJson = False,
) -> None:
    """See what was decided, what is still open, and what went quiet."""
    from mygraph.cli.findings import print_audit
    from mygraph.reports.export.write_pages import run_audit

    _require_apart(out, _file(html))
    announce(session)
    result, page = run_audit(
        session.store,
        max_items=max_items,
        max_communities=max_communities,
        since=since,
        html=_file(html) or html == "",
    )
    if not _deliver(session, result, out, as_json):
        print_audit(result, in_brief=bool(page or out))
    if page:
        _present(page, "the report", and_open=not html and not no_open)


@command("discover", "--candidates links.json && mykg review links.json")
def discover(
    session: Session,
    candidates: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the suggested links to FILE, for `review FILE`."),
    ] = None,
    out: JsonOut = None,
    limit: Limit = 10,
    everything: Annotated[
        bool, Option("--all", help="Also print links that are guessed from other links.")
    ] = False,
    stale_days: Annotated[
        int, Option(min=0, metavar="N", help="Call a claim stale after N days with no mention.")
    ] = 30,
    min_co_sources: Annotated[
        int, Option(min=1, metavar="N", help="Suggest linking two claims if N notes mention both.")
    ] = 2,
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    as_json: AsJson = False,
) -> None:
    """Find contradictions, loose ends and duplicates.

    The graph is not changed.
    """
    from mygraph.cli.findings import print_judging_faults
    from mygraph.reports.probes import run_discover

    _require_apart(_STDOUT if as_json and not out else out, candidates)
    announce(session)
    # A backend that was set for ingest is no reason to spend on a plain discover.
    is_asked = session.settings["backend"].origin == "--backend" or model
    using = choose(session.settings, model, max_calls) if is_asked else THE_RULES
    found = run_discover(
        session.store,
        limit=limit,
        stale_days=stale_days,
        min_co_sources=min_co_sources,
        using=using,
    )
    _report_discovery(session, found, candidates, out, as_json, everything)
    if found.judged:
        print_judging_faults(found.judged)
    sys.exit(1 if found.judged and found.judged.errors else 0)


def _report_discovery(
    session: Session,
    found: "Discovery",
    candidates: Path | None,
    out: Path | None,
    as_json: bool,
    everything: bool,
) -> None:
    from mygraph.cli.findings import print_discovery
    from mygraph.reports.export.files import write_export

    if candidates == _STDOUT:
        _deliver(session, found, out, as_json=False)
        return say_json(found.candidates_file())
    if candidates:
        write_export(session.store, candidates, as_text(found.candidates_file()) + "\n")
    if not _deliver(session, found, out, as_json) and not out:
        print_discovery(found, everything=everything or bool(candidates))
    number = counted(len(found.proposals), "suggested link")
    if candidates:
        step = f"Next: `{command_line('review', str(candidates))}`." if found.proposals else ""
        say(f"Wrote {number} to {candidates}.", step, err=True)
    elif found.proposals and not (out or as_json or everything):
        hint(
            "`--all` adds links that are guessed from other links. Few of those are right.",
            err=True,
        )
    elif found.proposals and not (out or as_json):
        steps = f"add `--candidates FILE`, then run `{command_line('review FILE')}`"
        hint(f"To review the {number}: {steps}.", err=True)
    return None


@command("viz", '--around "Mei Sato" --depth 2')
def viz(
    session: Session,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the page to FILE, not into mykg's own folder."),
    ] = None,
    no_open: NoOpen = False,
    query: Annotated[
        str,
        Option(
            metavar="QUERY",
            help="Only claims with these words, and those linked to them.",
            section=_PART,
        ),
    ] = "",
    types: Annotated[
        list[str] | None,
        Option(
            "--type",
            metavar="TYPE",
            help="Only claims of these types, as in goal,idea.",
            section=_PART,
        ),
    ] = None,
    around: Annotated[
        str,
        Option(
            metavar="ID", help="Only this claim or name, and those linked to it.", section=_PART
        ),
    ] = "",
    depth: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Follow up to N links from --query or --around. Default: 1.",
            section=_PART,
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Explore the graph in a browser.

    The page is one file, and works offline.
    """
    from mygraph.reports.export.view import Selection
    from mygraph.reports.export.write_pages import write_viewer

    if depth is not None and not (query or around):
        raise UsageError("--depth needs a place to start from. Add --around or --query.")
    announce(session)
    selection = Selection(query, each_of(types), around, 1 if depth is None else depth)
    page = write_viewer(session.store, selection, out)
    if as_json:
        say_json(page)
    _present(page, "the map", and_open=not no_open)


def _file(name: str | None) -> Path | None:
    if name == str(_STDOUT):
        raise UsageError("--html cannot write to stdout. Give it a file name, or nothing.")
    return Path(name) if name else None


def _require_apart(one: Path | None, other: Path | None) -> None:
    if one and other and real_path(one) == real_path(other):
        raise UsageError(f"Two outputs would both go to {one}. Give each a file of its own.")


def _deliver(session: Session, result: object, out: Path | None, as_json: bool) -> bool:
    """Write or print the JSON, as asked. True if it was printed."""
    from mygraph.reports.export.files import write_export

    if out and out != _STDOUT:
        write_export(session.store, out, as_text(result) + "\n")
        say(f"Wrote {out}", err=True)
    if is_printed := as_json or out == _STDOUT:
        say_json(result)
    return is_printed


def _present(page: "WrittenPage", what: str, *, and_open: bool) -> None:
    say(f"Wrote {what} to {short_path(str(page.path))}", err=True)
    if not page.has_canvas:
        warn(
            "The page has its lists, but no drawing of the graph. "
            "For that, install Node.js and reinstall mykg."
        )
    if and_open and not webbrowser.open(page.path.absolute().as_uri()):
        say(dim("No browser could be started. Open that file in one."), err=True)


@command("topics", "--days 90")
def topics(
    session: Session,
    limit: Limit = 20,
    days: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Compare the last N days with the time before. Default: "
            "the newest third of your notes.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """See what your memory is about, and which topics grow or fade."""
    from mygraph.reports.analytics.topics import find_topics

    found = find_topics(session.store, limit=limit, days=days)
    if as_json:
        return say_json(found)
    if not found.snippets:
        return say(
            "Your memory is empty. "
            f"Start with `{command_line('ingest NOTES')}` or `{command_line('add NOTES')}`."
        )
    text = counted(found.snippets, "snippet")
    if found.sampled < found.snippets:
        text = f"a sample of {found.sampled:,} of {text}"
    if not found.topics:
        return say(
            f"No topics stand out in {text}. "
            "That takes at least two subjects, with several snippets on each."
        )
    rest = f"; {found.unclustered:,} fit none" if found.unclustered else ""
    say(f"{counted(found.topic_count, 'topic')} in {text} of your notes and claims{rest}.")
    say(dim(_basis(found, days)))
    for topic in found.topics:
        _print_topic(topic)
    if more := found.topic_count - len(found.topics):
        say()
        say(dim(f"and {counted(more, 'smaller topic')}; raise --limit"))
    return None


def _basis(found: "TopicReport", days: int | None) -> str:
    if period := found.period:
        recent = f"{period.since} to {period.until}"
        return f"A trend compares a topic's share of dated text before and during {recent}."
    if days:
        return f"No trends: too little dated text is in the last {counted(days, 'day')}, or before."
    return "No trends: too few notes have a date, in their name or front matter."


def _print_topic(topic: "Topic") -> None:
    size = counted(topic.size, "snippet")
    size += f" in {counted(topic.sources, 'source')}" if topic.sources else ""
    change = ""
    if trend := topic.trend:
        shares = f"{trend.earlier_share:.1%} to {trend.recent_share:.1%}"
        change = styled(f"{trend.direction}, {shares}", _COLOURS.get(trend.direction))
    say()
    say(styled(one_line(topic.name), bold=True), dim(f"({size})"), change)
    for example in topic.examples[:_QUOTES]:
        words = one_line(" · ".join(filter(str.strip, example.text.split("\n"))), 90)
        say(words, dim(one_line(example.place)), indent=2)
