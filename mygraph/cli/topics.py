"""The command that shows what the memory is about."""

from typing import TYPE_CHECKING, Annotated

import typer

from mygraph.cli.app import AsJson, Limit, Session, command
from mygraph.cli.output import dim, say, say_json, styled
from mygraph.core.commands import in_space
from mygraph.core.printing import counted, one_line

if TYPE_CHECKING:
    from mygraph.reports.analytics.topics import Topic, TopicReport

_COLOURS = {"growing": "green", "fading": "yellow"}
_QUOTES = 2


@command("topics", "--days 90")
def topics(
    session: Session,
    limit: Limit = 20,
    days: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="The last N days are recent. Else the newest third of the text.",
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
            in_space("Your memory is empty. Start with `mykg ingest NOTES` or `mykg add NOTES`.")
        )
    text = counted(found.snippets, "snippet")
    if found.sampled < found.snippets:
        text = f"a sample of {found.sampled:,} of {text}"
    if not found.topics:
        return say(f"No topics stand out in {text}. It takes several on each of two subjects.")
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
