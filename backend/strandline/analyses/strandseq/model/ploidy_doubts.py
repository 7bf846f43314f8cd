"""Whether the ploidy that a sample's strands show can be believed.

Background, uneven homologues and two cells in a well all add Watson shares that more copies would have. What gives
them away is the DNA with all its templates on one strand, of which N copies have 2^(1 - N). Background leaves none.
Uneven libraries, and the single cells among doublets, keep as much as their true copies have.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.ploidy import MOST_COPIES, MOST_DRAWS, CopyNumber, copy_number
from strandline.analyses.strandseq.model.quality import ENOUGH_CHROMOSOMES, independent_chromosomes

_FEWEST_CELLS = 4
_WINDOW = 5_000_000
_HARDLY_ANY, _TOO_LITTLE, _TOO_MUCH = 1 / 3, 0.7, 1.4
"""As shares of the expected. One copy more halves it."""
_THROUGHOUT, _MANY_HAPLOID = 0.97, 0.15
_SURELY, _PROBABLY = 0.001, 0.05
"""P values."""


@dataclass(frozen=True)
class SingleStranded:
    """How many of the cells' chromosomes have all their templates on one strand, and how many should have."""

    seen: float
    expected: float
    ploidy: int
    cells: int
    haploid: int
    """The cells that have a single strand throughout."""
    chromosomes: int

    def is_under(self, share: float, p: float = 1.0) -> bool:
        return bool(self.seen < share * self.expected and special.pdtr(round(self.seen), self.expected) <= p)

    @property
    def shows_background(self) -> bool:
        """Background passes for the copies."""
        return self.ploidy > 2 and self.is_under(_HARDLY_ANY, _SURELY)

    @property
    def leaves_doubt(self) -> bool:
        """The user is to be asked for the ploidy. More is needed to doubt one or two copies, which are usual."""
        many = self.ploidy > 2
        # On a few chromosomes, one subclonal loss would be too much.
        excess = self.chromosomes >= ENOUGH_CHROMOSOMES and self.seen > _TOO_MUCH * self.expected
        if excess and special.pdtrc(round(self.seen) - 1, self.expected) < (_PROBABLY if many else _SURELY):
            return True
        # Haploid cells have only twice the single-stranded DNA of their doublets, but each is plain to see.
        if self.ploidy == 2 and self.chromosomes >= ENOUGH_CHROMOSOMES and self.haploid >= _MANY_HAPLOID * self.cells:
            return bool(special.pdtrc(self.haploid - 1, self.cells * 0.5**self.chromosomes) < _SURELY)
        return many and (self.cells < _FEWEST_CELLS or self.is_under(_HARDLY_ANY))


def single_stranded(coverage: Coverage, numbers: CopyNumber) -> SingleStranded:
    windows, _, watson, crick = coverage.filled_windows(_WINDOW)
    copies, background = numbers.of_bins(windows), coverage.background[:, None]
    single = np.minimum(watson, crick) < (watson + crick) * (background + (0.5 - background) / copies)
    # A chromosome's windows repeat one draw of strands.
    cells, chromosomes = len(watson), min(MOST_DRAWS, independent_chromosomes(watson, crick, windows.chromosome))
    seen, expected = cells * chromosomes * np.array([single.mean(), np.mean(2.0 ** (1 - copies))])
    haploid = int((single.mean(axis=1) > _THROUGHOUT).sum())
    return SingleStranded(seen, expected, numbers.ploidy, cells, haploid, chromosomes)


def highest_ploidy(coverage: Coverage, given: int) -> int:
    """The user's, if the strands show more but leave that in doubt and do not contradict it; otherwise no bound.

    Twice as many copies are left to the search for doublets.
    """
    shown = copy_number(coverage, presumed=given)
    if shown.ploidy <= given or shown.ploidy == 2 * given or not single_stranded(coverage, shown).leaves_doubt:
        return MOST_COPIES
    as_given = single_stranded(coverage, copy_number(coverage, presumed=given, most=given))
    return MOST_COPIES if as_given.is_under(_TOO_LITTLE, _PROBABLY) else given
