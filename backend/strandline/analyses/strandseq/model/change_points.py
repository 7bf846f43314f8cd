"""Where one cell's variant ends, under depth that drifts.

A hidden Markov model (Rabiner 1989, doi:10.1109/5.18626) walks through an event and out of it. Its state is whether
the variant has begun or ended, and the level of the drift, which is drawn anew every 5 Mb on average. A step in the
drift can pass for the variant's end, and the posterior shows by how much.
"""

import math

import numpy as np

from strandline.analyses.strandseq.model.breakpoints import LEAST_BACKGROUND
from strandline.analyses.strandseq.model.likelihood import DRIFT_MB
from strandline.analyses.strandseq.model.statuses import (
    AMPLIFIED,
    CLASS_COPIES,
    CLASS_WATSON,
    FORM_COUNTS,
    FORMS,
    GROUND_CLASS,
)
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

_WATSON_SHARE = np.where(CLASS_COPIES > 0, CLASS_WATSON / np.maximum(CLASS_COPIES, 1), 0.5)
_LEVEL_SPREAD = math.sqrt(math.e / 2)
"""Such levels, averaged over 5 Mb, vary by 2 / e of their own variance."""
_WIDEST_LEVEL = 3.0
"""In standard deviations."""
_ODD_BIN = 1e-3
"""No bin's depth, or strands, may speak by more than these odds: one pile of reads can look like anything."""
_OTHER_FORM_PER_MB = 0.01
"""The chance that an exchange was missed inside the variant, or that a gained copy had one."""
_DECIDED = _ODD_BIN**2 / 100
"""The odds against the variant going on at which a walk stops. One odd bin cannot reach them."""


@kernel
def end_posterior(
    sums: FloatArray,
    ground: IntArray,
    hidden: BoolArray,
    length: int,
    status: int,
    copies: float,
    normal: float,
    noise: FloatArray,
    bin_mb: float,
) -> FloatArray:
    """For each bin, the chance that it is the variant's last. The array stops where that has become negligible.

    Parameters
    ----------
    sums
        Shape (bins + 1, 3): the cell's `Evidence.sums`, from the event's other end outwards.
    ground, hidden
        Each bin's strand state, and whether its reads say nothing. A hidden bin has the chance of the one before.
    length
        The event's bins. The variant begins in one of them.
    copies, normal
        The variant's, and those beside it.
    noise
        The cell's p for its strands and for its depth, its background, and its drift over 5 Mb.
    """
    strand_p, depth_p, stray = noise[0], noise[1], max(noise[2], LEAST_BACKGROUND)
    normal = max(normal, 2 * stray)
    step = math.log(max(copies, 2 * stray) / normal)
    drift, prior = _drift_levels(noise[3] * _LEVEL_SPREAD, step)
    levels, redrawn = len(prior), 1 - math.exp(-bin_mb / DRIFT_MB)
    depths, fits, chains = np.empty((2, levels, 2)), np.ones((2, levels)), np.zeros((3, levels))
    for level in range(levels):
        chains[0, level] = prior[level]
        for side in range(2):
            depths[side, level, 0] = math.log(normal / 2) + drift[level] + side * step
            depths[side, level, 1] = math.exp(depths[side, level, 0])

    # The forward pass has three chains: before the variant, in it, and after it.
    forms = _forms(status, ground[0], stray)
    inside, outside, bins = np.empty((len(ground), levels)), np.empty((len(ground), levels)), 0
    for at in range(len(ground)):
        if at and ground[at] != ground[at - 1]:
            forms = _forms(status, ground[at], stray)
        w, c, expected = 0.0, 0.0, 0.0
        if not hidden[at]:
            w, c = abs(sums[at + 1, 0] - sums[at, 0]), abs(sums[at + 1, 1] - sums[at, 1])
            expected = abs(sums[at + 1, 2] - sums[at, 2])
        if levels > 1:
            _depth_fits(depth_p * (w + c), depth_p * expected, depths, fits)
        by_strands = _strand_odds(strand_p * w, strand_p * c, forms, _OTHER_FORM_PER_MB * bin_mb)
        # It begins where the event does as often as anywhere else in the event.
        begins, ends = 1.0 if at == 0 else 1 / length, not hidden[at]
        not_begun = going_on = over = 0.0
        for level in range(levels):
            before, within, after = chains[0, level], chains[1, level], chains[2, level]
            chains[0, level] = before * fits[0, level] * (at + 1 < length)
            chains[1, level] = (within + begins * before) * fits[1, level] * by_strands
            chains[2, level] = (after + ends * within) * fits[0, level]
            not_begun += chains[0, level]
            going_on += chains[1, level]
            over += chains[2, level]
        scale = 1 / (not_begun + going_on + over)
        for level in range(levels):
            for chain, mass in enumerate((not_begun, going_on, over)):
                chains[chain, level] = scale * ((1 - redrawn) * chains[chain, level] + redrawn * mass * prior[level])
            inside[at, level], outside[at, level] = chains[1, level], scale * fits[0, level]
        bins += 1
        if bins > length and going_on < _DECIDED * over:
            break
    return _backward(inside[:bins], outside, hidden, prior, redrawn)


@kernel
def _backward(
    inside: FloatArray, outside: FloatArray, hidden: BoolArray, prior: FloatArray, redrawn: float
) -> FloatArray:
    """Join each bin's chance of being `inside` the variant with how well the normal copies fit all bins beyond it."""
    bins, levels = inside.shape
    posterior: FloatArray = np.zeros(bins)
    beyond, total = np.ones(levels), 0.0
    for at in range(bins - 1, -1, -1):
        anew = 0.0
        for level in range(levels):
            posterior[at] += inside[at, level] * beyond[level]
            anew += prior[level] * beyond[level]
        for level in range(levels):
            beyond[level] = outside[at, level] * (beyond[level] + redrawn * (anew - beyond[level]))
        total += posterior[at] * (not hidden[at])
    for at in range(bins):
        posterior[at] /= total
    return posterior


@kernel
def _drift_levels(spread: float, step: float) -> tuple[FloatArray, FloatArray]:
    """Levels of log depth, and their chances.

    Their spacing divides the variant's `step`, so that a depth between two levels fits both sides equally badly.
    """
    spacing = abs(step) / math.ceil(abs(step) / spread) if step else 0.0
    reach = math.ceil(_WIDEST_LEVEL * spread / spacing) if step else 0
    drift, chance, total = np.zeros(2 * reach + 1), np.zeros(2 * reach + 1), 0.0
    for level in range(len(drift)):
        drift[level] = spacing * (level - reach)
        chance[level] = math.exp(-0.5 * (drift[level] / spread) ** 2)
        total += chance[level]
    for level in range(len(drift)):
        chance[level] /= total
    return drift, chance


@kernel(inline=True)
def _depth_fits(reads: float, expected: float, depths: FloatArray, fits: FloatArray) -> None:
    """Fill `fits` with Poisson's likelihoods, as shares of the highest. `depths` are pairs of a log and its value."""
    best = -np.inf
    for side in range(2):
        for level in range(fits.shape[1]):
            fits[side, level] = reads * depths[side, level, 0] - expected * depths[side, level, 1]
            best = max(best, fits[side, level])
    for side in range(2):
        for level in range(fits.shape[1]):
            fits[side, level] = math.exp(fits[side, level] - best) + _ODD_BIN


@kernel
def _forms(status: int, ground: int, stray: float) -> FloatArray:
    """A row for each class that the variant can show: its chance, and the log odds in a Watson and in a Crick read."""
    forms = np.zeros((FORM_COUNTS[status, ground], 3))
    normal = stray + (1 - 2 * stray) * _WATSON_SHARE[GROUND_CLASS[ground]]
    for row, number in enumerate(FORMS[status, ground, : len(forms)]):
        # An amplification is free to take any strands.
        share = normal if number == AMPLIFIED else stray + (1 - 2 * stray) * _WATSON_SHARE[number]
        forms[row, 0], forms[row, 1] = 1 / len(forms), math.log(share / normal)
        forms[row, 2] = math.log((1 - share) / (1 - normal))
    return forms


@kernel(inline=True)
def _strand_odds(w: float, c: float, forms: FloatArray, other: float) -> float:
    """One bin's likelihood ratio of the variant to none, by its strands. The chances of the `forms` learn from it."""
    odds = 0.0
    for row in range(len(forms)):
        ratio = min(max(math.exp(w * forms[row, 1] + c * forms[row, 2]), _ODD_BIN), 1 / _ODD_BIN)
        forms[row, 0] = ((1 - other) * forms[row, 0] + other / len(forms)) * ratio
        odds += forms[row, 0]
    for row in range(len(forms)):
        forms[row, 0] /= odds
    return odds
