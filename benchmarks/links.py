"""Compare TransE with Adamic-Adar on hidden links: in folders of notes, and in generated graphs.

A fifth of the linked pairs are hidden, and each method ranks the unlinked pairs. A cell is the mean
reciprocal rank, then the share of hidden links among the best 50 pairs. Degree is a control, which
guesses the best-linked claims. TransE's weighting by degree was chosen on these same graphs.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from generate import generate

from mygraph.changes.ingest.run import ingest
from mygraph.core.records import Edge, Node
from mygraph.open_graph import OpenGraph
from mygraph.reports.analytics import trial
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.snapshot import Snapshot

DEMO = Path(__file__).resolve().parents[1] / "examples/demo_graph.json"


def teams(size: int) -> Iterator[tuple[str, str, str]]:
    """Teams of 25 claims with typed links and no triangles: no link's ends share a neighbour."""
    rng = random.Random(size)
    for team in range(size // 25):
        for n in range(16):
            for relation, kind in (("INVOLVES", "person"), ("ABOUT", "topic"), ("SERVES", "goal")):
                for other in rng.sample(range(3), rng.choice((1, 2))):
                    where = team if rng.random() < 0.9 else rng.randrange(size // 25)
                    yield f"decision:{team}-{n}", relation, f"{kind}:{where}-{other}"


def circles(size: int) -> Iterator[tuple[str, str, str]]:
    """Overlapping groups of five ideas that all relate to each other: triangles everywhere."""
    rng = random.Random(size)
    for _ in range(size // 3):
        group = [f"idea:{n}" for n in rng.sample(range(size), 5)]
        yield from ((a, "RELATES_TO", b) for n, a in enumerate(group) for b in group[:n])


def from_links(links: Iterable[tuple[str, str, str]]) -> Snapshot:
    edges = [Edge(src, dst, relation) for src, relation, dst in links]
    ids = {end for edge in edges for end in (edge.src, edge.dst)}
    return Snapshot({key: Node(key, key.partition(":")[0], key) for key in sorted(ids)}, edges)


def from_file(path: Path) -> Snapshot:
    data = json.loads(path.read_bytes())
    nodes = {key: Node.from_json(fields) for key, fields in data["nodes"].items()}
    return Snapshot(nodes, [*map(Edge.from_json, data["edges"])])


def graphs(folders: list[Path], scratch: Path) -> Iterator[tuple[str, Snapshot]]:
    for number, folder in enumerate(folders):
        with OpenGraph(scratch / f"{number}.json") as memory:
            ingest(memory, folder, accept="all")
        yield folder.name, from_file(memory.path)
    yield "demo", from_file(DEMO)
    generate(scratch / "random", 250)
    yield "random, 250", from_file(scratch / "random/mykg.json")
    yield "circles, 250", from_links(circles(250))
    for size in (250, 100_000):
        yield f"teams, {size:,}", from_links(teams(size))


def by_degree(part: trial.LinkSample, seed: int) -> trial.TrialScores:
    """A control: what is found by guessing the best linked claims, with no model at all."""
    hidden = trial.hide(part, seed)
    rest = part.without(hidden)
    degree = np.bincount(rest.pairs.ravel(), minlength=len(rest.ids)).astype(np.float32)
    return trial.assess(np.outer(degree, degree), rest, hidden)[0]


def row(snapshot: Snapshot, seeds: int) -> list[str]:
    part, started = trial.LinkSample.of(Analysis(snapshot)), time.perf_counter()
    runs = [trial.compare(part, seed, fewest=1) for seed in range(seeds)]
    seconds = (time.perf_counter() - started) / seeds
    cells = [f"{runs[0].claims:,}", f"{runs[0].hidden:,}"]
    if not runs[0].hidden:
        return [*cells, *["-"] * 5]
    controls = [by_degree(part, seed) for seed in range(seeds)]
    for results in ([r.transe for r in runs], [r.adamic_adar for r in runs], controls):
        mrr = statistics.mean(result.mrr for result in results)
        cells.append(f"{mrr:.3f} / {statistics.mean(r.precision for r in results):.0%}")
    wins = sum(r.method == trial.TRANSE and r.hidden >= trial.FEWEST_HIDDEN for r in runs)
    return [*cells, f"{wins} of {seeds}", f"{seconds:.2f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="notes, to ingest by the rules")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print("Mean reciprocal rank / hidden links among the best 50 pairs, as means over the seeds.\n")
    print("| Graph | Claims | Hidden | TransE | Adamic-Adar | Degree | TransE used | Trial |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, snapshot in graphs(options.folders, Path(scratch)):
            print(f"| {' | '.join([name, *row(snapshot, options.seeds)])} |", flush=True)


if __name__ == "__main__":
    main()
