"""A straight line of methylation against age for every site."""

from dataclasses import dataclass

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

FEWEST_SAMPLES = 3
_BLOCK_SITES = 20_000


@dataclass(frozen=True)
class Lines:
    """One value per site. r, slope and intercept are NaN where a site's levels or ages do not vary."""

    samples: IntArray
    r: FloatArray
    slope: FloatArray
    intercept: FloatArray

    def usable(self, least_samples: int) -> BoolArray:
        return (self.samples >= least_samples) & ~np.isnan(self.r)


def samples_needed(samples: int, share: float) -> int:
    """Sites with few samples reach |r| near 1 by chance and would head every selection."""
    return max(FEWEST_SAMPLES, int(np.ceil(share * samples - 1e-9)))


def fit_lines(levels: FloatArray, ages: FloatArray, stage: str | None = None) -> Lines:
    """Least squares over each site's own samples. `levels` is (sites, samples); NaN in either skips a sample."""
    blocks = map_chunks(lambda sites: _fit(levels[sites], ages), spans(len(levels), _BLOCK_SITES), stage=stage)
    samples, r, slope, intercept = np.concatenate([np.empty((4, 0)), *blocks], axis=1)
    return Lines(samples.astype(np.int32), r.clip(-1, 1), slope, intercept)


def p_values(r: FloatArray, samples: IntArray) -> FloatArray:
    """Two-sided t test of no correlation."""
    from scipy.special import stdtr

    freedom = samples - 2.0
    with np.errstate(divide="ignore"):
        p: FloatArray = 2 * stdtr(freedom, -np.abs(r) * np.sqrt(freedom / ((1 - r) * (1 + r))))
    return p


@kernel
def _fit(levels: FloatArray, ages: FloatArray) -> FloatArray:
    fitted = np.empty((4, len(levels)))
    age, level = np.empty(len(ages)), np.empty(len(ages))
    for site in range(len(levels)):
        count = 0
        for sample in range(len(ages)):
            age[count], level[count] = ages[sample], levels[site, sample]
            count += not np.isnan(age[count] + level[count])
        mean_age = mean_level = age_squares = level_squares = products = 0.0
        # Equal values are found by comparing them: their computed variance need not be exactly zero.
        ages_vary = levels_vary = False
        for at in range(count):
            mean_age, mean_level = mean_age + age[at], mean_level + level[at]
            ages_vary, levels_vary = ages_vary | (age[at] != age[0]), levels_vary | (level[at] != level[0])
        mean_age, mean_level = mean_age / count, mean_level / count
        for at in range(count):
            age_squares += (age[at] - mean_age) ** 2
            level_squares += (level[at] - mean_level) ** 2
            products += (age[at] - mean_age) * (level[at] - mean_level)
        if not (ages_vary and levels_vary):
            products = np.nan
        fitted[0, site] = count
        fitted[1, site] = products / np.sqrt(age_squares * level_squares)
        fitted[2, site] = products / age_squares
        fitted[3, site] = mean_level - fitted[2, site] * mean_age
    return fitted
