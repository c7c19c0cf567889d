"""A "remember that" is also in its transcript and its summary, which the claim does not cite."""

from pathlib import PurePath

from mygraph.changes.purge.doomed import Doomed
from mygraph.changes.purge.history import History
from mygraph.core.change import EDGE, PROPOSAL
from mygraph.core.ids import conversation_key, summary_id
from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSERTED, HOOKED_KINDS, MENTIONED_IN, OPENCODE, REMARK, SUMMARY
from mygraph.core.words import has_phrase, phrase
from mygraph.store.graph import Graph
from mygraph.store.history import every_version

# Fewer words would turn up in conversations about something else.
_FEWEST_WORDS, _FEWEST_IN_LABEL, _FEWEST_IN_QUOTE = 3, 4, 6
_LONGEST = 1000


def add_what_was_remembered(
    graph: Graph, history: History, sources: set[str], doomed: Doomed
) -> None:
    """The words of the remarks and claims that go, which an assistant may well have repeated."""
    remarks = {key for key in sources if history.texts(key, REMARK)}
    texts = [_text(graph, version) for key in remarks for version in history.texts(key, REMARK)]
    texts += [edge["excerpt"] for _, edge in _asserted(graph) if edge["src"] in doomed.claims]
    claims = [key for key, cited in history.cited.items() if not remarks.isdisjoint(cited)]
    labels = [node["label"] for key in claims for node in history.nodes.get(key, ())]
    for said, fewest in ((texts, _FEWEST_WORDS), (labels, _FEWEST_IN_LABEL)):
        phrases = (phrase(text) for text in said if len(text) <= _LONGEST)
        doomed.phrases |= {words for words in phrases if len(words.split()) >= fewest}
    for _, _, edge in every_version(graph, EDGE):
        is_stated = edge["type"] == MENTIONED_IN and edge["dst"] in sources
        if is_stated and history.texts_of(edge["src"]) <= sources:
            for text in (edge["excerpt"], *(node["label"] for node in history.nodes[edge["src"]])):
                if len((words := phrase(text)).split()) >= _FEWEST_IN_QUOTE:
                    (doomed.phrases if edge["src"] in doomed.claims else doomed.quotes).add(words)
    for key in (*sources, *doomed.claims):
        doomed.conversations |= _conversations_of(history, key)


def add_conversations(graph: Graph, history: History, sources: set[str], doomed: Doomed) -> None:
    """Extend `sources` by the transcripts that hold any of it, and doom their summaries."""
    transcripts = {key for key in history.nodes if history.texts(key, *HOOKED_KINDS)}
    found = {
        key
        for key in transcripts - sources
        if not doomed.conversations.isdisjoint(_conversations_of(history, key))
        or (
            (doomed.phrases or doomed.quotes)
            and any(_repeats(_text(graph, v), doomed) for v in history.texts(key, *HOOKED_KINDS))
        )
    }
    if found:
        sources |= found
        doomed.remarks.append("Each conversation in which it was said is erased too.")
    for key in transcripts & sources:
        doomed.conversations |= _conversations_of(history, key)
    doomed.claims |= _summaries(history, transcripts, sources, doomed.conversations)
    for key, edge in _asserted(graph) if doomed.phrases or doomed.quotes else ():
        if _repeats(edge["excerpt"], doomed):
            if history.texts_of(edge["src"]):
                doomed.edges.add(key)
            else:
                doomed.claims.add(edge["src"])


def _summaries(
    history: History, transcripts: set[str], sources: set[str], conversations: set[str]
) -> set[str]:
    every = {key for key, nodes in history.nodes.items() if SUMMARY in nodes[-1].get("tags", ())}
    found = {key for key in every if key.startswith((*map(summary_id, conversations),))}
    if any(not _conversations_of(history, key) for key in transcripts & sources):
        # An OpenCode transcript that names no conversation may be that of any unclaimed summary.
        known = {summary_id(c) for key in transcripts for c in _conversations_of(history, key)}
        found |= {key for key in every - known if OPENCODE in history.nodes[key][-1]["label"]}
    return found


def _conversations_of(history: History, key: str) -> set[str]:
    found = set()
    for node in history.nodes.get(key, ()):
        if node.get("conversation"):
            found.add(node["conversation"])
        elif node.get("kind") == "claude-code":  # which names a transcript after its session
            found.add(conversation_key("claude-code", PurePath(node.get("path", "")).stem))
    return found


def _asserted(graph: Graph) -> list[tuple[str, Json]]:
    edges = [(key, edge) for key, _, edge in every_version(graph, EDGE)]
    edges += [
        ("", e) for _, _, proposal in every_version(graph, PROPOSAL) for e in proposal["edges"]
    ]
    return [(key, edge) for key, edge in edges if edge.get("evidence") == ASSERTED]


def _repeats(text: str, doomed: Doomed) -> bool:
    words = phrase(text)
    present = set(words.split())  # A purge of a whole folder has thousands to look for.
    likely = (each for each in (*doomed.phrases, *doomed.quotes) if present >= {*each.split()})
    return any(has_phrase(words, each) for each in likely)


def _text(graph: Graph, version: str) -> str:
    return copy.text if (copy := graph.copies.load(version)) else ""
