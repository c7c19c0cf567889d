"""What an ingest or a review did, as text."""

import time
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mygraph.changes.ingest.intake import IngestReport
from mygraph.changes.review.verdicts import Outcome
from mygraph.cli.models import print_usage
from mygraph.cli.output import (
    brief,
    dim,
    say,
    say_json,
    short_path,
    styled,
    type_tag,
    warn,
)
from mygraph.core.candidates import Refusal
from mygraph.core.commands import command_line
from mygraph.core.printing import as_text, counted, listed, one_line
from mygraph.core.vocabulary import UNDATED, type_rank

if TYPE_CHECKING:
    from mygraph.changes.ingest.handover import Handover

_MAX_WARNINGS, _MAX_REFUSALS = 10, 25
_MAX_NAMED, _MAX_KINDS = 2, 6
_MAX_MENDED = 10  # With more, an assistant might not be shown the whole batch.


def print_ingest(report: IngestReport, *, dry_run: bool, as_json: bool) -> None:
    """The whole report of an ingest, as text or as JSON."""
    print_faults(report)
    if as_json:
        return say_json(report)
    if report.errors and not (report.read or report.skipped or report.change or report.usage):
        return None  # The errors have said it all.
    _print_candidates(report)
    _print_reading(report)
    if not dry_run:
        return print_outcome(report, can_undo=not any(e.is_erased for e in report.withdrawn))
    if report.usage and report.usage.calls:
        return say("Dry run: only the model's replies were kept, for the real run to use.")
    return say("Dry run: nothing was written.")


def print_handover(handover: "Handover", next_step: str, *, as_json: bool) -> None:
    """The batch goes to stdout, to be pasted. All else goes to stderr, and is kept short."""
    report = handover.report
    print_failures(report)
    if as_json:
        return say_json(handover)
    for refusal in report.refused[:_MAX_MENDED]:
        warn(one_line(f"{refusal.id}: {refusal.reason}. {refusal.advice}", 300), "refused")
    warned = report.warned[: max(0, _MAX_MENDED - len(report.refused))]
    for warning in warned:
        warn(one_line(f"{warning.id}: {warning.reason}: {warning.detail}", 300), "warned")
    if handover.given:
        doubted = len({warning.id for warning in report.warned})
        faults = f"{len(report.refused):,} refused, {doubted:,} with a warning"
        say(f"Took in a reply of {handover.given:,} claims, names and links: {faults}.", err=True)
    if not handover.batch:
        waiting = f"Waiting for `{command_line('review')}`: {report.waiting}."
        return say("All is read.", waiting if report.inbox else "Nothing waits.", err=True)
    batches = f"{handover.batches_left:,} batch{'es' if handover.batches_left > 1 else ''}"
    size = f"about {max(100, round(handover.tokens_left, -2)):,} tokens"
    notes = counted(handover.notes_left, "note")
    say(f"Left to read, with this one: {batches} from {notes} ({size}).", err=True)
    say(handover.prompt.rstrip())
    return say(dim(f"Give the reply to: {next_step}"), err=True)


def print_refusals(refusals: Sequence[Refusal]) -> None:
    for refusal in refusals[:_MAX_REFUSALS]:
        place = f" ({short_path(refusal.path)})" if refusal.path else ""
        warn(f"{refusal.id}: {refusal.reason}{place}", "refused")
        if refusal.hint:
            say(dim(refusal.advice), indent=2, err=True)
    if rest := refusals[_MAX_REFUSALS:]:
        warn(f"{len(rest):,} more. --json lists them.", "refused")


def print_faults(report: IngestReport) -> None:
    """On stderr: refused and doubted candidates, then `print_failures`."""
    print_refusals(report.refused)
    if len(report.warned) > _MAX_WARNINGS:
        reasons = Counter(warning.reason for warning in report.warned).most_common()
        kinds = ", ".join(f"{number:,} {reason}" for reason, number in reasons)
        warn(
            f"some quotes may not support their claims ({kinds}). "
            "Review shows each warning beside its quote; --json lists them.",
            "warned",
        )
    else:
        for warning in report.warned:
            warn(f"{warning.id}: {warning.detail} ({warning.reason})", "warned")
    print_failures(report)


def print_failures(report: IngestReport) -> None:
    """On stderr: the notes that were passed over, withdrawn or unreadable, and model usage."""
    by_reason = defaultdict[str, list[str]](list)
    for note in report.passed_over:
        by_reason[note.reason].append(note.path)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    for reason, paths in groups[:_MAX_WARNINGS]:
        warn(f"{_in_brief(paths)}: {reason}", "passed over")
    if rest := sum(len(paths) for _, paths in groups[_MAX_WARNINGS:]):
        warn(f"{rest:,} more. --json lists them.", "passed over")
    for taken in report.withdrawn[:_MAX_WARNINGS]:
        warn(f"{short_path(taken.path)}: {taken.reason}.", "note")
    if others := report.withdrawn[_MAX_WARNINGS:]:
        warn(f"{len(others):,} more. --json lists them.", "note")
    for error in report.errors:
        warn(error, "error")
    print_usage(report.usage, len(report.unsent))


def _in_brief(paths: Sequence[str]) -> str:
    """A few by name, and more by kind: "40 files (38 .csv, 2 .xlsx), such as a.csv"."""
    if len(paths) <= _MAX_NAMED:
        return ", ".join(map(short_path, paths))
    suffixes = (Path(path).suffix.lower() for path in paths)
    kinds = Counter(suffix if suffix[1:].isalnum() else "other" for suffix in suffixes)
    counts = [f"{number:,} {kind}" for kind, number in kinds.most_common(_MAX_KINDS)]
    more = ", …" if len(kinds) > _MAX_KINDS else ""
    by_kind = "" if [*kinds] == ["other"] else f" ({', '.join(counts)}{more})"
    return f"{len(paths):,} files{by_kind}, such as {short_path(paths[0])}"


def _print_candidates(report: IngestReport) -> None:
    nodes = [candidate for candidate in report.candidates if "label" in candidate]
    for node in sorted(nodes, key=lambda node: type_rank(node["type"])):
        place = f"{Path(node['path']).name}:{node['line']}"
        say(
            type_tag(node["type"]), one_line(node["label"]), dim(f"({node['confidence']}, {place})")
        )
    if links := len(report.candidates) - len(nodes):
        say(dim(f"and {counted(links, 'link')}, which --json lists"))


def unchanged(report: IngestReport) -> str:
    """The end of a sentence that counts the notes skipped, if any were."""
    return f"; skipped {report.skipped:,} unchanged" if report.skipped else ""


def _print_reading(report: IngestReport) -> None:
    say(f"Read {counted(report.read, 'note')}{unchanged(report)}.")
    if report.read:
        print_validation(report)


def print_validation(report: IngestReport) -> None:
    """One line that counts how the candidates fared."""
    others = {
        "with a warning": len({warning.id for warning in report.warned}),
        "refused": len(report.refused),
        "already known": report.known,
        "that you rejected before": report.rejected_before,
    }
    parts = [f"{number:,} {what}" for what, number in others.items() if number]
    say(
        "; ".join(
            [
                f"Found {report.found}, each with a verified quote"
                if report.found.total
                else "Nothing new",
                *parts,
            ]
        )
        + "."
    )


def print_second_looks(outcome: Outcome) -> None:
    """What was decided, and what still waits, besides candidates."""
    if outcome.second_looks:
        say(f"Took a second look at {counted(outcome.second_looks, 'claim')}.")
    if outcome.gone:
        say(
            f"The notes no longer have the quotes of {counted(outcome.gone, 'claim')}.",
            f"`{command_line('review')}` asks what to keep.",
        )
        _print_outdated(outcome)
    if outcome.unreviewed:
        say(f"Still unreviewed: {outcome.unreviewed:,} from assistants and imports.")


def print_watched(report: IngestReport, told: Container[object], *, as_json: bool) -> None:
    """One line for each run. A fault is told once, however many runs meet it."""
    errors = tuple(error for error in report.errors if error not in told)
    passed_over = tuple(note for note in report.passed_over if note not in told)
    print_failures(replace(report, errors=errors, passed_over=passed_over))
    if as_json:
        return click.echo(as_text(report, ensure_ascii=True, indent=None))
    counts = {"new": report.found.total, "accepted": report.kept.total, "gone": report.gone}
    parts = [f"{number:,} {what}" for what, number in counts.items() if number]
    found = ", ".join([f"Read {counted(report.read, 'note')}", *parts])
    say(dim(time.strftime("%H:%M:%S")), f"{found}; {report.inbox:,} in the inbox.")
    return _print_outdated(report) if report.accepted else None


def _print_outdated(outcome: Outcome) -> None:
    """Else a bulk verdict would leave a line's old and new wording both current, in silence."""
    for claim in outcome.outdated[:_MAX_WARNINGS]:
        now = f" Its note now has “{brief(claim.now_reads)}”." if claim.now_reads else ""
        say(styled("Still current:", "yellow"), f"“{brief(claim.label)}”.{now}", indent=2)


def print_outcome(outcome: Outcome, *, can_undo: bool = True) -> None:
    """What a review merged, the conflicts it found, and what to do next."""
    if outcome.accepted or outcome.rejected:
        kept = outcome.kept.as_decided() if outcome.accepted else "none"
        dropped = outcome.dropped.as_decided() if outcome.rejected else "none"
        say(f"Accepted {kept}; rejected {dropped}.")
    # Scripts written for knowledge-worker look for these words.
    size = f"+{outcome.merged.nodes} nodes, +{outcome.merged.edges} edges"
    if outcome.change:
        back = f"; `{command_line('undo')}` takes it back" if can_undo else ""
        say(f"Saved {_saved(outcome)}.", dim(f"(change {outcome.change[:8]}: {size}{back})"))
    else:
        say("The graph is unchanged.", dim(f"({size})"))
    for pair in outcome.conflicts[:_MAX_WARNINGS]:
        old, new = brief(pair.older_label), brief(pair.newer_label)
        joint = "and" if pair.newer_date and not pair.older_date else "then"
        before, after = pair.older_date or UNDATED, pair.newer_date or UNDATED
        say(
            styled("Conflict?", "yellow"),
            f"“{old}” ({before}), {joint} “{new}” ({after}).",
        )
        say(dim(one_line(f"If the second replaces the first: {pair.command}")), indent=2)
    print_second_looks(outcome)
    if outcome.inbox:
        say(f"Waiting for `{command_line('review')}`: {outcome.waiting}.")
    if outcome.accepted:
        say(f"Next: `{command_line('context')}` prints your memory, to paste into a chat.")


def _saved(outcome: Outcome) -> str:
    parts = [f"the text of {counted(outcome.new_sources, 'note')}"] if outcome.new_sources else []
    if outcome.accepted or outcome.rejected or outcome.second_looks:
        parts.append("the review")
    return listed(parts) or "what changed in your notes"
