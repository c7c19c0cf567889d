"""How far a purge must reach: whole sources, and all that the history has from them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from mygraph.changes.purge.conversations import add_conversations, add_what_was_remembered
from mygraph.changes.purge.doomed import Doomed
from mygraph.changes.purge.history import History
from mygraph.core.change import (
    EDGE,
    FORGOTTEN,
    MERGED,
    NODE,
    claim_tombstone,
    tombstone,
)
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.ids import name_key
from mygraph.core.printing import counted, one_line
from mygraph.core.records import Json, Node
from mygraph.core.vocabulary import ASSERTED, MENTIONED_IN, REMARK
from mygraph.core.words import content_words, words
from mygraph.store.graph import Graph
from mygraph.store.history import (
    every_version,
    last_version,
    tombstones_set_here,
    versions_of,
)

GRACE_DAYS = 30


def doomed_by(graph: Graph, names: Sequence[str], days: int = GRACE_DAYS) -> Doomed:
    """With no `names`: the sources that were forgotten over `days` ago."""
    history, doomed = History(graph), Doomed()
    targets = [key for name in names for key in history.named(name)]
    sources = set(filter(history.is_source, targets))
    for key in (key for key in targets if not history.is_source(key)):
        doomed.claims.add(key)
        if texts_of_it := history.texts_of(key):
            sources |= texts_of_it
            doomed.remarks.append(f"Erasing {key} also erases every note that states it.")
    sources |= set(filter(history.is_source, _unfinished(graph, history))) | (
        set() if names else _due(graph, history, days, doomed)
    )
    doomed.named = set(doomed.claims)
    if sources or doomed.claims:
        add_what_was_remembered(graph, history, sources, doomed)
    return _completed(graph, history, sources, doomed, with_twins=bool(names))


def doomed_too(graph: Graph, there: Doomed, is_named: bool) -> Doomed:
    """What another space has of the same. If it was not named, only its conversations go."""
    history = History(graph)
    doomed = Doomed(
        phrases=there.phrases, quotes=there.quotes, conversations=set(there.conversations)
    )
    sources = set(filter(history.is_source, _unfinished(graph, history)))
    for key, versions in history.nodes.items() if is_named else ():
        if key in there.named:
            doomed.claims.add(key)
            sources |= history.texts_of(key)
        elif any(_is_same_source(node, there) for node in versions):
            sources.add(key)
    return _completed(graph, history, sources, doomed, with_twins=is_named)


def _is_same_source(node: Json, there: Doomed) -> bool:
    """An agent has one source for all that it says in a space, with the same id in each."""
    return bool(node.get("hash")) and (
        node["id"] in there.sources
        or node["hash"] in there.versions
        or (node.get("path") in there.paths and not node.get("part"))
    )


def _completed(
    graph: Graph, history: History, sources: set[str], doomed: Doomed, *, with_twins: bool
) -> Doomed:
    if doomed.phrases or doomed.quotes or doomed.conversations or sources:
        add_conversations(graph, history, sources, doomed)
    # The same words under another name would keep them in the store.
    texts = {version.get("hash") for key in sources for version in history.nodes.get(key, ())[-1:]}
    twins = {
        twin.id
        for text in texts
        if text and not _is_blank(graph, text)
        for twin in graph.sources_with(text)
    }
    for key in sorted(sources | (twins if with_twins else set())):
        last = graph.record(NODE, key) or (history.nodes.get(key) or [{"label": key}])[-1]
        doomed.sources[key] = (
            ": ".join(filter(None, map(last.get, ("path", "part")))) or last["label"]
        )
    _require_own_wording(graph, _gather(graph, history, doomed))
    return doomed


def doomed_with(graph: Graph, sources: set[str], claims: set[str]) -> Doomed:
    """For a purge that was decided on another device, or was cut short on this one."""
    history = History(graph)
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
    """The records of what was forgotten at least `days` ago, by key."""
    limit = (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")
    return {
        key: record for key, record in graph.records(FORGOTTEN).items() if record["time"] <= limit
    }


def _due(graph: Graph, history: History, days: int, doomed: Doomed) -> set[str]:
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
            doomed.remarks.append(
                f"{key} is not erased, because that would also erase {labels}. `{mend}` does that."
            )
    return due


def _unfinished(graph: Graph, history: History) -> set[str]:
    """Nodes that are older than their tombstones: a purge of them here was cut short."""
    stones = tombstones_set_here(graph)
    return {
        key
        for key, seq in history.first_seq.items()
        if stones and seq < max(stones.get(name(key), 0) for name in (tombstone, claim_tombstone))
    }


def _gather(graph: Graph, history: History, doomed: Doomed) -> set[str]:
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
        doomed.remarks.append(
            "Another source has had exactly the same text, so a copy of that stays."
        )
    doomed.versions -= shared
    return trim_survivors(graph, doomed, borne_out - doomed.claims)


def _folded(graph: Graph, version: str) -> str:
    return name_key(copy.text) if (copy := graph.copies.load(version)) else ""


def _is_blank(graph: Graph, version: str) -> bool:
    return bool((copy := graph.copies.load(version)) and not copy.text.strip())


def trim_survivors(graph: Graph, doomed: Doomed, survivors: set[str]) -> set[str]:
    """A claim that other sources bear out stays, less what only the doomed ones said of it."""

    text_of = cache(partial(_folded, graph))

    erased = " ".join([*map(text_of, sorted(doomed.versions)), *doomed.names])
    merged, reworded = {record["into"] for record in graph.records(MERGED).values()}, set[str]()
    for key in sorted(survivors):
        if not (fields := last_version(graph, NODE, key)):
            continue
        others = [edge for edge in graph.mentions(key, 200) if edge.dst not in doomed.sources]
        others = [edge for edge in others if edge.key not in doomed.edges]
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
            task = Node.from_json(version)
            # By whole words, since "Ana" is in "banana". A note may have only part of a name.
            for detail in filter(None, (*task.owners, task.due)):
                parts = [detail] if detail == task.due else words(detail)
                if any(_has(erased, p) and not any(_has(t, p) for t in left) for p in parts):
                    doomed.details.setdefault(key, set()).add(detail)
    if survivors:
        stay = f"{counted(len(survivors), 'claim')} that other sources also state will stay"
        doomed.remarks.append(f"{stay}, without the quotes from these.")
    return reworded


def _has(text: str, word: str) -> bool:
    is_unspaced = not word.isascii() and word.upper() == word.lower()
    return word in text if is_unspaced else bool(re.search(rf"\b{re.escape(word)}\b", text))


def _require_own_wording(graph: Graph, reworded: set[str]) -> None:
    for key, record in graph.records(MERGED).items():
        if (kept := record["into"]) in reworded:
            mend = command_line("split", key)
            raise UsageError(
                f"{kept} took its wording from a claim that would be erased. Run `{mend}` first."
            )
