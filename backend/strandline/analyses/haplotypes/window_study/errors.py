"""How far one set of haplotype frequencies is from another."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.contract.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Frequencies:
    haplotypes: IntArray
    """Shape (haplotypes, loci), int16; distinct."""
    values: FloatArray

    @classmethod
    def present(cls, haplotypes: IntArray, values: FloatArray) -> "Frequencies":
        """Without the many candidates that died out."""
        return cls(haplotypes[values > 1e-12], values[values > 1e-12])

    def ranked(self, copies: float) -> IntArray:
        """The haplotypes with at least half of one of `copies`: by frequency to six decimals, then by alleles."""
        values = self.values.round(6)
        listed = values >= round(0.5 / copies, 6)
        haplotypes = self.haplotypes[listed]
        return haplotypes[np.lexsort((*haplotypes.T[::-1], -values[listed]))]


def rank_error(reference: Frequencies, other: Frequencies, copies: float) -> int:
    """The sum, over the reference's haplotypes, of how far each moved in rank. An absent one ranks after all."""
    expected, found = reference.ranked(copies), other.ranked(copies)
    numbers = number_rows(np.concatenate([expected, found]))[0][len(expected) :]
    ranks = np.full(len(expected) + len(found), max(len(expected), len(found)))
    ranks[numbers] = np.arange(len(found))
    return int(np.abs(ranks[: len(expected)] - np.arange(len(expected))).sum())


def distance(reference: Frequencies, other: Frequencies) -> float:
    """Half the sum of the absolute differences: the share of chromosomes that would have to change haplotype."""
    numbers = number_rows(np.concatenate([reference.haplotypes, other.haplotypes]))[0]
    return float(np.abs(np.bincount(numbers, np.append(reference.values, -other.values))).sum() / 2)
