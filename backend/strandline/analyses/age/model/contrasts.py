"""The difference between two groups of cells, with animals as the replicates."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_NEGLIGIBLE = 1e-9


class Contrast(NamedTuple):
    """B minus A. Where it cannot be tested, the margin and P are NaN."""

    difference: float
    margin: float = math.nan
    """Half the width of its 95% interval."""
    p: float = math.nan


def contrast(values: FloatArray, in_b: BoolArray, replicates: IntArray, terms: FloatArray) -> Contrast:
    """Welch's t test on the replicates' means, allowing for `terms`, of shape (cells, terms).

    The terms have a standard deviation near 1. The other arrays have one value for each cell.
    A replicate with cells on both sides counts once on each.
    """
    units = np.unique(2 * replicates + in_b, return_inverse=True)[1]
    cells = np.column_stack([values, in_b, terms[:, np.ptp(terms, axis=0) > 0]])
    means = pd.DataFrame(cells).groupby(units).mean().to_numpy()
    if cells.shape[1] > 2:
        return _adjusted(means, cells - means[units])
    from scipy.stats import ttest_ind

    a, b = means[means[:, 1] == 0, 0], means[means[:, 1] == 1, 0]
    if min(len(a), len(b)) < 2 or not (np.ptp(a) or np.ptp(b)):
        return Contrast(b.mean() - a.mean())
    # A side without scatter is no fault, but SciPy warns of it unless it is at 0.
    centre = (a if np.ptp(a) < np.ptp(b) else b)[0]
    test = ttest_ind(b - centre, a - centre, equal_var=False)
    return Contrast(b.mean() - a.mean(), float(np.ptp(test.confidence_interval())) / 2, float(test.pvalue))


def paired_p(values: FloatArray, in_b: BoolArray, replicates: IntArray, terms: FloatArray) -> float:
    """The paired t test on the replicates that have cells on both sides, allowing for their differences in `terms`."""
    cells = pd.DataFrame(np.column_stack([values, terms]))
    a, b = (cells[side].groupby(replicates[side]).mean() for side in (~in_b, in_b))
    gaps = (b - a).dropna().to_numpy()
    if len(gaps) < 2:
        return math.nan
    basis = _basis(gaps[:, 1:])
    constant, gap = (column - basis @ (basis.T @ column) for column in (np.ones(len(gaps)), gaps[:, 0]))
    if (freedom := len(gaps) - 1 - basis.shape[1]) < 1 or (size := constant @ constant) < _NEGLIGIBLE:
        return math.nan
    mean = constant @ gap / size
    error = np.linalg.norm(gap - mean * constant) / math.sqrt(freedom * size)
    return float(2 * stdtr(freedom, -abs(mean) / error)) if error > _NEGLIGIBLE else math.nan


def _basis(columns: FloatArray) -> FloatArray:
    """Orthonormal columns with the same span."""
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(basis[:, sizes > math.sqrt(_NEGLIGIBLE)])


def _adjusted(means: FloatArray, within: FloatArray) -> Contrast:
    """Least squares with a variance for each side and Satterthwaite's degrees of freedom: without terms, Welch's test.

    `means` has a row for each replicate, and `within` each cell's departure from its own: value, side, then the terms.
    A term that varies within replicates, such as a plate, is measured there and costs no replicate.
    """
    spread, directions = np.linalg.eigh(within[:, 2:].T @ within[:, 2:])
    inside = spread > _NEGLIGIBLE * len(within)
    inverse = (directions[:, inside] / spread[inside]) @ directions[:, inside].T
    effects = inverse @ (within[:, 2:].T @ within[:, 0])
    within_freedom = max(len(within) - len(means) - int(inside.sum()), 1)
    cell_variance = ((within[:, 0] - within[:, 2:] @ effects) ** 2).sum() / within_freedom

    values, side, terms = means[:, 0] - means[:, 2:] @ effects, means[:, 1], means[:, 2:]
    basis = _basis(np.c_[np.ones(len(means)), terms @ directions[:, ~inside]])
    unexplained_side = side - basis @ (basis.T @ side)
    if (size := unexplained_side @ unexplained_side) < _NEGLIGIBLE:
        return Contrast(math.nan)
    weights = unexplained_side / size
    difference = float(weights @ values)
    residuals = values - basis @ (basis.T @ values) - unexplained_side * difference
    leverage = (basis**2).sum(axis=1) + unexplained_side * weights

    def by_side(of_replicates: FloatArray) -> FloatArray:
        return np.asarray(np.array([1 - side, side]) @ of_replicates)

    if (freedoms := by_side(1 - leverage)).min() < _NEGLIGIBLE or residuals @ residuals < _NEGLIGIBLE**2:
        return Contrast(difference)
    imbalance = weights @ terms
    parts = np.r_[
        by_side(weights**2) * by_side(residuals**2) / freedoms, cell_variance * imbalance @ inverse @ imbalance
    ]
    freedom = parts.sum() ** 2 / (parts**2 / [*freedoms, within_freedom]).sum()
    error = math.sqrt(parts.sum())
    p = 2 * stdtr(freedom, -abs(difference) / error)
    return Contrast(difference, float(stdtrit(freedom, 0.975) * error), float(p))
