"""Time what a large graph costs once: adopting it, a first sync, an import and a Turtle export.

Whole processes, once each, beside an earlier commit of mykg. Linux and macOS.
"""

import argparse
import asyncio
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

from scale import RELEASE, Cost, install_commit, measure, prepare

T = TypeVar("T")
Rows = Iterator[tuple[str, Cost]]
HOUR = 3600


def apart(work: Callable[..., T], *arguments: object) -> T:
    """In a process of its own, because a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def adopt_and_sync(program: Path, root: Path, size: int) -> Rows:
    folder, cost = prepare(program, root, size)
    yield f"Adopt {size:,} nodes", cost
    one, sync = folder / "mykg.json", ["sync", str(root / "shared")]
    yield "First sync, sending", measure(program, sync, one, HOUR)
    if (key := Path(f"{one}.d/sync.key")).exists():  # Older builds do not encrypt.
        sync += ["--key-file", str(key)]
    yield "First sync, receiving", measure(program, sync, root / "other.json", HOUR)


def write_entities(file: Path, size: int) -> None:
    from mcp_speed import memory_lines

    file.write_text("\n".join(map(json.dumps, memory_lines(size))))


def first_call(program: Path, graph: Path) -> float:
    """Seconds from the end of the handshake to the answer."""
    from mcp import Client, StdioServerParameters

    async def call() -> float:
        arguments = ["mcp", "--tools", "memory", "--graph", str(graph)]
        home = {"HOME": str(graph.parent)}
        server = StdioServerParameters(command=str(program), args=arguments, env=home)
        async with Client(server, mode="legacy") as client:
            started = time.perf_counter()
            result = await client.call_tool("search_nodes", {"query": "thing 7 of"})
            assert "Thing 7 of all" in result.content[0].text, result
            return time.perf_counter() - started

    return asyncio.run(call())


def import_and_call(program: Path, root: Path, size: int) -> Rows:
    file, graph = root / "memory.jsonl", root / "entities.json"
    apart(write_entities, file, size)
    yield f"Import {size:,} entities", measure(program, ["import", str(file)], graph, HOUR)
    yield "The first MCP call after it", Cost(apart(first_call, program, graph), 0)


def turtle(program: Path, root: Path, size: int) -> Rows:
    folder, _ = prepare(program, root, size // 10)
    out = folder / "graph.ttl"
    cost = measure(program, ["export", "--out", str(out)], folder / "mykg.json", HOUR)
    subprocess.run([sys.executable, "-c", _READ_BACK, out, str(size // 10)], check=True)
    yield f"Turtle export of {size // 10:,} nodes", cost


_READ_BACK = """import sys, rdflib
graph = rdflib.Graph().parse(sys.argv[1])
assert len(set(graph.subject_objects(rdflib.DCTERMS.identifier))) >= int(sys.argv[2])"""
JOBS = {"adopt": adopt_and_sync, "import": import_and_call, "turtle": turtle}


def shown(cost: Cost) -> str:
    return f"{cost} ({cost.cpu:.1f} s of CPU)" if cost.megabytes else f"{cost.seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=[*JOBS])
    parser.add_argument("--size", type=int, default=100_000, help="the export has a tenth of it")
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    options = parser.parse_args()
    root = options.folder.resolve() / "first-use"

    def run(job: str, program: Path) -> dict[str, Cost]:
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        return dict(JOBS[job](program, root, options.size))

    print(f"| Job | mykg | {options.commit} | Share of its time |\n|---|---|---|---|")
    for job in options.jobs:
        ours = run(job, Path(sys.executable).with_name("mykg"))
        theirs = run(job, install_commit(options.commit))
        for name, cost in ours.items():
            other = theirs[name]
            cells = [name, shown(cost), shown(other), f"{cost.seconds / other.seconds:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
