"""Measure how costs grow, with one hub of many edges and with an inbox of many candidates.

Each row runs in a process of its own, at two sizes. It prints a Markdown table. Linux and macOS.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from generate import STAMP, WORDS, generate, phrase, write_batch
from scale import Cost

MYKG = Path(sys.executable).with_name("mykg")
HUB, OTHER, SPOKE = "topic:hub", "topic:other", "topic:spoke"
CARDS = 20
Row = Callable[[Path], Cost]


def write_hub(graph: Path, size: int) -> None:
    """Every note mentions the hub, and each claim has a few links to it or, less often, from it."""
    generate(graph.parent, size * 10 // 31)
    data = json.loads(graph.read_text())
    edges, cited = [], set()
    for number, edge in enumerate(data["edges"]):
        claim, source = edge["src"], edge["source_id"]
        if edge["type"] == "MENTIONED_IN":
            edges.append(edge)
        elif source in cited:
            src, dst = (claim, HUB) if number % 5 else (HUB, claim)
            kind = edge["type"] if number % 3 else "CAUSES"
            edges.append(edge | {"src": src, "dst": dst, "type": kind})
        else:
            names = (HUB,) if cited else (HUB, OTHER, SPOKE)
            cited.add(source)
            edges += [edge | {"src": key, "dst": source, "type": "MENTIONED_IN"} for key in names]
    edges.append(edges[0] | {"src": SPOKE, "dst": claim, "type": "RELATES_TO"})
    for key in (HUB, OTHER, SPOKE):
        named = {"id": key, "type": "topic", "label": key.partition(":")[2].title()}
        data["nodes"][key] = named | {"body": "", "confidence": "high", "created_at": STAMP}
    graph.write_text(json.dumps(data | {"edges": edges}))


def write_notes(graph: Path, size: int) -> None:
    """Notes from which the rules propose about `size` candidates: claims, topics and links."""
    rng = random.Random(size)
    # Those that go by wording have medium confidence, so --auto-accept-high leaves half.
    forms = ("Decision: {}.", "Question: {}?", "We decided to use {}.", "Our goal is to get {}.")
    topics = WORDS[: size // 10]
    (graph.parent / "notes").mkdir(parents=True)
    for number in range(size // 50):
        names = (f"[[{word.title()}]]" for word in rng.sample(topics, 20))
        claims = (f"{phrase(rng, 3)} for {one} and {next(names)}" for one in names)
        text = "\n\n".join(rng.choice(forms).format(claim) for claim in claims)
        (graph.parent / "notes" / f"note-{number}.md").write_text(f"{text}\n")


def cost_of(usage: resource.struct_rusage, seconds: float | None = None) -> Cost:
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime if seconds is None else seconds, megabytes)


def command(*arguments: str, answers: str = "") -> Row:
    def run(graph: Path) -> Cost:
        # A bare environment: no provider credentials, and no settings of the person running this.
        environment = {"MYGRAPH_PATH": str(graph), "HOME": str(graph.parent), "LANG": "C.UTF-8"}
        with subprocess.Popen(
            [MYKG, *arguments],
            env=environment,
            cwd=graph.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            process.stdin.write(answers.encode())
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: mykg {' '.join(arguments)}")
        return cost_of(usage)

    return run


def apart(work: Callable[..., object], *arguments: object) -> object:
    """A child's peak memory starts at its parent's, so this process must stay small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def call(work: Callable[..., float], *arguments: object) -> Row:
    """`work` gives the seconds that count."""
    return partial(apart, _called, work, arguments)


def _called(work: Callable[..., float], arguments: tuple[object, ...], graph: Path) -> Cost:
    import mygraph.cli  # noqa: F401  # A command's start includes this.

    gc.set_threshold(200_000)  # as it does
    seconds = work(graph, *arguments)
    return cost_of(resource.getrusage(resource.RUSAGE_SELF), seconds)


def cards(graph: Path, is_first: bool) -> float:
    """From the start of the process to the first card, or from one card to the next."""
    from mygraph.changes.review.run import review_waiting
    from mygraph.open_graph import OpenGraph

    times = []

    def reviewer(review) -> None:
        while len(times) <= CARDS and review.step():
            times.append(time.process_time())
            review.decide("accept")
        while review.back():
            pass

    with OpenGraph(graph) as memory:
        review_waiting(memory, reviewer=reviewer)
    return times[0] if is_first else (times[-1] - times[0]) / CARDS


def tool(graph: Path, name: str, arguments: dict) -> float:
    """The first call on a server that has started."""
    from mcp import Client

    from mygraph.server import toolsets
    from mygraph.server.hub import Hub

    async def timed() -> float:
        hub = Hub(str(graph), "default", {}, "direct", [], {})
        async with Client(toolsets.build("native", hub)) as client:
            await client.list_tools()
            started = time.process_time()
            assert not (await client.call_tool(name, arguments)).is_error
            return time.process_time() - started

    return asyncio.run(timed())


def page(graph: Path, after_verdict: bool) -> float:
    from starlette.applications import Starlette
    from starlette.testclient import TestClient

    from mygraph.server import pages
    from mygraph.server.hub import Hub

    hub = Hub(str(graph), "default", {}, "direct", [], {})
    client, started = TestClient(Starlette(routes=pages.routes(hub))), time.process_time()
    listed = client.get("/api/inbox").json()
    if after_verdict:
        keys = [key for part in listed["steps"][0]["cards"].values() for key in part]
        verdict = {"shown": dict.fromkeys(keys, listed["version"]), "action": "accept"}
        started = time.process_time()
        assert client.post("/api/inbox/decide", json=verdict).is_success
        assert client.get("/api/inbox").is_success
    return time.process_time() - started


def small_ingest(graph: Path) -> Cost:
    note, candidates = write_batch(graph.parent, f"batch-{time.time_ns()}")
    return command("ingest", str(note), "--candidates-file", str(candidates), "--no-review")(graph)


ON_HUB: dict[str, Row] = {
    "`index`, once": command("index"),
    "`show`": command("show", HUB),
    "`query`": command("query", "hub"),
    "`search`": command("search", "what causes hub"),
    "`context`": command("context"),
    "`context QUERY`": command("context", "hub"),
    "`path`": command("path", SPOKE, OTHER),
    "`chain`": command("chain", HUB),
    "MCP `show`": call(tool, "show", {"id": HUB}),
    "MCP `neighbours`": call(tool, "neighbours", {"id": HUB, "depth": 3}),
    "`check`": command("check", "--days", "9999"),
    "`audit`": command("audit"),
    "`discover`": command("discover"),
    "`viz --around`": command("viz", "--around", HUB, "--no-open"),
    "`remember`": command("remember", "We decided to keep the [[Hub]] in one piece."),
    "`link`": command("link", SPOKE, "PART_OF", HUB),
    "`edit`": command("edit", HUB, "--body", "What all else is about."),
    "`merge`": command("merge", HUB, OTHER),
    "`split`": command("split", HUB),
    "`forget`": command("forget", HUB),
    "`restore`": command("restore", HUB),
    "`undo` of that": command("undo"),
}
ON_INBOX: dict[str, Row] = {
    "`ingest --no-review`, once": command("ingest", "notes", "--no-review"),
    "first card": call(cards, True),
    "next card": call(cards, False),
    "`review`: five verdicts, quit": command("review", answers="a\nr\na\ns\na\nq\n"),
    "`ingest` of one more note": small_ingest,
    "`summary`": command("summary"),
    "`context QUERY`": command("context", WORDS[0]),
    "MCP `context`": call(tool, "context", {"query": WORDS[0]}),
    "MCP `inbox`": call(tool, "inbox", {}),
    "page: first listing": call(page, False),
    "page: a verdict, then the listing": call(page, True),
    "`review --auto-accept-high`": command("review", "--auto-accept-high"),
    "`undo` of that": command("undo"),
    "`review --auto-accept-all`": command("review", "--auto-accept-all"),
}
CASES = {"inbox": (write_notes, ON_INBOX), "hub": (write_hub, ON_HUB)}


def cell(cost: Cost) -> str:
    return f"{cost.seconds:.{3 if cost.seconds < 0.1 else 1}f} s, {cost.megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[5_000, 50_000])
    parser.add_argument("--only", choices=CASES)
    parser.add_argument("--folder", type=Path, default=Path(".bench/growth"))
    options = parser.parse_args()
    print("| Case | Step | {:,} | {:,} | CPU time | Memory |".format(*options.sizes))
    print("|---|---|---|---|---|---|")
    for case in [options.only] if options.only else CASES:
        write, rows = CASES[case]
        graphs = [options.folder.resolve() / f"{case}-{n}" / "mykg.json" for n in options.sizes]
        for graph, size in zip(graphs, options.sizes, strict=True):
            shutil.rmtree(graph.parent, ignore_errors=True)
            apart(write, graph, size)
        for name, row in rows.items():
            small, large = map(row, graphs)
            ratios = (f"{more / less:.1f}×" for less, more in zip(small, large, strict=True))
            print(f"| {' | '.join([case, name, cell(small), cell(large), *ratios])} |", flush=True)


if __name__ == "__main__":
    main()
