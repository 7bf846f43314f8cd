"""What can be used of one sample: its masks, the cells that pass, and their copy number."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from strandline.analyses.strandseq.model import sex
from strandline.analyses.strandseq.model.background import fit_background
from strandline.analyses.strandseq.model.bins import Counts
from strandline.analyses.strandseq.model.copied_cells import originals
from strandline.analyses.strandseq.model.coverage import Coverage, in_bins
from strandline.analyses.strandseq.model.masks import KnownBins, Mask, mask_bins
from strandline.analyses.strandseq.model.ploidy import CLEAN, DOUBLED, MOST_COPIES, CopyNumber, copy_number
from strandline.analyses.strandseq.model.quality import (
    MOST_BACKGROUND,
    NOT_STRAND_SPECIFIC,
    TOO_MANY_COPIES,
    TWO_CELLS,
    Quality,
    check_cells,
    doublets,
)
from strandline.analyses.strandseq.model.statuses import MOST_HOMOLOGUES
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.progress import report_progress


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
    """Drop the wells with two cells or much background; and all, if they show more copies than have strand states."""
    report_progress("Estimating copy number")
    original = originals(checked.counts, checked.passed, np.flatnonzero(checked.mask == Mask.NONE))
    distinct, row = np.unique(original, return_inverse=True)
    coverage = _coverage(checked, distinct)
    numbers = copy_number(coverage)
    of_all = numbers.of_bins(coverage.bins)
    of_single = copy_number(coverage, doubled=DOUBLED, presumed=numbers.ploidy).of_bins(coverage.bins)
    # Doublets can only have doubled the estimate. Any other difference is noise.
    shares, two = doublets(coverage, np.where(of_all == 2 * of_single, of_single, of_all))
    noisy = ~two & (coverage.background > MOST_BACKGROUND)
    excessive = np.where(noisy, coverage.background, np.nan)
    why, kept = np.select([noisy, two], [NOT_STRAND_SPECIFIC, TWO_CELLS], ""), ~(noisy | two)
    # Seven copies have the inner shares of five with background, and leave hardly anything on a single strand.
    too_fine = round(numbers.ploidy / (1 - 2 * np.median(coverage.background))) > MOST_COPIES
    if kept.any() and not kept.all():
        coverage = coverage.of_cells(kept)
        numbers = copy_number(coverage)
    if too_fine or numbers.ploidy > MOST_HOMOLOGUES:
        why, kept = np.full(len(why), TOO_MANY_COPIES), np.zeros_like(kept)
    quality, passed = deepcopy(checked.quality), checked.passed
    quality.off_grid[passed], quality.background[passed], quality.reason[passed] = shares[row], excessive[row], why[row]
    single = SingleCells(original[kept[row]], coverage, numbers) if kept.any() else None
    return replace(checked, quality=quality, single=single)


def _coverage(checked: Checked, cells: IntArray) -> Coverage:
    counts = checked.counts.of_cells(cells)
    usable = np.flatnonzero(np.isin(checked.mask, (Mask.NONE, Mask.ACROCENTRIC_ARM)))
    bins, watson, crick = counts.bins.take(usable), in_bins(counts.watson, usable), in_bins(counts.crick, usable)
    per_bin = checked.exposure[usable], bins.chromosome, np.full(len(usable), 2)
    per_cell = watson, crick, np.full(len(cells), CLEAN)
    coverage = Coverage(bins, usable, counts.bins.size, *per_cell, *per_bin, checked.known)
    return replace(coverage, background=fit_background(coverage))
