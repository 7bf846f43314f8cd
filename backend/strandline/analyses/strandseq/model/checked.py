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
from strandline.analyses.strandseq.model.ploidy_doubts import highest_ploidy, single_stranded
from strandline.analyses.strandseq.model.quality import (
    MOST_BACKGROUND,
    NOT_STRAND_SPECIFIC,
    TOO_MANY_COPIES,
    TWO_CELLS,
    UNCLEAR_PLOIDY,
    Quality,
    check_cells,
    doublets,
)
from strandline.analyses.strandseq.model.statuses import MOST_HOMOLOGUES
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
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
    apparent_ploidy: int = 0
    """What the strands show, even if the cells were dropped for it; 0 if no cell came so far."""

    @property
    def name(self) -> str:
        return self.counts.samples[0]

    @property
    def passed(self) -> IntArray:
        return np.flatnonzero(self.quality.reason == "")

    @property
    def exposure(self) -> FloatArray:
        return np.nan_to_num(self.known.exposure, nan=1)


def check_sample(counts: Counts, known: KnownBins, *, min_reads: float, ploidy: int | None = None) -> Checked:
    """`ploidy` is the user's."""
    report_progress("Checking the cells")
    mask = mask_bins(counts.bins, sex.pooled_reads(counts), known)
    usable = np.flatnonzero(mask == Mask.NONE)
    quality = check_cells(counts.watson, counts.crick, usable, counts.bins.chromosome[usable], min_reads)
    checked = Checked(counts, known, mask, quality)
    return _single_cells(checked, ploidy) if len(checked.passed) else checked


def _single_cells(checked: Checked, given: int | None) -> Checked:
    """Drop the wells with two cells or much background; and all, if their copies are too many or in doubt."""
    report_progress("Estimating copy number")
    original = originals(checked.counts, checked.passed, np.flatnonzero(checked.mask == Mask.NONE))
    distinct, row = np.unique(original, return_inverse=True)
    coverage = _coverage(checked, distinct, given)
    presumed, most = (given, highest_ploidy(coverage, given)) if given else (2, MOST_COPIES)
    numbers = copy_number(coverage, presumed=presumed, most=most)
    shares, two = _doublets(coverage, numbers, given)
    noisy = ~two & (coverage.background > MOST_BACKGROUND)
    excessive = np.where(noisy, coverage.background, np.nan)
    why = np.select([noisy, two], [NOT_STRAND_SPECIFIC, TWO_CELLS], "").astype(object)
    # Seven copies have the inner shares of five with background, and leave hardly anything on a single strand.
    too_fine = not given and round(numbers.ploidy / (1 - 2 * np.median(coverage.background))) > MOST_COPIES
    if (kept := why == "").any() and not kept.all():
        coverage = coverage.of_cells(kept)
        numbers = copy_number(coverage, presumed=presumed, most=most)
    if too_fine or (not given and numbers.ploidy > MOST_HOMOLOGUES):
        why[:] = TOO_MANY_COPIES
    elif kept.any():
        why[kept] = _fault_of_all(coverage, numbers, given)
    quality, passed, kept = deepcopy(checked.quality), checked.passed, why == ""
    quality.off_grid[passed], quality.background[passed], quality.reason[passed] = shares[row], excessive[row], why[row]
    single = SingleCells(original[kept[row]], coverage, numbers) if kept.any() else None
    return replace(checked, quality=quality, single=single, apparent_ploidy=numbers.ploidy)


def _fault_of_all(coverage: Coverage, numbers: CopyNumber, given: int | None) -> str:
    """Why these cells cannot be analysed with these `numbers`; empty if they can."""
    strands = single_stranded(coverage, numbers)
    if strands.shows_background:
        return NOT_STRAND_SPECIFIC
    unclear = given != numbers.ploidy if given else strands.leaves_doubt
    return UNCLEAR_PLOIDY if unclear else ""


def _doublets(coverage: Coverage, numbers: CopyNumber, given: int | None) -> tuple[FloatArray, BoolArray]:
    """`doublets`, by the copies of the single cells."""
    of_all = numbers.of_bins(coverage.bins)
    if given and numbers.ploidy == 2 * given:
        return doublets(coverage, (of_all + 1) // 2)
    of_single = copy_number(coverage, doubled=DOUBLED, presumed=numbers.ploidy).of_bins(coverage.bins)
    # Doublets can only have doubled the estimate. Any other difference is noise.
    shares, two = doublets(coverage, np.where(of_all == 2 * of_single, of_single, of_all))
    # If most cells seem to be two, it is the sample's copy numbers that are wrong.
    return shares, two & (2 * two.sum() <= len(two) or numbers.ploidy == given)


def _coverage(checked: Checked, cells: IntArray, ploidy: int | None) -> Coverage:
    counts = checked.counts.of_cells(cells)
    usable = np.flatnonzero(np.isin(checked.mask, (Mask.NONE, Mask.ACROCENTRIC_ARM)))
    bins, watson, crick = counts.bins.take(usable), in_bins(counts.watson, usable), in_bins(counts.crick, usable)
    per_bin = checked.exposure[usable], bins.chromosome, np.full(len(usable), 2)
    per_cell = watson, crick, np.full(len(cells), CLEAN)
    coverage = Coverage(bins, usable, counts.bins.size, *per_cell, *per_bin, checked.known)
    return replace(coverage, background=fit_background(coverage, ploidy))
