"""One sample from counts to events: masks, cell checks, ploidy, strand states, phase and variants."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.bins import Counts
from strandline.analyses.strandseq.model.copied_cells import originals
from strandline.analyses.strandseq.model.coverage import Coverage, in_bins
from strandline.analyses.strandseq.model.events import CallRules, Event, Genome
from strandline.analyses.strandseq.model.fit import Fit, always_wc, fit_cells
from strandline.analyses.strandseq.model.masks import KnownBins, Mask, mask_bins, pseudoautosomal
from strandline.analyses.strandseq.model.orientation import SnvPhase, given_states, orient_by_snvs
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.model.ploidy import CopyNumber, copy_number
from strandline.analyses.strandseq.model.quality import Quality, check_cells, waviness
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.progress import report_progress
from strandline.genome.positions import pack


@dataclass(frozen=True)
class Checked:
    """A sample's cells, whether or not any of them passed."""

    counts: Counts
    exposure: FloatArray
    mask: IntArray
    quality: Quality

    @property
    def name(self) -> str:
        return self.counts.samples[0]

    @property
    def passed(self) -> IntArray:
        return np.flatnonzero(self.quality.reason == "")


@dataclass(frozen=True)
class Sample:
    """The model sees each distinct cell once: a copy of a cell is no further evidence, and gets the same calls."""

    checked: Checked
    distinct: IntArray
    """For each row of the model's arrays, its cell in `checked`."""
    row: IntArray
    """For each cell that passed, its row in the model's arrays."""
    mask: IntArray
    everywhere: Coverage
    """Before regions were set aside for their copy number or their strands; with the acrocentric arms."""
    copy_number: CopyNumber
    haploid: list[int]
    genome: Genome
    events: list[Event]
    phase: SnvPhase | None
    disagreement: float
    """The share of the genome on which the given strand states contradict the reads."""
    waviness: FloatArray
    wavy: BoolArray

    @property
    def name(self) -> str:
        return self.checked.name

    @property
    def cells(self) -> list[str]:
        return [self.checked.counts.cells[cell] for cell in self.checked.passed]


def check_sample(counts: Counts, prior: KnownBins, *, min_reads: float) -> Checked:
    report_progress("Checking the cells")
    pooled = counts.watson.sum(axis=0, dtype=float) + counts.crick.sum(axis=0, dtype=float)
    mask = mask_bins(counts.bins, pooled, prior)
    usable = np.flatnonzero(mask == Mask.NONE)
    chromosomes = len(np.unique(counts.bins.chromosome[usable]))
    quality = check_cells(counts.watson, counts.crick, usable, chromosomes, min_reads)
    return Checked(counts, np.nan_to_num(prior.exposure, nan=1), mask, quality)


def analyse_sample(
    checked: Checked,
    rules: CallRules,
    *,
    states: pd.DataFrame | None = None,
    snvs: Snvs | None = None,
    alleles: list[IntArray] | None = None,
) -> Sample:
    """`states` are the user's, for this sample. `alleles` has each cell's bases at the `snvs`."""
    counts, mask = checked.counts, checked.mask.copy()
    original = originals(counts, checked.passed, np.flatnonzero(mask == Mask.NONE))
    distinct, row = np.unique(original, return_inverse=True)
    everywhere = _coverage(checked, distinct)
    report_progress("Estimating copy number")
    numbers = copy_number(everywhere)
    haploid = numbers.haploid_chromosomes() if numbers.ploidy == 2 else []
    coverage = _modelled(everywhere, numbers, haploid, mask, checked)
    coverage, fit = _fit_without_repeats(coverage, numbers, mask)
    disagreement = 0.0
    if states is not None:
        ground, disagreement = given_states(states, [counts.cells[cell] for cell in distinct], coverage, fit)
        fit = replace(fit, ground=ground)
    genome = Genome(coverage, fit, rules, whole_chromosomes=numbers.ploidy == 2)
    events, phase = genome.events(), None
    if snvs is not None and alleles is not None:
        report_progress("Phasing")
        ground, phase = orient_by_snvs(coverage, fit, events, snvs, [alleles[cell] for cell in distinct])
        if np.isin(ground, (st.WC, st.CW)).any():
            genome = Genome(coverage, replace(fit, ground=ground), rules, whole_chromosomes=numbers.ploidy == 2)
            events = genome.events()
    waves = waviness(everywhere, fit.p)
    return Sample(
        checked, distinct, row, mask, everywhere, numbers, haploid, genome, events, phase, disagreement, *waves
    )


def _coverage(checked: Checked, cells: IntArray) -> Coverage:
    counts, usable = (
        checked.counts.of_cells(cells),
        np.flatnonzero(np.isin(checked.mask, (Mask.NONE, Mask.ACROCENTRIC_ARM))),
    )
    bins = counts.bins.take(usable)
    watson, crick = in_bins(counts.watson, usable), in_bins(counts.crick, usable)
    copies = np.full(len(usable), 2)
    return Coverage(bins, usable, counts.bins.size, watson, crick, checked.exposure[usable], bins.chromosome, copies)


def _modelled(
    coverage: Coverage, numbers: CopyNumber, haploid: list[int], mask: IntArray, checked: Checked
) -> Coverage:
    """The part of the genome in which a normal cell has one or two homologues. The rest is added to `mask`."""
    if numbers.ploidy == 2:
        single = np.isin(coverage.bins.chromosome, haploid)
        coverage = replace(coverage, copies=np.where(single, 1, 2))
        dropped, reason = single & pseudoautosomal(checked.counts.bins)[coverage.index], Mask.PSEUDOAUTOSOMAL
    else:
        first, after = numbers.two_copy_regions().overlapping(
            coverage.bins.chromosome, coverage.bins.start, coverage.bins.end
        )
        coverage = replace(coverage, stretch=first)
        dropped, reason = after == first, Mask.NOT_TWO_COPIES
    on_arm = mask[coverage.index] == Mask.ACROCENTRIC_ARM
    mask[coverage.index[dropped & ~on_arm]] = reason
    dropped |= on_arm
    return coverage.take(np.flatnonzero(~dropped)) if dropped.any() else coverage


def _fit_without_repeats(coverage: Coverage, numbers: CopyNumber, mask: IntArray) -> tuple[Coverage, Fit]:
    fit = fit_cells(coverage)
    windows = pack(numbers.windows.chromosome, numbers.windows.start)
    window = np.maximum(0, np.searchsorted(windows, pack(coverage.bins.chromosome, coverage.bins.start), "right") - 1)
    # Three or four copies show both strands in most cells too, and are a finding.
    repeats = always_wc(fit.ground) & ~np.isin(numbers.copies[window], (3, 4))
    if not repeats.any():
        return coverage, fit
    mask[coverage.index[repeats]] = Mask.ALWAYS_WC
    coverage = coverage.take(np.flatnonzero(~repeats))
    return coverage, fit_cells(coverage)
