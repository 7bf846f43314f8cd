"""A cell's log-likelihood over age, as each estimator defines it. Figures use this, so nothing here is compiled."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strandline.analyses.age.model.settings import Estimator, Range
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.contract.parallel import spans

DROP_95 = 1.92073
"""Half the 95th percentile of chi-squared with one degree of freedom."""
ROBUST_FLOOR = 0.01
"""Below this probability the robust log-likelihood continues along its tangent."""
GRID_REPLACEMENT = 0.001
_MOST_GRID_STEPS = 4000
_BLOCK_VALUES = 1 << 15


class Estimate(NamedTuple):
    """An age, with the interval that covers the sampling of reads."""

    status: str
    age: float = math.nan
    lower: float = math.nan
    upper: float = math.nan


@dataclass(frozen=True)
class Evidence:
    """A cell's calls at its selected sites, with each site's line: methylation = slope * age + intercept."""

    slope: FloatArray
    intercept: FloatArray
    methylated: BoolArray

    @cached_property
    def folded(self) -> tuple[FloatArray, FloatArray]:
        """Slope and intercept of the probability of the call that was seen."""
        return (
            np.where(self.methylated, self.slope, -self.slope),
            np.where(self.methylated, self.intercept, 1 - self.intercept),
        )

    @cached_property
    def sloping(self) -> tuple[FloatArray, FloatArray]:
        """`folded` without the flat lines, which say nothing about age."""
        slope, intercept = self.folded
        return slope[slope != 0], intercept[slope != 0]

    @cached_property
    def feasible(self) -> Range:
        """The ages at which every line lies between 0 and 1. There are none if the ends are out of order."""
        slope, intercept = self.sloping
        at_zero, at_one = -intercept / slope, (1 - intercept) / slope
        return float(np.minimum(at_zero, at_one).max()), float(np.maximum(at_zero, at_one).min())

    def domain(self, estimator: Estimator, search: Range) -> Range:
        """The ages that an estimator considers."""
        if estimator == "strict":
            return self.feasible
        if estimator != "observed":
            return search
        slope, intercept = self.sloping
        at_zero = -intercept / slope
        return float(at_zero[slope > 0].max(initial=search[0])), float(at_zero[slope < 0].min(initial=search[1]))


def grid_step(search: Range) -> float:
    """A power of ten: scAge's 0.1 for its range of -20 to 60."""
    return float(10.0 ** math.ceil(math.log10((search[1] - search[0]) / _MOST_GRID_STEPS)))


def grid_ages(search: Range) -> FloatArray:
    step = grid_step(search)
    # Stepped as scAge steps it, because its curve jumps wherever a line rounds to just above or below 0 or 1.
    return np.arange(search[0], search[1] + step / 1000, step)


def log_likelihood(evidence: Evidence, estimator: Estimator, ages: FloatArray) -> FloatArray:
    """The curve at these ages. For `strict` and `observed` they must lie in the estimator's domain."""
    total = np.zeros(len(ages))
    slope, intercept = evidence.folded if estimator == "robust" else evidence.sloping
    if estimator == "grid":
        slope, intercept = evidence.slope, evidence.intercept
    for sites in spans(len(slope), _BLOCK_VALUES // len(ages) + 1):
        chance = np.multiply.outer(slope[sites], ages) + intercept[sites, None]
        if estimator == "grid":
            chance[chance >= 1] = 1 - GRID_REPLACEMENT
            chance[chance <= 0] = GRID_REPLACEMENT
            chance = np.where(evidence.methylated[sites, None], chance, 1 - chance)
        elif estimator == "robust":
            total += np.minimum(chance - ROBUST_FLOOR, 0).sum(axis=0) / ROBUST_FLOOR
            chance = chance.clip(ROBUST_FLOOR, 1)
        total += np.log(np.maximum(chance, np.finfo(float).tiny)).sum(axis=0)
    return total
