"""The check command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from mygraph.changes.curation.check import CheckReport, check
from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.models import BackendName, MaxCalls, ModelName, choose
from mygraph.cli.outcome import print_failures, unchanged
from mygraph.cli.output import dim, hint, say, say_json, short_path, styled, type_tag
from mygraph.cli.parameters import Option
from mygraph.cli.progress import ProgressBar
from mygraph.core.commands import command_line
from mygraph.core.printing import counted, one_line
from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSERTED, UNVERIFIED
from mygraph.extract.backends.choice import THE_RULES
from mygraph.search.drift.now import GONE

if TYPE_CHECKING:
    from mygraph.reports.probes import NoteCandidates

_MAX_PROBLEMS, _MAX_STALE, _MAX_NOTES, _MAX_CLAIMS = 50, 10, 20, 3
_EVIDENCE = {
    ASSERTED: "on the word of an assistant or an import",
    UNVERIFIED: "not verified yet",
    GONE: "no longer in the notes",
}


@command("check", "--stale-edges --stale-days 30")
def check_command(
    session: Session,
    provenance: Annotated[bool, Option("--provenance", help="Only check the quotes.")] = False,
    stale_edges: Annotated[
        bool, Option("--stale-edges", help="Only list the stale quotes and links.")
    ] = False,
    days: Annotated[
        int,
        Option(
            "--stale-days",
            "--days",
            min=0,
            metavar="N",
            help="A quote or link is stale if it was last ingested or confirmed over N days ago.",
        ),
    ] = 90,
    pairs: Annotated[
        int | None,
        Option(
            min=0,
            metavar="[N]",
            is_flag=False,
            flag_value=10,
            help="Look for missing links among N likely pairs of claims. N is 10 if left out.",
        ),
    ] = None,
    source_candidates: Annotated[
        Path | None, Option(metavar="DIR", help="Say which notes in DIR have new claims.")
    ] = None,
    backend: BackendName = None,
    model: ModelName = None,
    max_calls: MaxCalls = None,
    as_json: AsJson = False,
) -> None:
    """Check that every quote is still in its note.

    It also lists stale quotes and links, which were not ingested or confirmed lately. The exit
    status is 2 if there are problems; being stale is not one.
    """
    from mygraph.reports.probes import probe_pairs, probe_sources

    is_probe = pairs is not None or source_candidates is not None
    if not (provenance or stale_edges or is_probe):
        provenance = stale_edges = True
    report = check(session.store, provenance=provenance, stale_days=days if stale_edges else None)
    result: Json = dict(vars(report))
    if provenance and not as_json:
        _print_provenance(report)
    if stale_edges and not as_json:
        _print_stale(report, days)
    has_failed = False
    with ProgressBar() as display:
        using = (
            choose(session.settings, model, max_calls, display=display) if is_probe else THE_RULES
        )
        if pairs is not None:
            from mygraph.cli.findings import print_judged, print_judging_faults

            judged = result["pairs"] = probe_pairs(session.store, pairs, using=using)
            if not as_json:
                print_judged(judged)
                step = f"--backend {using.backend} " if judged.usage else ""
                if judged.proposals or (judged.answers and not judged.usage):
                    hint(
                        "To review such links: "
                        f"`{command_line(f'discover {step}--candidates FILE')}`."
                    )
            print_judging_faults(judged)
            has_failed, using = bool(judged.errors), using.after(judged.usage)
        if source_candidates:
            notes, run = probe_sources(
                session.store, source_candidates, using=using, progress=display
            )
            kept = {key: vars(run)[key] for key in ("skipped", "errors", "unsent", "usage")}
            result["source_candidates"] = {"notes": notes, **kept}
            print_failures(run)
            if not as_json:
                _print_prospects(notes, unchanged(run))
            has_failed |= bool(run.errors)
    if as_json:
        say_json(result)
    sys.exit(1 if has_failed else 2 if report.problems else 0)


def _print_provenance(report: CheckReport) -> None:
    kinds = [f"{n:,} {_EVIDENCE.get(kind, kind)}" for kind, n in report.evidence.items() if n]
    total = counted(sum(report.evidence.values()), "quote")
    say(f"Checked {total}: {', '.join(kinds)}." if kinds else "There are no quotes to check.")
    problems = len(report.problems)
    say(styled(f"Found {counted(problems, 'problem')}:", "red") if problems else "No problems.")
    for problem in report.problems[:_MAX_PROBLEMS]:
        say(f"{problem.id}: {one_line(problem.message)}", indent=2)
    notices = [*dict.fromkeys(one_line(notice.message) for notice in report.notices)]
    for notice in notices[:_MAX_STALE]:
        say(dim(notice), indent=2)
    if len(report.problems) > _MAX_PROBLEMS or len(notices) > _MAX_STALE:
        say(dim("--json lists them all."), indent=2)
    if any(problem.kind == "quote_gone" for problem in report.problems):
        say("Ingest the folder of those notes again. It asks whether to keep each claim.")


def _print_stale(report: CheckReport, days: int) -> None:
    since = f"in the last {counted(days, 'day')}"
    if not report.stale:
        return say(f"Nothing is stale: every quote was ingested or confirmed {since}.")
    say(f"Stale, since not ingested or confirmed {since}: {counted(len(report.stale), 'quote')}.")
    for edge in report.stale[:_MAX_STALE]:
        say(f"{edge.src} {edge.type} {edge.dst}", dim(f"{edge.age_days} days"), indent=2)
    if len(report.stale) > _MAX_STALE:
        say(dim("--json lists them all."), indent=2)
    return None


def _print_prospects(notes: "list[NoteCandidates]", skipped: str) -> None:
    worthwhile = [note for note in notes if note.claims]
    say(f"Notes with new claims: {len(worthwhile):,} of {len(notes):,}{skipped}")
    for note in worthwhile[:_MAX_NOTES]:
        size = dim(f"({counted(len(note.claims), 'claim')})")
        say(styled(one_line(short_path(note.path)), bold=True), size, indent=2)
        for claim in note.claims[:_MAX_CLAIMS]:
            say(type_tag(claim["type"]), one_line(claim["label"], 100), indent=4)
    if len(worthwhile) > _MAX_NOTES:
        say(dim("--json lists them all."), indent=2)
