"""How long a first review is, and how soon it reaches what is recent, for each folder of notes."""

import argparse
import tempfile
from datetime import date, timedelta
from pathlib import Path

from mygraph.changes.ingest.run import ingest
from mygraph.changes.review.pressing import RECENT_DAYS
from mygraph.changes.review.steps import steps_of
from mygraph.open_graph import OpenGraph
from mygraph.search.threads import tables

FIRST_STEPS = 40


def measure(folder: Path, scratch: Path) -> list[object]:
    graph = OpenGraph(scratch / f"{folder.name}.json")
    ingest(graph, folder)
    store = graph.store
    steps = store.read(lambda it: steps_of(it, store.inbox().waiting()))
    days = {item.day for item in store.read(lambda it: tables.select(it, "day != ''"))}
    since = (date.fromisoformat(max(days)) - timedelta(RECENT_DAYS)).isoformat() if days else ""
    recent = [
        number
        for number, step in enumerate(steps)
        for claim in step.claims
        if claim.day >= since and (node := claim.row.candidate.node)
        if node.type == "decision" or (node.is_task and not node.is_done)
    ]
    covered = f"{sum(number < FIRST_STEPS for number in recent)} of {len(recent)}"
    notes = max(len(days), len([*folder.rglob("*.md")]))
    asked = sum(not step.is_old for step in steps)
    return [folder.name, notes, store.inbox().tally(), len(steps), asked, covered]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    print("| Set | Notes or entries | Waiting | Steps | Before the old | Recent, in 40 steps |")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in parser.parse_args().folders:
            print("", *measure(folder, Path(scratch)), "", sep=" | ")


if __name__ == "__main__":
    main()
