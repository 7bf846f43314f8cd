"""The evidence of all cells for a variant on an interval, and the status that it favours."""

from functools import cached_property

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import MOST_OF_A_CHROMOSOME, Coverage, Runs
from strandline.analyses.strandseq.model.events import CHROMOSOME, CLEAR, CallRules, Candidate, Event, fewest_inverted
from strandline.analyses.strandseq.model.fit import Fit
from strandline.analyses.strandseq.model.likelihood import (
    DEPTH_ALONE,
    FULL,
    IMPOSSIBLE,
    STRANDS_ONLY,
    Evidence,
    best_fraction,
    is_taken,
    log_likelihoods,
    partly_inverted,
    remove_bins,
    running_totals,
)
from strandline.analyses.strandseq.model.paths import LONG_RUN_MB, LONGEST_KNOWN_MB
from strandline.analyses.strandseq.model.statuses import STATUSES, statuses_for
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

SHORT_BINS = 4
_BESIDE = 3
_LONGEST_PAUSE = 10_000_000
_FREE_SHARE_COST = 2.0
_OVER_AN_EXCHANGE = 2 * CLEAR
"""A gain is to be clear, even if exchanges are a hundred times as common."""
_OVER_AN_INVERSION = np.log(1000)
"""So one true inversion in a thousand is taken for a loss and a gain."""


class Genome:
    """The cells' reads and states, ready to be searched or tested one stretch at a time."""

    def __init__(self, coverage: Coverage, fit: Fit, rules: CallRules) -> None:
        self.coverage, self.fit, self.rules = coverage, fit, rules
        drifts = fit.fine_drift.of_cells, fit.local_drift, fit.broad_drift
        self.cells = np.column_stack([fit.p, fit.background, fit.allowed_imbalance, *drifts])
        self.weights = {n: st.quick_weights(fit.p, fit.background, n) for n in set(coverage.ploidy.tolist())}
        self.paths = coverage.runs(fit.path)
        self.pieces = coverage.runs(fit.ground, self._aneuploid_switches(self.paths))

    def _aneuploid_switches(self, path: Runs) -> tuple[IntArray, IntArray]:
        """Where an extra or a lone copy changes strand, which the ground state does not show.

        A wave or a short variant may lie between the two long runs.
        """
        copies = st.CLASS_COPIES[path.value]
        long = (path.after - path.first) * self.coverage.bin_size >= LONG_RUN_MB * 1e6
        kept = long & (copies != self.coverage.ploidy[path.stretch])
        odd, copies = path.take(kept), copies[kept]
        later = odd.continues
        later = later[(copies[later] == copies[later - 1]) & (odd.value[later] != odd.value[later - 1])]
        later = later[(odd.first[later] - odd.after[later - 1]) * self.coverage.bin_size <= _LONGEST_PAUSE]
        return odd.cell[later], odd.first[later]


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
        self.normalised = self.rules.normalised or bool(tracked.any())
        self._borrowed: list[tuple[IntArray, int, FloatArray]] = []

    @cached_property
    def paths(self) -> Runs:
        """The runs of the cells' copy paths."""
        runs = self.genome.paths.take(self.genome.paths.stretch == self.number)
        return runs._replace(first=runs.first - self.offset, after=runs.after - self.offset)

    def is_evened(self, event: Event) -> bool:
        """Whether a track has evened out its bins. None does so for the repeats that the whitelist keeps."""
        return self.normalised and not self.genome.coverage.mostly_whitelisted(event.first, event.after)

    def has_given_away(self, first: int, after: int) -> BoolArray:
        """Whether each cell has given most of these bins to earlier events."""
        untouched = self.evidence.untouched
        return np.asarray(2 * self.totals(first, after)[2] < untouched[:, after] - untouched[:, first])

    def take(self, first: int, after: int, carriers: BoolArray, *, for_now: bool = False) -> None:
        """Take a bin more on each side: a partly covered bin would come back as an event of its own.

        Bins that are taken `for_now` stay out of any later `take`, until `give_back`.
        """
        cells, low, high = np.flatnonzero(carriers), max(0, first - 1), min(self.bins, after + 1)
        if for_now:
            self._borrowed.append((cells, low, np.diff(self.evidence.sums[cells, low : high + 1], axis=1)))
        remove_bins(self.evidence.sums, cells, low, high)

    def give_back(self) -> None:
        while self._borrowed:
            cells, first, bins = self._borrowed.pop()
            self.evidence.sums[cells, first + 1 : first + 1 + bins.shape[1]] += bins.cumsum(axis=1)
            self.evidence.sums[cells, first + 1 + bins.shape[1] :] += bins.sum(axis=1, keepdims=True)

    def totals(self, first: int, after: int) -> FloatArray:
        """Shape (3, cells): Watson reads, Crick reads, and the reads of two copies."""
        return np.asarray((self.evidence.sums[:, after] - self.evidence.sums[:, first]).T)

    def ground(self, first: int, after: int) -> IntArray:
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
            copies = self.copies(first, after)[ratios[status] > 0]
            status = status if len(copies) and np.median(copies) > STATUSES[status].copies - 0.5 else next_best[0]
        if STATUSES[status].gained > 0 and (first == 0 or after == self.bins):
            status = self._unless_an_exchange(candidate(first, after, status, ratios, ""), support)
        if STATUSES[status].kind in (st.INVERSION, st.INVERTED_DUPLICATION) and after - first <= SHORT_BINS:
            status = self._germline_part(first, after, status, support[status], ratios)
        if (STATUSES[status].kind, STATUSES[status].dose) == (st.INVERSION, 1) and self.ploidy > 1:
            status = self._unless_balanced(first, after, status, ratios)
        if (forms := st.haplotype_forms(status)) and forms[1] in support:
            status = forms[0] if abs(support[forms[1]] - support[forms[2]]) < CLEAR else status
        # One pile of reads, or a partly covered bin, can move the depth of a few bins by a copy.
        if after - first > SHORT_BINS and support.get(status, np.inf) >= self.rules.min_llr:
            # Where a cell's strands fit no normal cell, a wrong status also beats none.
            wrong = self.has_other_copies(first, after, status, ratios[status], statuses)
            left = np.where(wrong, IMPOSSIBLE, ratios[status])
            if best_fraction(left, np.zeros(len(left)))[1] >= self.rules.min_llr:
                ratios[status] = left
            elif others := [number for number in support if st.STATUS_COPIES[number] != st.STATUS_COPIES[status]]:
                return self.assess(first, after, np.array([statuses[0], *others]))
        return candidate(first, after, status, ratios, CHROMOSOME if whole else "")

    def _unless_an_exchange(self, found: Candidate, support: dict[int, float]) -> int:
        """At an end of the stretch, an inversion stands for one missed exchange, and so beats a rare gain.

        A loss is a larger step in depth, which the strand states have already weighed against an exchange.
        """
        rare = found.carries.sum() < fewest_inverted(len(found.posterior))
        least = max(CLEAR, found.llr - _OVER_AN_EXCHANGE)
        rivals = [number for number in support if STATUSES[number].kind == st.INVERSION and support[number] > least]
        return max(rivals, key=support.__getitem__) if rare and rivals else found.status

    def _unless_balanced(self, first: int, after: int, status: int, ratios: dict[int, FloatArray]) -> int:
        """An inverted homologue shows in every cell, and two copies on one homologue only in those with both strands.

        If the second is the better explanation, its ratios are added and its status is returned.
        """
        # Beyond this length many carriers are taken to have exchanges, and the others are no fair sample.
        if (after - first) * self.evidence.bin_mb > LONGEST_KNOWN_MB:
            return status
        other = st.balanced(self.ploidy)
        normal, balanced = log_likelihoods(self.evidence, first, after, np.array([self.unphased[0], other]), FULL, 1.0)
        inverted = ratios[status - STATUSES[status].haplotype]
        # Cells with another variant here would pass for the non-carriers that an inversion needs.
        free = ~is_taken(inverted)
        if not free.any():
            return status
        as_inverted = best_fraction(inverted[free], np.zeros(free.sum()))[1]
        if best_fraction(balanced[free], normal[free])[1] < as_inverted + _OVER_AN_INVERSION:
            return status
        ratios[other] = balanced - normal
        return other

    def has_other_copies(self, first: int, after: int, status: int, ratio: FloatArray, offered: IntArray) -> BoolArray:
        """The possible carriers that have an event's evidence for other `offered` copies: alone by depth, or together.

        Strands count only where the depth agrees, since a wrong strand state can mimic them. The depth must agree
        whether or not the median cell's departure from its supposed copies is a bias.
        """
        copies, possible = st.STATUS_COPIES, ratio > -CLEAR
        others = set(copies[offered].tolist()) - {copies[status]}
        rivals = [n for n in self.unphased[1:] if copies[n] in others and STATUSES[n].kind != st.AMPLIFICATION]
        supposed = np.where(ratio > 0, copies[status], self.ploidy) * ~is_taken(ratio)
        departures = self.copies(first, after)[supposed > 0] / supposed[supposed > 0]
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

    def against_inversions(self, first: int, after: int, status: int) -> FloatArray:
        """Each cell's log-likelihood ratio to no variant by strands: for the normal copies' statuses, then `status`."""
        statuses = np.append(self.unphased[st.STATUS_COPIES[self.unphased] == self.ploidy], status)
        found = log_likelihoods(self.evidence, first, after, statuses, STRANDS_ONLY, 1.0)
        return np.asarray(found - found[0])

    def partly_inverted(self, first: int, after: int) -> FloatArray:
        """`partly_inverted`, at the share that the cells with a single template strand show."""
        w, c, _ = self.totals(first, after)
        ground, background = self.ground(first, after), self.genome.fit.background
        single = ~st.BOTH_STRANDS[ground]
        stray, reads = np.where(st.WATSON_TEMPLATES[ground] > 0, c, w)[single].sum(), (w + c)[single]
        share = float(((stray - reads @ background[single]) / max(1, reads @ (1 - 2 * background[single]))).clip(0, 1))
        return partly_inverted(self.evidence, first, after, share, min(1.0, self.ploidy * share))

    def _germline_part(self, first: int, after: int, status: int, llr: float, ratios: dict[int, FloatArray]) -> int:
        """An inversion in all cells that fills only part of its bins passes for another status in some of them.

        If it is the better explanation, its ratios replace its status's own, and that status is returned.
        """
        on_all, on_one = self.partly_inverted(first, after)
        if max(on_all.sum(), on_one.sum()) - _FREE_SHARE_COST <= max(llr, self.rules.min_llr):
            return status
        inversions = [n for n in self.unphased.tolist() if STATUSES[n].kind == st.INVERSION and n in ratios]
        status, ratio = (inversions[-1], on_all) if on_all.sum() >= on_one.sum() else (inversions[0], on_one)
        ratios[status] = np.where(is_taken(ratios[status]), IMPOSSIBLE, ratio)
        return int(status)

    def copies(self, first: int, after: int) -> FloatArray:
        w, c, expected = self.totals(first, after)
        return np.asarray(2 * (w + c) / np.maximum(expected, 1e-6))

    def steady(self, first: int, after: int) -> BoolArray:
        """Whether each cell keeps its strand state through an interval and a few bins on each side."""
        cell, low, high, _ = self.evidence.pieces.T
        steady = np.zeros(len(self.genome.cells), dtype=bool)
        steady[cell[(low <= max(0, first - _BESIDE)) & (high >= min(self.bins, after + _BESIDE))]] = True
        return steady


def candidate(
    first: int, after: int, status: int, ratios: dict[int, FloatArray], extent: str, least_prior: float = 0
) -> Candidate:
    fraction, llr = best_fraction(ratios[status], np.zeros(len(ratios[status])))
    posterior = special.expit(ratios[status] + special.logit(max(fraction, least_prior)))
    return Candidate(first, after, status, ratios, extent, fraction, llr, posterior)
