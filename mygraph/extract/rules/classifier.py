"""What a sentence states, by logistic regression. training/README.md is the model card."""

import json
import sys
from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import repeat
from math import exp, log

NOTHING, LESSON = "nothing", "lesson"
WEIGHTS = "weights.json"
SCALE = 100  # Weights are stored as whole hundredths.
# The features of which a long sentence has more. They are damped, or it would shout.
COUNTED = ("word:", "words:", "role:", "roles:")
_MIDDLE = 2**31
_USUAL_COUNT = 50
_KIN = {"decision": "task", "task": "decision"}

Scores = dict[str, float]  # by kind, adding up to 1


@dataclass(frozen=True)
class Classifier:
    kinds: Sequence[str]
    bias: Sequence[int]
    weights: Mapping[str, Sequence[int]]  # by feature, one for each kind
    # By kind, the slope and offset that fit its score to how often it was right on unseen notes.
    calibration: Mapping[str, Sequence[float]]

    def scores(self, features: Collection[str]) -> Scores:
        counted = [name for name in features if name.startswith(COUNTED)]
        spared = 1 - damping_of(len(counted))
        sums = zip(self.bias, self._sum(features), self._sum(counted), strict=True)
        logits = [(bias + whole - spared * part) / SCALE for bias, whole, part in sums]
        top = max(logits)
        odds = [exp(logit - top) for logit in logits]
        total = sum(odds)
        return {kind: each / total for kind, each in zip(self.kinds, odds, strict=True)}

    def chance(self, kind: str, scores: Scores) -> float:
        """That a sentence with these scores is of this kind."""
        slope, offset = self.calibration[kind]
        return 1 / (1 + exp(-slope * log_odds(kind, scores) - offset))

    def _sum(self, features: Collection[str]) -> Sequence[int]:
        """A feature's weights are packed into one integer, so that one addition adds them all."""
        total = sum(map(self._packed.get, features, repeat(0)), self._middle)
        lanes = memoryview(total.to_bytes(4 * len(self.kinds), sys.byteorder)).cast("I")
        return [lane - _MIDDLE for lane in lanes]

    @cached_property
    def _packed(self) -> dict[str, int]:
        return {name: _pack(row) - self._middle for name, row in self.weights.items()}

    @cached_property
    def _middle(self) -> int:
        return _pack([0] * len(self.kinds))


def _pack(row: Sequence[int]) -> int:
    return int.from_bytes(array("I", [weight + _MIDDLE for weight in row]), sys.byteorder)


def damping_of(count: int) -> float:
    return float((_USUAL_COUNT / max(count, _USUAL_COUNT // 2)) ** 0.5)


def log_odds(kind: str, scores: Scores) -> float:
    """A sentence that is torn between a decision and a task is still very likely one of them."""
    kin = scores[_KIN[kind]] / 2 if kind in _KIN else 0
    score = min(max(scores[kind] + kin, 1e-6), 1 - 1e-6)
    return log(score / (1 - score))


@cache
def trained() -> Classifier:
    return Classifier(**json.loads(files(__package__).joinpath(WEIGHTS).read_bytes()))
