"""How a condition's enriched libraries differ from its controls, position by position and as a whole.

The yardstick is the *background*: the ratio of enriched to control reads at ordinary positions, which are no step in
the two together. The ratio of all reads cannot serve, since in a clean library the start sites themselves set it.
Throughout, k counts the enriched reads that start at a position and m those of the controls.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.steps import STRONG_STARTS, STRONG_STEP, step_of
from strandline.analyses.tss.model.study import Condition
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

WELL_COVERED = 30
"""The k + m from which a single position's ratio means something."""
_FEWEST_WELL_COVERED = 40
_ORDINARY_SCATTER = 0.6
"""The standard deviation of ln(k / m) beyond counting noise at ends that are no starts. Replicates show about 0.45."""
_SITE_GAIN, _SITE_SCATTER = 2.0, 0.7
"""The mean and standard deviation of ln(k / m) at start sites, over the background: about sevenfold."""
_MOST_WEIGHT = 10
"""No position counts for more reads than this in the background, so that no one RNA can set it."""
_FEWEST_BACKGROUND_READS = 20
_TESTABLE_CONTROL_READS = 8
"""With fewer control reads expected, even a tenfold enrichment would often fail the test."""
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Contrast:
    """Rests on positions chosen by k + m, so exchanging the libraries exchanges `favoured` and `depleted`."""

    background: float | None
    """None for tracks that hold little but peaks."""
    spread: float
    """The 95th less the 5th percentile of log2(k / m) at well-covered positions; NaN if those are too few."""
    steps: int = 0
    """Strong steps of both kinds of library together."""
    favoured: float = np.nan
    """The share of those steps that are enriched as start sites are."""
    depleted: float = np.nan
    """The share that are depleted as much."""
    favoured_support: float = 0.0
    """The natural log of how much likelier the counts are with favoured steps than with none."""
    depleted_support: float = 0.0


def contrast_of(axis: Axis, condition: Condition) -> Contrast | None:
    """None without a control."""
    if not condition.depth_ratio:
        return None
    both = condition.all_starts
    at = both.at[condition.is_counted(both.at)]
    k, m = condition.starts[at], condition.control_starts[at]
    ratios = np.log2((k + 0.5) / (m + 0.5))[k + m >= WELL_COVERED]
    spread = float(np.ptp(np.percentile(ratios, [5, 95]))) if len(ratios) >= _FEWEST_WELL_COVERED else np.nan
    ordinary = k + m < 2
    ordinary[~ordinary] = step_of(axis, both, at[~ordinary]) < STRONG_STEP
    weight = ordinary * np.minimum(1, _MOST_WEIGHT / (k + m))
    if 2 * ordinary.sum() <= len(at) or (k + m) @ weight < _FEWEST_BACKGROUND_READS:
        return Contrast(None, spread)
    background = float((k @ weight + 1) / (m @ weight + 1))
    strong = ~ordinary & (k + m >= STRONG_STARTS)
    k, m = k[strong], m[strong]
    if not len(k):
        return Contrast(background, spread)
    kinds = np.column_stack([log_ratio(k, m, background), log_ratio(m, k, 1 / background), np.zeros(len(k))])
    shares, whole = fit_shares(kinds)
    without = [fit_shares(np.delete(kinds, kind, axis=1))[1] for kind in (0, 1)]
    return Contrast(background, spread, len(k), shares[0], shares[1], whole - without[0], whole - without[1])


def log_ratio(k: IntArray | FloatArray, m: IntArray | FloatArray, background: FloatArray | float) -> FloatArray:
    """The natural log of how much likelier this division of k + m reads is at a start site than at another end."""
    inverse: IntArray | slice = slice(None)
    if not np.ndim(background):
        # Few distinct pairs occur, and the beta function is slow.
        inverse, pairs = pd.factorize(k.astype(np.int64) << 32 | m.astype(np.int64))
        k, m = pairs >> 32, pairs & 0xFFFFFFFF

    def beta_binomial(odds: FloatArray | float, scatter: float) -> FloatArray:
        """Without the binomial coefficient. The beta distribution has these odds, and this scatter in their log."""
        alpha, beta = (1 + odds) / scatter**2, (1 + 1 / odds) / scatter**2
        return np.asarray(special.betaln(k + alpha, m + beta) - special.betaln(alpha, beta))

    site = beta_binomial(background * np.exp(_SITE_GAIN), _SITE_SCATTER)
    return np.asarray((site - beta_binomial(background, _ORDINARY_SCATTER))[inverse])


def fit_shares(log_likelihoods: FloatArray, rounds: int = 100) -> tuple[FloatArray, float]:
    """The shares of a mixture's known kinds, by expectation-maximisation, and the mixture's log-likelihood.

    `log_likelihoods` has shape (observations, kinds).
    """
    best = log_likelihoods.max(axis=1, keepdims=True)
    likelihoods = np.exp(log_likelihoods - best)
    shares = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(rounds):
        shares = shares * (likelihoods.T @ (1 / (likelihoods @ shares))) / len(likelihoods)
    return shares, float(np.log(likelihoods @ shares).sum() + best.sum())


def is_unenriched(k: IntArray, m: IntArray, background: float) -> BoolArray:
    """No more enriched than the background or, where the reads allow a one-sided binomial test, not clearly so."""
    unenriched = k <= background * m
    tested = ~unenriched & (k + m >= max(WELL_COVERED, _TESTABLE_CONTROL_READS * (1 + background)))
    chance = special.betainc(k[tested], m[tested] + 1, background / (1 + background))
    unenriched[tested] = chance >= _SIGNIFICANCE
    return unenriched
