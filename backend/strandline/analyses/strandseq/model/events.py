"""Structural variants that cells share: found best first, each with its own ends and its own carriers."""

import heapq
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, Runs, some_cells
from strandline.analyses.strandseq.model.fit import Fit
from strandline.analyses.strandseq.model.likelihood import (
    FULL,
    STRANDS_ONLY,
    Evidence,
    best_fraction,
    log_likelihoods,
    quick_best,
    refine,
    remove_bins,
    running_totals,
)
from strandline.analyses.strandseq.model.paths import LONG_RUN_MB
from strandline.analyses.strandseq.model.scan import WORTH_A_LOOK, promising_windows
from strandline.analyses.strandseq.model.statuses import STATUSES, statuses_for
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks

PASS, DEPTH_ONLY, SINGLE_CELL_INVERSION, NO_CARRIER = "PASS", "DepthOnly", "SingleCellInv", "NoCarrier"
_NEAR_CLONAL = 0.7
_WHOLE_CHROMOSOME = 0.9
_HAPLOTYPE_IS_CLEAR = math.log(100)
_SHORT_BINS = 4
_HOMOZYGOUS = {st.status_number(f"{stem}_het"): st.status_number(f"{stem}_hom") for stem in ("del", "dup", "inv")}


@dataclass(frozen=True)
class CallRules:
    min_llr: float = 15.0
    min_posterior: float = 0.9
    normalised: bool = False
    """A track has evened out the bins' depth."""


@dataclass(frozen=True)
class Event:
    """Bins are numbered as in the `Coverage`; the arrays have one value per cell."""

    first: int
    after: int
    status: int
    fraction: float
    llr: float
    whole_chromosome: bool
    posterior: FloatArray
    log_ratio: FloatArray
    cell_status: IntArray
    """The event's status, with the haplotype that a cell's own reads show if the event has none."""
    runner_up: IntArray
    runner_up_log_ratio: FloatArray
    cell_copies: FloatArray
    extra_strand: FloatArray
    """For a gain of one copy, the log odds that the extra copy is Watson."""
    filter: str = PASS


class Genome:
    """The cells' reads and states, ready to be searched or tested one stretch at a time."""

    def __init__(self, coverage: Coverage, fit: Fit, rules: CallRules, *, whole_chromosomes: bool) -> None:
        self.coverage, self.fit, self.rules, self.whole_chromosomes = coverage, fit, rules, whole_chromosomes
        self.cells = np.column_stack([fit.depth, fit.p, fit.background, fit.drift])
        self.weights = st.quick_weights(fit.p, fit.background)
        self.pieces = coverage.runs(fit.ground, self._aneuploid_switches(coverage.runs(fit.path)))
        normal = st.GROUND_CLASS.astype(np.int8)
        departing = np.concatenate(
            list(map_chunks(lambda span: fit.path[span] != normal.take(fit.ground[span]), some_cells(len(fit.path))))
        )
        self.departures = [coverage.runs(departing * (fit.path + 1)), coverage.runs(departing)]

    def _aneuploid_switches(self, path: Runs) -> tuple[IntArray, IntArray]:
        """Where an extra or a lone copy changes strand, which the ground state does not show."""
        later = path.continues
        long = (path.after - path.first) * self.coverage.bin_size >= LONG_RUN_MB * 1e6
        copies = st.CLASS_COPIES[path.value]
        odd = copies != self.coverage.ploidy[path.stretch]
        later = later[(copies[later] == copies[later - 1]) & odd[later] & long[later] & long[later - 1]]
        return path.cell[later], path.first[later]

    def events(self) -> list[Event]:
        stretches = range(len(self.coverage.ploidy))
        found = map_chunks(lambda number: Stretch(self, number).search(), stretches, stage="Finding variants")
        return [event for events in found for event in sorted(events, key=lambda event: (event.first, event.after))]


class Stretch:
    """One stretch's evidence. Its methods count bins from the stretch's start, and its events from the genome's."""

    def __init__(self, genome: Genome, number: int) -> None:
        coverage = genome.coverage
        self.genome, self.number, self.rules = genome, number, genome.rules
        self.offset, end = coverage.edges[number : number + 2].tolist()
        self.bins, self.ploidy = end - self.offset, int(coverage.ploidy[number])
        exposure = np.append(0, np.cumsum(coverage.exposure[self.offset : end]))
        sums = np.empty((len(genome.cells), self.bins + 1, 3))
        runs = genome.pieces
        pieces = np.column_stack([runs.cell, runs.first - self.offset, runs.after - self.offset, runs.value])
        self.evidence = Evidence(sums, exposure, pieces[runs.stretch == number], genome.cells, genome.weights)
        running_totals(coverage.watson, coverage.crick, self.offset, self.evidence)
        self.phased = bool(np.isin(self.evidence.pieces[:, 3], (st.WC, st.CW)).any())
        self.unphased = statuses_for(self.ploidy)

    def search(self) -> list[Event]:
        """Take the most promising candidate, polish it, and give its bins to its carriers; then the next.

        Taking bins only ever lowers other candidates' scores, so each is scored again when its turn comes.
        """
        heap = [(-score, first, after) for score, first, after in self._candidates()]
        heapq.heapify(heap)
        events: list[Event] = []
        refused: set[tuple[int, int]] = set()
        while heap:
            _, *candidate = heapq.heappop(heap)
            status, score = quick_best(self.evidence, candidate[0], candidate[1], self.unphased)
            if score < WORTH_A_LOOK:
                continue
            if heap and score < -heap[0][0]:
                heapq.heappush(heap, (-score, candidate[0], candidate[1]))
                continue
            if (ends := self._polished(candidate[0], candidate[1], status)) in refused:
                continue
            event = self.assess(*ends, statuses_for(self.ploidy, phased=self.phased))
            if event.llr < self.rules.min_llr or any(_repeats(event, earlier) for earlier in events):
                refused.add(ends)
                continue
            events.append(self.filtered(event, least_llr=self.rules.min_llr))
            self._take(*ends, event.posterior > 0.5)
            heapq.heappush(heap, (-score, candidate[0], candidate[1]))
        return events

    def _candidates(self) -> list[tuple[float, int, int]]:
        seen = set()
        for runs in self.genome.departures:
            here = (runs.stretch == self.number) & (runs.value > 0)
            ends = (runs.first[here] - self.offset).tolist(), (runs.after[here] - self.offset).tolist()
            seen |= set(zip(*ends, strict=True))
        in_one_cell = [(quick_best(self.evidence, *ends, self.unphased)[1], *ends) for ends in sorted(seen)]
        return in_one_cell + promising_windows(self.evidence, statuses_for(self.ploidy, named_only=True))

    def _polished(self, first: int, after: int, status: int) -> tuple[int, int]:
        for _ in range(2):
            first, after = refine(self.evidence, first, after, np.array([self.unphased[0], status]))
            previous, status = status, quick_best(self.evidence, first, after, self.unphased)[0]
            if status == previous:
                break
        return self._homozygous_core(first, after, status) or (first, after)

    def _homozygous_core(self, first: int, after: int, status: int) -> tuple[int, int] | None:
        """A short change to both homologues, with its two partly covered bins, averages to a change to one."""
        both = _HOMOZYGOUS.get(status)
        if both is None or not 1 < after - first <= _SHORT_BINS:
            return None
        as_one, as_both = (np.array([self.unphased[0], number]) for number in (status, both))
        for core in [(first + 1, after - 1)] if after - first > 2 else [(first, first + 1), (first + 1, after)]:
            lead = quick_best(self.evidence, *core, as_both)[1] - quick_best(self.evidence, *core, as_one)[1]
            if lead >= self.rules.min_llr:
                wider = refine(self.evidence, *core, as_both)
                return wider if self.assess(*wider, self.unphased).status == both else core
        return None

    def _take(self, first: int, after: int, carriers: BoolArray) -> None:
        """Take a bin more on each side: a partly covered bin would come back as an event of its own."""
        remove_bins(self.evidence.sums, np.flatnonzero(carriers), max(0, first - 1), min(self.bins, after + 1))

    def assess(self, first: int, after: int, statuses: IntArray) -> Event:
        """The best of `statuses` on an interval, by the full model."""
        whole = self.genome.whole_chromosomes and after - first >= _WHOLE_CHROMOSOME * self.bins
        if whole and any(STATUSES[number].kind == st.GAIN for number in statuses):
            # A whole chromosome cannot be duplicated in tandem: its extra copy goes its own way.
            tandem = (st.DUPLICATION, st.INVERTED_DUPLICATION)
            statuses = np.array([number for number in statuses if STATUSES[number].kind not in tandem])
        found = log_likelihoods(self.evidence, first, after, statuses, FULL, 1.0)
        fits = {int(number): best_fraction(row, found[0]) for number, row in zip(statuses[1:], found[1:], strict=True)}
        ratios = dict(zip(statuses.tolist(), found - found[0], strict=True))
        w, c, expected = (self.evidence.sums[:, after] - self.evidence.sums[:, first]).T
        copies = 2 * (w + c) / np.maximum(expected, 1e-6)
        status, *next_best = sorted(fits, key=lambda number: -fits[number][1])
        # An amplification is free to take any strands, so it would absorb whatever has somewhat high depth.
        if STATUSES[status].kind == st.AMPLIFICATION and not _amplified(copies[ratios[status] > 0]):
            status = next_best[0]
        cell_status = np.full(found.shape[1], status)
        if (forms := st.haplotype_forms(status)) and forms[1] in fits:
            either, one, two = forms
            if status == either or abs(fits[one][1] - fits[two][1]) < _HAPLOTYPE_IS_CLEAR:
                status, lean = either, ratios[one] - ratios[two]
                cell_status = np.select([lean > _HAPLOTYPE_IS_CLEAR, lean < -_HAPLOTYPE_IS_CLEAR], [one, two], either)
        fraction, llr = fits[status]
        others = [n for n in ratios if not STATUSES[n].haplotype and n not in (forms or [status])]
        rivals = np.array([ratios[number] for number in others])
        return Event(
            first=self.offset + first,
            after=self.offset + after,
            status=status,
            fraction=fraction,
            llr=llr,
            whole_chromosome=whole,
            posterior=special.expit(ratios[status] + special.logit(fraction)),
            log_ratio=ratios[status].copy(),
            cell_status=cell_status.astype(np.int8),
            runner_up=np.array(others, dtype=np.int8)[rivals.argmax(axis=0)],
            runner_up_log_ratio=rivals.max(axis=0),
            cell_copies=copies,
            extra_strand=self._extra_strand(first, after, w, c, expected)
            if STATUSES[status].kind == st.GAIN
            else w[:0],
        )

    def _extra_strand(self, first: int, after: int, w: FloatArray, c: FloatArray, expected: FloatArray) -> FloatArray:
        """0 in a cell whose state changes within the interval."""
        cell, low, high, ground = self.evidence.pieces.T
        covers = (low <= first) & (high >= after)
        cell, templates = cell[covers], st.WATSON_TEMPLATES[ground[covers]]
        # Classes of one copy number are ordered by their Watson copies.
        crick = st.CLASSES.index((0, self.ploidy + 1)) + templates
        difference = self.genome.weights[cell, :, crick + 1] - self.genome.weights[cell, :, crick]
        odds = np.zeros(len(w))
        odds[cell] = (difference * np.column_stack([w, c, expected])[cell]).sum(axis=1)
        return odds

    def filtered(self, event: Event, *, least_llr: float) -> Event:
        status = STATUSES[event.status]
        carriers = int((event.posterior >= self.rules.min_posterior).sum())
        if status.copies != self.ploidy and self._rests_on_depth(event, carriers, least_llr):
            return replace(event, filter=DEPTH_ONLY)
        if status.kind == st.INVERSION and status.name != "inv_hom" and carriers < 2:
            return replace(event, filter=SINGLE_CELL_INVERSION)
        return event if carriers else replace(event, filter=NO_CARRIER)

    def _rests_on_depth(self, event: Event, carriers: int, least_llr: float) -> bool:
        """Whether a bias that all cells share would explain the reads about as well."""
        first, after, status = event.first - self.offset, event.after - self.offset, STATUSES[event.status]
        w, c, expected = (self.evidence.sums[:, after] - self.evidence.sums[:, first]).sum(axis=0)
        scale = max(1e-3, (w + c) / (expected * self.ploidy / 2))
        unbiased, biased = (
            log_likelihoods(self.evidence, first, after, self.unphased[:1], FULL, by) for by in (1.0, scale)
        )
        # With a whole chromosome gone, the strands' evidence is that no carrier is WC.
        never_wc = carriers * math.log(2) * (event.whole_chromosome and status.copies == 1)
        if event.llr + never_wc - max(0, (biased - unbiased).sum()) < least_llr:
            return True
        if self.rules.normalised or event.fraction < _NEAR_CLONAL:
            return False
        # Bias differs a little between cells, which can beat that decoy. Without a track only strands count.
        statuses = np.array([self.unphased[0], event.status])
        reference, changed = log_likelihoods(self.evidence, first, after, statuses, STRANDS_ONLY, 1.0)
        telling = event.posterior > 0.5
        if status.kind == st.AMPLIFICATION:
            # A collapsed repeat fills both strands of every cell. Only a lopsided WC cell tells an amplicon from it.
            ground = self.genome.fit.ground[:, (event.first + event.after) // 2]
            telling &= np.isin(ground, (st.UNPHASED, st.WC, st.CW))
        by_strands = (changed - reference)[telling].sum() if status.copies else 0
        return bool(by_strands + never_wc < least_llr)


def _amplified(copies: FloatArray) -> bool:
    return bool(len(copies) and np.median(copies) > 4.5)


def _repeats(event: Event, earlier: Event) -> bool:
    shared = min(event.after, earlier.after) - max(event.first, earlier.first)
    return event.status == earlier.status and 2 * shared > max(event.after - event.first, earlier.after - earlier.first)


def interval_p(llr: float) -> float:
    """Half of a chi-square's tail, since the fraction sits on its boundary under the null, times seven statuses."""
    return min(1.0, 7 * 0.5 * math.erfc(math.sqrt(llr))) if llr > 0 else 1.0
