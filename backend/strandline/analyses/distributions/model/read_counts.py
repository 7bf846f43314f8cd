"""From Psi and its reads back to the whole reads of each isoform.

A cassette exon has two junctions that show inclusion (I reads) and one that shows skipping (E reads), so Psi is
I / (I + 2E), and its reads are given as I + E or as I/2 + E. Only the right formula turns Psi back into whole reads.
With the wrong one, a cell at 0.5 thinned to one read would be included half of the time, while a cell sequenced to one
read is included two thirds of the time.
"""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.distributions.model.ragged import Distributions
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

DEEPEST = 5000
"""More reads than this say nothing more about one cell."""
# A lean and a number of skipping junctions for: I + E with either formula of Psi, then I/2 + E, and I/2 + E/2.
_FORMULAS = np.array([[1.0, 0], [2, 0], [2, 1], [1, 2]])
_ENOUGH_MIXED = 50


@dataclass(frozen=True)
class Formulas:
    """How Psi was calculated, for each distribution."""

    lean: FloatArray
    """How many times more reads the including isoform gives than the other: Psi = I / (I + lean E)."""
    skipping_junctions: FloatArray
    """Where reads are given as the mean over each isoform's junctions; 0 where they are I + E."""

    @classmethod
    def of(cls, events: Distributions, leans: FloatArray | None = None) -> "Formulas":
        """Those that give whole reads, unless the source has told the `leans`."""
        assert events.reads is not None
        if leans is not None:
            return cls(leans, np.zeros(len(leans)))
        chosen = np.zeros(len(events), np.int64)
        _choose(events.psi, events.reads, events.starts, _FORMULAS, chosen)
        return cls(*_FORMULAS[chosen].T)

    def __getitem__(self, rows: IntArray) -> "Formulas":
        return Formulas(self.lean[rows], self.skipping_junctions[rows])


@dataclass(frozen=True)
class ReadCounts:
    """Every array has an entry for each value of the distributions."""

    reads: IntArray
    """I + E, from 1 to `DEEPEST`."""
    share: FloatArray
    """I / (I + E)."""
    lean: FloatArray
    even_reads: FloatArray
    """I / lean + E, which unlike I + E does not grow with Psi."""

    @classmethod
    def of(cls, distributions: Distributions, formulas: Formulas) -> "ReadCounts":
        assert distributions.reads is not None
        lean, junctions = (np.repeat(values, distributions.sizes) for values in vars(formulas).values())
        gain = 1 + (lean - 1) * distributions.psi
        reads = distributions.reads * np.where(junctions > 0, junctions * gain, 1)
        whole = np.clip(reads + 0.5, 1, DEEPEST).astype(np.int64)
        return cls(whole, lean * distributions.psi / gain, lean, reads / gain)


@kernel
def _choose(psi: FloatArray, reads: FloatArray, starts: IntArray, formulas: FloatArray, chosen: IntArray) -> None:
    for row in range(len(chosen)):
        least = np.inf
        for formula in range(len(formulas)):
            lean, junctions = formulas[formula, 0], formulas[formula, 1]
            fractions, mixed, at = 0.0, 0, starts[row]
            while at < starts[row + 1] and mixed < _ENOUGH_MIXED:
                gain = 1 + (lean - 1) * psi[at]
                total = reads[at] * (junctions * gain if junctions else 1)
                included = total * lean * psi[at] / gain
                fractions += abs(total - np.rint(total)) + abs(included - np.rint(included))
                mixed += 0 < psi[at] < 1
                at += 1
            # Psi is rounded, so a later formula must fit clearly better.
            if fractions < least / 2 - 0.05:
                least, chosen[row] = fractions, formula
            if least <= 0.1:
                break
