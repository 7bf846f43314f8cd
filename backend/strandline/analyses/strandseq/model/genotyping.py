"""Which of the listed SNVs are heterozygous in these cells.

Each allele that a strand of a cell shows is one vote. With a base error ε, r votes for the first allele and a for
the second have the likelihoods (1 - ε)^r ε^a, 2^-(r + a) and ε^r (1 - ε)^a under the three genotypes.
"""

import math

import numpy as np
from scipy import special

from strandline.contract.arrays import FloatArray, IntArray

BASE_ERROR = 0.005
"""Until the homozygous sites show the true one."""
_PRIOR_VOTES, _MOST_ERROR = 2000, 0.02
_ROUNDS = 300
_SIGNIFICANT = 5.0
_LOG_ODDS = np.arange(-4.0, 12.1, 1.0)
_RAREST = 0.001


class Sites:
    """`votes` has shape (sites, 2). `frequency` is the second allele's in a population, or NaN."""

    def __init__(self, votes: IntArray, frequency: FloatArray) -> None:
        self.prior, error, fit = _fitted_prior(votes)
        """The log odds of each homozygote to the heterozygote: shape (2,), or (sites, 2)."""
        self._against = _against(votes, error)
        if np.isfinite(frequency).mean() > 0.5:
            f = np.nan_to_num(frequency, nan=float(np.nanmean(frequency))).clip(_RAREST, 1 - _RAREST)
            by_hardy_weinberg = np.log(np.column_stack([(1 - f) / (2 * f), f / (2 * (1 - f))]))
            if _log_likelihoods(self._against, by_hardy_weinberg).sum() > max(fit, _SIGNIFICANT):
                self.prior = by_hardy_weinberg

    def log_odds(self) -> FloatArray:
        """That each site is heterozygous, by its alleles alone."""
        return np.asarray(-np.logaddexp(*(self._against + self.prior).T).clip(-50, 50))

    def doubt(self, concordance: FloatArray) -> None:
        """Raise the odds of homozygotes if too few sites have their alleles on different haplotypes.

        A list made from these very reads has both alleles at every site, errors too, so the alleles' numbers
        mislead. Their haplotypes cannot: `concordance` is each site's log Bayes factor from those, given its alleles.
        """
        if self.prior.ndim > 1:
            return
        telling = np.column_stack([self._against, concordance])[concordance != 0]
        patterns, times = np.unique(telling.round(2), axis=0, return_counts=True)

        def fit(prior: FloatArray) -> float:
            odds = -np.logaddexp(*(patterns[:, :2] + prior).T).clip(-50, 50)
            return float(times @ (np.logaddexp(0, odds + patterns[:, 2]) - np.logaddexp(0, odds)))

        # An error makes a site that lacks the second allele look heterozygous at least as often as one that has it.
        tried = [np.maximum(self.prior, (one, other)) for one in _LOG_ODDS for other in _LOG_ODDS if other <= one]
        fits = np.array([fit(prior) for prior in tried])
        if fits.max() > fit(self.prior) + _SIGNIFICANT:
            self.prior = tried[int(fits.argmax())]


def _against(votes: IntArray, error: float) -> FloatArray:
    """Shape (sites, 2): the log-likelihood ratio of each homozygote to the heterozygote."""
    wrong, right = math.log(2 * error), math.log(2 * (1 - error))
    return np.asarray(votes @ np.array([[right, wrong], [wrong, right]]))


def _fitted_prior(votes: IntArray) -> tuple[FloatArray, float, float]:
    """By EM: the prior, the base error, and their log-likelihood ratio to a list of heterozygous sites alone."""
    _, row, times = np.unique(votes[:, 0] << 32 | votes[:, 1], return_index=True, return_counts=True)
    kinds, shares, error = votes[row], np.full(3, 1 / 3), BASE_ERROR
    for _ in range(_ROUNDS):
        scores = np.column_stack([_against(kinds, error), np.zeros(len(row))])
        sites = times[:, None] * special.softmax(scores + np.log(shares), axis=1)
        shares, on_homozygous = (sites.sum(axis=0) + 1e-3) / times.sum(), sites[:, :2].T @ kinds
        wrong = on_homozygous[0, 1] + on_homozygous[1, 0] + BASE_ERROR * _PRIOR_VOTES
        error = min(_MOST_ERROR, wrong / (on_homozygous.sum() + _PRIOR_VOTES))
    prior = np.log(shares[:2] / shares[2])
    fit = float(times @ _log_likelihoods(_against(kinds, error), prior))
    return (prior, error, fit) if fit > _SIGNIFICANT else (np.full(2, -np.inf), BASE_ERROR, 0.0)


def _log_likelihoods(against: FloatArray, prior: FloatArray) -> FloatArray:
    """Each site's, as a ratio to its being heterozygous for certain."""
    mixed = np.logaddexp(0, np.logaddexp(*(against + prior).T))
    return np.asarray(mixed - np.logaddexp(0, np.logaddexp(*prior.T)))
