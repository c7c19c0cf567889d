"""An audit and a discovery as text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from mygraph.cli.models import print_usage
from mygraph.cli.outcome import print_refusals
from mygraph.cli.output import brief, dim, hint, say, styled, type_tag, unreviewed_mark, warn
from mygraph.core.commands import command_line
from mygraph.core.printing import counted, one_line, without_addresses
from mygraph.core.vocabulary import UNDATED, UNREVIEWED
from mygraph.reports.analytics.audit import Audit
from mygraph.reports.analytics.discover import Discovery
from mygraph.reports.analytics.judge import JudgedPairs
from mygraph.reports.analytics.proposals import ProposedLink
from mygraph.reports.analytics.rows import NodeRow
from mygraph.reports.analytics.summary import caveats
from mygraph.reports.analytics.trial import FEWEST_HIDDEN, TRANSE, Comparison
from mygraph.reports.digest.rows import FIRST_SCREEN, Section
from mygraph.search.drift.edits import EDITED
from mygraph.search.entries import Citation

T = TypeVar("T")
_QUOTES = 2
_RELATIONS = {
    "related": "RELATES TO",
    "a_causes_b": "CAUSES",
    "b_causes_a": "IS CAUSED BY",
    "unrelated": "IS UNRELATED TO",
    "unjudged": "MAY RELATE TO",
}


def print_audit(audit: Audit, *, in_brief: bool) -> None:
    digest = audit.digest
    if not in_brief and any(section.total for section in digest.sections):
        period = f"(news from {digest.period})" if digest.period else ""
        say(styled("Where things stand", bold=True), period and dim(period))
        for section in digest.sections:
            _print_section(section, FIRST_SCREEN)
        say()
    for sentence in audit.summary:
        say(sentence)
    if not in_brief and (audit.stats.semantic_nodes or not digest.is_empty):
        hint(f"`{command_line('audit --html')}` opens the full report, with every quote.")


def _print_section(section: Section, most: int) -> None:
    rows = section.rows[:most]
    more = f" ({len(rows)} of {section.total:,})" if section.total > len(rows) else ""
    owner = ""
    for row in _section(section.title + more, rows):
        if row.owner != owner:
            say(styled(one_line(owner := row.owner), "magenta"), indent=2)
        subject = one_line(row.subject, 90 if row.text else 240)
        subject += ":" if row.subject and row.text else ""
        mark = styled(f"[{UNREVIEWED}]", "yellow") if row.is_unreviewed else ""
        say("-", subject, one_line(row.text, 240), mark, indent=2)
        for side in row.sides:
            place = side.place if side.date else f"{side.place}, {UNDATED}"
            say(f'"{one_line(side.text, 200)}"', dim(one_line(place)), indent=4)
        say(dim(one_line(" · ".join(filter(None, (row.place, row.note))), 200)), indent=4)


def print_discovery(found: Discovery, *, everything: bool) -> None:
    """Unless `everything` is asked for, only the kinds that are mostly right on real notes."""
    sections = found.loose_ends
    say("Looked through your memory. Nothing was changed.")
    lists = {"Tensions": found.tensions, "Likely duplicates": found.duplicates}
    for section in sections:
        _print_section(section, len(section.rows))
    _print_proposals(lists)
    if everything:
        _print_guesses(found)
    elif not (any(lists.values()) or any(section.total for section in sections)):
        say("Nothing stands out.")
    if found.judged:
        say()
        print_judged(found.judged)


def _print_guesses(found: Discovery) -> None:
    for question in _section("Question debt", found.question_debt.open):
        days = round(question.age_days)
        _print_row(question, f"open for {counted(days, 'day')}" if days else "new")
    for stale in _section("Staleness radar", found.staleness_radar.stale):
        _print_row(stale, f"quiet for {counted(round(stale.days_stale), 'day')}")
    for single in _section("Corroboration: one source only", found.corroboration.single_source):
        _print_row(single, single.source_label)
    _print_proposals(
        {
            "Goal alignment": found.serves_candidates,
            "Predicted links": [*found.transe_candidates, *found.related_candidates],
            "Co-mentions": found.co_mentions,
            "Bridges": found.bridges.bridge_edges,
        }
    )
    say()
    say(dim(_comparison(found.link_prediction)))
    _print_caveats(found.methods)


def _print_proposals(lists: Mapping[str, Sequence[ProposedLink]]) -> None:
    for title, proposals in lists.items():
        for proposal in _section(title, proposals):
            _print_link(*_ends(proposal))
            say(one_line(proposal.rationale), indent=4)
            _print_quotes(proposal.quotes)


def _ends(link: ProposedLink) -> tuple[str, str, str]:
    """By their ids, if they have one label."""
    if link.src_label == link.dst_label:
        return link.src, link.type, link.dst
    return link.src_label, link.type, link.dst_label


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
