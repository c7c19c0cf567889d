"""Show that each limit refuses quickly under a memory cap, and what ten times the input costs.

Prints Markdown tables of CPU time and peak memory, for whole mykg processes. Linux.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from generate import WORDS

MB = 2**20
PATIENCE = 200  # CPU seconds for one command
REFUSAL_CAP, GROWTH_CAP = 1024 * MB, 4096 * MB
chance = random.Random(1)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    message: str


def mykg(*arguments: str, cap: int = GROWTH_CAP) -> Cost:
    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))

    here = str(Path.cwd())
    # numpy reserves address space for each thread.
    environment = {"HOME": here, "LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1", "COLUMNS": "999"}
    process = subprocess.Popen(
        [sys.executable, "-m", "mygraph", *arguments],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=restrict,
    )
    message = process.stderr.read().decode().replace(f"{here}/", "").strip()
    _, status, usage = os.wait4(process.pid, 0)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, status, message)


def apart(work: Callable[[], object]) -> None:
    """In another process, since a command's peak memory is never less than this one's."""
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()


def zipped(path: Path, members: Iterable[tuple[str, bytes]]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members:
            archive.writestr(name, data, zipfile.ZIP_DEFLATED if data else zipfile.ZIP_STORED)
    return path


def zip_of_zips(path: Path) -> None:
    zipped(path, [("note.md", b"Decision: use slate")])
    for _ in range(2):
        zipped(path, [("part.zip", path.read_bytes())])


def claiming_51_gb(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("note.md", "")
        archive.infolist()[0].file_size = 51 * 2**30


def zstd_bomb(path: Path) -> None:
    import zstandard

    path.write_bytes(zstandard.compress(b"{}\n" * 10 * MB) * 300)


def sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"words " * 2000)
        file.truncate(5 * 2**30)


def text(head: str, unit: str, count: int, tail: str = "") -> Callable[[Path], object]:
    return lambda path: path.write_text(head + unit * count + tail)


CHAT = '[{"chat_messages": [{"sender": "human", "text": "'
ENTITY = '{"type": "entity", "name": "a", "entityType": "b"'
INGEST, CANDIDATES = ["ingest"], ["ingest", "roof.md", "--candidates-file"]
REFUSALS = {
    "A note of 5 GB": ("a.md", sparse, INGEST),
    "A PDF of 5 GB": ("a.pdf", sparse, INGEST),
    "HTML of 5 GB": ("a.html", sparse, INGEST),
    "HTML with 11 MB of text": ("a.html", text("<p>", "slate roofs", MB), INGEST),
    "HTML nested 20,000 deep": ("a.html", text("", "<div>", 20_000, "slate"), INGEST),
    "A Word file that unpacks to 200 MB": (
        "a.docx",
        lambda path: zipped(path, [("word/document.xml", b"<a/>" * 50 * MB)]),
        INGEST,
    ),
    "A conversation of 11 MB": ("a.json", text(CHAT, "slate roofs", MB, '"}]}]'), INGEST),
    "A conversation's JSON of 200 MB": ("a.json", text(CHAT, "a ", 100 * MB, '"}]}]'), INGEST),
    "A transcript's line of 200 MB": ("a.jsonl", text('{"a": "', "a ", 100 * MB), INGEST),
    "A transcript that unpacks to 9 GB": ("a.jsonl.zst", zstd_bomb, INGEST),
    "An export nested a million deep": ("a.json", text("", "[", MB), INGEST),
    "A zip of 500,001 files": (
        "a.zip",
        lambda path: zipped(path, ((f"{number}.md", b"") for number in range(500_001))),
        INGEST,
    ),
    "A zip of 51 GB": ("a.zip", claiming_51_gb, INGEST),
    "A zip packed 1,000 to 1": ("a.zip", lambda p: zipped(p, [("a.md", b"a" * 99 * MB)]), INGEST),
    "A zip in a zip in a zip": ("a.zip", zip_of_zips, INGEST),
    "Candidates of 5 GB": ("a.json", sparse, CANDIDATES),
    "Candidates nested a million deep": ("a.json", text("", '{"a":', MB), CANDIDATES),
    "An import's line of 200 MB": ("a.jsonl", text(ENTITY + "}\n", "a ", 100 * MB), ["import"]),
    "An import nested 900 deep": (
        "a.jsonl",
        text(ENTITY, ',"a":{"b":1', 900, "}" * 901),
        ["import"],
    ),
    "A graph file nested a million deep": ("a.json", text("", '{"a":', MB), ["import"]),
}


def words(count: int) -> str:
    return " ".join(chance.choices(WORDS[:5000], k=count))


def prose(_: int = 0) -> str:
    return "".join(f"{words(14).capitalize()}. " for _ in range(10)) + f"We chose {words(5)}. "


def han(count: int) -> str:
    return "".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(count))


# The larger size, and what is repeated up to it.
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "A note": (10 * MB, lambda n: f"## {words(3)}\n\n{prose()}\n\n- {words(9)}\n- {words(9)}\n\n"),
    "One line": (2 * MB, prose),
    "Lists nested 200 deep": (MB // 2, lambda n: f"{'  ' * (n % 200)}- {words(9)}\n"),
    "Quotes nested 200 deep": (MB // 2, lambda n: f"{'>' * (n % 200)} {words(9)}\n"),
    "Front matter nested 500 deep": (MB, lambda n: f"---\nkey{n}: {'[' * 500}\n---\n"),
    "Brackets": (MB, lambda _: "[[a]("),
    "Asterisks": (MB // 2, lambda _: "*a **"),
    "Backticks": (MB, lambda _: "`a ``"),
    "One word, repeated": (MB, lambda _: "slate "),
    "One long word": (MB, lambda _: "slate"),
    "Chinese, on one line": (MB, lambda n: f"{'我们决定' * (n % 20 == 0)}{han(25)}。"),
}


def write_note(path: Path, unit: Callable[[int], str], size: int) -> None:
    with path.open("wb") as file:
        file.write(b"Decision: use slate for the roof\n\n" * (unit(0)[:3] != "---"))
        for piece in (unit(number).encode() for number in itertools.count()):
            if file.tell() + len(piece) > size - 100:
                return
            file.write(piece)


def costs_of(unit: Callable[[int], str], size: int) -> list[Cost]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_note(note := Path("roof.md"), unit, size)
        ingest = mykg("ingest", note.name, "--auto-accept-high")
        looks = mykg("search", "slate roof"), mykg("context", "slate roof")
        # Every quote has then moved, and must be found again.
        apart(lambda: note.write_bytes(b"\n" + note.read_bytes()))
        return [ingest, *looks, mykg("check")]


def refusals(only: str) -> None:
    print("| Input | CPU | Memory | Message |\n|---|--:|--:|---|")
    for title in (title for title in REFUSALS if only in title):
        name, make, command = REFUSALS[title]
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            Path("roof.md").write_text("Decision: use slate for the roof\n")
            apart(lambda make=make, name=name: make(Path(name)))
            cost = mykg(*command, name, cap=REFUSAL_CAP)
        said = [line for line in cost.message.splitlines() if name in line and cost.status == 256]
        message = said[0] if said else f"**Not refused:** {json.dumps(cost.message[-200:])}"
        print(
            f"| {title} | {cost.seconds:.1f} s | {cost.megabytes:.0f} MB | {message} |", flush=True
        )


def growth(only: str) -> None:
    print("| Input | Size | ingest | search | context | check, after an edit |")
    print("|---|--:|---|---|---|---|")
    for title in (title for title in SHAPES if only in title):
        size, unit = SHAPES[title]
        cells = [
            f"**failed:** {json.dumps(large.message[-200:])}"
            if small.status or large.status
            else f"{small.seconds:.1f} → {large.seconds:.1f} s, "
            f"{small.megabytes:.0f} → {large.megabytes:.0f} MB"
            for small, large in zip(costs_of(unit, size // 10), costs_of(unit, size), strict=True)
        ]
        print(
            f"| {title} | {size / MB / 10:g} → {size / MB:g} MB | {' | '.join(cells)} |", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=("refusals", "growth"))
    parser.add_argument("--only", default="", help="the rows whose titles hold these words")
    options = parser.parse_args()
    for table in (refusals, growth):
        if options.table in (None, table.__name__):
            table(options.only)
            print()
