"""The repeats at a centromere. What they gather depends on the donor's alleles and on the length of the reads, so no
track evens them out, and they move strands as well as depth."""

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

CENTROMERE_REACH = 1_500_000
"""From its middle. A human centromere is about 3 Mb long."""
PATCHY = 0.3
"""The share of odd bins from which a region is taken for repeats."""
_STEEP = 5
"""In median steps of log depth from one bin to the next: 3.4 standard deviations."""
_ODD_DEPTH = 2.5
_CLEAR_OF_REPEATS = 500_000
_MARGIN = 400_000
"""From the last steep step, so it includes the rough bin beyond that step."""


def centromeric_repeats(bins: Bins, pooled: FloatArray, unusable: BoolArray, centromeres: IntArray) -> BoolArray:
    """The bins of each patchy centromere, and those on either side as far as their `pooled` reads step steeply.

    Within the centromere, a bin is also odd if it is `unusable`, or by its depth. Further out, a true variant would
    be odd all along by its depth, and genes lie beyond the gaps.
    """
    level, repeats = np.log1p(pooled), np.zeros(len(bins), dtype=bool)
    steps, usable = np.abs(np.diff(level)), ~unusable[1:] & ~unusable[:-1]
    steep = steps > _STEEP * np.median(steps[usable]) if usable.any() else usable
    rough = (np.append(steep, False) | np.append(False, steep)) & ~unusable
    for chromosome in np.flatnonzero(centromeres >= 0):
        on = np.arange(*bins.offsets[chromosome : chromosome + 2])
        distance = (bins.start[on] + bins.end[on]) // 2 - centromeres[chromosome]
        within = np.abs(distance) <= CENTROMERE_REACH
        odd = rough[on] | unusable[on] | (np.abs(level[on] - np.median(level[on])) > np.log(_ODD_DEPTH))
        if not within.any() or odd[within].mean() < PATCHY:
            continue
        for outwards in (np.flatnonzero(distance < 0)[::-1], np.flatnonzero(distance >= 0)):
            patchy = _patchy_bins((rough[on] | within)[outwards], _CLEAR_OF_REPEATS / bins.size)
            # Where the repeats run into a gap, they end at the first ordinary bin on its far side.
            unbroken = int(np.append((rough | unusable)[on[outwards[patchy:]]], False).argmin())
            repeats[on[outwards[: patchy + max(unbroken, _MARGIN // bins.size - 1)]]] = True
    return repeats


def _patchy_bins(odd: BoolArray, clear: float) -> int:
    """How many of the first bins have the greatest excess of odd ones.

    The search ends where that excess has fallen by what `clear` ordinary bins take from it (the X-drop rule of
    Altschul et al. 1997, doi:10.1093/nar/25.17.3389).
    """
    excess = np.append(0, np.cumsum(odd - PATCHY))
    fallen = np.maximum.accumulate(excess) - excess > clear * PATCHY
    return int(excess[: np.append(fallen, True).argmax()].argmax())
