"""The audit as a page."""

from datetime import date
from heapq import nsmallest

from mygraph.core.records import is_day
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.attention import tensions
from mygraph.reports.analytics.audit import Audit
from mygraph.reports.analytics.duplicates import duplicates
from mygraph.reports.analytics.proposals import LinkSelector
from mygraph.reports.analytics.summary import caveats
from mygraph.reports.analytics.weak import weak_claims
from mygraph.reports.digest.rows import FIRST_SCREEN, Track
from mygraph.reports.export.pages import NoteAt, own_assets, render
from mygraph.reports.export.view import part, view_data

# The report stays a few megabytes, however large the graph. `mykg viz` holds all of it.
_DRAWN = 3000


def report_page(
    analysis: Analysis, audit: Audit, name: str, limit: int, note_at: NoteAt | None
) -> str:
    """`limit` is the length of the lists of things to do. The rankings are the audit's."""
    snapshot, selector = analysis.snapshot, LinkSelector(analysis, limit)
    drawn = Analysis(snapshot, is_for_a_map=True) if snapshot.background else analysis
    if len(snapshot.claims) > _DRAWN:
        best = nsmallest(_DRAWN, snapshot.claims, key=lambda node_id: -drawn.degree[node_id])
        drawn = Analysis(part(snapshot, set(best)), is_for_a_map=True)
    return render(
        "report.html",
        snapshot,
        view_data(drawn),
        note_at,
        name=name,
        own=own_assets("report"),
        first_screen=FIRST_SCREEN,
        audit=audit,
        places=_places(audit.digest.timeline),
        caveats=caveats(audit.methods),
        drawn=drawn.snapshot.claims,
        weak=weak_claims(analysis, limit).first,
        tensions=tensions(snapshot, selector),
        duplicates=duplicates(analysis, selector),
    )


def _places(tracks: list[Track]) -> dict[str, float]:
    """How far along the timeline each day is, in percent and in order."""
    days = sorted({day for track in tracks for day in track.days if is_day(day)})
    numbers = [date.fromisoformat(day).toordinal() for day in days]
    return {
        day: round(100 * (number - numbers[0]) / max(numbers[-1] - numbers[0], 1), 1)
        for day, number in zip(days, numbers, strict=True)
    }
