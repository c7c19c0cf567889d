"""Words that were stored, and have since been put between `<private>` tags, are erased.

The note's earlier versions go, with the quotes and claims that hold those words. Its other claims
stay. Nothing is barred, so the words can be read again once the tags are taken away.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from mygraph.changes.curation.remarks import claim_in
from mygraph.changes.purge.doomed import Doomed
from mygraph.changes.purge.erase import erase
from mygraph.changes.purge.reach import trim_survivors
from mygraph.core.change import (
    EDGE,
    NODE,
    SEEN,
    TOMBSTONE,
    VERDICT,
    Op,
    claim_tombstone,
    private_tombstone,
)
from mygraph.core.ids import name_key, node_id
from mygraph.core.records import Edge, Json, Node
from mygraph.core.redaction import without_tags
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import EVIDENCE_TYPES, STATEMENT_TYPES, UNVERIFIED
from mygraph.core.words import content_words, has_phrase, phrase, word_runs
from mygraph.sources.notes import parse_note
from mygraph.store.graph import Graph
from mygraph.store.history import every_version, versions_of
from mygraph.store.store import Store

# The fields in which a record, a candidate or a log line has a note's words.
_WORDED = re.compile(
    r'"(?:label|body|excerpt|detail|hint|rationale|id|src|dst|edge|candidate_id)": '
    r'"(?!source:)((?:[^"\\]|\\.)*)"'
)
_OWNERS = re.compile(r'"owners": \[([^\]]*)\]')
_NO_WORDS = re.compile(r"\b[a-z]+:(?=\w)| [A-Z_]{4,} |\\.")
_FEWEST_WORDS = 3


class Leak:
    """The lines of a note's earlier versions that are now private."""

    def __init__(self, public: str, private: Sequence[str], earlier: Iterable[str]) -> None:
        self._public, self._public_runs = phrase(public), word_runs(public)
        self._public_words = content_words(public)
        parts = [without_tags(part).strip() for part in private]
        self._private_runs = word_runs("\n".join(parts)) - self._public_runs
        self._pieces = {phrase(line) for part in parts for line in part.split("\n")} - {""}
        self._words_by_line = [content_words(piece) for piece in self._pieces]
        self._whole_parts = {phrase(part) for part in parts}
        left = {line for text in earlier for line in text.split("\n")} - {*public.split("\n")}
        self.lines = set(filter(self._is_private, left))
        self._words = content_words("\n".join(self.lines)) - self._public_words
        self._runs = word_runs("\n".join(self.lines)) - self._public_runs

    def holds(self, excerpt: str) -> bool:
        """Whether a quote has words from those lines, and no longer stands in the note."""
        pieces = [*filter(None, map(phrase, excerpt.split("\n")))]
        return not has_phrase(self._public, phrase(excerpt)) and any(
            has_phrase(phrase(line), piece) for line in self.lines for piece in pieces
        )

    def shows_in(self, text: str, besides: str = "") -> bool:
        """Whether a label or the like has words that only those lines, and not `besides`, have."""
        words = content_words(text) - content_words(besides)
        return bool(words & self._words or (word_runs(text) - word_runs(besides)) & self._runs)

    def _is_private(self, line: str) -> bool:
        words = phrase(line)
        if not words or has_phrase(self._public, words):
            return False
        for piece in (piece for piece in self._pieces if has_phrase(words, piece)):
            is_telling = piece in self._whole_parts or len(piece.split()) >= _FEWEST_WORDS
            rest = " ".join(f" {words} ".replace(f" {piece} ", " ").split())
            if not rest or has_phrase(self._public, rest):
                return True
            if is_telling and not has_phrase(self._public, piece):
                return True
        # It may have been reworded: then two fifths of its own words, and two at least, are there.
        runs, own = word_runs(line), content_words(line) - self._public_words
        shared = max((len(own & words) for words in self._words_by_line), default=0)
        return 2 * len(runs & self._private_runs) >= len(runs) or 5 * shared >= max(
            2 * len(own), 10
        )


@dataclass
class Hidden(Doomed):
    """What goes when some lines of a note that stays are erased."""

    source_id: str = ""
    leak: Leak = field(default_factory=lambda: Leak("", (), ()))
    # A claim that stays, but whose label had those words, comes back with a new label and id.
    renamed: dict[str, Node] = field(default_factory=dict)
    moved: dict[str, Edge] = field(default_factory=dict)  # to those, or to `copies`; by old key
    copies: list[SourceText] = field(default_factory=list)  # with the private lines blank

    def kept(self, op: Op) -> Op | None:
        if not (left := super().kept(op)):
            return None
        fields = left.fields
        if op.kind == EDGE and fields.get("proof", {}).get("hash") in self.versions:
            return replace(left, fields=_without(fields, "proof") | {"evidence": UNVERIFIED})
        if op.kind == NODE and fields.get("hash") in self.versions:
            return replace(left, fields=_without(fields, "hash", "file_hash"))
        if op.kind == SEEN and fields.get("hash") in self.versions:
            return replace(left, fields=fields | {"hash": ""})
        if op.kind == VERDICT and fields.get("source_id") == self.source_id:
            name = fields.get("id", "")
            return None if name in self.claims or self._shows_in(name) else left
        return left

    def is_in(self, content: bytes) -> bool:
        text = content.decode(errors="replace")
        values = (value for field in (_WORDED, _OWNERS) for value in field.findall(text))
        return super().is_in(content) or (
            self.source_id in text and any(map(self._shows_in, values))
        )

    def _shows_in(self, value: str) -> bool:
        return self.leak.shows_in(_NO_WORDS.sub("\n", value))


def erase_private(store: Store, source_id: str, version: str, private: Sequence[str]) -> int | None:
    """`private` has the parts that `version` leaves out, which must be the source's newest.

    Returns how many claims went, or None if the store had none of those words.
    """
    source = store.read(lambda graph: graph.node(source_id))
    if not source or source.hash != version:
        return None
    if not store.read(lambda graph: _leak(graph, source_id, private)):
        return None
    with store.writing():
        if not (hidden := store.read(lambda graph: _hidden(graph, source_id, private))):
            return None
        store.copies.save(hidden.copies)
        ops = [Op.delete(NODE, key) for key in hidden.claims]
        ops += [
            *(Op.delete(EDGE, key) for key in hidden.edges),
            *map(Op.put, hidden.moved.values()),
        ]
        ops += map(Op.put, hidden.renamed.values())
        number = store.read(lambda graph: graph.version)
        stones = (*map(claim_tombstone, hidden.claims), *map(private_tombstone, hidden.versions))
        ops += [Op(TOMBSTONE, stone, {"purge": number}) for stone in stones]
        erase(store, hidden, ops, "ingest")
    return hidden.standing


def _leak(graph: Graph, source_id: str, private: Sequence[str]) -> tuple[Leak, set[str]] | None:
    """With the hashes of the earlier versions."""
    source = graph.node(source_id)
    if not (source and (current := graph.copies.load(source.hash))):
        return None
    edges = graph.citing(source_id).values()
    earlier = {node.get("hash", "") for node in versions_of(graph, NODE, source_id)}
    earlier = (earlier | {edge.proof.hash for edge in edges if edge.proof}) - {"", source.hash}
    copies = [graph.copies.load(version) for version in earlier]
    texts = [copy.text for copy in copies if copy] + [edge.excerpt for edge in edges]
    leak = Leak(current.text, private, texts)
    # An erasure that was cut short has taken the copies, and not yet the journal's lines.
    if not all(copies):
        was = (edge for _, _, edge in every_version(graph, EDGE) if edge["source_id"] == source_id)
        return Leak(current.text, private, [*texts, *(edge["excerpt"] for edge in was)]), earlier
    return (leak, earlier) if leak.lines else None


def _hidden(graph: Graph, source_id: str, private: Sequence[str]) -> Hidden | None:
    source, found = graph.node(source_id), _leak(graph, source_id, private)
    if not (source and found):
        return None
    leak, earlier = found
    edges = [(key, edge) for key, _, edge in every_version(graph, EDGE)]
    ours = [(key, edge) for key, edge in edges if edge["source_id"] == source_id]
    earlier |= {edge["proof"]["hash"] for _, edge in ours if "proof" in edge} - {source.hash}
    shared = {node.get("hash") for key, _, node in every_version(graph, NODE) if key != source_id}
    hidden = Hidden(source_id=source_id, leak=leak, versions=earlier - shared)
    hidden.edges = {key for key, edge in ours if leak.holds(edge["excerpt"])}
    survivors = _add_claims(graph, hidden, edges, source.title)
    _keep_other_quotes(graph, source, hidden)
    _follow_renamed(graph, hidden)
    hidden.edges |= {k for k, e in edges if not hidden.claims.isdisjoint((e["src"], e["dst"]))}
    trim_survivors(graph, hidden, survivors)
    is_left = any(graph.copies.has(version) for version in hidden.versions) or not leak.lines
    return hidden if hidden.edges or (hidden.versions and is_left) else None


def _add_claims(
    graph: Graph, hidden: Hidden, edges: list[tuple[str, Json]], title: str
) -> set[str]:
    """Doom those that rest on the private words, or repeat them. Returns the note's others."""
    mentions: dict[str, list[tuple[str, Json]]] = {}
    for key, edge in edges:
        if edge["type"] in EVIDENCE_TYPES:
            mentions.setdefault(edge["src"], []).append((key, edge))
    survivors = set()
    for claim, said in mentions.items():
        if not any(edge["source_id"] == hidden.source_id for _, edge in said):
            continue
        left = [(key, edge) for key, edge in said if key not in hidden.edges]
        node = graph.node(claim)
        quotes = [edge["excerpt"] for key, edge in left if graph.edge(key) or not node]
        # A label may have taken its subject from a heading, or its wording from a merge.
        public = "\n".join([title, *quotes])
        labels = [version["label"] for version in versions_of(graph, NODE, claim)]
        repeats = any(hidden.leak.shows_in(label, public) for label in labels)
        if not repeats and (quotes or len(left) == len(said)):
            survivors.add(claim)
            continue
        hidden.claims.add(claim)
        hidden.names.update(map(name_key, labels))
        if node and quotes and node.type in STATEMENT_TYPES:
            hidden.renamed[claim] = _reworded(graph, node, quotes[0], hidden.leak, public)
        else:
            hidden.standing += bool(node)
    return survivors


def _reworded(graph: Graph, claim: Node, quote: str, leak: Leak, public: str) -> Node:
    labels = (claim.label, claim.label.partition(": ")[2], claim_in(graph, quote, "", "idea").label)
    label = next((each for each in labels if each and not leak.shows_in(each, public)), labels[2])
    key = node_id(claim.type, label)
    key = f"{key}-2" if key == claim.id else key  # Only an earlier or a later label had the words.
    body = "" if leak.shows_in(claim.body, public) else claim.body
    tags = tuple(tag for tag in claim.tags if not leak.shows_in(tag, public))
    owners = tuple(owner for owner in claim.owners if not leak.shows_in(owner, public))
    due = "" if any(claim.due in line for line in leak.lines) else claim.due
    claim = replace(claim, body=body, aliases=(), tags=tags, owners=owners, due=due)
    return graph.node(key) or replace(claim, id=key, label=label)


def _follow_renamed(graph: Graph, hidden: Hidden) -> None:
    """Give each such claim its quotes and links, less those to what goes."""
    ids = {old: new.id for old, new in hidden.renamed.items()}
    edges = {key: edge for old in ids for key, edge in graph.touching(old).items()} | hidden.moved
    hidden.moved = {}
    for key, edge in edges.items():
        src, dst = ids.get(edge.src, edge.src), ids.get(edge.dst, edge.dst)
        if key not in hidden.edges and hidden.claims.isdisjoint((src, dst)) and src != dst:
            hidden.moved[key] = replace(edge, src=src, dst=dst)


def _keep_other_quotes(graph: Graph, source: Node, hidden: Hidden) -> None:
    """A quote that has left the note in some other way needs a stored text, to stay verified."""
    blanked: dict[str, SourceText] = {}
    for key, edge in graph.citing(source.id).items():
        proof, copy = edge.proof, graph.copies.of(edge)
        if not (proof and copy and proof.hash in hidden.versions) or key in hidden.edges:
            continue
        if proof.hash not in blanked:
            private, lines = hidden.leak.lines, copy.text.split("\n")
            text = "\n".join(" " * len(line) if line in private else line for line in lines)
            # The last newline gives it a hash of its own, if no line was private.
            blanked[proof.hash] = parse_note(source.path, f"{text}\n", source.kind).source
        if blanked[proof.hash].text[proof.start : proof.end] == edge.excerpt:
            hidden.moved[key] = replace(edge, proof=replace(proof, hash=blanked[proof.hash].hash))
    hidden.copies = [*blanked.values()]


def _without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}
