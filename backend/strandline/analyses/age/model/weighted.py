"""The weighted estimator: a cell's age by least squares over every site that it shares with the reference.

A cell may be more or less methylated throughout, which says nothing of its age. So three more things are fitted beside
the age: a shift of every site's log odds, and the floor and ceiling that unmethylated and methylated sites show. So is
the cell's share in each of the patterns by which the reference's animals differ at one age.
"""

from typing import NamedTuple

import numpy as np

from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.calls import block_edges
from strandline.analyses.age.model.clock import LEAST_LEVEL, PATTERNS, Clock
from strandline.analyses.age.model.likelihood import Estimate
from strandline.analyses.age.model.settings import Range
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

Z_95 = 1.959964

_USUAL = np.array([0.0, 0.0, 0.0, 1.0, *[0.0] * PATTERNS])
"""Time from the middle of the training ages, shift of the log odds, floor, ceiling, and a share in each pattern."""
_PRIOR_SD = (1.0, 0.3, 0.3, *[1.0] * PATTERNS)
"""Of all but the time. These only steady a cell with few sites."""
_UNKNOWNS = len(_USUAL)
_LEAST_CONTRAST = 0.05
_LARGEST_SHIFT = 4.0
_BATCH_BLOCKS = 128
_MOST_ROUNDS = 12
_SETTLED = 0.05
"""A step below this many standard errors ends the search."""
_CURVE_STEPS = np.linspace(-5, 5, 101)


class WeightedFit(NamedTuple):
    time: float
    """In clock time."""
    error: float
    """Its standard error, from the reads alone."""
    shift: float
    floor: float
    ceiling: float

    def estimate(self, scale: AgeScale, search: Range) -> Estimate:
        ages = scale.age(self.time + Z_95 * self.error * np.array([0, -1, 1]))
        status = "at_lower_bound" if ages[0] <= search[0] else "at_upper_bound" if ages[0] >= search[1] else "ok"
        return Estimate(status, *ages.clip(*search).tolist())

    def curve(self, scale: AgeScale, search: Range) -> tuple[FloatArray, FloatArray]:
        """Ages, and the log-likelihood below its peak that the standard error implies."""
        times = np.unique((self.time + self.error * _CURVE_STEPS).clip(*scale.time(search)))
        return scale.age(times), -(((times - self.time) / self.error) ** 2) / 2

    def shifted(self, levels: FloatArray) -> FloatArray:
        """What this cell shows at sites that have these levels in the reference."""
        odds = np.exp(self.shift)
        return np.asarray(self.floor + (self.ceiling - self.floor) * levels * odds / (1 - levels + levels * odds))


def fit_cell(clock: Clock, keys: IntArray, levels: FloatArray, reads: FloatArray, scale: AgeScale) -> WeightedFit:
    """Gauss-Newton steps, with a sandwich variance over blocks of neighbours (Liang and Zeger 1986, Biometrika 73:13).

    All arrays have one value for each site that the cell covers, in the order of the sorted `keys`.
    """
    edges, noise = block_edges(keys), _read_noise(clock, levels, reads) + clock.site_scatter
    # Without any slope, the age is left a thousand times less sure than the training ages are apart.
    prior = np.diag(np.array([1000 * np.ptp(scale.training_ages), *_PRIOR_SD]) ** -2.0)
    fitted = _USUAL.copy()
    for _ in range(_MOST_ROUNDS):
        information, block_products, score = _normal_equations(
            clock.level, clock.slope, clock.patterns, clock.block_scatter, noise, levels, edges, fitted
        )
        covariance = np.linalg.inv(information + prior)
        step = covariance @ (score - prior @ (fitted - _USUAL))
        # The sandwich of a few blocks can be too small by chance, so the model's own variance is a floor.
        variances = np.maximum(np.diag(covariance), np.diag(covariance @ block_products @ covariance))
        fitted += step
        fitted[1] = np.clip(fitted[1], -_LARGEST_SHIFT, _LARGEST_SHIFT)
        fitted[3] = max(fitted[3], fitted[2] + _LEAST_CONTRAST)
        if (step**2 < _SETTLED**2 * variances).all():
            break
    return WeightedFit(scale.middle + fitted[0], float(np.sqrt(variances[0])), *fitted[1:4].tolist())


def _read_noise(clock: Clock, levels: FloatArray, reads: FloatArray) -> FloatArray:
    """The sampling variance of each level, as a share of one read's.

    Thirty reads of a single cell are copies of one or two molecules. How seldom a site's reads disagree shows that.
    """
    repeated = 1 - 1 / reads
    within_animal = np.maximum(1 - clock.site_scatter - clock.block_scatter, 0)
    expected = (clock.level * (1 - clock.level) * within_animal) @ repeated
    alike = np.clip(1 - levels @ (1 - levels) / expected, 0, 1) if expected else 1.0
    return np.asarray(1 / reads + alike * repeated)


@kernel(fastmath=True)
def _normal_equations(
    level: FloatArray,
    slope: FloatArray,
    patterns: FloatArray,
    block_scatter: FloatArray,
    noise: FloatArray,
    seen: FloatArray,
    edges: IntArray,
    fitted: FloatArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """At the `fitted` values: the information, the sum of products of the blocks' scores, and the score."""
    time, odds, floor, contrast = fitted[0], np.exp(fitted[1]), fitted[2], fitted[3] - fitted[2]
    information, block_products = np.zeros((_UNKNOWNS, _UNKNOWNS)), np.zeros((_UNKNOWNS, _UNKNOWNS))
    score, blocks = np.zeros(_UNKNOWNS), len(edges) - 1
    # Each gradient is written out for a batch of sites, so that the sums of their products vectorise.
    for first in range(0, blocks, _BATCH_BLOCKS):
        last = min(first + _BATCH_BLOCKS, blocks)
        start, count = edges[first], edges[last] - edges[first]
        gradients, weights = np.empty((_UNKNOWNS, count)), np.empty(count)
        block_scores = np.zeros((_UNKNOWNS, last - first))
        for block in range(first, last):
            # However many sites a block has, they cannot average out what they have in common.
            block_precision = 0.0
            for site in range(edges[block], edges[block + 1]):
                block_precision += 1 / noise[site]
            for site in range(edges[block], edges[block + 1]):
                at, rescaled = site - start, 1 / (1 - level[site] + level[site] * odds)
                shifted, response = level[site] * odds * rescaled, odds * rescaled**2
                own = shifted + response * slope[site] * time
                for pattern in range(PATTERNS):
                    own += response * patterns[site, pattern] * fitted[4 + pattern]
                    gradients[4 + pattern, at] = contrast * response * patterns[site, pattern]
                gradients[0, at] = contrast * response * slope[site]
                gradients[1, at], gradients[2, at], gradients[3, at] = contrast * shifted * (1 - shifted), 1 - own, own
                # Weights that followed the fitted age would pull thinly read cells outwards.
                usual = min(max(floor + contrast * shifted, LEAST_LEVEL), 1 - LEAST_LEVEL)
                weights[at] = 1 / (usual * (1 - usual) * noise[site] * (1 + block_scatter[site] * block_precision))
                weighted_residual = weights[at] * (seen[site] - floor - contrast * own)
                for row in range(_UNKNOWNS):
                    block_scores[row, block - first] += gradients[row, at] * weighted_residual
        for row in range(_UNKNOWNS):
            score[row] += block_scores[row].sum()
            for column in range(row + 1):
                of_sites = of_blocks = 0.0
                for at in range(count):
                    of_sites += weights[at] * gradients[row, at] * gradients[column, at]
                for at in range(last - first):
                    of_blocks += block_scores[row, at] * block_scores[column, at]
                information[row, column] = information[column, row] = information[row, column] + of_sites
                block_products[row, column] = block_products[column, row] = block_products[row, column] + of_blocks
    return information, block_products, score
