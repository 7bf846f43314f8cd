"""Does Psi differ between two groups? A quasi-binomial F-test with moderated dispersion.

A sample with n reads has the beta-binomial variance Psi (1 - Psi) (rho + (1 - rho) / n), and is weighted by
its inverse. The likelihood ratio between one mean and two is divided by the scatter among replicates, which
is shrunk towards that of other events as in limma (Smyth 2004), and is never less than reads alone would give.
One group may scatter more than the other throughout, as differentiating cells do; all events together show by how much.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from strandline.contract.arrays import BoolArray, FloatArray, IntArray

MAX_PAIRED_GROUPS = 10
MIN_EVENTS_FOR_PRIOR = 50
MAX_PRIOR_DEGREES = 12
_LEAST_RHO = 0.005


@dataclass(frozen=True)
class Sums:
    """What the test needs of each event's measured samples, by group: shape (events, groups) or (events,)."""

    samples: FloatArray
    psi: FloatArray
    weight: FloatArray
    weighted_psi: FloatArray
    weighted_square: FloatArray
    weighted_noise: FloatArray
    """Of 1 / reads."""

    def over(self, groups: BoolArray) -> "Sums":
        return Sums(*(values[:, groups].sum(axis=1) for values in vars(self).values()))

    def at(self, events: BoolArray) -> "Sums":
        return Sums(*(values[events] for values in vars(self).values()))


def group_sums(psi: FloatArray, reads: FloatArray, groups: IntArray, count: int) -> Sums:
    """`psi` and `reads` have shape (events, samples); a sample of group -1 is left out."""
    event, sample = np.nonzero(~np.isnan(psi) & (groups >= 0))
    cell, value, noise = event * count + groups[sample], psi[event, sample], 1 / reads[event, sample]

    def summed(values: FloatArray | None) -> FloatArray:
        return np.bincount(cell, values, len(psi) * count).reshape(len(psi), count).astype(float)

    samples, total = summed(None), summed(value)
    rho = _correlation(samples, total, summed(value**2), summed(noise))[event]
    weight = 1 / (rho + (1 - rho) * noise)
    weighted = (summed(weight * factor) for factor in (1, value, value**2, noise))
    return Sums(samples, total, *weighted)


def _correlation(samples: FloatArray, total: FloatArray, square: FloatArray, noise: FloatArray) -> FloatArray:
    """Each event's rho by the method of moments. It only sets how much more a deep sample weighs."""
    size = np.maximum(samples, 1)
    mean = total / size
    greatest = (size - 1) * mean * (1 - mean)
    from_reads = (greatest * noise / size).sum(axis=1)
    excess, room = (square - total * mean).sum(axis=1) - from_reads, greatest.sum(axis=1) - from_reads
    rho: FloatArray = np.clip(excess / np.maximum(room, 1e-12), _LEAST_RHO, 1)
    return rho


def _entropy(psi: FloatArray) -> FloatArray:
    psi = np.clip(psi, 0, 1)
    return special.entr(psi) + special.entr(1 - psi)


def comparisons(groups: int) -> list[tuple[int | None, int]]:
    """Every pair of groups or, if they are many, all the others (None) against each."""
    return list(combinations(range(groups), 2)) if groups <= MAX_PAIRED_GROUPS else [(None, n) for n in range(groups)]


def change_p_values(first: Sums, second: Sums) -> FloatArray:
    """NaN unless each group has two measured samples."""
    tested = (first.samples >= 2) & (second.samples >= 2)
    pair = Sums(*(np.array([a, vars(second)[name]])[:, tested] for name, a in vars(first).items()))
    samples, weight = pair.samples.sum(axis=0), pair.weight.sum(axis=0)
    mean, overall = pair.weighted_psi / pair.weight, pair.weighted_psi.sum(axis=0) / weight
    gain = 2 * (weight * _entropy(overall) - (pair.weight * _entropy(mean)).sum(axis=0)) * samples / weight
    noise = pair.weighted_noise.sum(axis=0) / weight

    # A group that is all 0 or all 1 fits perfectly, and says nothing of the scatter.
    varies = (mean > 1e-9) & (mean < 1 - 1e-9)
    pearson = np.maximum(pair.weighted_square - pair.weighted_psi * mean, 0) / np.where(varies, mean * (1 - mean), 1)
    own = pearson / (pair.samples - 1) * samples / weight
    mixed = np.minimum(overall, 1 - overall) * samples / noise >= 5
    usual = _usual_scatter(own, noise, varies & mixed)
    variance = usual / pair.weight
    # Nor does one so near 0 or 1 that, even if all-or-nothing, it could not show the other group's scatter.
    cramped = pair.samples * np.minimum(mean, 1 - mean) < (own / usual)[::-1] * usual
    share, degrees = _welch(pair, variance * (varies & (~cramped | cramped[::-1])))
    scatter = (share * own / usual).sum(axis=0) * variance.sum(axis=0) / (1 / pair.weight).sum(axis=0)

    prior, prior_degrees = _prior(scatter, degrees, noise, mixed & (degrees > 1))
    moderated = (scatter * degrees + prior * prior_degrees) / np.maximum(degrees + prior_degrees, 1)
    statistic = np.maximum(gain, 0) / np.maximum(moderated, noise)
    p = np.full(len(tested), np.nan)
    p[tested] = special.fdtrc(1, _welch(pair, variance)[1] + prior_degrees, statistic)
    return p


def _usual_scatter(own: FloatArray, noise: FloatArray, use: BoolArray) -> FloatArray:
    """What each group's scatter would be at each event's depth, judged from all events. Only their ratio matters."""
    if np.count_nonzero(use, axis=1).min() < MIN_EVENTS_FOR_PRIOR:
        return np.ones_like(own)
    excess = (own - noise) / np.maximum(1 - noise, 0.5)
    rho = excess.mean(axis=1, where=use, keepdims=True).clip(0, 1)
    usual: FloatArray = rho + (1 - rho) * noise
    return usual


def _welch(pair: Sums, variance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each group's share in the variance of the difference, and the degrees of freedom of that mixture.

    The smaller or more scattered group has the larger share, so it cannot borrow the calm of the other.
    """
    counted = variance.any(axis=0)
    share = variance / np.where(counted, variance.sum(axis=0), 1)
    return share, 1 / np.where(counted, (share**2 / (pair.samples - 1)).sum(axis=0), np.inf)


def _prior(scatter: FloatArray, degrees: FloatArray, noise: FloatArray, use: BoolArray) -> tuple[FloatArray, float]:
    """The scatter to expect of each event at its depth, and the degrees of freedom that this is worth."""
    if np.count_nonzero(use) < MIN_EVENTS_FOR_PRIOR:
        return noise, 0.0
    half = degrees[use] / 2
    median_share = special.gammaincinv(half, 0.5) / half
    rho = max(0.0, float(np.median((scatter[use] / median_share - noise[use]) / np.maximum(1 - noise[use], 0.5))))
    expected = rho + (1 - rho) * noise
    logs = np.log(np.maximum(scatter / expected, 1e-3)[use]) - special.digamma(half) + np.log(half)
    excess = logs.var(ddof=1) - special.polygamma(1, half).mean()
    candidates = np.geomspace(0.1, MAX_PRIOR_DEGREES / 2, 200)
    prior_half = float(np.interp(-excess, -special.polygamma(1, candidates), candidates))
    return expected * np.exp(logs.mean() + special.digamma(prior_half) - np.log(prior_half)), 2 * prior_half
