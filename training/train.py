"""Train the classifier. Each set is also left out in turn, to calibrate it and to measure it."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from corpus import HERE, OWN, LabelledNote, read_sets
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from mygraph.extract.rules import RulesExtractor, classifier
from mygraph.extract.rules.classifier import COUNTED, LESSON, NOTHING, SCALE, Classifier
from mygraph.extract.rules.features import NoteFeatures
from mygraph.extract.rules.sentences import read_sentences

STRENGTH = 0.15  # the inverse of the L2 penalty
# A feature with a larger scale is penalised less. These carry over best to other people's notes.
SCALES = {"phrase": 4, "under": 2, "word": 1.5, "parent word": 1.5}
SCALES |= dict.fromkeys(("words", "role", "early", "phrases", "marker"), 1)
SCALES |= dict.fromkeys(("title words", "title share", "code title words", "code installs"), 2)
OTHER_SCALE = 0.5
BORDERLINE_WEIGHT, OWN_WEIGHT = 0.5, 0.7
OWN_CALIBRATION_WEIGHT = 0.2  # Our notes are tidier than real ones, and would flatter it.
SMALLEST_WEIGHT = 3  # hundredths


@dataclass(frozen=True)
class Example:
    set_name: str
    features: set[str]
    kind: str
    weight: float
    calibration_weight: float


def examples_of(name: str, notes: Sequence[LabelledNote]) -> Iterator[Example]:
    found = []
    drafts = RulesExtractor(lambda _: ()).drafts([note.document for note in notes])
    for note, draft in zip(notes, drafts, strict=True):
        sentences = read_sentences(draft)
        reader = NoteFeatures(draft.outline, sentences)
        for block in (block for block in sentences if block.speaker != "assistant"):
            for sentence, features in reader.of_block(block):
                label = next(iter(note.labels_in(sentence.span)), None)
                found.append((note.document.text_of(sentence.span), features, label))
    # Minutes carry lines over from week to week, which must not count as that many examples.
    repeats = Counter(text for text, _, _ in found)
    for text, features, label in found:
        once, is_own = repeats[text] ** -0.8, name.startswith(OWN)
        doubt = BORDERLINE_WEIGHT if label and label.is_borderline else 1
        yield Example(
            name,
            features,
            label.kind if label else NOTHING,
            weight=once * doubt * (OWN_WEIGHT if is_own else 1),
            calibration_weight=once * (OWN_CALIBRATION_WEIGHT if is_own else 1),
        )


def scale_of(feature: str) -> float:
    if "&" in feature:
        return 1 if "&phrase" in feature else OTHER_SCALE
    return SCALES.get(feature.partition(":")[0], OTHER_SCALE)


class Trainer:
    def __init__(self, sets: dict[str, list[LabelledNote]]) -> None:
        self.examples = [each for name in sets for each in examples_of(name, sets[name])]
        counts = Counter(name for example in self.examples for name in example.features)
        self._names = sorted(name for name, count in counts.items() if count >= 3)
        self._scales = np.array([scale_of(name) for name in self._names])
        self._sets = np.array([example.set_name for example in self.examples])
        self._kinds = np.array([example.kind for example in self.examples])
        self._weights = np.array([example.weight for example in self.examples])
        self._matrix = self._as_matrix()

    def fit(self, left_out: Sequence[str] = ()) -> Classifier:
        rows = ~np.isin(self._sets, left_out)
        columns = self._shared_features(rows)
        model = LogisticRegression(C=STRENGTH, max_iter=300, tol=2e-4)
        model.fit(self._matrix[rows][:, columns], self._kinds[rows], self._weights[rows])
        table = np.rint(SCALE * model.coef_ * self._scales[columns]).astype(int).T
        weights = {
            self._names[column]: row.tolist()
            for column, row in zip(columns, table, strict=True)
            if abs(row).max() >= SMALLEST_WEIGHT
        }
        bias = np.rint(SCALE * model.intercept_).astype(int).tolist()
        return Classifier(model.classes_.tolist(), bias, weights, {})

    def folds(self) -> dict[str, Classifier]:
        """For each set, a classifier that has not seen it. Our own sets go in two halves."""
        names = sorted(set(self._sets))
        own = [name for name in names if name.startswith(OWN)]
        groups = [*([name] for name in names if name not in own), own[::2], own[1::2]]
        return {name: fitted for group in groups for fitted in [self.fit(group)] for name in group}

    def calibrated(self, model: Classifier, unseen: Sequence[tuple[Example, dict]]) -> Classifier:
        """Platt scaling of each kind, on scores from classifiers that had not seen the note."""
        calibration = {}
        for kind in (kind for kind in model.kinds if kind not in (NOTHING, LESSON)):
            near = [(example, scores) for example, scores in unseen if scores[kind] > 0.1]
            fitted = LogisticRegression().fit(
                [[classifier.log_odds(kind, scores)] for _, scores in near],
                [example.kind == kind for example, _ in near],
                [example.calibration_weight for example, _ in near],
            )
            calibration[kind] = [round(fitted.coef_[0, 0], 2), round(fitted.intercept_[0], 2)]
        return replace(model, calibration=calibration)

    def unseen_scores(self, folds: dict[str, Classifier]) -> list[tuple[Example, dict]]:
        return [(each, folds[each.set_name].scores(each.features)) for each in self.examples]

    def _as_matrix(self) -> sparse.csr_array:
        index = {name: number for number, name in enumerate(self._names)}
        columns, values, ends = [], [], [0]
        for example in self.examples:
            damping = classifier.damping_of(sum(f.startswith(COUNTED) for f in example.features))
            for name in sorted(example.features & index.keys()):
                columns.append(index[name])
                values.append(damping if name.startswith(COUNTED) else 1)
            ends.append(len(columns))
        scaled = np.array(values) * self._scales[columns]
        return sparse.csr_array((scaled, columns, ends), dtype=np.float32)

    def _shared_features(self, rows: np.ndarray) -> np.ndarray:
        """What only one set has is its project's jargon, and no use on anyone else's notes."""
        in_sets = sum(self._matrix[self._sets == name].sum(0) > 0 for name in set(self._sets[rows]))
        return np.flatnonzero((in_sets >= 2) & (self._matrix[rows].count_nonzero(0) >= 4))


def write(model: Classifier, path: Path) -> None:
    """One feature a line, so that it can be read."""
    text = json.dumps(asdict(model), separators=(",", ":"), ensure_ascii=False)
    path.write_text(text.replace('],"', '],\n"') + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="the folder of the public sets")
    parser.add_argument("--folds", type=Path, help="a folder for evaluate.py's classifiers")
    options = parser.parse_args()
    trainer = Trainer(read_sets(options.notes))
    folds = trainer.folds()
    unseen = trainer.unseen_scores(folds)
    shipped = HERE.parent / "mygraph/extract/rules" / classifier.WEIGHTS
    write(model := trainer.calibrated(trainer.fit(), unseen), shipped)
    print(f"{len(trainer.examples):,} sentences, {len(model.weights):,} features.")
    for name in folds if options.folds else ():
        others = [pair for pair in unseen if pair[0].set_name != name]
        options.folds.mkdir(parents=True, exist_ok=True)
        write(trainer.calibrated(folds[name], others), options.folds / f"{name}.json")


if __name__ == "__main__":
    main()
