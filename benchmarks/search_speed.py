"""Time warm searches beside bare FTS5 queries, as the number of passages grows. Linux and macOS.

Each passage is two sentences drawn from the LoCoMo and 2Wiki files in DATA, and the questions are
theirs. With --semantic the query is embedded by the real model, but the passages' vectors are
random: comparing them costs the same, and making them does not take half an hour.
"""

import argparse
import multiprocessing
import random
import re
import resource
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from question_sets import locomo, two_wiki
from scale import measure

from mygraph.open_graph import OpenGraph
from mygraph.search import lookup, models
from mygraph.search.request import Ranking
from mygraph.search.searcher import Searcher
from mygraph.search.terms import terms
from mygraph.store.layout import Layout
from mygraph.store.reader import Reader

PER_NOTE = 25


def write_notes(folder: Path, sentences: list[str], size: int) -> list[str]:
    rng = random.Random(size)
    passages = [" ".join(rng.sample(sentences, 2)) for _ in range(size)]
    folder.mkdir(parents=True)
    for number in range(size // PER_NOTE):
        day = date(2022, 1, 1) + timedelta(rng.randrange(700))
        text = "\n\n".join(passages[number * PER_NOTE :][:PER_NOTE])
        (folder / f"n{number}.md").write_text(f"---\ndate: {day}\n---\n{text}\n", encoding="utf-8")
    return passages


def mean_ms(ask: Callable[[str], object], questions: list[str]) -> float:
    def timed(question: str) -> float:
        started = time.perf_counter()
        ask(question)
        return 1000 * (time.perf_counter() - started)

    ask("to warm up")
    return statistics.mean(map(timed, questions))


def bare(path: Path, passages: list[str], questions: list[str]) -> float:
    db = sqlite3.connect(path)
    db.execute("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = porter)")
    db.executemany("INSERT INTO t VALUES (?)", zip(passages))
    db.commit()
    query = "SELECT text FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
    return mean_ms(lambda q: db.execute(query, (" OR ".join(terms(q)),)).fetchall(), questions)


def warm(graph: Path, questions: list[str], rerank: float) -> str:
    with OpenGraph(graph) as memory:
        mean = mean_ms(
            lambda q: lookup.search(memory.search, q, ranking=Ranking(weights={"rerank": rerank})),
            questions,
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{mean:.0f} ms, {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB"


def add_random_vectors(graph: Path) -> None:
    store, searcher = Reader(Layout(graph)), Searcher(Layout(graph), {})
    searcher.semantic_models.set_up(models.DEFAULTS, print)
    (model,) = searcher.semantic_models.embeddings()
    keys = np.unique(store.read(searcher.corpus).traits["meaning"])
    rng = np.random.default_rng(0)
    for batch in np.array_split(keys, len(keys) // 125):
        vectors = rng.normal(size=(len(batch), model.encoder.dimensions))
        model.vectors.add(batch, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def apart(work: Callable[..., object], *arguments: object) -> object:
    """In a process of its own, so that its memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--semantic", action="store_true")
    options = parser.parse_args()
    cases = [*locomo(options.data / "locomo-tune.json"), *two_wiki(options.data)]
    lines = (line for case in cases for note in case.notes.values() for line in note.split("\n"))
    sentences = [s for line in lines for s in re.split(r"(?<=[.?!]) ", line) if " " in s[8:]]
    sentences = [sentence for sentence in sentences if sentence[0].isalpha()]
    questions = [question for case in cases for question, _ in case.questions][::3]
    print("| Passages | `add` | Bare FTS5 | Search | With semantic | With rerank too |")
    print("|---|---|---|---|---|---|")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder, graph = Path(scratch, "notes"), Path(scratch, "graph.json")
            passages = write_notes(folder, sentences, size)
            mykg = Path(sys.executable).with_name("mykg")
            cells = [f"{size:,}", measure(mykg, ["add", str(folder)], graph, 3600)]
            cells.append(f"{bare(Path(scratch, 'bare.sqlite'), passages, questions):.1f} ms")
            cells.append(apart(warm, graph, questions, 0))
            if options.semantic:
                apart(add_random_vectors, graph)
                cells += [apart(warm, graph, questions, 0), apart(warm, graph, questions[::5], 0.5)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
