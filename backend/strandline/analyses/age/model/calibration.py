"""What held-out samples say about an estimator: how far it errs beyond its reads, and how much it flattens ages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.settings import Range
from strandline.analyses.age.model.weighted import Z_95
from strandline.contract.arrays import FloatArray

AS_SEQUENCED = "as sequenced"

_FEWEST_ANIMALS = 3
_EXCESS_ROUNDS = 30
_SHARED_ERROR = np.sqrt(2)
"""Each pair of animals enters cross-validation twice, once on each side. That doubles a chance slope's variance."""


@dataclass(frozen=True)
class Calibration:
    scale: AgeScale
    animals: int
    excess: float
    """The variance of errors beyond what the reads explain, in clock time."""
    slope: float
    """Of estimated on known age."""
    slope_margin: float
    """Half the width of the slope's 95% interval."""
    beats_guessing: bool

    @property
    def dates(self) -> bool:
        """Whether estimates follow known ages more than chance explains."""
        return self.beats_guessing and self.slope > _SHARED_ERROR * self.slope_margin

    def widened(self, age: ArrayLike, lower: ArrayLike, upper: ArrayLike, search: Range) -> tuple[FloatArray, ...]:
        """95% intervals for the known age, from those that cover the reads alone."""
        time, quantile = self.scale.time(age), stdtrit(self.animals - 1, 0.975)
        reaches = (
            side * quantile * np.sqrt(((self.scale.time(end) - time) / Z_95) ** 2 + self.excess)
            for side, end in ((-1, lower), (1, upper))
        )
        return tuple(self.scale.age(time + reach).clip(*search) for reach in reaches)

    def corrected(self, difference: float, margin: float) -> tuple[float, float, float]:
        """A difference of estimated ages over the slope, with the 95% interval of that ratio (Fieller 1954)."""
        firmness = self.slope**2 - self.slope_margin**2
        centre = difference * self.slope / firmness
        reach = np.sqrt(margin**2 * firmness + difference**2 * self.slope_margin**2) / firmness
        return difference / self.slope, centre - reach, centre + reach


def calibrate(draws: pd.DataFrame, scale: AgeScale) -> Calibration | None:
    """None if too few animals got an age.

    `draws` has a row for each held-out cell: animal, known_age, age, and reads_lower to reads_upper, its interval.
    """
    draws = draws.dropna(subset="age")
    if (animals := draws.animal.nunique()) < _FEWEST_ANIMALS or draws.known_age.nunique() < 2:
        return None
    squared_error = (scale.time(draws.age) - scale.time(draws.known_age)) ** 2
    variance = ((scale.time(draws.reads_upper) - scale.time(draws.reads_lower)) / (2 * Z_95)) ** 2
    variance += 1e-9 * np.ptp(scale.training_ages) ** 2
    # Maximum likelihood: a thinly read cell says little about the excess.
    excess = float(squared_error.mean())
    for _ in range(_EXCESS_ROUNDS):
        excess = max(0.0, float(np.average(squared_error - variance, weights=(variance + excess) ** -2)))

    weight = 1 / (variance + excess)
    sums = draws.assign(age=draws.age * weight, weight=weight).groupby(["animal", "known_age"])[["age", "weight"]].sum()
    known, estimated = sums.index.get_level_values("known_age").to_numpy(), (sums.age / sums.weight).to_numpy()
    centred = known - known.mean()
    slope = centred @ estimated / (centred @ centred)
    residuals = estimated - estimated.mean() - slope * centred
    slope_error = np.sqrt(residuals @ residuals / (animals - 2) / (centred @ centred))
    beats_guessing = np.abs(estimated - known).mean() < np.abs(np.median(known) - known).mean()
    margin = stdtrit(animals - 2, 0.975) * slope_error
    return Calibration(scale, animals, excess, float(slope), float(margin), bool(beats_guessing))
