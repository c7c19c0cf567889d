"""Draw the decisions, questions and goals that are to be labelled, from what the rules find."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from mygraph import Memory

JUDGED = ("decision", "question", "goal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with Memory.open(path := Path(scratch, "graph.json")) as memory:
            memory.ingest(options.notes, accept="all")
        graph = json.loads(path.read_bytes())
    nodes = graph["nodes"]
    said = {edge["src"]: edge for edge in graph["edges"] if edge["type"] == "MENTIONED_IN"}
    found = sorted(key for key in said if nodes[key]["type"] in JUDGED)
    print(f"{len(found):,} found.\n")
    for key in random.Random(options.seed).sample(found, min(options.size, len(found))):
        place = f"{nodes[said[key]['dst']]['label']}:{said[key]['proof']['line']}"
        print(f"[{nodes[key]['type']}] {nodes[key]['label']}  ({place})")


if __name__ == "__main__":
    main()
