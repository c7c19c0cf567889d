"""Time whole mykg processes beside knowledge-worker's, and print Markdown tables.

It installs knowledge-worker into an environment of its own. Linux and macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from generate import WORDS, write_batch

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "7fb4984"
PEER = "knowledge-worker==0.8.2"
COMMANDS = {
    "query, a rare word": ["query", WORDS[5000]],
    "query, the commonest word": ["query", WORDS[0]],
    "query, two common words": ["query", f"{WORDS[1]} {WORDS[2]}"],
    "query, no match": ["query", "zzzzzz"],
    "show": ["show"],
    "context": ["context"],
    "summary": ["summary"],
    "ingest 20 nodes": ["ingest"],
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # 0 if the run was stopped
    cpu: float = 0  # seconds

    def __str__(self) -> str:
        if not self.megabytes:
            return f"over {self.seconds:.0f} s"
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(program: Path, arguments: list[str], graph: Path, patience: float = 60) -> Cost:
    # A bare environment: no provider credentials, and no settings of the person running this.
    environment = {"MYGRAPH_PATH": str(graph), "HOME": str(graph.parent), "LANG": "C.UTF-8"}
    started = time.perf_counter()
    process = subprocess.Popen(
        [program, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    watchdog = threading.Timer(patience, process.kill)
    watchdog.start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    watchdog.cancel()
    if seconds >= patience:
        return Cost(patience, 0)
    if status:
        sys.exit(f"failed: {program} {' '.join(arguments)}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def median(program: Path, command: list[str], graph: Path, runs: int, patience: float = 60) -> Cost:
    costs = []
    for run in range(runs + 1):
        arguments = command
        if command == ["ingest"]:
            note, candidates = write_batch(graph.parent, f"batch-{time.time_ns()}-{run}")
            arguments = ["ingest", str(note), "--candidates-file", str(candidates)]
            arguments.append("--auto-accept-all")
        elif command == ["show"]:
            arguments = ["show", "source:note-7"]
        costs.append(measure(program, arguments, graph, patience))
        if not costs[-1].megabytes:
            return costs[-1]
    # The first run only warms the caches.
    return Cost(statistics.median(c.seconds for c in costs[1:]), max(c.megabytes for c in costs))


def install_peer(folder: Path) -> Path:
    program = folder / "bin" / "mykg"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", PEER], check=True)
    return program


def install_commit(commit: str) -> Path:
    folder = ROOT / ".bench" / commit
    if not (program := folder / "bin" / "mykg").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        archive = folder / "mykg.tar"
        git = ["git", "archive", "--prefix=mykg/", "--output", archive, commit]
        subprocess.run(git, cwd=ROOT, check=True)
        # With no npm on its path, it leaves out the viewer, which is slow to build.
        pip = [folder / "bin" / "pip", "install", "--quiet", f"{archive}[mcp,rdf]"]
        subprocess.run(pip, env={**os.environ, "PATH": str(folder / "bin")}, check=True)
    return program


def prepare(program: Path, root: Path, size: int) -> tuple[Path, Cost]:
    """A folder with a fresh graph in both formats, and what it cost mykg to adopt its own."""
    folder = root / str(size)
    shutil.rmtree(folder, ignore_errors=True)
    # In a process of its own, because a child's peak memory starts at its parent's.
    generator = Path(__file__).with_name("generate.py")
    subprocess.run([sys.executable, generator, folder, str(size)], check=True)
    return folder, measure(program, ["index"], folder / "mykg.json", patience=1800)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=[*COMMANDS])
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    options = parser.parse_args()
    ours, peer = (
        Path(sys.executable).with_name("mykg"),
        install_peer(options.folder.resolve() / "peer"),
    )

    smallest: dict[str, Cost] = {}
    for size in options.sizes:
        folder, adoption = prepare(ours, options.folder.resolve(), size)
        print(f"\n{size:,} nodes. `mykg index`, once: {adoption}.\n")
        print(f"| Command | mykg | knowledge-worker | Speed-up | Against {options.sizes[0]:,} |")
        print("|---|---|---|---|---|")
        for name in options.only:
            command = COMMANDS[name]
            cost = median(ours, command, folder / "mykg.json", options.runs)
            cells = [name, str(cost), "", ""]
            if name != "show":  # knowledge-worker has none
                theirs = median(peer, command, folder / "knowledge-worker.json", options.runs)
                cells[2:] = str(theirs), f"{theirs.seconds / cost.seconds:.1f}×"
                cells[3] = cells[3] if theirs.megabytes else f"over {cells[3]}"
            cells.append(f"{cost.seconds / smallest.setdefault(name, cost).seconds:.2f}×")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
