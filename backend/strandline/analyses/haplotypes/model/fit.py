"""What an estimate consists of. Nothing here is compiled, so figures and exports may import it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.ranges import ranges

if TYPE_CHECKING:
    from strandline.analyses.haplotypes.model.candidates import Candidates

Mode = Literal["exact", "beam", "windows"]


@dataclass(frozen=True)
class Consensus:
    """Phase under a haplotype-copying model, which over many loci is nearer the truth than the likeliest pair."""

    pairs: IntArray
    """Shape (rows, 2): haplotype numbers; -1 for a row with nothing typed."""
    confidence: FloatArray
    """Shape (rows, loci), float32. At each heterozygous locus of the pair but the first, the probability that
    its phase relative to the previous heterozygous locus is right; NaN elsewhere."""
    frequencies: FloatArray
    """Shape (haplotypes,): counted from `pairs`."""


@dataclass(frozen=True)
class Phasing:
    """Each row's pairs with the probability that they are its own, the likeliest first. Laid out as in `Fit`."""

    haplotypes: IntArray
    offsets: IntArray
    pairs: IntArray
    posteriors: FloatArray
    """Each row's sum to 1; in windows mode to less, since only a few of very many pairs are listed."""

    @property
    def rows(self) -> IntArray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @property
    def called(self) -> IntArray:
        """Shape (rows, 2): each row's likeliest pair; -1 if nothing was typed."""
        best = self.pairs[np.minimum(self.offsets[:-1], len(self.pairs) - 1)]
        return np.where(np.diff(self.offsets)[:, None] > 0, best, -1)

    def spread(self, rows: IntArray, count: int) -> "Phasing":
        """As these ascending rows among `count`, of which the others have no pairs."""
        sizes = np.zeros(count + 1, np.int64)
        sizes[rows + 1] = np.diff(self.offsets)
        return Phasing(self.haplotypes, np.cumsum(sizes), self.pairs, self.posteriors)

    def of_rows(self, rows: IntArray) -> "Phasing":
        sizes = np.diff(self.offsets)[rows]
        members = ranges(self.offsets[rows], sizes)
        return Phasing(self.haplotypes, np.append(0, np.cumsum(sizes)), self.pairs[members], self.posteriors[members])


@dataclass(frozen=True)
class Fit:
    """Frequencies, and each row's haplotype pairs.

    Row i has the pairs ``pairs[offsets[i]:offsets[i + 1]]``, likeliest first; a row with nothing typed has none.
    """

    haplotypes: IntArray
    """Shape (haplotypes, loci), int16 allele numbers, commonest first. Each is in some row's pair or consensus."""
    frequencies: FloatArray
    """Shape (haplotypes,). Zero for a haplotype that only the consensus holds."""
    log_likelihood: float
    mode: Mode
    converged: bool
    weights: FloatArray
    """Shape (rows,): the people that each row stands for."""
    offsets: IntArray
    """Shape (rows + 1,), int64."""
    pairs: IntArray
    """Shape (pairs, 2), int32 haplotype numbers, the lower first. Pairs of negligible posterior are left out."""
    posteriors: FloatArray
    """Shape (pairs,). Each row's sum to 1."""
    chains: tuple[float, ...]
    """The log-likelihood at which each independent search ended."""
    solutions_disagree: bool
    """Whether another solution is as likely, yet differs by more than 0.01 in some frequency."""
    consensus: Consensus | None = None
    """In windows mode only."""
    alternatives: "Candidates | None" = None
    """The distinct typings' pairs, unlikely ones too, if they are few enough to bootstrap."""
    phasing: Phasing | None = None
    """Unlike `posteriors`, which take the frequencies for the truth, these allow for how little is known of them."""
    counted: FloatArray | None = None
    """Shape (2, haplotypes): the mean and the variance, under `phasing`, of each haplotype's copies in the sample."""

    @property
    def rows(self) -> IntArray:
        """Shape (pairs,): the row that each pair belongs to."""
        return np.repeat(np.arange(len(self.weights)), np.diff(self.offsets))

    @property
    def people(self) -> float:
        """People with something typed."""
        return float(self.weights[np.diff(self.offsets) > 0].sum())


@dataclass(frozen=True)
class Uncertainty:
    """For each haplotype of a fit, the standard error and 95% interval of its frequency; NaN where undefined."""

    standard_errors: FloatArray
    lower: FloatArray
    upper: FloatArray
    method: Literal["information", "bootstrap"]
