"""How far a purge must reach: whole sources, and all that the history has from them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path

from mygraph.curation.purge.doomed import Doomed
from mygraph.errors import NotFoundError, UsageError
from mygraph.model.change import (
    EDGE,
    FORGOTTEN,
    MERGED,
    NODE,
    PROPOSAL,
    PURGED,
    TOMBSTONE,
    claim_tombstone,
    tombstone,
)
from mygraph.model.ids import name_key
from mygraph.model.records import Json
from mygraph.model.text import command_line, counted, one_line
from mygraph.model.vocabulary import (
    AGENT,
    ASSERTED,
    HOOKED_KINDS,
    IMPORT,
    MENTIONED_IN,
    PROVENANCE_TYPES,
    REMARK,
    SOURCE,
)
from mygraph.model.words import content_words
from mygraph.search.resolve import path_named
from mygraph.store.graph import Graph
from mygraph.store.history import VERSIONS, every_version, last_version, versions_of

GRACE_DAYS = 30


class _History:
    """Every node that there has ever been, and the sources that have mentioned it."""

    def __init__(self, graph: Graph) -> None:
        self.nodes: dict[str, list[Json]] = defaultdict(list)
        self.first_seq: dict[str, int] = {}
        for key, seq, fields in every_version(graph, NODE):
            self.nodes[key].append(fields)
            self.first_seq[key] = min(seq, self.first_seq.get(key, seq))
        for _, seq, proposal in every_version(graph, PROPOSAL):
            for node in proposal["nodes"]:
                self.nodes[node["id"]].append(node)
                self.first_seq.setdefault(node["id"], seq)
        self.cited: dict[str, set[str]] = defaultdict(set)
        # What a merge only lent to a claim, and a split or an undo took back, it never said.
        lent = {k for _, _, merge in every_version(graph, MERGED) for k in merge["edges"].values()}
        lent -= {k for merge in graph.records(MERGED).values() for k in merge["edges"].values()}
        for key, _, edge in every_version(graph, EDGE):
            if edge["type"] in PROVENANCE_TYPES and (key not in lent or graph.edge(key)):
                self.cited[edge["src"]].add(edge["dst"])

    def is_source(self, key: str) -> bool:
        return any(version["type"] == SOURCE for version in self.nodes.get(key, ()))

    def texts_of(self, claim: str) -> set[str]:
        """Its sources, less the agents and imports, whose words are on its own edges alone."""
        return {
            source
            for source in self.cited.get(claim, ())
            if not any(node.get("kind") in (AGENT, IMPORT) for node in self.nodes.get(source, ()))
        }

    def texts(self, source: str, *kinds: str) -> set[str]:
        """The hashes of its versions, if it is of one of these kinds."""
        return {node["hash"] for node in self.nodes.get(source, ()) if node.get("kind") in kinds}

    def named(self, name: str) -> list[str]:
        path, folded = path_named(name), name_key(name)
        tests: tuple[Callable[[Json], object], ...] = (
            lambda node: node["id"] == name,
            lambda node: node.get("path") and Path(node["path"]).is_relative_to(path),
            lambda node: name_key(node["label"]) == folded,
        )
        for test in tests:
            if found := [key for key, versions in self.nodes.items() if any(map(test, versions))]:
                return found
        near = [key for key in self.nodes if key.startswith(name)][:3]
        mend = f"Did you mean {' or '.join(near)}?" if near else "`mykg list sources` may help."
        raise NotFoundError(
            f"A purge takes a whole id, label or path, and {name!r} is none. {mend}"
        )


def doomed_by(graph: Graph, names: Sequence[str], days: int = GRACE_DAYS) -> Doomed:
    """With no `names`: the sources that were forgotten over `days` ago."""
    history, doomed = _History(graph), Doomed()
    targets = [key for name in names for key in history.named(name)]
    sources = set(filter(history.is_source, targets))
    for key in (key for key in targets if not history.is_source(key)):
        doomed.claims.add(key)
        if texts_of_it := history.texts_of(key):
            sources |= texts_of_it
            doomed.remarks.append(f"To erase {key}, each source that has said it must go.")
    sources |= set(filter(history.is_source, _unfinished(graph, history))) | (
        set() if names else _due(graph, history, days, doomed)
    )
    if chats := _chats_holding(graph, history, sources) - sources:
        sources |= chats
        doomed.remarks.append("The conversation in which it was remembered must go too.")
    # The same words under another name would keep them in the store.
    texts = {version.get("hash") for key in sources for version in history.nodes.get(key, ())[-1:]}
    twins = {
        twin.id
        for text in texts
        if text and not _is_blank(graph, text)
        for twin in graph.sources_with(text)
    }
    for key in sorted(sources | (twins if names else set())):
        last = graph.record(NODE, key) or (history.nodes.get(key) or [{"label": key}])[-1]
        doomed.sources[key] = (
            ": ".join(filter(None, map(last.get, ("path", "part")))) or last["label"]
        )
    _require_own_wording(graph, _gather(graph, history, doomed))
    return doomed


def _chats_holding(graph: Graph, history: _History, sources: set[str]) -> set[str]:
    """A "remember that" is in its transcript too, which the claim does not cite."""

    text_of = cache(partial(_folded, graph))

    said = {text_of(version) for key in sources for version in history.texts(key, REMARK)} - {""}
    return {
        key
        for key in (history.nodes if said else ())
        for text in map(text_of, history.texts(key, *HOOKED_KINDS))
        if any(remark in text for remark in said)
    }


def doomed_with(graph: Graph, sources: set[str], claims: set[str]) -> Doomed:
    """For a purge that was decided on another device, or was cut short on this one."""
    history = _History(graph)
    unfinished = _unfinished(graph, history)
    bereft = {source for key in claims for source in history.texts_of(key)}
    # A remark says nothing but its claim.
    remarks = {key for key in bereft if history.texts(key, REMARK)}
    sources = sources | remarks | set(filter(history.is_source, unfinished))
    doomed = Doomed(dict.fromkeys(sorted(sources), ""), (claims | unfinished) - sources)
    doomed.bereft = bereft
    if doomed.sources or doomed.claims:
        _gather(graph, history, doomed)
    return doomed


def overdue(graph: Graph, days: int = GRACE_DAYS) -> dict[str, Json]:
    limit = (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")
    return {
        key: record for key, record in graph.records(FORGOTTEN).items() if record["time"] <= limit
    }


def _due(graph: Graph, history: _History, days: int, doomed: Doomed) -> set[str]:
    """A forgotten claim does not take a living note with it unasked."""
    records = overdue(graph, days)
    gone = (key for record in records.values() for key in record["nodes"] if not graph.node(key))
    due = set(filter(history.is_source, gone))
    for key in records:
        if graph.node(key) or history.is_source(key):
            continue
        if not (living := history.texts_of(key) - due):
            doomed.claims.add(key)
        else:
            labels = ", ".join(
                one_line(history.nodes[s][-1]["label"])
                for s in sorted(living)
                if s in history.nodes
            )
            mend = command_line("purge", key)
            doomed.remarks.append(f"{key} is left: {labels} would have to go. `{mend}` does that.")
    return due


def _unfinished(graph: Graph, history: _History) -> set[str]:
    """Nodes that are older than their tombstones: a purge of them here was cut short."""
    # A purge that is finished has lost its deletions.
    query = f"""SELECT key, max(seq) FROM {VERSIONS}
        WHERE kind = ? AND seq IN (
            SELECT seq FROM changes WHERE reason = ? AND (NOT synced OR EXISTS (
                SELECT 1 FROM records WHERE seq = changes.seq AND kind = 'node')))
        GROUP BY key"""
    stones = dict(graph.db.execute(query, (TOMBSTONE, PURGED)))
    return {
        key
        for key, seq in history.first_seq.items()
        if stones and seq < max(stones.get(name(key), 0) for name in (tombstone, claim_tombstone))
    }


def _gather(graph: Graph, history: _History, doomed: Doomed) -> set[str]:
    """Returns the merged claims that stay, though their wording is from what goes."""
    sources = doomed.sources.keys()
    resting = {key for record in graph.records(FORGOTTEN).values() for key in record["edges"]}
    resting |= {key for record in graph.records(MERGED).values() for key in record["edges"]}
    borne_out = {
        edge["src"]
        for key, _, edge in every_version(graph, EDGE)
        if edge["type"] == MENTIONED_IN and edge["dst"] not in sources
        if not sources.isdisjoint(history.cited[edge["src"]])
        and (key in resting or graph.edge(key))
    }
    cited = (key for key, by in history.cited.items() if not sources.isdisjoint(by))
    doomed.claims |= {key for key in cited if key not in borne_out}
    doomed.standing = sum(bool(graph.node(key)) for key in doomed.claims)
    leaving = doomed.claims | sources
    for key, _, edge in every_version(graph, EDGE):
        if not leaving.isdisjoint((edge["src"], edge["dst"], edge["source_id"])):
            doomed.edges.add(key)
            if edge["evidence"] == ASSERTED and not leaving.isdisjoint(
                (edge["src"], edge["source_id"])
            ):
                doomed.asserted.add(key)
    for key, versions in history.nodes.items():
        for node in versions if key in leaving else ():
            doomed.names |= {name_key(node["label"]), name_key(one_line(node["label"], 50))}
            doomed.versions |= {node["hash"]} if node.get("hash") else set()
            if node.get("path") and not node.get("part"):
                doomed.paths.add(node["path"])
    shared = {
        n.get("hash") for key, nodes in history.nodes.items() if key not in leaving for n in nodes
    }
    doomed.versions = {text for text in doomed.versions if not _is_blank(graph, text)}
    if doomed.versions & shared:
        doomed.remarks.append("Another source has had the very same text, so a copy of that stays.")
    doomed.versions -= shared
    return _trim_survivors(graph, doomed, borne_out - doomed.claims)


def _folded(graph: Graph, version: str) -> str:
    return name_key(copy.text) if (copy := graph.copies.load(version)) else ""


def _is_blank(graph: Graph, version: str) -> bool:
    return bool((copy := graph.copies.load(version)) and not copy.text.strip())


def _trim_survivors(graph: Graph, doomed: Doomed, survivors: set[str]) -> set[str]:
    """A claim that other sources bear out stays, less what only the doomed ones said of it."""

    text_of = cache(partial(_folded, graph))

    erased = " ".join([*map(text_of, sorted(doomed.versions)), *doomed.names])
    merged, reworded = {record["into"] for record in graph.records(MERGED).values()}, set[str]()
    for key in sorted(survivors):
        if not (fields := last_version(graph, NODE, key)):
            continue
        others = [edge for edge in graph.mentions(key, 200) if edge.dst not in doomed.sources]
        left = [name_key(edge.excerpt) for edge in others]
        left += [text_of(edge.proof.hash) for edge in others if edge.proof]
        left += [name_key(source.title) for e in others if (source := graph.node(e.dst))]
        if key in merged and not content_words(fields["label"]) <= content_words(" ".join(left)):
            reworded.add(key)
        for version in versions_of(graph, NODE, key):
            for detail in (
                version.get("body", ""),
                *version.get("aliases", ()),
                *version.get("tags", ()),
            ):
                said = name_key(detail)
                if said and said in erased and not any(said in text for text in left):
                    doomed.details.setdefault(key, set()).add(detail)
    if survivors:
        stay = f"{counted(len(survivors), 'claim')} that other sources also state will stay"
        doomed.remarks.append(f"{stay}, without the quotes from these.")
    return reworded


def _require_own_wording(graph: Graph, reworded: set[str]) -> None:
    for key, record in graph.records(MERGED).items():
        if (kept := record["into"]) in reworded:
            mend = command_line("split", key)
            raise UsageError(f"{kept} has its wording from what is to go. Run `{mend}` first.")
