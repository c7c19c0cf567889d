"""Write a random graph twice: in knowledge-worker's format, and in ours with its notes.

Usage: generate.py FOLDER NODES
"""

import hashlib
import itertools
import json
import math
import random
import sys
from pathlib import Path

TYPES = ("idea", "idea", "decision", "goal", "question", "topic", "person", "reference")
RELATIONS = ("RELATES_TO", "ABOUT", "SERVES", "SUPPORTED_BY", "INVOLVES")
CLAIMS_PER_NOTE = 19
STAMP = "2026-01-01T00:00:00+00:00"

_syllables = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aiou"]
WORDS = ["".join(parts) for parts in itertools.product(_syllables, repeat=3)][::5][:20_000]
random.Random(0).shuffle(WORDS)
# Zipf's law, less the hundred commonest words: in English those are stop words.
_WEIGHTS = list(itertools.accumulate(1 / (rank + 100) for rank in range(len(WORDS))))


def phrase(rng: random.Random, length: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=_WEIGHTS, k=length))


def generate(folder: Path, size: int) -> None:
    rng = random.Random(size)
    nodes: dict[str, dict[str, str]] = {}
    edges: list[dict[str, object]] = []
    ends: list[str] = []  # each node once for each of its edges, so that hubs form
    (folder / "notes").mkdir(parents=True)
    for number in range(math.ceil(size / (CLAIMS_PER_NOTE + 1))):
        source, path = f"source:note-{number}", folder / "notes" / f"note-{number}.md"
        text, proofs = "", []
        for row in range(min(CLAIMS_PER_NOTE, size - len(nodes) - 1)):
            kind, label = rng.choice(TYPES), phrase(rng, 5)
            node = f"{kind}:claim-{number}-{row}"
            nodes[node] = {"id": node, "type": kind, "label": label, "body": phrase(rng, 12)}
            others = dict.fromkeys(rng.choices(ends, k=rng.choice((3, 3, 3, 3, 4))) if ends else ())
            for dst in (source, *others):
                quote = f"{label if dst == source else phrase(rng, 5)} {phrase(rng, 4)}."
                proofs.append({"start": len(text), "end": len(text + quote), "line": 2 * row + 1})
                relation = "MENTIONED_IN" if dst == source else rng.choice(RELATIONS)
                edge = {"src": node, "dst": dst, "type": relation, "source_id": source}
                edges.append({**edge, "excerpt": quote, "last_seen": STAMP, "proof": proofs[-1]})
                text += quote + " "
            ends += [node, node, *others]
            text += "\n\n"
        path.write_bytes(text.encode())
        digest = hashlib.sha256(text.encode()).hexdigest()
        for proof in proofs:
            proof["hash"] = digest
        nodes[source] = {"id": source, "type": "source", "label": path.name, "body": ""}
        nodes[source] |= {"path": str(path), "hash": digest}
    for record in (*nodes.values(), *edges):
        record.update(confidence="high", created_at=STAMP)

    ours = {"nodes": nodes, "edges": [{**edge, "evidence": "verified"} for edge in edges]}
    (folder / "mykg.json").write_text(json.dumps(ours))
    for record in (*nodes.values(), *edges):
        for field in ("proof", "path", "hash"):
            record.pop(field, None)
    theirs = json.dumps({"nodes": nodes, "edges": edges}, indent=2, sort_keys=True)
    (folder / "knowledge-worker.json").write_text(theirs)


def write_batch(folder: Path, name: str) -> tuple[Path, Path]:
    """A new note, and a candidates file of 20 nodes from it."""
    rng = random.Random(name)
    quotes = [phrase(rng, 9) for _ in range(20)]
    source = f"source:{name}"
    nodes = [
        {"id": f"idea:{name}-{row}", "type": "idea", "label": quote[:34], "excerpt": quote}
        for row, quote in enumerate(quotes)
    ]
    edges = [
        {"src": one["id"], "dst": other["id"], "type": "RELATES_TO", "excerpt": one["excerpt"]}
        for one, other in itertools.pairwise(nodes)
    ]
    for record in (*nodes, *edges):
        record["confidence"] = "high"
    note, candidates = folder / f"{name}.md", folder / f"{name}.candidates.json"
    note.write_text(".\n\n".join(quotes) + ".\n")
    frame = {"id": source, "label": note.name, "body": ""}
    candidates.write_text(json.dumps({"source": frame, "nodes": nodes, "edges": edges}))
    return note, candidates


if __name__ == "__main__":
    generate(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
