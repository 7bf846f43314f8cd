"""Tail probabilities of a score that is far from normal, as with few cases, rare alleles or a skewed trait.

The saddlepoint approximation (Lugannani and Rice 1980, in the form of Dey et al. 2017) uses the whole cumulant
generating function K of a sum of independent terms, where the normal one uses its first two moments.
"""

import numpy as np
from scipy import special

from strandline.contract.arrays import FloatArray, IntArray

_BINS = 96
_MOST_STEPS = 60


def binary_p(doses: FloatArray, means: FloatArray, score: float, *, whole: bool) -> float:
    """Two-sided, for a score of sum(doses x (y - means)) with y drawn as 0 or 1.

    `doses`, shape (people,), have the covariates projected out. If they were `whole` numbers before that, the score
    moves in steps of 1, for which the tail is corrected.
    """
    people, (dose, mean) = _binned(doses, means, by=_bin(doses) * (_BINS + 1) + _bin(special.logit(means)))
    values = dose[:, None] * np.column_stack([-mean, 1 - mean])
    z = abs(score) / float(np.sqrt(doses**2 @ (means * (1 - means))))
    return _two_sided(values, np.column_stack([1 - mean, mean]), people, z, whole=whole)


def resampled_p(weights: FloatArray, draws: FloatArray, z: float) -> float:
    """Two-sided, for sum(weights x d) at `z` standard deviations, with each d drawn anew from `draws`."""
    terms, (weight,) = _binned(weights, by=_bin(weights))
    times, (draw,) = _binned(draws - draws.mean(), by=_bin(draws))
    if len(draw) < 2 or not weight.any():
        return 1.0
    return _two_sided(np.outer(weight, draw), np.tile(times / times.sum(), (len(weight), 1)), terms, z, whole=False)


def _bin(values: FloatArray) -> IntArray:
    return np.asarray(np.rint((values - values.min()) * (_BINS / max(float(np.ptp(values)), 1e-9))), dtype=np.int64)


def _binned(*columns: FloatArray, by: IntArray) -> tuple[FloatArray, list[FloatArray]]:
    """How many fall in each bin that is not empty, and their means. The work then no longer grows with the people."""
    counts = np.bincount(by)
    filled = counts > 0
    return counts[filled].astype(np.float64), [np.bincount(by, column)[filled] / counts[filled] for column in columns]


def _two_sided(values: FloatArray, chances: FloatArray, terms: FloatArray, z: float, *, whole: bool) -> float:
    """Each of `terms[i]` terms takes `values[i]` with `chances[i]`, both of shape (kinds, outcomes), and has mean 0."""
    spread = float(np.sqrt(terms @ (chances * values**2).sum(axis=1)))
    score = abs(z) - 0.5 * whole / spread
    if score < 0.1:
        return 1.0
    step = whole / spread
    return min(1.0, sum(_upper_tail(sign * values / spread, np.log(chances), terms, score, step) for sign in (1, -1)))


def _upper_tail(values: FloatArray, log_chances: FloatArray, terms: FloatArray, score: float, step: float) -> float:
    """The sum has variance 1, and moves in steps of `step`, or 0 if it is continuous."""
    score = min(score, 0.999 * float(terms @ values.max(axis=1)))
    t, low, high = score / 2, 0.0, np.inf
    for _ in range(_MOST_STEPS):
        exponents = log_chances + t * values
        largest = exponents.max(axis=1, keepdims=True)
        tilted = np.exp(exponents - largest)
        total = tilted.sum(axis=1, keepdims=True)
        mean = (tilted * values).sum(axis=1, keepdims=True) / total
        slope, curvature = terms @ mean[:, 0], terms @ (tilted * (values - mean) ** 2 / total).sum(axis=1)
        cumulant = float(terms @ (largest + np.log(total))[:, 0])
        if abs(slope - score) < 1e-7:
            break
        low, high = (t, high) if slope < score else (low, t)
        newton = t + (score - slope) / max(curvature, 1e-300)
        t = newton if low < newton < min(high, 4 * t) else min((low + high) / 2, 4 * t)
    w = np.sqrt(2 * max(t * score - cumulant, 1e-12))
    v = (2 * np.sinh(min(t * step / 2, 300)) / step if step else t) * np.sqrt(max(curvature, 1e-300))
    # Near the end of the sum's range the approximation fails, and Chernoff's bound is close.
    return float(min(special.ndtr(-w - np.log(v / w) / w), np.exp(-(w**2) / 2)))
