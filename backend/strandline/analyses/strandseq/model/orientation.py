"""Which haplotype is Watson in each WC cell: as the user's strand states say, or as the SNVs show."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.events import CLEAR, Event
from strandline.analyses.strandseq.model.fit import Fit
from strandline.analyses.strandseq.model.genotyping import BASE_ERROR, Sites
from strandline.analyses.strandseq.model.phasing import LIKELY, Phase, Snvs, Votes, phase_chromosome
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.positions import pack, position_of, sequence_of

_CODES = {name: code for code, name in enumerate(st.STATE_NAMES)}
_MARGIN_BINS = 2
_SHOWN = math.log(19)
_STRAY_HAPLOTYPE = 0.05


@dataclass(frozen=True)
class SnvPhase:
    log_odds: FloatArray
    """For each SNV, that its first allele is on haplotype 1."""
    heterozygous: FloatArray
    """For each SNV, the log odds that it is."""
    phased: BoolArray
    """Both of those are sure enough."""
    chromosomes: pd.DataFrame
    """`chromosome segments oriented error`"""
    watson_haplotype: IntArray
    """Shape (cells, bins): the haplotype, 1 or 2, that the Watson reads come from; 0 if both do, or it is unknown."""

    def haplotypes(self, alleles: IntArray) -> IntArray:
        """The haplotype, 1 or 2, of each of a cell's bases at SNVs; 0 where the SNV is not phased."""
        snv, is_second = alleles >> 2, (alleles & 1).astype(bool)
        return np.asarray(self.phased[snv] * (1 + ((self.log_odds[snv] > 0) == is_second)))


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
            watson, copies = st.WATSON_TEMPLATES[code] / st.HOMOLOGUES[code], coverage.copies[low:high]
            # Other tools write a single X as WW or CC. Any other state is used only where it fits the copies.
            state = np.where(copies == st.HOMOLOGUES[code], code, st.FIRST_GROUND[copies] + copies * int(watson))
            at = low + np.flatnonzero((copies == st.HOMOLOGUES[code]) | (~st.BOTH_STRANDS[code] & (copies <= 2)))
            ground[cell, at] = state[at - low]
            given += len(at)
            differing += (st.WATSON_TEMPLATES[fit.ground[cell, at]] != st.WATSON_TEMPLATES[ground[cell, at]]).sum()
    return ground, differing / max(given, 1)


def orient_by_snvs(
    coverage: Coverage, fit: Fit, events: list[Event], snvs: Snvs, alleles: list[IntArray], least: float
) -> tuple[IntArray, SnvPhase]:
    """The ground states with WC and CW told apart wherever the SNVs allow, and the SNVs' phase.

    An SNV counts as phased if its phase has the probability `least`.
    """
    runs = coverage.runs(fit.ground)
    sense = _sense(coverage, fit, runs, events)
    votes, mixed = _votes(coverage, runs, sense, snvs, alleles), np.isin(runs.value, (st.UNPHASED, st.WC, st.CW))
    shown = np.concatenate([np.unique(seen) for seen in alleles]).astype(np.int64)
    by_allele = np.bincount(2 * (shown >> 2) + (shown & 1), minlength=2 * len(snvs.places)).reshape(-1, 2)
    sites, numbers = Sites(by_allele, snvs.frame["frequency"].to_numpy()), np.unique(snvs.frame["chromosome"])
    segments = [np.flatnonzero(mixed & (coverage.bins.chromosome[runs.first] == number)) for number in numbers]
    edges = np.searchsorted(snvs.places, pack(np.append(numbers, numbers[-1] + 1), 0))
    own = []
    for some, low, high in zip(segments, edges, edges[1:], strict=False):
        here = (votes.snv >= low) & (votes.snv < high)
        own.append(Votes(np.searchsorted(some, votes.segment[here]), votes.snv[here] - low, votes.sign[here]))
    known = (runs.value == st.WC).astype(np.int64) - (runs.value == st.CW)

    def phase_all(error: float | None) -> list[Phase]:
        each = zip(own, segments, np.split(sites.log_odds(), edges[1:-1]), strict=True)
        return [phase_chromosome(some_votes, known[some], odds, error) for some_votes, some, odds in each]

    # The error cannot be fitted before it is known which sites are heterozygous, but the background tells it roughly.
    sites.doubt(
        np.concatenate([phase.concordance for phase in phase_all(float(np.median(fit.background)) + 3 * BASE_ERROR)])
    )
    phases, ground, rows = phase_all(None), fit.ground.copy(), []
    for number, some, some_votes, phase in zip(numbers, segments, own, phases, strict=True):
        for run, sign in zip(some, phase.orientation, strict=True):
            ground[runs.cell[run], runs.first[run] : runs.after[run]] = (st.CW, st.UNPHASED, st.WC)[sign + 1]
        rows.append(
            (number, len(some), np.count_nonzero(phase.orientation), phase.error if len(some_votes.snv) else np.nan)
        )
    log_odds = np.concatenate([phase.log_odds for phase in phases])
    heterozygous = sites.log_odds() + np.concatenate([phase.concordance for phase in phases])
    phased = (np.abs(log_odds) >= special.logit(least)) & (heterozygous >= (LIKELY if snvs.genotyped else _SHOWN))
    watson_haplotype = np.array([0, 1, 2], np.int8)[sense * ((ground == st.WC).astype(np.int8) - (ground == st.CW))]
    chromosomes = pd.DataFrame(rows, columns=["chromosome", "segments", "oriented", "error"])
    return ground, SnvPhase(log_odds, heterozygous, phased, chromosomes, watson_haplotype)


def named_by_alleles(
    event: Event, coverage: Coverage, ground: IntArray, phase: SnvPhase, snvs: Snvs, alleles: list[IntArray]
) -> Event:
    """Name the haplotype of a change to one homologue from the alleles of its WW and CC carriers.

    What is left in a deletion is the other haplotype; what is doubled, or is on the opposite strand, is this one.
    """
    if not (forms := st.haplotype_forms(event.status)) or event.status != forms[0]:
        return event
    bins, state, lean = coverage.bins, ground[:, (event.first + event.after) // 2], np.zeros(len(ground))
    low, high = np.searchsorted(
        snvs.places, pack(bins.chromosome[event.first], np.array([bins.start[event.first], bins.end[event.after - 1]]))
    )
    # Shape (form, haplotype, inverted): the share of the plain, or of the inverted, reads that each haplotype gives.
    copies = (
        np.array([list(map(int, st.STATUSES[form].codes[0])) for form in forms[1:]]).reshape(2, 2, 2) + _STRAY_HAPLOTYPE
    )
    weight = np.subtract(*np.log(copies / copies.sum(axis=1, keepdims=True)))
    on_one = np.isin(event.own.status, forms)
    for cell in np.flatnonzero(event.carries & on_one & np.isin(state, (st.WW, st.CC))):
        seen = np.unique(alleles[cell][(alleles[cell] >= 4 * low) & (alleles[cell] < 4 * high)])
        haplotype, inverted = phase.haplotypes(seen), (seen >> 1 & 1) ^ (state[cell] == st.WW)
        lean[cell] = weight[haplotype - 1, inverted][haplotype > 0].sum()
    named = np.select([lean > CLEAR, lean < -CLEAR], forms[1:], event.own.status).astype(np.int8)
    agreed, other = forms[1:] if lean.sum() > 0 else forms[:0:-1]
    if abs(lean.sum()) > CLEAR and not (named[event.carries] == other).any():
        return replace(
            event, status=agreed, own=event.own._replace(status=np.where(on_one, agreed, named).astype(np.int8))
        )
    return replace(event, own=event.own._replace(status=named))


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
