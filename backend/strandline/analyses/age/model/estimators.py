"""The most likely age of one cell from scAge's lines (Trapp et al. 2021), its interval, and how well the cell fits.

The kernels take each call's probability as `slope` * age + `intercept`. Its logarithm is flat above `cap`, and follows
its tangent below `floor`.
"""

import math

import numpy as np

from strandline.analyses.age.model.calls import design_effect
from strandline.analyses.age.model.likelihood import (
    DROP_95,
    GRID_REPLACEMENT,
    ROBUST_FLOOR,
    Estimate,
    Evidence,
    grid_ages,
)
from strandline.analyses.age.model.settings import Estimator, Range
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

GRID_DROP = 1.0

_HALVINGS = 46
_PLAIN_FLOOR = 1e-12
_CLIP = 0.01


def estimate(evidence: Evidence, estimator: Estimator, search: Range, keys: IntArray) -> Estimate:
    """The age with its interval. `keys` are the sites' sorted places, which show their neighbours."""
    if estimator == "grid":
        return _on_grid(evidence, search)
    low, high = evidence.domain(estimator, search)
    if low >= high:
        return Estimate("empty_interval")
    lines = (*evidence.sloping, *((ROBUST_FLOOR, 1.0) if estimator == "robust" else (_PLAIN_FLOOR, math.inf)))
    age = _peak(*lines, low, high)
    drop = DROP_95 * (robust_design_effect(evidence, keys, age) if estimator == "robust" else 1)
    status = "at_lower_bound" if age == low else "at_upper_bound" if age == high else "ok"
    return Estimate(status, age, _descend(*lines, age, low, drop), _descend(*lines, age, high, drop))


def robust_design_effect(evidence: Evidence, keys: IntArray, age: float) -> float:
    slope, intercept = evidence.folded
    chance = slope * age + intercept
    return design_effect(np.where(chance >= 1 - 1e-7, 0, slope / np.maximum(chance, ROBUST_FLOOR)), keys)


def fit_gain(predicted: FloatArray, seen: FloatArray | BoolArray) -> float:
    """Log-likelihood gained per site by the `predicted` levels, over one level for all sites."""

    def log_likelihood(level: FloatArray) -> float:
        level = level.clip(_CLIP, 1 - _CLIP)
        return float(np.mean(seen * np.log(level) + (1 - seen) * np.log(1 - level)))

    return log_likelihood(predicted) - log_likelihood(seen.mean(keepdims=True))


def fit_residual(predicted: FloatArray, seen: FloatArray | BoolArray) -> float:
    return float(seen.mean() - predicted.clip(_CLIP, 1 - _CLIP).mean())


def _on_grid(evidence: Evidence, search: Range) -> Estimate:
    ages = grid_ages(search)
    curve = grid_curve(evidence.slope, evidence.intercept, evidence.methylated, ages)
    ages = ages.round(9) + 0.0
    best = int(curve.argmax())
    if best in (0, len(ages) - 1):
        return Estimate("at_upper_bound" if best else "at_lower_bound", ages[best])
    miss = np.abs(curve - (curve[best] - GRID_DROP))
    return Estimate("ok", ages[best], ages[miss[:best].argmin()], ages[best + miss[best:].argmin()])


@kernel
def grid_curve(slope: FloatArray, intercept: FloatArray, methylated: BoolArray, ages: FloatArray) -> FloatArray:
    """scAge's log-likelihood. One logarithm serves twelve sites, whose product is still far from underflow."""
    total, product = np.zeros(len(ages)), np.ones(len(ages))
    for site in range(len(slope)):
        rise, start, seen = slope[site], intercept[site], methylated[site]
        for at in range(len(ages)):
            level = rise * ages[at] + start
            level = 1 - GRID_REPLACEMENT if level >= 1 else GRID_REPLACEMENT if level <= 0 else level
            product[at] *= level if seen else 1 - level
        if site % 12 == 11 or site == len(slope) - 1:
            for at in range(len(ages)):
                total[at] += math.log(product[at])
                product[at] = 1.0
    return total


@kernel(fastmath=True)
def _score(slope: FloatArray, intercept: FloatArray, floor: float, cap: float, age: float) -> float:
    total = 0.0
    for site in range(len(slope)):
        chance = slope[site] * age + intercept[site]
        total += 0.0 if chance > cap else slope[site] / max(chance, floor)
    return total


@kernel
def _peak(slope: FloatArray, intercept: FloatArray, floor: float, cap: float, low: float, high: float) -> float:
    """The maximum of a concave curve. It may sit on a kink, so follow the score's sign and never wait for zero."""
    if _score(slope, intercept, floor, cap, low) <= 0:
        return low
    if _score(slope, intercept, floor, cap, high) >= 0:
        return high
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if _score(slope, intercept, floor, cap, middle) > 0 else (low, middle)
    return (low + high) / 2


@kernel
def _height(slope: FloatArray, intercept: FloatArray, floor: float, cap: float, age: float) -> float:
    total, product = 0.0, 1.0
    for site in range(len(slope)):
        chance = slope[site] * age + intercept[site]
        if chance < floor:
            total += (chance - floor) / floor
        product *= min(max(chance, floor), cap)
        if not 1e-200 < product < 1e200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def _descend(
    slope: FloatArray, intercept: FloatArray, floor: float, cap: float, peak: float, end: float, drop: float
) -> float:
    """Where the curve has fallen by `drop` on the way from its peak to `end`; `end` if it never does."""
    level = _height(slope, intercept, floor, cap, peak) - drop
    if _height(slope, intercept, floor, cap, end) >= level:
        return end
    for _ in range(_HALVINGS):
        middle = (peak + end) / 2
        peak, end = (middle, end) if _height(slope, intercept, floor, cap, middle) >= level else (peak, middle)
    return (peak + end) / 2
