"""Theta, the estimate of Fst by Weir and Cockerham (1984), and its permutation test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from strandline.analyses.haplotypes.model.numbering import totals
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import spans

_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Differentiation:
    theta: float
    """Over all loci, as a ratio of sums. It is below 0 where populations differ less than chance would make them."""
    by_locus: FloatArray
    p: float


class _Dosages:
    """Everybody's copies of each allele that occurs."""

    def __init__(self, genotypes: Sequence[IntArray]) -> None:
        people, self.typed = len(genotypes[0]), np.array([pairs[:, 0] >= 0 for pairs in genotypes], np.float32)
        alleles, carriers, heterozygous = [], [], []
        sizes: list[int] = []
        for pairs in genotypes:
            rows = np.flatnonzero(pairs[:, 0] >= 0)
            present, numbers = np.unique(pairs[rows], return_inverse=True)
            alleles.append(numbers.ravel() + sum(sizes))
            carriers.append(np.repeat(rows, 2))
            heterozygous.append(np.repeat(pairs[rows, 0] != pairs[rows, 1], 2))
            sizes.append(len(present))
        every, self.loci = np.concatenate(alleles), len(sizes)
        self.locus_of = np.repeat(np.arange(self.loci), sizes)
        self.copies = sparse.csr_array(
            (np.ones(len(every), np.float32), (every, np.concatenate(carriers))), (sum(sizes), people)
        )
        self.heterozygotes = totals(every, np.concatenate(heterozygous), sum(sizes))[:, None]

    def components(self, labels: IntArray, populations: int) -> tuple[FloatArray, FloatArray]:
        """The variance between populations (a) and in all (a + b + c), shape (alleles, labellings).

        `labels` has the shape (people, labellings). Names follow the paper's equations 2 to 4.
        """
        total = self.typed.sum(axis=1, dtype=np.float64)[self.locus_of, None]
        p_bar, h_bar = self.copies.sum(axis=1)[:, None] / (2 * total), self.heterozygotes / total
        r = squares = spread = np.zeros(1)
        for population in range(populations):
            members = (labels == population).astype(np.float32)
            n = (self.typed @ members).astype(np.float64)[self.locus_of]
            r, squares = r + (n > 0), squares + n**2
            spread = spread + ((self.copies @ members) / 2 - n * p_bar) ** 2 / np.maximum(n, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            n_bar, n_c = total / r, (total - squares / total) / (r - 1)
            s2 = spread / ((r - 1) * n_bar)
            within = p_bar * (1 - p_bar) - (r - 1) / r * s2
            a = n_bar / n_c * (s2 - (within - h_bar / 4) / (n_bar - 1))
            b = n_bar / (n_bar - 1) * (within - (2 * n_bar - 1) / (4 * n_bar) * h_bar)
        # A locus says nothing unless two populations were typed at it, and one of them twice.
        usable = (r > 1) & (n_bar > 1)
        return np.where(usable, a, 0), np.where(usable, a + b + h_bar / 2, 0)


def differentiation(
    genotypes: Sequence[IntArray], labels: IntArray, permutations: int, rng: np.random.Generator
) -> Differentiation:
    """`genotypes` has an array of shape (people, 2) for each locus, with -1 if untyped. `labels` count from 0."""
    dosages, populations = _Dosages(genotypes), int(labels.max()) + 1
    between, whole = (part[:, 0] for part in dosages.components(labels[:, None], populations))
    with np.errstate(divide="ignore", invalid="ignore"):
        theta = float(between.sum() / whole.sum())
        by_locus = totals(dosages.locus_of, between, dosages.loci) / totals(dosages.locus_of, whole, dosages.loci)
    if np.isnan(theta) or not permutations:
        return Differentiation(theta, by_locus, np.nan)
    reached = 0
    for span in spans(permutations, 1 + _VALUES_AT_ONCE // max(dosages.copies.shape)):
        shuffled = rng.permuted(np.tile(labels, (span.stop - span.start, 1)), axis=1).T.copy()
        between, whole = dosages.components(shuffled, populations)
        reached += int(np.sum(between.sum(axis=0) >= (theta - 1e-12) * whole.sum(axis=0)))
    return Differentiation(theta, by_locus, (reached + 1) / (permutations + 1))
