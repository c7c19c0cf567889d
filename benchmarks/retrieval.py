"""How often search finds the evidence, and what each lens adds. Prints Markdown tables.

DATA is a folder with four files. Without it, only our own sets are run.

- locomo-tune.json is a list of LoCoMo's first three conversations, and locomo-check.json of the
  next two. Each session becomes a dated note, with a paragraph for each turn. Categories 1 to 4
  are asked, and multi-hop is category 1. A difference of a point or two is noise.
- 2wiki-passages.json has 6,119 of `title` and `text`, each of which becomes a note.
  2wiki-questions.json has 51 of `question` and `titles`.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from question_sets import Case, locomo, ours, two_wiki

from mygraph import Memory
from mygraph.search.profiles import GENERAL, weights_of

NO_MODELS = {"semantic": 0, "rerank": 0}
Graphs = list[tuple[Case, Memory]]


def indexed(cases: Iterable[Case], work: Path, semantic: bool) -> Graphs:
    graphs = []
    for case in cases:
        for name, text in case.notes.items():
            note = work / case.name / "notes" / name
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(text, encoding="utf-8")
        memory = Memory.open(work / case.name / "graph.json")
        memory.add(work / case.name / "notes")
        memory.index(semantic=semantic)
        graphs.append((case, memory))
    return graphs


def marks(graphs: Graphs, **how: object) -> dict[str, float]:
    found = defaultdict(list)
    for case, memory in graphs:
        for question, mark in case.questions:
            for name, value in mark(memory.search(question, 50, "passage", **how)).items():
                found[name].append(value)
    return {name: 100 * statistics.mean(values) for name, values in found.items()}


def variants(semantic: bool) -> dict[str, dict]:
    base = {"weights": NO_MODELS}
    rows: dict[str, dict] = {"keyword alone": {"lens": "keyword"}, "**Base install**": base}
    used = weights_of(GENERAL, {}).keys() - {"keyword", "paraphrase", "type", *NO_MODELS} | {
        "causal"
    }
    rows |= {f"without {lens}": {"weights": NO_MODELS | {lens: 0}} for lens in sorted(used)}
    for lens in ("expansion", "recency"):
        rows[f"with {lens} at 0.3"] = {"weights": NO_MODELS | {lens: 0.3}}
    rows["fused by rank"] = base | {"fusion": "rank"}
    if semantic:
        rows["semantic alone"] = {"lens": "semantic"}
        rows["with semantic"] = {"weights": {"rerank": 0}}
        rows["**With semantic and rerank**"] = {}
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA")
    parser.add_argument("--semantic", action="store_true", help="download and use the models too")
    parser.add_argument("--tune", action="store_true", help="use locomo-tune, not locomo-check")
    parser.add_argument("--work", type=Path, help="keep the graphs here, for the next run")
    options = parser.parse_args()
    sets = {name: ours(name) for name in ("typos", "code", "causal")}
    if options.data:
        talks = options.data / f"locomo-{'tune' if options.tune else 'check'}.json"
        sets = {"LoCoMo": locomo(talks), "2Wiki": two_wiki(options.data)} | sets
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        graphs = {name: indexed(cases, work, options.semantic) for name, cases in sets.items()}
        for number, (label, how) in enumerate(variants(options.semantic).items()):
            row = {
                f"{name} {measure}": f"{value:.1f}"
                for name, each in graphs.items()
                for measure, value in marks(each, **how).items()
            }
            if not number:
                print(f"| | {' | '.join(row)} |\n|{'---|' * (len(row) + 1)}")
            print(f"| {label} | {' | '.join(row.values())} |", flush=True)
        for _, memory in (graph for each in graphs.values() for graph in each):
            memory.close()


if __name__ == "__main__":
    main()
