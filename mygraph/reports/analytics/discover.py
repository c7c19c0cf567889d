"""What the graph suggests but does not say."""

from dataclasses import dataclass

from mygraph.core.records import Json
from mygraph.reports.analytics import attention, trial
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.attention import tensions
from mygraph.reports.analytics.bridges import Bridges, bridges
from mygraph.reports.analytics.duplicates import duplicates
from mygraph.reports.analytics.judge import JudgedPairs
from mygraph.reports.analytics.links import MissingLinks
from mygraph.reports.analytics.proposals import LinkSelector, ProposedLink
from mygraph.reports.analytics.trial import learned_links
from mygraph.reports.digest.rows import Digest, Section

_SCHEMA_VERSION = 1
_LOOSE_ENDS = ("conflicts", "recurring", "quiet")


@dataclass(frozen=True)
class Discovery:
    """The field names are knowledge-worker's JSON keys."""

    schema_version: int
    stats: dict[str, int]
    staleness_radar: attention.Staleness
    co_mentions: list[ProposedLink]
    serves_candidates: list[ProposedLink]
    related_candidates: list[ProposedLink]
    question_debt: attention.QuestionDebt
    corroboration: attention.Corroboration
    bridges: Bridges
    tensions: list[ProposedLink]
    duplicates: list[ProposedLink]
    link_prediction: trial.Comparison
    transe_candidates: list[ProposedLink]  # none unless TransE won
    methods: dict[str, str]
    loose_ends: list[Section]
    judged: JudgedPairs | None = None  # if a model was asked

    @property
    def proposals(self) -> list[ProposedLink]:
        """A model's answer on a pair takes the place of the guesses about it."""
        answered = {frozenset((a.a_id, a.b_id)) for a in self.judged.answers} if self.judged else ()
        predicted = (*self.transe_candidates, *self.related_candidates)
        guesses = (*self.serves_candidates, *predicted, *self.co_mentions)
        return [
            *(self.judged.proposals if self.judged else ()),
            *self.tensions,
            *self.duplicates,
            *(guess for guess in guesses if frozenset((guess.src, guess.dst)) not in answered),
            *self.bridges.bridge_edges,
        ]

    def candidates_file(self) -> Json:
        note = "Links inferred from the graph. Give this file to `mykg review` to decide them."
        return {"schema_version": _SCHEMA_VERSION, "note": note, "proposals": self.proposals}


def discover(
    analysis: Analysis, digest: Digest, limit: int, stale_days: int, min_co_sources: int
) -> Discovery:
    """Run every detector, each for its best `limit` findings."""
    snapshot = analysis.snapshot
    activity, selector = attention.Activity(snapshot), LinkSelector(analysis, limit)
    missing = MissingLinks(analysis, selector)
    part = trial.LinkSample.of(analysis)
    comparison = trial.compare(part)
    return Discovery(
        _SCHEMA_VERSION,
        {"semantic_nodes": len(snapshot.claims), "semantic_edges": len(snapshot.relations)},
        attention.staleness(analysis, activity, stale_days, limit),
        missing.co_mentions(min_co_sources),
        missing.serves(),
        missing.related(),
        attention.question_debt(analysis, activity, limit),
        attention.corroboration(analysis, limit),
        bridges(analysis, selector),
        tensions(snapshot, selector),
        duplicates(analysis, selector),
        comparison,
        learned_links(snapshot, part, selector) if comparison.method == trial.TRANSE else [],
        analysis.methods,
        [section for name in _LOOSE_ENDS for section in digest.sections if section.id == name],
    )
