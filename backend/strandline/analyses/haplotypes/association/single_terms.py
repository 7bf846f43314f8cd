"""The score test of each term on its own, in a form that holds with few cases, skewed traits and relatives."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from strandline.analyses.haplotypes.association.possible_pairs import Effect, PossiblePairs
from strandline.analyses.haplotypes.association.saddlepoint import binary_p, resampled_p
from strandline.analyses.haplotypes.association.score import NullModel
from strandline.analyses.haplotypes.model.numbering import totals
from strandline.contract.arrays import FloatArray, IntArray

NORMAL_WITHIN = 2.0
"""Up to this many standard deviations, the normal approximation serves."""
FEWEST_EXPECTED = 5.0
"""Copies among the cases, below which the chi-square distribution is not trusted."""


class TermScores:
    """Each term's score, sum(residual x expected dose), and its variance. Arrays have an entry for each term."""

    def __init__(
        self, possible: PossiblePairs, terms: IntArray, effect: Effect, null: NullModel, families: IntArray | None
    ) -> None:
        self.null, self.families = null, None if families is None else np.unique(families, return_inverse=True)[1]
        doses = possible.carried(terms, int(terms.max(initial=-1)) + 1, effect)
        averaging = possible.averaging(possible.posteriors)
        self.mean = sparse.csc_array(averaging @ doses)
        squared_mean, mean_square = self.mean**2, averaging @ doses**2
        weighted = null.covariates * null.variances[:, None]
        shared = weighted.T @ self.mean
        self.slopes = np.linalg.pinv(null.covariates.T @ weighted, hermitian=True) @ shared
        """Shape (covariates, terms): each dose's regression on the covariates."""
        self.scores = null.residuals @ self.mean
        unadjusted = null.variances @ squared_mean
        variances = unadjusted - (shared * self.slopes).sum(axis=0)
        # A dose that the covariates fix cannot be tested, nor can one that nobody really has.
        testable = (variances > 1e-7 * unadjusted) & (self.mean.sum(axis=0) > 0.01)
        self.variances = np.where(testable, variances, np.nan)
        information = self.variances + (null.variances - null.residuals**2) @ (mean_square - squared_mean)
        self.information = np.where(information > 0.1 * self.variances, information, self.variances)
        """Louis's, as Schaid et al. (2002) use it. It is the variance, give or take noise from unknown phase."""

    def adjusted(self, term: int) -> tuple[FloatArray, FloatArray]:
        """Each person's dose of a term, as it is and with the covariates projected out."""
        doses, entries = np.zeros(self.mean.shape[0]), slice(*self.mean.indptr[term : term + 2])
        doses[self.mean.indices[entries]] = self.mean.data[entries]
        return doses, doses - self.null.covariates @ self.slopes[:, term]

    def tests(self, inflation: float) -> tuple[FloatArray, FloatArray]:
        """Each score in standard deviations, and its two-sided p. `inflation` is as from `family_inflation`."""
        z = self.scores / np.sqrt(self.information * inflation)
        plain, p = self.scores / np.sqrt(self.variances * inflation), special.chdtrc(1, z**2)
        for term in np.flatnonzero(np.maximum(np.abs(z), np.abs(plain)) > NORMAL_WITHIN).tolist():
            doses, adjusted = self.adjusted(term)
            if self.null.family == "binomial":
                p[term] = tail_of_doses(doses, adjusted, self.null.means, self.scores[term] / np.sqrt(inflation))
            else:
                p[term] = resampled_p(adjusted, self.null.residuals, plain[term])
            if self.families is not None:
                p[term] = max(p[term], self._between_families(adjusted, self.families, plain[term]))
        return z, p

    def _between_families(self, adjusted: FloatArray, families: IntArray, z: float) -> float:
        """Ten cases in three families are as lopsided as three cases: take the shape from the families' sums."""
        sizes = np.bincount(families)
        # The standard deviation of the sum of so many siblings' doses, in units of one person's.
        spread = np.sqrt(sizes * (sizes + 1) / 2)
        return resampled_p(
            totals(families, self.null.residuals) / sizes * spread, totals(families, adjusted) / spread, z
        )

    def are_sparse(self, inflation: float) -> bool:
        """Whether some term has too few carriers for its score to be about normal."""
        tested, null = ~np.isnan(self.variances), self.null
        if null.family == "binomial":
            expected = np.minimum(null.means @ self.mean, (1 - null.means) @ self.mean)
        else:
            # A trait with this excess kurtosis is as lopsided as one case in so many people.
            kurtosis = np.mean(null.residuals**4) / np.mean(null.residuals**2) ** 2 - 3
            expected = self.mean.sum(axis=0) / max(kurtosis, 1e-9)
        return bool((expected[tested] < FEWEST_EXPECTED * inflation).any())

    def least_squares(self, inflation: float) -> FloatArray:
        """Shape (terms, 3): for a measurement, each term's effect and the ends of its 95% interval."""
        df = len(self.null.residuals) - self.null.covariates.shape[1] - 1
        estimates = self.scores / self.variances
        errors = np.sqrt(inflation * np.maximum(df + 1 - self.scores * estimates, 0) / df / self.variances)
        return np.asarray(estimates[:, None] + errors[:, None] * special.stdtrit(df, 0.975) * np.array([0, -1, 1]))


def tail_of_doses(doses: FloatArray, adjusted: FloatArray, means: FloatArray, score: float) -> float:
    """A binary trait's p, corrected for the steps in which the score moves: 2 for men's doses on X, else 1 or none."""
    # Measured against the rarer side, since nearly everybody has two doses of a very common allele.
    if np.abs(doses - 2 * np.rint(doses / 2)).sum() < 0.1 * min(doses.sum(), (2 - doses).sum()):
        return binary_p(adjusted / 2, means, score / 2, whole=True)
    return binary_p(adjusted, means, score, whole=bool(np.abs(doses - np.rint(doses)).sum() < 0.1 * doses.sum()))


def family_inflation(loci: Sequence[TermScores]) -> float:
    """The variance of the scores when they are summed within each family first, over their variance without that.

    One allele's own ratio is unfit to divide by: if no case has it, every family adds a like small amount, and the
    allele seems certain. So the ratio is pooled over the alleles of these loci. It is never taken to be below 1.
    """
    shared = own = 0.0
    for scores in loci:
        assert scores.families is not None
        for term in np.flatnonzero(~np.isnan(scores.variances)).tolist():
            each = scores.adjusted(term)[1] * scores.null.residuals
            shared += float(np.square(totals(scores.families, each)).sum() - each @ each)
            own += float(scores.variances[term])
    return 1 + max(shared / own, 0) if own else 1.0
