"""Fuzz one of the parsers that mykg has of its own. Needs `pip install atheris`.

A run goes on past a finding. It keeps the smallest input of each kind, and exits 1 if it has any.
"""

import argparse
import io
import json
import logging
import os
import random
import shutil
import signal
import sys
import time
import traceback
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))

with atheris.instrument_imports(include=["mygraph"]):
    import chats

    from mygraph.changes.ingest.run import ingest
    from mygraph.changes.undo import undo
    from mygraph.compat.formats.run import import_path
    from mygraph.core.candidates import Proposal, Quote
    from mygraph.core.decoding import decoded
    from mygraph.core.errors import MykgError
    from mygraph.core.proof.locate import Locator, is_long_enough
    from mygraph.core.proof.validate import validate
    from mygraph.core.records import Node
    from mygraph.core.source import SourceText
    from mygraph.extract.candidates_file import Pasted, candidates_json, read_candidates
    from mygraph.extract.rules import RulesExtractor
    from mygraph.open_graph import OpenGraph
    from mygraph.search import lookup
    from mygraph.sources import frontmatter, markdown  # noqa: F401 (else loaded uninstrumented)
    from mygraph.sources.document import Document
    from mygraph.sources.notes import parse_note
    from mygraph.sources.reading import File, Reading
    from mygraph.sources.recognise import read_file
    from mygraph.store import history
    from mygraph.store.graph import Graph
    from mygraph.store.publish import current_bytes

PATIENCE = 2  # CPU seconds for one input
NOTES = [path.read_bytes() for path in sorted((ROOT / "examples/notes").rglob("*.md"))]
PARTS = [part for note in NOTES for part in note.split(b"\n\n")]
SOURCE = Node("source:note", "source", "note.md", path="note.md")
PIECES = (
    *("**", "*", "_", "`", "```", "~~", "~~~\n", "[[", "]]", "[a](http://b.c/d)", "![", "](", "|"),
    *("\n\n", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n# ", "\n---\n", "\n|-|-|\n", "- [ ] ", "\t"),
    *("<!--", "-->", "%%", "<private>", "</private>", "\\", "#tag", "tags:: ", "§ user\n", "• "),
    *("Decision: ", "We agreed to:\n- ", "Attendees: ", "TODO ", "User: ", "Assistant: ", "? "),
    *("aliases: [", "title: ", "&a ", "*a", "!!", "2026-02-30", " -- ", "not ", "决定。", "한"),
    *"\u00a0\u00ad\u200b\u0301\u0345\u1161\u2028\x0b\x0c\x1c\x85\0\rßİﬁ²…’“",
)
VALUES = (None, True, 0, -1, 1.5, 10**30, 1e308, "", " ", "\0", "\ud800", "²", [], [[]], {}, ["a"])


def document_of(text: str) -> Document:
    return parse_note("note.md", text)


def proposal_for(document: Document) -> Proposal:
    return next(RulesExtractor(lambda _: ()).extract([document]))


def prove(proposal: Proposal, source: SourceText) -> None:
    result = validate(proposal, SOURCE, source, lambda _: None)
    for candidate in result.candidates:
        json.dumps(candidate.to_json(), ensure_ascii=False).encode()
        for edge in candidate.edges:
            assert edge.excerpt == source.text[edge.proof.start : edge.proof.end] != ""


def locator(data: bytes) -> None:
    """The last line is a quote to look for. So are runs of whole words from each passage."""
    text, _, wanted = decoded(data, "note").rpartition("\n")
    note, chance = Locator(document_of(text).source), random.Random(len(data))
    if found := note.find(Quote(wanted)):
        assert found.excerpt == text[found.proof.start : found.proof.end] != ""
    note.nearest(wanted)
    for passage in note.source.passages:
        parts = text[passage.start : passage.end].split(" ")
        first = chance.randrange(len(parts))
        run = " ".join(parts[first : first + chance.randint(3, 9)])
        if is_long_enough(run) and not note.source.is_echo(passage.start, passage.end):
            assert note.find(Quote(run)), ascii(run)


def reader(*names: str) -> Callable[[bytes], None]:
    """From a file's bytes to verified candidates."""

    def read(data: bytes) -> None:
        name = names[len(data) % len(names)]
        for found in read_file(File(name, name, lambda: io.BytesIO(data), is_named=True)):
            if isinstance(found, Reading):
                (found.text + found.label + found.part + found.origin).encode()
                assert "\0" not in found.text and "\r" not in found.text
                document, end = parse_note(name, found.text, found.kind, found.part), 0
                for passage in document.source.passages:
                    assert end <= passage.start < passage.end <= len(found.text)
                    end = passage.end
                prove(proposal_for(document), document.source)

    return read


def candidates(data: bytes) -> None:
    prove(read_candidates(Pasted(decoded(data, "reply"))), document_of(NOTES[0].decode()).source)


def fresh_graph() -> Path:
    shutil.rmtree("store", ignore_errors=True)
    Path("store").mkdir()
    return Path("store/graph.json")


def look_through(graph: Path) -> None:
    """Only what reads. `check`, or adopting the file, would follow the paths in it."""

    with OpenGraph(graph) as memory:
        for look in (
            lambda: memory.store.read(Graph.counts),
            lambda: memory.store.read(lambda graph: history.log(graph, 20)),
            lambda: lookup.context(memory.scopes()),
            lambda: lookup.search(memory.search, "oven"),
            lambda: [
                lookup.show(memory.store, node.id)
                for node in lookup.nodes(memory.store, "decision")
            ],
            lambda: lookup.matching(memory.store, "oven"),
            lambda: list(current_bytes(memory.store)),
        ):
            with suppress(MykgError):
                look()


def graph_file(data: bytes) -> None:
    (graph := fresh_graph()).write_bytes(data)
    look_through(graph)


def journal(data: bytes) -> None:
    """Each line that ends as an object does gets a true checksum."""
    graph = fresh_graph()
    Path(f"{graph}.d").mkdir()
    lines = (
        line[:-1] + b', "checksum": "crc32:%08x"}' % zlib.crc32(line[:-1])
        if line.endswith(b"}")
        else line
        for line in data.split(b"\n")
    )
    Path(f"{graph}.d/journal.jsonl").write_bytes(b"\n".join(lines))
    look_through(graph)


def peer_import(data: bytes) -> None:
    """The streamed formats, which hold no paths."""

    (log := fresh_graph().with_name("graph.jsonl")).write_bytes(data)
    if b"nodes" not in data and b"prefix" not in data.lower():
        with OpenGraph(log.with_name("graph.json")) as memory:
            import_path(memory, log, lambda _: True)


def store_seeds(part: str) -> Iterator[bytes]:

    Path("oven.md").write_text("# Oven\n\nDecision: buy the electric oven for [[Bakery]].\n")
    with OpenGraph(graph := fresh_graph()) as memory:
        ingest(memory, "oven.md", accept="all")
        undo(memory.store)
        undo(memory.store, memory.store.read(lambda graph: history.log(graph, 20))[0].id)
    if part == "graph":
        yield graph.read_bytes()
    else:
        lines = Path(f"{graph}.d/journal.jsonl").read_bytes().splitlines()
        yield b"".join(line.rpartition(b', "checksum"')[0] + b"}\n" for line in lines)


def chat_seeds() -> Iterator[bytes]:
    said, reply = "We decided to use slate.", "Decision: slate it is."
    yield json.dumps([chats.chatgpt("Roof", said, reply)]).encode()
    yield json.dumps([chats.claude("Roof", said, reply)]).encode()
    rows = chats.row("a", None, "user", said), chats.row("b", "a", "assistant", reply)
    event = {"type": "event_msg", "payload": {"type": "user_message", "message": said}}
    yield chats.lines(*rows).encode()
    yield chats.lines({"type": "session_meta", "payload": {"id": "s"}}, event).encode()
    yield chats.lines({"client": "opencode", "messages": [{"role": "user", "text": said}]}).encode()


def zip_seeds() -> Iterator[bytes]:
    inner = {"a/Roof.md": "Decision: use slate now", "conversations.json": next(chat_seeds())}
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
            archive.writestr("Café.md", "Goal: open the café by May")
            archive.writestr("part.zip", chats.zipped("part.zip", inner).read_bytes())
        yield packed.getvalue()


def candidate_seeds() -> Iterator[bytes]:
    proposal = proposal_for(document_of(NOTES[0].decode()))
    whole = candidates_json(SOURCE, Proposal(proposal.nodes[:4], proposal.edges[:3]))
    yield json.dumps(whole).encode()
    yield f"Here it is:\n```json\n{json.dumps(whole)}\n```\nAnything else?".encode()


def import_seeds() -> Iterator[bytes]:
    entity = {"type": "entity", "name": "Ines", "entityType": "person", "observations": ["Bakes"]}
    relation = {"type": "relation", "from": "Ines", "to": "Oven", "relationType": "owns"}
    yield chats.lines(entity, relation).encode()
    node = {"type": "finding", "summary": "Slate lasts", "confidence": 0.4, "tags": ["roof"]}
    link = {"edge_id": "e", "type": "supports", "from_node_id": "a", "to_node_id": "b"}
    nodes = ({"type": "node", "ts": "2026-01-01", "data": node | {"node_id": k}} for k in "ab")
    yield chats.lines(*nodes, {"type": "edge", "data": link}).encode()


TARGETS = {
    "locator": (locator, lambda: [part + b"\nthe electric oven" for part in PARTS]),
    "notes": (
        reader("note.md", "2026-03-03.md", "note.org"),
        lambda: [*NOTES, *PARTS, *(PARTS[0].decode().encode(e) for e in ("utf-16", "utf-16-be"))],
    ),
    "chats": (reader("chat.json"), chat_seeds),
    "archives": (reader("export.zip"), zip_seeds),
    "candidates": (candidates, candidate_seeds),
    "imports": (peer_import, import_seeds),
    "graph": (graph_file, lambda: store_seeds("graph")),
    "journal": (journal, lambda: store_seeds("journal")),
}


def with_piece(text: Any, chance: random.Random) -> Any:
    at, piece = chance.randint(0, len(text)), chance.choice(PIECES) * chance.choice((1, 1, 2, 30))
    piece = piece.encode() if isinstance(text, bytes) else piece
    return text[:at] + piece + text[at + chance.choice((0, 0, 3, 40)) :]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        yield from places(value[key]) if isinstance(value[key], dict | list) else ()


def mutate(data: bytes, limit: int, seed: int) -> bytes:
    """Changing bytes alone would seldom leave JSON valid, or make markup."""
    chance = random.Random(seed)
    if chance.random() < 0.25 or data.startswith(b"PK"):
        return atheris.Mutate(data, limit)
    for lines in ([data], data.splitlines()):
        with suppress(ValueError, IndexError, RecursionError):
            values = [json.loads(line) for line in lines]
            (holder, key), (other, name) = chance.choices([*places(values)], k=2)
            options = [chance.choice(VALUES), json.loads(json.dumps(other[name]))]
            options += [with_piece(holder[key], chance)] if isinstance(holder[key], str) else []
            holder[key] = chance.choice(options)
            if chance.random() < 0.15:
                del holder[key]
            return chats.lines(*values).encode()[:limit]
    return with_piece(data, chance)[:limit]


def too_slow(*_: object) -> None:
    raise KeyboardInterrupt(f"over {PATIENCE} s")  # No `except Exception` swallows it.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--folder", type=Path, default=ROOT / ".bench/fuzz")
    options = parser.parse_args()
    (options.folder / options.target / "corpus").mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder / options.target)
    logging.disable()
    signal.signal(signal.SIGPROF, too_slow)
    target, seeds = TARGETS[options.target]
    for number, seed in enumerate(seeds()):
        target(seed)
        Path(f"corpus/seed-{number}").write_bytes(seed)
    findings: dict[str, int] = {}
    runs, deadline = 0, time.process_time() + options.seconds

    def attempt(data: bytes) -> None:
        nonlocal runs
        runs += 1
        signal.setitimer(signal.ITIMER_PROF, PATIENCE)
        try:
            target(data)
        except MykgError:
            pass
        except (Exception, KeyboardInterrupt) as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "/lib/python" not in frame.filename]
            kind = f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
            if len(data) < findings.get(kind, sys.maxsize):
                findings[kind] = len(data)
                Path(f"{kind}.input").write_bytes(data)
                Path(f"{kind}.txt").write_text(traceback.format_exc(), errors="replace")
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() > deadline:
            print(f"{options.target}: {runs:,} inputs, {len(findings)} findings in {Path.cwd()}")
            print(*findings, sep="\n", flush=True)
            os._exit(bool(findings))  # libFuzzer never returns.

    longest = max(path.stat().st_size for path in Path("corpus").glob("seed-*"))
    arguments = [sys.argv[0], "corpus", f"-max_len={longest + 300}", "-verbosity=0"]
    atheris.Setup(arguments, attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
