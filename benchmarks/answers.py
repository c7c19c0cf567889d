"""How often `context` holds the evidence for a question about notes, beside grep and plain BM25.

Each line of QUESTIONS is a JSON object: `notes` (a folder in NOTES), `q`, `kind` and `evidence`, a
list of `quote`s that is empty if the notes have no answer. One of the kind "current" may also list
`outdated` quotes. Prints Markdown tables.
"""

import argparse
import json
import re
import sqlite3
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from mygraph import Memory
from mygraph.assistants.hooks.prose import paragraphs
from mygraph.core.printing import without_addresses
from mygraph.core.vocabulary import USER
from mygraph.core.words import STOP_WORDS, words
from mygraph.search.context.briefing import QUERY_BUDGET
from mygraph.search.context.reminders import reminders
from mygraph.search.tokens import tokens

CHUNK, GREP_AFTER = 800, 6


def bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def held(text: str, quotes: list[dict]) -> list[bool]:
    return [bare(each["quote"]) in bare(text) for each in quotes]


def within_budget(pieces: list[str]) -> str:
    text = ""
    for piece in pieces:
        if tokens(text + piece) > QUERY_BUDGET:
            break
        text += piece + "\n"
    return text


class Baselines:
    """Both get the notes without the addresses of links, as a context has them."""

    def __init__(self, folder: Path) -> None:
        files = sorted(folder.rglob("*.md"), reverse=True)
        self.notes = {f.name: without_addresses(f.read_text(encoding="utf-8")) for f in files}
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE VIRTUAL TABLE chunks USING fts5 (text, tokenize = porter)")
        for name, text in self.notes.items():
            chunks = re.findall(rf"(?s).{{1,{CHUNK}}}(?:\n|\Z)|.{{{CHUNK}}}", text)
            self.db.executemany(
                "INSERT INTO chunks VALUES (?)", zip(f"{name}\n{c}" for c in chunks)
            )

    def bm25(self, question: str) -> str:
        wanted = " OR ".join(f'"{word}"' for word in words(question) if word not in STOP_WORDS)
        query = "SELECT text FROM chunks WHERE chunks MATCH ? ORDER BY rank LIMIT 50"
        return within_budget([text for (text,) in self.db.execute(query, (wanted or '""',))])

    def grep(self, question: str) -> str:
        """`grep -i -A6` for the question's rarest word that occurs, the newest note first."""
        whole = "\n".join(self.notes.values()).casefold()
        found = [w for w in words(question) if w not in STOP_WORDS and len(w) > 2 and w in whole]
        word = min(found, key=whole.count, default="\0")
        pieces = []
        for name, text in self.notes.items():
            lines = text.split("\n")
            hits = [at for at, line in enumerate(lines) if word in line.casefold()]
            shown = sorted({at + n for at in hits for n in range(GREP_AFTER + 1)})
            pieces += [name] if hits else []
            pieces += [lines[at] for at in shown if at < len(lines)]
        return within_budget(pieces)


def hook(memory: Memory, prompt: str) -> str:
    """What the prompt hook adds, in a conversation that has been given nothing yet."""
    said = [sentence.text for paragraph in paragraphs(prompt) for sentence in paragraph]
    # As in a project, where the user's own graph is given the least.
    scopes = [replace(scope, name=USER) for scope in memory._graph.scopes()]
    context = reminders(scopes, said, 3, lambda _: False)
    return str(context) if context.contents else ""


def marks(question: dict, memory: Memory, baselines: Baselines) -> dict[str, bool]:
    context, evidence = memory.context(question["q"]), question["evidence"]
    if not evidence:
        return {"No answer, rightly": context.is_doubtful}
    found = held(str(context), evidence)
    row = {
        "Evidence": any(found),
        "All of it": all(found),
        "BM25": any(held(baselines.bm25(question["q"]), evidence)),
        "grep": any(held(baselines.grep(question["q"]), evidence)),
        "No answer, wrongly": context.is_doubtful,
        "Hook": any(held(hook(memory, question["q"]), evidence)),
    }
    if "outdated" in question:
        row["Outdated alone"] = any(held(str(context), question["outdated"])) and not any(found)
    return row


def table(rows: dict[str, list[dict[str, bool]]]) -> None:
    names = ["Evidence", "All of it", "BM25", "grep"]
    names += [
        "No answer, rightly",
        "No answer, wrongly",
        "Outdated alone",
        "Hook",
        "Hook on coding",
    ]
    print(f"\n| | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for label, every in rows.items():
        asked = Counter(name for row in every for name in row)
        passed = Counter(name for row in every for name in row if row[name])
        cells = (f"{passed[name]}/{asked[name]}" if asked[name] else "" for name in names)
        print(f"| {label} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, metavar="NOTES")
    parser.add_argument("questions", type=Path, nargs="+", metavar="QUESTIONS")
    parser.add_argument("--semantic", action="store_true", help="download and use the models too")
    parser.add_argument("--accept", default="none", help="which claims to accept: none, high, all")
    parser.add_argument("--work", type=Path, help="keep the graphs here, for the next run")
    parser.add_argument("--misses", action="store_true", help="list the questions that fail")
    parser.add_argument("--coding", type=Path, help="ordinary prompts, one a line, for the hook")
    options = parser.parse_args()
    sets = defaultdict(list)
    for path in options.questions:
        for question in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            sets[question["notes"]].append(question)
    by_set, by_kind = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for name, questions in sets.items():
            baselines = Baselines(options.notes / name)
            with Memory.open((options.work or Path(scratch)) / f"{name}.json") as memory:
                memory.ingest(options.notes / name, accept=options.accept)
                memory.index(semantic=options.semantic)
                for question in questions:
                    row = marks(question, memory, baselines)
                    by_set[name].append(row)
                    by_kind[question["kind"]].append(row)
                    if options.misses and not row.get("Evidence", row.get("No answer, rightly")):
                        print(f"{name}, {question['kind']}: {question['q']}")
                for prompt in options.coding.read_text().splitlines() if options.coding else ():
                    by_set[name].append({"Hook on coding": bool(hook(memory, prompt))})
    table(by_set | {"**All**": [row for rows in by_set.values() for row in rows]})
    table(by_kind)


if __name__ == "__main__":
    main()
