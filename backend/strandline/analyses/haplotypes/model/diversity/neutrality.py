"""The homozygosity test of Ewens (1972) and Watterson (1978): are alleles more even than drift leaves them?"""

import numpy as np

from strandline.contract.arrays import FloatArray

SAMPLES = 10_000
MOST_COPIES = 20_000
"""A larger sample is thinned at random. Ewens's distribution holds for any part of a sample."""


def neutral_homozygosities(copies: int, alleles: int, rng: np.random.Generator) -> FloatArray:
    """F, the sum of squared frequencies, in `SAMPLES` samples from Ewens's distribution with so many alleles.

    In Feller's coupling the copies stand in a row, the one at place t (from 0) starts a new allele with odds in
    proportion to 1 / t, and each allele runs to the next start. The starts are drawn from the last to the first.
    """
    # For each j and t, the log of the summed odds of all rows that have j + 1 starts up to place t.
    summed, log_odds = np.zeros((alleles, copies)), -np.log(np.arange(1, copies))
    for j in range(1, alleles):
        summed[j] = np.logaddexp.accumulate(np.append(-np.inf, summed[j - 1, :-1] + log_odds))
    end, squares = np.full(SAMPLES, copies), np.zeros(SAMPLES)
    for j in range(alleles - 1, -1, -1):
        start = np.searchsorted(summed[j], summed[j, end - 1] - rng.exponential(size=SAMPLES))
        squares, end = squares + (end - start) ** 2, start
    return squares / copies**2
