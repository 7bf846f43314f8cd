"""Which haplotype is Watson in each WC cell: as the user's strand states say, or as the SNVs show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.events import Event
from strandline.analyses.strandseq.model.fit import Fit
from strandline.analyses.strandseq.model.phasing import Snvs, Votes, phase_chromosome
from strandline.contract.arrays import FloatArray, IntArray
from strandline.genome.positions import pack, position_of, sequence_of

_CODES = {"CC": st.CC, "WC": st.WC, "WW": st.WW, "CW": st.CW, "C": st.CC, "W": st.WW}
_MARGIN_BINS = 2


@dataclass(frozen=True)
class SnvPhase:
    log_odds: FloatArray
    """For each SNV, that its first allele is on haplotype 1."""
    chromosomes: pd.DataFrame
    """`chromosome segments oriented error`"""


def given_states(states: pd.DataFrame, cells: list[str], coverage: Coverage, fit: Fit) -> tuple[IntArray, float]:
    """The ground states with the user's in place of the inferred ones, and the share of those that differ."""
    bins, ground = coverage.bins, fit.ground.copy()
    middles, chromosome = pack(bins.chromosome, (bins.start + bins.end) // 2), bins.numbers(states["chrom"])
    first, after = (np.searchsorted(middles, pack(chromosome, states[end].to_numpy())) for end in ("start", "end"))
    codes = states["class"].map(_CODES).to_numpy()
    codes = np.where(np.isin(codes, (st.WC, st.CW)) & ~states["phased"].to_numpy(), st.UNPHASED, codes)
    given = differing = 0
    for cell, low, high, code in zip(
        pd.Index(cells).get_indexer(pd.Index(states["cell"])), first, after, codes, strict=True
    ):
        if cell >= 0 and low < high:
            # Other tools write a male's X as WW or CC.
            state = code if coverage.copies[low] == 2 else {st.WW: st.W, st.CC: st.C}.get(int(code))
            if state is not None:
                ground[cell, low:high] = state
                given += high - low
                differing += (st.WATSON_TEMPLATES[fit.ground[cell, low:high]] != st.WATSON_TEMPLATES[state]).sum()
    return ground, differing / max(given, 1)


def orient_by_snvs(
    coverage: Coverage, fit: Fit, events: list[Event], snvs: Snvs, alleles: list[IntArray]
) -> tuple[IntArray, SnvPhase]:
    """The ground states with WC and CW told apart wherever the SNVs allow, and the SNVs' phase."""
    runs = coverage.runs(fit.ground)
    votes = _votes(coverage, runs, _sense(coverage, fit, runs, events), snvs, alleles)
    ground, log_odds, rows = fit.ground.copy(), np.zeros(len(snvs.places)), []
    mixed = np.isin(runs.value, (st.UNPHASED, st.WC, st.CW))
    for chromosome in np.unique(snvs.frame["chromosome"]):
        low, high = np.searchsorted(snvs.places, pack(np.array([chromosome, chromosome + 1]), 0))
        segments = np.flatnonzero(mixed & (coverage.bins.chromosome[runs.first] == chromosome))
        here = (votes.snv >= low) & (votes.snv < high)
        own = Votes(np.searchsorted(segments, votes.segment[here]), votes.snv[here] - low, votes.sign[here])
        known = (runs.value[segments] == st.WC).astype(np.int64) - (runs.value[segments] == st.CW)
        phase = phase_chromosome(own, known, high - low)
        log_odds[low:high] = phase.log_odds
        for run, sign in zip(segments, phase.orientation, strict=True):
            ground[runs.cell[run], runs.first[run] : runs.after[run]] = (st.CW, st.UNPHASED, st.WC)[sign + 1]
        rows.append(
            (chromosome, len(segments), np.count_nonzero(phase.orientation), phase.error if here.any() else np.nan)
        )
    return ground, SnvPhase(log_odds, pd.DataFrame(rows, columns=["chromosome", "segments", "oriented", "error"]))


def _sense(coverage: Coverage, fit: Fit, runs: Runs, events: list[Event]) -> IntArray:
    """For each cell and bin: 1 where each strand is one haplotype, -1 where they have swapped, and else 0."""
    separable = (st.CLASS_WATSON > 0) & (st.CLASS_CRICK > 0) | (st.CLASS_COPIES == 1)
    sense: IntArray = (np.isin(fit.ground, (st.UNPHASED, st.WC, st.CW)) & separable[fit.path]).astype(np.int8)
    for run in runs.continues:
        sense[runs.cell[run], max(0, runs.first[run] - _MARGIN_BINS) : runs.first[run] + _MARGIN_BINS] = 0
    for event in events:
        status = st.STATUSES[event.status]
        if status.kind not in (st.DELETION, st.DUPLICATION):
            # Inside a homozygous inversion a WC cell looks normal, but each haplotype is read on the other strand.
            swapped = (event.posterior >= 0.9) & (status.name == "inv_hom")
            inside = -sense[swapped, event.first + 1 : event.after - 1]
            sense[event.posterior > 0.1, max(0, event.first - 1) : event.after + 1] = 0
            sense[swapped, event.first + 1 : event.after - 1] = inside
    return sense


def _votes(coverage: Coverage, runs: Runs, sense: IntArray, snvs: Snvs, alleles: list[IntArray]) -> Votes:
    """One vote for each strand of each cell at an SNV: overlapping mates are one molecule, and share its errors."""
    chromosome, position = sequence_of(snvs.places), position_of(snvs.places)
    bin_of, after = coverage.bins.overlapping(chromosome, position, position + 1)
    starts = pack(runs.cell, runs.first)
    parts = []
    for cell, seen in enumerate(alleles):
        strands, which = np.unique(seen >> 1, return_inverse=True)
        second = np.sign(np.bincount(which, 2 * (seen & 1) - 1))
        snv, sign = strands >> 1, np.where(strands & 1, -second, second)
        usable = after[snv] > bin_of[snv]
        snv, sign = snv[usable], sign[usable] * sense[cell, bin_of[snv[usable]]]
        snv, sign = snv[sign != 0], sign[sign != 0]
        parts.append((np.searchsorted(starts, pack(cell, bin_of[snv]), side="right") - 1, snv, sign))
    segment, snv, sign = map(np.concatenate, zip(*parts, strict=True))
    return Votes(segment, snv, sign.astype(float))
