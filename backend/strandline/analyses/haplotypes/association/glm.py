"""Weighted linear and logistic fits, and the rows that stand for each person's possible pairs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse, special

from strandline.analyses.haplotypes.model.fit import Fit
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

Effect = Literal["additive", "dominant", "recessive"]

_MOST_STEPS = 50
_LARGEST_LOGIT = 30


@dataclass(frozen=True)
class PossiblePairs:
    """One row for each pair of haplotypes that a person may have, people in order."""

    person: IntArray
    pairs: IntArray
    posteriors: FloatArray

    @classmethod
    def of(cls, fit: Fit, rows: IntArray) -> "PossiblePairs":
        """Person i is the fit's row ``rows[i]``, which must have something typed."""
        sizes = np.diff(fit.offsets)[rows]
        person = np.repeat(np.arange(len(rows)), sizes)
        at = np.arange(len(person)) + (fit.offsets[rows] - np.cumsum(sizes) + sizes)[person]
        return cls(person, fit.pairs[at], fit.posteriors[at])

    def carried(self, terms: IntArray, count: int, effect: Effect = "additive") -> sparse.csr_array:
        """Shape (pairs, count): each pair's dose of each term. `terms` gives each haplotype's term, or -1."""
        row, side = np.nonzero(terms[self.pairs] >= 0)
        copies = sparse.csr_array((np.ones(len(row)), (row, terms[self.pairs[row, side]])), (len(self.pairs), count))
        if effect != "additive":
            copies.data = (copies.data >= (1 if effect == "dominant" else 2)).astype(np.float64)
        return copies

    def averaging(self, posteriors: FloatArray) -> sparse.csr_array:
        """Shape (people, pairs): multiplying by it takes each person's expectation."""
        return sparse.csr_array((posteriors, (self.person, np.arange(len(self.person)))))


def standardised(x: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Columns after the intercept centred and scaled, and the matrix that takes coefficients back to `x`'s scale."""
    back = np.diag(1 / np.where(x.std(axis=0) > 0, x.std(axis=0), 1))
    back[0, 1:] = -x.mean(axis=0)[1:] * np.diag(back)[1:]
    return x @ back, back


def independent_columns(x: FloatArray, weights: FloatArray) -> BoolArray:
    """The columns that are no combination of earlier ones."""
    gram = (x.T * weights) @ x
    kept = np.zeros(len(gram), dtype=bool)
    for column, size in enumerate(np.diag(gram).copy()):
        kept[column] = gram[column, column] > max(1e-9 * size, 1e-6)
        if kept[column]:
            gram = gram - np.outer(gram[column], gram[column]) / gram[column, column]
    return kept


def fitted_mean(x: FloatArray, coefficients: FloatArray, *, binary: bool) -> FloatArray:
    linear = x @ coefficients
    return special.expit(np.clip(linear, -_LARGEST_LOGIT, _LARGEST_LOGIT)) if binary else linear


def fit_glm(
    x: FloatArray, y: FloatArray, weights: FloatArray, *, binary: bool, start: FloatArray | None = None
) -> FloatArray:
    """Coefficients by Newton's method. Under separation, some grow large instead of converging."""
    coefficients = np.zeros(x.shape[1]) if start is None else start
    for _ in range(_MOST_STEPS if binary else 1):
        mean = fitted_mean(x, coefficients, binary=binary)
        curvature = weights * mean * (1 - mean) if binary else weights
        gradient = x.T @ (weights * (y - mean))
        step = np.linalg.solve((x.T * curvature) @ x + 1e-12 * np.eye(len(gradient)), gradient)
        coefficients = coefficients + (step / max(1, np.abs(step).max() / 4) if binary else step)
        if step @ gradient < 1e-10:
            break
    return coefficients
