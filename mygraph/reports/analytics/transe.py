"""TransE: claims are points, and each type of relation is one step from a head to its tail.

After Bordes and others (2013), with a softmax over sampled claims in place of their margin loss.
It learns in fewer passes, and gives probabilities that compare from one claim to the next.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from mygraph.reports.analytics.network import Numbers

Floats = NDArray[np.float32]

_DIMENSIONS = 24
_PASSES = 50
_MOST_STEPS = 400
_RATE = 0.3
_DECAY = 0.02
# Triples in one chunk share their sampled claims. Products this small stay on one thread, where
# they are quickest.
_CHUNK, _SAMPLED, _MOST_CHUNKS = 32, 32, 32


@dataclass(frozen=True)
class TransEModel:
    points: Floats
    steps: Floats

    def likelihood(self, relation: int) -> Floats:
        """For each head and tail, the geometric mean of P(tail | head) and P(head | tail)."""
        moved = self.points + self.steps[relation]
        fit: Floats = 2 * moved @ self.points.T
        fit -= np.square(moved).sum(axis=1)[:, None]
        fit -= np.square(self.points).sum(axis=1)
        # The floor keeps far points clear of denormal numbers, which are slow.
        np.exp(np.maximum(fit, -60, out=fit), out=fit)
        np.fill_diagonal(fit, 0)
        rows, columns = fit.sum(axis=1), fit.sum(axis=0)
        fit /= np.sqrt(rows)[:, None]
        fit /= np.sqrt(columns)
        return fit


def embed(triples: Numbers, claims: int, relations: int, seed: int) -> TransEModel:
    """Fit rows of (head, relation, tail) by Adagrad, in a bounded number of steps."""
    rng = np.random.default_rng(seed)
    # One table holds the points, then the steps.
    table = rng.normal(0, 0.1, (claims + relations, _DIMENSIONS)).astype(np.float32)
    squares = np.full(len(table), 1e-6, dtype=np.float32)
    chunks = min(math.ceil(len(triples) / _CHUNK), _MOST_CHUNKS)
    for number in range(min(math.ceil(_PASSES * len(triples) / chunks / _CHUNK), _MOST_STEPS)):
        batch = triples[rng.integers(len(triples), size=(chunks, _CHUNK))]
        given, relation, wanted = batch[..., 0], claims + batch[..., 1], batch[..., 2]
        # Tails are predicted from heads, and heads from tails, in turn.
        given, wanted, sign = (wanted, given, -1) if number % 2 else (given, wanted, 1)
        sampled = rng.integers(claims, size=(chunks, _SAMPLED))
        start, right, wrong = table[given], table[wanted], table[sampled]
        moved = start + sign * table[relation]
        is_excused = (sampled[:, None] == given[..., None]) | (
            sampled[:, None] == wanted[..., None]
        )
        to_moved, to_right, to_wrong = _gradients(moved, right, wrong, is_excused)

        rows = np.concatenate([given, relation, wanted, sampled], axis=1).ravel()
        parts = [to_moved + _DECAY * start, sign * to_moved, to_right + _DECAY * right, to_wrong]
        ones = np.ones(len(rows), dtype=np.float32)
        add_up = csc_array((ones, rows, np.arange(len(rows) + 1)), shape=(len(table), len(rows)))
        gradient = add_up @ np.concatenate(parts, axis=1).reshape(-1, _DIMENSIONS)
        squares += _norms(gradient) / _DIMENSIONS
        table -= gradient * (_RATE / np.sqrt(squares))[:, None]
    return TransEModel(table[:claims], table[claims:])


def _gradients(
    moved: Floats, right: Floats, wrong: Floats, is_excused: NDArray[np.bool_]
) -> tuple[Floats, Floats, Floats]:
    """Of half the cross-entropy, when a logit is minus the squared distance from `moved`."""
    miss = moved - right
    logits = 2 * moved @ wrong.swapaxes(1, 2) - _norms(wrong)[:, None]
    logits += (_norms(miss) - _norms(moved))[..., None]
    odds = np.exp(logits.clip(-30, 30)) * ~is_excused
    shares = odds / (1 + odds.sum(axis=2, keepdims=True))
    lost = shares.sum(axis=2, keepdims=True)
    to_wrong = shares.swapaxes(1, 2) @ moved - shares.sum(axis=1)[..., None] * wrong
    return shares @ wrong - lost * right, -lost * miss, to_wrong


def _norms(vectors: Floats) -> Floats:
    """Squared."""
    norms: Floats = np.einsum("...i,...i", vectors, vectors)
    return norms
