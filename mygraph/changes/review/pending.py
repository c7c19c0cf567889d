"""The four kinds of thing that wait for a verdict: how each is found, and in what order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from mygraph.changes.amendments import AgentProposal, proposals
from mygraph.changes.drift import matters
from mygraph.core.candidates import DISCOVER, Candidate, Doubt
from mygraph.core.change import EDGE
from mygraph.core.printing import one_line
from mygraph.core.proof.locate import Locator
from mygraph.core.records import Edge, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import (
    ACCEPTED,
    MENTIONED_IN,
    NAME_TYPES,
    REASON_IN,
    STATEMENT_TYPES,
    UNREVIEWED,
    strength,
    type_rank,
)
from mygraph.core.words import content_words
from mygraph.search.drift.now import DELETED, PRIVATE, tracker_of, where_now
from mygraph.search.drift.standing import Nodes
from mygraph.store.graph import Graph
from mygraph.store.inbox import BY_AGENT, CandidateOutline, InboxRow

QUOTE_GONE = "quote_gone"
_NOW_PRIVATE = Doubt(QUOTE_GONE, "its words are now private")


@dataclass(frozen=True)
class CandidateGroup:
    """The candidates in the inbox that say the same thing, one from each note."""

    rows: Sequence[InboxRow]
    gone: tuple[Doubt, ...] = ()  # a warning for each note that has lost the words since

    @property
    def first(self) -> Candidate:
        return self.rows[0].candidate

    @property
    def edges(self) -> list[Edge]:
        return [edge for row in self.rows for edge in row.candidate.quotes]

    def warned_of(self, gone: Mapping[InboxRow, Doubt]) -> "CandidateGroup":
        """With these warnings, and without the rows whose words are now private."""
        rows = [row for row in self.rows if gone.get(row) != _NOW_PRIVATE]
        return CandidateGroup(rows, tuple(gone[row] for row in rows if row in gone))


@dataclass(frozen=True)
class OpenProposal:
    """A change that an agent may only propose."""

    proposal: AgentProposal
    version: int  # of the graph in which it was shown


@dataclass(frozen=True)
class UnreviewedClaim:
    """A claim that an agent or an import has written, or added to."""

    claim_id: str
    version: int  # of the graph in which it was shown

    def covered_edges(self, graph: Graph) -> dict[str, Edge]:
        """The unreviewed quotes and links that a verdict on it covers, by key."""
        is_new = (node := graph.node(self.claim_id)) and node.status == UNREVIEWED
        return {
            key: edge
            for key, edge in graph.touching(self.claim_id).items()
            if edge.status == UNREVIEWED and graph.version_of(EDGE, key) <= self.version
            # A link from another unreviewed claim is shown with that one.
            if edge.src == self.claim_id
            or (is_new and joins_accepted(graph, edge, [self.claim_id]))
        }


@dataclass(frozen=True, eq=False)
class LostQuotes:
    """Accepted evidence whose words had left its note when that was last read."""

    source_id: str
    edges: dict[str, Edge]  # by key
    claim_id: str | None  # None for all of the note's names and links together
    now_reads: str  # the likest sentence that the note has now, if any is like


# These are in the graph already, and need no row in the inbox.
InGraph = OpenProposal | UnreviewedClaim | LostQuotes
Pending = CandidateGroup | InGraph


def candidate_groups(rows: Sequence[InboxRow]) -> list[CandidateGroup]:
    """Group the rows that say the same thing, and put the most valuable groups first.

    What agents have proposed leads: there is little of it, and it is fresh. Otherwise statements
    come first, then the names that they link to, then those links. The other names and the links
    between names, of which a vault has thousands, come last.
    """
    groups: dict[tuple[object, ...], list[InboxRow]] = {}
    types: dict[str, str] = {}
    relations: list[CandidateOutline] = []
    of_agents: set[tuple[object, ...]] = set()
    for row in rows:
        it = row.outline
        if it.is_node:
            types[it.id] = it.type
            content: tuple[object, ...] = it.id, it.type, it.label, it.body
        else:
            relations.append(it)
            content = it.id, it.source_id == DISCOVER
        groups.setdefault(content, []).append(row)
        if row.extractor.startswith(BY_AGENT):
            of_agents.add(content)

    def is_statement(end: str) -> bool:
        return (types.get(end) or end.partition(":")[0]) in STATEMENT_TYPES

    of_statements = {it.id: it.ends for it in relations if any(map(is_statement, it.ends))}
    wanted = {end for ends in of_statements.values() for end in ends}

    def rank(content: tuple[object, ...]) -> tuple[int, ...]:
        group, is_routine = groups[content], content not in of_agents
        first = group[0].outline
        if not first.is_node:
            return is_routine, 2 if first.id in of_statements else 4
        if first.type in NAME_TYPES:
            return is_routine, 1 if first.id in wanted else 3, type_rank(first.type), -len(group)
        return is_routine, 0, first.is_task, type_rank(first.type), -strength(first.confidence)

    return [CandidateGroup(groups[content]) for content in sorted(groups, key=rank)]


def gone_from_notes(
    graph: Graph, rows: Iterable[InboxRow], source_of: Nodes
) -> dict[InboxRow, Doubt]:
    """The candidates whose words have left their notes on disk, each with its warning.

    Only those of notes that have changed are read in full.
    """

    @cache
    def on_disk(source_id: str) -> tuple[Node | None, str]:
        """The source, and the stored version that its file still holds, if it does."""
        source = None if source_id == DISCOVER else source_of(source_id)
        if not source:
            return None, ""
        file = tracker_of(graph).file_of(source)[1]
        is_altered = file.changed or file.is_deleted or source.missing_since
        return source, "" if is_altered else source.hash

    found = {}
    for row in rows:
        source, version = on_disk(row.outline.source_id)
        if source and version != row.outline.version and (why := _why_gone(graph, row, source)):
            found[row] = why
    return found


def _why_gone(graph: Graph, row: InboxRow, source: Node) -> Doubt | None:
    places = (where_now(graph, e, source, row.candidate.node) for e in row.candidate.edges)
    gone = {place.state: place.source for place in places if place.is_gone}
    if PRIVATE in gone:
        return _NOW_PRIVATE
    if DELETED in gone:
        return Doubt(QUOTE_GONE, f"{gone[DELETED]} has been deleted since it was read")
    return next((Doubt(QUOTE_GONE, f"{name} no longer says this") for name in gone.values()), None)


def unreviewed(graph: Graph) -> list[OpenProposal | UnreviewedClaim]:
    """What agents have proposed, then what they and imports have written."""
    version = graph.version
    return [
        *(OpenProposal(proposal, version) for proposal in proposals(graph)),
        *(UnreviewedClaim(node_id, version) for node_id in graph.unreviewed()),
    ]


def lost_quotes(graph: Graph, source_ids: Iterable[str] | None = None) -> list[LostQuotes]:
    """What these sources have lost; by default, what any has. Statements come first."""
    if source_ids is None:
        source_ids = [key for key, _ in graph.source_paths()]
    found = []
    for source_id in source_ids:
        gone = {k: e for k, e in graph.outdated(source_id).items() if matters(graph, e)}
        ends = (
            graph.node(edge.src) for edge in gone.values() if edge.type in (MENTIONED_IN, REASON_IN)
        )
        claims = {node.id for node in ends if node and node.type in STATEMENT_TYPES}
        groups: dict[str | None, dict[str, Edge]] = defaultdict(dict)
        for key, edge in gone.items():
            groups[next((end for end in (edge.src, edge.dst) if end in claims), None)][key] = edge
        source = graph.node(source_id) if claims else None
        copy = graph.copies.load(source.hash) if source and not source.missing_since else None
        locator = Locator(copy) if copy else None
        for claim_id, edges in groups.items():
            was = next(iter(edges.values())).excerpt
            now_reads = _now_reads(was, copy, locator) if claim_id and copy and locator else ""
            found.append(LostQuotes(source_id, edges, claim_id, now_reads))
    return sorted(found, key=lambda lost: not lost.claim_id)


def not_remade(lost: Iterable[LostQuotes], rows: Iterable[InboxRow]) -> list[LostQuotes]:
    """A claim that its note makes anew, as by ticking it off, is asked about as a candidate."""
    remade = {(row.outline.id, row.outline.source_id) for row in rows}
    return [each for each in lost if (each.claim_id, each.source_id) not in remade]


def _now_reads(was: str, note: SourceText, locator: Locator) -> str:
    nearest, words = locator.nearest(was), content_words(was)
    if len(words & content_words(nearest)) * 2 < len(words):
        return ""
    if (at := note.text.find(was)) >= 0:  # ticked off, or struck out
        return one_line(note.text.split("\n")[note.line_at(at) - 1], 400)
    return nearest


def has_other_evidence(graph: Graph, node_id: str, lost: Collection[str]) -> bool:
    """Whether a claim has an accepted quote besides those with these keys."""
    return any(
        edge.key not in lost and edge.status != UNREVIEWED for edge in graph.mentions(node_id)
    )


def joins_accepted(graph: Graph, edge: Edge, accepted_now: Collection[str]) -> bool:
    """Whether each end is accepted, or is about to be."""
    return all(
        end in accepted_now or ((node := graph.node(end)) and node.status == ACCEPTED)
        for end in (edge.src, edge.dst)
    )
