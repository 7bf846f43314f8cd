"""Odds ratios by Firth's penalised likelihood, with profile intervals (Firth 1993, Heinze and Schemper 2002).

Adding half the log determinant of the information keeps an estimate finite for an allele found only in cases.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.contract.arrays import FloatArray, IntArray

_CHI_SQUARE_95 = 3.841459
_MOST_STEPS, _LONGEST_STEP, _TOLERANCE = 100, 2.0, 1e-4


@dataclass(frozen=True)
class _Models:
    """One logistic model for each term: the shared covariates, and then its own dose."""

    covariates: FloatArray
    doses: FloatArray
    trials: FloatArray
    cases: FloatArray

    def at(self, coefficients: FloatArray, terms: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For these terms, the penalised log-likelihood, its gradient, and about the inverse of its curvature."""
        x, doses, trials, cases = self.covariates, self.doses[terms], self.trials[terms], self.cases[terms]
        products = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
        width = x.shape[1] + 1

        def information(weights: FloatArray) -> FloatArray:
            matrix, dosed = np.empty((len(terms), width, width)), weights * doses
            matrix[:, :-1, :-1] = (weights @ products).reshape(len(terms), width - 1, width - 1)
            matrix[:, -1, :-1] = matrix[:, :-1, -1] = dosed @ x
            matrix[:, -1, -1] = (dosed * doses).sum(axis=1)
            return matrix + 1e-12 * np.eye(width)

        logits = coefficients[:, :-1] @ x.T + coefficients[:, -1:] * doses
        means = special.expit(logits)
        variances = means * (1 - means)
        fisher = information(trials * variances)
        inverse = np.linalg.inv(fisher)
        spread = inverse[:, :-1, :-1].reshape(len(terms), -1) @ products.T
        spread += doses * (2 * inverse[:, -1, :-1] @ x.T + doses * inverse[:, -1, -1:])
        leverages = trials * variances * spread
        residuals = cases - trials * means + leverages * (0.5 - means)
        value = (cases * logits - trials * np.logaddexp(0, logits)).sum(axis=1) + np.linalg.slogdet(fisher)[1] / 2
        gradient = np.column_stack([residuals @ x, (residuals * doses).sum(axis=1)])
        # The penalty acts as further people, as many as the leverages.
        return value, gradient, np.linalg.inv(information((trials + leverages) * variances))


def firth(
    covariates: FloatArray, doses: FloatArray, trials: FloatArray, cases: FloatArray, *, inflation: float = 1.0
) -> FloatArray:
    """Shape (terms, 3): each term's log odds ratio for one unit of its dose, and the ends of its 95% interval.

    Parameters
    ----------
    covariates
        Shape (kinds of people, covariates), with the intercept first if there is one. No dose may follow from them.
    doses, trials, cases
        Shape (terms, kinds of people): the dose of each kind, how many people it stands for, and how many are cases.
    inflation
        The factor by which relatives inflate the variance of a score; it widens the interval.

    A value is NaN if its search did not settle.
    """
    models = _Models(covariates, doses, trials, cases)
    start = np.zeros((len(doses), covariates.shape[1] + 1))
    if covariates.shape[1]:
        start[:, 0] = special.logit((cases.sum(axis=1) + 0.5) / (trials.sum(axis=1) + 1))
    best = np.nan_to_num(estimate := _search(models, start))
    level = models.at(best, np.arange(len(doses)))[0] - _CHI_SQUARE_95 * inflation / 2
    found = np.column_stack([estimate[:, -1], *(_search(models, best, level, side)[:, -1] for side in (-1, 1))])
    return np.where(np.isnan(found[:, :1]), np.nan, found)


def _search(models: _Models, start: FloatArray, level: FloatArray | None = None, side: int = 0) -> FloatArray:
    """The maximum; or the dose's farthest coefficient to one side at a `level` (Venzon and Moolgavkar 1988)."""
    coefficients, moving = start.copy(), np.arange(len(start))
    for number in range(_MOST_STEPS):
        value, gradient, inverse = models.at(coefficients[moving], moving)
        step = np.einsum("tij,tj->ti", inverse, gradient)
        if level is not None:
            room = np.maximum(2 * (value - level[moving]) + (step * gradient).sum(axis=1), 0)
            step += side * np.sqrt(room / inverse[:, -1, -1])[:, None] * inverse[:, :, -1]
        longest = np.abs(step).max(axis=1)
        # A search that takes this long is going back and forth.
        coefficients[moving] += step / np.maximum(1 + (number > 15), longest / _LONGEST_STEP)[:, None]
        if not len(moving := moving[longest > _TOLERANCE]):
            break
    coefficients[moving] = np.nan
    return coefficients
