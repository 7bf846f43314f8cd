"""The rows that stand for each person's possible pairs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from strandline.analyses.haplotypes.model.fit import Fit
from strandline.contract.arrays import FloatArray, IntArray

Effect = Literal["additive", "dominant", "recessive"]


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
        """Shape (pairs, count): each pair's dose of each term. `terms` has each haplotype's; negative is none."""
        row, side = np.nonzero(terms[self.pairs] >= 0)
        copies = sparse.csr_array((np.ones(len(row)), (row, terms[self.pairs[row, side]])), (len(self.pairs), count))
        if effect != "additive":
            copies.data = (copies.data >= (1 if effect == "dominant" else 2)).astype(np.float64)
        return copies

    def averaging(self, posteriors: FloatArray) -> sparse.csr_array:
        """Shape (people, pairs): multiplying by it takes each person's expectation."""
        return sparse.csr_array((posteriors, (self.person, np.arange(len(self.person)))))
