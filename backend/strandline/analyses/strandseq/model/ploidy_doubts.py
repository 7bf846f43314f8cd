"""Whether the ploidy that a sample's strands show can be believed.

Background, uneven homologues and two cells in a well all add Watson shares that more copies would have. What gives
them away is the DNA with all its templates on one strand, of which N copies have 2^(1 - N). Background leaves none.
Uneven libraries, and the single cells among doublets, keep as much as their true copies have.
"""

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.ploidy import MOST_DRAWS, CopyNumber
from strandline.analyses.strandseq.model.quality import (
    ENOUGH_CHROMOSOMES,
    NOT_STRAND_SPECIFIC,
    UNCLEAR_PLOIDY,
    independent_chromosomes,
)

_FEWEST_CELLS = 4
_WINDOW = 5_000_000
_FAR_TOO_LITTLE, _FAR_TOO_MUCH = 1 / 3, 1.4
_TO_REFUSE, _TO_ASK = 0.001, 0.05
"""P values. A diploid sample is asked about only at the first, since that is the ploidy which users expect."""


def doubt_about(coverage: Coverage, numbers: CopyNumber, given: int | None) -> str:
    """Why the cells cannot be analysed with these `numbers`; empty if they can. `given` is the user's ploidy."""
    if given not in (None, numbers.ploidy):
        return UNCLEAR_PLOIDY
    windows, _, watson, crick = coverage.filled_windows(_WINDOW)
    copies, background = numbers.of_bins(windows), coverage.background[:, None]
    single = np.minimum(watson, crick) < (watson + crick) * (background + (0.5 - background) / copies)
    # A chromosome's windows repeat one draw of strands.
    chromosomes = min(MOST_DRAWS, independent_chromosomes(watson, crick, windows.chromosome))
    seen, expected = chromosomes * len(watson) * np.array([single.mean(), np.mean(2.0 ** (1 - copies))])

    lacking = numbers.ploidy > 2 and seen < _FAR_TOO_LITTLE * expected
    if lacking and special.pdtr(np.rint(seen), expected) < _TO_REFUSE:
        return NOT_STRAND_SPECIFIC
    # On a few chromosomes, one subclonal loss would be an excess.
    excess = chromosomes >= ENOUGH_CHROMOSOMES and seen > _FAR_TOO_MUCH * expected
    excess = excess and special.pdtrc(np.rint(seen) - 1, expected) < (_TO_ASK if numbers.ploidy > 2 else _TO_REFUSE)
    few = numbers.ploidy > 2 and len(watson) < _FEWEST_CELLS
    return UNCLEAR_PLOIDY if given is None and (lacking or excess or few) else ""
