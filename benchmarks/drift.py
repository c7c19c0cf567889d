"""Does `check` report just the quotes that were altered? It works on a copy of the notes.

A word is changed in a tenth of the quoted lines. Then sections are shuffled, and notes renamed.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

MYKG = Path(sys.executable).with_name("mykg")
STATEMENTS = ("decision:", "goal:", "question:", "idea:", "finding:", "preference:", "blocker:")
chance = random.Random(1)


def altered(text: str, quote: str) -> str:
    """Only a quote that stands once in its note is sure to be gone."""
    words = [*re.finditer(r"(?<= )[a-z]{4,}(?= )", quote)]
    if not words or text.count(quote) != 1:
        return text
    word = chance.choice(words)
    return text.replace(quote, f"{quote[: word.start()]}quartz{quote[word.end() :]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    given = parser.parse_args().notes
    with tempfile.TemporaryDirectory() as scratch:
        notes = shutil.copytree(given, Path(scratch, "notes"))

        def mykg(*words: str | Path) -> dict:
            environment = {"MYGRAPH_PATH": f"{scratch}/g.json", "HOME": scratch, "LANG": "C.UTF-8"}
            done = subprocess.run([MYKG, *words, "--json"], env=environment, capture_output=True)
            return json.loads(done.stdout)

        mykg("ingest", notes, "--auto-accept-all")
        graph, quotes = mykg("dump"), defaultdict(list)
        for edge in graph["edges"]:
            if edge["type"] == "MENTIONED_IN" and edge["src"].startswith(STATEMENTS):
                quotes[Path(graph["nodes"][edge["dst"]]["path"])].append(edge)
        gone = set()
        for path, edges in quotes.items():
            text = before = path.read_text("utf-8")
            for edge in edges:
                text = altered(text, edge["excerpt"]) if chance.random() < 0.1 else text
            gone |= {e["src"] for e in edges if e["excerpt"] in before and e["excerpt"] not in text}
            first, *sections = re.split(r"(?m)^(?=## )", f"{text}\n\n")
            chance.shuffle(sections)
            path.write_text("".join([first, *sections]), "utf-8")
            if chance.random() < 0.3:
                path.rename(path.with_stem(f"{path.stem} moved"))
        problems = mykg("check")["problems"]
    reported = {each["id"] for each in problems if each["id"].startswith(STATEMENTS)}
    print(
        f"{sum(map(len, quotes.values())):,} quotes of statements; {len(gone)} claims lost one. "
        f"Reported: {len(gone & reported)} of those, and {len(reported - gone)} others."
    )
    print(*sorted(gone ^ reported), sep="\n")


if __name__ == "__main__":
    main()
