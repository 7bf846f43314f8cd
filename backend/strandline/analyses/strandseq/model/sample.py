"""One sample from its checked cells to events: strand states, phase and variants."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model import sex
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.call_ends import Ends, find_ends
from strandline.analyses.strandseq.model.checked import Checked
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.damage import without_damage
from strandline.analyses.strandseq.model.events import PASS, CallRules, Event
from strandline.analyses.strandseq.model.exchanges import RECURRENT, Strands, as_exchanges, find_strands
from strandline.analyses.strandseq.model.fit import Fit, always_wc, fit_cells
from strandline.analyses.strandseq.model.inner import without_stray_gaps
from strandline.analyses.strandseq.model.masks import Mask, pseudoautosomal
from strandline.analyses.strandseq.model.orientation import SnvPhase, given_states, named_by_alleles, orient_by_snvs
from strandline.analyses.strandseq.model.paired_exchanges import without_echoes
from strandline.analyses.strandseq.model.phasing import Snvs
from strandline.analyses.strandseq.model.ploidy import CopyNumber, regional_copies
from strandline.analyses.strandseq.model.quality import waviness
from strandline.analyses.strandseq.model.search import find_events
from strandline.analyses.strandseq.model.stretch import Genome
from strandline.analyses.strandseq.model.switches import is_split_bin
from strandline.analyses.strandseq.model.waves import is_no_wave, without_waves
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.progress import report_progress

_FEWEST_IN_A_CLONE = 2
_WAVY_DRIFT = 2.0
_WAVY_IMBALANCE = 0.09
"""Twice what every cell is allowed."""


@dataclass(frozen=True)
class Alleles:
    """What there is to phase a sample with."""

    snvs: Snvs
    of_cells: list[IntArray]
    """Each cell's bases at the SNVs, in the order of its counts."""
    min_posterior: float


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
    sex_chromosomes: str
    genome: Genome
    events: list[Event]
    ends: Ends
    strands: Strands
    phase: SnvPhase | None
    disagreement: float
    """The share of the genome on which the given strand states contradict the reads."""
    damaged: BoolArray
    waviness: FloatArray
    wavy: BoolArray

    @property
    def name(self) -> str:
        return self.checked.name

    @property
    def poor(self) -> BoolArray:
        return self.wavy | self.damaged

    @property
    def cells(self) -> list[str]:
        return [self.checked.counts.cells[cell] for cell in self.checked.passed]


def analyse_sample(
    checked: Checked,
    rules: CallRules,
    *,
    sex_chromosomes: str | None = None,
    states: pd.DataFrame | None = None,
    alleles: Alleles | None = None,
) -> Sample:
    """`sex_chromosomes` and `states` are the user's. Some cell must have passed."""
    counts, mask = checked.counts, checked.mask.copy()
    assert checked.single is not None
    everywhere, numbers = checked.single.coverage, checked.single.copy_number
    distinct, row = np.unique(checked.single.original, return_inverse=True)
    karyotype = (sex_chromosomes or sex.sex_chromosomes(everywhere, numbers)) if numbers.ploidy == 2 else ""
    coverage, fit = _fit_without_repeats(_modelled(everywhere, numbers, karyotype, mask, checked), numbers, mask)
    disagreement = 0.0
    if states is not None:
        ground, disagreement = given_states(states, [counts.cells[cell] for cell in distinct], coverage, fit)
        fit = replace(fit, ground=ground)
    genome = Genome(coverage, fit, rules)
    events, phase = find_events(genome), None
    if states is None:
        genome, events = as_exchanges(genome, events, counts.bins)
        fit = genome.fit
    if alleles:
        report_progress("Phasing")
        snvs, seen = alleles.snvs, [alleles.of_cells[cell] for cell in distinct]
        ground, phase = orient_by_snvs(coverage, fit, events, snvs, seen, alleles.min_posterior)
        if np.isin(ground, (st.WC, st.CW)).any():
            genome = Genome(coverage, replace(fit, ground=ground), rules)
            events = [named_by_alleles(event, coverage, ground, phase, snvs, seen) for event in find_events(genome)]
    events, damaged = without_damage(events, genome)
    waves, wavy = waviness(everywhere, fit.p, _true_steps(events, genome))
    wavy |= (fit.drift > _WAVY_DRIFT * np.median(fit.drift)) | (fit.imbalance > _WAVY_IMBALANCE)
    events = without_stray_gaps([without_waves(event, wavy, fit.residuals, rules) for event in events])
    strands = find_strands(genome, events, counts.bins, as_given=states is not None)
    cell, bin_, kind = (strands.switches[column].to_numpy() for column in ("cell", "bin", "kind"))
    recurrent = kind == RECURRENT
    events = [event for event in events if not is_split_bin(event, cell[recurrent], bin_[recurrent])]
    events = without_echoes(events, coverage, fit.path, cell, bin_, recurrent)
    ends = find_ends(genome, events, counts.bins.lengths, wavy | damaged)
    return Sample(
        checked, distinct, row, mask, everywhere, numbers, karyotype, genome, events, ends, strands, phase,
        disagreement, damaged, waves, wavy,
    )  # fmt: skip


def _true_steps(events: list[Event], genome: Genome) -> list[tuple[BoolArray, IntArray]]:
    """For `waviness`: the gains and losses that a clone shares, or that fill a region, and that no wave can make."""
    coverage, rules = genome.coverage, genome.rules
    return [
        (event.called(rules), coverage.index[[event.first, event.after - 1]])
        for event in events
        if event.gained and event.filter == PASS
        if event.aneuploid or event.called(rules).sum() >= _FEWEST_IN_A_CLONE
        if is_no_wave(event, genome.fit.residuals, rules)
    ]


def _modelled(coverage: Coverage, numbers: CopyNumber, karyotype: str, mask: IntArray, checked: Checked) -> Coverage:
    """The part of the genome that is searched, with the copies of a normal cell. The rest is added to `mask`.

    In a diploid sample those are the donor's, so that a trisomy in every cell is a finding. In any other they are
    what most cells have.
    """
    chromosome = coverage.bins.chromosome
    if numbers.ploidy == 2:
        single = np.isin(chromosome, sex.single_copy_chromosomes(coverage.bins, karyotype))
        copies = np.where(single, 1, 2)
        dropped, reason = single & pseudoautosomal(checked.counts.bins)[coverage.index], Mask.PSEUDOAUTOSOMAL
    else:
        copies = regional_copies(coverage, numbers)
        dropped, reason = copies > st.MOST_HOMOLOGUES, Mask.MANY_COPIES
    stretch = np.cumsum((np.diff(chromosome, prepend=-1) != 0) | (np.diff(copies, prepend=0) != 0))
    coverage = replace(coverage, stretch=stretch, copies=np.minimum(copies, st.MOST_HOMOLOGUES))
    on_arm = mask[coverage.index] == Mask.ACROCENTRIC_ARM
    return _without(coverage, dropped & ~on_arm, mask, reason, also=on_arm)


def _without(coverage: Coverage, dropped: BoolArray, mask: IntArray, reason: Mask, also: BoolArray | bool) -> Coverage:
    """Mask the bins, unless that would leave none. Those in `also` are masked already."""
    kept = np.flatnonzero(~(dropped | also))
    if len(kept) in (0, len(dropped)):
        return coverage
    mask[coverage.index[dropped]] = reason
    return coverage.take(kept)


def _fit_without_repeats(coverage: Coverage, numbers: CopyNumber, mask: IntArray) -> tuple[Coverage, Fit]:
    fit = fit_cells(coverage)
    # Three or four copies show both strands in most cells too, and are a finding.
    mixed, gained = always_wc(fit.ground), np.isin(numbers.of_bins(coverage.bins), (3, 4))
    # So is an amplicon among them.
    run = np.cumsum(np.diff(2 * coverage.stretch + mixed, prepend=-1) != 0) - 1
    repeats = mixed & ~gained & (2 * np.bincount(run, gained) <= np.bincount(run))[run]
    left = _without(coverage, repeats, mask, Mask.ALWAYS_WC, also=False)
    return left, fit if left is coverage else fit_cells(left)
