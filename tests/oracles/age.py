"""Slow, plain twins of the epigenetic age code: one site at a time, with SciPy's general solvers."""

import math
from collections import defaultdict

import numpy as np
from scipy import optimize


def log_likelihood(estimator, sites, age):
    """`sites` are (slope, intercept, methylated)."""
    total = 0.0
    for slope, intercept, methylated in sites:
        level = slope * age + intercept
        if estimator == "grid":
            level = 0.999 if level >= 1 else 0.001 if level <= 0 else level
        chance = level if methylated else 1 - level
        if estimator != "robust":
            total += math.log(chance) if chance > 0 else -1e9
        elif chance < 0.01:
            total += math.log(0.01) + (chance - 0.01) / 0.01
        elif chance < 1:
            total += math.log(chance)
    return total


def allowed_ages(estimator, sites, low, high):
    if estimator == "strict":
        low, high = -math.inf, math.inf
    for slope, intercept, methylated in sites if estimator != "robust" else []:
        limits = [(-intercept / slope, slope > 0, True), ((1 - intercept) / slope, slope < 0, False)]
        for age, is_lower, concerns_methylated in limits:
            if estimator == "strict" or methylated == concerns_methylated:
                low, high = (max(low, age), high) if is_lower else (low, min(high, age))
    return low, high


def highest_log_likelihood(estimator, sites, low, high):
    def loss(age):
        return -log_likelihood(estimator, sites, age)

    inside = optimize.minimize_scalar(loss, bounds=(low, high), method="bounded", options={"xatol": 1e-10}).fun
    return -min(inside, loss(low), loss(high))


def shared_calls(rows, reference, *, both_strands, discard_mixed):
    """`rows` are (chromosome, position, methylated, unmethylated) and `reference` is (chromosome, position)."""
    reads = defaultdict(lambda: [0, 0])
    for chromosome, position, methylated, unmethylated in rows:
        for site in [(chromosome, position), *([(chromosome, position - 1)] if both_strands else [])]:
            reads[site][0] += methylated
            reads[site][1] += unmethylated
    return {
        site: yes > no
        for site, (yes, no) in reads.items()
        if site in reference and yes != no and not (discard_mixed and yes and no)
    }


def halved_clock(keys, levels, reads, times):
    """Level, slope, site scatter and block scatter, with every slope halved where the product shrinks it."""

    def line(values, weights, expected):
        used = weights > 0
        slope, start = np.polyfit(times[used], values[used], 1, w=np.sqrt(weights[used]))
        squares = weights[used] @ (values[used] - start - slope * times[used]) ** 2
        return slope, 0.02 * (squares + 4 * expected) / (used.sum() + 2)

    rows = []
    for block in np.split(np.arange(len(keys)), np.flatnonzero(np.diff(keys) > 150) + 1):
        weights = np.where(np.isnan(levels[block] + times), 0, 1 / (1 / reads[block] + 0.02))
        means = np.average(np.nan_to_num(levels[block]), axis=1, weights=weights)
        variances = means.clip(0.02, 0.98) * (1 - means.clip(0.02, 0.98))
        scores = (np.nan_to_num(levels[block]) - means[:, None]) / np.sqrt(variances)[:, None]
        say = variances[:, None] * (weights > 0)
        block_mean = (say * scores).sum(axis=0) / np.maximum(say.sum(axis=0), 1e-300)
        shared = 0.25 + 0.75 * (variances @ variances) / variances.sum() ** 2
        block_slope, block_scatter = line(block_mean, variances @ weights / variances.sum(), shared)
        for score, weight, mean, variance in zip(scores, weights, means, variances, strict=True):
            departure, scatter = line(score - block_mean, weight, 1 - shared)
            slope = (block_slope + departure) / 2 * math.sqrt(variance)
            level = mean - slope * np.average(np.nan_to_num(times), weights=weight)
            rows.append((min(max(level, 0), 1), slope, scatter, block_scatter))
    return np.transpose(rows)
