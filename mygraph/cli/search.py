"""The search command."""

import shutil
import sys
import textwrap
from typing import Annotated

from mygraph.cli.app import AsJson, Limit, Session, command, each_of
from mygraph.cli.browse import place_shown
from mygraph.cli.output import dim, say, say_json, styled, type_tag
from mygraph.cli.parameters import Argument, Option
from mygraph.core.errors import UsageError
from mygraph.core.printing import one_line, shown_date, without_addresses
from mygraph.core.vocabulary import ACCEPTED
from mygraph.core.words import content_words, sentences
from mygraph.search import lookup
from mygraph.search.drift.edits import EDITED
from mygraph.search.hits import Hit
from mygraph.search.profiles import PROFILES, SCORE
from mygraph.search.request import Ranking

Several = list[str] | None
_FILTERS, _RANKING = "Filters", "Ranking"
_SHOWN = 300


def _filter(name: str, metavar: str, text: str) -> object:
    return Option(name, metavar=metavar, help=text, section=_FILTERS)


def _ranking(name: str, metavar: str, text: str) -> object:
    return Option(name, metavar=metavar, help=text, section=_RANKING)


@command("search", "battery frost --since 2024 --explain")
def search(
    session: Session,
    words: Annotated[list[str], Argument(metavar="QUERY", help="A question, or words.")],
    limit: Limit = 10,
    explain: Annotated[
        bool, Option("--explain", help="Show how each result's score adds up.")
    ] = False,
    as_json: AsJson = False,
    kind: Annotated[
        str | None,
        _filter("--kind", "KIND", "Only claims (claim), or only text from notes (passage)."),
    ] = None,
    types: Annotated[
        Several, _filter("--type", "TYPE", "Only claims of this type, such as decision.")
    ] = None,
    statuses: Annotated[
        Several, _filter("--status", "STATUS", "Only claims with this status, such as superseded.")
    ] = None,
    sources: Annotated[
        Several, _filter("--source", "NOTE", "Only this note or folder, by its path or title.")
    ] = None,
    tags: Annotated[
        Several, _filter("--tag", "TAG", "Only what has this tag, or is in a note that has it.")
    ] = None,
    since: Annotated[str, _filter("--since", "DATE", "Only what was said on DATE or later.")] = "",
    until: Annotated[
        str, _filter("--until", "DATE", "Only what was said on DATE or earlier.")
    ] = "",
    as_of: Annotated[
        str, _filter("--as-of", "DATE", "Only what was true on DATE, such as 2024-06.")
    ] = "",
    profile: Annotated[
        str, _ranking("--profile", "NAME", f"How to rank: {', '.join(PROFILES)}.")
    ] = "",
    lens: Annotated[
        str,
        _ranking("--lens", "LENS", "Rank by just one part of the score (a lens), such as recency."),
    ] = "",
    weights: Annotated[
        Several,
        _ranking(
            "--weight", "LENS=N", "Set how much one part of the score counts, as in recency=0.5."
        ),
    ] = None,
    fusion: Annotated[
        str, _ranking("--fusion", "HOW", "Combine the parts of the score by `score` or by `rank`.")
    ] = SCORE,
) -> None:
    """Search your claims and the text of your notes."""
    query = " ".join(words)
    filters = lookup.parse_filters(
        kind,
        type=each_of(types),
        status=each_of(statuses),
        source=sources or (),
        tag=tags or (),
        since=since,
        until=until,
        as_of=as_of,
    )
    ranking = Ranking(profile, lens, dict(map(_weight, weights or ())), fusion)
    hits = lookup.search(session.graph.search, query, limit, filters, ranking)
    if as_json:
        return say_json({"results": hits, "profile": hits.profile, "failures": hits.failures})
    if explain and hits.profile:
        say(dim(f"Profile: {hits.profile}\n"))
    if hits.is_doubtful:
        say(dim("Nothing clearly matches. These are only the nearest."), err=True)
    for hit in hits:
        _print_hit(hit, query, explain)
    return None if hits else say(f"Nothing matches '{one_line(query, 100)}'.")


def _weight(given: str) -> tuple[str, float]:
    lens, _, number = given.partition("=")
    try:
        return lens.strip(), float(number)
    except ValueError:
        raise UsageError(f"{given!r} is not a weight. Write it as in recency=0.5.") from None


def _print_hit(hit: Hit, query: str, explain: bool) -> None:
    is_current = hit.status in ("", ACCEPTED)
    marks = ", ".join(filter(None, (hit.type, "" if is_current else hit.status)))
    mark = styled(f"({marks})", None if is_current else "yellow", dim=is_current) if marks else ""
    first, *rest = _wrapped(_gist(hit.text, query), len(hit.kind) + 3)
    say(type_tag(hit.kind), first, "" if rest else mark)
    for number, line in enumerate(rest, 1):
        say(line, mark if number == len(rest) else "", indent=2)
    if hit.excerpt and one_line(hit.excerpt).rstrip(".") != hit.text:
        whose = "[unreviewed] " if hit.is_quote_unreviewed and is_current else ""
        for line in _wrapped(f'{whose}"{_gist(hit.excerpt, query)}"', 2):
            say(line, indent=2)
    place = place_shown(hit)
    gone = "no longer in the note" if hit.is_gone else ""
    edited = EDITED if EDITED in hit.warnings else ""
    date = shown_date(hit.date, hit.path)
    if said := [part for part in (hit.speaker, date, gone, edited) if part not in place]:
        place += f" ({', '.join(said)})"
    beside = hit.id if hit.type else one_line(without_addresses("".join(hit.headings[-1:])), 60)
    say(dim(f"{one_line(place)}  {beside}".strip()), indent=2)
    if explain:
        parts = (f"{lens} {score:.2f}" for lens, score in hit.lenses.items() if abs(score) >= 0.005)
        say(styled(f"{hit.score:.2f} = {' + '.join(parts)}", "cyan"), indent=2)


def _wrapped(text: str, taken: int) -> list[str]:
    """At a terminal, in lines that fit after an indent. `taken` is the width of the first one's."""
    if not sys.stdout.isatty():
        return [text]
    width = max(30, shutil.get_terminal_size().columns - 2)
    lines = textwrap.wrap(text, width, initial_indent=" " * (taken - 2))
    return [line.lstrip() for line in lines] or [""]


def _gist(text: str, query: str) -> str:
    """A long text, from the sentence that has most of the query's words."""
    line, wanted = one_line(without_addresses(text)), content_words(query)
    spans = [*sentences(line, 0, len(line))] if len(line) > _SHOWN else []
    best = max(
        spans, key=lambda s: len(wanted & content_words(line[s.start : s.end])), default=None
    )
    start = best.start if best and best.end > _SHOWN else 0
    return ("…" if start else "") + one_line(line[start:], _SHOWN)
