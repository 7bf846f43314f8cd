"""Which events are retained introns. DNA or nuclear RNA in some cells moves them all, so a change shows nothing."""

import re
from collections.abc import Sequence

import numpy as np

from strandline.contract.arrays import BoolArray

_RETAINED = re.compile(r"\|isoform2=retained:|(?<![^_;:|. ])RI(?![^_;:|. ])|^[A-Z][a-z]{2}INT\d")
"""An id of `splicing`; the type RI as a field, as in rMATS's RI_12 and SUPPA's gene;RI:chr1; or one of vast-tools.

A hyphen ends no field and IR is no type, because of genes such as TNF-RI and the insulin receptor.
"""


def are_retained_introns(events: Sequence[str]) -> BoolArray:
    """As far as their ids say."""
    return np.array([bool(_RETAINED.search(event)) for event in events], bool)
