"""The reads to expect of a cell in a bin, beyond the track: its response to GC, and the bias that all cells share.

Expected reads are depth(cell) × exposure(bin) × exp(f_cell(GC of the bin)), with f a quadratic.
"""

import numpy as np

from strandline.analyses.strandseq.model.coverage import NORMAL_MAD, Coverage
from strandline.contract.arrays import FloatArray, IntArray

_GC_STEP = 0.005
_NEWTON_STEPS = 5
_BIAS_WINDOW = 5_000_000
_FEWEST_TO_POOL = 4
_LEAST_SPREAD = 1.0


class GcLevels:
    """The bins sorted into steps of half a percent of GC, so that a cell's curve is a short table."""

    def __init__(self, gc: FloatArray) -> None:
        known = gc[~np.isnan(gc)]
        low, middle, high = np.quantile(known, (0.002, 0.5, 0.998)) if len(known) else (0, 0, 0)
        self.of_bin: IntArray = np.rint((np.nan_to_num(gc, nan=middle).clip(low, high) - low) / _GC_STEP).astype(int)
        points = 100 * (low + _GC_STEP * np.arange(self.of_bin.max(initial=0) + 1) - middle)
        self._terms = np.vander(points, 3 if len(points) > 3 else 1, increasing=True)

    def fit(self, reads: FloatArray, exposure: FloatArray) -> tuple[FloatArray, float]:
        """A Poisson regression: the factor for each level, 1 at the median GC, and its log slope there per point."""
        terms = self._terms
        if terms.shape[1] == 1:
            return np.ones(len(terms)), np.nan
        seen, offered = (np.bincount(self.of_bin, values, len(terms)) for values in (reads, exposure))
        coefficients = np.array([np.log((seen.sum() + 1) / (offered.sum() + 1e-9)), 0, 0])
        for _ in range(_NEWTON_STEPS):
            mean = offered * np.exp((terms @ coefficients).clip(-30, 30))
            coefficients += np.linalg.solve((terms.T * mean) @ terms + 1e-3 * np.eye(3), terms.T @ (seen - mean))
        return np.exp((terms[:, 1:] @ coefficients[1:]).clip(-3, 3)), float(coefficients[1])


def shared_bias(coverage: Coverage, seen: FloatArray, expected: FloatArray, cells: FloatArray, p: float) -> FloatArray:
    """The factor by which each bin's depth differs from its exposure in all cells alike.

    Parameters
    ----------
    seen, expected, cells
        For each bin, sums over the cells that have its normal copies: their reads, their expected reads, and 1.
    p
        The counts' mean over their variance.

    The factor is one for each 5 Mb, shrunk towards 1 by its noise. Bins in which most cells depart have no part in
    it, so that a variant in every cell is not erased. A factor for each bin would erase the short ones.
    """
    everyone = len(coverage.watson)
    usable = (2 * cells > everyone) & (expected > 0)
    if everyone < _FEWEST_TO_POOL or not usable.any():
        return np.ones(len(seen))
    first = coverage.bins.windows(_BIAS_WINDOW)
    sums = [np.add.reduceat(values * usable, first) for values in (seen, expected)]
    return np.repeat(_shrunk(sums[0], sums[1], p), np.diff(first, append=len(seen)))


def _shrunk(seen: FloatArray, expected: FloatArray, p: float) -> FloatArray:
    """The posterior mean of each ratio, under a prior whose spread is what the ratios have beyond counting noise."""
    known = expected > 0
    if not known.any():
        return np.ones(len(seen))
    excess, noise = seen[known] / expected[known] - 1, 1 / (p * expected[known])
    spread = max(0.0, (NORMAL_MAD * np.median(np.abs(excess))) ** 2 - np.median(noise))
    # Rare variants and an error in p give that much without any bias.
    spread *= spread > _LEAST_SPREAD * np.median(noise)
    ratio = np.ones(len(seen))
    ratio[known] += excess * spread / (spread + noise)
    return ratio
