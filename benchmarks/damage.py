"""Damage the index at random, then count wrong answers and wrong writes. Prints a Markdown table.

A trial damages a small store's index once, asks it eight questions, and makes two changes. Every
other trial does that to a store that is already open, as a server's is.
"""

import argparse
import json
import logging
import os
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.reset import seed
from mygraph.changes.ingest.run import ingest
from mygraph.compat.entities.tables import EntityTables
from mygraph.compat.topics.topic import TopicView
from mygraph.open_graph import OpenGraph
from mygraph.search import lookup
from mygraph.store import history
from mygraph.store import index as index_module
from mygraph.store.graph import Graph

PAGE, SECTOR = 16384, 512
PROGRAM, HIDING = "A program", "A program that puts the times back"
DISK, DISK_LARGE = "The disk", "The disk, with the checks of an index over 16 MB"
CAUSES = (PROGRAM, HIDING, DISK, DISK_LARGE)
HARMS = ("bit", "letter", "sector", "lost page", "stale page")
COLUMNS = ("Trials", "Rebuilt", "Wrong answer", "Error", "Wrong journal", "Wrong graph file")
BUDGET = "The roof budget is 4000 euros"
QUESTIONS = {
    "context": lambda memory: lookup.context(memory.scopes()).sections,
    "context with a query": lambda memory: lookup.context(memory.scopes(), "roof budget").sections,
    "search": lambda memory: [*lookup.search(memory.search, "paint wall budget")],
    "query": lambda memory: lookup.matching(memory.store, "sensor"),
    "summary": lambda memory: memory.store.read(Graph.counts),
    "log": lambda memory: memory.store.read(lambda graph: history.log(graph, 20)),
    "entities": lambda memory: memory.store.read(lambda graph: EntityTables(graph).everything()),
    "topic": lambda memory: memory.store.read(lambda graph: TopicView(graph).everything()),
}
# What differs between two runs of the same change.
_OF_THIS_RUN = re.compile(r'"(id|change)": "[0-9a-f]{32}"|crc32:\w+|\d{4}-\d\d-\d\dT[\d:.+]+')


def build(folder: Path) -> bytes:
    """Make the store. Returns its index as it was some changes ago."""
    with OpenGraph(folder / "store" / "graph.json") as memory:
        seed(memory.store)
        for number, room in enumerate(("hall", "attic", "porch", "cellar")):
            if number == 2:
                answers(memory)
                earlier = index_of(folder / "store").read_bytes()
            lines = [f"Decision: paint the {room} wall {n} in [[Ochre]]" for n in range(5)]
            note = folder / f"{room}.md"
            note.write_text("\n\n".join([*lines, f"Decision: {BUDGET}"]))
            ingest(memory, note, accept="all")
        Curator(memory.store).retract([lookup.nodes(memory.store, "decision")[0].id])
        answers(memory)
    return earlier


def index_of(store: Path) -> Path:
    return store / "graph.json.d" / "index.sqlite"


def answers(memory: OpenGraph) -> dict[str, str]:
    return {name: repr(ask(memory)) for name, ask in QUESTIONS.items()}


def changes(memory: OpenGraph) -> tuple[str, str]:
    """Make two changes. Returns the journal and the graph file."""
    Curator(memory.store).pin([BUDGET])
    Curator(memory.store).forget(["Paint the attic wall 3 in Ochre"])
    memory.close()
    files = index_of(memory.path.parent).with_name("journal.jsonl"), memory.path
    journal, graph = (_OF_THIS_RUN.sub("", path.read_text(errors="replace")) for path in files)
    return journal, graph


def harm(data: bytes, earlier: bytes, kind: str, chance: random.Random) -> tuple[int, bytes]:
    """A place that is in use, and other bytes to put there."""
    while True:
        at = chance.randrange(len(data))
        page, sector = at - at % PAGE, at - at % SECTOR
        start, new = {
            "bit": (at, bytes([data[at] ^ 1 << chance.randrange(8)])),
            "letter": (at, bytes([chance.choice(b"abcdefghijklmnopqrstuvwxyz0123456789")])),
            "sector": (sector, chance.choice([bytes, chance.randbytes])(SECTOR)),
            "lost page": (page, bytes(PAGE)),
            "stale page": (page, earlier[page : page + PAGE]),
        }[kind]
        is_aimed = data[at : at + 1].isalnum() if kind == "letter" else data[at]
        if is_aimed and new != data[start : start + len(new)]:
            return start, new


def hide_from_seal(index: Path) -> None:
    """The disk changes none of a file's times, and no program can put back the time of change."""
    with suppress(ImportError):  # in a release that has no seal
        from mygraph.store.seal import Seal, read_seal, state_of, write_seal

        seal = read_seal(index)
        write_seal(index, Seal(seal.generation, state_of(index), seal.checksum))


def trial(folder: Path, cause: str, is_open: bool, damage: tuple[int, bytes] | None) -> list:
    """The answers, the journal and the graph file, as far as it got."""
    store = folder / "trial"
    shutil.rmtree(store, ignore_errors=True)
    shutil.copytree(folder / "store", store)
    index, found = index_of(store), []
    hide_from_seal(index)
    with suppress(Exception), OpenGraph(store / "graph.json") as memory:
        if is_open:
            answers(memory)
        before = index.stat()
        time.sleep(0.01)  # A file's times move in steps.
        if damage:
            with index.open("r+b") as file:
                file.seek(damage[0])
                file.write(damage[1])
        if cause != PROGRAM:
            os.utime(index, ns=(before.st_atime_ns, before.st_mtime_ns))
        if cause in (DISK, DISK_LARGE):
            hide_from_seal(index)
        found.append(answers(memory))
        found.extend(changes(memory))
    return found


class Rebuilds(logging.Handler):
    count = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.count += "Rebuilding" in record.getMessage()


def run(folder: Path, cause: str, trials: int) -> Counter[str]:
    index_module._SMALL_BYTES = 0 if cause == DISK_LARGE else 16 * 2**20
    earlier = build(folder)
    data, chance = index_of(folder / "store").read_bytes(), random.Random(0)
    expected = trial(folder, cause, False, None)
    if len(expected) != 3 or expected != trial(folder, cause, True, None):
        raise SystemExit("Two runs differ without any damage.")
    counts, rebuilds = Counter[str](), Rebuilds()
    logging.getLogger("mygraph").handlers = [rebuilds]
    for number in range(trials):
        kind, before = HARMS[number % len(HARMS)], rebuilds.count
        found = trial(folder, cause, number % 2 == 1, harm(data, earlier, kind, chance))
        faults = ["Error"] if len(found) < len(expected) else []
        names = ("Wrong answer", "Wrong journal", "Wrong graph file")
        faults += [name for name, a, b in zip(names, found, expected, strict=False) if a != b]
        counts.update(["Trials", *faults, *(f"{fault}: {kind}" for fault in faults)])
        counts["Rebuilt"] += rebuilds.count > before
        if "Wrong answer" in faults:
            counts.update(f"In {name}" for name in QUESTIONS if found[0][name] != expected[0][name])
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--cause", type=int, action="append", choices=range(len(CAUSES)))
    options = parser.parse_args()
    print(f"| Damaged by | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    details = {}
    for cause in [CAUSES[number] for number in options.cause] if options.cause else CAUSES:
        with tempfile.TemporaryDirectory() as folder:
            counts = run(Path(folder), cause, options.trials)
        print(f"| {cause} | {' | '.join(str(counts[name]) for name in COLUMNS)} |", flush=True)
        details[cause] = {name: n for name, n in sorted(counts.items()) if name not in COLUMNS}
    print(json.dumps(details, indent=2))


if __name__ == "__main__":
    main()
