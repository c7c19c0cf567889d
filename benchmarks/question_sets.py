"""Question sets as folders of notes, and what a search's hits score on them."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from mygraph.search.hits import Hit

OURS = Path(__file__).parent / "sets"
Marks = dict[str, float]


@dataclass(frozen=True)
class Case:
    """The notes of one graph, and its questions, each with a way to mark the hits."""

    name: str
    notes: dict[str, str]
    questions: list[tuple[str, Callable[[list[Hit]], Marks]]]


def locomo(path: Path) -> Iterator[Case]:
    for sample in json.loads(path.read_bytes()):
        talk, notes, places = sample["conversation"], {}, {}
        for key in filter(re.compile(r"session_\d+").fullmatch, talk):
            day = datetime.strptime(talk[f"{key}_date_time"].partition(" on ")[2], "%d %B, %Y")
            lines = ["---", f"date: {day:%Y-%m-%d}", "---"]
            for turn in talk[key]:
                image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                lines += ["", " ".join(f"{turn['speaker']}: {turn['text']}{image}".split())]
                places[turn["dia_id"]] = f"{key}.md", len(lines)
            notes[f"{key}.md"] = "\n".join(lines) + "\n"
        questions = []
        for qa in sample["qa"]:
            ids = re.split(r"[;,\s]+", " ".join(qa["evidence"]))
            if qa["category"] <= 4 and (wanted := {places[key] for key in ids if key in places}):
                mark = partial(_turns, wanted, set(places.values()), qa["category"] == 1)
                questions.append((qa["question"], mark))
        yield Case(sample["sample_id"], notes, questions)


def two_wiki(folder: Path) -> Iterator[Case]:
    passages = json.loads((folder / "2wiki-passages.json").read_bytes())
    files = {passage["title"]: f"{number}.md" for number, passage in enumerate(passages)}
    notes = {files[each["title"]]: f"# {each['title']}\n\n{each['text']}\n" for each in passages}
    questions = [
        (each["question"], partial(_notes, {files[title] for title in each["titles"]}))
        for each in json.loads((folder / "2wiki-questions.json").read_bytes())
    ]
    yield Case("2wiki", notes, questions)


def ours(name: str) -> Iterator[Case]:
    data = json.loads((OURS / f"{name}.json").read_bytes())
    questions = [(each["question"], partial(first, each["answer"])) for each in data["questions"]]
    yield Case(name, data["files"], questions)


def first(answer: str, hits: list[Hit]) -> Marks:
    return {"first": any(answer in hit.text for hit in hits[:1])}


def _turns(wanted: set, turns: set, is_multi_hop: bool, hits: list[Hit]) -> Marks:
    lines = ((Path(h.path).name, n) for h in hits for n in range(h.line, h.end_line + 1))
    covered = [place for place in dict.fromkeys(lines) if place in turns][:10]
    recall = len(wanted.intersection(covered)) / len(wanted)
    marks = {"turn R@10": recall, **_notes({note for note, _ in wanted}, hits)}
    return marks | {"multi-hop": recall} if is_multi_hop else marks


def _notes(wanted: set[str], hits: list[Hit]) -> Marks:
    found = [*dict.fromkeys(Path(hit.path).name for hit in hits)][:5]
    return {"note R@5": len(wanted.intersection(found)) / len(wanted)}
