"""Time MCP calls over stdio, from the SDK's client: ours, and the official memory server's.

Both have the same random entities, and each figure is a median.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from generate import phrase
from mcp import Client, StdioServerParameters

ROOT = Path(__file__).parent.parent
MYKG = str(Path(sys.executable).with_name("mykg"))
OFFICIAL = ROOT / ".venv/peer/node_modules/@modelcontextprotocol/server-memory/dist/index.js"
FOLDER = ROOT / ".bench/mcp"
CALLS = 41
chance = random.Random(1)

Calls = dict[str, Callable[[int], dict]]


def entity(name: str) -> dict:
    return {"name": name, "entityType": "thing", "observations": [phrase(chance, 8) for _ in "ab"]}


def memory_lines(size: int) -> list[dict]:
    ends = ((f"Thing {n} of all", f"Thing {chance.randrange(size)} of all") for n in range(size))
    return [{"type": "entity", **entity(f"Thing {n} of all")} for n in range(size)] + [
        {"type": "relation", "from": src, "to": dst, "relationType": "uses"} for src, dst in ends
    ]


def memory_calls(size: int, run: str) -> Calls:
    return {
        "search_nodes": lambda _: {"query": f"thing {chance.randrange(size)} of"},
        "open_nodes": lambda _: {"names": [f"Thing {chance.randrange(size)} of all"]},
        "create_entities": lambda n: {"entities": [entity(f"New {run} {n}")]},
    }


def node(name: str) -> dict:
    return {
        "node_id": name,
        "type": chance.choice(["finding", "event"]),
        "summary": phrase(chance, 8),
    }


def edge(src: str, size: int) -> dict:
    ends = {"from_node_id": src, "to_node_id": f"n{chance.randrange(size)}"}
    return {"edge_id": f"from {src}", "type": "causes", **ends}


def topic_lines(size: int) -> list[dict]:
    rows = [("node", node(f"n{n}")) for n in range(size)]
    rows += [("edge", edge(f"n{n}", size)) for n in range(size)]
    stamp = "2026-01-01T00:00:00Z"
    return [
        {"seq": n, "type": kind, "ts": stamp, "data": data}
        for n, (kind, data) in enumerate(rows, 1)
    ]


def topic_calls(size: int, run: str) -> Calls:
    return {
        "read_nodes_since_cursor": lambda _: {"topic": "t", "cursor": chance.randrange(size - 300)},
        "neighbors": lambda _: {"topic": "t", "node_id": f"n{chance.randrange(size)}", "depth": 2},
        "write": lambda n: {
            "topic": "t",
            "nodes": [node(f"{run} {n}")],
            "edges": [edge(f"{run} {n}", size)],
        },
    }


def ours(
    tools: str, size: int, file: str, lines: Callable[[int], list[dict]]
) -> StdioServerParameters:
    """The store is made once, by importing the other program's file."""
    folder = FOLDER / f"{tools}-{size}"
    graph = ["--graph", str(folder / "graph.json")]
    if not (folder / "graph.json").exists():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text("\n".join(map(json.dumps, lines(size))))
        started = time.perf_counter()
        subprocess.run([MYKG, "import", folder / file, *graph], check=True, capture_output=True)
        subprocess.run([MYKG, "index", *graph], check=True, capture_output=True)
        print(f"{tools} {size:,}: imported in {time.perf_counter() - started:.1f} s")
    return StdioServerParameters(command=MYKG, args=["mcp", "--tools", tools, *graph])


def official(size: int) -> StdioServerParameters:
    file = shutil.copy(FOLDER / f"memory-{size}/memory.jsonl", FOLDER / "official.jsonl")
    env = {"PATH": os.environ["PATH"], "MEMORY_FILE_PATH": str(file)}
    return StdioServerParameters(command="node", args=[str(OFFICIAL)], env=env)


async def timed(name: str, server: StdioServerParameters, calls: Calls) -> dict[str, float]:
    """The median of each tool, in milliseconds, for calls in a row."""
    medians = {}
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(server, mode="legacy"))
        for tool, arguments in calls.items():
            times = []
            for number in range(CALLS + 1):
                given, started = arguments(number), time.perf_counter()
                result = await client.call_tool(tool, given)
                times.append(1000 * (time.perf_counter() - started))
                assert not result.is_error and result.content[0].text != "[]", result
            medians[tool] = statistics.median(times[1:])
            ends = f"first {times[0]:.0f}, slowest {max(times[1:]):.0f}"
            print(f"{name:18} {tool:24} {medians[tool]:7.1f} ms  ({ends})")
    return medians


async def main(sizes: list[int]) -> None:
    run, topics = f"{time.time():.0f}", []
    for size in sizes:
        server = ours("memory", size, "memory.jsonl", memory_lines)
        mine = await timed(f"mykg {size:,}", server, memory_calls(size, run))
        theirs = await timed(f"official {size:,}", official(size), memory_calls(size, run))
        print("  times as fast:", {tool: round(theirs[tool] / mine[tool], 1) for tool in mine})
        server = ours("topics", size, "t/graph.jsonl", topic_lines)
        topics.append(await timed(f"mykg {size:,}", server, topic_calls(size, run)))
    print(
        "  largest over smallest:", {k: round(topics[-1][k] / topics[0][k], 2) for k in topics[0]}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 100_000])
    asyncio.run(main(parser.parse_args().sizes))
