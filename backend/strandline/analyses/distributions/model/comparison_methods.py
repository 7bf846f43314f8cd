"""Other ways to call modalities, for comparison: binning, the bimodality index and MARVEL's rule."""

import math

import numpy as np
from scipy import special

from strandline.analyses.distributions.model.labels import BIMODAL, EXCLUDED, INCLUDED, MIDDLE, MULTIMODAL
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.waypoints import histograms, jensen_shannon_divergence
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.ranges import ranges

# The ideal three-bin histogram of each modality, in the order of the labels, which also settles ties.
_IDEALS = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 1], [0, 1, 0], [1, 1, 1]])


def binning_labels(distributions: Distributions) -> IntArray:
    """The modality whose ideal histogram, in thirds, is nearest by Jensen-Shannon divergence."""
    divergences = jensen_shannon_divergence(histograms(distributions, 3)[:, None, :], _IDEALS)
    labels: IntArray = divergences.round(12).argmin(axis=1).astype(np.int8)
    return labels


def bimodality_index(distributions: Distributions) -> FloatArray:
    """Wang's index: the separation of two Gaussians with one variance, weighted by their balance."""
    indexes = np.zeros(len(distributions))
    _fit_mixtures(distributions.ordered(distributions.psi), distributions.starts, indexes)
    return indexes


@kernel
def _fit_mixtures(ordered: FloatArray, starts: IntArray, indexes: FloatArray) -> None:
    for row in range(len(indexes)):
        psi = ordered[starts[row] : starts[row + 1]]
        n, spread = len(psi), psi[-1] - psi[0]
        if spread == 0:
            continue
        total = squares = 0.0
        for value in psi:
            total += value
            squares += value * value
        low, high, share = psi[0] + spread / 4, psi[0] + 3 * spread / 4, 0.5
        variance = max(squares / n - (total / n) ** 2, 1e-6)
        for _ in range(100):
            slope = (high - low) / variance
            offset = math.log(share / (1 - share)) - slope * (low + high) / 2
            upper = upper_total = membership = 0.0
            previous = -1.0
            for value in psi:
                if value != previous:
                    membership, previous = 1 / (1 + math.exp(-(offset + slope * value))), value
                upper += membership
                upper_total += membership * value
            if not 0 < upper < n:
                break
            share, low, high = upper / n, (total - upper_total) / (n - upper), upper_total / upper
            variance = max((squares - (n - upper) * low**2 - upper * high**2) / n, 1e-6)
            index, earlier = math.sqrt(share * (1 - share) / variance) * abs(high - low), indexes[row]
            indexes[row] = index
            if abs(index - earlier) < 1e-10 * index:
                break


def marvel_labels(distributions: Distributions) -> tuple[IntArray, BoolArray]:
    """MARVEL's label after its bimodal adjustment, and whether the values are dispersed (Wen et al. 2023)."""
    psi, n = _jittered(distributions), distributions.sizes
    mean = distributions.sums(psi) / n
    variance = (distributions.sums(psi**2) - n * mean**2) / np.maximum(n - 1, 1)
    a, b = fit_beta(distributions.sums(np.log(psi)) / n, distributions.sums(np.log1p(-psi)) / n)
    low, high = distributions.sums(psi < 0.25), distributions.sums(psi > 0.75)
    balanced = (a <= 0.4) & (b <= 0.4) & (np.maximum(low, high) <= 3 * np.minimum(low, high))
    rules: list[tuple[BoolArray, IntArray | int]] = [
        (balanced, BIMODAL),
        ((a <= 0.4) | (b <= 0.4), np.where(mean >= 0.5, INCLUDED, EXCLUDED)),
        (((a >= 2) & (b <= 1)) | (a > 2 * b), INCLUDED),
        (((b >= 2) & (a <= 1)) | (b > 2 * a), EXCLUDED),
        ((a >= 1.6) & (b >= 1.6), MIDDLE),
    ]
    labels = np.select([rule for rule, _ in rules], [label for _, label in rules], MULTIMODAL)
    return labels.astype(np.int8), variance > 0.001


def _jittered(distributions: Distributions) -> FloatArray:
    """MARVEL moves exact 0 and 1 inward at random. Spacing them evenly gives the same answer every time."""
    psi = distributions.psi.copy()
    for exact, (start, stop) in ((0, (0.0001, 0.02)), (1, (0.98, 0.9999))):
        moved = distributions.psi == exact
        counts = distributions.sums(moved).astype(np.int64)
        psi[moved] = start + (stop - start) * (ranges(0, counts) + 0.5) / np.repeat(counts, counts)
    return psi


def fit_beta(mean_log: FloatArray, mean_log_rest: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Maximum-likelihood shapes from the means of ln x and ln(1 - x), by Newton's method."""
    means = np.exp([mean_log, mean_log_rest])
    gap = 1 - means.sum(axis=0)
    # Equal values have no finite answer. They keep this first guess: a spike at their value.
    shapes = 0.5 + means / (2 * np.maximum(gap, 1e-7))
    moving = np.flatnonzero(gap > 1e-7)
    for _ in range(100):
        if not len(moving):
            break
        now = shapes[:, moving]
        both = now.sum(axis=0)
        slope = np.array([mean_log[moving], mean_log_rest[moving]]) - special.digamma(now) + special.digamma(both)
        # The Hurwitz zeta function at 2 is the trigamma function.
        own, shared = special.zeta(2, now), special.zeta(2, both)
        step = (slope + shared * (slope / own).sum(axis=0) / (1 - shared * (1 / own).sum(axis=0))) / own
        shapes[:, moving] = np.maximum(now + step, now / 4)
        moving = moving[(np.abs(step) > 1e-6 * now).any(axis=0)]
    return shapes[0], shapes[1]
