"""An audit and a discovery as text."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from mygraph.cli.models import print_usage
from mygraph.cli.outcome import print_refusals
from mygraph.cli.output import brief, dim, hint, say, styled, type_tag, unreviewed_mark, warn
from mygraph.core.commands import command_line
from mygraph.core.printing import counted, one_line, without_addresses
from mygraph.reports.analytics.audit import Audit
from mygraph.reports.analytics.discover import Discovery
from mygraph.reports.analytics.judge import JudgedPairs
from mygraph.reports.analytics.proposals import ProposedLink
from mygraph.reports.analytics.rows import NodeRow
from mygraph.reports.analytics.summary import caveats
from mygraph.reports.analytics.trial import FEWEST_HIDDEN, TRANSE, Comparison
from mygraph.reports.analytics.weak import WeakNode
from mygraph.search.drift.edits import EDITED
from mygraph.search.entries import Citation

T = TypeVar("T")
_SHOWN = 5
_QUOTES = 2
_RELATIONS = {
    "related": "RELATES TO",
    "a_causes_b": "CAUSES",
    "b_causes_a": "IS CAUSED BY",
    "unrelated": "IS UNRELATED TO",
    "unjudged": "MAY RELATE TO",
}


def print_audit(audit: Audit, *, in_brief: bool) -> None:
    for sentence in audit.summary:
        say(sentence)
    if not in_brief and audit.stats.semantic_nodes:
        _print_ranks(audit)
        say()
        hint(f"`{command_line('audit --html')}` opens the full report, with every quote.")
    _print_caveats(audit.methods)


def _print_ranks(audit: Audit) -> None:
    central = [row for row in audit.centrality["pagerank"] if row.degree]
    for row in _section("Most central", central[:_SHOWN]):
        _print_row(row, counted(row.degree, "link"))
    for row in _section("Bridges", audit.centrality["betweenness"][:_SHOWN]):
        _print_row(row, f"on {row.score:.1%} of shortest paths")
    named = [community for community in audit.communities if not community.is_rest]
    for community in _section("Communities", named[:_SHOWN]):
        say(community.name, dim(f"({counted(community.size, 'claim')})"), indent=2)
    for weak in _section("Weak claims", audit.weak[:_SHOWN]):
        if isinstance(weak, WeakNode):
            _print_row(weak, weak.id)
        else:
            _print_link(weak.src_label, weak.type, weak.dst_label)
        say(dim(weak.prompt), indent=4)
        say(dim(one_line(weak.command)), indent=4)


def print_discovery(found: Discovery) -> None:
    claims = found.stats["semantic_nodes"]
    say(f"Looked at {counted(claims, 'claim')}. Nothing was changed.")
    for question in _section("Question debt", found.question_debt.open):
        days = round(question.age_days)
        _print_row(question, f"open for {counted(days, 'day')}" if days else "new")
    for stale in _section("Staleness radar", found.staleness_radar.stale):
        _print_row(stale, f"quiet for {counted(round(stale.days_stale), 'day')}")
    for single in _section("Corroboration: one source only", found.corroboration.single_source):
        _print_row(single, single.source_label)
    lists: dict[str, Sequence[ProposedLink]] = {
        "Tensions": found.tensions,
        "Likely duplicates": found.duplicates,
        "Goal alignment": found.serves_candidates,
        "Predicted links": [*found.transe_candidates, *found.related_candidates],
        "Co-mentions": found.co_mentions,
        "Bridges": found.bridges.bridge_edges,
    }
    for title, proposals in lists.items():
        for proposal in _section(title, proposals):
            _print_link(proposal.src_label, proposal.type, proposal.dst_label)
            say(one_line(proposal.rationale), indent=4)
            _print_quotes(proposal.quotes)
    if claims:
        say()
        if empty := [title.lower() for title, proposals in lists.items() if not proposals]:
            say(dim(f"None found: {', '.join(empty)}."))
        say(dim(_comparison(found.link_prediction)))
    if found.judged:
        say()
        print_judged(found.judged)
    _print_caveats(found.methods)


def _comparison(trial: Comparison) -> str:
    if not (trial.transe and trial.adamic_adar):
        few = f"{counted(trial.hidden, 'link')} could be hidden, and a trial takes {FEWEST_HIDDEN}"
        return f"TransE was not tried against Adamic-Adar: {few}."
    ours, theirs = trial.transe, trial.adamic_adar
    verdict = "TransE won" if trial.method == TRANSE else "TransE had no clear win, and is not used"
    return (
        f"TransE against Adamic-Adar on {trial.hidden:,} hidden links: "
        f"MRR {ours.mrr:.2f} to {theirs.mrr:.2f}, "
        f"precision {ours.precision:.0%} to {theirs.precision:.0%}. {verdict}."
    )


def print_judged(judged: JudgedPairs) -> None:
    by = f", as {judged.usage.model} sees them" if judged.usage else ""
    say(styled(one_line(f"Likely pairs{by}: {len(judged.answers)}"), bold=True))
    quotes = {frozenset((p.src, p.dst)): p.quotes for p in judged.proposals}
    for answer in sorted(judged.answers, key=lambda answer: answer.relation == "unrelated"):
        _print_link(answer.a_label, _RELATIONS[answer.relation], answer.b_label)
        say(one_line(answer.rationale), indent=4)
        _print_quotes(quotes.get(frozenset((answer.a_id, answer.b_id)), ()))


def print_judging_faults(judged: JudgedPairs) -> None:
    print_refusals(judged.refused)
    for error in judged.errors:
        warn(error, "error")
    print_usage(judged.usage, len(judged.unsent), "pair")


def _print_quotes(quotes: Sequence[Citation]) -> None:
    for quote in quotes[:_QUOTES]:
        words = one_line(without_addresses(quote.excerpt), 140)
        marks = ["(no longer in the note)"] if quote.is_gone else []
        marks += [f"({EDITED})"] if EDITED in quote.warnings else []
        say(dim(" ".join([f'"{words}"', one_line(quote.place), *marks])), indent=4)


def _section(title: str, rows: Sequence[T]) -> Iterator[T]:
    if rows:
        say()
        say(styled(title, bold=True))
    yield from rows


def _print_row(row: NodeRow, note: str) -> None:
    label, note = one_line(row.label, 100), dim(f"({one_line(note)})")
    say(type_tag(row.type), label, note, unreviewed_mark(row.status), indent=2)


def _print_link(src: str, edge_type: str, dst: str) -> None:
    say(brief(src), styled(one_line(edge_type), "blue"), brief(dst), indent=2)


def _print_caveats(methods: dict[str, str]) -> None:
    for sentence in caveats(methods):
        say(dim(sentence))
