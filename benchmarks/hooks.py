"""Time the hooks beside `mykg summary`. Linux and macOS.

Whole processes take turns, with a large random graph as the user's own.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from generate import WORDS
from scale import prepare

MYKG = Path(sys.executable).with_name("mykg")
ORDINARY = "Fix the failing test in tests/test_orders.py"


def run(graph: Path, home: Path, event: dict[str, str] | None, *words: str) -> tuple[float, str]:
    # A bare environment: no provider credentials, and no settings of the person running this.
    environment = {"MYGRAPH_PATH": str(graph), "HOME": str(home), "LANG": "C.UTF-8"}
    given = json.dumps({"session_id": str(uuid.uuid4()), "cwd": str(home / "p"), **(event or {})})
    command = [MYKG, *(words or ("hook", "claude-code"))]
    started = time.perf_counter()
    said = subprocess.check_output(command, input=given, env=environment, text=True)
    return time.perf_counter() - started, said


def prompt(text: str) -> dict[str, str]:
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def timings(graph: Path, home: Path, runs: int) -> None:
    with graph.with_name("notes").joinpath("note-7.md").open() as note:
        label = " ".join(note.readline().split()[:5])
    # The commonest words that are still looked up, with the very commonest.
    common = ". ".join(
        " ".join(WORDS[n : n + 9] + WORDS[n + 1000 : n + 1003]) for n in range(0, 54, 9)
    )
    events = {
        "`mykg summary`": None,
        "Prompt, nothing in common with the graph": prompt(ORDINARY),
        "Prompt, a question on one claim": prompt(f"What about {label}?"),
        "Prompt, six sentences of common words": prompt(common),
        "Start": {"hook_event_name": "SessionStart", "source": "startup"},
    }
    times: dict[str, list[float]] = {name: [] for name in events}
    spoke = {}
    # In turns, so that other load on the machine falls on all alike.
    for _ in range(runs + 1):
        for name, event in events.items():
            seconds, spoke[name] = run(graph, home, event, *["summary"] * (event is None))
            times[name].append(seconds)
    print("| Process | Median | Least | Said something |\n|---|---|---|---|")
    for name, (_, *seconds) in times.items():
        middle, said = statistics.median(seconds), "yes" if spoke[name] else "no"
        print(f"| {name} | {middle:.2f} s | {min(seconds):.2f} s | {said} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--folder", type=Path, default=Path(".bench/hooks"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, root = Path(scratch), options.folder.resolve()
        if not (graph := root / str(options.size) / "mykg.json").exists():
            prepare(MYKG, root, options.size)
        run(graph, home, None, "index")
        timings(graph, home, options.runs)


if __name__ == "__main__":
    main()
