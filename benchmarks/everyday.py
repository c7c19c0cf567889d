"""Time everyday jobs as whole processes, beside knowledge-worker or an earlier commit of mykg.

It installs each of those into an environment of its own. Linux and macOS.
"""

import argparse
import shutil
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scale import COMMANDS, RELEASE, ROOT, Cost, install_commit, install_peer, measure, prepare
from sources import HOUR, MYKG, note

FOLDER = ROOT / ".bench/everyday"
QUESTIONS = (
    "what did we decide about the release?",
    "which tasks are still open?",
    "why was the proposal rejected?",
)


class Run(NamedTuple):
    program: Path
    arguments: list[str]
    graph: Path


def compare(name: str, ours: Run, theirs: Run, runs: int) -> None:
    """They take turns, so that a busy minute slows both. The first turn only warms the caches."""
    turns = [(measure(*ours), measure(*theirs)) for _ in range(runs + 1)][1:]
    medians = (
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*turns, strict=True)
    )
    print_row(name, *medians)


def print_heading(other: str) -> None:
    print(f"| Job | mykg | {other} | Ratio of times |\n|---|---|---|---|")


def print_row(name: str, ours: Cost, theirs: Cost) -> None:
    print(f"| {name} | {ours} | {theirs} | {ours.seconds / theirs.seconds:.2f} |", flush=True)


def short(options: argparse.Namespace) -> None:
    """The commands that only read, on a generated graph."""
    peer = install_peer(Path(sys.prefix) / "peer")
    folder, _ = prepare(MYKG, FOLDER, options.nodes)
    query = COMMANDS["query, a rare word"]
    print_heading("knowledge-worker")
    for command in (query, ["show", "source:note-7"], ["summary"], ["context"]):
        nearest = query if command[0] == "show" else command  # knowledge-worker has no `show`.
        ours = Run(MYKG, command, folder / "mykg.json")
        theirs = Run(peer, nearest, folder / "knowledge-worker.json")
        compare(f"`{command[0]}`", ours, theirs, options.runs)


def question(options: argparse.Namespace) -> None:
    """`context QUESTION` on folders of notes, whose claims still wait for review."""
    programs = {MYKG: FOLDER / "now.json", install_commit(options.commit): FOLDER / "then.json"}
    ingest = ["ingest", *map(str, options.notes), "--no-review"]
    print_heading(options.commit)
    print_row("`ingest`", *(measure(each, ingest, programs[each], HOUR) for each in programs))
    for asked in QUESTIONS:
        ours, theirs = (Run(each, ["context", asked], programs[each]) for each in programs)
        compare(f'`context "{asked}"`', ours, theirs, options.runs)


def first_ingest(options: argparse.Namespace) -> None:
    """A folder of generated notes, with all that is proposed accepted. One run each."""
    programs = {MYKG: FOLDER / "now.json", install_commit(options.commit): FOLDER / "then.json"}
    (folder := FOLDER / "vault").mkdir()
    for number in range(options.notes):
        (folder / f"note {number}.md").write_text(note())
    ingest = ["ingest", str(folder), "--auto-accept-all"]
    print_heading(options.commit)
    costs = (measure(each, ingest, programs[each], HOUR) for each in programs)
    print_row(f"First `ingest` of {options.notes:,} notes", *costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--runs", type=int, default=9)
    jobs = parser.add_subparsers(required=True)

    def add(name: str, job: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        added = jobs.add_parser(name, help=job.__doc__)
        added.set_defaults(job=job)
        return added

    add("short", short).add_argument("--nodes", type=int, default=1000)
    add("question", question).add_argument("notes", type=Path, nargs="+", metavar="FOLDER")
    add("ingest", first_ingest).add_argument("--notes", type=int, default=10_000)
    options = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    options.job(options)


if __name__ == "__main__":
    main()
