"""The reference of the weighted estimator: each site's level, its shrunken slope, and how much animals differ there.

Slopes that are picked for being steep are too steep. Here none is picked: each is replaced by its posterior mean under
a prior that is fitted to all of them (Stephens 2017, Biostatistics 18:275). Neighbouring CpGs age together, so a slope
is the sum of its block's and its own departure from that, and the two parts are shrunk apart.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strandline.analyses.age.model.calls import block_edges
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans
from strandline.genome.positions import Keys

OVERDISPERSION = 0.02
"""Scatter that no depth removes, as a share of one read's variance: a level counts for at most 50 reads."""
ASSUMED_READS = 50.0
"""The depth of a level that came without counts."""
LEAST_LEVEL = 0.02
"""Nearer to 0 or 1 than this, errors of conversion and sequencing outweigh the binomial variance."""
PATTERNS = 3

_PRIOR_SAMPLES = 4
"""A site's scatter is drawn towards the expected one, as if that had been seen in this many samples."""
_PRIOR_CORRELATION = 0.25
"""The share of scatter that neighbours are expected to have in common."""
_PRIOR_WIDTHS = np.r_[0, np.geomspace(0.007, 0.36, 8)]
"""Standard deviations of the prior's parts, in binomial standard deviations per standard deviation of age."""
_PRIOR_FITTED_ON = 10_000
_EM_ROUNDS = 150
_CHUNK = 20_000


@dataclass(frozen=True)
class BulkLevels:
    keys: Keys
    """Sorted."""
    levels: FloatArray
    """Shape (sites, samples), from 0 to 1; NaN is missing."""
    reads: FloatArray
    """Shape (sites, samples), or (1, samples) if all sites are alike; float32."""

    def take(self, sites: IntArray) -> "BulkLevels":
        return BulkLevels(self.keys[sites], self.levels[sites], self.reads_at(sites))

    def reads_at(self, sites: IntArray, sample: int | slice = slice(None)) -> FloatArray:
        return self.reads[sites if len(self.reads) > 1 else [0], sample]


class Clock(NamedTuple):
    """One value for each site. Scatter is variance between animals, as a share of one read's."""

    level: FloatArray
    """Methylation at the middle of the training ages, in clock time."""
    slope: FloatArray
    """Change in methylation per unit of clock time."""
    site_scatter: FloatArray
    block_scatter: FloatArray
    """The part that the site has in common with its neighbours."""
    patterns: FloatArray
    """Shape (sites, `PATTERNS`): the main ways in which animals of one age differ, as in their mix of cell types.

    Each is the change in methylation for one standard deviation.
    """

    def take(self, sites: IntArray) -> "Clock":
        return Clock(*(values[sites] for values in self))


def fit_clock(bulk: BulkLevels, sites: IntArray, times: FloatArray) -> Clock:
    """Fit the rows `sites`, in order, each of which has levels at two or more times.

    `times` is each sample's clock time from the middle of the training ages. NaN leaves a sample out.
    """
    edges = block_edges(bulk.keys[sites])
    sizes = np.diff(edges)
    cuts = np.unique(np.r_[np.searchsorted(edges, np.arange(0, len(sites), _CHUNK)), len(edges) - 1])
    fit = partial(_fit_blocks, bulk.levels, bulk.reads, np.nan_to_num(times), np.isnan(times), sites, sizes.max())
    parts = map_chunks(fit, [edges[first : last + 1] for first, last in pairwise(cuts)])
    of_sites, of_blocks, residuals = (np.concatenate(columns, axis=1) for columns in zip(*parts, strict=True))
    mean_level, mean_time, binomial_sd, departure, departure_variance, site_scatter = of_sites
    block_slope, block_variance, block_scatter, mean_square = of_blocks

    widths = _PRIOR_WIDTHS / np.nanstd(times)
    slope = np.repeat(shrunken(block_slope, block_variance, widths), sizes)
    has_neighbours = np.repeat(sizes > 1, sizes)
    slope[has_neighbours] += shrunken(departure[has_neighbours], departure_variance[has_neighbours], widths)
    slope *= binomial_sd
    level = (mean_level - slope * mean_time).clip(0, 1)

    _, components = np.linalg.eigh(residuals @ residuals.T)
    loadings = np.zeros((len(sizes), PATTERNS))
    loadings[:, : len(times)] = residuals.T @ components[:, ::-1][:, :PATTERNS] * np.sqrt(mean_square)[:, None]
    patterns = np.repeat(loadings, sizes, axis=0) * binomial_sd[:, None]
    return Clock(
        level, slope, OVERDISPERSION * site_scatter, OVERDISPERSION * np.repeat(block_scatter, sizes), patterns
    )


def shrunken(estimates: FloatArray, variances: FloatArray, widths: FloatArray) -> FloatArray:
    """Posterior means under a mixture of normals with mean 0 and standard deviations `widths`, weighed by EM."""
    if not len(estimates):
        return estimates

    def likelihoods(rows: slice) -> tuple[FloatArray, FloatArray]:
        """Shape (widths, rows): each part's likelihood up to a factor, and the share of the estimate that it keeps."""
        precision = 1 / (variances[rows] + widths[:, None] ** 2)
        misfit = estimates[rows] ** 2 * (precision - precision[-1])
        return np.sqrt(precision) * np.exp(-misfit / 2), widths[:, None] ** 2 * precision

    fitted_on, _ = likelihoods(slice(None, None, len(estimates) // _PRIOR_FITTED_ON + 1))
    shares = np.full(len(widths), 1 / len(widths))
    for _ in range(_EM_ROUNDS):
        # The floor keeps a part for the rare steep slope that the prior was not fitted on.
        shares = np.maximum(shares * (fitted_on @ (1 / (shares @ fitted_on))) / fitted_on.shape[1], 1e-9)

    def posterior_means(rows: slice) -> FloatArray:
        likelihood, kept = likelihoods(rows)
        return np.asarray(estimates[rows] * (shares @ (likelihood * kept)) / (shares @ likelihood))

    return np.concatenate(list(map_chunks(posterior_means, spans(len(estimates), _CHUNK))))


@kernel(fastmath=True)
def _line(
    values: FloatArray, weights: FloatArray, times: FloatArray, expected: float
) -> tuple[float, float, float, float, float]:
    """Weighted least squares.

    Returns the slope, its variance, the scatter per unit of weight (drawn towards `expected`), the value at time 0, and
    the total weight.
    """
    total = time_sum = value_sum = time_squares = value_squares = products = measured = 0.0
    for at in range(len(times)):
        weight, time, value = weights[at], times[at], values[at]
        measured += weight > 0
        total, time_sum, value_sum = total + weight, time_sum + weight * time, value_sum + weight * value
        time_squares += weight * time * time
        value_squares += weight * value * value
        products += weight * time * value
    time_squares -= time_sum**2 / total
    products -= time_sum * value_sum / total
    residual_squares = max(value_squares - value_sum**2 / total - products**2 / time_squares, 0.0)
    scatter = (residual_squares + _PRIOR_SAMPLES * expected) / (measured - 2 + _PRIOR_SAMPLES)
    slope = products / time_squares
    return slope, scatter / time_squares, scatter, (value_sum - slope * time_sum) / total, total


@kernel
def _fit_blocks(
    levels: FloatArray,
    reads: FloatArray,
    times: FloatArray,
    left_out: BoolArray,
    sites: IntArray,
    longest: int,
    edges: IntArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Lines through each block's mean, and through each site's departure from it, in binomial standard deviations.

    Returns what `fit_clock` unpacks for the sites and for the blocks, and the blocks' standardised residuals in each
    sample, of shape (samples, blocks).
    """
    samples = len(times)
    of_sites, of_blocks = np.empty((6, edges[-1] - edges[0])), np.empty((4, len(edges) - 1))
    residuals = np.empty((samples, len(edges) - 1))
    standardised, weights = np.empty((longest, samples)), np.empty((longest, samples))
    block_mean, block_weight, present = np.empty(samples), np.empty(samples), np.empty(samples)
    for block in range(len(edges) - 1):
        first, size = edges[block] - edges[0], edges[block + 1] - edges[block]
        for at in range(samples):
            block_mean[at] = block_weight[at] = present[at] = 0.0
        variance_sum = variance_squares = 0.0
        for member in range(size):
            row = sites[edges[block] + member]
            level, depth, weight = levels[row], reads[min(row, len(reads) - 1)], weights[member]
            total = mean_level = mean_time = 0.0
            for at in range(samples):
                missing = left_out[at] or np.isnan(level[at])
                weight[at] = 0.0 if missing else depth[at] / (1 + OVERDISPERSION * depth[at])
                standardised[member, at] = 0.0 if missing else level[at]
                total += weight[at]
                mean_level += weight[at] * standardised[member, at]
                mean_time += weight[at] * times[at]
            mean_level, mean_time = mean_level / total, mean_time / total
            bounded = min(max(mean_level, LEAST_LEVEL), 1 - LEAST_LEVEL)
            variance = bounded * (1 - bounded)
            of_sites[0, first + member], of_sites[1, first + member] = mean_level, mean_time
            of_sites[2, first + member] = binomial_sd = np.sqrt(variance)
            # Sites near 0 or 1 hardly move, so they have little say in the block's mean.
            for at in range(samples):
                standardised[member, at] = (standardised[member, at] - mean_level) / binomial_sd
                say = variance if weight[at] > 0 else 0.0
                block_mean[at] += say * standardised[member, at]
                block_weight[at] += say * weight[at]
                present[at] += say
            variance_sum, variance_squares = variance_sum + variance, variance_squares + variance**2
        for at in range(samples):
            block_mean[at] = block_mean[at] / present[at] if present[at] else 0.0
            block_weight[at] /= variance_sum
        shared = _PRIOR_CORRELATION + (1 - _PRIOR_CORRELATION) * variance_squares / variance_sum**2
        slope, slope_variance, scatter, start, total = _line(block_mean, block_weight, times, shared)
        of_blocks[0, block], of_blocks[1, block] = slope, slope_variance
        of_blocks[2, block], of_blocks[3, block] = scatter, scatter / total
        for at in range(samples):
            residuals[at, block] = (block_mean[at] - start - slope * times[at]) * np.sqrt(block_weight[at] / scatter)
        for member in range(size):
            for at in range(samples):
                standardised[member, at] -= block_mean[at]
            line = _line(standardised[member], weights[member], times, max(1 - shared, 0.0))
            of_sites[3, first + member], of_sites[4, first + member], of_sites[5, first + member] = line[:3]
    return of_sites, of_blocks, residuals
