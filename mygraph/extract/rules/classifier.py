"""What a sentence states, by logistic regression. training/README.md is the model card."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import exp, log

NOTHING, LESSON = "nothing", "lesson"
WEIGHTS = "weights.json"
SCALE = 100  # Weights are stored as whole hundredths.
# The features of which a long sentence has more. They are damped, or it would shout.
COUNTED = ("word:", "words:", "role:", "roles:")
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
        damping = damping_of(len(counted))
        part, whole = self._sum(counted), self._sum(features)
        logits = [
            (bias + total - (1 - damping) * damped) / SCALE
            for bias, total, damped in zip(self.bias, whole, part, strict=True)
        ]
        top = max(logits)
        odds = [exp(logit - top) for logit in logits]
        total = sum(odds)
        return {kind: each / total for kind, each in zip(self.kinds, odds, strict=True)}

    def chance(self, kind: str, scores: Scores) -> float:
        """That a sentence with these scores is of this kind."""
        slope, offset = self.calibration[kind]
        return 1 / (1 + exp(-slope * log_odds(kind, scores) - offset))

    def _sum(self, features: Collection[str]) -> list[int]:
        rows = filter(None, map(self.weights.get, features))
        return [*map(sum, zip([0] * len(self.kinds), *rows, strict=True))]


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
