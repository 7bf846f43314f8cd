"""The evidence of all cells for a variant on an interval, and what else could explain it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import MOST_OF_A_CHROMOSOME, Coverage, Runs
from strandline.analyses.strandseq.model.doses import find_doses, own_calls
from strandline.analyses.strandseq.model.events import (
    CHROMOSOME,
    CLEAR,
    DEPTH_ONLY,
    NO_CARRIER,
    SINGLE_CELL_INVERSION,
    CallRules,
    Candidate,
    Event,
    OwnCalls,
    fewest_inverted,
)
from strandline.analyses.strandseq.model.fit import Fit
from strandline.analyses.strandseq.model.likelihood import (
    DEPTH_ALONE,
    FULL,
    IMPOSSIBLE,
    STRANDS_ONLY,
    WITH_DIPS,
    Evidence,
    best_fraction,
    log_likelihoods,
    partly_inverted,
    remove_bins,
    running_totals,
)
from strandline.analyses.strandseq.model.paths import LONG_RUN_MB
from strandline.analyses.strandseq.model.statuses import STATUSES, statuses_for
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_NEAR_CLONAL = 0.7
SHORT_BINS = 4
_BESIDE = 3
_FREE_SHARE_COST = 2.0
_FEWEST_KEEPING, _NORMAL_WITHIN = 2, 0.35
_OVER_AN_EXCHANGE = 2 * CLEAR
"""A variant is to be clear, even if exchanges are a hundred times as common."""


class Genome:
    """The cells' reads and states, ready to be searched or tested one stretch at a time."""

    def __init__(self, coverage: Coverage, fit: Fit, rules: CallRules) -> None:
        self.coverage, self.fit, self.rules = coverage, fit, rules
        drifts = fit.fine_drift.of_cells, fit.local_drift, fit.broad_drift
        self.cells = np.column_stack([fit.p, fit.background, np.nan_to_num(fit.imbalance), *drifts])
        self.weights = {n: st.quick_weights(fit.p, fit.background, n) for n in set(coverage.ploidy.tolist())}
        self.pieces = coverage.runs(fit.ground, self._aneuploid_switches(coverage.runs(fit.path)))

    def _aneuploid_switches(self, path: Runs) -> tuple[IntArray, IntArray]:
        """Where an extra or a lone copy changes strand, which the ground state does not show."""
        later = path.continues
        long = (path.after - path.first) * self.coverage.bin_size >= LONG_RUN_MB * 1e6
        copies = st.CLASS_COPIES[path.value]
        odd = copies != self.coverage.ploidy[path.stretch]
        later = later[(copies[later] == copies[later - 1]) & odd[later] & long[later] & long[later - 1]]
        return path.cell[later], path.first[later]


class Stretch:
    """One stretch's evidence. Its methods count bins from the stretch's start, and its events from the genome's."""

    def __init__(self, genome: Genome, number: int) -> None:
        coverage, fit, runs = genome.coverage, genome.fit, genome.pieces
        self.genome, self.number, self.rules = genome, number, genome.rules
        self.offset, end = coverage.edges[number : number + 2].tolist()
        self.bins, self.ploidy, self.whole = end - self.offset, int(coverage.ploidy[number]), coverage.whole[number]
        shape = len(genome.cells), self.bins + 1
        pieces = np.column_stack([runs.cell, runs.first - self.offset, runs.after - self.offset, runs.value])
        self.evidence = Evidence(
            np.empty((*shape, 3)), np.empty(shape, np.float32), pieces[runs.stretch == number], genome.cells,
            genome.weights[self.ploidy], coverage.bin_size / 1e6,
        )  # fmt: skip
        running_totals(
            coverage.watson, coverage.crick, fit.exposure, fit.gc_level, fit.depth_by_gc, self.offset, self.evidence
        )
        self.phased = bool(np.isin(self.evidence.pieces[:, 3], (st.WC, st.CW)).any())
        self.unphased = statuses_for(self.ploidy)
        tracked = ~np.isnan(coverage.known.exposure[coverage.index[self.offset : end]])
        self._normalised = self.rules.normalised or bool(tracked.any())

    def take(self, first: int, after: int, carriers: BoolArray) -> None:
        """Take a bin more on each side: a partly covered bin would come back as an event of its own."""
        remove_bins(self.evidence.sums, np.flatnonzero(carriers), max(0, first - 1), min(self.bins, after + 1))

    def _totals(self, first: int, after: int) -> FloatArray:
        """Shape (3, cells): Watson reads, Crick reads, and the reads of two copies."""
        return np.asarray((self.evidence.sums[:, after] - self.evidence.sums[:, first]).T)

    def _ground(self, first: int, after: int) -> IntArray:
        return self.genome.fit.ground[:, self.offset + (first + after) // 2]

    def assess(self, first: int, after: int, statuses: IntArray) -> Candidate:
        """The best of `statuses` on an interval, by the full model."""
        whole = self.whole and after - first >= MOST_OF_A_CHROMOSOME * self.bins
        if whole and any(STATUSES[number].kind == st.GAIN for number in statuses):
            # A whole chromosome cannot be duplicated in tandem: its extra copy goes its own way.
            tandem = (st.DUPLICATION, st.INVERTED_DUPLICATION)
            statuses = np.array([number for number in statuses if STATUSES[number].kind not in tandem])
        found = log_likelihoods(self.evidence, first, after, statuses, FULL, 1.0)
        ratios = dict(zip(statuses.tolist(), found - found[0], strict=True))
        fits = {n: best_fraction(row, found[0]) for n, row in zip(statuses[1:].tolist(), found[1:], strict=True)}
        support = {number: llr for number, (_, llr) in fits.items()}
        costs = {number: st.prior_cost(number, share * found.shape[1]) for number, (share, _) in fits.items()}
        status, *next_best = sorted(support, key=lambda number: costs[number] - support[number])
        # An amplification is free to take any strands, so it would absorb whatever has somewhat high depth.
        if STATUSES[status].kind == st.AMPLIFICATION:
            copies = self._copies(first, after)[ratios[status] > 0]
            status = status if len(copies) and np.median(copies) > STATUSES[status].copies - 0.5 else next_best[0]
        if STATUSES[status].gained and (first == 0 or after == self.bins):
            status = self._unless_an_exchange(candidate(first, after, status, ratios, ""), support)
        if STATUSES[status].kind in (st.INVERSION, st.INVERTED_DUPLICATION) and after - first <= SHORT_BINS:
            status = self._germline_part(first, after, status, support[status], ratios)
        if (forms := st.haplotype_forms(status)) and forms[1] in support:
            status = forms[0] if abs(support[forms[1]] - support[forms[2]]) < CLEAR else status
        # One pile of reads, or a partly covered bin, can move the depth of a few bins by a copy.
        if after - first > SHORT_BINS and support[status] >= self.rules.min_llr:
            # Where a cell's strands fit no normal cell, a wrong status also beats none.
            wrong = self.has_other_copies(first, after, status, ratios[status], statuses)
            left = np.where(wrong, IMPOSSIBLE, ratios[status])
            if best_fraction(left, np.zeros(len(left)))[1] >= self.rules.min_llr:
                ratios[status] = left
            elif others := [number for number in support if st.STATUS_COPIES[number] != st.STATUS_COPIES[status]]:
                return self.assess(first, after, np.array([statuses[0], *others]))
        return candidate(first, after, status, ratios, CHROMOSOME if whole else "")

    def _unless_an_exchange(self, found: Candidate, support: dict[int, float]) -> int:
        """At an end of the stretch, an inversion stands for one missed exchange, and so beats a rare gain or loss."""
        rare = (found.posterior > 0.5).sum() < fewest_inverted(len(found.posterior))
        rivals = [n for n in support if STATUSES[n].kind == st.INVERSION and support[n] > found.llr - _OVER_AN_EXCHANGE]
        return max(rivals, key=support.__getitem__) if rare and rivals else found.status

    def has_other_copies(self, first: int, after: int, status: int, ratio: FloatArray, offered: IntArray) -> BoolArray:
        """The possible carriers that have an event's evidence for other `offered` copies: alone by depth, or together.

        Strands count only where the depth agrees, since a wrong strand state can mimic them. The depth must agree
        whether or not the median cell's departure from its supposed copies is a bias.
        """
        copies, possible = st.STATUS_COPIES, ratio > -CLEAR
        others = set(copies[offered].tolist()) - {copies[status]}
        rivals = [n for n in self.unphased[1:] if copies[n] in others and STATUSES[n].kind != st.AMPLIFICATION]
        supposed = np.where(ratio > 0, copies[status], self.ploidy) * ~is_taken(ratio)
        departures = self._copies(first, after)[supposed > 0] / supposed[supposed > 0]
        bias = max(1e-3, float(np.median(departures))) if len(departures) else 1.0

        def gaps(mode: int, scale: float) -> FloatArray:
            found = log_likelihoods(self.evidence, first, after, np.array([status, *rivals]), mode, scale)
            return np.asarray(found[1:] - found[0])

        by_depth, by_strands = np.minimum(gaps(DEPTH_ALONE, 1.0), gaps(DEPTH_ALONE, bias)), gaps(STRANDS_ONLY, 1.0)
        other = by_depth.max(axis=0, initial=0) > self.rules.min_llr
        for gap in by_depth + np.where(by_depth > 0, by_strands, by_strands.clip(max=0)):
            fraction, llr = best_fraction(gap[possible], np.zeros(possible.sum()))
            other |= (llr >= self.rules.min_llr) & (gap + special.logit(fraction) > 0)
        return np.asarray(other & possible)

    def _partly_inverted(self, first: int, after: int) -> FloatArray:
        """`partly_inverted`, at the share that the cells with a single template strand show."""
        w, c, _ = self._totals(first, after)
        ground, background = self._ground(first, after), self.genome.fit.background
        single = ~st.BOTH_STRANDS[ground]
        stray, reads = np.where(st.WATSON_TEMPLATES[ground] > 0, c, w)[single].sum(), (w + c)[single]
        share = float(((stray - reads @ background[single]) / max(1, reads @ (1 - 2 * background[single]))).clip(0, 1))
        return partly_inverted(self.evidence, first, after, share, min(1.0, self.ploidy * share))

    def _germline_part(self, first: int, after: int, status: int, llr: float, ratios: dict[int, FloatArray]) -> int:
        """An inversion in all cells that fills only part of its bins passes for another status in some of them.

        If it is the better explanation, its ratios replace its status's own, and that status is returned.
        """
        on_all, on_one = self._partly_inverted(first, after)
        if max(on_all.sum(), on_one.sum()) - _FREE_SHARE_COST <= max(llr, self.rules.min_llr):
            return status
        inversions = [n for n in self.unphased.tolist() if STATUSES[n].kind == st.INVERSION and n in ratios]
        status, ratio = (inversions[-1], on_all) if on_all.sum() >= on_one.sum() else (inversions[0], on_one)
        ratios[status] = np.where(is_taken(ratios[status]), IMPOSSIBLE, ratio)
        return int(status)

    def _copies(self, first: int, after: int) -> FloatArray:
        w, c, expected = self._totals(first, after)
        return np.asarray(2 * (w + c) / np.maximum(expected, 1e-6))

    def event(
        self, found: Candidate, *, least_llr: float, earlier: Sequence[Event] = (), aneuploid: bool = False
    ) -> Event:
        """Accept a candidate: work out what each carrier has, and the reasons to doubt it."""
        first, after, status = found.first, found.after, found.status
        event = Event(
            first=self.offset + first,
            after=self.offset + after,
            status=status,
            fraction=found.fraction,
            llr=found.llr,
            extent=found.extent,
            posterior=found.posterior,
            log_ratio=found.ratios[status].copy(),
            own=self._own_calls(first, after, status, found.ratios, found.posterior),
            cell_copies=self._copies(first, after),
            extra_strand=self._extra_strand(first, after) if STATUSES[status].kind == st.GAIN else np.zeros(0),
            beyond_depth=self._beyond_depth(first, after, status, found.ratios[status]),
            aneuploid=aneuploid,
        )
        return self._filtered(event, least_llr, earlier)

    def _own_calls(
        self, first: int, after: int, status: int, ratios: dict[int, FloatArray], carries: FloatArray
    ) -> OwnCalls:
        by_dose, telling = ratios, np.ones(len(carries), dtype=bool)
        if STATUSES[status].gained:
            # The search may not have offered every number of copies.
            statuses = np.union1d(self.unphased, [status])
            found = log_likelihoods(self.evidence, first, after, statuses, FULL, 1.0)
            by_dose = dict(zip(statuses.tolist(), found - found[0], strict=True))
        elif self.ploidy > 1:
            # An exchange inside an inversion of both homologues looks like one at the end of an inversion of one.
            telling = self._steady(first, after)
        copies = self._copies(first, after)
        dose, of_dose = find_doses(status, by_dose, carries * telling, copies, self.rules.min_posterior)
        return own_calls(status, dose * telling, np.where(telling, of_dose, status), ratios, by_dose)

    def _beyond_depth(self, first: int, after: int, status: int, ratio: FloatArray) -> FloatArray:
        if STATUSES[status].copies == self.ploidy:
            return ratio
        same_copies = self.unphased[st.STATUS_COPIES[self.unphased] == self.ploidy]
        found = log_likelihoods(self.evidence, first, after, np.append(same_copies, status), STRANDS_ONLY, 1.0)
        return np.asarray(found[-1] - found[:-1].max(axis=0))

    def _extra_strand(self, first: int, after: int) -> FloatArray:
        """0 in a cell whose state changes within the interval."""
        cell, low, high, ground = self.evidence.pieces.T
        covers = (low <= first) & (high >= after)
        cell, templates = cell[covers], st.WATSON_TEMPLATES[ground[covers]]
        # Classes of one copy number are ordered by their Watson copies.
        crick = st.CLASSES.index((0, self.ploidy + 1)) + templates
        difference = self.evidence.weights[cell, :, crick + 1] - self.evidence.weights[cell, :, crick]
        odds = np.zeros(len(self.genome.cells))
        odds[cell] = (difference * self._totals(first, after).T[cell]).sum(axis=1)
        return odds

    def _filtered(self, event: Event, least_llr: float, earlier: Sequence[Event]) -> Event:
        """The event with its filter, and its evidence for being in only some of the cells."""
        first, after, status = event.first - self.offset, event.after - self.offset, STATUSES[event.status]
        carriers = int(event.called(self.rules).sum())
        bias = self._bias_llr(first, after, ~is_taken(event.log_ratio), WITH_DIPS if event.aneuploid else FULL)
        event = replace(event, subclonal=self._subclonal_llr(first, after, event.status, event.log_ratio, bias))
        vouched = (event.aneuploid or event.extent) and self._others_keep(event)
        if status.copies != self.ploidy and not vouched and self._rests_on_depth(event, carriers, bias, least_llr):
            return replace(event, filter=DEPTH_ONLY)
        # Both homologues inverted take four exchanges, but fewer at an end, by a switch or in another inversion.
        cell = event.posterior.argmax()
        by_two = status.name != "inv_hom" or first == 0 or after == self.bins or not self._steady(first, after)[cell]
        # WWC with all three inverted is WCC, as it is with one.
        by_two = by_two or abs(self.ploidy - 2 * st.WATSON_TEMPLATES[self._ground(first, after)[cell]]) == 1
        by_two = by_two or any(
            e.first < event.after and event.first < e.after for e in earlier if STATUSES[e.status].kind == st.INVERSION
        )
        if status.kind == st.INVERSION and by_two and carriers < fewest_inverted(len(event.posterior)):
            return replace(event, filter=SINGLE_CELL_INVERSION)
        return event if carriers else replace(event, filter=NO_CARRIER)

    def _steady(self, first: int, after: int) -> BoolArray:
        """Whether each cell keeps its strand state through an interval and a few bins on each side."""
        cell, low, high, _ = self.evidence.pieces.T
        steady = np.zeros(len(self.genome.cells), dtype=bool)
        steady[cell[(low <= max(0, first - _BESIDE)) & (high >= min(self.bins, after + _BESIDE))]] = True
        return steady

    def _bias_llr(self, first: int, after: int, cells: BoolArray, mode: int) -> float:
        """The evidence for the same change of depth in all of `cells`, and none in their strands."""
        w, c, expected = self._totals(first, after)[:, cells].sum(axis=1)
        scale = max(1e-3, (w + c) / max(1e-6, expected * self.ploidy / 2))
        unbiased, biased = (
            log_likelihoods(self.evidence, first, after, self.unphased[:1], mode, by) for by in (1.0, scale)
        )
        return max(0.0, float((biased - unbiased)[0, cells].sum()))

    def _subclonal_llr(self, first: int, after: int, status: int, ratio: FloatArray, bias: float) -> float:
        """Cells are alike if all carry the event, if all do whose strand state can show it, or if all carry part of it.

        A cell has no say if it has given these bins to another event, or if a switch of its own may hide this one.
        """
        free = ~is_taken(ratio) & (
            self._steady(first, after) | (ratio > 0) | (st.STATUSES[status].copies != self.ploidy)
        )
        ratio, mixed = ratio[free], st.BOTH_STRANDS[self._ground(first, after)][free]
        in_part = bias + max(0.0, *self._partly_inverted(first, after)[:, free].sum(axis=1))
        alike = max(ratio.sum(), ratio[mixed].sum(), ratio[~mixed].sum(), in_part)
        return float(best_fraction(ratio, np.zeros(len(ratio)))[1] - alike) if len(ratio) else 0.0

    def _others_keep(self, event: Event) -> bool:
        """Whether the cells without the event have the normal depth. Bias never differs between cells by a copy."""
        others = event.cell_copies[(event.posterior < 0.5) & ~is_taken(event.log_ratio)]
        return len(others) >= _FEWEST_KEEPING and bool(abs(np.median(others) - self.ploidy) < _NORMAL_WITHIN)

    def _rests_on_depth(self, event: Event, carriers: int, bias: float, least_llr: float) -> bool:
        """Whether a bias that all cells share would explain the reads about as well."""
        first, after, status = event.first - self.offset, event.after - self.offset, STATUSES[event.status]
        # With a whole chromosome gone, the strands' evidence is that no carrier is WC.
        never_wc = carriers * math.log(2) * (event.extent == CHROMOSOME and (self.ploidy, status.copies) == (2, 1))
        if event.llr + never_wc - bias < least_llr:
            return True
        if self._normalised or event.fraction < _NEAR_CLONAL:
            return False
        # Bias differs a little between cells, which can beat that decoy. Without a track only strands count.
        statuses = np.array([self.unphased[0], event.status])
        reference, changed = log_likelihoods(self.evidence, first, after, statuses, STRANDS_ONLY, 1.0)
        telling = event.posterior > 0.5
        if status.kind == st.AMPLIFICATION:
            # A collapsed repeat fills both strands of every cell. Only a lopsided WC cell tells an amplicon from it.
            telling &= st.BOTH_STRANDS[self._ground(first, after)]
        by_strands = (changed - reference)[telling].sum() if status.copies else 0
        if event.gained > 0:
            # On bins that gather too many reads, a germline inversion or one cell's missed exchange looks like a gain.
            inverted = self._partly_inverted(first, after)[:, telling].sum(axis=1).max(initial=0)
            by_strands = event.beyond_depth[telling].sum() if by_strands - inverted > CLEAR else 0
        return bool(by_strands + never_wc < least_llr)


def candidate(
    first: int, after: int, status: int, ratios: dict[int, FloatArray], extent: str, least_prior: float = 0
) -> Candidate:
    fraction, llr = best_fraction(ratios[status], np.zeros(len(ratios[status])))
    posterior = special.expit(ratios[status] + special.logit(max(fraction, least_prior)))
    return Candidate(first, after, status, ratios, extent, fraction, llr, posterior)


def is_taken(ratio: FloatArray) -> BoolArray:
    """The cells that say nothing about an event, since they have, or may have, another variant in its place."""
    return ratio < IMPOSSIBLE / 2
