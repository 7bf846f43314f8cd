"""Rates of exchange as negative-binomial counts, with a log link and the DNA that was searched as the offset."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.contract.arrays import FloatArray
from strandline.stats.glm import fit_glm

_STEPS = 25


@dataclass(frozen=True)
class RateFit:
    """On the log scale, with one value for each term."""

    estimate: FloatArray
    error: FloatArray
    df: int
    """With none left, the errors are those of Poisson counts."""

    def interval(self) -> tuple[FloatArray, FloatArray]:
        """95%, on the scale of rates and their ratios."""
        reach = self.error * (special.stdtrit(self.df, 0.975) if self.df > 0 else special.ndtri(0.975))
        return np.exp(self.estimate - reach), np.exp(self.estimate + reach)

    def p(self) -> FloatArray:
        return np.asarray(2 * special.stdtr(max(self.df, 1), -np.abs(self.estimate / self.error)))


def fit_rates(counts: FloatArray, exposure: FloatArray, x: FloatArray) -> RateFit:
    """Regress the counts of independent units, cells or samples, on the columns of `x`; the first is the intercept.

    The variance is mean + dispersion × mean², with the dispersion set so that Pearson's χ² equals its degrees of
    freedom (Breslow 1984), and never below 0. Where conditions differ in spread that errs, so each error is the
    larger of this model's and the sandwich estimate.
    """
    df, offset = len(counts) - x.shape[1], np.log(exposure)
    mean, dispersion = (counts + exposure * counts.sum() / exposure.sum()) / 2, 0.0
    for _ in range(_STEPS):
        weights = mean / (1 + dispersion * mean)
        fit = fit_glm(x, (np.log(mean) - offset + counts / mean - 1)[None], weights, family="gaussian")
        mean = np.exp(fit.mean[0] + offset)
        dispersion = _dispersion(counts, mean, df)
    weights = mean / (1 + dispersion * mean)
    inverse = np.linalg.inv((x.T * weights) @ x)
    influence = inverse @ (x.T * weights)
    leverage = np.minimum((x * influence.T).sum(axis=1), 1 - 1e-9)
    sandwich = influence**2 @ ((counts / mean - 1) ** 2 / (1 - leverage) * (leverage < 0.999))
    return RateFit(fit.coefficients[0], np.sqrt(np.maximum(np.diag(inverse), sandwich)), df)


def _dispersion(counts: FloatArray, mean: FloatArray, df: int) -> float:
    dispersion = 0.0
    for _ in range(_STEPS if df > 0 else 0):
        variance = mean + dispersion * mean**2
        pearson = (counts - mean) ** 2 / variance
        # χ² is convex in the dispersion, so Newton's steps from 0 never overshoot.
        if pearson.sum() <= df * (1 + 1e-6):
            break
        dispersion += (pearson.sum() - df) / (pearson @ (mean**2 / variance))
    return dispersion
