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
_FEWEST_OTHERS = 200
_PSEUDOCOUNT = 20
_ROUNDS = 10
_INITIATOR = slice(WINDOW - 5, WINDOW)


@dataclass(frozen=True)
class Promoters:
    """One model for each fold, fitted without that fold's seeds.

    A model is what each base of a window (N last) adds to the natural log of a likelihood ratio, at each shift.
    """

    boxes: FloatArray
    """Shape (FOLDS, WINDOW, 5, SHIFTS)."""
    initiators: FloatArray
    """Shape (FOLDS, WINDOW, 5, 1)."""
    box: FloatArray
    """Shape (BOX_WIDTH, 4): the chance of each base among all seeds, unshifted at offsets -36..-5."""
    gain: float
    """The seeds' mean score under the boxes that did not see them."""

    @property
    def found(self) -> bool:
        """The initiator has no say: ligases and nucleases prefer some bases at a read's start, in any RNA."""
        return self.gain >= LEAST_GAIN

    def score(self, codes: IntArray, at: IntArray, folds: IntArray) -> tuple[FloatArray, IntArray]:
        """Each place's score for box and initiator, and the box's likeliest shift (-2 to 2)."""
        return _scored(self.boxes + self.initiators, codes, at, folds)

    def box_score(self, codes: IntArray, at: IntArray, folds: IntArray) -> FloatArray:
        return _scored(self.boxes, codes, at, folds)[0]


def learn(codes: IntArray, base_counts: IntArray, seeds: IntArray, folds: IntArray, others: IntArray) -> Promoters:
    """Learn from the places `seeds`. `others` are read starts that are known to be no start sites, if any are."""
    genome = (base_counts + 1) / (base_counts + 1).sum()
    offsets = np.arange(FIRST_OFFSET, FIRST_OFFSET + WINDOW)
    one_hot = np.eye(5)[codes[seeds[:, None] + offsets]]
    # What the library's chemistry prefers shows at the other ends too, and so cancels.
    usual = np.tile(genome, (5, 1))
    if len(others) >= _FEWEST_OTHERS:
        bases = codes[others[:, None] + offsets[_INITIATOR]]
        usual = _chances(np.array([np.bincount(column, minlength=5) for column in bases.T]), genome)
    boxes, initiators = np.zeros((FOLDS, WINDOW, 5, SHIFTS)), np.zeros((FOLDS, WINDOW, 5, 1))
    for fold in range(FOLDS):
        taught = one_hot[folds != fold]
        boxes[fold] = _fit_box(taught, genome)[1]
        initiators[fold, _INITIATOR, :4, 0] = np.log(_chances(taught.sum(axis=0)[_INITIATOR], usual) / usual)
    gain = float(_scored(boxes, codes, seeds, folds)[0].mean())
    return Promoters(boxes, initiators, _fit_box(one_hot, genome)[0], gain)


def _chances(counts: FloatArray, background: FloatArray) -> FloatArray:
    """From counts of shape (columns, 5), drawn towards the background."""
    smoothed: FloatArray = counts[:, :4] + _PSEUDOCOUNT * background
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def _fit_box(one_hot: FloatArray, background: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The box and its weights, by expectation-maximisation over each seed's shift (Lawrence and Reilly 1990).

    `one_hot` has shape (seeds, WINDOW, 5).
    """
    flat = one_hot.reshape(len(one_hot), WINDOW * 5)
    shares = np.tile([0.05, 0.2, 0.5, 0.2, 0.05], (len(flat), 1))
    for _ in range(_ROUNDS):
        counts = (shares.T @ flat).reshape(SHIFTS, WINDOW, 5)
        box = _chances(
            np.sum([counts[shift, shift : shift + BOX_WIDTH] for shift in range(SHIFTS)], axis=0), background
        )
        weights = np.zeros((WINDOW, 5, SHIFTS))
        for shift in range(SHIFTS):
            weights[shift : shift + BOX_WIDTH, :4, shift] = np.log(box / background)
        # Every window has exactly one base in its first column, which can therefore carry the shift's prior.
        weights[0] += np.log((shares.sum(axis=0) + 1) / (len(flat) + SHIFTS))
        shares = np.exp(flat @ weights.reshape(-1, SHIFTS))
        shares /= shares.sum(axis=1, keepdims=True)
    return box, weights


def _scored(weights: FloatArray, codes: IntArray, at: IntArray, folds: IntArray) -> tuple[FloatArray, IntArray]:
    scores, shifts = np.empty(len(at)), np.empty(len(at), np.int8)
    _score(weights, codes, at.astype(np.int64), folds.astype(np.int64), scores, shifts)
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
