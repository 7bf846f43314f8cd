"""A promoter model that the run's own strongest sites teach, so no organism's motif is built in.

Two weight matrices: the initiator at offsets -2..+2, and a box at -36..-5 that may shift by two bases either way.
"""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.tss.model.axis import FOLDS
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

FIRST_OFFSET = -38
WINDOW = 41
BOX_WIDTH = 32
SHIFTS = 5
FEWEST_SEEDS = 30
LEAST_GAIN = 1.0
_PSEUDOCOUNT = 20
_ROUNDS = 10
_INITIATOR = slice(WINDOW - 5, WINDOW)


@dataclass(frozen=True)
class Model:
    box: FloatArray
    """Shape (32, 4): the chance of each base, unshifted at offsets -36..-5."""
    weights: FloatArray
    """Shape (WINDOW, 5, SHIFTS): what each base of a window (N last) adds to the score at each shift."""


@dataclass(frozen=True)
class Promoters:
    """One model for each fold, fitted without that fold's seeds, and one fitted on all of them."""

    held_out: list[Model]
    whole: Model
    gain: float
    """The seeds' mean score under the models that did not see them."""

    @property
    def found(self) -> bool:
        return self.gain >= LEAST_GAIN


def learn(codes: IntArray, base_counts: IntArray, seeds: IntArray, folds: IntArray) -> Promoters:
    background = (base_counts + 1) / (base_counts + 1).sum()
    windows = codes[seeds[:, None] + np.arange(FIRST_OFFSET, FIRST_OFFSET + WINDOW)]
    one_hot = np.eye(5)[windows].reshape(len(seeds), -1)
    held_out = [_fit(one_hot[folds != fold], background) for fold in range(FOLDS)]
    gain = float(score(held_out, codes, seeds, folds)[0].mean())
    return Promoters(held_out, _fit(one_hot, background), gain)


def _fit(one_hot: FloatArray, background: FloatArray) -> Model:
    """Expectation-maximisation over each seed's shift. `one_hot` has shape (seeds, WINDOW * 5)."""

    def chances(counts: FloatArray) -> FloatArray:
        smoothed: FloatArray = counts[:, :4] + _PSEUDOCOUNT * background
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))

    shares = np.tile([0.05, 0.2, 0.5, 0.2, 0.05], (len(one_hot), 1))
    for _ in range(_ROUNDS):
        counts = (shares.T @ one_hot).reshape(SHIFTS, WINDOW, 5)
        box = chances(np.sum([counts[shift, shift : shift + BOX_WIDTH] for shift in range(SHIFTS)], axis=0))
        weights = np.zeros((WINDOW, 5, SHIFTS))
        for shift in range(SHIFTS):
            weights[shift : shift + BOX_WIDTH, :4, shift] = np.log(box / background)
        # Every window has exactly one base in its first column, which can therefore carry the shift's prior.
        weights[0] += np.log((shares.sum(axis=0) + 1) / (len(one_hot) + SHIFTS))
        shares = np.exp(one_hot @ weights.reshape(-1, SHIFTS))
        shares /= shares.sum(axis=1, keepdims=True)
    initiator = chances(one_hot.sum(axis=0).reshape(WINDOW, 5)[_INITIATOR])
    weights[_INITIATOR, :4] += np.log(initiator / background)[:, :, None]
    return Model(box, weights)


def score(models: list[Model], codes: IntArray, at: IntArray, model: IntArray) -> tuple[FloatArray, IntArray]:
    """Each place's log-likelihood ratio under its `model`, and the box's likeliest shift (-2 to 2)."""
    scores, shifts = np.empty(len(at)), np.empty(len(at), np.int8)
    weights = np.array([one.weights for one in models])
    _score(weights, codes, at.astype(np.int64), model.astype(np.int64), scores, shifts)
    return scores, shifts


@kernel
def _score(
    weights: FloatArray, codes: IntArray, at: IntArray, model: IntArray, scores: FloatArray, shifts: IntArray
) -> None:
    for site in range(len(at)):
        total, best = 0.0, -np.inf
        for shift in range(SHIFTS):
            summed = 0.0
            for column in range(WINDOW):
                summed += weights[model[site], column, codes[at[site] + FIRST_OFFSET + column], shift]
            total += np.exp(summed)
            if summed > best:
                best, shifts[site] = summed, shift - SHIFTS // 2
        scores[site] = np.log(total)
