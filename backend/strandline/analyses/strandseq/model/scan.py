"""Short windows in which many cells lean the same way, though none may be convincing alone."""

import math

import numpy as np

from strandline.analyses.strandseq.model.likelihood import Evidence
from strandline.analyses.strandseq.model.statuses import FORM_COUNTS, FORMS
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

WIDTHS = (1, 2, 4, 8, 16)
FRACTIONS = (0.05, 0.3, 0.95)
WORTH_A_LOOK = 6.0

_ZERO, _ONE, _LN2, _REACH = np.float32(0), np.float32(1), np.float32(math.log(2)), np.float32(1 / 10.7)


def promising_windows(evidence: Evidence, statuses: IntArray) -> list[tuple[float, int, int]]:
    """(Λ, first bin, bin after the last) of the local maxima. Each status may have two forms at most."""
    found = []
    for width in WIDTHS:
        step = max(1, width // 2)
        if (windows := (evidence.sums.shape[1] - 1 - width) // step + 1) > 0:
            scores = np.zeros((len(statuses) - 1, len(FRACTIONS), windows), dtype=np.float32)
            _scan(evidence, statuses, width, step, scores, np.empty((4, windows), dtype=np.float32))
            best = scores.max(axis=(0, 1))
            padded = np.pad(best, 1, constant_values=-np.inf)
            peaks = np.flatnonzero((best > WORTH_A_LOOK) & (best >= padded[:-2]) & (best > padded[2:]))
            found += [(float(best[at]), at * step, at * step + width) for at in peaks.tolist()]
    return found


@kernel(fastmath=True, inline=True)
def _softplus(x: np.float32) -> np.float32:
    """ln(1 + exp(x)) to within 0.006, in arithmetic that vectorises."""
    near = _ONE - abs(x) * _REACH
    near = near if near > _ZERO else _ZERO
    near *= near
    near *= near
    return (x if x > _ZERO else _ZERO) + _LN2 * near * near


@kernel(fastmath=True)
def _scan(
    evidence: Evidence, statuses: IntArray, width: int, step: int, scores: FloatArray, scratch: FloatArray
) -> None:
    """Add each cell's part of Λ to `scores` (statuses, fractions, windows). A window across a switch gets none."""
    sums, pieces, weights = evidence.sums, evidence.pieces, evidence.weights
    w, c, expected, ratio = scratch[0], scratch[1], scratch[2], scratch[3]
    for piece in range(len(pieces)):
        cell, ground = pieces[piece, 0], pieces[piece, 3]
        first = -(-pieces[piece, 1] // step)
        count = (pieces[piece, 2] - width) // step + 1 - first
        for at in range(count):
            low = (first + at) * step
            for column in range(3):
                scratch[column, at] = sums[cell, low + width, column] - sums[cell, low, column]
        reference = FORMS[statuses[0], ground, 0]
        for row in range(1, len(statuses) if count > 0 else 0):
            for form in range(FORM_COUNTS[statuses[row], ground]):
                number = FORMS[statuses[row], ground, form]
                per_w = np.float32(weights[cell, 0, number] - weights[cell, 0, reference])
                per_c = np.float32(weights[cell, 1, number] - weights[cell, 1, reference])
                per_expected = np.float32(weights[cell, 2, number] - weights[cell, 2, reference])
                for at in range(count):
                    score = per_w * w[at] + per_c * c[at] + per_expected * expected[at]
                    ratio[at] = score + _softplus(ratio[at] - score) - _LN2 if form else score
            for which in range(len(FRACTIONS)):
                rest = np.float32(math.log(1 - FRACTIONS[which]))
                odds = np.float32(math.log(FRACTIONS[which])) - rest
                total = scores[row - 1, which, first:]
                for at in range(count):
                    total[at] += _softplus(ratio[at] + odds) + rest
