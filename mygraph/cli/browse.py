"""The commands that read the graph."""

import sys
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from mygraph.cli.app import AsJson, Limit, Session, command
from mygraph.cli.output import (
    dim,
    hint,
    local_time,
    say,
    say_json,
    short_path,
    styled,
    type_tag,
    unreviewed_mark,
    who,
)
from mygraph.cli.parameters import Argument, Option
from mygraph.core.commands import command_line
from mygraph.core.printing import counted, one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import (
    ACCEPTED,
    HIGH,
    SOURCE,
    THREAD_PREFIX,
    UNREVIEWED,
    VERIFIED,
    type_rank,
)
from mygraph.search import lookup
from mygraph.search.drift.edits import EDITED
from mygraph.search.drift.now import UNKNOWN, evidence_today
from mygraph.search.entries import Citation, Entry, Link, place_in
from mygraph.search.listing import state_of
from mygraph.store.graph import Graph
from mygraph.store.publish import current_bytes
from mygraph.store.tally import held_in

if TYPE_CHECKING:
    from mygraph.search.hits import Hit
    from mygraph.search.reading import NoteText

Words = Annotated[list[str], Argument(metavar="QUERY", help="What to look for.")]
_SHOWN = "A claim's id or wording, a note, a passage's id, or FILE:LINE."
NAME = "An id, the start of an id, or a claim's exact wording."


@command("query", "ultrasonic sensors")
def query(session: Session, words: Words, limit: Limit = 10, as_json: AsJson = False) -> None:
    """Find claims by their words, each with its links and quotes.

    `search` ranks better, and also looks through the notes themselves.
    """
    text = " ".join(words)
    found = lookup.matching(session.store, text, limit=limit + 1)
    entries = found[:limit]
    if as_json:
        return say_json({"results": entries})
    if not entries:
        say(f"No nodes match '{text}'.")
        hint(f"`{command_line('search')}` also looks through the notes themselves.", err=True)
    for entry in entries:
        _print_entry(entry, in_full=False)
        say()
    if len(found) > limit:
        say(dim("There are more matches. --limit shows them."), err=True)
    return None


@command("show", "decision:lora")
def show(
    session: Session,
    name: Annotated[list[str], Argument(metavar="ID", help=_SHOWN)],
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Show a claim with its quotes and history, or the text of a note."""
    words = " ".join(name)
    if words.startswith(THREAD_PREFIX):
        from mygraph.cli.thread import print_thread

        found = lookup.thread(session.graph.search, session.store, words, limit=limit)
        return say_json(found) if as_json else print_thread(found)
    if lines := lookup.passage(session.store, words):
        return say_json(lines) if as_json else _print_lines(lines)
    entry = lookup.show(session.store, words, limit=limit)
    lines = lookup.note_text(session.store, entry.node)
    if as_json:
        return say_json(replace(entry, text=lines.text) if lines else entry)
    if lines:
        _print_lines(lines)
        say()
    _print_entry(entry, in_full=True)
    say(styled("History", bold=True), indent=2)
    for change in entry.history[-limit:]:
        made = f"{change.id[:8]}  {local_time(change.time)}  {who(change.actor)}:"
        say(dim(made), change.reason, indent=4)
    return None


def _print_lines(lines: "NoteText") -> None:
    is_whole = lines.end_line - lines.line + 1 == lines.line_count
    part = "" if is_whole else f"lines {lines.line} to {lines.end_line} of {lines.line_count}"
    gone = (
        styled("The file is gone. This is its text when last ingested.", "yellow")
        if lines.is_gone
        else ""
    )
    say(styled(lines.source, bold=True), part and dim(part), gone)
    for number, line in enumerate(lines.text.split("\n"), lines.line):
        is_asked = number == lines.at
        margin = (">" if is_asked else " ") + (f"{number:>4}" if lines.has_lines else "")
        say(dim(margin), styled(line, bold=True) if is_asked else line)


@command("list", "tasks --owner ana --state open")
def list_nodes(
    session: Session,
    node_type: Annotated[
        str, Argument(metavar="TYPE", help="Such as decision, task, goal, question or source.")
    ],
    owner: Annotated[str, Option(metavar="NAME", help="Only this person's tasks.")] = "",
    due: Annotated[str, Option(metavar="DATE", help="Only tasks that are due by DATE.")] = "",
    state: Annotated[
        str,
        Option(
            "--state",
            metavar="STATE",
            help="Only claims in this state, such as open, done or superseded.",
        ),
    ] = "",
    limit: Annotated[
        int | None, Option("--limit", "-n", min=1, metavar="N", help="Show at most N results.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the claims of one type, or your notes (`list sources`)."""
    nodes = lookup.nodes(session.store, node_type, owner=owner, due=due, state=state, limit=limit)
    if as_json:
        return say_json({"nodes": nodes})
    for node in nodes:
        _print_node(node, body_limit=200)
    found = "matches" if owner or due or state else "is in the graph"
    return None if nodes else say(f"Nothing of type '{node_type}' {found}.")


@command("path", '"Mei Sato" goal:two-hours-warning')
def path(
    session: Session,
    start: Annotated[str, Argument(metavar="START", help=NAME)],
    end: Annotated[str, Argument(metavar="END", help=NAME)],
    as_json: AsJson = False,
) -> None:
    """Show how two claims are connected."""
    steps = lookup.path(session.store, start, end)
    if as_json:
        return say_json({"path": steps})
    for step in steps:
        if step.via:
            say(
                dim(f"{_arrow(step.via)}  {place_shown(step.via.quote)}"),
                dim("(no longer in the note)") if step.via.quote.is_gone else "",
                unreviewed_mark(step.via.quote.status),
                indent=2,
            )
        node = step.node
        say(
            type_tag(node.type),
            f"{one_line(node.label)} ",
            dim(f"({node.id})"),
            unreviewed_mark(node.status),
        )
    return None if steps else say(f"No path between {start} and {end}.")


@command("summary", "--json")
def summary(session: Session, as_json: AsJson = False) -> None:
    """Count the claims, names, notes and links in the graph."""
    counts, pending, unreviewed = (
        session.store.read(Graph.counts),
        session.store.inbox().tally(),
        session.store.read(Graph.unreviewed_count),
    )
    counts = replace(counts, evidence=session.store.read(evidence_today))
    if as_json:
        totals = {"path": session.graph.path, "nodes": counts.nodes, "edges": counts.edges}
        return say_json(
            {**totals, **vars(counts), "inbox": pending.total, "unreviewed": unreviewed}
        )
    say(f"mygraph - {session.graph.path}")
    say(styled(f"{counts.nodes} nodes, {counts.edges} edges", bold=True), indent=2)
    if counts.nodes:
        say(f"The nodes are {held_in(counts.node_types)}. Tasks count as goals.", indent=2)
        say("Each edge is a quote that backs a claim, a name or a link.", indent=2)
    tables = {
        "Nodes by type": sorted(counts.node_types.items(), key=lambda row: type_rank(row[0])),
        "Edges by type": sorted(counts.edge_types.items(), key=lambda row: -row[1]),
        "Evidence": sorted(counts.evidence.items(), reverse=True),
    }
    for title, rows in tables.items():
        if rows:
            say(f"\n  {title}:")
        for name, number in rows:
            say(f"{name:<14} {number:>6}", indent=4)
    waiting = [str(pending)] if pending.total else []
    if unreviewed:
        waiting.append(f"{unreviewed:,} from assistants and imports")
    if waiting:
        say(f"\n  Waiting for `{command_line('review')}`: {', and '.join(waiting)}.")
    elif not counts.nodes:
        say(f"\n  Start with `{command_line('ingest NOTES')}`, or try `mykg seed --space demo`.")
    return None


@command("dump", "| jq '.nodes | length'")
def dump(session: Session, as_json: AsJson = True) -> None:
    """Print the whole graph as JSON."""
    sys.stdout.buffer.writelines(current_bytes(session.store))
    sys.stdout.buffer.flush()


def marks(item: Node) -> str:
    found = [f"WARN {item.confidence} confidence"] if item.confidence != HIGH else []
    found += [f"{item.status} {item.ended_at}".strip()] if item.status != ACCEPTED else []
    found += ["pinned"] if item.pinned else []
    found += ["its file is gone"] if item.missing_since else []
    return styled(", ".join(found), "yellow") if found else ""


def _print_node(node: Node, body_limit: int | None) -> None:
    say(type_tag(node.type), dim(node.id), marks(node))
    say(styled(one_line(node.label), bold=True), indent=2)
    if node.body:
        say(one_line(node.body, body_limit), indent=2)
    state = state_of(node) if node.is_task or node.state else ""
    facts = {"owner": ", ".join(node.owners), "due": node.due, "state": state}
    if given := [f"{name}: {value}" for name, value in facts.items() if value]:
        say(one_line("; ".join(given)), indent=2)


def _print_entry(entry: Entry, *, in_full: bool) -> None:
    node, cut = entry.node, None if in_full else 200
    _print_node(node, cut)
    facts = {"also": ", ".join(node.aliases), "tags": ", ".join(node.tags), "date": node.date}
    facts["file"] = short_path(node.path) if node.type == SOURCE else ""
    for name, value in facts.items():
        if value:
            say(dim(f"{name}:"), one_line(value), indent=2)
    depth = 4 if in_full else 2
    if in_full and entry.quotes:
        say(styled("Quotes", bold=True), indent=2)
    for quote in entry.quotes:
        print_quote(quote, depth, cut)
    _print_more(entry.quote_count - len(entry.quotes), "quote", depth)
    if in_full and entry.reasons:
        say(styled("Because", bold=True), indent=2)
        for reason in entry.reasons:
            print_quote(reason, depth, cut)
    if in_full and entry.links:
        say(styled("Links", bold=True), indent=2)
    quoted = {quote.excerpt for quote in entry.quotes}
    for _, (first, *others) in groupby(entry.links, key=lambda link: (_arrow(link), link.id)):
        label, mark = one_line(first.label, 80), unreviewed_mark(first.quote.status)
        say(styled(_arrow(first), "blue"), label, dim(f"({first.id})"), mark, indent=depth)
        if in_full and first.rationale:
            say(dim(one_line(first.rationale)), indent=depth + 3)
        for link in (first, *others) if in_full else ():
            if link.quote.excerpt not in quoted:
                print_quote(link.quote, depth + 3, 200)
    _print_more(entry.link_count - len(entry.links), "link", depth)


def print_quote(quote: Citation, indent: int, cut: int | None) -> None:
    text = f'"{one_line(quote.excerpt, cut)}"' if quote.excerpt else "(no quote)"
    notes = [_standing(quote, in_full=cut is None), quote.speaker]
    notes += [quote.time[:16].replace("T", " "), UNREVIEWED if quote.status == UNREVIEWED else ""]
    notes = [note for note in (*notes, *quote.warnings) if note]
    say(text, dim(place_shown(quote) + (f" ({', '.join(notes)})" if notes else "")), indent=indent)


def _standing(quote: Citation, *, in_full: bool) -> str:
    if quote.is_gone:
        return "no longer in the note"
    if quote.evidence != VERIFIED:
        return quote.evidence
    if not in_full or EDITED in quote.warnings:
        return ""
    return (
        f"{VERIFIED}, but the note cannot be read on this device"
        if quote.state == UNKNOWN
        else VERIFIED
    )


def _print_more(number: int, noun: str, indent: int) -> None:
    if number > 0:
        say(dim(f"and {counted(number, f'more {noun}')}"), indent=indent)


def _arrow(link: Link) -> str:
    arrow = f"{'->' if link.outgoing else '<-'} {link.type}"
    return f"{arrow} (derived)" if link.derived else arrow


def place_shown(found: "Citation | Hit") -> str:
    """By its path, unless it is one of several sources in a file: a chat, or a note in a zip."""
    is_chat = found.speaker and not found.line
    is_a_file = found.path and not is_chat and not found.path.lower().endswith(".zip")
    name = short_path(found.path) if is_a_file else found.source
    return one_line(place_in(name, found.line, found.page, found.moment))
