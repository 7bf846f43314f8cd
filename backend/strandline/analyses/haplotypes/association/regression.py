"""Regression on haplotypes, fitted together with their frequencies (Lake et al. 2003).

Each person enters once for each pair they may have, weighted by how well it fits their genotypes and their trait.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from strandline.analyses.haplotypes.association.possible_pairs import Effect, PossiblePairs
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.stats.design import DesignMatrix
from strandline.stats.glm import fit_glm, independent_columns

_MOST_ROUNDS = 500
_MOST_FREE_FREQUENCIES = 500
SEPARATED_ERROR = 15
"""On the logit scale, per copy or standard deviation. No estimate that the data bounds has so large an error."""


@dataclass(frozen=True)
class Regression:
    """For the covariates, then the haplotype terms. NaN where `aliased` or `separated`."""

    estimates: FloatArray
    standard_errors: FloatArray
    lower: FloatArray
    upper: FloatArray
    p: FloatArray
    aliased: BoolArray
    separated: BoolArray
    converged: bool

    @classmethod
    def of(
        cls,
        estimates: FloatArray,
        variances: FloatArray,
        usable: BoolArray,
        separated: BoolArray,
        converged: bool,
        df: float = np.inf,
    ) -> "Regression":
        """With Wald's intervals and tests, on `df` degrees of freedom."""
        estimates, errors = np.where(usable, estimates, np.nan), np.sqrt(np.where(usable, variances, np.nan))
        reach, p = special.stdtrit(df, 0.975) * errors, 2 * special.stdtr(df, -np.abs(estimates / errors))
        return cls(
            estimates, errors, estimates - reach, estimates + reach, p, ~usable & ~separated, separated, converged
        )

    def frame(self, terms: Sequence[str], kinds: Sequence[str]) -> pd.DataFrame:
        status = np.select([self.separated, self.aliased], ["undefined: separation", "undefined"], "estimated")
        numbers = {
            "estimate": self.estimates,
            "standard_error": self.standard_errors,
            "lower": self.lower,
            "upper": self.upper,
        }
        words = {"term": pd.Series(terms, dtype=str), "kind": pd.Series(kinds, dtype=str)}
        return pd.DataFrame({**words, **numbers, "p": self.p, "status": status})


def regress(
    possible: PossiblePairs,
    frequencies: FloatArray,
    terms: IntArray,
    y: FloatArray,
    covariates: DesignMatrix,
    *,
    binary: bool,
    effect: Effect,
    inflation: float = 1.0,
) -> Regression:
    """`terms` gives each haplotype's term, numbered from 0; the baseline has -1. People must outnumber terms.

    `inflation` is the factor by which relatives inflate the variances.
    """
    scaled, back = covariates.x, covariates.unscale
    count = int(terms.max(initial=-1)) + 1
    whole = np.hstack([scaled[possible.person], possible.carried(terms, count, effect).toarray()])
    kept = independent_columns(whole, possible.posteriors)
    x, response, df = whole[:, kept], y[possible.person], len(y) - int(kept.sum())
    ways = np.where(possible.pairs[:, 0] == possible.pairs[:, 1], 1, 2)
    starts = np.flatnonzero(np.diff(possible.person, prepend=-1))

    weights, coefficients, before, converged = possible.posteriors, None, -np.inf, False
    for _ in range(_MOST_ROUNDS):
        fit = fit_glm(x, response[None], weights, family="binomial" if binary else "gaussian", start=coefficients)
        coefficients, mean = fit.coefficients, fit.mean[0]
        residuals = response - mean
        dispersion = 1.0 if binary else max(float(weights @ residuals**2) / df, 1e-300)
        density = np.log1p(-np.abs(residuals)) if binary else -(residuals**2 / dispersion + np.log(dispersion)) / 2
        logs = density + np.log(ways * np.maximum(frequencies, 1e-100)[possible.pairs].prod(axis=1))
        own = np.logaddexp.reduceat(logs, starts)
        weights = np.exp(logs - own[possible.person])
        frequencies = np.bincount(possible.pairs.ravel(), np.repeat(weights, 2), len(frequencies)) / (2 * len(y))
        if converged := abs(own.sum() - before) < 1e-8 * max(1, len(y) / 100):
            break
        before = own.sum()
    assert coefficients is not None

    curvature = weights * (mean * (1 - mean) if binary else 1 / dispersion)
    covariance = _covariance(
        possible, weights, frequencies, x, residuals / dispersion, curvature, None if binary else dispersion
    )
    separated = np.zeros(len(kept), dtype=bool)
    separated[kept] = binary & ~(np.abs(np.diag(covariance)) < SEPARATED_ERROR**2)
    unscale = np.eye(len(kept))
    unscale[: len(back), : len(back)] = back
    unscale = unscale[:, kept]
    variances = np.diag(unscale @ covariance @ unscale.T)
    separated[0] = separated[: len(back)].any()
    usable = kept & ~separated & (variances > 0)
    return Regression.of(
        unscale @ coefficients[0], variances * inflation, usable, separated, converged, np.inf if binary else df
    )


def _covariance(
    possible: PossiblePairs,
    weights: FloatArray,
    frequencies: FloatArray,
    x: FloatArray,
    residuals: FloatArray,
    curvature: FloatArray,
    dispersion: float | None,
) -> FloatArray:
    """Louis's formula: the information if phase were known, less the variance of the score over possible pairs.

    The log frequencies and the log dispersion are nuisance parameters. `residuals` are divided by the dispersion.
    """
    free = np.argsort(-frequencies, kind="stable")[:_MOST_FREE_FREQUENCIES]
    free = free[frequencies[free] * (possible.person[-1] + 1) > 0.005]
    numbers = np.full(len(frequencies), -1)
    numbers[free] = np.arange(len(free))
    spread = np.zeros((len(x), 1)) if dispersion is None else (residuals**2 * dispersion / 2)[:, None]
    own = sparse.csr_array(np.hstack([x * residuals[:, None], spread]))
    scores = sparse.csr_array(sparse.hstack([own, possible.carried(numbers, len(free))]))
    expected = possible.averaging(weights) @ scores
    information = (expected.T @ expected - scores.T @ sparse.diags_array(weights) @ scores).toarray()

    terms, f = x.shape[1], frequencies[free]
    information[:terms, :terms] += (x.T * curvature) @ x
    information[terms, terms] += weights @ spread[:, 0]
    information[terms + 1 :, terms + 1 :] += 2 * weights.sum() * (np.diag(f) - np.outer(f, f))
    values, vectors = np.linalg.eigh(information[terms:, terms:])
    # Directions in which the genotypes do not fix the frequencies carry nothing to subtract.
    informative = values > 1e-3
    shared = information[:terms, terms:] @ vectors[:, informative]
    profile = information[:terms, :terms] - (shared / values[informative]) @ shared.T
    return np.linalg.inv(profile + 1e-12 * np.abs(profile).max() * np.eye(terms))
