"""Parts of a long variant that have other copies: a second hit, an amplicon, or the gap between two variants.

Against no variant, such a part adds to the long one's evidence, or lowers it too little to end it. So it is looked for
against that variant itself. Strand states are least sure inside a gain or a loss, and are not relied on here.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.acceptance import described
from strandline.analyses.strandseq.model.breakpoints import LEAST_BACKGROUND
from strandline.analyses.strandseq.model.events import (
    CLEAR,
    DEPTH_ONLY,
    NEAR_CLONAL,
    NO_CARRIER,
    PASS,
    Candidate,
    Event,
    is_repeat,
    mostly_in,
)
from strandline.analyses.strandseq.model.likelihood import (
    FULL,
    IMPOSSIBLE,
    best_fraction,
    by_copies,
    is_taken,
    log_likelihoods,
)
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Stretch, candidate
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_PROMISING = 2.0
_MOST_ROUNDS = 4


class _Part(NamedTuple):
    first: int
    after: int
    copies: int
    llr: float
    """From the outer variant's carriers alone."""
    ratio: FloatArray
    """Each cell's log-likelihood ratio to the copies that it has around the part."""
    by_strands: FloatArray


def settle_parts(stretch: Stretch, outer: Candidate, events: list[Event], *, may_cut: bool) -> list[tuple[int, int]]:
    """Add the parts of `outer` to `events`, and give them their bins.

    A part that is mostly in other cells is an ordinary variant, so the caller is to `give_back` its bins to the search.

    Returns
    -------
    What is to be assessed anew: both sides of a gap, or the whole if it has lost bins.
    """
    anew = []
    for inner in _inner_events(stretch, outer):
        first, after = inner.first - stretch.offset, inner.after - stretch.offset
        if may_cut and _is_a_gap(stretch, inner, outer):
            return [(outer.first, first), (after, outer.after)]
        ordinary = not mostly_in(inner.carries, outer.carries)
        alike = (earlier for earlier in events if is_repeat(inner.status, inner.first, inner.after, earlier))
        if not ordinary and not any(mostly_in(inner.carries, earlier.carries) for earlier in alike):
            events[:] = [*(earlier for earlier in events if not _is_a_piece(earlier, inner)), inner]
        # Cells that gave up most of the middle would lose the outer variant on both sides of it.
        margins = first - outer.first, outer.after - after
        fills = min(margins) > SHORT_BINS and sum(margins) <= after - first + SHORT_BINS
        if _is_drastic(inner) or (inner.filter == PASS and not fills):
            stretch.take(first, after, inner.carries, for_now=ordinary)
            anew = [(outer.first, outer.after)]
    return anew


def _is_a_piece(earlier: Event, part: Event) -> bool:
    """Whether an earlier part was only the clearest bins of this one."""
    within = part.first <= earlier.first and earlier.after <= part.after
    alike = earlier.around is not None and earlier.status == part.status
    return within and alike and not (earlier.carries & ~part.carries).any()


def _is_drastic(event: Event) -> bool:
    """Its depth would spoil the outer variant's evidence, and reads the same whatever the copies around it."""
    return not STATUSES[event.status].copies or STATUSES[event.status].kind == st.AMPLIFICATION


def _is_a_gap(stretch: Stretch, inner: Event, outer: Candidate) -> bool:
    """Whether most carriers have two variants. Not if they have one, and another homologue's change undoes it here."""
    if inner.gained or inner.filter != PASS or not mostly_in(outer.carries, inner.carries):
        return False
    if stretch.ploidy == 1:
        return True
    span = inner.first - stretch.offset, inner.after - stretch.offset
    # No cell may outvote the rest with a wrong strand state.
    votes = stretch.against_inversions(*span, st.balanced(stretch.ploidy))[:, inner.carries].clip(-CLEAR, CLEAR)
    return bool(votes[-1].sum() <= votes[:-1].sum(axis=1).max() + CLEAR)


def _inner_events(stretch: Stretch, outer: Candidate) -> Iterator[Event]:
    if outer.after - outer.first <= 2 * SHORT_BINS or not outer.carries.any():
        return
    search = _Search(stretch, outer)
    tried: list[tuple[int, int]] = []

    def is_new(first: int, after: int) -> bool:
        return not any(2 * (min(after, end) - max(first, at)) > max(after - first, end - at) for at, end in tried)

    for seed in filter(lambda seed: is_new(*seed), search.seeds()):
        part = search.polished(search.part(*seed))
        is_part = part.llr >= stretch.rules.min_llr and is_new(part.first, part.after) and not search.is_an_end(part)
        tried += [seed, part[:2]] if is_part else [seed]
        if not is_part:
            continue
        event = search.event(part)
        if not (mostly_in(event.carries, outer.carries) or _is_drastic(event)):
            # The other cells have other copies around it, and get an event of their own from the search.
            event = search.event(part._replace(ratio=np.where(outer.carries, part.ratio, IMPOSSIBLE)))
        if event.llr >= stretch.rules.min_llr and event.carries.any():
            yield event


def without_stray_gaps(events: list[Event]) -> list[Event]:
    """A part with the normal copies says nothing unless the gain or the loss around it has passed."""
    changes = [event for event in events if event.gained and event.filter == PASS]

    def is_inside(gap: Event) -> bool:
        around = (outer.carries for outer in changes if outer.first < gap.first and gap.after < outer.after)
        return mostly_in(gap.carries, np.any([np.zeros_like(gap.carries), *around], axis=0))

    return [event for event in events if event.around is None or event.gained or is_inside(event)]


class _Search:
    def __init__(self, stretch: Stretch, outer: Candidate) -> None:
        self.stretch, self.outer, self.copies = stretch, outer, STATUSES[outer.status].copies
        self.cells = np.arange(len(outer.posterior))
        self.around = np.where(outer.carries, self.copies, stretch.ploidy)
        self.statuses = st.one_for_each_number(stretch.ploidy)

    def seeds(self) -> list[tuple[int, int]]:
        """Where the carriers' pooled depth departs most, and then where their own paths do."""
        outer, paths = self.outer, self.stretch.paths
        first, after = paths.first.clip(min=outer.first), paths.after.clip(max=outer.after)
        odd = outer.carries[paths.cell] & (after > first) & (st.CLASS_COPIES[paths.value] != self.copies)
        scored = [
            (self._ratios(low, high, np.array([cell]))[0].max(), low, high)
            for cell, low, high in np.column_stack([paths.cell, first, after])[odd].tolist()
        ]
        numbers = [number for number in (self.copies - 1, self.copies + 1) if number >= 0]
        *others, own = (self._on_strands(outer.carries, number) for number in (*numbers, self.copies))
        pooled = [self._best_run(outer.carries, other, own, outer.first, outer.after) for other in others]
        return pooled + [(low, high) for score, low, high in sorted(scored, reverse=True) if score > _PROMISING]

    def part(self, first: int, after: int) -> _Part:
        """With the number of copies that has the most evidence."""
        ratios, by_strands = self._ratios(first, after, self.cells)
        inside = ratios[:, self.outer.carries]
        support = np.array([best_fraction(row, np.zeros(len(row)))[1] for row in inside])
        support[self.copies] = -np.inf
        copies = int(support.argmax())
        has_other = ratios.max(axis=0) > np.maximum(ratios[copies], 0) + self.stretch.rules.min_llr
        ratio = np.where(has_other | self._has_beside(first, after, copies), IMPOSSIBLE, ratios[copies])
        llr = best_fraction(ratio[self.outer.carries], np.zeros(inside.shape[1]))[1]
        return _Part(first, after, copies, llr, ratio, by_strands[copies])

    def polished(self, part: _Part) -> _Part:
        """With the ends that its carriers' reads show together."""
        for _ in range(_MOST_ROUNDS):
            reach, outer = max(part.after - part.first, 2 * SHORT_BINS), self.outer
            low, high = max(outer.first, part.first - reach), min(outer.after, part.after + reach)
            cells, inside = outer.carries & (part.ratio > 0), self.stretch.totals(part.first, part.after)
            beside = self._on_strands(cells, self.copies, self.stretch.totals(low, high) - inside)
            ends = self._best_run(cells, self._on_strands(cells, part.copies, inside), beside, low, high)
            if ends == part[:2] or part.llr < _PROMISING:
                break
            part = self.part(*ends)
        return part

    def is_an_end(self, part: _Part) -> bool:
        """A partly covered bin, a carrier whose variant stops short, or one with another dose throughout."""
        reaches = np.array([part.first - self.outer.first, self.outer.after - part.after]) <= 1
        brief = part.after - part.first <= SHORT_BINS
        return bool(reaches.all() or (reaches.any() and (brief or part.copies == self.stretch.ploidy)))

    def event(self, part: _Part) -> Event:
        stretch, offered = self.stretch, np.append(self.stretch.unphased, st.balanced(self.stretch.ploidy, inner=True))
        fits = log_likelihoods(stretch.evidence, part.first, part.after, offered, FULL, 1.0)
        fitting = st.STATUS_COPIES[offered] == part.copies
        by_status = np.where(fitting, fits[:, part.ratio > 0].sum(axis=1), -np.inf)
        status = int(offered[-1] if fitting[-1] else offered[by_status.argmax()])
        ratios = dict(zip(offered.tolist(), fits - fits[0], strict=True)) | {status: part.ratio}
        event = described(stretch, candidate(part.first, part.after, status, ratios, ""))
        free = ~is_taken(part.ratio)
        bias = self._bias_llr(part)
        in_most_cells = event.carries[~stretch.has_given_away(part.first, part.after)].mean() >= NEAR_CLONAL
        unsure = in_most_cells and not stretch.is_evened(event)
        evidence = min(event.llr - bias, part.by_strands[event.carries].sum() if unsure else np.inf)
        verdict = PASS if event.called(stretch.rules).any() else NO_CARRIER
        return replace(
            event,
            filter=verdict if evidence >= stretch.rules.min_llr else DEPTH_ONLY,
            beyond_depth=part.by_strands,
            subclonal=event.llr - max(bias, part.ratio[free].sum()),
            around=self.around,
        )

    def _has_beside(self, first: int, after: int, copies: int) -> BoolArray:
        """The other cells that have about these copies beside the part too, and so no variant with its ends."""
        reach, stretch = max(after - first, 2 * SHORT_BINS), self.stretch
        wider = stretch.totals(max(0, first - reach), min(stretch.bins, after + reach))
        w, c, expected = wider - stretch.totals(first, after)
        beside = 2 * (w + c) / np.maximum(expected, 1e-6)
        nearer = (expected > 1e-6) & (np.abs(beside - copies) < np.minimum(0.5, np.abs(beside - stretch.ploidy)))
        return np.asarray(~self.outer.carries & (nearer | (copies == stretch.ploidy)))

    def _ratios(self, first: int, after: int, cells: IntArray) -> tuple[FloatArray, FloatArray]:
        """Shape (copies, cells): the log-likelihood ratios to the copies `around`, and the strands' part of them.

        Strands count only where the depth agrees, and not in a few bins: part of a bin may be inverted.
        """
        fits = by_copies(self.stretch.evidence, cells, first, after, self.statuses, 1.0)
        by_depth, by_strands = fits - fits[:, None, self.around[cells], np.arange(len(cells))]
        by_strands = np.where((by_depth > 0) & (after - first > SHORT_BINS), by_strands, by_strands.clip(max=0))
        return np.where(self.stretch.has_given_away(first, after)[cells], IMPOSSIBLE, by_depth + by_strands), by_strands

    def _bias_llr(self, part: _Part) -> float:
        """The evidence for the same change of depth in all cells, each with the copies that it has around the part."""
        stretch, cells = self.stretch, np.flatnonzero(~self.stretch.has_given_away(part.first, part.after))
        w, c, expected = stretch.totals(part.first, part.after)[:, cells]
        scale = max(1e-3, (w + c).sum() / max(1e-6, expected @ self.around[cells] / 2))
        unbiased, biased = (
            by_copies(stretch.evidence, cells, part.first, part.after, self.statuses, by).sum(axis=0)
            for by in (1.0, scale)
        )
        return max(0.0, float((biased - unbiased)[self.around[cells], np.arange(len(cells))].sum()))

    def _best_run(
        self, cells: BoolArray, inner: FloatArray, outer: FloatArray, first: int, after: int
    ) -> tuple[int, int]:
        """The bins in which the reads of `cells` most favour `inner` copies over `outer` ones, by quasi-Poisson.

        Both have the shape (2, cells): the copies' worth of Watson and of Crick reads.
        """
        weights = np.vstack([np.log(inner / outer), (outer - inner).sum(axis=0) / 2]) * self.stretch.genome.fit.p[cells]
        level = np.einsum("cbk,kc->b", self.stretch.evidence.sums[cells, first : after + 1], weights).round(6)
        end = int((level[1:] - np.minimum.accumulate(level[:-1])).argmax()) + 1
        return first + end - 1 - int(level[end - 1 :: -1].argmin()), first + end

    def _on_strands(self, cells: BoolArray, copies: int, totals: FloatArray | None = None) -> FloatArray:
        """For `_best_run`: the copies on the strands that the cells' `totals` show, or else half on each."""
        w, c = np.ones((2, cells.sum())) if totals is None else totals[:2, cells]
        watson = copies * (w + 0.5) / (w + c + 1)
        watson = watson if totals is None else watson.round()
        stray = np.maximum(self.stretch.genome.fit.background[cells], LEAST_BACKGROUND)
        return np.asarray(np.array([watson, copies - watson]) + stray * max(copies, 1))
