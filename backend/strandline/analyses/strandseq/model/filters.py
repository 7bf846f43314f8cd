"""What else could explain an event: a bias of depth, exchanges, or a variant that all cells have alike."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.events import (
    CHROMOSOME,
    CLEAR,
    DEPTH_ONLY,
    NEAR_CLONAL,
    NO_CARRIER,
    SINGLE_CELL_INVERSION,
    Event,
    fewest_inverted,
)
from strandline.analyses.strandseq.model.likelihood import FULL, WITH_DIPS, best_fraction, is_taken, log_likelihoods
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Stretch
from strandline.contract.arrays import BoolArray

_REPEATS = 2_000_000
"""About the length of a large block of repeats."""
_FEWEST_KEEPING, _NORMAL_WITHIN = 2, 0.35


def filtered(stretch: Stretch, event: Event, least_llr: float, earlier: Sequence[Event]) -> Event:
    """The event with its filter, and its evidence for being in only some of the cells."""
    first, after, status = event.first - stretch.offset, event.after - stretch.offset, STATUSES[event.status]
    carriers = int(event.called(stretch.rules).sum())
    bias = _bias_llr(stretch, first, after, ~is_taken(event.log_ratio), WITH_DIPS if event.aneuploid else FULL)
    event = replace(event, subclonal=_subclonal_llr(stretch, first, after, event, bias))
    # Bias never differs between cells by a copy.
    vouched = (event.aneuploid or event.extent) and abs(_others_gain(stretch, event)) < _NORMAL_WITHIN
    if status.copies != stretch.ploidy and not vouched and _rests_on_depth(stretch, event, carriers, bias, least_llr):
        return replace(event, filter=DEPTH_ONLY)
    rare = status.kind == st.INVERSION and carriers < fewest_inverted(len(event.posterior))
    if rare and _two_exchanges_would_do(stretch, first, after, event, earlier):
        return replace(event, filter=SINGLE_CELL_INVERSION)
    return event if carriers else replace(event, filter=NO_CARRIER)


def _two_exchanges_would_do(stretch: Stretch, first: int, after: int, event: Event, earlier: Sequence[Event]) -> bool:
    """Both homologues inverted take four exchanges, but fewer at an end, by a switch or in another inversion."""
    cell = event.posterior.argmax()
    if STATUSES[event.status].name != "inv_hom" or first == 0 or after == stretch.bins:
        return True
    # WWC with all three inverted is WCC, as it is with one.
    one_apart = abs(stretch.ploidy - 2 * st.WATSON_TEMPLATES[stretch.ground(first, after)[cell]]) == 1
    around = (e for e in earlier if e.is_inversion)
    inside = any(e.first < event.after and event.first < e.after for e in around)
    return bool(one_apart or inside or not stretch.steady(first, after)[cell])


def _bias_llr(stretch: Stretch, first: int, after: int, cells: BoolArray, mode: int) -> float:
    """The evidence for the same change of depth in all of `cells`, and none in their strands."""
    w, c, expected = stretch.totals(first, after)[:, cells].sum(axis=1)
    scale = max(1e-3, (w + c) / max(1e-6, expected * stretch.ploidy / 2))
    unbiased, biased = (
        log_likelihoods(stretch.evidence, first, after, stretch.unphased[:1], mode, by) for by in (1.0, scale)
    )
    return max(0.0, float((biased - unbiased)[0, cells].sum()))


def _subclonal_llr(stretch: Stretch, first: int, after: int, event: Event, bias: float) -> float:
    """Cells are alike if all carry the event, if all do whose strand state can show it, or if all carry part of it."""
    free = event.has_a_say
    ratio, mixed = event.log_ratio[free], st.BOTH_STRANDS[stretch.ground(first, after)][free]
    in_part = bias + max(0.0, *stretch.partly_inverted(first, after)[:, free].sum(axis=1))
    alike = max(ratio.sum(), ratio[mixed].sum(), ratio[~mixed].sum(), in_part)
    return float(best_fraction(ratio, np.zeros(len(ratio)))[1] - alike) if len(ratio) else 0.0


def _others_gain(stretch: Stretch, event: Event) -> float:
    """The copies by which the depth of the cells without the event is above normal; NaN if they are too few."""
    others = event.cell_copies[(event.posterior < 0.5) & ~is_taken(event.log_ratio)]
    return float(np.median(others)) - stretch.ploidy if len(others) >= _FEWEST_KEEPING else math.nan


def _rests_on_depth(stretch: Stretch, event: Event, carriers: int, bias: float, least_llr: float) -> bool:
    """Whether a bias that all cells share would explain the reads about as well."""
    status = STATUSES[event.status]
    # With a whole chromosome gone, the strands' evidence is that no carrier is WC.
    never_wc = carriers * math.log(2) * (event.extent == CHROMOSOME and (stretch.ploidy, status.copies) == (2, 1))
    if event.llr + never_wc - bias < least_llr:
        return True
    # Bias differs a little between cells, which can beat that decoy. Without a track only strands count.
    others_lean = _others_gain(stretch, event) * np.sign(status.gained) >= _NORMAL_WITHIN
    in_most_cells = event.fraction >= NEAR_CLONAL or others_lean
    return not stretch.is_evened(event) and in_most_cells and _by_strands(stretch, event) + never_wc < least_llr


def _by_strands(stretch: Stretch, event: Event) -> float:
    """The evidence in the carriers' strands. There is none if a germline inversion on biased bins fits them too."""
    first, after, status = event.first - stretch.offset, event.after - stretch.offset, STATUSES[event.status]
    carries, found = event.carries, stretch.against_inversions(first, after, event.status)
    by_cell, rivals = found[-1], found[:-1]
    # Misplaced reads look like a partly inverted interval. So may an amplicon, but that has a test of its own.
    in_repeats = (after - first) * stretch.genome.coverage.bin_size <= _REPEATS and status.kind != st.AMPLIFICATION
    if in_repeats or after - first <= SHORT_BINS:
        rivals = np.vstack([rivals, stretch.partly_inverted(first, after)])
    if not status.copies or (by_cell - rivals)[:, carries].sum(axis=1).min() < CLEAR:
        return 0.0
    if status.kind == st.AMPLIFICATION:
        # A collapsed repeat fills both strands of every cell. Only a lopsided WC cell tells an amplicon from it.
        carries &= st.BOTH_STRANDS[stretch.ground(first, after)]
    # Two more copies can leave the strands as they were, and then one cell's missed exchange would outvote the rest.
    return float((event.beyond_depth if status.kind == st.GAIN else by_cell)[carries].sum())
