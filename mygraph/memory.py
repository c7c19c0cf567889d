"""Memory, the one facade. Each command of the CLI is one of its methods."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mygraph.asking.proposers import caller_for, extractor_for
from mygraph.backends.choice import THE_RULES, Choice, Usage
from mygraph.errors import UsageError
from mygraph.export import files
from mygraph.export.briefing import Scope, brief
from mygraph.export.context import MARKDOWN, Context
from mygraph.extractors import Extractor
from mygraph.model.change import PROPOSAL, Change
from mygraph.model.progress import Progress
from mygraph.model.records import Json, Node, first_day_of, last_day_of
from mygraph.model.text import encodable, without_private
from mygraph.model.vocabulary import PROJECT, USER
from mygraph.pipeline import reset
from mygraph.pipeline.anchors import reread
from mygraph.pipeline.batch import Batch
from mygraph.pipeline.check import CheckReport, check
from mygraph.pipeline.conclude import Outcome, SecondLook, look_again, review_all
from mygraph.pipeline.ingest import IngestReport, Intake
from mygraph.pipeline.pasted import Pasted
from mygraph.pipeline.promote import promote
from mygraph.pipeline.review import POLICIES, Review
from mygraph.search import tables
from mygraph.search.around import Neighbourhood, around
from mygraph.search.chain import Chain, chain
from mygraph.search.entries import Entry, entry, resolve, resolve_type
from mygraph.search.finder import Finder
from mygraph.search.hits import Hits
from mygraph.search.path import Step, shortest_path
from mygraph.search.profiles import SCORE, Weights
from mygraph.search.query import query
from mygraph.search.request import Filters, Ranking
from mygraph.settings import load_profiles, load_settings, user_file
from mygraph.store import history, logs
from mygraph.store.graph import END_OF_TIME, NO_LIMIT, Counts, Graph, View
from mygraph.store.history import LogEntry
from mygraph.store.layout import Layout
from mygraph.store.publish import current_bytes
from mygraph.store.store import Store

# These need numpy, which takes longer to import than a query takes to run.
if TYPE_CHECKING:
    from mygraph.agents.agent import Agent
    from mygraph.analytics.audit import Audit
    from mygraph.analytics.discover import Discovery
    from mygraph.analytics.likely import Judged
    from mygraph.analytics.topics import Topics
    from mygraph.asking.probes import Prospect
    from mygraph.curation.curator import Curator
    from mygraph.curation.doctor import Diagnosis
    from mygraph.curation.purge import Purge
    from mygraph.curation.waiting import Queue
    from mygraph.deepdive.dive import Dive
    from mygraph.deepdive.workspace import Workspace, Written
    from mygraph.exchange.imported import Imported
    from mygraph.export.formats import Exported
    from mygraph.export.insight import Page
    from mygraph.export.opening import Known
    from mygraph.export.picture import Picture
    from mygraph.export.view import Cut
    from mygraph.sync.devices import Devices
    from mygraph.sync.run import Synced

PathLike = str | os.PathLike[str]
Names = str | Sequence[str]
Profiles = Mapping[str, Weights]
Reviewer = Callable[[Review], None]
_EXPORTS = (
    "For your chats, ask for an export (ChatGPT: Settings, Data controls; Claude: Settings, "
    "Privacy) and name the zip as it came. Claude Code's are in ~/.claude/projects, and Codex's "
    "in ~/.codex/sessions."
)


class Memory:
    """One graph. Use it in a `with` block: the graph file is written when it closes."""

    def __init__(
        self, layout: Layout, profiles: Profiles | None = None, *, project: bool = False
    ) -> None:
        self._layout = layout
        self._store = Store(layout, reread)
        self._finder = Finder(self._store, profiles or {})
        self._user = Memory(layout.parent, profiles) if project and layout.parent else None

    @classmethod
    def open(
        cls,
        path: PathLike | None = None,
        *,
        space: str | None = None,
        project: bool = False,
        profiles: Profiles | None = None,
    ) -> Self:
        """Open the graph file at `path`; by default, the one that the command line uses.

        With `project`, the space is a project's (by default, that of the current folder), and
        `context` draws on the user's own graph too.
        """
        folder = Path.cwd() if project and space is None else None
        if path is None:
            settings = load_settings(project=folder, space=space)
            path, space = settings["graph"].value, settings["space"].value
            profiles = load_profiles() if profiles is None else profiles
        elif folder:
            space = load_settings(project=folder)["space"].value
        layout = Layout(Path(os.path.realpath(Path(path).expanduser())))
        return cls(layout if space is None else layout.space(space), profiles, project=project)

    def close(self) -> None:
        self._store.close()
        if self._user:
            self._user.close()

    def catch_up(self) -> None:
        """Do what agents' writes leave for later: index and embed them for search."""
        self._store.read(tables.catch_up)
        self._finder.embed_new()

    def load_models(self) -> None:
        self._finder.load()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def graph_path(self) -> Path:
        return self._layout.graph

    @property
    def is_project(self) -> bool:
        return self._user is not None

    @property
    def user(self) -> "Memory":
        """The user's own graph, if this is a project's; or else this one."""
        return self._user or self

    @property
    def version(self) -> int:
        """Grows with each change."""
        return self._store.read(lambda graph: graph.version)

    @property
    def stamp(self) -> int:
        """Differs once anything has been written. It reads no index, so any thread may ask."""
        return self._store.journal.size()

    def ingest(
        self,
        *paths: PathLike,
        candidates_file: PathLike | Pasted | None = None,
        using: Choice = THE_RULES,
        accept: str = "none",
        force: bool = False,
        dry_run: bool = False,
        keep_candidates: bool = False,
        reviewer: Reviewer | None = None,
        second_look: SecondLook | None = None,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Propose claims from notes. `accept` is none, high or all; the rest wait in the inbox."""
        decide, store = _decider(accept, reviewer), self._store
        origin: Extractor | Path | Pasted
        if candidates_file:
            origin = (
                candidates_file if isinstance(candidates_file, Pasted) else Path(candidates_file)
            )
        else:
            from mygraph.curation.repeats import WithoutRemarks

            extractor = extractor_for(store, caller_for(store, using, afresh=force))
            origin = WithoutRemarks(extractor, [scope.store for scope in self._scopes()])
        intake = Intake(store, origin, progress, force=force, dry_run=dry_run)
        intake.read(_paths(paths), keep_candidates=keep_candidates)
        if dry_run:
            return intake.dry_run()
        flags = {f"auto_accept_{level}": accept == level for level in POLICIES[1:]}
        flags["non_interactive"] = reviewer is None
        report = look_again(store, intake.review(decide, flags), intake.source_ids, second_look)
        self._finder.embed_new(progress)
        return report

    def add(
        self, *paths: PathLike, force: bool = False, progress: Progress | None = None
    ) -> IngestReport:
        """Store and index notes without proposing anything."""
        intake = Intake(self._store, None, progress, force=force)
        intake.read(_paths(paths))
        report = look_again(self._store, intake.review(lambda _: None, {}), intake.source_ids, None)
        self._finder.embed_new(progress)
        return report

    def watch(self, *folders: Path, using: Choice, accept: str) -> Iterator[IngestReport]:
        """Ingest the folders now, and again whenever a file in them is saved."""
        from mygraph.pipeline.watch import changes

        for _ in changes(folders, self._layout):
            report = self.ingest(*folders, using=using, accept=accept)
            self.close()  # so that the graph file is current while we wait
            yield report

    def import_graph(self, path: Path, take_edits: Callable[[list[str]], bool]) -> "list[Imported]":
        from mygraph.exchange.run import import_path

        imported = import_path(self._store, path, take_edits)
        self._finder.embed_new()
        return imported

    def curate(self) -> "Curator":
        """remember, edit, link, supersede, retract, pin, confirm, merge, split, forget, restore."""
        from mygraph.curation.curator import Curator

        return Curator(self._store)

    def agent(self, name: str, writes: str, topic: str = "") -> "Agent":
        """The graph as an agent may use it. `writes` is direct, propose or off."""
        from mygraph.agents.agent import Agent

        return Agent(self._store, name, writes, topic)

    def queue(self) -> "Queue":
        """All that waits for the owner, to be listed and decided in any order."""
        from mygraph.curation.waiting import Queue

        return Queue(self._store)

    def purge(self, names: Sequence[str], days: int, approve: "Callable[[Purge], bool]") -> "Purge":
        from mygraph.curation.purge import purge

        return purge(self._store, names, days, approve)

    def sync(self, folder: Path, progress: Progress | None = None) -> "Synced":
        """Exchange the changes and sources of every space through a shared folder."""
        from mygraph.sync.run import sync

        synced = sync(self._store, folder, progress)
        self._finder.embed_new()
        return synced

    def devices(self) -> "Devices":
        """The folder that `sync` last used, and the owner's say in conflicts."""
        from mygraph.sync.devices import Devices

        return Devices(self._store)

    def doctor(self) -> "Diagnosis":
        from mygraph.curation.doctor import doctor

        return doctor(self._store, user_file())

    def prompt(self, note: Path) -> str:
        """The task of finding a note's claims, for a chat."""
        from mygraph.asking.extract import chat_prompt

        return chat_prompt(self._store, note)

    def propose(self, note: Path, *, using: Choice) -> tuple[Batch, Usage | None]:
        """What a backend makes of one note, validated. The graph is not changed."""
        extractor = extractor_for(self._store, caller_for(self._store, using))
        return Intake(self._store, extractor, force=True).read_one(note), extractor.usage

    def deep_dive(
        self,
        note: Path,
        folder: Path | None,
        *,
        using: Choice = THE_RULES,
        iterations: int = 2,
        with_candidates: bool = True,
    ) -> "tuple[Dive, Written | None]":
        """Study one note, and with `folder` write a workspace there. The graph is not changed."""
        from mygraph.deepdive.run import deep_dive

        return deep_dive(self._store, note, folder, using, iterations, with_candidates)

    def workspace(self, folder: Path) -> "Workspace":
        """What a deep-dive wrote. Its note and candidates go to `ingest`."""
        from mygraph.deepdive.workspace import Workspace

        return Workspace.existing(folder)

    def record_eval(self, event: Json) -> None:
        self._layout.create()
        logs.record_eval(self._layout, [event])

    def review(
        self,
        file: Path | None = None,
        *,
        accept: str = "none",
        reviewer: Reviewer | None = None,
        second_look: SecondLook | None = None,
    ) -> Outcome:
        """Decide what waits in the inbox, or a file of discover's proposals, and merge it."""
        decide = _decider(accept, reviewer)
        if file:
            return promote(self._store, file, decide)
        outcome = review_all(self._store, decide, second_look)
        self._finder.embed_new()
        return outcome

    def pending(self) -> int:
        """How many candidates wait in the inbox."""
        return self._store.inbox().count()

    def unreviewed(self) -> int:
        """How many notes and proposals of agents and imports wait for a verdict."""
        return self._store.read(lambda graph: len(graph.unreviewed()) + len(graph.keys(PROPOSAL)))

    def summary(self) -> Counts:
        return self._store.read(Graph.counts)

    def query(self, words: str, *, limit: int = 10) -> list[Entry]:
        """Nodes that match, best first, each with its first few quotes and links."""
        return self._store.read(lambda graph: query(graph, _asked(words), limit))

    def search(
        self,
        query: str,
        limit: int = 10,
        kind: str | None = None,
        *,
        as_of: str = "",
        type: Names = (),
        status: Names = (),
        source: Names = (),
        tag: Names = (),
        since: str = "",
        until: str = "",
        profile: str = "",
        lens: str = "",
        weights: Weights | None = None,
        fusion: str = SCORE,
    ) -> Hits:
        """Claims and passages of sources, best first. `kind` is "claim" or "passage"."""
        filters = Filters(
            kind,
            *(_listed(type), _listed(status), _listed(source), _listed(tag)),
            *(since and first_day_of(since), until and last_day_of(until), _day(as_of)),
        )
        ranking = Ranking(profile, lens, weights or {}, fusion)
        return self._finder.search(_asked(query), limit, filters, ranking)

    def nodes(self, node_type: str, *, limit: int | None = None) -> list[Node]:
        """The nodes of one type, by label. The type may be a plural."""
        return self._store.read(lambda g: g.of_type(resolve_type(g, node_type), limit or NO_LIMIT))

    def show(self, name: str, *, limit: int = 50) -> Entry:
        """The node with this id or label, with up to `limit` quotes and links, and its history."""
        return self._store.read(
            lambda graph: entry(graph, resolve(graph, _asked(name)), limit, limit, full=True)
        )

    def neighbours(
        self,
        name: str,
        *,
        depth: int = 1,
        types: Sequence[str] = (),
        limit: int = 30,
        offset: int = 0,
    ) -> Neighbourhood:
        """The claims within `depth` links of a node, the nearest first. `types` are of links."""
        return self._store.read(
            lambda graph: around(graph, resolve(graph, _asked(name)), depth, types, offset, limit)
        )

    def path(self, start: str, end: str) -> list[Step]:
        """The shortest way between two nodes, named by id or label. Empty if there is none."""
        return self._store.read(
            lambda graph: shortest_path(graph, *(resolve(graph, _asked(n)) for n in (start, end)))
        )

    def chain(
        self,
        name: str,
        *,
        causes: bool = True,
        effects: bool = True,
        depth: int = 5,
        limit: int = 30,
    ) -> Chain:
        """What led to a node and what it led to, with up to `limit` steps each way."""
        return self._store.read(
            lambda graph: chain(graph, resolve(graph, _asked(name)), depth, limit, causes, effects)
        )

    def context(
        self,
        query: str = "",
        *,
        budget: int | None = None,
        format: str = MARKDOWN,
        unreviewed: bool = False,
        limit: int = 20,
        max_ideas: int | None = None,
        as_of: str = "",
    ) -> Context:
        """What bears on `query`, or else what matters most, within `budget` tokens."""
        return brief(
            *(self._scopes(), _asked(query), View(_day(as_of), unreviewed)),
            budget=budget,
            form=format,
            limit=limit,
            max_ideas=max_ideas,
        )

    def opening(self, profile_budget: int, project_budget: int, is_known: "Known") -> Context:
        """The user's profile and the project's knowledge, for the start of a conversation."""
        from mygraph.export.opening import opening

        own, *user = self._scopes()
        if not user:
            return opening([(own, profile_budget + project_budget, False)], is_known)
        return opening([(user[0], profile_budget, True), (own, project_budget, False)], is_known)

    def profile(self) -> Context:
        """What the user has pinned or had remembered, prefers, and is aiming at."""
        from mygraph.export.opening import MOST_TOKENS, opening

        return opening([(self._scopes()[-1], MOST_TOKENS, True)], lambda _: False)

    def reminders(self, sentences: Sequence[str], limit: int, is_known: "Known") -> Context:
        """The few claims that clearly bear on a prompt, if there are any."""
        from mygraph.export.reminders import reminders

        return reminders(self._scopes(), [*map(_asked, sentences)], limit, is_known)

    def keep(self, sentence: str, gist: str) -> tuple[Node, list[str]]:
        """The owner's "remember that ...", as a claim that is worded as `gist`."""
        from mygraph.curation.remarks import keep

        return keep(self._store, sentence, _asked(gist))

    def _scopes(self) -> list[Scope]:
        if not (user := self._user):
            return [Scope("", self._store, self._finder)]
        return [Scope(PROJECT, self._store, self._finder), Scope(USER, user._store, user._finder)]

    def audit(
        self, *, max_items: int = 25, max_communities: int = 12, html: Path | bool = False
    ) -> "tuple[Audit, Page | None]":
        """With `html`, also writes the report: there, or if it is True, into the store."""
        from mygraph.export.insight import run_audit

        return run_audit(self._store, max_items, max_communities, html)

    def discover(
        self,
        *,
        limit: int = 10,
        stale_days: int = 30,
        min_co_sources: int = 2,
        using: Choice = THE_RULES,
    ) -> "Discovery":
        """With a model, it is also asked about the `limit` likeliest pairs."""
        from mygraph.asking.probes import run_discover

        return run_discover(self._store, using, limit, stale_days, min_co_sources)

    def topics(self, *, limit: int = 20, days: int | None = None) -> "Topics":
        """Clusters of the memory, with how each has changed in the last `days`."""
        from mygraph.analytics.topics import topics

        return self._store.read(lambda graph: topics(graph, limit, days))

    def viz(
        self,
        out: Path | None = None,
        *,
        query: str = "",
        types: Sequence[str] = (),
        around: str = "",
        depth: int = 1,
    ) -> "Page":
        """Write the viewer, by default into the store, for the graph or a part of it."""
        from mygraph.export.insight import write_viewer

        return write_viewer(self._store, self._cut(query, types, around, depth), out)

    def picture(
        self,
        limit: int,
        *,
        query: str = "",
        types: Sequence[str] = (),
        around: str = "",
        depth: int = 1,
    ) -> "Picture":
        """Up to `limit` claims for a live canvas. Unlike `viz`, it never reads the whole graph."""
        from mygraph.export.picture import chosen, picture

        cut = self._cut(query, types, around, depth)
        return self._store.read(lambda g: picture(g, *chosen(g, cut, limit), focus=cut.around))

    def _cut(self, query: str, types: Sequence[str], around: str, depth: int) -> "Cut":
        from mygraph.export.view import Cut

        def resolved(graph: Graph) -> Cut:
            centre = around and resolve(graph, _asked(around)).id
            return Cut(_asked(query), [resolve_type(graph, t) for t in types], centre, depth)

        return self._store.read(resolved)

    def export(
        self, form: str | None, out: Path | None = None, *, round_trip: bool = False
    ) -> "Exported":
        """`form` is ttl, jsonld, graphml or a program's name. With no `out`, beside the graph."""
        from mygraph.exchange.back import WRITERS
        from mygraph.export.formats import export

        if form in WRITERS and not round_trip:
            return WRITERS[form](self._store, out)
        return export(self._store, form, out, round_trip)

    def write_export(self, path: Path, text: str, *, is_markdown: bool = False) -> None:
        """Write an export as UTF-8, unless that would replace a note, a graph or its store."""
        files.write(files.destination(self._store, path, is_markdown=is_markdown), [text])

    def check(self, *, provenance: bool = True, stale_days: int | None = 90) -> CheckReport:
        return check(self._store, provenance=provenance, stale_days=stale_days)

    def check_pairs(self, limit: int, *, using: Choice) -> "Judged":
        from mygraph.asking.probes import probe_pairs

        return probe_pairs(self._store, using, limit)

    def check_sources(
        self, folder: Path, *, using: Choice, progress: Progress | None = None
    ) -> "tuple[list[Prospect], IngestReport]":
        """What ingesting each note would propose, with the report of that dry run."""
        from mygraph.asking.probes import probe_sources

        return probe_sources(self._store, using, folder, progress)

    def dump(self) -> Iterator[bytes]:
        """The graph file, in chunks."""
        return current_bytes(self._store)

    def log(self, *, limit: int = 20) -> list[LogEntry]:
        """The newest changes first."""
        return self._store.read(lambda g: [] if g.is_preview else history.log(g, limit))

    def changes(self, since: int | None, limit: int) -> list[tuple[LogEntry, list[Node]]]:
        """Those after a version, or else the newest; oldest first, each with its first claims."""
        return self._store.read(lambda graph: history.with_claims(graph, since, limit))

    def undo(self, change_id: str | None = None) -> LogEntry:
        """Take back a change, by default the newest. Returns the change that was undone."""
        return self._store.undo(change_id)

    def seed(self) -> Change | None:
        """Replace the graph with a fictional one."""
        return reset.seed(self._store)

    def reset(self) -> Change | None:
        """Empty the graph and the inbox."""
        return reset.reset(self._store)

    def index(
        self,
        *,
        semantic: bool = False,
        models: Mapping[str, str] | None = None,
        progress: Progress | None = None,
    ) -> Counts:
        """Adopt a graph file that has no journal yet, and bring the index up to date.

        `semantic` also downloads the models, by lens, and embeds whatever is not yet embedded.
        """
        with self._store.writing():
            self._store.read(tables.catch_up)
        if semantic:
            self._finder.set_up(models or {}, progress)
        return self.summary()

    def state(self, text: str | None = None) -> list[Json]:
        """Add an entry to the state log and return it; with no text, return them all."""
        if text is None:
            return logs.states(self._layout)
        return [logs.record_state(self._layout, _asked(text))]

    def spaces(self) -> list[str]:
        return (self._layout.parent or self._layout).space_names()

    def space_for(self, topic: str) -> str:
        """The space that stands for another program's topic or group."""
        return (self._layout.parent or self._layout).space_for(_asked(topic))


def _decider(accept: str, reviewer: Reviewer | None) -> Reviewer:
    if accept not in POLICIES:
        raise UsageError(f"accept is one of {', '.join(POLICIES)}, not {accept!r}.")

    def decide(review: Review) -> None:
        review.accept_by_policy(accept)
        if reviewer:
            reviewer(review)

    return decide


def _paths(paths: Sequence[PathLike]) -> list[Path]:
    if not paths:
        raise UsageError(
            "Name a note or a folder of notes, as in `mykg ingest ~/notes`. " + _EXPORTS
        )
    return [Path(path) for path in paths]


def _listed(names: Names) -> list[str]:
    return [*filter(None, map(_asked, [names] if isinstance(names, str) else names))]


def _day(as_of: str) -> str:
    return last_day_of(as_of) if as_of else END_OF_TIME


def _asked(text: str) -> str:
    return without_private(encodable(text)).replace("\0", " ").strip()
