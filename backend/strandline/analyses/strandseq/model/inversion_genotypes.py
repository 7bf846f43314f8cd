"""Genotypes of inversions from the two composites, after InvertypeR (Hanlon et al. 2021).

With a background α, the Watson shares of the two composites are (α, ½) for 0|0, (½, 1 - α) for 1|0, (½, α) for 0|1
and (1 - α, ½) for 1|1. A fifth class is free to have any shares: collapsed repeats fit no genotype.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray

USUAL_BACKGROUND = 0.02
NO_CALL = "./."
_CONCENTRATION = 100
_SHARES = 21
_LOW, _HALF, _HIGH = 0, _SHARES // 2, _SHARES - 1
# Real intervals are rough, and hold repeats, so a share may miss its genotype's by a few steps of 0.05.
_NEAR = np.zeros((3, _SHARES))
_NEAR[0, :4] = _NEAR[2, :-5:-1] = 0.8, 0.1, 0.06, 0.04
_NEAR[1, _HALF - 2 : _HALF + 3] = 0.04, 0.06, 0.8, 0.06, 0.04
_MIXTURES = np.array([part * a + (1 - part) * b for a, b in combinations(_NEAR, 2) for part in (0.15, 0.5, 0.85)])
_ODD_CELLS = 0.02
"""The share of one person's cells that may show anything at an interval."""
_FREE_TO_INVERTED = 0.02
"""The free class fits anything tolerably, so it is given a small prior, and wins only where no genotype fits."""
_ROUNDS = 100
_SURE_PHASE = 0.99


def share_likelihoods(counts: IntArray, background: float) -> FloatArray:
    """Shape (intervals, shares): beta-binomial, for counts of (Watson, Crick) and shares from α to 1 - α."""
    which, pairs = pd.factorize(counts[:, 0].astype(np.int64) << 32 | counts[:, 1])
    watson = _CONCENTRATION * np.linspace(background, 1 - background, _SHARES)
    by_pair = special.betaln((pairs >> 32)[:, None] + watson, (pairs & 0xFFFFFFFF)[:, None] + watson[::-1])
    return np.asarray((by_pair - special.betaln(watson, watson[::-1]))[which])


def either_way(likelihoods: FloatArray) -> FloatArray:
    """For one cell's WC reads whose Watson haplotype is unknown."""
    return np.asarray(np.logaddexp(likelihoods, likelihoods[:, ::-1]) - np.log(2))


def looks_inverted(likelihoods: FloatArray) -> BoolArray:
    """For one cell's part of the first composite."""
    return np.asarray(likelihoods[:, [_HALF, _HIGH]].max(axis=1) > likelihoods[:, _LOW])


class Disagreement:
    """Whether the cells of a first composite are of two genotypes, and so perhaps of two people."""

    def __init__(self, intervals: int) -> None:
        self._alike, self._mixed = np.zeros((intervals, _SHARES)), np.zeros((intervals, len(_MIXTURES)))

    def add(self, likelihoods: FloatArray) -> None:
        """One cell's `share_likelihoods`."""
        some = np.flatnonzero(likelihoods.any(axis=1))
        chances = special.softmax(likelihoods[some], axis=1)
        chances = (1 - _ODD_CELLS) * chances + _ODD_CELLS / _SHARES
        self._alike[some] += np.log(chances)
        self._mixed[some] += np.log(chances @ _MIXTURES.T)

    def clearest(self) -> IntArray:
        """The intervals that show it; none, but for one sample in a thousand, if the cells are one person's."""
        factors = special.logsumexp(self._mixed, b=1 / len(_MIXTURES), axis=1) - self._alike.max(axis=1)
        mixed = np.geomspace(0.5, 0.5 / max(1, len(factors)), 5)[:, None]
        overall = special.logsumexp(np.logaddexp(np.log1p(-mixed), np.log(mixed) + factors).sum(axis=1), b=1 / 5)
        return np.argsort(-factors)[: np.count_nonzero(factors > 0) * (overall > np.log(1000))]


@dataclass(frozen=True)
class Genotypes:
    genotype: TextArray
    probability: FloatArray
    """Of that genotype; for `NO_CALL`, that none fits. NaN without reads."""
    inverted: FloatArray
    """The number of inverted homologues; NaN for `NO_CALL`."""
    log_ratio: FloatArray
    """Of the reads alone, to the next number of inverted homologues or to a collapsed repeat."""


def genotypes(first: FloatArray, second: FloatArray, copies: IntArray, phased: BoolArray) -> Genotypes:
    """One sample's genotypes.

    Parameters
    ----------
    first, second
        `share_likelihoods` of the two composites; the second with the unphased cells added.
    copies
        The homologues of each interval. Only one or two can be genotyped.
    phased
        Whether the interval's chromosome has a second composite.
    """
    free = special.logsumexp(first, axis=1) + special.logsumexp(second, axis=1) - 2 * np.log(_SHARES)
    (none, half, every), (crick, even, watson) = (
        special.logsumexp(side[None], b=_NEAR[:, None], axis=2) for side in (first, second)
    )
    scores = np.column_stack([none + even, half + watson, half + crick, every + even, free])
    scores[copies == 1, 1:3] = -np.inf
    tested = (first.any(axis=1) | second.any(axis=1)) & (copies <= 2)
    ref, on_first, on_second, both, other = special.softmax(scores + np.log(_prior(scores[tested])), axis=1).T
    by_number = np.column_stack([ref, on_first + on_second, both, other])
    number, rows = by_number.argmax(axis=1), np.arange(len(scores))
    names = np.where(phased[:, None], ["0|0", "0/1", "1|1", NO_CALL], ["0/0", "0/1", "1/1", NO_CALL]).astype(object)
    names[copies == 1] = "0", NO_CALL, "1", NO_CALL
    genotype, probability = names[rows, number], by_number[rows, number]
    for name, chance in (("1|0", on_first), ("0|1", on_second)):
        sure = (number == 1) & (chance >= _SURE_PHASE * by_number[:, 1])
        genotype[sure], probability[sure] = name, chance[sure]
    # A collapsed repeat has both strands in every cell. Only WC cells tell a heterozygous inversion from one.
    by_reads = np.column_stack([scores[:, 0], scores[:, 1:3].max(axis=1), scores[:, 3], half + even])
    own = np.arange(4) == np.minimum(number, 2)[:, None]
    called = tested & (number < 3)
    return Genotypes(
        np.where(tested, genotype, NO_CALL),
        np.where(tested, probability, np.nan),
        np.where(called, number * copies / 2, np.nan),
        np.where(called, by_reads[own] - np.where(own, -np.inf, by_reads).max(axis=1), np.nan),
    )


def _prior(scores: FloatArray) -> FloatArray:
    """The genotypes' shares by EM, from one interval's worth of each: flat for a few known inversions, and nearly all
    0|0 for a wide catalogue."""
    likelihoods, prior = special.softmax(scores, axis=1), np.full(5, 0.2)
    for _ in range(_ROUNDS):
        counts = prior * (likelihoods / (likelihoods @ prior)[:, None]).sum(axis=0) + 1
        # Which haplotype is the first is arbitrary.
        counts[1:3] = counts[1:3].mean()
        counts[4] = _FREE_TO_INVERTED * counts[1:4].sum()
        prior = counts / counts.sum()
    return prior


def mendelian_errors(child: FloatArray, father: FloatArray, mother: FloatArray) -> BoolArray:
    """From the numbers of inverted homologues on autosomes; a parent's is NaN where it is unknown."""
    fewest, most = (father == 2).astype(int) + (mother == 2), (father != 0).astype(int) + (mother != 0)
    return np.asarray((child < fewest) | (child > most))
