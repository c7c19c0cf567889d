"""The audit as a page."""

from datetime import UTC, datetime, timedelta
from heapq import nsmallest

from mygraph.core.commands import command_line
from mygraph.core.records import Node, parse_time
from mygraph.core.vocabulary import STATEMENT_TYPES, TASK, type_rank
from mygraph.reports.analytics import attention
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.attention import tensions
from mygraph.reports.analytics.audit import Audit
from mygraph.reports.analytics.duplicates import duplicates
from mygraph.reports.analytics.proposals import LinkSelector
from mygraph.reports.analytics.summary import caveats
from mygraph.reports.export.pages import render
from mygraph.reports.export.view import part, view_data

# The report stays a few megabytes, however large the graph. `mykg viz` holds all of it.
_DRAWN = 3000
_QUIET_DAYS = 30


def report_page(analysis: Analysis, audit: Audit, name: str, limit: int) -> str:
    snapshot = analysis.snapshot
    activity, selector = attention.Activity(snapshot), LinkSelector(analysis, limit)
    drawn = analysis
    if len(snapshot.claims) > _DRAWN:
        best = nsmallest(_DRAWN, snapshot.claims, key=lambda node_id: -analysis.degree[node_id])
        drawn = Analysis(part(snapshot, set(best)))
    recent = _recent(analysis)
    quiet = attention.staleness(analysis, activity, _QUIET_DAYS, limit, STATEMENT_TYPES)
    return render(
        "report.html",
        snapshot,
        view_data(drawn),
        name=name,
        run=command_line,
        audit=audit,
        caveats=caveats(audit.methods),
        drawn=drawn.snapshot.claims,
        recent=recent[:limit],
        recent_count=len(recent),
        questions=attention.question_debt(analysis, activity, limit),
        quiet=quiet,
        tensions=tensions(snapshot, selector),
        duplicates=duplicates(analysis, selector),
    )


def _recent(analysis: Analysis) -> list[Node]:
    """What was recorded in the last seven days: decisions first, and tasks after other claims."""
    since = datetime.now(UTC) - timedelta(days=7)
    return sorted(
        (
            node
            for node in analysis.snapshot.claims.values()
            if (recorded := parse_time(node.created_at)) and recorded >= since
        ),
        key=lambda node: (TASK in node.tags, type_rank(node.type), -analysis.degree[node.id]),
    )
