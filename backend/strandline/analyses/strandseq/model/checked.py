"""What can be used of one sample: its masks, the cells that pass, and their copy number."""

from dataclasses import dataclass, replace

import numpy as np

from strandline.analyses.strandseq.model import sex
from strandline.analyses.strandseq.model.bins import Counts
from strandline.analyses.strandseq.model.copied_cells import originals
from strandline.analyses.strandseq.model.coverage import Coverage, in_bins
from strandline.analyses.strandseq.model.masks import KnownBins, Mask, mask_bins
from strandline.analyses.strandseq.model.ploidy import CopyNumber, copy_number
from strandline.analyses.strandseq.model.quality import TOO_MANY_COPIES, TWO_CELLS, Quality, check_cells, doublets
from strandline.analyses.strandseq.model.statuses import MOST_HOMOLOGUES
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.progress import report_progress

_DOUBLED = 0.1
"""Allowing for this share of doublets keeps the ploidy that of the single cells until nearly half are doublets."""


@dataclass(frozen=True)
class SingleCells:
    original: IntArray
    """For each cell that passed, the one that it is a copy of, or itself."""
    coverage: Coverage
    """Of the distinct originals."""
    copy_number: CopyNumber


@dataclass(frozen=True)
class Checked:
    """A sample's cells, whether or not any of them passed."""

    counts: Counts
    known: KnownBins
    mask: IntArray
    quality: Quality
    single: SingleCells | None = None
    """None if no cell passed."""

    @property
    def name(self) -> str:
        return self.counts.samples[0]

    @property
    def passed(self) -> IntArray:
        return np.flatnonzero(self.quality.reason == "")

    @property
    def exposure(self) -> FloatArray:
        return np.nan_to_num(self.known.exposure, nan=1)


def check_sample(counts: Counts, known: KnownBins, *, min_reads: float) -> Checked:
    report_progress("Checking the cells")
    mask = mask_bins(counts.bins, sex.pooled_reads(counts), known)
    usable = np.flatnonzero(mask == Mask.NONE)
    quality = check_cells(counts.watson, counts.crick, usable, counts.bins.chromosome[usable], min_reads)
    checked = Checked(counts, known, mask, quality)
    return _single_cells(checked) if len(checked.passed) else checked


def _single_cells(checked: Checked) -> Checked:
    """Drop the wells with two cells; and all, if their strands show more copies than have strand states."""
    report_progress("Estimating copy number")
    original = originals(checked.counts, checked.passed, np.flatnonzero(checked.mask == Mask.NONE))
    distinct, row = np.unique(original, return_inverse=True)
    coverage = _coverage(checked, distinct)
    numbers = copy_number(coverage)
    of_all = numbers.of_bins(coverage.bins)
    of_single = copy_number(coverage, doubled=_DOUBLED, presumed=numbers.ploidy).of_bins(coverage.bins)
    # Doublets can only have doubled the estimate. Any other difference is noise.
    shares, two = doublets(coverage, np.where(of_all == 2 * of_single, of_single, of_all))
    doubled, off_grid, reason = two[row], checked.quality.off_grid.copy(), checked.quality.reason.copy()
    off_grid[checked.passed], reason[checked.passed[doubled]] = shares[row], TWO_CELLS
    if doubled.any():
        coverage = _coverage(checked, np.unique(original[~doubled]))
        numbers = copy_number(coverage)
    readable = numbers.ploidy <= MOST_HOMOLOGUES
    if not readable:
        reason[checked.passed] = TOO_MANY_COPIES
    single = SingleCells(original[~doubled], coverage, numbers) if readable else None
    return replace(checked, quality=replace(checked.quality, off_grid=off_grid, reason=reason), single=single)


def _coverage(checked: Checked, cells: IntArray) -> Coverage:
    counts = checked.counts.of_cells(cells)
    usable = np.flatnonzero(np.isin(checked.mask, (Mask.NONE, Mask.ACROCENTRIC_ARM)))
    bins, watson, crick = counts.bins.take(usable), in_bins(counts.watson, usable), in_bins(counts.crick, usable)
    per_bin = checked.exposure[usable], bins.chromosome, np.full(len(usable), 2)
    return Coverage(bins, usable, counts.bins.size, watson, crick, *per_bin, checked.known)
