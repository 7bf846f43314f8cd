"""Bins whose reads would mislead, each with the reason."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from strandline.analyses.strandseq.model import assemblies
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.satellites import PATCHY, centromeric_repeats
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.positions import LAST_POSITION


class Mask(IntEnum):
    NONE = 0
    SHORT_BIN = 1
    TRACK = 2
    EXCLUDED = 3
    LOW_DEPTH = 4
    ABSENT_CHROMOSOME = 5
    ACROCENTRIC_ARM = 6
    PSEUDOAUTOSOMAL = 7
    ALWAYS_WC = 8
    MANY_COPIES = 9
    CENTROMERE = 10


REASONS = np.array(["", *(mask.name.lower() for mask in Mask if mask)], dtype=object)

_LOW_DEPTH = 0.1
_PARTLY_GAP = 0.75
_LEAST_PRESENT = 0.1


@dataclass(frozen=True)
class KnownBins:
    """What is known of each bin before any read is seen. `exposure` is NaN where no track says."""

    exposure: FloatArray
    masked_by_track: BoolArray
    excluded: BoolArray
    whitelisted: BoolArray
    gc: FloatArray
    """The share of G and C among the bases; NaN where unknown."""
    centromeres: IntArray
    """For each chromosome, the middle of its centromere; -1 where unknown."""


def mask_bins(bins: Bins, pooled: FloatArray, prior: KnownBins) -> IntArray:
    """Each bin's `Mask`, from the reads of all of a sample's cells together."""
    depth = pooled / np.nan_to_num(prior.exposure, nan=1)
    usual = _usual(depth)
    low = depth <= _LOW_DEPTH * usual
    present = np.add.reduceat(~low, bins.offsets[:-1], dtype=int) >= _LEAST_PRESENT * np.diff(bins.offsets)
    last = np.isin(np.arange(len(bins)), bins.offsets[1:] - 1)
    by_track = prior.masked_by_track & ~prior.whitelisted
    # Where a track vouches for a bin, no reads is a deletion and not a gap in the assembly.
    unvouched = np.isnan(prior.exposure) | prior.masked_by_track
    # A gap seldom ends with a bin, and its last part would pass for a deletion in every cell.
    at_gap = (np.append(low[1:], False) & ~last | np.append(False, (low & ~last)[:-1])) & (depth < _PARTLY_GAP * usual)
    repeats = centromeric_repeats(bins, pooled, low | by_track, prior.centromeres)
    rules = {
        Mask.ABSENT_CHROMOSOME: ~present[bins.chromosome],
        Mask.EXCLUDED: prior.excluded,
        Mask.SHORT_BIN: last & (bins.end - bins.start < bins.size),
        Mask.TRACK: by_track,
        Mask.LOW_DEPTH: (low | at_gap) & unvouched,
        Mask.ACROCENTRIC_ARM: _patchy_arms(bins, low | by_track) & ~prior.whitelisted,
        Mask.CENTROMERE: repeats & ~prior.whitelisted,
    }
    return np.select(list(rules.values()), list(rules)).astype(np.int8)


def _usual(depth: FloatArray) -> float:
    """The median depth of the bins that were sequenced at all, which may be one chromosome's."""
    ordered = np.sort(depth)
    of_the_median_read = ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)]
    return float(np.median(ordered[ordered >= 0.05 * of_the_median_read]))


def _patchy_arms(bins: Bins, unusable: BoolArray) -> BoolArray:
    """Human acrocentric short arms: their repeats gather reads from one another, which fakes strand switches."""
    arm = bins.start < assemblies.landmark(bins, assemblies.ACROCENTRIC_ARM_ENDS, 0)[bins.chromosome]
    gaps, size = (np.bincount(bins.chromosome, weights) for weights in (arm & unusable, arm))
    return arm & (gaps >= PATCHY * size)[bins.chromosome]


def pseudoautosomal(bins: Bins) -> BoolArray:
    """The tips of the human X that Y shares, and that therefore have two copies in a male too."""
    first_ends = assemblies.landmark(bins, assemblies.PAR1_ENDS, 0)[bins.chromosome]
    second_starts = assemblies.landmark(bins, assemblies.PAR2_STARTS, LAST_POSITION)[bins.chromosome]
    return (bins.start < first_ends) | (bins.end > second_starts)
