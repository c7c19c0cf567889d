"""Kill real processes at random moments of writes, purges and syncs, and see what is left.

Each operation first runs to its end, which gives its length and its result. The stores are then put
back, and it runs again until it is killed. Exits 1 on any fault. Linux and macOS.
"""

import argparse
import gc
import gzip
import json
import logging
import os
import random
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyrage

from mygraph import MykgError
from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.curation.check import check
from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.doctor import doctor
from mygraph.changes.ingest.run import ingest
from mygraph.changes.purge.spaces import purge
from mygraph.changes.review.run import review_waiting
from mygraph.changes.sync.key import Key, save_key
from mygraph.changes.sync.run import sync
from mygraph.changes.undo import undo
from mygraph.core.errors import NotFoundError
from mygraph.open_graph import OpenGraph
from mygraph.settings import user_file
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout

SHARES = {"ingest": 3, "review": 2, "remember": 2, "agent": 2, "undo": 2, "purge": 4, "sync": 5}
COLUMNS = ("Kills", "Not yet written", "Written, not acknowledged", "Acknowledged", "Faults")
KILLS_A_WORLD, KILLS_AN_AUDIT = 40, 10
# Each write has a word of its own, by which its records and its bytes are found.
WORD = re.compile(r"zq[a-z]{8}")
STARTED, ACKNOWLEDGED, CLOSED = b"s", b"a", b"c"
IDENTITY = pyrage.x25519.Identity.generate()

Work = Callable[[OpenGraph], object]
Claims = frozenset[str]


def require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def run(graph: Path, work: Work, kill_after: float | None = None) -> tuple[bytes, float]:
    """In a process of its own. Returns the stages that it reached, and how long it ran."""
    hear, tell = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(tell, STARTED)
            with OpenGraph(graph) as memory:
                work(memory)
                os.write(tell, ACKNOWLEDGED)
            os.write(tell, CLOSED)
        except Exception as error:
            os.write(tell, b"!" + repr(error).encode()[:1000].upper())
        finally:
            os._exit(0)
    os.close(tell)
    with os.fdopen(hear, "rb", buffering=0) as pipe:
        pipe.read(1)
        began = time.perf_counter()
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(child, signal.SIGKILL)
        stages = pipe.readall()
    took = time.perf_counter() - began
    os.waitpid(child, 0)
    return stages, took


def content(graph: Path) -> dict:
    """The graph file, once a reading command has closed."""
    with OpenGraph(graph) as memory:
        counts = memory.store.read(Graph.counts)
    data = json.loads(graph.read_bytes())
    found = len(data["nodes"]), len(data["edges"])
    require(found == (counts.nodes, counts.edges), "the graph file is not the graph")
    return {"nodes": data["nodes"], "edges": data["edges"]}


def claims(graph: Path) -> Claims:
    data = content(graph)
    nodes = (key for key, node in data["nodes"].items() if node["type"] != "source")
    return frozenset((*nodes, *(f"{e['src']} {e['type']} {e['excerpt']}" for e in data["edges"])))


def by_write(held: Claims) -> set[Claims]:
    groups = defaultdict(set)
    for claim in held:
        groups["".join(WORD.findall(claim)[:1])].add(claim)
    return {*map(frozenset, groups.values())}


def words_under(folder: Path) -> dict[str, Path]:
    found = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        data = path.read_bytes()
        with suppress(pyrage.DecryptError):  # Only a whole batch can be opened.
            data += gzip.decompress(pyrage.decrypt(data, [IDENTITY]))
        found |= dict.fromkeys(WORD.findall(data.decode("latin-1").lower()), path)
    return found


class World:
    """Three devices, and the folder that they share."""

    def __init__(self, root: Path, chance: random.Random) -> None:
        self.root, self.chance = root, chance
        self.live, self.notes = root / "live", root / "notes"
        self.folder = self.live / "shared"
        self.graphs = [self.live / name / "graph.json" for name in ("a", "b", "c")]
        self.standing: set[str] = set()  # what has been written, and not taken back
        self.wholes: set[Claims] = set()  # the records of each write
        self.purged: set[str] = set()
        self.notes.mkdir()
        self.folder.mkdir(parents=True)
        for graph in self.graphs:
            self.finish(graph, self.work("ingest", graph)[0])
            save_key(Layout(graph), Key(IDENTITY))

    def work(self, kind: str, graph: Path) -> tuple[Work, str]:
        word = "zq" + "".join(self.chance.choices("abcdefghijklmnopqrstuvwxyz", k=8))
        note = self.notes / f"{word}.md"
        if kind in ("ingest", "review"):
            count = self.chance.randint(2, 20)
            lines = (f"Decision: paint wall {n} of [[{word}]] blue" for n in range(count))
            note.write_text("\n\n".join(lines))
        if kind == "review":
            self.finish(graph, lambda memory: ingest(memory, note))
        if kind == "purge":
            if not (held := [*filter(None, map(_path, content(graph)["nodes"].values()))]):
                return self.work("ingest", graph)[0], ""
            note = Path(self.chance.choice(held))
        text = f"We chose {word} for the roof"
        return {
            "ingest": lambda memory: ingest(memory, note, accept="all"),
            "review": lambda memory: review_waiting(memory, accept="all"),
            "remember": lambda memory: Curator(memory.store).remember(text),
            "agent": lambda memory: notes.remember(Agent(memory.store, "bot", "direct"), text),
            "undo": lambda memory: undo(memory.store),
            "purge": lambda memory: purge(memory.store, [str(note)], 0, lambda _: True),
            "sync": lambda memory: sync(memory, self.folder),
        }[kind], note.stem

    def finish(self, graph: Path, work: Work) -> None:
        before = claims(graph) if graph.exists() else frozenset()
        with OpenGraph(graph) as memory:
            work(memory)
        self.record(before, claims(graph))

    def record(self, before: Claims, after: Claims) -> None:
        self.standing = (self.standing | (after - before)) - (before - after)
        self.wholes |= by_write(after)

    def kill(self, kind: str) -> str | None:
        """The column in which the kill counts. None if it missed."""
        graph, share = self.chance.choice(self.graphs), self.chance.random()
        (work, word), before = self.work(kind, graph), claims(graph)
        if not word:
            self.finish(graph, work)
            return None
        touched = [graph.parent, self.folder] if kind == "sync" else [graph.parent]
        saved = {path: shutil.copytree(path, f"{path}.saved") for path in touched}
        stages, took = run(graph, work)
        after = claims(graph)
        for path, copy in saved.items():
            shutil.rmtree(path)
            Path(copy).rename(path)
        if kind == "undo" and stages.startswith(b"!"):
            return None  # There was nothing to undo, or a purge forbids it.
        require(stages == ACKNOWLEDGED + CLOSED, f"it failed unharmed: {stages!r}")

        stages, _ = run(graph, work, kill_after=share * took)
        require(b"!" not in stages, f"it failed before the kill: {stages!r}")
        if graph.exists():
            json.loads(graph.read_bytes())
        now = claims(graph)
        require(ACKNOWLEDGED not in stages or now == after, "an acknowledged write is lost")
        if kind == "sync":
            require(before & after <= now, "a sync lost what was there")
            require(by_write(now) <= self.wholes, "a write arrived in part")
        else:
            require(now in (before, after), "a write is there in part")
            self.record(before, now)
        is_over = kind == "undo" and now == after
        if not is_over and (kind == "purge" or self.chance.random() < 0.5):
            self.again(kind, graph, work, word)
            require(claims(graph) == after, "running it again gave another graph")
        if CLOSED in stages:
            return None
        return COLUMNS[3 if stages else 1 if now == before else 2]

    def again(self, kind: str, graph: Path, work: Work, word: str) -> None:
        if kind == "sync":
            self.sync(graph)
            return
        with suppress(*[NotFoundError] * (kind == "purge")):  # The first had got far enough.
            self.finish(graph, work)
        if kind == "purge":
            self.purged.add(word)
            left = words_under(graph.parent).get(word)
            require(not left, f"purged text is in {left}")

    def sync(self, graph: Path) -> None:
        with OpenGraph(graph) as memory:
            require(not (refused := sync(memory, self.folder).refused), f"refused: {refused}")

    def audit(self) -> None:
        for graph in self.graphs:
            held = content(graph)
            with OpenGraph(graph) as memory:
                for finding in doctor(memory.store, user_file()).findings:
                    # A sync that was killed may have brought a purge, and the next one finishes it.
                    is_content = finding.state in ("ok", "note") or finding.part == "purge"
                    require(is_content, f"doctor: {finding}")
            with tempfile.TemporaryDirectory(dir=self.root) as folder:
                Path(folder, "graph.json.d").mkdir()
                shutil.copy(f"{graph}.d/journal.jsonl", Path(folder, "graph.json.d"))
                require(content(Path(folder, "graph.json")) == held, "a rebuilt index differs")

    def converge(self) -> None:
        for graph in self.graphs * 3:
            self.sync(graph)
        first, *others = map(content, self.graphs)
        require(all(other == first for other in others), "the devices differ")
        wanted = {c for c in self.standing if self.purged.isdisjoint(WORD.findall(c))}
        require(not (odd := claims(self.graphs[0]) ^ wanted), f"lost or come back: {sorted(odd)}")
        left = {path for word, path in words_under(self.live).items() if word in self.purged}
        require(not left, f"purged text is in {left}")
        for graph in self.graphs:
            with OpenGraph(graph) as memory:
                require(not (problems := check(memory.store).problems), f"check: {problems}")
                found = [
                    f
                    for f in doctor(memory.store, user_file()).findings
                    if f.state not in ("ok", "note")
                ]
                require(not found, f"doctor: {found}")


def _path(node: dict) -> str:
    return node.get("path", "") if WORD.search(node.get("path", "")) else ""


def live_through(root: Path, seed: str, kills: int, tally: Counter) -> bool:
    """Whether all went well."""
    chance, kind = random.Random(seed), "ingest"
    try:
        world = World(root, chance)
        while kills:
            (kind,) = chance.choices([*SHARES], [*SHARES.values()])
            if column := world.kill(kind):
                tally.update([(kind, "Kills"), (kind, column)])
                if not (kills := kills - 1) % KILLS_AN_AUDIT:
                    world.audit()
        kind = "sync"
        world.converge()
    except (AssertionError, MykgError, ValueError, OSError):
        tally[kind, "Faults"] += 1
        print(f"World {seed}, kept in {root}:\n{traceback.format_exc()}", file=sys.stderr)
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # Each torn line is reported, as it should be.
    logging.getLogger("mygraph").addHandler(logging.NullHandler())
    gc.freeze()  # or each fork would copy the pages that a collection touches
    tally, began = Counter(), time.perf_counter()
    for done in range(0, options.kills, KILLS_A_WORLD):
        root = Path(tempfile.mkdtemp(prefix="mykg-kills-")).resolve()
        kills = min(KILLS_A_WORLD, options.kills - done)
        if live_through(root, f"{options.seed}/{done}", kills, tally):
            shutil.rmtree(root)
    totals = [sum(tally[kind, column] for kind in SHARES) for column in COLUMNS]
    print(f"| Operation | {' | '.join(COLUMNS)} |\n|---|{'---:|' * len(COLUMNS)}")
    for kind in SHARES:
        print(f"| {kind} |", *(f"{tally[kind, column]} |" for column in COLUMNS))
    print("| all |", *(f"{total:,} |" for total in totals))
    print(f"\n{time.perf_counter() - began:.0f} s")
    sys.exit(bool(totals[-1]))


if __name__ == "__main__":
    main()
