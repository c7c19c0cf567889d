"""Measure the whole extractor on each set, with a classifier that has not seen that set."""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus import OWN, Label, LabelledNote, read_sets

from mygraph.core.proof.validate import validate
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import HIGH, STATEMENT_TYPES
from mygraph.extract.rules import RulesExtractor
from mygraph.extract.rules.classifier import Classifier


@dataclass(frozen=True)
class Claim:
    node: Node
    note: LabelledNote
    line: int
    labels: list[Label]  # of the sentences that it quotes

    @property
    def kind(self) -> str:
        return "task" if self.node.is_task else self.node.type

    @property
    def is_labelled_so(self) -> bool:
        return any(label.kind.replace("lesson", "finding") == self.kind for label in self.labels)


def claims_in(notes: Sequence[LabelledNote], classifier: Classifier) -> Iterator[Claim]:
    extractor = RulesExtractor(lambda _: (), classifier=classifier)
    proposals = extractor.extract([note.document for note in notes])
    for note, proposal in zip(notes, proposals, strict=True):
        source = Node("source:note", "source", "", path=note.document.path)
        for found in validate(proposal, source, note.document.source, lambda _: None).candidates:
            if found.node and found.type in STATEMENT_TYPES and (proof := found.edges[0].proof):
                labels = note.labels_in(Span(proof.start, proof.end))
                yield Claim(found.node, note, proof.line, labels)


def recall(notes: Sequence[LabelledNote], claims: Sequence[Claim], *, borderline: bool) -> str:
    """Of the decisions and open tasks, those that a decision or a task quotes."""
    wanted = {
        (note.document.path, label.matter)
        for note in notes
        for label in note.labels
        if label.code in "DT" and (borderline or not label.is_borderline)
    }
    found = {
        (claim.note.document.path, label.matter)
        for claim in claims
        for label in claim.labels
        if claim.kind in ("decision", "task")
    }
    return share(len(found & wanted), len(wanted))


def agreement(claims: Sequence[Claim]) -> str:
    return share(sum(claim.is_labelled_so for claim in claims), len(claims))


def share(part: int, whole: int) -> str:
    return f"{part / whole:.0%} of {whole}" if whole else "–"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="the folder of the public sets")
    parser.add_argument("folds", type=Path, help="as train.py wrote it")
    parser.add_argument("--draw", type=int, default=0, help="list this many claims of each set")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Set | Found | With the borderline | Claims as labelled | Of high confidence |")
    for name, notes in read_sets(options.notes).items():
        if name.startswith(OWN):
            continue
        classifier = Classifier(**json.loads((options.folds / f"{name}.json").read_bytes()))
        claims = [*claims_in(notes, classifier)]
        distinct = [*{claim.node.id: claim for claim in claims}.values()]
        found = (recall(notes, claims, borderline=each) for each in (False, True))
        high = [claim for claim in distinct if claim.node.confidence == HIGH]
        print("", name, *found, agreement(distinct), agreement(high), "", sep=" | ")
        for claim in random.Random(options.seed).sample(distinct, min(options.draw, len(distinct))):
            place = f"{claim.note.document.path}:{claim.line}"
            print(claim.kind, claim.node.confidence, claim.node.label, place, sep="\t")


if __name__ == "__main__":
    main()
