"""Slow, obvious twins of the methods for distributions of Psi. Each takes one event's values."""

from fractions import Fraction
from itertools import combinations, product
from math import comb, log

import numpy as np
from scipy import optimize, special, stats


def log2_bayes_factors(psi):
    """Excluded, bimodal, included, middle."""
    inside = np.clip(psi, 0.001, 0.999)
    families = [lambda g: (1, g), lambda g: (1 / (g + 10),) * 2, lambda g: (g, 1), lambda g: (g, g)]
    scores = [[stats.beta.logpdf(inside, *family(g)).sum() for g in range(2, 21)] for family in families]
    return (special.logsumexp(scores, axis=1) - log(19)) / log(2)


def dip(psi):
    """By its definition: for each place of the mode, the nearest convex-then-concave distribution function."""
    x, counts = np.unique(psi, return_counts=True)
    after = counts.cumsum() / len(psi)
    before = after - counts / len(psi)
    # The unknowns are the function at each x, its left limit at the mode (where it may jump), and the gap.
    unknown = np.eye(len(x) + 2)
    limit, gap = unknown[-2:]
    gaps = []
    for mode in range(len(x)):
        left, right = np.array([*unknown[:mode], limit]), unknown[mode : len(x)]
        rising, falling = np.diff(left, axis=0) / np.diff(x[: mode + 1])[:, None], np.diff(right, axis=0)
        falling = falling / np.diff(x[mode:])[:, None]
        shape = [*-rising, *-falling, *-np.diff(rising, axis=0), *np.diff(falling, axis=0), limit - unknown[mode]]
        near = [(limit if at == mode else unknown[at], before[at]) for at in range(len(x))]
        near += [(unknown[at], after[at]) for at in range(len(x))]
        rows = [*shape, *(sign * value - gap for value, _ in near for sign in (1, -1))]
        limits = [0] * len(shape) + [sign * target for _, target in near for sign in (1, -1)]
        gaps.append(optimize.linprog(gap, rows, limits, bounds=(0, 1)).fun)
    return min(gaps)


def _squared_magnitude(low, high, size, other_low, other_high, other_size):
    dx, dy = (
        Fraction(other_low, other_size) - Fraction(low, size),
        Fraction(other_high, other_size) - Fraction(high, size),
    )
    return dx**2 + dy**2


def p_by_shuffling(one, other):
    """Every way to deal the cells into two groups of these sizes."""
    cells = [*one, *other]

    def length(chosen):
        groups = [cells[at] for at in chosen], [value for at, value in enumerate(cells) if at not in chosen]
        counts = [(sum(v < 0.1 for v in group), sum(v >= 0.9 for v in group), len(group)) for group in groups]
        return _squared_magnitude(*counts[0], *counts[1])

    lengths = [length(chosen) for chosen in combinations(range(len(cells)), len(one))]
    return np.mean([found >= lengths[0] for found in lengths])


def p_by_counts(one, other):
    """The same from (low, high, all) counts, in whole numbers."""
    low, high, cells = (a + b for a, b in zip(one, other, strict=True))
    size, seen = one[2], _squared_magnitude(*one, *other)
    ways = sum(
        comb(low, a) * comb(high, b) * comb(cells - low - high, size - a - b)
        for a, b in product(range(low + 1), range(high + 1))
        if a + b <= size and _squared_magnitude(a, b, size, low - a, high - b, cells - size) >= seen
    )
    return float(Fraction(ways, comb(cells, size)))


def coverage_posteriors(included, reads, reads_per_molecule):
    """Excluded, bimodal, included, middle, multimodal."""
    low = [0.002, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45]
    regions = [[] for _ in range(5)]
    for mean, s in product([*low, 0.5, *(1 - m for m in low)], [0.05, 0.1, 0.2, 0.4, 0.8, 1.5, 3, 6, 12, 25, 50, 200]):
        rho = 1 / (s + 1)
        if reads_per_molecule:
            rho += (1 - rho) / (1 + reads / reads_per_molecule)
        total = 1 / rho - 1
        split = s < 1 and abs(mean - 0.5) < 0.41
        region = 1 if split else 0 if mean < 1 / 3 else 2 if mean > 2 / 3 else 3 if s >= 4 else 4
        regions[region].append(stats.betabinom.logpmf(included, reads, mean * total, (1 - mean) * total).sum())
    return special.softmax([special.logsumexp(scores) - log(len(scores)) for scores in regions])


def thinned_ends(included, reads, other_reads, lean, reads_per_molecule):
    """Each cell's chances to be low and high, when it is thinned to the noise of the other group at its ranks."""

    def noise(kept, sequenced):
        """The variance of Psi from `kept` reads, as a share of that from one molecule."""
        molecules = 1 + sequenced / reads_per_molecule if reads_per_molecule else np.inf
        return 1 / kept + (1 - 1 / kept) / molecules

    own_ranks = np.repeat(np.sort(reads), len(other_reads))
    other_ranks = np.repeat(np.sort(other_reads), len(reads))
    ends = []
    for k, n in zip(included, reads, strict=True):
        depths = np.arange(n, 0, -1)
        chances = []
        for depth in depths:
            kept = np.arange(depth + 1)
            psi = (kept / (kept + lean * (depth - kept))).round(6)
            chance = stats.hypergeom.pmf(kept, n, k, depth)
            chances.append([chance[psi < 0.1].sum(), chance[psi >= 0.9].sum()])
        theirs = other_ranks[own_ranks == n]
        wanted = 1 - np.mean(1 - 1 / theirs) * np.mean(theirs / (theirs + reads_per_molecule))
        ends.append([np.interp(wanted, noise(depths, n), end) for end in np.transpose(chances)])
    return np.transpose(ends)


def autocorrelation(psi, coordinates, neighbours):
    """1 less Geary's C, from the whole matrix of distances."""
    distances = np.linalg.norm(coordinates[:, None] - coordinates, axis=2)
    reach = np.sort(distances, axis=1)[:, [neighbours]]
    weights = np.exp(-((distances / reach) ** 2)) * (distances <= reach) * (distances > 0)
    seen = ~np.isnan(psi)
    weights, psi = weights[np.ix_(seen, seen)], psi[seen]
    return 1 - (weights * (psi[:, None] - psi) ** 2).sum() / (2 * weights.sum() * psi.var(ddof=1))
