"""How far a cell's depth strays over megabases, beyond counting noise.

Over a length ℓ, the variance of the depth as a share of its mean is broad² + local² / max(1, ℓ / 5 Mb): local drift
averages out along a chromosome, and broad drift does not.
"""

import numpy as np

from strandline.analyses.strandseq.model.likelihood import DRIFT_MB
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

LEAST_DRIFT, _LEAST_BROAD = 0.05, 0.025
USUAL_BROAD_SHARE = 0.2
"""Of the variance over 5 Mb, in libraries that drift by 0.11 over 5 Mb and by 0.056 over a chromosome."""
_JOINED = (4, 10, 1000)
_FEWEST_STRETCHES = 8
_LONG_ENOUGH = 0.25
_CHANGE_OF_COPIES = 0.3
_MEDIAN_CHI_SQUARE = 0.4549


def fit_drift(
    seen: FloatArray, expected: FloatArray, p: FloatArray, stretch: IntArray, filled: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each cell's local and broad drift. A wavy cell keeps its own, larger ones, so that its waves are not called.

    Parameters
    ----------
    seen, expected
        Shape (cells, windows): reads in windows of 5 Mb.
    p
        Each cell's dispersion.
    stretch, filled
        For each window, its stretch, and the share of it that is not masked.
    """
    rank = np.arange(len(stretch)) - np.searchsorted(stretch, stretch)
    short = _variances(seen, expected, p, filled >= 0.3 * filled.max())
    usual = max(LEAST_DRIFT**2, float(np.median(short)))
    broad, waviness = USUAL_BROAD_SHARE * usual, short / usual
    if len(np.unique(stretch)) >= _FEWEST_STRETCHES:
        averaged, variances = [1.0], [usual]
        for joined in _JOINED:
            first = np.flatnonzero(rank % joined == 0)
            windows = np.add.reduceat(filled, first)
            long = windows >= min(joined / 2, np.median(windows))
            own = _variances(np.add.reduceat(seen, first, axis=1), np.add.reduceat(expected, first, axis=1), p, long)
            averaged.append(float(np.mean(1 / np.maximum(1, windows[long]))))
            variances.append(max(_LEAST_BROAD**2, float(np.median(own))))
            if joined == _JOINED[0]:
                waviness = np.maximum(waviness, own / variances[-1])
        # Each length's variance is about as well known, as a share of itself.
        if min(averaged) <= _LONG_ENOUGH:
            broad = np.polyfit(averaged, variances, 1, w=1 / np.array(variances))[1]
    broad = float(np.clip(broad, _LEAST_BROAD**2, usual))
    waviness = np.maximum(1, waviness)
    return np.sqrt((usual - broad) * waviness), np.sqrt(broad * waviness)


def _variances(seen: FloatArray, expected: FloatArray, p: FloatArray, kept: BoolArray) -> FloatArray:
    """Each cell's variance of log depth beyond counting noise, from the median window that has normal copies."""
    ratio = np.log((seen[:, kept] + 0.5) / (expected[:, kept] + 0.5))
    squares = np.sort(np.where(np.abs(ratio) < _CHANGE_OF_COPIES, ratio**2, np.inf), axis=1)
    normal = np.isfinite(squares).sum(axis=1)
    middle = np.take_along_axis(squares, np.column_stack([(normal - 1) // 2, normal // 2]), axis=1).mean(axis=1)
    noise = np.median(1 / (p[:, None] * (expected[:, kept] + 0.5)), axis=1)
    return np.asarray(np.minimum(middle, _CHANGE_OF_COPIES**2) / _MEDIAN_CHI_SQUARE - noise)


def drift_over(mb: float, local: FloatArray | float, broad: FloatArray | float) -> FloatArray:
    return np.asarray(np.sqrt(broad**2 + local**2 / max(1, mb / DRIFT_MB)))
