"""How far a cell's depth strays over megabases, beyond counting noise.

Local drift averages out along a chromosome, and broad drift does not: see `likelihood.drift_over`.
"""

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray

LEAST_DRIFT, _LEAST_BROAD = 0.05, 0.025
USUAL_BROAD_SHARE = 0.2
"""Of the variance over 5 Mb, in libraries that drift by 0.11 over 5 Mb and by 0.056 over a chromosome."""
_JOINED = (4, 10, 1000)
_FEWEST_STRETCHES = 8
_LONG_ENOUGH = 0.25
_DRIFT_REACH = 1.5
CHANGE_OF_COPIES = 0.3
_WITHIN_DRIFT, _WIDENINGS = 2.3, 4
_MEDIAN_CHI_SQUARE = 0.4549
_SHARED_BY_CHANCE = 6.6
"""Two standard errors of the difference between two medians of χ², in medians over the root of their count."""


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
    short = _variances(seen, expected, p, well_filled(filled))
    usual = max(LEAST_DRIFT**2, float(np.median(short)))
    broad = np.maximum(_LEAST_BROAD**2, np.maximum(short, usual) * USUAL_BROAD_SHARE)
    local = np.maximum(short, usual) - broad
    averaged, own = [1.0], [np.maximum(short, 0)]
    for joined in _JOINED if len(np.unique(stretch)) >= _FEWEST_STRETCHES else ():
        first = np.flatnonzero(rank % joined == 0)
        windows = np.add.reduceat(filled, first)
        long = windows >= min(joined / 2, np.median(windows))
        averaged.append(float(np.mean(1 / np.maximum(1, windows[long]))))
        own.append(_variances(np.add.reduceat(seen, first, axis=1), np.add.reduceat(expected, first, axis=1), p, long))
    if min(averaged) <= _LONG_ENOUGH:
        # Each length's variance is about as well known, as a share of itself.
        variances = np.maximum(np.median(own, axis=1), _LEAST_BROAD**2)
        usual_broad = np.clip(np.polyfit(averaged, variances, 1, w=1 / variances)[1], _LEAST_BROAD**2, usual)
        # One cell has few long windows, so the two longest lengths are taken together.
        share = np.mean(averaged[-2:])
        broad = np.maximum(usual_broad, (np.mean(own[-2:], axis=0) - share * short) / (1 - share))
        local = np.maximum(usual - usual_broad, short - broad)
    return np.sqrt(local), np.sqrt(broad)


def log_ratios(seen: FloatArray, expected: FloatArray) -> FloatArray:
    return np.log((seen + 0.5) / (expected + 0.5))


def well_filled(filled: FloatArray) -> BoolArray:
    """The windows that are not mostly masked."""
    return np.asarray(filled >= 0.3 * filled.max())


def neighbours(usable: BoolArray, place: IntArray) -> IntArray:
    """The usable windows that are followed by another in the same `place`."""
    return np.flatnonzero(usable[:-1] & usable[1:] & (np.diff(place) == 0))


def steps_between(
    seen: FloatArray, expected: FloatArray, p: FloatArray, left: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Shapes (cells, left): the step in relative depth after each of these windows, and its variance by counting."""
    before, after = expected[:, left], expected[:, left + 1]
    return seen[:, left] / before - seen[:, left + 1] / after, (1 / before + 1 / after) / p[:, None]


def _variances(seen: FloatArray, expected: FloatArray, p: FloatArray, kept: BoolArray) -> FloatArray:
    """Each cell's variance of log depth beyond counting noise, from the median window that has normal copies."""
    ratio = log_ratios(seen, expected)[:, kept]
    squares, limit = np.sort(ratio**2, axis=1), np.full(len(ratio), CHANGE_OF_COPIES**2)
    # Where drift itself reaches the limit, leaving out the windows beyond it would hide the drift.
    for _ in range(_WIDENINGS):
        normal = (squares < limit[:, None]).sum(axis=1)
        middle = np.take_along_axis(squares, np.column_stack([(normal - 1) // 2, normal // 2]), axis=1).mean(axis=1)
        variance = np.minimum(middle, limit) / _MEDIAN_CHI_SQUARE
        limit = np.maximum(limit, _WITHIN_DRIFT**2 * variance)
    return np.asarray(variance - np.median(1 / (p[:, None] * (expected[:, kept] + 0.5)), axis=1))


def rough_drift(seen: FloatArray, expected: FloatArray, p: float) -> float:
    """One cell's drift over 5 Mb, from its own windows alone."""
    variance = _variances(seen[None], expected[None], np.array([p]), well_filled(expected))[0]
    return float(np.sqrt(max(0.0, variance)))


def drift_of_windows(seen: FloatArray, expected: FloatArray, drift: float) -> FloatArray:
    """One cell's depth in each window of 5 Mb as a share of the expected one, as far as `drift` can explain that."""
    reach = _DRIFT_REACH * drift
    return np.asarray(((seen + 0.5) / (expected + 0.5)).clip(np.exp(-reach), np.exp(reach)))


def shared_drift(residuals: FloatArray) -> float:
    """The drift that two or more cells have in common, from their log ratios of depth in each window.

    It is the robust covariance of two halves of them (Gnanadesikan and Kettenring 1972, doi:10.2307/2528963).
    """
    one, other = residuals[::2].mean(axis=0), residuals[1::2].mean(axis=0)
    together, apart = np.median((one + other) ** 2), np.median((one - other) ** 2)
    by_chance = _SHARED_BY_CHANCE * apart / np.sqrt(len(one))
    return float(np.sqrt(max(0.0, together - apart - by_chance) / 4 / _MEDIAN_CHI_SQUARE))
